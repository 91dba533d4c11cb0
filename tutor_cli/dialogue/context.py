"""The inputs and caches that all activities share."""

from dataclasses import dataclass, field
from functools import cached_property

from tutor_cli.cache import OnceCache
from tutor_cli.domain.lesson import Lesson, Question
from tutor_cli.generation.backend import Backends
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.nlu.teacher_overrides import TeacherOverrides


@dataclass
class DialogueContext:
    """The lesson, configuration and backends of one dialogue.

    Attributes:
        lesson: The lesson under study.
        seed: The seed of every random choice and of template rotation.
        backends: The NLU and generation backends. They can be replaced between turns, so a
            cache key must include them if its value depends on them.
        contact: The school's safeguarding contact, or "" if there is none.
        drafts: Generated questions from a transcript, which a replay reuses. The key is a
            question index or, in a checkup, a sentence index.
        overrides: The teacher's rulings, act labels and feedback policies.
        cache: Results that the dialogue shares with the prefetch thread.
        is_chat_enabled: Whether a new chat may start. `lesson.chat` must also be true.
        chat_indexes: The indexes of the questions that a chat follows in a transcript, which a
            replay reuses regardless of the settings; None outside a replay.
        focus_strategy: The reading strategy that the explain activity prioritizes, or None.
        last_reply: The text of the latest applied turn that is not private.
    """

    lesson: Lesson
    seed: int
    backends: Backends
    contact: str = ""
    drafts: dict[int, Question] = field(default_factory=dict)
    overrides: TeacherOverrides = field(default_factory=TeacherOverrides)
    cache: OnceCache = field(default_factory=OnceCache)
    is_chat_enabled: bool = True
    chat_indexes: frozenset[int] | None = None
    focus_strategy: str | None = None
    last_reply: str = ""

    @cached_property
    def passage(self) -> PassageIndex:
        """The sentence index of the lesson's passage."""
        return PassageIndex(self.lesson.paragraphs)
