"""Length-sorted batching and padding for the encoder models."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tutor_cli.models.config import ATTENTION_MASK_VALUE
from tutor_cli.models.session import OnnxSession

type Matrix = NDArray[np.float32]

_MAX_BATCH_TOKENS = 512  # larger batches use more memory and are no faster


def run_batched(session: OnnxSession, sequences: Sequence[list[int]]) -> Iterator[tuple[int, Matrix]]:
    """Yield the index and the padded output of each of `sequences`, in order of descending length."""
    sorted_indices = sorted(range(len(sequences)), key=lambda index: -len(sequences[index]))
    batch_start = 0
    while batch_start < len(sorted_indices):
        padded_length = len(sequences[sorted_indices[batch_start]])
        batch_size = max(1, _MAX_BATCH_TOKENS // padded_length)
        batch_indices = sorted_indices[batch_start : batch_start + batch_size]
        batch_start += batch_size
        token_ids = np.zeros((len(batch_indices), padded_length), np.int64)
        mask = np.zeros((len(batch_indices), 1, padded_length, padded_length), np.float32)
        for row, index in enumerate(batch_indices):
            length = len(sequences[index])
            token_ids[row, :length] = sequences[index]
            mask[row, ..., length:] = ATTENTION_MASK_VALUE
        yield from zip(batch_indices, session.run(ids=token_ids, mask=mask)[0], strict=True)
