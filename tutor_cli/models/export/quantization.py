"""8-bit quantization of weights, and the quantized linear layer as an ONNX function for each device."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import FunctionProto
from onnx.parser import parse_function

_MAX_INT8 = 127
_ROTATION_BLOCK_SIZE = 32  # channels; 64 is no more accurate
_MIN_MAGNITUDE = 1e-8  # prevents a scale of zero
_MIN_RMS_FRACTION_OF_MEDIAN = 0.25  # bounds the smoothing scale of a nearly unused channel

LINEAR_OPERATOR = "Linear"
ROTATED_LINEAR_OPERATOR = "RotatedLinear"


def _parse_linear_function(operator: str, body: str, *extra_operands: str) -> FunctionProto:
    operands = ["input", "smoothing_scales", "quantized_weight", "weight_scales", "bias", *extra_operands]
    header = '<domain: "tutor", opset_import: ["": 20, "com.microsoft": 1]>'
    return parse_function(f"{header} {operator} ({', '.join(operands)}) => (output) {{ {body} }}")


# Each of these fragments computes `activations` from `input`.
_SMOOTHING = "activations = Mul (input, smoothing_scales)"
_SMOOTHING_AND_ROTATION = f"""
    blocks_shape = Constant <value = int64[2] {{-1, {_ROTATION_BLOCK_SIZE}}}> ()
    input_shape = Shape (input)
    smoothed = Mul (input, smoothing_scales)
    blocks = Reshape (smoothed, blocks_shape)
    rotated_blocks = MatMul (blocks, rotation)
    activations = Reshape (rotated_blocks, input_shape)
"""

# Activations are quantized per token: per-tensor scales, as in `quantize_dynamic`, corrupt GPT-2's output.
# `MatMulNBits` is slightly more accurate, but on AVX2 its prefill is no faster than fp32.
_INT8_PRODUCT = """
    last_axis = Constant <value = int64[1] {-1}> ()
    step = Constant <value = float {0.007874016}> ()  # 1 / 127
    zero_point = Constant <value = uint8 {128}> ()
    magnitudes = Abs (activations)
    token_scales = ReduceMax (magnitudes, last_axis)
    normalized = Div (activations, token_scales)
    quantized = QuantizeLinear (normalized, step, zero_point)
    product = com.microsoft.MatMulIntegerToFloat (quantized, quantized_weight, step, weight_scales, zero_point)
    rescaled = Mul (product, token_scales)
    output = Add (rescaled, bias)
"""

# Constant folding dequantizes the weights to fp32 once, when the graph is loaded.
_FLOAT_PRODUCT = """
    float_weight = Cast <to = 1> (quantized_weight)
    weight = Mul (float_weight, weight_scales)
    product = MatMul (activations, weight)
    output = Add (product, bias)
"""

# Without a rotation, the smoothing scales are folded into the weights too.
_FOLDED_FLOAT_LINEAR = """
    column_axis = Constant <value = int64[1] {1}> ()
    smoothing_column = Unsqueeze (smoothing_scales, column_axis)
    float_weight = Cast <to = 1> (quantized_weight)
    smoothed_weight = Mul (float_weight, weight_scales)
    weight = Mul (smoothed_weight, smoothing_column)
    product = MatMul (input, weight)
    output = Add (product, bias)
"""

CPU_FUNCTIONS = [
    _parse_linear_function(LINEAR_OPERATOR, _SMOOTHING + _INT8_PRODUCT),
    _parse_linear_function(ROTATED_LINEAR_OPERATOR, _SMOOTHING_AND_ROTATION + _INT8_PRODUCT, "rotation"),
]
CUDA_FUNCTIONS = [
    _parse_linear_function(LINEAR_OPERATOR, _FOLDED_FLOAT_LINEAR),
    _parse_linear_function(ROTATED_LINEAR_OPERATOR, _SMOOTHING_AND_ROTATION + _FLOAT_PRODUCT, "rotation"),
]


class QuantizedWeight(NamedTuple):
    """The constant operands of a linear function, in operand order."""

    smoothing_scales: NDArray[np.float32]  # (inputs,)
    values: NDArray[np.int8]  # (inputs, outputs)
    scales: NDArray[np.float32]  # (outputs,)


def build_rotation_matrix() -> NDArray[np.float32]:
    """Return the orthonormal Hadamard matrix that rotates one block of input channels."""
    matrix = np.ones((1, 1))
    while len(matrix) < _ROTATION_BLOCK_SIZE:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]]) / np.sqrt(2)
    return matrix.astype(np.float32)


def quantize_weight(
    weight: NDArray[Any], activation_rms: NDArray[Any], rotation: NDArray[np.float32] | None = None
) -> QuantizedWeight:
    """Quantize the (outputs, inputs) `weight`, given the `activation_rms` of each input channel.

    Outlier channels would dominate a token's scale, so they are scaled down and their weights are scaled up
    (SmoothQuant: Xiao and others, 2023). An orthonormal `rotation` of each block of channels, applied to both
    activations and weights, spreads the remaining outliers (QuaRot: Ashkboos and others, 2024).
    """
    weight_rms = np.sqrt(np.square(weight).mean(axis=0))
    smoothing_scales = np.sqrt(_clip_rms(weight_rms) / _clip_rms(activation_rms.astype(np.float32)))
    smoothed_weight = weight / smoothing_scales
    if rotation is not None:
        smoothed_weight = (smoothed_weight.reshape(-1, len(rotation)) @ rotation).reshape(weight.shape)
    smoothed_weight = smoothed_weight.T
    # AVX2 sums adjacent products in 16 bits, so the sum of each pair of weights must fit in int8 too.
    pair_sums = smoothed_weight[::2] + smoothed_weight[1::2]
    max_magnitudes = np.maximum(np.abs(smoothed_weight).max(axis=0), np.abs(pair_sums).max(axis=0))
    scales = np.maximum(max_magnitudes, _MIN_MAGNITUDE) / _MAX_INT8
    return QuantizedWeight(smoothing_scales, np.rint(smoothed_weight / scales).astype(np.int8), scales)


def quantize_rows(table: NDArray[Any]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Return the symmetric int8 values of `table` and one scale per row."""
    max_magnitudes = np.abs(table).max(axis=-1, keepdims=True)
    scales = np.maximum(max_magnitudes, _MIN_MAGNITUDE).astype(np.float32) / _MAX_INT8
    return np.rint(table / scales).astype(np.int8), scales


def _clip_rms(rms: NDArray[Any]) -> NDArray[Any]:
    clipped_rms: NDArray[Any] = np.maximum(rms, np.median(rms) * _MIN_RMS_FRACTION_OF_MEDIAN)
    return clipped_rms
