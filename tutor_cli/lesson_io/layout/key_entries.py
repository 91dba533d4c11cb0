"""Parsing of the entries in a list of answers."""

import re
from dataclasses import dataclass

from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.layout.markers import Marker, MarkerType, split_marker
from tutor_cli.lesson_io.layout.segments import Segment
from tutor_cli.lesson_io.worksheet.answer_key_parser import parse_key_lines
from tutor_cli.lesson_io.worksheet.labels import LABEL_STYLES
from tutor_cli.lesson_io.worksheet.line_scanner import PART_HEADING_PATTERN, Line

_MAX_SPLIT_CHARACTERS = 2000  # splitting a line takes quadratic time
_KEY_PREFIX_PATTERN = re.compile(r"[^:]{3,40}:\s*(?=[Q(]?\d{1,3}\s?[-–.):A-Ha-h ]|\(?[iIa][.)]\s)")
_NUMBERED_ANSWER_PATTERN = re.compile(r"(?:Ans(?:wer)?\.? ?|A)(\d{1,3})[.:)]\s*")
_RANGE_PATTERN = re.compile(r"\d+\s*[-–—~]\s*\d+[.:)]?\s*[A-HT]{2}|\d+[A-Ha-h]\b|\d+\s?[-=]\s?\w|\d+ [a-z]")


@dataclass
class KeyEntry:
    segment: Segment
    marker: Marker
    lines: list[str]
    heading: str  # the nearest instruction above it
    item_count: int  # the number of items above it
    is_announced: bool = False  # by a heading such as "Answers"


def parse_key_segment(
    segment: Segment, open_entry: KeyEntry | None, subpart_numbers: set[int], *, may_have_several: bool
) -> list[tuple[Marker, str]]:
    """Return the marker and text of each answer in `segment`, or append it to `open_entry` if it starts none.

    `subpart_numbers` are those of the questions that have lettered parts. `may_have_several` is false if the
    next answer is known to start on another line.
    """
    marker, text = _split_key_marker(segment)
    follows_subpart = bool(open_entry and open_entry.marker.type is MarkerType.LETTER)
    is_subpart = marker.parent in subpart_numbers and (marker.ordinal == 1 or follows_subpart)
    if marker.type is MarkerType.LETTER and marker.parent and not is_subpart:
        text = f"{marker.text.lstrip('0123456789. ')} {text}".strip()  # "3. b) text" names an option
        marker = Marker(f"{marker.parent}.", MarkerType.NUMBER, marker.parent)
    awaits_answer = open_entry and open_entry.lines[-1][-1:] in ("", "?")
    is_option_letter = marker.type is MarkerType.LETTER and not marker.parent and awaits_answer
    if marker.ordinal and not is_option_letter:
        return _split_answers(marker, text) if may_have_several else [(marker, text)]
    answers = (
        _split_answers(marker, text) if _RANGE_PATTERN.match(text) and not marker.text else [(Marker(), text)]
    )
    if (
        not open_entry
        or not open_entry.marker.ordinal
        or answers[0][0].ordinal == open_entry.marker.ordinal + 1
    ):
        return answers
    open_entry.lines.append(segment.full_text if marker.ordinal else text)
    return []


def _split_key_marker(segment: Segment) -> tuple[Marker, str]:
    """Return the first marker of `segment` and the rest, after any prefix such as "Key:" or "Part B:"."""
    text = segment.text
    if numbered_answer := _NUMBERED_ANSWER_PATTERN.match(text):
        return Marker(f"{numbered_answer[1]}.", MarkerType.NUMBER, int(numbered_answer[1])), text[
            numbered_answer.end() :
        ]
    if not segment.marker.ordinal and (prefix := _KEY_PREFIX_PATTERN.match(text)):
        marker, remainder = split_marker(text[prefix.end() :])
        if (PART_HEADING_PATTERN.match(text) and marker.ordinal) or len(
            _split_answers(marker, remainder)
        ) > 1:
            return marker, remainder
    return segment.marker, text


def _split_answers(marker: Marker, text: str) -> list[tuple[Marker, str]]:
    """Return the marker and text of each answer on a line such as "1. B  2. C" or "1-3 BCA"."""
    if (marker.type is MarkerType.NUMBER and marker.parent) or len(text) > _MAX_SPLIT_CHARACTERS:
        return [(marker, text)]
    if marker.type in (MarkerType.LETTER, MarkerType.ROMAN):
        first, *others = re.split(r"(?:[;,] |\t)(?=\(?(?:[a-z]|[ivx]+)[.)]\s+\S)", text, flags=re.IGNORECASE)
        return [
            (marker, first),
            *(split_marker(other, marker.ordinal + index) for index, other in enumerate(others)),
        ]
    line = Line(0, f"{marker.ordinal}. {text}" if marker.ordinal else text)
    try:
        answers = parse_key_lines([line], LABEL_STYLES[0], [])
    except LessonParseError:
        answers = []
    return [
        (Marker(f"{answer.label}.", MarkerType.NUMBER, int(answer.label)), answer.text)
        for answer in answers
        if answer.label.isdigit()
    ] or [(marker, text)]
