"""Lazy generation of the questions of a passage that has none."""

import logging
import random
from dataclasses import replace
from functools import cached_property, partial

from tutor_cli.cache import OnceCache
from tutor_cli.domain.key_syntax import escape_answer
from tutor_cli.domain.lesson import Lesson, Question, assign_question_ids
from tutor_cli.generation.answer_spans import rank_cloze_words, select_answer_spans
from tutor_cli.generation.backend import Backends
from tutor_cli.generation.distractors import select_phrase_distractors
from tutor_cli.generation.passage_sections import PassageSection, split_passage_sections
from tutor_cli.generation.question_candidates import QuestionCandidate, Skill
from tutor_cli.generation.section_drafter import SectionDrafter
from tutor_cli.nlu.passage_index import PassageIndex

logger = logging.getLogger(__name__)

_OPINION_QUESTION = Question(
    "Which part of this text did you find most interesting, and why?", skill=Skill.OPINION.value, draft=True
)
# A section has at most five questions, and its summary question is always available.
_RESERVE_QUESTION_TEMPLATES = (
    "How does {scope} make you feel, and which words make you feel that way?",
    "What picture do you have in your mind when you read {scope}?",
    "What question would you ask the writer about {scope}?",
    "What title would you give {scope}, and why?",
)
_MAX_DISTRACTOR_SENTENCES = 6
_MAX_DISTRACTORS_PER_SENTENCE = 2


class QuestionGenerator:
    """Generates the questions of a passage lazily. Their count is known without running a model.

    The first question of a section of prose depends only on its opening sentences, which keeps the first turn
    fast. Because the count is fixed, `get_question` completes a section with clozes and unmarked questions,
    which `draft_questions` omits.
    """

    def __init__(self, passage: PassageIndex, backends: Backends, explained_text: str = "") -> None:
        """Create a generator that avoids answers in `explained_text`, except for a section's first question."""
        self._explained_text = explained_text
        self._passage = passage
        self._backends = backends
        self._cache = OnceCache()

    @cached_property
    def sections(self) -> list[PassageSection]:
        """The sections of the passage, in order."""
        return split_passage_sections(self._passage)

    def __len__(self) -> int:
        """Return the number of questions, including the final opinion question."""
        return sum(section.question_count for section in self.sections) + 1

    def get_section(self, index: int) -> PassageSection:
        """Return the section that contains the question at `index`."""
        return next(section for section in reversed(self.sections) if section.first_question_index <= index)

    def get_question(self, index: int) -> Question:
        """Return the question at `index`, with an id that is unique within the lesson."""
        [question] = assign_question_ids([self._generate_question(index)])
        return replace(question, id=f"{question.id}-{index + 1}")

    def draft_questions(self) -> list[Question]:
        """Return the questions that pass every check, which can be fewer than `len(self)`."""
        questions = []
        for section in self.sections:
            drafter = self._get_drafter(section)
            candidates = drafter.select_candidates(drafter.select_opening_candidate())
            questions += [self._build_question(candidate, section) for candidate in candidates]
        # Each section of a long passage can have the same unmarked question.
        return [*dict.fromkeys(questions), _OPINION_QUESTION]

    def _get_drafter(self, section: PassageSection) -> SectionDrafter:
        create = partial(SectionDrafter, section, self._passage, self._backends, self._explained_text)
        return self._cache.get(("drafter", section), create)

    def _generate_question(self, index: int) -> Question:
        if index == len(self) - 1:
            return _OPINION_QUESTION
        section = self.get_section(index)
        offset = index - section.first_question_index
        if offset == 0 and (first := self._select_first_candidate(section)):
            return self._build_question(first, section)
        candidates = self._cache.get(section, partial(self._fill_section, section))
        return self._build_question(candidates[offset], section)

    def _select_first_candidate(self, section: PassageSection) -> QuestionCandidate | None:
        """Return a direct question or else a cloze on the opening sentences of `section`; None for verse."""
        drafter = self._get_drafter(section)
        if drafter.is_verse:
            return None
        if candidate := drafter.select_opening_candidate():
            return candidate
        clozes = filter(None, map(drafter.build_cloze, drafter.get_opening_indexes()))
        return max(clozes, key=lambda cloze: cloze.score, default=None)

    def _fill_section(self, section: PassageSection) -> list[QuestionCandidate]:
        """Return at least `section.question_count` distinct candidates."""
        drafter = self._get_drafter(section)
        candidates = drafter.select_candidates(self._select_first_candidate(section))
        logger.debug("Selected %d of %d questions", len(candidates), section.question_count)
        missing_count = section.question_count - len(candidates)
        candidates += drafter.select_clozes(drafter.rank_sentences(), candidates, missing_count)
        return candidates + [
            QuestionCandidate(
                template.format(scope=drafter.scope), "", section.sentences[-1], 0, Skill.OPINION
            )
            for template in _RESERVE_QUESTION_TEMPLATES
        ]

    def _build_question(self, candidate: QuestionCandidate, section: PassageSection) -> Question:
        question = Question(candidate.text, skill=candidate.skill.value, draft=True)
        if not candidate.answer:
            return question
        evidence_indexes = dict.fromkeys([candidate.sentence, *candidate.supporting_sentences])
        question = replace(question, evidence=tuple(self._passage[index] for index in evidence_indexes))
        if candidate.distractors:
            options = [candidate.answer, *candidate.distractors]
            random.Random(self._passage[candidate.sentence]).shuffle(options)
            return replace(question, answers=(candidate.answer,), options=tuple(options))
        wrong_options = self._select_distractors(candidate, section)
        answer = escape_answer(candidate.answer.rstrip("!"))
        return replace(question, answers=(answer,), wrong_options=wrong_options)

    def _select_distractors(self, candidate: QuestionCandidate, section: PassageSection) -> tuple[str, ...]:
        """Return the wrong options of the last hint, from the sentences nearest to `candidate`."""
        if candidate.skill in (Skill.CAUSE, Skill.REFERENCE):
            return ()  # a nearby phrase can be a second reason, or another name of the antecedent
        other_indexes = [index for index in section.source_sentences if index != candidate.sentence]
        other_indexes.sort(key=lambda index: abs(index - candidate.sentence))
        get_phrases = self._get_answer_spans if " " in candidate.answer else self._get_cloze_words
        return select_phrase_distractors(
            candidate, other_indexes[:_MAX_DISTRACTOR_SENTENCES], get_phrases, self._passage, self._backends
        )

    def _get_answer_spans(self, sentence_index: int) -> list[str]:
        select = partial(select_answer_spans, self._passage[sentence_index], self._backends)
        spans = self._cache.get(("spans", sentence_index), select)
        return [phrase for _, phrase in spans[:_MAX_DISTRACTORS_PER_SENTENCE]]

    def _get_cloze_words(self, sentence_index: int) -> list[str]:
        return rank_cloze_words(self._passage[sentence_index])


def add_generated_questions(lesson: Lesson, backends: Backends) -> Lesson:
    """Return `lesson` with generated questions, or unchanged if it already has questions."""
    if lesson.questions:
        return lesson
    generator = QuestionGenerator(PassageIndex(lesson.paragraphs), backends)
    logger.info("Generating at most %d questions for %d sections", len(generator), len(generator.sections))
    return replace(lesson, questions=assign_question_ids(generator.draft_questions()))
