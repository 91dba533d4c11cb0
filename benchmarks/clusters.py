"""Reproduce the paper's k-medoids experiment: python -m benchmarks.clusters DATA

Utterances are clustered without labels, and each held-out utterance is assigned the label of its nearest medoid.
beetle-train uses leave-one-student-out cross-validation; cima-dev has no student ids, so it uses ten folds.
"""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.data import create_argument_parser
from training.datasets.readers import read_dataset
from tutor_cli.models.registry import ModelRegistry
from tutor_cli.nlu.backend import NluBackend
from tutor_cli.nlu.clustering import cluster_k_medoids, vectorize_utterances
from tutor_cli.nlu.neural_backend import NeuralNluBackend

_CLUSTER_COUNTS = (7, 30)
_CIMA_FOLD_COUNT = 10


def evaluate_clustering(
    name: str, utterances: list[str], labels: NDArray[np.str_], folds: NDArray[Any], backend: NluBackend
) -> None:
    """Print the accuracy and per-label recall of nearest-medoid classification, cross-validated over `folds`."""
    vectors = vectorize_utterances(utterances, backend)
    majority_label, majority_count = Counter(labels.tolist()).most_common(1)[0]
    print(
        f"{name}: {len(utterances)} utterances in {len(set(folds))} folds; "
        f"always '{majority_label}' scores {majority_count / len(utterances):.1%}"
    )
    for cluster_count in _CLUSTER_COUNTS:
        predictions = labels.copy()
        for fold in set(folds):
            test_mask = folds == fold
            training_indexes = np.flatnonzero(~test_mask)
            clusters = cluster_k_medoids(vectors[training_indexes], cluster_count)
            medoids = training_indexes[[cluster[0] for cluster in clusters]]
            similarities = vectors[test_mask] @ vectors[medoids].T
            predictions[test_mask] = labels[medoids[similarities.argmax(axis=1)]]
        recalls = ", ".join(
            f"{label} {np.mean(predictions[labels == label] == label):.0%}" for label in sorted(set(labels))
        )
        print(
            f"   k = {cluster_count}: {np.mean(predictions == labels):.1%} correct; recall by label: {recalls}"
        )


def main() -> None:
    data_directory = create_argument_parser(__doc__).parse_args().data_directory
    backend = NeuralNluBackend(ModelRegistry())

    rows = read_dataset(data_directory, "answers/beetle-train")
    labels = np.array(["not an answer" if row["label"] == "non_domain" else "answer" for row in rows])
    student_ids = np.array([row["student_id"] for row in rows])
    evaluate_clustering("beetle-train", [row["student"] for row in rows], labels, student_ids, backend)

    rows = read_dataset(data_directory, "acts/cima-dev")
    labels = np.array([row["expected"] for row in rows])
    folds = np.arange(len(rows)) % _CIMA_FOLD_COUNT
    evaluate_clustering("cima-dev", [row["student"] for row in rows], labels, folds, backend)


if __name__ == "__main__":
    main()
