"""The ONNX graphs of the BERT, DistilBERT and DeBERTa encoders, built from their safetensors weights.

In shapes, B is the batch size, L the sequence length and H the number of attention heads.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tutor_cli.models.config import CROSS_ENCODER_CONFIG, EMBEDDER_CONFIG, EXTRACTIVE_QA_CONFIG, ModelConfig
from tutor_cli.models.export.graph_builder import FLOAT, INT64, GraphBuilder, Weights

type AttentionBuilder = Callable[[str, str, str], str]  # (query, key, value) -> attention output


@dataclass(frozen=True)
class _LayerNames:
    """The parameter names within one encoder layer. The defaults are BERT's."""

    query: str = "attention.self.query"
    key: str = "attention.self.key"
    value: str = "attention.self.value"
    attention_projection: str = "attention.output.dense"
    attention_norm: str = "attention.output.LayerNorm"
    up_projection: str = "intermediate.dense"
    down_projection: str = "output.dense"
    output_norm: str = "output.LayerNorm"


_BERT_NAMES = _LayerNames()
_DEBERTA_NAMES = _LayerNames(
    query="attention.self.query_proj", key="attention.self.key_proj", value="attention.self.value_proj"
)
_DISTILBERT_NAMES = _LayerNames(
    query="attention.q_lin",
    key="attention.k_lin",
    value="attention.v_lin",
    attention_projection="attention.out_lin",
    attention_norm="sa_layer_norm",
    up_projection="ffn.lin1",
    down_projection="ffn.lin2",
    output_norm="output_layer_norm",
)


def build_embedder_graph(weights: Weights) -> GraphBuilder:
    """Return a BERT graph that outputs the last hidden states."""
    graph = GraphBuilder(weights)
    graph.mark_output("hidden", _add_bert(graph, EMBEDDER_CONFIG, "embeddings", "encoder.layer", _BERT_NAMES))
    return graph


def build_extractive_qa_graph(weights: Weights) -> GraphBuilder:
    """Return a DistilBERT graph that outputs (B, L, 2) start and end logits."""
    graph = GraphBuilder(weights)
    hidden_states = _add_bert(
        graph,
        EXTRACTIVE_QA_CONFIG,
        "distilbert.embeddings",
        "distilbert.transformer.layer",
        _DISTILBERT_NAMES,
    )
    graph.mark_output("logits", graph.add_float_linear(hidden_states, "qa_outputs"))
    return graph


def build_cross_encoder_graph(weights: Weights) -> GraphBuilder:
    """Return a DeBERTa-v3 graph over one packed sequence, which outputs logits for the tokens at `rows`."""
    config = CROSS_ENCODER_CONFIG
    graph = GraphBuilder(weights)
    token_ids, mask = _add_encoder_inputs(graph)
    output_rows = graph.add_input("rows", INT64, ["rows"])
    embeddings = graph.add_quantized_embedding(token_ids, "deberta.embeddings.word_embeddings")
    hidden_states = graph.add_layer_norm(
        embeddings, "deberta.embeddings.LayerNorm", config.layer_norm_epsilon
    )
    attention = _DisentangledAttention(graph, config, mask)
    for layer_index in range(config.layer_count):
        prefix = f"deberta.encoder.layer.{layer_index}"
        add_attention = partial(attention.add_attention, prefix)
        layer_rows = output_rows if layer_index == config.layer_count - 1 else None
        hidden_states = _add_encoder_layer(
            graph, config, hidden_states, prefix, _DEBERTA_NAMES, add_attention, layer_rows
        )
    cls_states = graph.add_node("Squeeze", hidden_states, np.array([0]))
    pooled = graph.add_node("Gelu", graph.add_float_linear(cls_states, "pooler.dense"))
    graph.mark_output("logits", graph.add_float_linear(pooled, "classifier"))
    return graph


def _add_encoder_inputs(graph: GraphBuilder) -> tuple[str, str]:
    """Add the inputs for the token ids and the additive attention mask."""
    return graph.add_input("ids", INT64, ["B", "L"]), graph.add_input("mask", FLOAT, ["B", 1, "L", "L"])


def _add_bert(
    graph: GraphBuilder, config: ModelConfig, embeddings_prefix: str, layers_prefix: str, names: _LayerNames
) -> str:
    """Add an encoder with absolute position embeddings, and return its last hidden states."""
    token_ids, mask = _add_encoder_inputs(graph)
    position_table = graph.weights[f"{embeddings_prefix}.position_embeddings.weight"]
    token_type_table = graph.weights.get(f"{embeddings_prefix}.token_type_embeddings.weight")
    if token_type_table is not None:
        position_table = position_table + token_type_table[0]  # every token has type 0
    length = graph.add_node("Shape", token_ids, start=1)
    position_embeddings = graph.add_node("Slice", position_table, np.array([0]), length)
    token_embeddings = graph.add_quantized_embedding(token_ids, f"{embeddings_prefix}.word_embeddings")
    embeddings = graph.add_node("Add", token_embeddings, position_embeddings)
    hidden_states = graph.add_layer_norm(
        embeddings, f"{embeddings_prefix}.LayerNorm", config.layer_norm_epsilon
    )

    def add_attention(query: str, key: str, value: str) -> str:
        return graph.add_node(
            "MultiHeadAttention", query, key, value, "", "", mask, num_heads=config.head_count
        )

    for layer_index in range(config.layer_count):
        prefix = f"{layers_prefix}.{layer_index}"
        hidden_states = _add_encoder_layer(graph, config, hidden_states, prefix, names, add_attention)
    return hidden_states


