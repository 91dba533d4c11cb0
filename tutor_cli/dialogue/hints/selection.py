"""Hints for selection questions."""

import random
from collections.abc import Iterator

from tutor_cli.dialogue.hints.hint import Hint, HintType
from tutor_cli.dialogue.hints.location import iter_paragraph_hints
from tutor_cli.dialogue.templates import TemplateRenderer
from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.lesson import Question, get_option_letter
from tutor_cli.nlu.evidence_retrieval import Evidence
from tutor_cli.nlu.passage_index import PassageIndex

_MIN_UNREVEALED_ITEMS = 2  # with one item left, the order is known


def iter_selection_hints(
    question: Question, evidence: Evidence, passage: PassageIndex, render: TemplateRenderer
) -> Iterator[Hint]:
    """Yield the hints for the selection `question`, from the least to the most specific."""
    if question.answer_mode == AnswerMode.ORDER:
        yield from _iter_order_hints(question, render)
        return
    is_option_set = question.answer_mode == AnswerMode.ALL
    yield Hint(HintType.METHOD, render("selection.hint_all" if is_option_set else "selection.hint_truth"))
    if evidence.sentences:
        yield from iter_paragraph_hints(question, evidence, passage, render)
    if not is_option_set:
        yield Hint(HintType.CHECK_EACH_OPTION, render("selection.hint_truth_parts"))
        return
    distractors = [index for index, option in enumerate(question.options) if option not in question.answers]
    if len(distractors) > 1:
        letter = get_option_letter(random.Random(question.id).choice(distractors))
        yield Hint(HintType.ELIMINATE_OPTIONS, render("hint.fewer", wrong=letter))


def _iter_order_hints(question: Question, render: TemplateRenderer) -> Iterator[Hint]:
    """Yield the method, then the first and the last item while enough items remain unrevealed."""
    yield Hint(HintType.METHOD, render("selection.hint_order"))
    letters = [get_option_letter(question.options.index(answer)) for answer in question.answers]
    if len(letters) > _MIN_UNREVEALED_ITEMS:
        text = render("selection.hint_first", letter=letters[0])
        yield Hint(HintType.CHECK_OPTION, text, id_suffix=letters[0])
    if len(letters) > _MIN_UNREVEALED_ITEMS + 1:
        text = render("selection.hint_last", letter=letters[-1])
        yield Hint(HintType.CHECK_OPTION, text, id_suffix=letters[-1])
