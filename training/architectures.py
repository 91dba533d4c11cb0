"""PyTorch forward passes of the two fine-tuned models. On a CPU they train faster than transformers' versions."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import gelu

from training.lora import DEVICE, LoraModel
from training.trainer import pad_sequences
from tutor_cli.models.config import ATTENTION_MASK_VALUE, CROSS_ENCODER_CONFIG, GENERATOR_CONFIG
from tutor_cli.models.packing import PackedSequence

_HEAD_SIZE = 64  # in both models
_DEBERTA_ZERO_OFFSET_ROW = 256  # the row of the relative position embeddings for an offset of 0
_DEBERTA_SCORE_TERMS = 3  # content to content, content to position, and position to content


def _split_heads(hidden: Tensor) -> Tensor:
    """Reshape `hidden` from (..., length, width) to (..., heads, length, head size)."""
    return torch.unflatten(hidden, -1, (-1, _HEAD_SIZE)).transpose(-3, -2)


def _merge_heads(hidden: Tensor) -> Tensor:
    """Reshape `hidden` from (batch, heads, length, head size) to (batch, length, width)."""
    return hidden.transpose(1, 2).flatten(2)


def forward_generator(model: LoraModel, token_ids: Tensor) -> Tensor:
    """Return DistilGPT-2's last hidden states for right-padded `token_ids`; the causal mask excludes padding."""
    length = token_ids.shape[1]
    epsilon = GENERATOR_CONFIG.layer_norm_epsilon
    hidden = model["transformer.wte.weight"][token_ids] + model["transformer.wpe.weight"][:length]
    causal_mask = hidden.new_full((length, length), ATTENTION_MASK_VALUE).triu(1)
    for layer_index in range(GENERATOR_CONFIG.layer_count):
        prefix = f"transformer.h.{layer_index}"
        normalized = model.apply_layer_norm(hidden, f"{prefix}.ln_1", epsilon)
        qkv = model.apply_linear(normalized, f"{prefix}.attn.c_attn", transposed=True)
        query, key, value = (_split_heads(projection).contiguous() for projection in qkv.chunk(3, -1))
        # Attention is computed explicitly because PyTorch's fused kernel is slow in bf16.
        scores = query @ key.mT / _HEAD_SIZE**0.5 + causal_mask
        attention_output = _merge_heads(scores.softmax(-1) @ value)
        hidden = hidden + model.apply_linear(attention_output, f"{prefix}.attn.c_proj", transposed=True)
        normalized = model.apply_layer_norm(hidden, f"{prefix}.ln_2", epsilon)
        intermediate = model.apply_linear(normalized, f"{prefix}.mlp.c_fc", transposed=True)
        intermediate = gelu(intermediate, approximate="tanh")
        hidden = hidden + model.apply_linear(intermediate, f"{prefix}.mlp.c_proj", transposed=True)
    return model.apply_layer_norm(hidden, "transformer.ln_f", epsilon)


def _stack_attention_layouts(sequences: Sequence[PackedSequence]) -> tuple[Tensor, Tensor]:
    """Return the padded (batch, 1, query, key) visibility and relative positions of `sequences`."""
    length = max(map(len, sequences))
    is_visible = torch.zeros(len(sequences), 1, length, length, dtype=torch.bool)
    distances = torch.zeros(len(sequences), 1, length, length, dtype=torch.int64)
    for row, sequence in enumerate(sequences):
        for padded, matrix in zip((is_visible, distances), sequence.compute_attention_layout(), strict=True):
            padded[row, 0, : len(sequence), : len(sequence)] = torch.from_numpy(matrix)
    return is_visible.to(DEVICE), distances.to(DEVICE)


def forward_cross_encoder(model: LoraModel, sequences: Sequence[PackedSequence]) -> Tensor:
    """Return DeBERTa's logits for each input of each of the packed `sequences`."""
    token_ids = pad_sequences([sequence.token_ids for sequence in sequences])
    epsilon = CROSS_ENCODER_CONFIG.layer_norm_epsilon
    output_rows = [row for row, sequence in enumerate(sequences) for _ in sequence.output_indexes]
    output_columns = [index for sequence in sequences for index in sequence.output_indexes]
    hidden = model["deberta.embeddings.word_embeddings.weight"][token_ids]
    hidden = model.apply_layer_norm(hidden, "deberta.embeddings.LayerNorm", epsilon)
    is_visible, distances = _stack_attention_layouts(sequences)
    mask = (~is_visible).to(hidden.dtype) * ATTENTION_MASK_VALUE
    table_rows = distances + _DEBERTA_ZERO_OFFSET_ROW
    position_embeddings = model.apply_layer_norm(
        model["deberta.encoder.rel_embeddings.weight"][table_rows.min() : table_rows.max() + 1],
        "deberta.encoder.LayerNorm",
        epsilon,
    )
    distance_indexes = (distances - distances.min()).expand(-1, CROSS_ENCODER_CONFIG.head_count, -1, -1)
    scale = (_DEBERTA_SCORE_TERMS * _HEAD_SIZE) ** -0.5
    for layer_index in range(CROSS_ENCODER_CONFIG.layer_count):
        prefix = f"deberta.encoder.layer.{layer_index}"
        projections = [f"{prefix}.attention.self.{name}_proj" for name in ("query", "key", "value")]
        query, key, value = (
            _split_heads(model.apply_linear(hidden, name)).contiguous() for name in projections
        )
        position_query, position_key = (  # each is (heads, distances, head size)
            _split_heads(model.apply_linear(position_embeddings, name)) for name in projections[:2]
        )
        scores = query @ key.mT + (query @ position_key.mT).gather(3, distance_indexes)
        scores = scores + (position_query @ key.mT).gather(2, distance_indexes)
        attention_output = _merge_heads((scores * scale + mask).softmax(-1) @ value)
        if (
            layer_index == CROSS_ENCODER_CONFIG.layer_count - 1
        ):  # the classifier reads only the [CLS] position
            hidden = hidden[output_rows, output_columns]
            attention_output = attention_output[output_rows, output_columns]
        hidden = hidden + model.apply_linear(attention_output, f"{prefix}.attention.output.dense")
        hidden = model.apply_layer_norm(hidden, f"{prefix}.attention.output.LayerNorm", epsilon)
        intermediate = gelu(model.apply_linear(hidden, f"{prefix}.intermediate.dense"))
        hidden = hidden + model.apply_linear(intermediate, f"{prefix}.output.dense")
        hidden = model.apply_layer_norm(hidden, f"{prefix}.output.LayerNorm", epsilon)
    pooled = gelu(model.apply_linear(hidden, "pooler.dense"))
    return model.apply_linear(pooled, "classifier").float()
