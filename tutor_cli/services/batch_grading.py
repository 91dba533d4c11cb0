"""Grading of one batch row: an answer to a question, a role-play choice or an explanation."""

from typing import Any, TypedDict

from tutor_cli.domain.enums import Act, Diagnosis, Verdict
from tutor_cli.domain.lesson import GAP
from tutor_cli.domain.lesson_factory import MAX_FIELD_CHARACTERS
from tutor_cli.errors import LessonParseError
from tutor_cli.generation.backend import Backends
from tutor_cli.lesson_io.importers.json_lesson import get_string_list, normalize_keys, parse_json_question
from tutor_cli.nlu.choice_matcher import match_choice
from tutor_cli.nlu.evidence_retrieval import locate_quotation
from tutor_cli.nlu.explanation_scorer import ExplanationTarget, score_explanation
from tutor_cli.nlu.passage_index import PassageIndex, index_passage
from tutor_cli.nlu.pipeline import MAX_UTTERANCE_CHARACTERS, NluResult, parse_utterance
from tutor_cli.nlu.teacher_overrides import TeacherOverrides
from tutor_cli.services.batch_input import BatchRow
from tutor_cli.text.sanitization import sanitize_line

MAX_CHOICE_WORDINGS = 1000


class AnswerResult(TypedDict):
    """The JSON result for a row that has a question."""

    verdict: Verdict | None
    act: Act
    concern: bool
    diagnosis: Diagnosis | None


class ChoiceResult(TypedDict):
    """The JSON result for a row that has choices."""

    choice: int | None  # 1-based; None if no choice matches


class ExplanationResult(TypedDict):
    """The JSON result for a row that has a sentence to explain."""

    quality: int
    strategies: list[str]
    fault: str | None


type RowResult = AnswerResult | ChoiceResult | ExplanationResult


def grade_batch_row(
    row: BatchRow, backends: Backends, overrides: TeacherOverrides | None = None
) -> RowResult:
    """Grade `row`, using its lesson question if it has one. Raise `LessonParseError` if it is invalid."""
    if row.error_message:
        raise LessonParseError(row.error_message)
    if row.question is None:
        return grade_row(row.fields, backends, overrides)
    utterance = _get_utterance(normalize_keys(row.fields))
    passage = index_passage(row.passage)
    return _build_answer_result(
        parse_utterance(utterance, row.question, passage, backends.nlu, overrides=overrides)
    )


def grade_row(
    row: dict[str, Any], backends: Backends, overrides: TeacherOverrides | None = None
) -> RowResult:
    """Grade the JSON object `row`. Raise `LessonParseError` if it is invalid."""
    row = normalize_keys(row)
    if row.get("question") is None:
        if row.get("choices") is not None:
            return _grade_choice_row(row, backends)
        if row.get("sentence") is not None:
            return _grade_explanation_row(row, backends)
    return _build_answer_result(parse_answer_row(row, backends, overrides))


def parse_answer_row(
    row: dict[str, Any], backends: Backends, overrides: TeacherOverrides | None = None
) -> NluResult:
    """Run the NLU pipeline on the utterance and question in the JSON object `row`."""
    utterance = _get_utterance(row)
    if row.get("question") is None:
        raise LessonParseError("has no 'question'")
    if not any(get_string_list(row, "question")):
        row = row | {"question": GAP}  # a placeholder: the answer key is sufficient for grading
    question = parse_json_question(row)
    return parse_utterance(utterance, question, _index_row_passage(row), backends.nlu, overrides=overrides)


def _build_answer_result(nlu_result: NluResult) -> AnswerResult:
    return AnswerResult(
        verdict=nlu_result.verdict,
        act=nlu_result.act,
        concern=nlu_result.is_concern,
        diagnosis=nlu_result.diagnosis,
    )


def _grade_choice_row(row: dict[str, Any], backends: Backends) -> ChoiceResult:
    utterance = _get_utterance(row)[:MAX_UTTERANCE_CHARACTERS]
    choice_index = match_choice(utterance, _parse_choices(row), backends.nlu)
    return ChoiceResult(choice=None if choice_index is None else choice_index + 1)


def _grade_explanation_row(row: dict[str, Any], backends: Backends) -> ExplanationResult:
    utterance = _get_utterance(row)[:MAX_UTTERANCE_CHARACTERS]
    score = score_explanation(utterance, _build_explanation_target(row), backends.nlu)
    return ExplanationResult(quality=score.quality, strategies=list(score.strategies), fault=score.fault)


def _get_utterance(row: dict[str, Any]) -> str:
    if row.get("student") is None:
        raise LessonParseError("has no 'student'")
    return " ".join(get_string_list(row, "student"))


def _index_row_passage(row: dict[str, Any]) -> PassageIndex:
    return index_passage("\n".join(get_string_list(row, "passage")))


def _parse_choices(row: dict[str, Any]) -> list[list[str]]:
    """Return the sanitized wordings of each choice in `row`."""
    raw_choices = row["choices"] if isinstance(row["choices"], list) else []
    choices = []
    for raw_choice in raw_choices:
        wordings = get_string_list({"choices": raw_choice}, "choices")
        choices.append([sanitize_line(wording[:MAX_FIELD_CHARACTERS]) for wording in wordings])
    if not choices or not all(choices) or sum(map(len, choices)) > MAX_CHOICE_WORDINGS:
        raise LessonParseError(
            f"needs a list of wordings for each of its 'choices', and at most {MAX_CHOICE_WORDINGS:,} in all"
        )
    return choices


def _build_explanation_target(row: dict[str, Any]) -> ExplanationTarget:
    """Return the sentence of `row`, with the preceding sentences if it occurs in the passage."""
    passage = _index_row_passage(row)
    sentence = sanitize_line(" ".join(get_string_list(row, "sentence"))[:MAX_FIELD_CHARACTERS])
    if not sentence:
        raise LessonParseError("has an empty 'sentence'")
    indexes = locate_quotation(sentence, passage)
    preceding_sentences = (
        ExplanationTarget.from_passage(indexes[0], passage).previous_sentences if indexes else ()
    )
    return ExplanationTarget(sentence, preceding_sentences, passage, " ".join(get_string_list(row, "title")))
