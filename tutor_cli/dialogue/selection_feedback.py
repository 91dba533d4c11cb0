"""The instructions and error feedback of selection questions."""

from tutor_cli.dialogue.templates import TemplateRenderer
from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.lesson import Question
from tutor_cli.nlu.grading.selection_grader import find_selection


def describe_selection(question: Question, render: TemplateRenderer) -> str:
    """Return what the student must type to answer the selection `question`."""
    if question.answer_mode == AnswerMode.ORDER:
        return render("selection.asks_order", count=len(question.options))
    if question.answer_mode == AnswerMode.ALL:
        return render("selection.asks_all", count=len(question.answers))
    return render("selection.asks_truth")


def explain_wrong_selection(utterance: str, question: Question, render: TemplateRenderer) -> str | None:
    """Return why the selection in `utterance` is incorrect, without naming a correct option."""
    selected_count = len(find_selection(utterance, question))
    if question.answer_mode == AnswerMode.ORDER:
        return render("selection.wrong_order")
    if question.answer_mode != AnswerMode.ALL or selected_count < 2:
        return None
    if selected_count > len(question.answers):
        return render("selection.too_many", count=len(question.answers))
    return render("selection.wrong_choice")
