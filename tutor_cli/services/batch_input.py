"""Parsing of a batch of answers from JSON, JSON Lines or CSV."""

import json
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tutor_cli.domain.lesson import Lesson, Question
from tutor_cli.errors import TutorError
from tutor_cli.file_io import read_text
from tutor_cli.json_lines import split_json_lines
from tutor_cli.lesson_io.table import Table, find_table, parse_csv_grids
from tutor_cli.text.sanitization import sanitize_line

logger = logging.getLogger(__name__)

_POSSESSIVE_RESPONSE_HEADER = re.compile(
    r"""
    (?: (?:student|pupil|child|learner|candidate)s? | their | your | given | typed | submitted )
    [ ] (?:answer|response|reply)s?
    (?:[ ]text)?
    """,
    re.VERBOSE,
)
_BARE_RESPONSE_HEADER = re.compile(r"responses?(?: text)?|reply|typed|answer given")
# The headers of the column of students' answers, most explicit first.
_RESPONSE_HEADERS = (_POSSESSIVE_RESPONSE_HEADER, _BARE_RESPONSE_HEADER)
_KEY_HEADERS = (
    "answers",
    "key",
    "answer key",
    "correct answer",
    "correct answers",
    "expected answer",
    "model answer",
    "accepted answers",
)
_QUESTION_HEADERS = ("question", "question text", "question number", "q", "prompt")
_JSON_FIELDS = {"student", "question", "answers", "passage", "options"}
_CODE_FENCE = re.compile(r"\A\s*```\w*(\s.*\n)```\s*\Z", re.DOTALL)  # a Markdown fence around the whole file
_OPTION_SEPARATOR = re.compile(r"\s*[|\n;]\s*")


@dataclass(frozen=True)
class BatchRow:
    """One row of a batch file."""

    number: int
    fields: dict[str, Any]  # the row as a JSON object
    cells: list[str]  # printed beside the verdict
    error_message: str | None = None  # if the row is invalid, completes the sentence "This row ..."
    question: Question | None = None  # from the lesson; it takes precedence over `fields`
    passage: str = ""  # the passage of that lesson


def read_batch_file(path: Path, lesson: Lesson | None) -> tuple[list[str], list[BatchRow]]:
    """Return the column headers and rows of `path`, resolving question references against `lesson`."""
    text = _CODE_FENCE.sub(r"\1", read_text(path))
    if text.lstrip().startswith(("{", "[")) or path.suffix.lower() in (".json", ".jsonl"):
        header = ["Question", "Student"]
        rows = list(_parse_json_rows(text))
    elif table := find_table(parse_csv_grids(text), _is_header_row):
        header = table.header
        rows = list(_parse_csv_rows(table, path, has_lesson=lesson is not None))
    else:
        raise TutorError(
            f"{path} needs a header row with the columns 'question', 'key' and 'student answer'."
        )
    if not rows:
        raise TutorError(f"{path} has no rows to mark.")
    logger.debug("Read %d batch rows", len(rows))
    if lesson:
        passage = lesson.passage
        rows = [_resolve_question(row, lesson.questions, passage) for row in rows]
    return header, rows


def _is_header_row(names: list[str]) -> bool:
    return len(names) > 1 and not set(names).isdisjoint([*_QUESTION_HEADERS, *_KEY_HEADERS])


def _parse_json_rows(text: str) -> Iterator[BatchRow]:
    for number, value in _parse_json_values(text):
        if isinstance(value, dict):
            yield BatchRow(number, value, [str(value.get("question", "")), str(value.get("student", ""))])
        else:
            yield BatchRow(number, {}, ["", ""], "is not a JSON object")


def _parse_json_values(text: str) -> list[tuple[int, Any]]:
    """Return the numbered values of a JSON array, a single JSON value or JSON Lines. An invalid line is None."""
    document = _parse_json_or_none(text)
    if isinstance(document, list):
        return list(enumerate(document, 1))
    if document is None and (lines := split_json_lines(text)):
        return [(line_number, _parse_json_or_none(line)) for line_number, line in lines]
    return [(1, document)]


def _parse_json_or_none(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return None


def _find_column(table: Table, *names: str) -> int | None:
    """Return the column index of the first of `names` that is in the header of `table`, or None."""
    return next((table.column_names.index(name) for name in names if name in table.column_names), None)


def _find_response_column(table: Table, path: Path, *, has_lesson: bool) -> int | None:
    """Return the index of the column of students' answers, or None if the header does not identify it."""
    for pattern in _RESPONSE_HEADERS:
        indexes = [index for index, name in enumerate(table.column_names) if pattern.fullmatch(name)]
        if len(indexes) > 1:
            headers = " and ".join(f"'{table.header[index]}'" for index in indexes)
            raise TutorError(f"{path} has the columns {headers}: keep only one column of students' answers.")
        if indexes:
            return indexes[0]
    # "Student" contains names, unless the header consists of the JSON field names.
    if _has_json_header(table):
        return _find_column(table, "student")
    # "Answer" is the student's answer if the key comes from another column or from the lesson.
    for name in ("answer", "answers"):
        has_key_column = any(
            other_name in _KEY_HEADERS for other_name in table.column_names if other_name != name
        )
        if name in table.column_names and (has_key_column or has_lesson):
            return table.column_names.index(name)
    return None


def _has_json_header(table: Table) -> bool:
    return {"student", "answers"} <= set(table.header) <= _JSON_FIELDS


def _map_fields_to_columns(table: Table, path: Path, *, has_lesson: bool) -> dict[str, int]:
    """Return the column index of each text field of a JSON row that `table` provides."""
    response_index = _find_response_column(table, path, has_lesson=has_lesson)
    key_names = [name for name in (*_KEY_HEADERS, "answer") if _find_column(table, name) != response_index]
    key_index = _find_column(table, *key_names)
    if response_index is None or (key_index is None and not has_lesson):
        raise TutorError(f"{path} does not show which column is whose: name them 'student answer' and 'key'.")
    indexes = {
        "student": response_index,
        "answers": key_index,
        "question": _find_column(table, *_QUESTION_HEADERS),
        "passage": _find_column(table, "passage", "text"),
    }
    return {field_name: index for field_name, index in indexes.items() if index is not None}


def _parse_csv_rows(table: Table, path: Path, *, has_lesson: bool) -> Iterator[BatchRow]:
    column_indexes = _map_fields_to_columns(table, path, has_lesson=has_lesson)
    options_index = _find_column(table, "options", "choices")
    column_count = len(table.header)
    for number, cells in table.rows:
        fields: dict[str, Any] = {"question": ""}
        fields |= {field_name: cells[index] for field_name, index in column_indexes.items()}
        if options_index is not None and cells[options_index]:
            fields["options"] = _OPTION_SEPARATOR.split(cells[options_index])
        error_message = None
        if any(cells[column_count:]):
            error_message = "has more cells than the header: put quotes around a cell that holds a comma"
        yield BatchRow(number, fields, cells[:column_count], error_message)


def _resolve_question(row: BatchRow, questions: tuple[Question, ...], passage: str) -> BatchRow:
    """Return `row` with `passage` and the item of `questions` that it references by number or by text."""
    reference = sanitize_line(str(row.fields.get("question", ""))).casefold()
    for number, question in enumerate(questions, 1):
        if re.fullmatch(rf"(?:q|question)? ?{number}\.?", reference) or reference == question.text.casefold():
            return replace(row, question=question, passage=passage)
    return replace(row, error_message=row.error_message or "names a question that the lesson does not have")
