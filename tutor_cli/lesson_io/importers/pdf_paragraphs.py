"""Joining of a PDF's lines into blocks."""

import re
import statistics
from collections import defaultdict
from itertools import pairwise

from tutor_cli.lesson_io.blocks import Block, BlockType
from tutor_cli.lesson_io.importers.pdf_lines import LABEL_PATTERN, Line
from tutor_cli.lesson_io.importers.spans import Span, fill_block
from tutor_cli.lesson_io.worksheet.line_scanner import join_wrapped_lines

_SENTENCE_END_PATTERN = re.compile(r"[.!?:_][\"'”’)]*$")
_PAGE_NUMBER_PATTERN = re.compile(
    r"\W*\d+(?:\s*(?:/|of)\s*\d+)?\W*|.*\b[Pp] ?a ?g ?e \d+.*|\d+\W+P ?a ?g ?e\b.*"
)
_FIELD_PATTERN = re.compile(r"[A-Z][\w ]{0,14}:\s")  # such as "Answer: " or a speaker's name
# A numbered line, or a line to write on.
_HARD_START_PATTERN = re.compile(r"\d{1,4}\t|[_.…-]{3}")
# A line number or a score in the right margin, or the end of a line to write on.
_HARD_END_PATTERN = re.compile(r"\S{5}.*\t.{1,12}$|^[_.…\s]+$")
_HEADER_FRACTION = 0.14  # of the page height; text that repeats this close to an edge is a header or footer
_MIN_PROSE_CHARACTERS = 60  # a longer line that stops in the middle of a sentence is not verse
_SOFT_HYPHEN = "\xad"
_HEADING_SIZE_INCREASE = 1.5  # in points
_MAX_HEADING_WORDS = 20
_NEIGHBOUR_COUNT = 6  # the lines on each side that show the width of a line's column
_MIN_COLUMN_WIDTH = 8  # in multiples of the font size
_MIN_FULL_WIDTH = 0.62  # of the page width; a narrower line may be verse


