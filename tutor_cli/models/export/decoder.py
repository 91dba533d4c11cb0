"""The ONNX graph of DistilGPT-2, built from its safetensors weights."""

import numpy as np
from numpy.typing import NDArray

from tutor_cli.models.config import GENERATOR_CONFIG
from tutor_cli.models.export.graph_builder import FLOAT, INT64, GraphBuilder, Weights
from tutor_cli.models.export.start_token import compute_start_token_qkv

_EPSILON = GENERATOR_CONFIG.layer_norm_epsilon


def build_generator_graph(weights: Weights) -> GraphBuilder:
    """Return a graph for one sequence with an explicit mask and positions, which permits tree attention."""
    # GPT-2's Conv1D layers (c_attn, c_proj, c_fc) store their weights as (inputs, outputs).
    graph = GraphBuilder({name: array.T if ".c_" in name else array for name, array in weights.items()})
    # fp16, because the table is also the output layer, where outlier activations amplify rounding errors.
    embedding_table = graph.add_constant(weights["transformer.wte.weight"].astype(np.float16))

    def add_embedding(token_ids: str) -> str:
        return graph.add_node("Cast", graph.add_node("Gather", embedding_table, token_ids), to=FLOAT)

    token_ids = graph.add_input("ids", INT64, [1, "new"])
    positions = graph.add_input("positions", INT64, [1, "new"])
    mask = graph.add_input("mask", FLOAT, [1, 1, "new", "all"])
    token_embeddings = add_embedding(token_ids)
    position_embeddings = graph.add_node("Gather", weights["transformer.wpe.weight"], positions)
    hidden_states = graph.add_node("Add", token_embeddings, position_embeddings)
    position_column = graph.add_node("Unsqueeze", positions, np.array([-1]))
    is_start_token = graph.add_node("Equal", position_column, np.array(0, np.int64))
    for layer_index, start_token_qkv in enumerate(compute_start_token_qkv(weights)):
        prefix = f"transformer.h.{layer_index}"
        attention_output = _add_attention(
            graph, hidden_states, mask, layer_index, is_start_token, start_token_qkv
        )
        if layer_index == GENERATOR_CONFIG.layer_count - 1:
            # No later attention reads the other rows, so keep only those whose logits are requested.
            output_rows = graph.add_input("rows", INT64, ["rows"])
            hidden_states = graph.add_node("Gather", hidden_states, output_rows, axis=1)
            attention_output = graph.add_node("Gather", attention_output, output_rows, axis=1)
        projection = graph.add_quantized_linear(attention_output, f"{prefix}.attn.c_proj")
        hidden_states = graph.add_node("Add", hidden_states, projection)
        hidden_states = graph.add_node("Add", hidden_states, _add_feed_forward(graph, hidden_states, prefix))
    # Only the allowed tokens get a logit, because the full output layer has half of the parameters.
    hidden_states = graph.add_node("Squeeze", hidden_states, np.array([0]))
    allowed_embeddings = add_embedding(graph.add_input("vocabulary", INT64, ["allowed"]))
    normalized = graph.add_layer_norm(hidden_states, "transformer.ln_f", _EPSILON)
    graph.mark_output("logits", graph.add_node("Gemm", normalized, allowed_embeddings, transB=1))
    return graph


def _add_attention(
    graph: GraphBuilder,
    hidden_states: str,
    mask: str,
    layer_index: int,
    is_start_token: str,
    start_token_qkv: NDArray[np.float32],
) -> str:
    """Add the self-attention of layer `layer_index`, with its key-value cache inputs and outputs.

    Where `is_start_token` is true, the precomputed `start_token_qkv` replaces the quantized projection.
    """
    prefix = f"transformer.h.{layer_index}"
    cache_shape: list[int | str] = [1, GENERATOR_CONFIG.head_count, "past", GENERATOR_CONFIG.head_size]
    past_keys = graph.add_input(f"keys{layer_index}", FLOAT, cache_shape)
    past_values = graph.add_input(f"values{layer_index}", FLOAT, cache_shape)
    normalized = graph.add_layer_norm(hidden_states, f"{prefix}.ln_1", _EPSILON)
    qkv = graph.add_quantized_linear(normalized, f"{prefix}.attn.c_attn", rotate=True)
    qkv = graph.add_node("Where", is_start_token, start_token_qkv, qkv)
    query, key, value = graph.add_multi_output_node("Split", qkv, output_count=3, axis=-1, num_outputs=3)
    # The empty names omit the optional operands `bias` and `key_padding_mask`.
    operands = [query, key, value, "", "", mask, past_keys, past_values]
    attention_output, next_keys, next_values = graph.add_multi_output_node(
        "MultiHeadAttention", *operands, output_count=3, num_heads=GENERATOR_CONFIG.head_count
    )
    graph.mark_output(f"next_keys{layer_index}", next_keys)
    graph.mark_output(f"next_values{layer_index}", next_values)
    return attention_output


def _add_feed_forward(graph: GraphBuilder, hidden_states: str, prefix: str) -> str:
    normalized = graph.add_layer_norm(hidden_states, f"{prefix}.ln_2", _EPSILON)
    intermediate = graph.add_node(
        "FastGelu", graph.add_quantized_linear(normalized, f"{prefix}.mlp.c_fc", rotate=True)
    )
    return graph.add_quantized_linear(intermediate, f"{prefix}.mlp.c_proj", rotate=True)
