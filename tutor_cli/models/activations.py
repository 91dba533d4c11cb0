"""Activation functions that are applied to a graph's outputs."""

import numpy as np
from numpy.typing import NDArray


def log_softmax(logits: NDArray[np.float32], axis: int = -1) -> NDArray[np.float32]:
    """Return `logits` normalized to log-probabilities along `axis`."""
    log_probs: NDArray[np.float32] = logits - np.logaddexp.reduce(logits, axis=axis, keepdims=True)
    return log_probs
