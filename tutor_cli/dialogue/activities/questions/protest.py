"""Regrading of an answer that the student disputes, and replies to "why not D?"."""

import re

from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.templates import TemplateRenderer, ensure_final_punctuation, join_sentences
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.enums import Verdict
from tutor_cli.domain.lesson import Question, get_option_letter
from tutor_cli.domain.selection import is_selection_question
from tutor_cli.nlu.evidence_retrieval import Evidence
from tutor_cli.nlu.grading.grade import CERTAINTY_THRESHOLD
from tutor_cli.nlu.pipeline import create_grader, parse_utterance
from tutor_cli.nlu.utterance_form import remove_protest_phrases
from tutor_cli.text.normalization import normalize_text
from tutor_cli.text.tokenization import get_content_tokens

_OPTION_QUERY_PATTERN = re.compile(
    r"""
    \b(?:why|how[ ]come|what[ ]is[ ]wrong[ ]with|what[ ]about)\b
    (?:[ ](?:is|was|not|it|can|be|the|answer|option|choice))*
    [ ](?P<letter>[a-h])
    (?=\W*$|[?.,!]|[ ](?:wrong|not|is|though|then)\b)
    """,
    re.VERBOSE,
)


def is_protest_upheld(answer: str, protest: str, question: Question, context: DialogueContext) -> bool:
    """Return whether `answer` is correct in the light of the reason that `protest` gives.

    An answer that was certainly wrong, or that a teacher has ruled on, is never overturned: the "reason" would be
    a second answer.
    """
    if is_selection_question(question):
        return False
    backend = context.backends.nlu
    reason = remove_protest_phrases(protest)
    if not get_content_tokens(reason) or context.overrides.get_ruling(question, answer):
        return False
    grade = parse_utterance(answer, question, context.passage, backend, overrides=context.overrides).grade
    if grade is None or (grade.verdict == Verdict.INCORRECT and grade.confidence >= CERTAINTY_THRESHOLD):
        return False
    grader = create_grader(question, context.passage, backend, context.overrides)
    return grader.grade_answer(grader.correct_utterance(f"{answer}, {reason}")).verdict == Verdict.CORRECT


def find_queried_option(utterance: str, question: Question) -> int | None:
    """Return the index of the option that `utterance` asks about, as in "why isn't it D?", or None."""
    if question.answer_mode == AnswerMode.ORDER:
        return None
    match = _OPTION_QUERY_PATTERN.search(normalize_text(utterance))
    index = ord(match["letter"]) - ord("a") if match else -1
    return index if 0 <= index < len(question.options) else None


def explain_closed_option(
    index: int, question: Question, evidence: Evidence, context: DialogueContext, render: TemplateRenderer
) -> str:
    """Return why option `index` is or is not the answer to `question`, whose answer the student knows."""
    answer = parse_answer_key(question).display_text
    letter = get_option_letter(index)
    if question.options[index] in question.answers:
        comparison = render("protest.option_was_right", letter=letter)
    else:
        comparison = render("protest.option_compared", letter=letter, answer=answer.rstrip("."))
    if evidence.is_confident:
        sentence = ensure_final_punctuation(context.passage[evidence.sentences[0]])
        return join_sentences(comparison, render("reveal.evidence", sentence=sentence))
    return join_sentences(comparison, render("protest.whole_text") if evidence.kind == "whole" else None)
