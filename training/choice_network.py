"""Pairwise training of the choice matcher's network, which has one hidden layer."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

type Array = NDArray[np.float64]
type Indexes = NDArray[np.int64]

_ENSEMBLE_SIZE = 8
_HIDDEN_UNITS = 8
_L2_PENALTY = 3.0
_PAIRWISE_WEIGHT = 0.5
_CROSS_UTTERANCE_PAIRS = 2  # for each matching row
_INITIAL_WEIGHT_SCALE = 0.2
_MAX_ITERATIONS = 150


def fit_choice_network(
    feature_matrices: Sequence[NDArray[np.float32]], expected_indexes: Sequence[int | None]
) -> dict[str, NDArray[np.float32]]:
    """Return the tensors of a network that scores each expected row above the non-matching rows.

    Each of `feature_matrices` has a row for each choice of one utterance. An expected index is None if no
    choice matches. A single small network has high variance, so the result averages an ensemble's logits.
    """
    features = np.vstack(feature_matrices).astype(np.float64)
    row_counts = [len(matrix) for matrix in feature_matrices]
    utterance_ids = np.repeat(np.arange(len(row_counts)), row_counts)
    labels = np.concatenate(
        [np.arange(count) == index for count, index in zip(row_counts, expected_indexes, strict=True)]
    )
    networks = []
    for seed in range(_ENSEMBLE_SIZE):
        rng = np.random.default_rng(seed)
        pairs = _sample_pairs(labels, utterance_ids, rng)
        initial = rng.normal(0, _INITIAL_WEIGHT_SCALE, _HIDDEN_UNITS * (features.shape[1] + 2) + 1)
        options = {"maxiter": _MAX_ITERATIONS}
        result = minimize(
            compute_loss, initial, (features, labels, pairs), "L-BFGS-B", jac=True, options=options
        )
        networks.append(_split_parameters(result.x))
    hidden_weights, hidden_biases, weights, biases = zip(*networks, strict=True)
    tensors = {
        "hidden.weight": np.vstack(hidden_weights),
        "hidden.bias": np.concatenate(hidden_biases),
        "weight": np.concatenate(weights)[None] / _ENSEMBLE_SIZE,
        "bias": np.mean(biases, axis=0),
    }
    return {name: tensor.astype(np.float32) for name, tensor in tensors.items()}


def _sample_pairs(labels: NDArray[np.bool_], utterance_ids: Indexes, rng: np.random.Generator) -> Indexes:
    """Return (matching row, non-matching row) pairs: all within an utterance, and a sample across them."""
    negatives = np.flatnonzero(~labels)
    pairs: list[tuple[int, int]] = []
    for positive in np.flatnonzero(labels):
        other_choices = negatives[utterance_ids[negatives] == utterance_ids[positive]]
        sampled = rng.choice(negatives, _CROSS_UTTERANCE_PAIRS)
        pairs.extend((int(positive), int(negative)) for negative in (*other_choices, *sampled))
    return np.array(pairs, np.int64)


def _split_parameters(parameters: Array) -> tuple[Array, Array, Array, Array]:
    """Return the hidden weight, hidden bias, output weight and output bias in the flat `parameters`."""
    hidden_weight, hidden_bias, weight, bias = np.split(
        parameters, [-2 * _HIDDEN_UNITS - 1, -_HIDDEN_UNITS - 1, -1]
    )
    return hidden_weight.reshape(_HIDDEN_UNITS, -1), hidden_bias, weight, bias


def compute_loss(
    parameters: Array, features: Array, labels: NDArray[np.bool_], pairs: Indexes
) -> tuple[float, Array]:
    """Return the loss and its gradient with respect to `parameters`.

    The pairwise term separates the scores of each of `pairs`. It is invariant to a shift of all scores,
    so a pointwise term calibrates them as probabilities, which the rejection thresholds require.
    """
    hidden_weight, hidden_bias, weight, bias = _split_parameters(parameters)
    hidden = np.maximum(features @ hidden_weight.T + hidden_bias, 0)  # (rows, hidden units)
    scores = hidden @ weight + bias
    margins = scores[pairs[:, 0]] - scores[pairs[:, 1]]
    pairwise_loss = np.logaddexp(0, -margins).sum()
    pointwise_loss = (np.logaddexp(0, scores) - labels * scores).sum()
    squared_norm = (hidden_weight**2).sum() + weight @ weight
    loss = _PAIRWISE_WEIGHT * pairwise_loss + pointwise_loss + _L2_PENALTY / 2 * squared_norm

    score_gradient = expit(scores) - labels
    margin_gradient = -_PAIRWISE_WEIGHT * expit(-margins)
    np.add.at(score_gradient, pairs[:, 0], margin_gradient)
    np.subtract.at(score_gradient, pairs[:, 1], margin_gradient)
    hidden_gradient = np.outer(score_gradient, weight) * (hidden > 0)
    gradients = [
        (hidden_gradient.T @ features + _L2_PENALTY * hidden_weight).ravel(),
        hidden_gradient.sum(axis=0),
        hidden.T @ score_gradient + _L2_PENALTY * weight,
        score_gradient.sum(keepdims=True),
    ]
    return float(loss), np.concatenate(gradients)
