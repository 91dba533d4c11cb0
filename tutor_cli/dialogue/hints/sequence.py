"""The order of the hints for one question."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tutor_cli.cache import OnceCache
from tutor_cli.dialogue.hints.guiding_question import GuidingQuestion, Rejection, generate_guiding_question
from tutor_cli.dialogue.hints.hint import Hint, HintType
from tutor_cli.dialogue.hints.keywords import locates_evidence, rank_keywords
from tutor_cli.dialogue.hints.location import (
    build_highlight_hint,
    iter_guiding_hints,
    iter_paragraph_hints,
    iter_passage_end_hints,
    iter_sentence_start_hints,
)
from tutor_cli.dialogue.hints.selection import iter_selection_hints
from tutor_cli.dialogue.templates import TemplateRenderer, format_list, format_quoted_list, join_sentences
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.enums import Source
from tutor_cli.domain.lesson import Question, get_option_letter
from tutor_cli.domain.selection import is_selection_question
from tutor_cli.generation.backend import Backends
from tutor_cli.nlu.answer_leakage import reveals_answer
from tutor_cli.nlu.evidence_retrieval import Evidence, is_negated_question
from tutor_cli.nlu.passage_index import PassageIndex

_MAX_KEYWORDS = 2
_STANDARD_OPTION_COUNT = 4  # assumed by the template "hint.odd_one_out"


class HintSequence:
    """The hints for one question, from the least to the most specific."""

    def __init__(
        self,
        question: Question,
        prompt_text: str,
        evidence: Evidence,
        passage: PassageIndex,
        backends: Backends,
    ) -> None:
        """Create the sequence for `question`, which is displayed as `prompt_text`."""
        self._question = question
        self._prompt_text = prompt_text
        self._evidence = evidence
        self._passage = passage
        self._backends = backends
        self._render = TemplateRenderer(0)
        self._cache = OnceCache()

    def get_next_hint(
        self, used_ids: Sequence[str], max_hints: int, eliminated_options: set[int]
    ) -> Hint | None:
        """Return the first unused hint that does not reveal the answer, or None if none remains.

        Args:
            used_ids: The `Hint.id` of each hint that was already given.
            max_hints: The limit per question. The final hint is the highlight, if there is one.
            eliminated_options: The indexes of the options that were already graded incorrect.
        """
        if len(used_ids) >= max_hints:
            return None
        highlight_hint = build_highlight_hint(self._question, self._evidence, self._passage, self._render)
        if highlight_hint:
            if highlight_hint.id in used_ids:
                return None
            is_final_hint = len(used_ids) == max_hints - 1
            prefers_authored_hint = max_hints == 1 and bool(self._question.hints)
            if is_final_hint and not prefers_authored_hint:
                return highlight_hint
        for hint in self._iter_candidates(eliminated_options, is_first_hint=not used_ids):
            if hint.id not in used_ids and not reveals_answer(hint.text, self._question):
                return hint
        return highlight_hint

    def get_guiding_question(self) -> GuidingQuestion | Rejection:
        """Return the cached guiding question, or the reason that none was generated."""
        return self._cache.get(
            HintType.GUIDING_QUESTION,
            lambda: generate_guiding_question(
                self._question, self._prompt_text, self._evidence, self._passage, self._backends
            ),
        )

    def format_keywords(self) -> str:
        """Return the displayed question's best keywords that locate the evidence, as a quoted list, or ""."""
        if not self._evidence.is_confident:
            return ""
        keywords = [
            keyword
            for keyword in rank_keywords(
                self._prompt_text, self._question, self._passage, self._question.options
            )
            if locates_evidence(keyword, self._evidence.sentences, self._passage)
        ]
        return format_quoted_list(keywords[:_MAX_KEYWORDS]) if keywords else ""

    def _iter_candidates(self, eliminated_options: set[int], *, is_first_hint: bool) -> Iterator[Hint]:
        """Yield every hint except the highlight, in order. Hints with the same id are alternatives."""
        question = self._question
        evidence = self._evidence
        is_negated = is_negated_question(question)
        for number, text in enumerate(dict.fromkeys(question.hints), 1):
            yield Hint(HintType.AUTHORED, text, Source.AUTHOR, id_suffix=str(number))
        if is_selection_question(question):
            yield from iter_selection_hints(question, evidence, self._passage, self._render)
            return
        if is_negated:
            yield from self._iter_negated_question_hints(eliminated_options, is_first_hint=is_first_hint)
        elif evidence.kind == "whole":
            yield Hint(HintType.METHOD, self._render("hint.whole"))
        elif evidence.kind == "background":
            yield Hint(HintType.METHOD, self._render("hint.background"))
        elif evidence.kind == "counting":
            yield Hint(HintType.METHOD, self._render("hint.count"))
        if evidence.sentences:
            yield from self._iter_location_hints()
        if evidence.kind == "whole" and not is_negated:
            yield from iter_passage_end_hints(self._passage, self._render)
        if elimination_hint := self._build_elimination_hint(eliminated_options):
            yield elimination_hint
        yield from iter_sentence_start_hints(question, evidence, self._passage, self._render)
        if question.options:
            yield from self._iter_option_checks(eliminated_options)
            text = self._render("hint.each_left" if is_negated else "hint.each_option")
            yield Hint(HintType.CHECK_EACH_OPTION, text)
        elif keywords := self.format_keywords():
            yield Hint(HintType.KEYWORDS, self._render("hint.key_words", words=keywords))

    def _iter_location_hints(self) -> Iterator[Hint]:
        """Yield the location of the evidence, with the guiding question if there is one."""
        question = self._question
        guiding_question = self.get_guiding_question()
        if isinstance(guiding_question, GuidingQuestion):
            hints = iter_guiding_hints(
                guiding_question, question, self._evidence, self._passage, self._render
            )
            if safe_hints := [hint for hint in hints if not reveals_answer(hint.text, question)]:
                yield from safe_hints
                return
        yield from iter_paragraph_hints(question, self._evidence, self._passage, self._render)

    def _iter_negated_question_hints(
        self, eliminated_options: set[int], *, is_first_hint: bool
    ) -> Iterator[Hint]:
        """Yield the option checks, prefixed with the method if `is_first_hint`, or else the method alone."""
        has_standard_options = len(self._question.options) == _STANDARD_OPTION_COUNT
        method_text = self._render("hint.odd_one_out" if has_standard_options else "hint.odd_one_out_any")
        option_checks = list(self._iter_option_checks(eliminated_options))
        if not option_checks:
            yield Hint(HintType.METHOD, method_text)
        for hint in option_checks:
            yield replace(hint, text=join_sentences(method_text, hint.text)) if is_first_hint else hint

    def _get_remaining_distractors(self, eliminated_options: set[int]) -> list[int]:
        """Return the indexes of the incorrect options that are not in `eliminated_options`."""
        answers = parse_answer_key(self._question).accepted
        return [
            index
            for index, option in enumerate(self._question.options)
            if option not in answers and index not in eliminated_options
        ]

    def _iter_option_checks(self, eliminated_options: set[int]) -> Iterator[Hint]:
        """Yield, for each remaining distractor that has a keyword, a hint to search for that keyword."""
        for index in self._get_remaining_distractors(eliminated_options):
            if keywords := rank_keywords(self._question.options[index], self._question, self._passage):
                letter = get_option_letter(index)
                text = self._render("hint.check", option=letter, clue=keywords[0])
                yield Hint(HintType.CHECK_OPTION, text, id_suffix=letter)

    def _build_elimination_hint(self, eliminated_options: set[int]) -> Hint | None:
        """Return a hint that eliminates all remaining distractors but one, or None if fewer than 2 remain."""
        distractors = self._get_remaining_distractors(eliminated_options)
        if len(distractors) < 2:
            return None
        random.Random(self._question.id).shuffle(distractors)
        letters = [get_option_letter(index) for index in sorted(distractors[1:])]
        return Hint(HintType.ELIMINATE_OPTIONS, self._render("hint.fewer", wrong=format_list(letters)))
