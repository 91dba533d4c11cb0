"""String kernels over character n-grams, which measure similarity despite inflection and misspelling."""

from collections import Counter
from functools import lru_cache
from math import sqrt

_NGRAM_SIZES = range(3, 8)
_NGRAM_BANDS = (range(2, 4), range(4, 6), range(6, 8), range(8, 10))
_MAX_CACHED_COUNTERS = 256  # an utterance is compared with many wordings


@lru_cache(_MAX_CACHED_COUNTERS)
def _count_ngrams(text: str, sizes: range) -> Counter[str]:
    padded = f" {text} "
    return Counter(padded[start : start + size] for size in sizes for start in range(len(padded) - size + 1))


def _compute_dot_product(first_counts: Counter[str], second_counts: Counter[str]) -> int:
    return sum(count * second_counts[ngram] for ngram, count in first_counts.items())


def compute_string_kernels(
    first_text: str, second_text: str, sizes: range = _NGRAM_SIZES
) -> tuple[float, float, float]:
    """Return the presence, intersection and spectrum kernels over n-grams of `sizes`, each in [0, 1]."""
    first = _count_ngrams(first_text, sizes)
    second = _count_ngrams(second_text, sizes)
    if not first or not second:
        return 0.0, 0.0, 0.0
    shared = first & second
    presence = len(shared) / sqrt(len(first) * len(second))
    intersection = shared.total() / sqrt(first.total() * second.total())
    norm_product = sqrt(_compute_dot_product(first, first) * _compute_dot_product(second, second))
    spectrum = _compute_dot_product(first, second) / norm_product
    return presence, intersection, spectrum


def compute_banded_string_kernels(first_text: str, second_text: str) -> list[float]:
    """Return the three kernels for each of the n-gram sizes 2-3, 4-5, 6-7 and 8-9."""
    return [
        kernel for sizes in _NGRAM_BANDS for kernel in compute_string_kernels(first_text, second_text, sizes)
    ]
