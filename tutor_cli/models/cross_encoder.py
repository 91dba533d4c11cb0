"""The cross-encoder (role "judge"), which classifies text segments in a context."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from tutor_cli.models.activations import log_softmax
from tutor_cli.models.batching import Matrix
from tutor_cli.models.config import ATTENTION_MASK_VALUE, CROSS_ENCODER_CONFIG
from tutor_cli.models.cross_encoder_inputs import CrossEncoderInput, GradeLabel
from tutor_cli.models.packing import PackedSequence, encode_segments, split_into_chunks
from tutor_cli.models.session import OnnxSession

MAX_CONTEXT_TOKENS = 100
_MAX_SEGMENT_TOKENS = 160
_MAX_CHUNK_TOKENS = 110  # attention is quadratic, so beyond this it is cheaper to repeat the context


class CrossEncoder:
    """A multi-task classifier. `cross_encoder_inputs` defines its inputs and output labels."""

    def __init__(self, device: str) -> None:
        self.session = OnnxSession(CROSS_ENCODER_CONFIG.role, device)

    def predict_log_probs(self, inputs: Sequence[CrossEncoderInput]) -> Matrix:
        """Return one row of `GradeLabel` log-probabilities for each of `inputs`."""
        return log_softmax(self.compute_logits(inputs)[:, : len(GradeLabel)])

    def compute_logits(self, inputs: Sequence[CrossEncoderInput]) -> Matrix:
        """Return one row for each of `inputs`: the `GradeLabel` logits, then the `Diagnosis` logits."""
        encode = self.session.encode
        outputs = []
        for context, group in groupby(inputs, lambda model_input: model_input.context):
            context_ids = encode_segments(context, encode, MAX_CONTEXT_TOKENS)
            encoded = [encode_segments(member.segments, encode, _MAX_SEGMENT_TOKENS) for member in group]
            for chunk in split_into_chunks(encoded, _MAX_CHUNK_TOKENS):
                sequence = PackedSequence()
                sequence.append_group(context_ids, chunk)
                outputs.append(self._run_sequence(sequence))
        return np.vstack(outputs)

    def _run_sequence(self, sequence: PackedSequence) -> Matrix:
        is_visible, distances = sequence.compute_attention_layout()
        min_distance = distances.min()
        logits: Matrix = self.session.run(
            ids=np.array([sequence.token_ids], np.int64),
            mask=np.where(is_visible, np.float32(0), np.float32(ATTENTION_MASK_VALUE))[None, None],
            distance_range=np.array([min_distance, distances.max() + 1], np.int64),
            distance_indices=(distances - min_distance)[None, None],
            rows=np.array(sequence.output_indexes, np.int64),
        )[0]
        return logits
