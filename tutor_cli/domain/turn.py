"""Dialogue turns and attempts. Field names and defaults are part of the stored format: see docs/formats.md."""

from dataclasses import dataclass, replace
from typing import Literal, Self, TypedDict, Unpack

from tutor_cli.domain.enums import (
    Act,
    ActivityType,
    Diagnosis,
    Intent,
    Move,
    Outcome,
    Source,
    TurnType,
    Verdict,
)
from tutor_cli.domain.lesson import Lesson, Question
from tutor_cli.text.dictionary import PartOfSpeech


@dataclass(frozen=True)
class FeedbackCandidates:
    """The feedback that each selection method chose for a brainstormed idea, stored for a teacher to rate."""

    kind: Literal["comment", "nudge"]
    idea: str  # name of the best-matching leaf
    likeness: float  # similarity of the utterance to that leaf
    hierarchy: str  # feedback of the hierarchical method
    flat: str  # feedback of the flat method


@dataclass(frozen=True)
class Definition:
    """The meaning that a turn gives for a word or phrase."""

    word: str
    part_of_speech: PartOfSpeech
    meaning: str


class TurnFields(TypedDict, total=False):
    """The optional fields of `Turn`, as keyword arguments of its named constructors."""

    line: str | None
    question: int | None
    options: tuple[str, ...]
    highlights: tuple[str, ...]
    paragraph: int | None
    verdict: Verdict | None
    act: Act | None
    intent: Intent | None
    revealed: bool
    source: Source
    about: str | None
    outcome: Outcome | None
    main: str
    rung: str | None
    drafted: Question | None
    option: str | None
    looked_up: tuple[str, str] | None
    quality: int | None
    strategies: tuple[str, ...]
    ideas: tuple[str, ...]
    new_ideas: tuple[str, ...]
    offers: tuple[FeedbackCandidates, ...]
    focus: str | None
    proposal: str | None
    at: str


