"""The questions of a lesson, and the data for each that does not depend on the student's answers."""

import random
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from tutor_cli.dialogue.chat_opener import select_chat_opener
from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.hints.sequence import HintSequence
from tutor_cli.domain.lesson import Question
from tutor_cli.generation.backend import TemplateGenerationBackend
from tutor_cli.generation.question_generator import QuestionGenerator
from tutor_cli.generation.question_rewriting import Utterance, format_question
from tutor_cli.nlu.evidence_retrieval import Evidence, find_evidence

_CHAT_INTERVALS_QUESTIONS = (4, 5, 6)
_FIRST_CHAT_INDEXES = range(1, 5)
_MAX_SHORT_LESSON_QUESTIONS = 2
_OPENER_LOOKBACK_QUESTIONS = 3  # their evidence can be quoted
_OPENER_LOOKAHEAD_QUESTIONS = 3  # generated questions that are checked for answer leakage
_SECTION_END_WORDS = 6
_GAP_REFERENCE = re.compile(r"\b(?:gaps?|blanks?|missing words?|fill in)\b|__", re.IGNORECASE)


@dataclass(frozen=True)
class SectionLocation:
    """The position of a section in a long passage."""

    first_paragraph: int  # 1-based
    description: str


class QuestionPlan:
    """Lazy, thread-safe access to each question and its prompt, evidence, hints and chat opener."""

    def __init__(self, context: DialogueContext, drafts: Mapping[int, Question]) -> None:
        """Create a plan in which `drafts`, a live mapping by question index, overrides the generator."""
        self._context = context
        self._drafts = drafts

    def __len__(self) -> int:
        """Return the number of authored questions or, if there are none, of generated questions."""
        if self._context.lesson.questions:
            return len(self._context.lesson.questions)
        return max(len(self._get_generator()), len(self._drafts))

    def get_question(self, index: int) -> Question:
        """Return the authored or generated question at `index`."""
        if self._context.lesson.questions:
            return self._context.lesson.questions[index]
        if draft := self._drafts.get(index):
            return draft
        return self._get_cached(("draft", index), lambda: self._get_generator().get_question(index))

    def get_prompt(self, index: int) -> Utterance:
        """Return the display text of question `index`, which may be a rewritten cloze."""
        question = self.get_question(index)
        backends = self._context.backends
        if any(map(_GAP_REFERENCE.search, question.hints)):  # the author's hint needs the gap to be displayed
            backends = replace(backends, generation=TemplateGenerationBackend())
        return self._get_cached(("prompt", question), lambda: format_question(question, backends))

    def get_evidence(self, index: int) -> Evidence:
        """Return the passage sentences that answer question `index`."""
        question = self.get_question(index)
        context = self._context
        return self._get_cached(
            ("evidence", question), lambda: find_evidence(question, context.passage, context.backends.nlu)
        )

    def get_hint_sequence(self, index: int) -> HintSequence:
        """Return the hint sequence of question `index`."""
        question = self.get_question(index)
        context = self._context
        return self._get_cached(
            ("hints", question),
            lambda: HintSequence(
                question,
                self.get_prompt(index).text,
                self.get_evidence(index),
                context.passage,
                context.backends,
            ),
        )

    def get_new_section(self, index: int) -> SectionLocation | None:
        """Return the section of a long passage that starts at generated question `index`, or None."""
        if self._context.lesson.questions:
            return None
        generator = self._get_generator()
        if len(generator.sections) < 2 or index == len(self) - 1:
            return None
        section = generator.get_section(index)
        if section.first_question_index != index:
            return None
        passage = self._context.passage
        first_paragraph = passage.sentences[section.sentences[0]].paragraph + 1
        last_paragraph = passage.sentences[section.sentences[-1]].paragraph + 1
        if first_paragraph < last_paragraph:
            return SectionLocation(first_paragraph, f"paragraphs {first_paragraph} to {last_paragraph}")
        last_words = passage[section.sentences[-1]].split()[-_SECTION_END_WORDS:]
        return SectionLocation(first_paragraph, f"as far as “… {' '.join(last_words)}”")

    def has_chat_after(self, index: int) -> bool:
        """Return whether a chat follows question `index`. The positions depend on the seed and the title."""
        context = self._context
        if context.chat_indexes is not None:
            return index in context.chat_indexes
        if not (context.is_chat_enabled and context.lesson.chat):
            return False
        if len(self) <= _MAX_SHORT_LESSON_QUESTIONS:
            return index == 0
        last_index = len(self) - 1
        rng = random.Random(f"{context.seed} {context.lesson.title}")
        chat_index = rng.choice(
            [first_index for first_index in _FIRST_CHAT_INDEXES if first_index < last_index]
        )
        while chat_index < index:
            chat_index += rng.choice(_CHAT_INTERVALS_QUESTIONS)
        return chat_index == index and index < last_index

    def get_chat_opener(self, index: int, previous_openers: Sequence[str]) -> Utterance:
        """Return the chat opener that follows question `index` and repeats none of `previous_openers`."""
        return self._get_cached(
            ("opener", index, tuple(previous_openers)),
            lambda: self._create_chat_opener(index, previous_openers),
        )

    def _create_chat_opener(self, index: int, previous_openers: Sequence[str]) -> Utterance:
        """Return an opener that can quote the evidence of question `index` or of its predecessors."""
        sentence_indexes = dict.fromkeys(
            sentence_index
            for closed_index in range(index, -1, -1)[:_OPENER_LOOKBACK_QUESTIONS]
            for sentence_index in self.get_evidence(closed_index).sentences[:1]
        )
        upcoming_indexes = range(index + 1, len(self))
        if not self._context.lesson.questions:  # generating every remaining question would delay the turn
            upcoming_indexes = upcoming_indexes[:_OPENER_LOOKAHEAD_QUESTIONS]
        upcoming_questions = [self.get_question(upcoming_index) for upcoming_index in upcoming_indexes]
        return select_chat_opener(list(sentence_indexes), upcoming_questions, previous_openers, self._context)

    def _get_generator(self) -> QuestionGenerator:
        """Return the question generator for the current backends."""
        context = self._context
        return self._get_cached(
            QuestionGenerator, lambda: QuestionGenerator(context.passage, context.backends)
        )

    def _get_cached[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return the value cached for `key` and the current backends, calling `compute` on a miss."""
        return self._context.cache.get((key, self._context.backends), compute)
