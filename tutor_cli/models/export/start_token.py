"""The unquantized forward pass of the generator's start token.

Position 0 always holds the start token. It has extreme outlier activations and is an attention sink, so its
quantization error would reach every other token. It attends only to itself, so it is computed at export.
"""

import numpy as np
from numpy.typing import NDArray

from tutor_cli.models.config import GENERATOR_CONFIG
from tutor_cli.models.export.graph_builder import Weights

type Vector = NDArray[np.float64]

_GELU_CUBIC_COEFFICIENT = 0.044715


def compute_start_token_qkv(weights: Weights) -> list[NDArray[np.float32]]:
    """Return the start token's concatenated query, key and value in each layer of the GPT-2 `weights`."""
    token_embedding = weights["transformer.wte.weight"][GENERATOR_CONFIG.start_token_id]
    hidden_state = token_embedding.astype(np.float64) + weights["transformer.wpe.weight"][0]
    qkv_by_layer = []
    for layer_index in range(GENERATOR_CONFIG.layer_count):
        prefix = f"transformer.h.{layer_index}"
        normalized = _apply_layer_norm(hidden_state, weights, f"{prefix}.ln_1")
        qkv = _apply_linear(normalized, weights, f"{prefix}.attn.c_attn")
        qkv_by_layer.append(qkv.astype(np.float32))
        _, _, value = np.split(qkv, 3)  # attention over a single token outputs that token's value
        hidden_state += _apply_linear(value, weights, f"{prefix}.attn.c_proj")
        normalized = _apply_layer_norm(hidden_state, weights, f"{prefix}.ln_2")
        intermediate = _apply_gelu(_apply_linear(normalized, weights, f"{prefix}.mlp.c_fc"))
        hidden_state += _apply_linear(intermediate, weights, f"{prefix}.mlp.c_proj")
    return qkv_by_layer


def _apply_linear(vector: Vector, weights: Weights, layer_name: str) -> Vector:
    output: Vector = vector @ weights[f"{layer_name}.weight"] + weights[f"{layer_name}.bias"]
    return output


def _apply_layer_norm(vector: Vector, weights: Weights, layer_name: str) -> Vector:
    standardized = (vector - vector.mean()) / np.sqrt(vector.var() + GENERATOR_CONFIG.layer_norm_epsilon)
    output: Vector = standardized * weights[f"{layer_name}.weight"] + weights[f"{layer_name}.bias"]
    return output


def _apply_gelu(vector: Vector) -> Vector:
    """Return the tanh approximation of GELU, which GPT-2 uses."""
    tanh_argument = np.sqrt(2 / np.pi) * (vector + _GELU_CUBIC_COEFFICIENT * vector**3)
    output: Vector = vector * (1 + np.tanh(tanh_argument)) / 2
    return output