@dataclass(frozen=True)
class Turn:
    """One exchange: the student's utterance, its classification and grade, and the tutor's response."""

    move: Move
    type: TurnType
    text: str  # the tutor's response
    line: str | None = None  # the utterance; None if the tutor initiates the turn
    question: int | None = None  # 1-based number of the question that is pending after this turn
    options: tuple[str, ...] = ()
    highlights: tuple[str, ...] = ()
    paragraph: int | None = None  # 1-based number of the paragraph that the response refers to
    verdict: Verdict | None = None
    act: Act | None = None
    intent: Intent | None = None
    revealed: bool = False
    source: Source = Source.BUILT_IN
    about: str | None = None  # id of the question that was pending before this turn
    outcome: Outcome | None = None  # outcome of that question, if this turn closed it
    main: str = ""  # the question, hint or chat opener within `text`
    rung: str | None = None  # hint type
    drafted: Question | None = None  # the pending question, if it is generated and so not in the lesson
    option: str | None = None  # text of the option or scripted choice that the utterance matched
    looked_up: tuple[str, str] | None = None  # a word of the passage and its definition
    quality: int | None = None  # score of a self-explanation
    strategies: tuple[str, ...] = ()
    ideas: tuple[str, ...] = ()  # names of the brainstorm leaves that this turn covered
    new_ideas: tuple[str, ...] = ()  # parts of the utterance that match no leaf
    offers: tuple[FeedbackCandidates, ...] = ()
    focus: str | None = None  # name of the nudge's target idea, or of the current scene
    at: str = ""  # timestamp in UTC, ISO 8601
    diagnosis: Diagnosis | None = None  # of an answer that is not correct
    awaits_evidence: bool = False  # the student is asked for the sentence that supports their answer
    definition: Definition | None = None  # of the word that this turn explains
    proposal: str | None = None  # the scripted choice or leaf that the student is asked to confirm

    @classmethod
    def ask_question(cls, text: str, **fields: Unpack[TurnFields]) -> Self:
        """Return a turn that asks a new question."""
        return cls(Move.ASK, TurnType.QUESTION, text, **fields)

    @classmethod
    def give_hint(cls, text: str, **fields: Unpack[TurnFields]) -> Self:
        """Return a turn that gives a hint for the pending question."""
        return cls(Move.HINT, TurnType.FEEDBACK, text, **fields)

    @classmethod
    def request_retry(cls, text: str, **fields: Unpack[TurnFields]) -> Self:
        """Return a turn that requests another answer to the pending question."""
        return cls(Move.RETRY, TurnType.FEEDBACK, text, **fields)

    @classmethod
    def request_more(cls, text: str, **fields: Unpack[TurnFields]) -> Self:
        """Return a turn that requests the remainder of a partial answer."""
        return cls(Move.REQUEST_MORE, TurnType.FEEDBACK, text, **fields)

    @classmethod
    def give_help(cls, text: str, **fields: Unpack[TurnFields]) -> Self:
        """Return a turn that responds to a help request."""
        return cls(Move.REPLY, TurnType.HELP, text, **fields)

    @classmethod
    def repeat_question(cls, text: str, **fields: Unpack[TurnFields]) -> Self:
        """Return a turn that repeats the pending question."""
        return cls(Move.REPLY, TurnType.QUESTION, text, **fields)

    @classmethod
    def open_chat(cls, text: str, **fields: Unpack[TurnFields]) -> Self:
        """Return a turn that starts an ungraded chat."""
        return cls(Move.CHAT, TurnType.CHAT, text, **fields)

    @classmethod
    def finish_lesson(cls, text: str, **fields: Unpack[TurnFields]) -> Self:
        """Return the final turn of a completed attempt."""
        return cls(Move.FINISH, TurnType.END, text, **fields)

    @classmethod
    def leave_lesson(cls, text: str, **fields: Unpack[TurnFields]) -> Self:
        """Return a turn that ends the session without completing the attempt."""
        return cls(Move.LEAVE, TurnType.END, text, **fields)

    @classmethod
    def raise_concern(cls, text: str, **fields: Unpack[TurnFields]) -> Self:
        """Return a turn that responds to a concern and pauses the lesson."""
        return cls(Move.CARE, TurnType.CARE, text, **fields)

    @classmethod
    def continue_pause(cls, text: str, **fields: Unpack[TurnFields]) -> Self:
        """Return a turn that keeps the lesson paused after a concern."""
        return cls(Move.RETURN, TurnType.CARE, text, **fields)

    @property
    def prompt_text(self) -> str:
        """The last line of `text`."""
        return self.text.rpartition("\n")[2]

    @property
    def lead_text(self) -> str:
        """The lines of `text` before `prompt_text`; empty if `text` has one line."""
        return self.text.rpartition("\n")[0]

    @property
    def is_private(self) -> bool:
        """Whether the turn belongs to a concern, and so is visible only to the teacher."""
        return self.move in (Move.CARE, Move.RETURN)

    @property
    def is_paused(self) -> bool:
        """Whether the lesson is paused after this turn, so that the next utterance is private too."""
        return self.is_private and self.intent != Intent.RETURN_TO_LESSON


@dataclass(frozen=True)
class Attempt:
    """The parameters that, together with its turns, are sufficient to resume or replay an activity."""

    id: str
    student: str  # UUID
    lesson: Lesson
    activity: ActivityType
    seed: int
    models: str | None  # fingerprint of the models at the start of the attempt
    started: str  # timestamp in UTC, ISO 8601
    practice: tuple[Question, ...] = ()  # replaces `lesson.questions` if not empty
    focus_strategy: str | None = None  # in explain, the weakest strategy of the student's latest checkup

    @property
    def effective_lesson(self) -> Lesson:
        """`lesson`, with its questions replaced by `practice` if there are any."""
        return replace(self.lesson, questions=self.practice) if self.practice else self.lesson
