"""The labelled utterance type that the answer and intent datasets share."""

from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cached_property
from typing import NamedTuple

from tutor_cli.domain.enums import Diagnosis, Intent
from tutor_cli.models.cross_encoder_inputs import CrossEncoderInput, GradeLabel
from tutor_cli.nlu.passage_index import index_passage
from tutor_cli.text.spelling_correction import correct_spelling
from tutor_cli.text.tokenization import tokenize


class UtteranceSource(StrEnum):
    """The dataset or augmentation that produced an utterance."""

    WRITTEN = auto()
    DIAGNOSED = auto()
    OPTIONS = auto()
    SENSITIVE_ANSWERS = auto()
    CHAT_REPLIES = auto()
    OPEN_RESPONSES = auto()
    CHILDREN = auto()
    BEETLE = auto()
    FILMS = auto()
    TRIVIA = auto()
    STORIES = auto()
    AUGMENTED = auto()
    NON_ANSWERS = auto()
    NO_ANSWER_KEY = auto()


@dataclass(frozen=True)
class LabelledUtterance:
    source: UtteranceSource
    group: str  # utterances with the same group are in the same split
    passage: str
    question: str
    answer_key: str
    text: str
    label: GradeLabel
    intent: Intent = Intent.ANSWER
    diagnosis: Diagnosis | None = None
    may_be_partial: bool = False  # labelled NO by a source that does not distinguish NO from PARTLY

    @cached_property
    def corrected_text(self) -> str:
        """`text` after the spelling correction that precedes grading at inference time."""
        vocabulary = index_passage(self.passage).vocabulary | set(tokenize(self.question))
        return correct_spelling(self.text, set(tokenize(self.answer_key)), vocabulary)


class TrainingExample(NamedTuple):
    """A cross-encoder input. The loss maximizes the total probability of `labels`."""

    model_input: CrossEncoderInput
    labels: tuple[int, ...]
    diagnosis: Diagnosis | None = None
