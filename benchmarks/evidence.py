"""Top-1 accuracy of evidence retrieval on onestopqa-dev, compared with BM25: python -m benchmarks.evidence DATA"""

from collections import Counter

from benchmarks.data import create_argument_parser
from training.datasets.readers import Row, read_dataset
from tutor_cli.lesson_io.importers.json_lesson import parse_json_question
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.nlu.evidence_retrieval import find_evidence
from tutor_cli.nlu.neural_backend import NeuralNluBackend
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lemmatization import get_content_lemmas


def find_expected_sentences(entry: Row, passage: PassageIndex) -> set[int]:
    """Return the indexes of the sentences that overlap a labelled span of `entry` by more than one character."""
    return {
        index
        for index, sentence in enumerate(passage.sentences)
        for start, end in entry["key_spans"]
        if sentence.paragraph == entry["paragraphs"][0]
        and start < sentence.start + len(sentence.text) - 1
        and sentence.start < end - 1
    }


def main() -> None:
    arguments = create_argument_parser(__doc__).parse_args()
    backend = NeuralNluBackend(ModelRegistry())
    counts = Counter[str]()
    for row in read_dataset(arguments.data_directory, "lessons/onestopqa-dev"):
        passage = PassageIndex(row["paragraphs"])
        for entry in row["questions"]:
            expected_indexes = find_expected_sentences(entry, passage)
            question = parse_json_question(entry)
            evidence = find_evidence(question, passage, backend)
            is_correct = not expected_indexes.isdisjoint(evidence.sentences[:1])
            bm25_scores = passage.bm25.compute_scores(
                get_content_lemmas(f"{question.text} {question.answers[0]}")
            )
            counts["questions"] += 1
            counts["ours"] += is_correct
            counts["BM25"] += int(bm25_scores.argmax()) in expected_indexes
            counts[f"kind {evidence.kind}"] += 1
            counts["confident"] += evidence.is_confident
            counts["confident and correct"] += evidence.is_confident and is_correct
    for name, count in counts.items():
        print(f"{name}: {count} ({count / counts['questions']:.1%})")


if __name__ == "__main__":
    main()
