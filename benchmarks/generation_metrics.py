"""The paper's metrics for answer-aware question generation, on fairytaleqa-dev.

Usage: python -m benchmarks.generation_metrics DATA
"""

import random
import re
import statistics
from collections import Counter
from types import SimpleNamespace

from nltk.translate.bleu_score import SmoothingFunction, corpus_bleu
from nltk.translate.meteor_score import meteor_score
from nltk.util import ngrams
from rouge_score.rouge_scorer import RougeScorer

from benchmarks.data import create_argument_parser
from training.datasets.readers import read_dataset
from tutor_cli.generation.backend import Backends, create_backends
from tutor_cli.generation.reranking import rerank_hypotheses
from tutor_cli.models.prompts import build_question_prompt
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lexical_overlap import compute_recall
from tutor_cli.text.tokenization import get_content_tokens

_EMPTY_WORDNET = SimpleNamespace(synsets=lambda _: [])  # restricts METEOR to exact and stemmed matches
_SAMPLE_SIZE = 300


def compute_f1(hypothesis: list[str], reference: list[str]) -> float:
    """Return the token-level F1 score of `hypothesis` against `reference`."""
    return 2 * (Counter(hypothesis) & Counter(reference)).total() / (len(hypothesis) + len(reference))


def generate_question(passage: PassageIndex, answer: str, backends: Backends) -> str:
    """Return the top-ranked question for the sentence of `passage` that best matches `answer`, or ""."""
    answer_tokens = get_content_tokens(answer)
    best_index = max(
        range(len(passage)), key=lambda index: compute_recall(answer_tokens, passage.tokens[index])
    )
    match = re.search(re.escape(answer), passage[best_index], re.IGNORECASE)
    span = match[0] if match else answer
    prompt = build_question_prompt(passage[best_index], span, passage.get_previous_sentence(best_index))
    ranked = rerank_hypotheses(prompt, bool, backends)
    return ranked[0][1] if ranked else ""


def compute_metrics(hypotheses: list[str], references: list[str]) -> dict[str, float]:
    """Return the corpus-level scores of `hypotheses` against `references`, by metric name."""
    hypothesis_tokens = [re.findall(r"\w+", text.lower()) for text in hypotheses]
    reference_tokens = [re.findall(r"\w+", text.lower()) for text in references]
    four_grams = [ngram for tokens in hypothesis_tokens for ngram in ngrams(tokens, 4)]
    rouge_scorer = RougeScorer(["rougeL"])
    return {
        "F1": statistics.mean(map(compute_f1, hypothesis_tokens, reference_tokens, strict=True)),
        "BLEU": corpus_bleu(
            [[tokens] for tokens in reference_tokens],
            hypothesis_tokens,
            smoothing_function=SmoothingFunction().method1,
        ),
        "METEOR": statistics.mean(
            meteor_score([reference], hypothesis, wordnet=_EMPTY_WORDNET)
            for hypothesis, reference in zip(hypothesis_tokens, reference_tokens, strict=True)
        ),
        "ROUGE-L": statistics.mean(
            rouge_scorer.score(reference, hypothesis)["rougeL"].fmeasure
            for hypothesis, reference in zip(hypotheses, references, strict=True)
        ),
        "DIST-4": len(set(four_grams)) / len(four_grams),
    }


def main() -> None:
    arguments = create_argument_parser(__doc__).parse_args()
    backends = create_backends(ModelRegistry())
    candidates = [
        (row, entry)
        for row in read_dataset(arguments.data_directory, "lessons/fairytaleqa-dev")
        for entry in row["questions"]
        if entry["explicit"]
    ]
    hypotheses = []
    references = []
    for row, entry in random.Random(arguments.seed).sample(candidates, _SAMPLE_SIZE):
        passage = PassageIndex([row["paragraphs"][index] for index in entry["paragraphs"]])
        hypotheses.append(generate_question(passage, entry["answers"][0].strip(" ."), backends))
        references.append(entry["question"])
    print(", ".join(f"{name} {value:.2f}" for name, value in compute_metrics(hypotheses, references).items()))


if __name__ == "__main__":
    main()