def _add_encoder_layer(
    graph: GraphBuilder,
    config: ModelConfig,
    hidden_states: str,
    prefix: str,
    names: _LayerNames,
    add_attention: AttentionBuilder,
    output_rows: str | None = None,
) -> str:
    """Add the post-norm transformer layer `prefix`. With `output_rows`, it outputs only those tokens."""
    qkv = graph.add_quantized_linear(
        hidden_states, f"{prefix}.{names.query}", f"{prefix}.{names.key}", f"{prefix}.{names.value}"
    )
    query, key, value = graph.add_multi_output_node("Split", qkv, output_count=3, axis=-1, num_outputs=3)
    attention_output = add_attention(query, key, value)
    if output_rows:
        hidden_states = graph.add_node("Gather", hidden_states, output_rows, axis=1)
        attention_output = graph.add_node("Gather", attention_output, output_rows, axis=1)
    projection = graph.add_quantized_linear(attention_output, f"{prefix}.{names.attention_projection}")
    residual_sum = graph.add_node("Add", hidden_states, projection)
    normalized = graph.add_layer_norm(
        residual_sum, f"{prefix}.{names.attention_norm}", config.layer_norm_epsilon
    )
    intermediate = graph.add_node(
        "Gelu", graph.add_quantized_linear(normalized, f"{prefix}.{names.up_projection}")
    )
    projection = graph.add_quantized_linear(intermediate, f"{prefix}.{names.down_projection}")
    residual_sum = graph.add_node("Add", normalized, projection)
    return graph.add_layer_norm(residual_sum, f"{prefix}.{names.output_norm}", config.layer_norm_epsilon)


class _DisentangledAttention:
    """DeBERTa's attention, which adds content-to-position and position-to-content scores."""

    _SCORE_TERM_COUNT = 3

    def __init__(self, graph: GraphBuilder, config: ModelConfig, mask: str) -> None:
        """Add the relative position indices, which all layers share."""
        self._graph = graph
        self._config = config
        self._mask = mask
        self._scale = (self._SCORE_TERM_COUNT * config.head_size) ** -0.5
        self._relative_embeddings = self._normalize_relative_embeddings()

        # `distance_range` is the half-open range of the distances present, and the indices count from its start.
        distance_range = graph.add_input("distance_range", INT64, [2])
        table_range = graph.add_node("Add", distance_range, np.array([config.max_input_tokens]))
        self._slice_start, self._slice_end = graph.add_multi_output_node(
            "Split", table_range, output_count=2, num_outputs=2
        )
        indices = graph.add_input("distance_indices", INT64, [1, 1, "L", "L"])
        head_shape = np.array([1, config.head_count, 1, 1])
        self._query_indices = graph.add_node("Expand", indices, head_shape)
        self._key_indices = graph.add_node(
            "Expand", graph.add_node("Transpose", indices, perm=[0, 1, 3, 2]), head_shape
        )

    def add_attention(self, prefix: str, query: str, key: str, value: str) -> str:
        """Add the attention of the layer whose parameter names start with `prefix`."""
        graph = self._graph
        query_scores = self._add_position_scores(query, f"{prefix}.{_DEBERTA_NAMES.key}", self._query_indices)
        key_scores = self._add_position_scores(key, f"{prefix}.{_DEBERTA_NAMES.query}", self._key_indices)
        transposed_key_scores = graph.add_node("Transpose", key_scores, perm=[0, 1, 3, 2])
        bias = graph.add_node("Add", graph.add_node("Add", query_scores, transposed_key_scores), self._mask)
        operands = [query, key, value, "", "", bias]
        return graph.add_node(
            "MultiHeadAttention", *operands, num_heads=self._config.head_count, scale=self._scale
        )

    def _normalize_relative_embeddings(self) -> NDArray[Any]:
        """Return the layer-normalized embeddings of the distances that an input can contain."""
        weights = self._graph.weights
        table = weights["deberta.encoder.rel_embeddings.weight"]
        zero_distance_row = len(table) // 2
        max_distance = self._config.max_input_tokens
        table = table[zero_distance_row - max_distance : zero_distance_row + max_distance]
        standard_deviations = np.sqrt(table.var(-1, keepdims=True) + self._config.layer_norm_epsilon)
        standardized = (table - table.mean(-1, keepdims=True)) / standard_deviations
        normalized: NDArray[Any] = (
            standardized * weights["deberta.encoder.LayerNorm.weight"]
            + weights["deberta.encoder.LayerNorm.bias"]
        )
        return normalized

    def _add_position_scores(self, content: str, projection_name: str, indices: str) -> str:
        """Add the (B, H, L, L) scores of `content` against the relative embeddings at `indices`."""
        graph = self._graph
        head_shape = (self._config.head_count, self._config.head_size)
        weight = graph.weights[f"{projection_name}.weight"]
        bias = graph.weights[f"{projection_name}.bias"]
        projected = (self._relative_embeddings @ weight.T + bias) * np.float32(self._scale)
        projected_by_head = projected.reshape(-1, *head_shape).transpose(1, 2, 0)  # (H, head size, distances)
        distance_axis = np.array([2])
        sliced = graph.add_node("Slice", projected_by_head, self._slice_start, self._slice_end, distance_axis)
        reshaped_content = graph.add_node("Reshape", content, np.array([0, 0, *head_shape]))
        content_by_head = graph.add_node("Transpose", reshaped_content, perm=[0, 2, 1, 3])
        return graph.add_node(
            "GatherElements", graph.add_node("MatMul", content_by_head, sliced), indices, axis=3
        )
