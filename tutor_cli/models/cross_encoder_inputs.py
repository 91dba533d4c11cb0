"""The cross-encoder's input formats and output labels. The trained weights depend on the task prefixes."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tutor_cli.text.normalization import normalize_text

_MAX_PREVIOUS_SENTENCE_WORDS = 12


class CrossEncoderInput(NamedTuple):
    """Consecutive inputs with an equal `context` share its computation: see `packing`."""

    context: tuple[str, ...]
    segments: tuple[str, ...]


class GradeLabel(IntEnum):
    """Output indices of the cross-encoder. Only the grading task uses labels other than NO and YES."""

    NO = 0
    YES = 1
    PARTLY = 2
    NON_ANSWER = 3
    CONCERN = 4


def compute_log_odds(log_probs: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the log-odds of YES to NO, along the last axis of the `GradeLabel` `log_probs`."""
    return log_probs[..., GradeLabel.YES] - log_probs[..., GradeLabel.NO]


class ExplanationLabel(IntEnum):
    """Output indices of the cross-encoder in the explanation task."""

    NONE = 0
    RESTATES = 1
    LINKS = 2  # refers to an earlier sentence
    ADDS = 3  # adds prior knowledge
    REASONS = 4


def build_grading_input(
    question: str, utterance: str, answer_key: str, evidence: str = ""
) -> CrossEncoderInput:
    """Return the input that classifies whether `utterance` answers `question` as `answer_key` does."""
    context = (evidence, _normalize_segment(question)) if evidence else (_normalize_segment(question),)
    return CrossEncoderInput(context, (_normalize_segment(utterance), _normalize_segment(answer_key)))


def build_evidence_input(
    question: str, answer_key: str, sentence: str, previous_sentence: str
) -> CrossEncoderInput:
    """Return the input that classifies whether `sentence` supports `answer_key` (if empty, any answer)."""
    context = " ".join(previous_sentence.split()[-_MAX_PREVIOUS_SENTENCE_WORDS:])
    return CrossEncoderInput(("evidence",), (context, sentence, f"{question} {answer_key}".strip()))


def build_wording_input(task: str, context: str, utterance: str) -> CrossEncoderInput:
    """Return the input that classifies whether `utterance`, generated from `context`, is acceptable."""
    return CrossEncoderInput((task, context), (utterance,))


def build_choice_input(wordings: Sequence[str], utterance: str) -> CrossEncoderInput:
    """Return the input that classifies whether `utterance` paraphrases the `wordings` of one choice."""
    segments = " / ".join(map(_normalize_segment, wordings)), _normalize_segment(utterance)
    return CrossEncoderInput(("same",), segments)


def build_explanation_input(earlier_text: str, sentence: str, utterance: str) -> CrossEncoderInput:
    """Return the input that assigns an `ExplanationLabel` to `utterance` as an explanation of `sentence`."""
    return CrossEncoderInput(("explain", earlier_text, sentence), (_normalize_segment(utterance),))


def _normalize_segment(text: str) -> str:
    """Return `text` without case or final punctuation, so that neither affects a prediction."""
    return normalize_text(text).rstrip(".! ")
