"""Grading of selection questions: several right options, ordering, and true/false/not given."""

from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.enums import Diagnosis, Verdict
from tutor_cli.domain.lesson import Question
from tutor_cli.domain.selection import has_truth_options
from tutor_cli.nlu.grading.grade import Grade
from tutor_cli.nlu.selection_parser import (
    find_mentioned_options,
    find_truth_selection,
    parse_option_list,
    parse_truth_selection,
    remove_justification,
)


def parse_selection(utterance: str, question: Question) -> list[int]:
    """Return the indexes of the options that `utterance` selects, or [] if it has any other content."""
    if has_truth_options(question):
        return parse_truth_selection(utterance, question.options)
    return parse_option_list(utterance, question)


def find_selection(utterance: str, question: Question) -> list[int]:
    """Return the indexes of the options that `utterance` selects among other words."""
    if has_truth_options(question):
        return find_truth_selection(utterance, question.options)
    claim = remove_justification(utterance)
    return parse_option_list(claim, question) or find_mentioned_options(claim, question)


def grade_selection(indexes: list[int], question: Question, partial_answer: str) -> Grade:
    """Return the grade for selecting the options at `indexes` after the earlier `partial_answer`."""
    selected = [question.options[index] for index in indexes]
    if question.answer_mode == AnswerMode.ALL:
        return _grade_option_set(selected, question, partial_answer)
    if question.answer_mode == AnswerMode.ORDER:
        if len(selected) != len(question.options):
            return Grade(Verdict.UNSURE)
        return Grade(Verdict.CORRECT if tuple(selected) == question.answers else Verdict.INCORRECT)
    if len(selected) != 1:
        return Grade(Verdict.UNSURE)
    return Grade(Verdict.CORRECT if selected[0] in question.answers else Verdict.INCORRECT, indexes[0])


def _grade_option_set(selected: list[str], question: Question, partial_answer: str) -> Grade:
    """Return the grade of `selected`. One wrong option makes it incorrect, so that listing all earns nothing."""
    if not selected:
        return Grade(Verdict.UNSURE)
    if not set(selected) <= set(question.answers):
        return Grade(Verdict.INCORRECT)
    # `partial_answer` joins the earlier utterances with "and", which an option's text can also contain.
    earlier_options = {
        question.options[index]
        for text in (partial_answer, *partial_answer.split(" and "))
        for index in find_selection(text, question)
    }
    matched = tuple(answer for answer in question.answers if answer in selected or answer in earlier_options)
    if matched == question.answers:
        return Grade(Verdict.CORRECT)
    return Grade(
        Verdict.PARTIAL, matched_parts=matched, diagnosis=Diagnosis.INCOMPLETE, diagnosis_probability=1.0
    )
