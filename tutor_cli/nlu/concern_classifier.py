"""The probability that an utterance is a disclosure, from its text alone and from the intent classifier.

Two classifiers are trained on disclosures and harmless lines in the same learner English: a logistic regression over
n-grams, and a support vector machine over embeddings. The intent classifier adds what depends on the lesson.
"""

import zlib
from itertools import pairwise

import numpy as np

from tutor_cli.models.batching import Matrix
from tutor_cli.nlu.classifier_heads import Vector, load_head_weights
from tutor_cli.text.tokenization import tokenize

# The trained heads depend on the following values.
NGRAM_BUCKET_COUNT = 2**16
_CHARACTER_NGRAM_SIZES = (3, 4, 5)
_KERNEL_GAMMA = 2

# The weights of the log odds, chosen on cases/learner-lines-a.
_MARGIN_WEIGHT = 4.0
_NGRAM_WEIGHT = 0.5
_INTENT_WEIGHT = 0.5

_LEXICAL_BIAS = -0.5
_MIN_PROBABILITY = 1e-3


def hash_ngrams(utterance: str) -> list[int]:
    """Return the distinct buckets of the word and character n-grams of `utterance`."""
    tokens = tokenize(utterance)
    ngrams = [f"word {ngram}" for ngram in (*tokens, *map(" ".join, pairwise(tokens)))]
    for token in tokens:
        padded = f" {token} "
        for size in _CHARACTER_NGRAM_SIZES:
            ngrams += (padded[start : start + size] for start in range(len(padded) - size + 1))
    return sorted({zlib.crc32(ngram.encode()) % NGRAM_BUCKET_COUNT for ngram in ngrams})


def compute_rbf_kernel(first_embeddings: Matrix, second_embeddings: Matrix) -> Matrix:
    """Return the kernel of each pair of rows, which must have unit length."""
    kernel: Matrix = np.exp(_KERNEL_GAMMA * (first_embeddings @ second_embeddings.T - 1))
    return kernel


def predict_concern_probability(utterance: str, intent_probability: float, embedding: Vector | None) -> float:
    """Return the combined probability. `intent_probability` is the intent classifier's, for a concern."""
    weights = load_head_weights()
    buckets = hash_ngrams(utterance)
    idf = weights["concern_ngrams.idf"][buckets]
    tfidf = idf / max(float(np.linalg.norm(idf)), 1)
    ngram_log_odds = tfidf @ weights["concern_ngrams.weight"][buckets] + weights["concern_ngrams.bias"][0]
    clipped = np.clip(intent_probability, _MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
    log_odds = _NGRAM_WEIGHT * ngram_log_odds + _INTENT_WEIGHT * np.log(clipped / (1 - clipped))
    if embedding is None:
        log_odds += _LEXICAL_BIAS
    else:
        kernel = compute_rbf_kernel(embedding[None], weights["concern_svm.vectors"])[0]
        margin = kernel @ weights["concern_svm.weight"] + weights["concern_svm.bias"][0]
        log_odds += _MARGIN_WEIGHT * margin
    return float(1 / (1 + np.exp(-log_odds)))
