"""The generator's key-value cache, shared by all beams through tree attention."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tutor_cli.models.config import ATTENTION_MASK_VALUE, GENERATOR_CONFIG
from tutor_cli.models.session import OnnxSession

type TokenSequence = tuple[int, ...]  # the token ids after the prompt

_CACHE_INPUT_NAMES = [
    f"{tensor_name}{layer_index}"
    for layer_index in range(GENERATOR_CONFIG.layer_count)
    for tensor_name in ("keys", "values")
]


class BeamKvCache:
    """Stores all beams as one sequence, with a mask that lets each token attend only to its ancestors.

    The prompt is computed once, reordering beams copies nothing, and rejected speculation needs no rollback.
    """

    def __init__(self, session: OnnxSession, allowed_ids: Sequence[int], prompt_ids: Sequence[int]) -> None:
        self._session = session
        self._allowed_ids = np.array(allowed_ids, np.int64)
        self._prompt_ids = prompt_ids
        empty_tensor = np.zeros((1, GENERATOR_CONFIG.head_count, 0, GENERATOR_CONFIG.head_size), np.float32)
        self._cache_tensors = [empty_tensor for _ in _CACHE_INPUT_NAMES]
        self._cache_indices: dict[TokenSequence, list[int]] = {(): []}  # one for each token of the sequence
        self._logits: dict[TokenSequence, NDArray[np.float32]] = {}

    def compute_logits(
        self, sequences: Sequence[TokenSequence], speculative_sequences: Sequence[TokenSequence] = ()
    ) -> NDArray[np.float32]:
        """Return one row of next-token logits for each of `sequences`.

        On a cache miss, `speculative_sequences` are evaluated too: an extra token costs less than a pass.
        """
        if any(sequence not in self._logits for sequence in sequences):
            prefixes = dict.fromkeys(
                sequence[:length]
                for sequence in (*sequences, *speculative_sequences)
                for length in range(1, len(sequence) + 1)
            )
            self._run_forward_pass([prefix for prefix in prefixes if prefix not in self._cache_indices])
        return np.stack([self._logits[sequence] for sequence in sequences])

    def _run_forward_pass(self, new_sequences: list[TokenSequence]) -> None:
        """Evaluate the last token of each of `new_sequences`, preceded by the prompt if the cache is empty."""
        cached_length = self._cache_tensors[0].shape[2]
        prompt_length = len(self._prompt_ids)
        prefill_length = 0 if cached_length else prompt_length
        input_length = prefill_length + len(new_sequences)

        mask = np.full((input_length, cached_length + input_length), ATTENTION_MASK_VALUE, np.float32)
        mask[:prefill_length] = np.triu(mask[:prefill_length], 1)  # causal within the prompt
        mask[prefill_length:, :prompt_length] = 0
        token_ids = list(self._prompt_ids[:prefill_length])
        positions = list(range(prefill_length))
        for row, sequence in enumerate(new_sequences, prefill_length):
            self._cache_indices[sequence] = [*self._cache_indices[sequence[:-1]], cached_length + row]
            mask[row, self._cache_indices[sequence]] = 0
            token_ids.append(sequence[-1])
            positions.append(prompt_length + len(sequence) - 1)

        # The prompt's last row has the logits of the empty sequence.
        output_sequences = new_sequences if cached_length else [(), *new_sequences]
        *self._cache_tensors, logits = self._session.run(
            ids=np.array([token_ids], np.int64),
            positions=np.array([positions], np.int64),
            mask=mask[np.newaxis, np.newaxis],
            rows=np.arange(input_length - len(output_sequences), input_length, dtype=np.int64),
            vocabulary=self._allowed_ids,
            **dict(zip(_CACHE_INPUT_NAMES, self._cache_tensors, strict=True)),
        )
        self._logits.update(zip(output_sequences, logits, strict=True))
