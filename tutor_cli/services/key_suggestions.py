"""Suggestion of keys for the questions of a lesson that have none."""

from dataclasses import replace

from tutor_cli.domain.lesson import Lesson, Question
from tutor_cli.domain.suggestion import attach_suggestion
from tutor_cli.errors import LessonParseError
from tutor_cli.nlu.backend import NluBackend
from tutor_cli.nlu.passage_index import PassageIndex


def needs_suggestion(question: Question) -> bool:
    """Return whether `question` has neither a key nor a suggestion, and does not ask for an opinion."""
    return not (
        question.answers or question.suggested_answers or question.draft or question.skill == "opinion"
    )


def add_suggestion(question: Question, passage: PassageIndex, backend: NluBackend) -> Question:
    """Return `question` with a suggested key, if it needs one and `backend` predicts one."""
    suggestion = backend.suggest_key(question, passage) if needs_suggestion(question) else None
    if suggestion is None:
        return question
    evidence = [passage[suggestion.sentence_index]]
    try:
        return attach_suggestion(
            question, [suggestion.answer], evidence, suggestion.confidence, prefer_letter=False
        )
    except LessonParseError:  # the extracted span is not a valid key
        return question


def add_suggestions(lesson: Lesson, backend: NluBackend) -> Lesson:
    """Return `lesson` with `add_suggestion` applied to each question."""
    passage = PassageIndex(lesson.paragraphs)
    return replace(
        lesson, questions=tuple(add_suggestion(question, passage, backend) for question in lesson.questions)
    )
