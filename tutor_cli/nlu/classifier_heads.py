"""Inference for the small classifier heads that `training.train_heads` fits."""

import logging
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from tutor_cli.paths import get_resource_path

logger = logging.getLogger(__name__)

type Vector = NDArray[np.float32]


@cache
def load_head_weights() -> dict[str, Vector]:
    """Return the float32 tensors of all heads by tensor name."""
    path = get_resource_path("exported_models/heads.safetensors")
    tensors = load_file(path)
    logger.debug("Loaded %d classifier head tensors from %s", len(tensors), path)
    return {name: tensor.astype(np.float32) for name, tensor in tensors.items()}


def predict_probabilities(head_name: str, features: Sequence[float] | Vector) -> Vector:
    """Return the class probabilities of the multinomial logistic regression `head_name` for `features`."""
    return compute_softmax(compute_logits(head_name, features))


def compute_logits(head_name: str, features: Sequence[float] | Sequence[Sequence[float]] | Vector) -> Vector:
    """Return the output of the linear layer `head_name` for one or more rows of `features`."""
    tensors = load_head_weights()
    weight = tensors[f"{head_name}.weight"]
    bias = tensors[f"{head_name}.bias"]
    logits: Vector = np.array(features, np.float32) @ weight.T + bias
    return logits


def compute_softmax(logits: Vector) -> Vector:
    """Return the probability distribution for the one-dimensional `logits`."""
    probabilities: Vector = np.exp(logits - np.logaddexp.reduce(logits))
    return probabilities
