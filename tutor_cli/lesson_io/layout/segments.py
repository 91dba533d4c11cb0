"""Segmentation of blocks into the units that are labelled: lines, with wrapped lines joined."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import groupby

from tutor_cli.lesson_io.blocks import Block, BlockType, EmphasisType
from tutor_cli.lesson_io.layout.markers import Marker, MarkerType, split_marker
from tutor_cli.lesson_io.worksheet.line_scanner import join_wrapped_lines
from tutor_cli.text.sanitization import sanitize_line

SENTENCE_END_PATTERN = re.compile(r"[.!?…][\"'”’)]{0,3}$")
FIELD_PATTERN = re.compile(r"[A-Z][\w.'’]{0,15}(?: [\w.'’()]{1,15}){0,2}\s?:(?:\s|$)")

_MIN_WRAP_WIDTH = 45  # in characters
_MAX_WRAP_WIDTH = 135
_MAX_ROW_CHARACTERS = 600  # a longer table row is page layout, not a record
_WIDE_SPACE_PATTERN = re.compile(r"\s{2,}|\t")
_ANSWER_SPACE_PATTERN = re.compile(r"[\s_.…]*[_.…]{3}[\s_.…]*")
_FINAL_GAP_PATTERN = re.compile(r"_+\.")
_DECORATION_PATTERN = re.compile(r"[-=*~–—✂+|·^#\s]+")
_DEFINITION_PATTERN = re.compile(r"\w+(?: \w+)?(?::| [-–—=]) ")
_BANNER_PATTERN = re.compile(r"(?:[-=*~#] ?){3,}+\s*(\w.{0,80}?)\s*(?: ?[-=*~#]){3,}")
_MARGIN_NUMBER_PATTERN = re.compile(r"^\d{0,2}[05]\t|\t\(?\d{0,2}[05]\)?$")
_FULL_WIDTH_TO_ASCII = str.maketrans(
    {"（": "(", "）": ")", "．": ". ", "：": ":", "？": "?", "【": "", "】": ": "}
)
_COLUMN_PATTERNS = {
    "question": re.compile(r"questions?|statements?|prompt", re.IGNORECASE),
    "answer": re.compile(
        r"(?:correct |model |expected |suggested )?answers?(?: key)?|key|correct", re.IGNORECASE
    ),
    "ignored": re.compile(r"marks?|points?|score|type|skill", re.IGNORECASE),
    "option": re.compile(r"(?:option |choice )?[A-F]|options|choices", re.IGNORECASE),
}


@dataclass(frozen=True)
class Segment:
    """A line of a block, with the lines that it wraps onto, or a row of a table."""

    lines: tuple[str, ...]  # without the marker; a tab stands for any wide space
    block: Block
    block_index: int
    line_index: int = 0  # in `block.text`
    marker: Marker = field(default_factory=Marker)
    indent: int = 0
    emphasized_spans: tuple[str, ...] = ()  # bold, underlined or highlighted
    has_answer_space: bool = False  # whether a line to write on follows
    follows_rule: bool = False
    is_in_key_file: bool = False

    @cached_property
    def text(self) -> str:
        return reduce(join_wrapped_lines, self.lines)

    @property
    def full_text(self) -> str:
        """`text` with its marker."""
        return f"{self.marker.text} {self.text}".strip()

    @property
    def is_heading(self) -> bool:
        return self.block.type is BlockType.HEADING

    @property
    def location(self) -> str:
        unit, _, number = self.block.location.partition(" ")
        if unit == "line" and number.isdigit():
            return f"line {int(number) + self.line_index}"
        return self.block.location


def segment_blocks(blocks: Sequence[Block], *, is_key_file: bool = False) -> list[Segment]:
    """Return the segments of `blocks`. Rules and lines to write on become attributes of their neighbours."""
    segments: list[Segment] = []
    follows_rule = False
    previous_letter = 0
    for lines in _iter_line_groups(blocks):
        width = max((len(line.text) for line in lines), default=0)
        is_wrapped = any(_is_full(line.text, "", width) and line.text[-1].isalpha() for line in lines[:-1])
        previous_text = ""
        previous_indent = 0
        for line in lines:
            text = line.text
            if _ANSWER_SPACE_PATTERN.fullmatch(text[:300]) and not _FINAL_GAP_PATTERN.fullmatch(text):
                if segments:
                    segments[-1] = replace(segments[-1], has_answer_space=True)
                previous_text = ""
                continue
            if not text or _DECORATION_PATTERN.fullmatch(text):
                follows_rule = follows_rule or bool(text) or line.block.type is BlockType.RULE
                previous_text = ""
                continue
            marker, remainder = split_marker(text, previous_letter)
            starts_paragraph = (
                line.indent > previous_indent + 1
                and bool(previous_text)
                and not segments[-1].marker.text
                and bool(SENTENCE_END_PATTERN.search(previous_text[-5:]))
            )
            if (
                previous_text
                and not starts_paragraph
                and _is_continuation(previous_text, text, marker, width, is_wrapped=is_wrapped)
            ):
                segments[-1] = _append_line(segments[-1], line, text)
            elif (
                segments and not segments[-1].lines[0] and not marker.text and len(segments[-1].lines) == 1
            ):  # a marker on a line of its own
                segments[-1] = replace(line, marker=segments[-1].marker, is_in_key_file=is_key_file)
            else:
                segments.append(
                    replace(
                        line,
                        lines=(remainder,),
                        marker=marker,
                        follows_rule=follows_rule,
                        is_in_key_file=is_key_file,
                    )
                )
                if marker.type is MarkerType.LETTER:
                    previous_letter = marker.ordinal
            previous_text, previous_indent = text, line.indent
            follows_rule = False
    return _mark_bare_letters(segments)


def _append_line(segment: Segment, line: Segment, text: str) -> Segment:
    lines = (*segment.lines, text)
    if len(lines) > 200:  # keeps the time linear
        lines = (" ".join(lines),)
    return replace(
        segment, lines=lines, emphasized_spans=segment.emphasized_spans[:50] + line.emphasized_spans
    )


def _is_full(line: str, next_word: str, width: int) -> bool:
    """Return whether `next_word` would not fit on `line` in a text that is wrapped at `width`."""
    return _MIN_WRAP_WIDTH <= len(line) <= _MAX_WRAP_WIDTH and len(line) + len(next_word) >= 0.85 * width


def _is_continuation(previous: str, text: str, marker: Marker, width: int, *, is_wrapped: bool) -> bool:
    """Return whether the line `text` is the wrapped remainder of the line `previous`."""
    if (marker.text and not marker.is_bare) or FIELD_PATTERN.match(text):
        return False
    if _FINAL_GAP_PATTERN.fullmatch(text):
        return True
    is_full = _is_full(previous, text.split()[0], width)
    if SENTENCE_END_PATTERN.search(previous[-5:]) or previous.endswith((":", "_", "]", ")")):
        is_full = is_full and len(previous) + len(text.split()[0]) >= 0.94 * width
        return is_full and not marker.text and (is_wrapped or text[0].islower())
    if marker.text:
        return is_full and is_wrapped and not previous[0].isdigit()
    is_definition = all(_DEFINITION_PATTERN.match(line) for line in (previous, text))
    return not is_definition and (
        is_full or (text[0].islower() and len(previous) >= max(30, min(0.6 * width, 60)))
    )


def _mark_bare_letters(segments: list[Segment]) -> list[Segment]:
    """Return `segments` with markers for consecutive unpunctuated options: "A cat", "B dog", "C hen"."""
    for start in range(len(segments)):
        count = 0
        for letter, segment in zip("ABCDEFGH", segments[start : start + 8], strict=False):
            if segment.marker.text or not segment.lines[0].startswith(f"{letter} "):
                break
            count += 1
        if count < 3:
            continue
        for ordinal, segment in enumerate(segments[start : start + count], 1):
            marker = Marker(f"{segment.lines[0][0]}.", MarkerType.LETTER, ordinal)
            lines = (segment.lines[0][2:], *segment.lines[1:])
            segments[start + ordinal - 1] = replace(segment, marker=marker, lines=lines)
    return segments


def _iter_line_groups(blocks: Sequence[Block]) -> Iterator[list[Segment]]:
    """Yield the physical lines of each block, and each table row whose cells form a record."""
    columns: dict[int, str] = {}
    for row, members in groupby(enumerate(blocks), lambda entry: entry[1].cell and entry[1].cell[:2]):
        groups = [_split_lines(block, index) for index, block in members]
        if not row:
            yield from groups
            continue
        cells: dict[int, list[Segment]] = {}
        for line in (line for group in groups for line in group if line.text):
            cells.setdefault(line.block.cell.column if line.block.cell else 0, []).append(line)
        if not row[1]:
            columns = _parse_header(cells)
            if columns:
                continue
        is_short = sum(len(line.text) for cell in cells.values() for line in cell) <= _MAX_ROW_CHARACTERS
        if columns or (len(cells) > 1 and (is_short or len(next(iter(cells.values()))[0].text) < 20)):
            yield from ([line] for line in _format_row(cells, columns))
        else:
            yield from groups


def _parse_header(cells: dict[int, list[Segment]]) -> dict[int, str]:
    """Return the role or question number of each column, if `cells` is the header of a table of questions."""
    columns = {
        column: role
        for column, cell in cells.items()
        for role, pattern in _COLUMN_PATTERNS.items()
        if pattern.fullmatch(cell[0].text)
    }
    numbers = {column: cell[0].text for column, cell in cells.items() if cell[0].text.isdigit()}
    if len(numbers) > 2 and len(numbers) == len(cells) - 1 and "question" in columns.values():
        return dict.fromkeys(columns, "ignored") | numbers  # a key with one column for each question
    is_header = len(cells) > 1 and {"question", "answer"} & set(columns.values())
    return columns if is_header and all(len(cell[0].text) < 25 for cell in cells.values()) else {}


def _format_row(cells: dict[int, list[Segment]], columns: dict[int, str]) -> list[Segment]:
    """Return the `cells` of a row as lines. Adjacent cells share a line, except for options and answers."""
    lines: list[Segment] = []
    is_line_open = False
    for column, (first, *others) in cells.items():
        role = columns.get(column)
        if role == "ignored":
            continue
        has_question = bool(lines) and len(lines[0].text) > 5
        if role and role.isdigit():
            lines.append(replace(first, lines=(f"{role}. {first.text}",)))
        elif role == "answer" and has_question:
            lines.append(replace(first, lines=(f"Answer: {first.text}",)))
        elif role == "option" and not split_marker(first.text)[0].text:
            lines.append(replace(first, lines=(f"- {first.text}",)))
        elif is_line_open and role != "option":
            spans = lines[-1].emphasized_spans + first.emphasized_spans
            lines[-1] = replace(lines[-1], lines=(f"{lines[-1].text}\t{first.text}",), emphasized_spans=spans)
        else:
            lines.append(first)
        lines += others
        is_line_open = not others
    return lines


def _split_lines(block: Block, block_index: int) -> list[Segment]:
    """Return one segment for each line of `block`, with its marker still in its text."""
    if block.type is BlockType.PICTURE:
        return []
    raw_lines = block.text.split("\n")
    spans = sorted((span.start, span.end) for span in block.emphasis if span.type is not EmphasisType.ITALIC)
    spans.reverse()
    lines = []
    start = 0
    for line_index, raw_line in enumerate(raw_lines):
        end = start + len(raw_line)
        emphasized_spans = []
        while spans and spans[-1][0] < end:
            span_start, span_end = spans.pop()
            emphasized_spans.append(sanitize_line(block.text[max(start, span_start) : min(end, span_end)]))
            if span_end > end + 1:
                spans.append((end + 1, span_end))
        parts = _WIDE_SPACE_PATTERN.split(raw_line.translate(_FULL_WIDTH_TO_ASCII).strip())
        text = "\t".join(filter(None, map(sanitize_line, parts)))
        if len(raw_lines) > 2 and len(text) > 15 and not text.endswith("?"):
            text = (
                _MARGIN_NUMBER_PATTERN.sub("", text) if not _has_bare_numbers(raw_lines, line_index) else text
            )
        if not line_index and (block.marker or block.type is BlockType.LIST_ITEM):
            text = f"{block.marker if re.search(r'[^\W_]|[☐☑☒]', block.marker) else '-'} {text}".strip()
        indent = len(raw_line) - len(raw_line.lstrip())
        line_block = block
        if banner := _BANNER_PATTERN.fullmatch(text):
            text, line_block = banner[1], replace(block, type=BlockType.HEADING, level=2)
        lines.append(
            Segment(
                (text,),
                line_block,
                block_index,
                line_index,
                indent=indent,
                emphasized_spans=tuple(emphasized_spans),
            )
        )
        start = end + 1
    return lines


def _has_bare_numbers(raw_lines: list[str], index: int) -> bool:
    """Return whether a line near `raw_lines[index]` starts with a number that is not a multiple of 5."""
    return any(
        re.match(r"\s*\d?[1-46-9]\s\s*[A-Z]", line) for line in raw_lines[max(0, index - 4) : index + 5]
    )
