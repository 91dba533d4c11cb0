"""The papers' similarity metrics for choice matching: python -m benchmarks.similarity_metrics DATA

Each metric scores an utterance against each choice. A logistic regression is fitted to the scores by five-fold
cross-validation within each dataset. This favours the baselines: the shipped model was not trained on these rows.
"""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import nltk
import numpy as np
from nltk.corpus.reader import WordNetCorpusReader
from numpy.typing import NDArray
from scipy.stats import entropy
from sklearn.decomposition import LatentDirichletAllocation, TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from benchmarks.data import create_argument_parser, load_scene_rows
from training.datasets.readers import Row, read_dataset
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.nlu.backend import NluBackend
from tutor_cli.nlu.choice_matcher import CHOICE_THRESHOLD, predict_choice_probabilities
from tutor_cli.nlu.neural_backend import NeuralNluBackend
from tutor_cli.text.lexical_overlap import compute_recall
from tutor_cli.text.string_kernels import compute_banded_string_kernels, compute_string_kernels
from tutor_cli.text.tokenization import get_content_tokens, tokenize

type SimilarityMetric = Callable[[str, str], float]  # takes an utterance and a choice wording

_WORDNET_LEXICOGRAPHER_FILE_COUNT = 45
_MAX_LEACOCK_CHODOROW_SIMILARITY = 3.64
_MAX_CORPUS_CHOICE_ROWS = 1500
_MIN_PROBABILITY = 1e-4
_REJECTION_THRESHOLDS = [step / 20 for step in range(20)]


class _EnglishWordNetReader(WordNetCorpusReader):  # type: ignore[misc]
    def map_wn(self, version: str = "") -> None:
        """Skip the multilingual synset mapping, which requires NLTK's own copy of WordNet."""


def build_wordnet_metrics(wordnet_directory: Path) -> dict[str, SimilarityMetric]:
    """Return metrics that average each utterance token's highest WordNet similarity to a wording token."""
    directory_copy = Path(tempfile.mkdtemp(), "wordnet")
    shutil.copytree(wordnet_directory, directory_copy)
    # NLTK requires the lexnames file, which Debian's package omits.
    lexnames = "".join(f"{index:02} file{index} 1\n" for index in range(_WORDNET_LEXICOGRAPHER_FILE_COUNT))
    (directory_copy / "lexnames").write_text(lexnames)
    nltk.data.path.append(str(directory_copy))
    wordnet = _EnglishWordNetReader(str(directory_copy), None)

    @cache
    def get_first_synsets(word: str) -> list[Any]:
        return [*wordnet.synsets(word, "n")[:1], *wordnet.synsets(word, "v")[:1]]

    def build_metric(method_name: str, max_similarity: float) -> SimilarityMetric:
        @cache
        def compute_word_similarity(first_word: str, second_word: str) -> float:
            if first_word == second_word:
                return max_similarity
            similarities = (
                getattr(first, method_name)(second) or 0
                for first in get_first_synsets(first_word)
                for second in get_first_synsets(second_word)
                if first.pos() == second.pos()
            )
            return max(similarities, default=0)

        def compute_text_similarity(utterance: str, wording: str) -> float:
            wording_tokens = get_content_tokens(wording)
            similarities = [
                max((compute_word_similarity(token, other) for other in wording_tokens), default=0)
                for token in get_content_tokens(utterance)
            ]
            return float(np.mean(similarities)) if similarities else 0

        return compute_text_similarity

    return {
        "WordNet path": build_metric("path_similarity", 1),
        "WordNet Leacock-Chodorow": build_metric("lch_similarity", _MAX_LEACOCK_CHODOROW_SIMILARITY),
        "WordNet Wu-Palmer": build_metric("wup_similarity", 1),
    }


def build_corpus_metrics(corpus: list[str], texts: list[str]) -> dict[str, SimilarityMetric]:
    """Return TF-IDF, LSA and topic model metrics, fitted on `corpus` and defined for pairs of `texts`."""

    def vectorize_texts(model: Any) -> dict[str, Any]:
        return dict(zip(texts, model.fit(corpus).transform(texts), strict=True))

    tf_idf = {
        text: dict(zip(row.indices, row.data, strict=True))
        for text, row in vectorize_texts(TfidfVectorizer()).items()
    }
    lsa = vectorize_texts(make_pipeline(TfidfVectorizer(), TruncatedSVD(300, random_state=0), Normalizer()))
    count_vectorizer = CountVectorizer(stop_words="english", min_df=2)
    topics = vectorize_texts(
        make_pipeline(count_vectorizer, LatentDirichletAllocation(100, max_iter=8, random_state=0))
    )
    return {
        "TF-IDF": lambda first, second: sum(
            weight * tf_idf[second].get(term, 0) for term, weight in tf_idf[first].items()
        ),
        "LSA (cosine)": lambda first, second: lsa[first] @ lsa[second],
        "Topic model (KL distance)": lambda first, second: (
            -entropy(topics[first], topics[second]) - entropy(topics[second], topics[first])
        ),
    }


