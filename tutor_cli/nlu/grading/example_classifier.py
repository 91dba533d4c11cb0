"""A classifier over one question's example answers, which corrects the cross-encoder's probabilities.

It is a Gaussian process on the residuals between each example's label and the cross-encoder's prediction for it. So
with few or distant examples the prediction stands, and one mislabelled example affects only its neighbourhood.
"""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tutor_cli.models.batching import Matrix
from tutor_cli.nlu.classifier_heads import Vector
from tutor_cli.text.tokenization import tokenize

_HASH_BUCKETS = 8192
_NGRAM_SIZES = (3, 4, 5)
# Kernel weights and observation noise, chosen on the development sets.
_EMBEDDING_WEIGHT = 2.0
_NGRAM_WEIGHT = 1.5
_PREDICTION_WEIGHT = 1.0
_CONSTANT_WEIGHT = 0.05
_NOISE_VARIANCE = 0.8
# Regression on labels is underconfident, so the probabilities are raised to a power that grows with the examples.
_MAX_EXTRA_EXPONENT = 0.45
_SATURATING_EXAMPLE_COUNT = 24
_MIN_PROBABILITY = 1e-3


class AnswerRepresentation(NamedTuple):
    text: str
    embedding: Vector
    probabilities: Vector  # of NO, YES and PARTLY, from the key alone


def count_ngrams(text: str) -> Vector:
    """Return the hashed, log-scaled counts of the character n-grams of `text`."""
    padded = f" {' '.join(tokenize(text))} "
    buckets = [
        zlib.crc32(padded[start : start + size].encode()) % _HASH_BUCKETS
        for size in _NGRAM_SIZES
        for start in range(len(padded) - size + 1)
    ]
    return np.log1p(np.bincount(buckets, minlength=_HASH_BUCKETS)).astype(np.float32)


class ExampleClassifier:
    def __init__(self, examples: Sequence[AnswerRepresentation], labels: Sequence[int]) -> None:
        """Fit on `examples`, whose `labels` are `GradeLabel` indexes."""
        counts = np.stack([count_ngrams(example.text) for example in examples])
        self._idf = (
            np.log((1 + len(examples)) / (1 + np.count_nonzero(counts, axis=0))).astype(np.float32) + 1
        )
        self._ngrams = self._compute_tfidf(counts)
        self._embeddings = np.stack([example.embedding for example in examples])
        self._probabilities = np.stack([example.probabilities for example in examples])
        kernel = self._compute_kernel(self._embeddings, self._ngrams, self._probabilities)
        residuals = np.eye(self._probabilities.shape[1])[list(labels)] - self._probabilities
        self._coefficients = np.linalg.solve(kernel + _NOISE_VARIANCE * np.eye(len(examples)), residuals)

    def predict_probabilities(self, answer: AnswerRepresentation) -> Vector:
        """Return the probabilities of NO, YES and PARTLY for `answer`."""
        ngrams = self._compute_tfidf(count_ngrams(answer.text)[None])
        kernel = self._compute_kernel(answer.embedding[None], ngrams, answer.probabilities[None])
        corrected = np.maximum(answer.probabilities + kernel[0] @ self._coefficients, _MIN_PROBABILITY)
        corrected **= 1 + _MAX_EXTRA_EXPONENT * min(len(self._embeddings) / _SATURATING_EXAMPLE_COUNT, 1)
        probabilities: Vector = (corrected / corrected.sum()).astype(np.float32)
        return probabilities

    def compute_similarities(self, answer: AnswerRepresentation) -> Vector:
        """Return the cosine similarity of the embeddings of `answer` and each example."""
        similarities: Vector = self._embeddings @ answer.embedding
        return similarities

    def _compute_tfidf(self, counts: Matrix) -> Matrix:
        weighted = counts * self._idf
        tfidf: Matrix = weighted / np.maximum(np.linalg.norm(weighted, axis=1, keepdims=True), 1e-6)
        return tfidf

    def _compute_kernel(self, embeddings: Matrix, ngrams: Matrix, probabilities: Matrix) -> Matrix:
        """Return the covariance of each given answer with each example."""
        kernel: Matrix = (
            _EMBEDDING_WEIGHT * (embeddings @ self._embeddings.T) ** 2
            + _NGRAM_WEIGHT * (ngrams @ self._ngrams.T)
            + _PREDICTION_WEIGHT * (probabilities @ self._probabilities.T)
            + _CONSTANT_WEIGHT
        )
        return kernel
