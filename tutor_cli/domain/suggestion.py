"""Suggested keys. A suggestion is stored beside a question's key, and marks nothing until it is accepted."""

from collections.abc import Sequence
from dataclasses import replace

from tutor_cli.domain.lesson import Question
from tutor_cli.domain.lesson_factory import build_question
from tutor_cli.errors import LessonParseError

_CONFIDENCE_DIGITS = 2


def attach_suggestion(
    question: Question,
    answers: Sequence[str],
    evidence: Sequence[str] = (),
    confidence: float | str | None = None,
    *,
    prefer_letter: bool = True,
) -> Question:
    """Return `question` with the suggested key `answers`, or unchanged if it has a key or `answers` is empty.

    Raise LessonParseError if `answers` is not a valid key, or `confidence` is not a number from 0 to 1.
    """
    if question.answers or not answers:
        return question
    keyed_question = build_question(
        question.text,
        answers,
        question.options,
        evidence=evidence,
        prefer_letter=prefer_letter,
        answer_mode=question.answer_mode,
    )
    if not keyed_question.answers:
        return question
    return replace(
        question,
        suggested_answers=keyed_question.answers,
        suggestion_evidence=keyed_question.evidence,
        suggestion_confidence=None if confidence is None else _parse_confidence(confidence),
    )


def _parse_confidence(value: float | str) -> float:
    message = "needs a suggestion confidence from 0 to 1"
    try:
        confidence = float(value)
    except ValueError as error:
        raise LessonParseError(message) from error
    if not 0 <= confidence <= 1:
        raise LessonParseError(message)
    return round(confidence, _CONFIDENCE_DIGITS)


def discard_suggestion(question: Question) -> Question:
    """Return `question` without its suggested key."""
    return replace(question, suggested_answers=(), suggestion_evidence=(), suggestion_confidence=None)


def accept_suggestion(question: Question) -> Question:
    """Return `question` with its suggested key, if it has one, as its key."""
    return replace(discard_suggestion(question), answers=question.suggested_answers or question.answers)