def load_corpus(data_directory: Path) -> list[str]:
    """Return the training choices and paragraphs on which the corpus metrics are fitted."""
    choice_rows = read_dataset(data_directory, "choices/clinc-train")[:_MAX_CORPUS_CHOICE_ROWS]
    corpus = [" ".join(choice) for row in choice_rows for choice in row["choices"]]
    for dataset_name in ("fairytaleqa", "mctest", "xquad"):
        for row in read_dataset(data_directory, f"lessons/{dataset_name}-train"):
            corpus += row["paragraphs"]
    return corpus


def compute_accuracy(rows: list[Row], predictions: list[Any]) -> float:
    """Return the fraction of `predictions` (one-based choice numbers or None) that `rows` expect."""
    return sum(
        bool(row["expected"] == prediction) for row, prediction in zip(rows, predictions, strict=True)
    ) / len(rows)


def cross_validate_features(rows: list[Row], features: list[NDArray[Any]]) -> float:
    """Return the cross-validated accuracy of a logistic regression on `features`, at the best rejection threshold."""
    groups = [index for index, row in enumerate(rows) for _ in row["choices"]]
    labels = [number == row["expected"] for row in rows for number in range(1, len(row["choices"]) + 1)]
    model = make_pipeline(StandardScaler(), LogisticRegression())
    probabilities = cross_val_predict(
        model, np.vstack(features), labels, groups=groups, cv=GroupKFold(), method="predict_proba"
    )
    row_offsets = np.cumsum([len(row["choices"]) for row in rows])[:-1]
    scores_by_row = np.split(probabilities[:, 1], row_offsets)
    return max(
        compute_accuracy(
            rows, [scores.argmax() + 1 if scores.max() > threshold else None for scores in scores_by_row]
        )
        for threshold in _REJECTION_THRESHOLDS
    )


def score_choices(row: Row, metrics: dict[str, SimilarityMetric]) -> NDArray[np.float64]:
    """Return a (choices, metrics) matrix of the utterance's highest similarity to each choice's wordings."""
    return np.array(
        [
            [max(metric(row["student"], wording) for wording in choice) for metric in metrics.values()]
            for choice in row["choices"]
        ]
    )


def evaluate_metrics(
    rows: list[Row], metrics: dict[str, SimilarityMetric], backend: NluBackend
) -> dict[str, float]:
    """Return the accuracy on `rows` of each of `metrics`, of the shipped model, and of their combinations."""
    baseline_features = [score_choices(row, metrics) for row in rows]
    probabilities = [
        predict_choice_probabilities(row["student"], row["choices"], backend, row.get("question", ""))
        for row in rows
    ]
    predictions = [
        scores.argmax() + 1 if scores.max() >= CHOICE_THRESHOLD else None for scores in probabilities
    ]
    log_odds = [
        np.log(scores.clip(_MIN_PROBABILITY) / (1 - scores).clip(_MIN_PROBABILITY))[:, None]
        for scores in probabilities
    ]
    combined_features = [np.hstack(pair) for pair in zip(log_odds, baseline_features, strict=True)]
    accuracies = {
        name: cross_validate_features(rows, [features[:, [column]] for features in baseline_features])
        for column, name in enumerate(metrics)
    }
    return accuracies | {
        "All of those combined": cross_validate_features(rows, baseline_features),
        "Ours": compute_accuracy(rows, predictions),
        "Ours, refitted": cross_validate_features(rows, log_odds),
        "Ours and all of those, refitted": cross_validate_features(rows, combined_features),
    }


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    arguments = parser.parse_args()
    backend = NeuralNluBackend(ModelRegistry())
    datasets = [read_dataset(arguments.data_directory, f"choices/{name}-dev") for name in ("clinc", "hint3")]
    datasets.append(load_scene_rows())
    texts: set[str] = set()
    for rows in datasets:
        for row in rows:
            texts.update([row["student"]], *row["choices"])
    metrics: dict[str, SimilarityMetric] = {
        "Word matching": lambda utterance, wording: compute_recall(
            get_content_tokens(wording), tokenize(utterance)
        ),
        "String kernels": lambda utterance, wording: float(
            np.mean(compute_string_kernels(utterance.lower(), wording.lower()))
        ),
        "String kernels, four bands": lambda utterance, wording: float(
            np.mean(compute_banded_string_kernels(utterance.lower(), wording.lower()))
        ),
        **build_corpus_metrics(load_corpus(arguments.data_directory), sorted(texts)),
        **build_wordnet_metrics(arguments.wordnet),
    }
    cells_by_metric = defaultdict(list)
    for rows in datasets:
        for name, accuracy in evaluate_metrics(rows, metrics, backend).items():
            cells_by_metric[name].append(f"{accuracy:.1%}")
    print("| Measure | clinc-dev | hint3-dev | scenes |\n|---|---|---|---|")
    for name, cells in cells_by_metric.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