def build_blocks(lines: list[Line]) -> list[Block]:
    """Return the paragraphs and headings of `lines`, without page numbers, running headers and footers."""
    body_size = statistics.median(line.size for line in lines for _ in range(len(line.text) // 10 + 1))
    lines = _remove_headers_and_footers(lines, body_size)
    line_spacing = _measure_line_spacing(lines)
    groups: list[tuple[Line, list[Span]]] = []
    for index, line in enumerate(lines):
        is_wrapped = index > 0 and _is_wrapped(lines, index)
        if index == 0 or _starts_paragraph(lines, index, line_spacing, is_wrapped):
            groups.append((line, list(line.spans)))
            continue
        previous, spans = lines[index - 1], groups[-1][1]
        if previous.text.endswith(_SOFT_HYPHEN):
            spans.pop()
        elif not is_wrapped:
            spans.append(Span("\n"))
        elif (joined := join_wrapped_lines(previous.text, line.text)) == previous.text[:-1] + line.text:
            spans.pop()  # each span is one character, and this one is the hyphen
        elif joined != previous.text + line.text:
            spans.append(Span(" "))
        spans += line.spans
    heading_sizes = sorted(
        {round(line.size) for line, _ in groups if line.size > body_size + _HEADING_SIZE_INCREASE},
        reverse=True,
    )
    blocks = []
    for line, spans in groups:
        template = Block("", f"page {line.page}")
        word_count = len("".join(span.text for span in spans).split())
        if round(line.size) in heading_sizes and word_count <= _MAX_HEADING_WORDS:
            level = heading_sizes.index(round(line.size)) + 1
            template = Block("", template.location, BlockType.HEADING, level=min(level, 6))
        blocks += fill_block(template, spans)
    return blocks


def _get_repetition_key(line: Line) -> tuple[str, int]:
    """Return the text with digits masked, and the vertical position, which a header repeats on each page."""
    return re.sub(r"\d+", "0", line.text), round(line.y / 4)


def _remove_headers_and_footers(lines: list[Line], body_size: float) -> list[Line]:
    repeating_pages: dict[tuple[str, int], set[int]] = defaultdict(set)
    for line in lines:
        repeating_pages[_get_repetition_key(line)].add(line.page)
    page_count = len({line.page for line in lines})

    def is_header_or_footer(line: Line) -> bool:
        is_page_number = bool(_PAGE_NUMBER_PATTERN.fullmatch(line.text))
        if LABEL_PATTERN.match(line.text) and not re.fullmatch(r"-\s*\d+\s*-", line.text):
            return False
        repetition_count = len(repeating_pages[_get_repetition_key(line)])
        is_small = line.size < body_size - 0.4
        if line.in_margin:
            return repetition_count > 1 or is_small or is_page_number
        # Further in, a repeated line may be a heading such as "Passage 2".
        is_running = repetition_count > max(1, page_count / 2) and line.edge_distance < _HEADER_FRACTION
        is_on_every_page = repetition_count == page_count and not re.search(r"\d", line.text)
        return (
            is_running
            and (is_small or is_page_number or is_on_every_page)
            and not _FIELD_PATTERN.match(line.text)
        )

    return [line for line in lines if not is_header_or_footer(line)] or lines


def _measure_line_spacing(lines: list[Line]) -> float:
    """Return the usual distance between the lines of a paragraph, in multiples of the font size."""
    distances = [
        (upper.y - lower.y) / upper.size
        for upper, lower in pairwise(lines)
        if upper.page == lower.page
        and 0 < upper.y - lower.y < 3 * upper.size
        and len(upper.text) > 20
        and upper.text[-1] not in ".?!_"
    ]
    return statistics.median_low(distances or [1.3])


def _is_full(line: Line, following: Line, right_edge: float) -> bool:
    """Return whether the first word of `following` would not have fitted at the end of `line`."""
    return line.right + following.first_word_width + line.size > right_edge


def _is_wrapped(lines: list[Line], index: int) -> bool:
    """Return whether `lines[index]` follows a soft line wrap, as opposed to a hard line break."""
    previous, line = lines[index - 1], lines[index]
    if any(pattern.match(line.text) for pattern in (LABEL_PATTERN, _FIELD_PATTERN, _HARD_START_PATTERN)):
        return False
    if _HARD_END_PATTERN.search(previous.text[-200:]):
        return False
    ends_sentence = bool(_SENTENCE_END_PATTERN.search(previous.text))
    if ends_sentence and previous.spans[-1].emphasis != line.spans[0].emphasis == line.spans[-1].emphasis:
        return False
    is_mid_sentence = line.text[0].islower() and not ends_sentence
    is_wide = previous.right - previous.left > _MIN_FULL_WIDTH * previous.page_width
    if is_mid_sentence and (is_wide or len(previous.text) > _MIN_PROSE_CHARACTERS):
        return True
    neighbours = lines[max(index - _NEIGHBOUR_COUNT, 0) : index + _NEIGHBOUR_COUNT]
    if is_wide:
        return _is_full(previous, line, max(other.right for other in neighbours))
    return _is_narrow_prose(previous, line, neighbours)


def _is_narrow_prose(previous: Line, line: Line, neighbours: list[Line]) -> bool:
    """Return whether `previous` wraps to `line` in a narrow column, where nearly every line is full."""
    width = previous.right - previous.left
    if width < _MIN_COLUMN_WIDTH * previous.size:
        return False
    pairs = [
        (upper, lower)
        for upper, lower in pairwise(neighbours)
        if abs(upper.left - previous.left) < 3 * previous.size
        and upper.right - upper.left < 1.5 * width
        and not _SENTENCE_END_PATTERN.search(upper.text)
        and not LABEL_PATTERN.match(lower.text)
        and abs(upper.size - previous.size) < 1
    ]
    right_edge = max([previous.right, *(upper.right for upper, _ in pairs)])
    full_count = sum(_is_full(upper, lower, right_edge) for upper, lower in pairs)
    lower_case_count = sum(lower.text[0].islower() and upper.text[-1] not in ",;" for upper, lower in pairs)
    is_prose = full_count >= 0.75 * len(pairs) and lower_case_count >= max(1, 0.5 * len(pairs))
    return is_prose and _is_full(previous, line, right_edge)


def _starts_paragraph(lines: list[Line], index: int, line_spacing: float, is_wrapped: bool) -> bool:
    previous, line = lines[index - 1], lines[index]
    if abs(previous.size - line.size) > 1:
        return True
    ends_sentence = bool(_SENTENCE_END_PATTERN.search(previous.text))
    is_indented = (
        index + 1 < len(lines)
        and line.left > lines[index + 1].left + 0.8 * line.size
        and lines[index + 1].y < line.y
        and _is_wrapped(lines, index + 1)
    )
    if previous.page != line.page or previous.y <= line.y:  # a new column or page
        if line.text[0].islower() and not ends_sentence and not LABEL_PATTERN.match(line.text):
            return False
        return not is_wrapped or (ends_sentence and is_indented)
    distance = (previous.y - line.y) / line.size
    if is_wrapped and not ends_sentence and line.text[0].islower():
        return distance > 2 * line_spacing
    if distance > 1.2 * line_spacing:
        return True
    if ends_sentence and is_indented and line.left > previous.left + 0.8 * line.size:
        return True
    # The short last line of wrapped prose ends its paragraph.
    is_short = previous.right < lines[index - 2].right - line.first_word_width - line.size
    return not is_wrapped and ends_sentence and is_short and index > 1 and _is_wrapped(lines, index - 1)
