"""Joining of a passage's segments into paragraphs. Verse and plays keep their line breaks."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from tutor_cli.lesson_io.layout.markers import MarkerType
from tutor_cli.lesson_io.layout.segments import FIELD_PATTERN, SENTENCE_END_PATTERN, Segment
from tutor_cli.lesson_io.worksheet.line_scanner import join_wrapped_lines

_MAX_VERSE_CHARACTERS = 62  # the median length of a line


def build_paragraphs(segments: Sequence[Segment]) -> list[str]:
    """Return the paragraphs of `segments`, without their numbers if those count from 1."""
    if _is_verse(segments):
        return _build_stanzas(segments)
    ordinals = [segment.marker.ordinal for segment in segments if segment.marker.type is MarkerType.NUMBER]
    is_numbered = (
        bool(segments) and segments[0].marker.ordinal == 1 and ordinals == list(range(1, len(ordinals) + 1))
    )
    has_margin_numbers = len(ordinals) > 1 and all(
        0 < second - first <= 20 for first, second in pairwise(ordinals)
    )
    paragraphs: list[list[str]] = []
    for previous, segment in zip([None, *segments], segments, strict=False):
        is_number_dropped = is_numbered or (has_margin_numbers and segment.marker.is_bare)
        text = (
            segment.text
            if is_number_dropped and segment.marker.type is MarkerType.NUMBER
            else segment.full_text
        )
        if previous and _is_same_paragraph(previous, segment):
            paragraphs[-1][-1:] = join_wrapped_lines(paragraphs[-1][-1], text).rsplit(" ", 1)
        elif (
            previous
            and segment.line_index
            and FIELD_PATTERN.match(text)
            and FIELD_PATTERN.match(previous.full_text)
        ):
            paragraphs[-1][-1] += f"\n{text}"
        else:
            paragraphs.append([text])
    return [" ".join(parts) for parts in paragraphs]


def _is_same_paragraph(previous: Segment, segment: Segment) -> bool:
    """Return whether `segment` continues `previous`, as it does after a page break."""
    if previous.is_heading or segment.is_heading or FIELD_PATTERN.match(segment.text):
        return False
    if segment.marker.text and not segment.marker.is_bare:
        return False
    last_line = previous.lines[-1]
    if SENTENCE_END_PATTERN.search(last_line[-5:]) or last_line.endswith(":"):
        return False
    return segment.text[:1].islower() or (len(last_line) > 50 and segment.block.cell is None)


def _is_verse(segments: Sequence[Segment]) -> bool:
    """Return whether the lines of `segments` are short, and broken by the author instead of by a margin."""
    lines = [line for segment in segments if not segment.is_heading for line in segment.lines if line]
    if len(lines) < 4 or median(map(len, lines)) > _MAX_VERSE_CHARACTERS:
        return False
    width = max(map(len, lines))
    breaks = [
        (line, next_line) for line, next_line in pairwise(lines) if not SENTENCE_END_PATTERN.search(line[-5:])
    ]
    deliberate_count = sum(
        next_line[0].isupper() or len(line) + len(next_line.split()[0]) < 0.8 * min(width, 80)
        for line, next_line in breaks
    )
    return width < 110 and len(breaks) >= 0.3 * len(lines) and deliberate_count > 0.55 * len(breaks)


def _build_stanzas(segments: Sequence[Segment]) -> list[str]:
    has_stanza_blocks = any(segment.line_index or len(segment.lines) > 1 for segment in segments)
    stanzas: list[list[str]] = []
    for previous, segment in zip([None, *segments], segments, strict=False):
        is_adjacent = previous and segment.line_index == previous.line_index + len(previous.lines)
        if not previous or (has_stanza_blocks and not is_adjacent):
            stanzas.append([])
        marker = "" if re.fullmatch(r"\d*[05]", segment.marker.text) else segment.marker.text
        stanzas[-1] += [f"{marker} {segment.lines[0]}".strip(), *segment.lines[1:]]
    return ["\n".join(lines) for lines in stanzas]
