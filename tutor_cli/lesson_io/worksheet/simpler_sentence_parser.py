"""Parsing of the section that holds the author's simpler wordings of passage sentences."""

import re

from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.worksheet.line_scanner import (
    SIMPLER_FIELD,
    SIMPLER_PATTERN,
    Line,
    join_wrapped_lines,
    unescape_text,
)

_HEADING_TEXT = "simpler sentences"
_SENTENCE_PATTERN = re.compile(r"(?:[-*+•]\s+)?sentence\s*:\s*(.*)", re.IGNORECASE)


def extract_simpler_sentences(lines: list[Line]) -> tuple[list[Line], list[tuple[str, str]]]:
    """Return `lines` without their "Simpler sentences" sections, and each sentence with its wording.

    A section ends at the next heading. One that has no simpler wording is ordinary text, such as a
    grammar exercise with the same heading.
    """
    sections: list[list[Line]] = [[]]
    for line in lines:
        if line.heading_level:
            sections.append([])
        sections[-1].append(line)
    remaining_lines: list[Line] = []
    pairs: list[tuple[str, str]] = []
    for section in filter(None, sections):
        heading, *body = section
        has_heading = heading.heading_level and heading.text.lower() == _HEADING_TEXT
        if has_heading and any(SIMPLER_PATTERN.fullmatch(line.text) for line in body):
            pairs += _parse_pairs(body)
        else:
            remaining_lines += section
    return remaining_lines, pairs


def _parse_pairs(lines: list[Line]) -> list[tuple[str, str]]:
    """Return the sentence and wording of each entry. Raise `LessonParseError` if an entry lacks either."""
    values: list[str] = []  # sentences at the even indexes, wordings at the odd indexes
    for line in lines:
        is_wording_expected = len(values) % 2 == 1
        sentence_match = _SENTENCE_PATTERN.fullmatch(line.text)
        wording_match = SIMPLER_PATTERN.fullmatch(line.text)
        if match := wording_match if is_wording_expected else sentence_match:
            values.append(match[1])
        elif values and not (line.starts_block or sentence_match or wording_match):
            values[-1] = join_wrapped_lines(values[-1], line.text)
        else:
            label = SIMPLER_FIELD.capitalize() if is_wording_expected else "Sentence"
            raise LessonParseError(f"expected a line that starts with '{label}:'", line.number)
    if len(values) % 2 == 1:
        raise LessonParseError(f"this sentence has no '{SIMPLER_FIELD.capitalize()}:' line", lines[-1].number)
    texts = [unescape_text(value) for value in values]
    return list(zip(texts[::2], texts[1::2], strict=True))
