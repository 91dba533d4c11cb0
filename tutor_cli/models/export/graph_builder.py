"""A builder of ONNX graphs with 8-bit weights."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from tutor_cli.models.export.quantization import (
    CPU_FUNCTIONS,
    CUDA_FUNCTIONS,
    LINEAR_OPERATOR,
    ROTATED_LINEAR_OPERATOR,
    build_rotation_matrix,
    quantize_rows,
    quantize_weight,
)

type Weights = dict[str, NDArray[Any]]
type Operand = str | NDArray[Any]  # the name of a value in the graph, or an array to add as a constant

FLOAT = TensorProto.FLOAT
INT64 = TensorProto.INT64

_IR_VERSION = 9
_OPSET_VERSIONS = {"": 20, "com.microsoft": 1, "tutor": 1}
_OPERATOR_DOMAINS = {
    "MultiHeadAttention": "com.microsoft",
    "FastGelu": "com.microsoft",
    LINEAR_OPERATOR: "tutor",
    ROTATED_LINEAR_OPERATOR: "tutor",
}


class GraphBuilder:
    """Accumulates the nodes of a graph. Each `add_` method returns the name of the value that it adds."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []

    def add_input(self, name: str, element_type: int, shape: Sequence[int | str]) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, element_type, shape))
        return name

    def mark_output(self, name: str, value: str) -> None:
        """Expose `value` as the graph output `name`."""
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, FLOAT, None))

    def add_constant(self, array: NDArray[Any]) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def add_multi_output_node(
        self, operator: str, *operands: Operand, output_count: int, **attributes: Any
    ) -> list[str]:
        output_names = [f"v{len(self._nodes)}.{index}" for index in range(output_count)]
        input_names = [
            operand if isinstance(operand, str) else self.add_constant(operand) for operand in operands
        ]
        domain = _OPERATOR_DOMAINS.get(operator)
        self._nodes.append(helper.make_node(operator, input_names, output_names, domain=domain, **attributes))
        return output_names

    def add_node(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        return self.add_multi_output_node(operator, *operands, output_count=1, **attributes)[0]

    def add_quantized_linear(self, value: str, *layer_names: str, rotate: bool = False) -> str:
        """Add one 8-bit layer that concatenates the outputs of `layer_names`. Weights are (outputs, inputs).

        If `rotate` is true, a block Hadamard rotation of the input reduces the quantization error.
        """
        weight = np.concatenate([self.weights[f"{name}.weight"] for name in layer_names])
        bias = np.concatenate([self.weights[f"{name}.bias"] for name in layer_names])
        uncalibrated_rms = np.ones(weight.shape[1])
        activation_rms = self.weights.get(f"{layer_names[0]}.sizes", uncalibrated_rms)
        if rotate:
            rotation = build_rotation_matrix()
            operands: list[Operand] = [*quantize_weight(weight, activation_rms, rotation), bias, rotation]
            return self.add_node(ROTATED_LINEAR_OPERATOR, value, *operands, name=layer_names[0])
        return self.add_node(
            LINEAR_OPERATOR, value, *quantize_weight(weight, activation_rms), bias, name=layer_names[0]
        )

    def add_float_linear(self, value: str, layer_name: str) -> str:
        """Add the linear layer `layer_name` in fp32."""
        product = self.add_node("MatMul", value, self.weights[f"{layer_name}.weight"].T)
        return self.add_node("Add", product, self.weights[f"{layer_name}.bias"])

    def add_layer_norm(self, value: str, layer_name: str, epsilon: float) -> str:
        scale = self.weights[f"{layer_name}.weight"]
        bias = self.weights[f"{layer_name}.bias"]
        return self.add_node("LayerNormalization", value, scale, bias, epsilon=epsilon)

    def add_quantized_embedding(self, token_ids: str, layer_name: str) -> str:
        """Add a lookup of `token_ids` in the 8-bit embedding table `layer_name`."""
        table, scales = quantize_rows(self.weights[f"{layer_name}.weight"])
        rows = self.add_node("Gather", table, token_ids)
        row_scales = self.add_node("Gather", scales, token_ids)
        return self.add_node("Mul", self.add_node("Cast", rows, to=FLOAT), row_scales)

    def save_graphs(self, output_directory: Path) -> None:
        """Write cpu.onnx, cuda.onnx and their shared weights.data to `output_directory`."""
        graph = helper.make_graph(self._nodes, "tutor", self._inputs, self._outputs, self._constants)
        opsets = [helper.make_opsetid(domain, version) for domain, version in _OPSET_VERSIONS.items()]
        model = helper.make_model(
            graph, opset_imports=opsets, ir_version=_IR_VERSION, functions=CPU_FUNCTIONS
        )
        # External data is memory-mapped, so unused rows of an embedding table use no memory.
        cpu_graph_path = output_directory / "cpu.onnx"
        onnx.save_model(model, cpu_graph_path, save_as_external_data=True, location="weights.data")
        shutil.copymode(cpu_graph_path, output_directory / "weights.data")  # onnx creates it with mode 0600
        del model.functions[:]
        model.functions.extend(CUDA_FUNCTIONS)
        onnx.save_model(model, output_directory / "cuda.onnx")
