"""K-medoids clustering of utterances, so that each cluster is represented by one of its members."""

import zlib
from collections.abc import Sequence

import numpy as np

from tutor_cli.models.batching import Matrix
from tutor_cli.nlu.backend import NluBackend
from tutor_cli.nlu.classifier_heads import Vector
from tutor_cli.text.normalization import normalize_text

_HASHED_TRIGRAM_COUNT = 2048
_MAX_ITERATIONS = 20
_MAX_COSINE_DISTANCE = 2.0
_DUPLICATE_DISTANCE_THRESHOLD = 1e-4


def vectorize_utterances(utterances: Sequence[str], backend: NluBackend) -> Matrix:
    """Return a unit vector for each of `utterances`, as input for `cluster_k_medoids`."""
    return backend.vectorize_utterances(utterances)


def hash_character_trigrams(utterances: Sequence[str]) -> Matrix:
    """Return a unit vector of hashed character trigrams for each of `utterances`."""
    vectors = np.zeros((len(utterances), _HASHED_TRIGRAM_COUNT), np.float32)
    for vector, utterance in zip(vectors, utterances, strict=True):
        padded_text = f"  {normalize_text(utterance)} "
        trigrams = [padded_text[start : start + 3] for start in range(len(padded_text) - 2)]
        vector[[zlib.crc32(trigram.encode()) % _HASHED_TRIGRAM_COUNT for trigram in trigrams]] = 1
        vector /= np.linalg.norm(vector)
    return vectors


def cluster_k_medoids(
    vectors: Matrix, max_clusters: int, weights: Sequence[int] | None = None
) -> list[list[int]]:
    """Return at most `max_clusters` lists of row indexes of `vectors`, in descending order of total weight.

    Each list starts with its medoid. Initialization is greedy, so the result is deterministic.
    """
    row_weights = np.array(weights or [1] * len(vectors), np.float32)
    distances = np.maximum(1 - vectors @ vectors.T, 0)
    medoids = _initialize_medoids(distances, row_weights, max_clusters)
    for _ in range(_MAX_ITERATIONS):
        clusters = _assign_clusters(distances, medoids)
        previous_medoids = medoids
        medoids = [_find_medoid(cluster, distances, row_weights) for cluster in clusters]
        if medoids == previous_medoids:
            break
    sorted_clusters = [
        sorted(cluster, key=lambda index: (index != medoid, distances[medoid, index]))
        for medoid, cluster in zip(medoids, clusters, strict=True)
    ]
    return sorted(sorted_clusters, key=lambda cluster: -row_weights[cluster].sum())


def _initialize_medoids(distances: Matrix, weights: Vector, max_clusters: int) -> list[int]:
    """Return at most `max_clusters` medoids, each chosen to minimize the remaining weighted distance."""
    medoids: list[int] = []
    nearest_distances = np.full(len(distances), _MAX_COSINE_DISTANCE, np.float32)
    while len(medoids) < max_clusters and nearest_distances.max() > _DUPLICATE_DISTANCE_THRESHOLD:
        costs = np.minimum(distances, nearest_distances) @ weights
        medoids.append(int(costs.argmin()))
        nearest_distances = np.minimum(nearest_distances, distances[medoids[-1]])
    return medoids


def _assign_clusters(distances: Matrix, medoids: list[int]) -> list[list[int]]:
    """Return the non-empty clusters that result from assigning each row to the nearest of `medoids`."""
    assignments = distances[medoids].argmin(axis=0)
    clusters = [np.flatnonzero(assignments == index).tolist() for index in range(len(medoids))]
    return [cluster for cluster in clusters if cluster]


def _find_medoid(cluster: list[int], distances: Matrix, weights: Vector) -> int:
    """Return the member of `cluster` with the minimum weighted distance to the other members."""
    costs = distances[np.ix_(cluster, cluster)] @ weights[cluster]
    return cluster[int(costs.argmin())]
