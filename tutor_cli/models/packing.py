"""Packing of cross-encoder inputs that share a context into one token sequence.

A packed sequence is `[CLS] context [SEP]` followed by `[CLS] segment [SEP] ...` for each input. Context tokens attend
only to the context. An input's tokens attend to the context and to each other, and their positions continue from the
end of the context. So an input's logits do not depend on the other inputs, and the context is computed once.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tutor_cli.models.config import CROSS_ENCODER_CONFIG

_CONTEXT_MEMBER = 0


@dataclass
class PackedSequence:
    """Parallel lists with one element for each token, and the index of each input's [CLS] token."""

    token_ids: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    group_ids: list[int] = field(default_factory=list)  # shared by a context and its inputs
    member_ids: list[int] = field(default_factory=list)  # 0 for the context, then one for each input
    output_indexes: list[int] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.token_ids)

    def append_group(self, context_ids: Sequence[int], inputs: Sequence[Sequence[int]]) -> None:
        """Append the token ids of a context and of each of its `inputs`."""
        group_id = len(self) + 1
        self._append_tokens(context_ids, 0, group_id, _CONTEXT_MEMBER)
        for member_id, input_ids in enumerate(inputs, _CONTEXT_MEMBER + 1):
            self.output_indexes.append(len(self))
            self._append_tokens(input_ids, len(context_ids), group_id, member_id)

    def _append_tokens(self, token_ids: Sequence[int], start: int, group_id: int, member_id: int) -> None:
        self.token_ids += token_ids
        self.positions += range(start, start + len(token_ids))
        self.group_ids += [group_id] * len(token_ids)
        self.member_ids += [member_id] * len(token_ids)

    def compute_attention_layout(self) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
        """Return two (query, key) matrices: whether the key is visible, and its relative position."""
        groups = np.array(self.group_ids)
        members = np.array(self.member_ids)
        positions = np.array(self.positions, np.int64)
        is_visible = (groups[:, None] == groups) & (
            (members[:, None] == members) | (members == _CONTEXT_MEMBER)
        )
        limit = CROSS_ENCODER_CONFIG.max_input_tokens - 1
        return is_visible, np.clip((positions[:, None] - positions) * is_visible, -limit, limit)


def encode_segments(
    segments: Sequence[str], encode: Callable[[str], list[int]], max_tokens: int
) -> list[int]:
    """Return the token ids of "[CLS] segment [SEP] segment [SEP] ...".

    While there are more than `max_tokens`, the first token of the longest segment is dropped.
    """
    encoded_segments = [encode(segment)[-max_tokens:] for segment in segments]
    special_token_count = len(segments) + 1
    for _ in range(sum(map(len, encoded_segments)) + special_token_count - max_tokens):
        del max(encoded_segments, key=len)[0]
    token_ids = [CROSS_ENCODER_CONFIG.start_token_id]
    for segment_ids in encoded_segments:
        token_ids += [*segment_ids, CROSS_ENCODER_CONFIG.end_token_id]
    return token_ids


def split_into_chunks(inputs: Sequence[list[int]], max_tokens: int) -> Iterator[list[list[int]]]:
    """Yield consecutive runs of `inputs` that have at most `max_tokens` tokens, or a single longer input."""
    chunk: list[list[int]] = []
    for input_ids in inputs:
        if chunk and sum(map(len, chunk)) + len(input_ids) > max_tokens:
            yield chunk
            chunk = []
        chunk.append(input_ids)
    if chunk:
        yield chunk
