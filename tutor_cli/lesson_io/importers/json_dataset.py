"""Import of JSON files in the native lesson format, the RACE format and the SQuAD format."""

import json
import re
from typing import Any

from tutor_cli.domain.key_syntax import escape_answer
from tutor_cli.domain.lesson import Lesson
from tutor_cli.domain.lesson_factory import check_limit
from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.importers.json_lesson import normalize_keys, parse_json_lesson, serialize_lesson
from tutor_cli.text.sanitization import strip_markup

MAX_JSON_ENTRIES = 20_000

_NON_WHITESPACE_PATTERN = re.compile(r"\S")


def import_json(text: str, default_title: str, passage: Lesson | None, notes: list[str]) -> list[Lesson]:
    """Return the lessons in `text`, appending warnings to `notes`. `passage` replaces their own passages."""
    values = _decode_json_values(text)
    if len(values) == 1 and isinstance(values[0], dict) and isinstance(values[0].get("data"), list):
        values = values[0]["data"]
    entries = [entry for value in values for entry in (value if isinstance(value, list) else [value])]
    check_limit(len(entries), MAX_JSON_ENTRIES, "entries")
    if not entries or not all(isinstance(entry, dict) for entry in entries):
        raise LessonParseError("expected an object with 'title', 'paragraphs' and 'questions'")
    try:
        native_entries = [_convert_entry(normalize_keys(entry), notes) for entry in entries]
    except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
        raise LessonParseError(
            "this looks like RACE or SQuAD, but a part is missing or of the wrong kind"
        ) from error
    overrides = {"title": passage.title, "paragraphs": list(passage.paragraphs)} if passage else {}
    if passage and passage.simpler_sentences:
        overrides["simpler_sentences"] = serialize_lesson(passage)["simpler_sentences"]
    return [parse_json_lesson(entry | overrides, default_title) for entry in _merge_rows(native_entries)]


def _decode_json_values(text: str) -> list[Any]:
    """Return the concatenated JSON values in `text`. Unlike in JSON Lines, a value may span lines."""
    decoder = json.JSONDecoder()
    values = []
    offset = 0
    try:
        while match := _NON_WHITESPACE_PATTERN.search(text, offset):
            value, offset = decoder.raw_decode(text, match.start())
            values.append(value)
    except json.JSONDecodeError as error:
        raise LessonParseError(f"this is not valid JSON ({error.msg.lower()})", error.lineno) from error
    except (RecursionError, ValueError) as error:
        raise LessonParseError("this JSON is nested too deeply or holds too large a number") from error
    return values


def _convert_entry(entry: dict[str, Any], notes: list[str]) -> dict[str, Any]:
    """Return `entry` in the native format. Its "row" field is True for a dataset row of one question."""
    if "article" in entry:
        return _convert_race_entry(entry)
    squad_paragraphs: object
    if "qas" in entry:
        squad_paragraphs = [entry]
    elif "context" in entry:
        squad_paragraphs = [entry | {"qas": [entry]}]
    else:
        squad_paragraphs = entry.get("paragraphs")
    if isinstance(squad_paragraphs, list) and squad_paragraphs and isinstance(squad_paragraphs[0], dict):
        return _convert_squad_entry(entry, squad_paragraphs, notes)
    return entry


def _convert_race_entry(entry: dict[str, Any]) -> dict[str, Any]:
    is_row = "questions" not in entry
    if is_row:
        rows = [(entry["question"], entry["options"], entry["answer"])]
    else:
        rows = list(zip(entry["questions"], entry["options"], entry["answers"], strict=True))
    questions = []
    for text, html_options, answer_letter in rows:
        options = [strip_markup(str(option)) for option in html_options]  # RACE was scraped from HTML
        answer = options["ABCDEFGH".index(answer_letter.upper())]
        questions.append({"question": text, "options": options, "answers": [answer]})
    return {
        "title": entry.get("title"),
        "paragraphs": entry["article"],
        "questions": questions,
        "row": is_row,
    }


def _join_lines(context: object) -> object:
    """Return the prose `context` without line breaks. A value of another type is rejected later."""
    return context.replace("\n", " ") if isinstance(context, str) else context


def _convert_squad_entry(entry: dict[str, Any], paragraphs: list[Any], notes: list[str]) -> dict[str, Any]:
    """Return the SQuAD `entry` in the native format, with the answerable questions of `paragraphs`."""
    items = [item for paragraph in paragraphs for item in paragraph["qas"]]
    questions = [
        {"question": item["question"], "answers": [escape_answer(str(span)) for span in spans]}
        for item in items
        if (spans := _get_answer_spans(item["answers"]))
    ]
    if unanswerable_count := len(items) - len(questions):
        notes.append(f"Left out {unanswerable_count} that the passage cannot answer.")
    return {
        "title": str(entry.get("title", "")).replace("_", " "),
        "paragraphs": [_join_lines(paragraph["context"]) for paragraph in paragraphs],
        "questions": questions,
        "row": "question" in entry,
    }


def _get_answer_spans(answers: Any) -> Any:
    """Return the texts of SQuAD's `answers`, which is an object of lists or a list of objects."""
    if isinstance(answers, dict):
        return answers["text"]
    return [answer["text"] for answer in answers]


def _merge_rows(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return `entries` with consecutive dataset rows that share a passage merged into one lesson."""
    merged_entries = entries[:1]
    for entry in entries[1:]:
        previous = merged_entries[-1]
        are_both_rows = entry.get("row") is True and previous.get("row") is True
        if are_both_rows and entry["paragraphs"] == previous["paragraphs"]:
            previous["questions"] += entry["questions"]
        else:
            merged_entries.append(entry)
    return merged_entries
