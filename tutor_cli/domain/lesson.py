"""Lessons and questions. Field names, order and defaults are part of the stored format."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from tutor_cli.domain.activity_script import Idea, RoleplayScript
from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.enums import Verdict
from tutor_cli.text.line_numbering import needs_line_numbers

GAP = "___"
DEFAULT_HINTS = 3
MAX_HINTS = 6
_QUESTION_ID_CHARACTERS = 10


@dataclass(frozen=True)
class AnswerExample:
    """A graded answer, from which the grader learns how to grade similar ones."""

    student: str
    verdict: Verdict  # never UNSURE
    feedback: str = ""


@dataclass(frozen=True)
class Question:
    """A question with its answer key and hints."""

    text: str
    answers: tuple[str, ...] = ()  # the answer key; empty for an opinion question
    options: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()  # the author's quotations from the passage
    hints: tuple[str, ...] = ()
    skill: str = ""
    draft: bool = False  # generated, and not yet approved by a teacher
    wrong_options: tuple[str, ...] = ()  # distractors, displayed only in the last hint
    id: str = ""
    examples: tuple[AnswerExample, ...] = ()
    simpler_wording: str = ""  # the author's paraphrase of `text` in easier English
    answer_mode: AnswerMode = AnswerMode.ANY
    suggested_answers: tuple[str, ...] = ()  # a proposed key, which marks nothing; empty if there is a key
    suggestion_evidence: tuple[str, ...] = ()  # the passage sentences that support `suggested_answers`
    suggestion_confidence: float | None = None  # from 0 to 1

    @property
    def is_cloze(self) -> bool:
        """Whether `text` contains a gap."""
        return GAP in self.text

    @property
    def text_with_options(self) -> str:
        """The question and its options, joined by spaces."""
        return " ".join([self.text, *self.options])


@dataclass(frozen=True)
class Lesson:
    """A passage with its questions, glossary, settings and activity scripts."""

    title: str
    paragraphs: tuple[str, ...]  # those of a poem or a play contain line breaks
    questions: tuple[Question, ...] = ()
    glossary: tuple[tuple[str, str], ...] = ()
    level: int | None = None
    topic: str = ""
    hints: int = DEFAULT_HINTS  # maximum per question, before the answer is revealed
    brainstorm: Idea | None = None
    roleplay: RoleplayScript | None = None
    chat: bool = True  # whether the tutor chats between questions
    simpler_sentences: tuple[tuple[str, str], ...] = ()  # a passage sentence and its simpler wording

    @property
    def passage(self) -> str:
        """`paragraphs`, separated by blank lines."""
        return "\n\n".join(self.paragraphs)

    @property
    def has_line_numbers(self) -> bool:
        """Whether the passage is displayed with line numbers."""
        return needs_line_numbers(self.paragraphs, (question.text for question in self.questions))


def assign_question_ids(questions: Iterable[Question]) -> tuple[Question, ...]:
    """Return `questions` with ids hashed from their text and options.

    An id is stable when questions are reordered or an answer key is edited. The algorithm is part of the
    stored format.
    """
    occurrence_counts: Counter[str] = Counter()
    identified = []
    for question in questions:
        content = " ".join([question.text, *sorted(question.options)])
        normalized = " ".join(re.findall(r"\w+", content.casefold()))
        occurrence_counts[normalized] += 1
        digest = hashlib.sha256(f"{occurrence_counts[normalized]} {normalized}".encode()).hexdigest()
        identified.append(replace(question, id=digest[:_QUESTION_ID_CHARACTERS]))
    return tuple(identified)


def get_option_letter(index: int) -> str:
    """Return the upper-case label of the option at the 0-based `index`."""
    return chr(ord("A") + index)
