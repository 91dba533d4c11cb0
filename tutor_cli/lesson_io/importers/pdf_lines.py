"""Grouping of the characters of a PDF page into lines, in reading order."""

import re
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from pdfminer.layout import LTChar, LTComponent, LTContainer, LTCurve, LTImage, LTPage

from tutor_cli.lesson_io.blocks import EmphasisType
from tutor_cli.lesson_io.importers.spans import BULLET, Script, Span
from tutor_cli.lesson_io.importers.symbol_fonts import decode_symbols

LABEL_PATTERN = re.compile(r"\(?(?:\d{1,3}|[A-Za-z]|[ivx]{1,4})[.)](?:\s|$)|[•●○◦▪■□☐☑☒✓*-]\s|Q\.?\s?\d")

_MARGIN_FRACTION = 0.085  # of the page height, at the top and at the bottom
_MAX_SLOPE = 0.1  # steeper text is a watermark or a marginal note
_MIN_WATERMARK_SIZE = 36
_MIN_WATERMARK_LIGHTNESS = 0.7
_MAX_DECORATIONS = 500  # more shapes on a page are a drawing
# Distances, in multiples of the font size.
_WORD_GAP = 0.15
_WIDE_GAP = 1.2
_MAX_JUSTIFIED_GAP = 2.5
_CELL_GAP = 0.7  # without a space character, in a line that has them
_MIN_COLUMN_WIDTH = 9

_MIN_COLUMN_ROWS = 2
_MAX_COLUMN_ROWS = 100
_MAX_COLUMNS = 4

type _Row = list[LTChar]


@dataclass(frozen=True)
class Line:
    page: int
    spans: tuple[Span, ...]
    text: str
    left: float
    right: float
    y: float  # of the baseline
    size: float
    first_word_width: float
    page_width: float
    edge_distance: float  # from the top or the bottom, as a fraction of the page height

    @property
    def in_margin(self) -> bool:
        return self.edge_distance < _MARGIN_FRACTION


def extract_lines(page: LTPage, page_number: int) -> list[Line]:
    """Return the lines of `page`, without watermarks."""
    items = list(_iter_leaves(page))
    characters = [item for item in items if isinstance(item, LTChar) and not _is_watermark(item)]
    shapes = [item for item in items if isinstance(item, LTCurve)]
    shapes = shapes if len(shapes) <= _MAX_DECORATIONS else []
    rows = _separate_columns(_group_rows(characters))
    lines = (_build_line(row, shapes, page, page_number) for row in rows)
    return [line for line in lines if line.text]


def has_picture(page: LTPage) -> bool:
    return any(isinstance(item, LTImage) for item in _iter_leaves(page))


def _iter_leaves(item: LTComponent) -> Iterator[LTComponent]:
    if isinstance(item, LTContainer):
        for child in item:
            yield from _iter_leaves(child)
    else:
        yield item


def _get_rgb(color: object) -> tuple[float, ...]:
    """Return a gray, RGB or CMYK `color` as RGB. A pattern is black."""
    values = color if isinstance(color, tuple | list) else [color]
    match [value for value in values if isinstance(value, int | float)]:
        case [gray]:
            return (gray,) * 3
        case [red, green, blue]:
            return red, green, blue
        case [cyan, magenta, yellow, black]:
            return tuple((1 - ink) * (1 - black) for ink in (cyan, magenta, yellow))
    return 0, 0, 0


def _is_watermark(character: LTChar) -> bool:
    """Return whether `character` is rotated, or large and pale. pdfminer's `upright` is true at 45 degrees."""
    horizontal, vertical, *_ = character.matrix
    if abs(vertical) > _MAX_SLOPE * horizontal:
        return True
    color = _get_rgb(character.graphicstate.ncolor)
    is_pale = min(color) >= _MIN_WATERMARK_LIGHTNESS and color != (1, 1, 1)
    return is_pale and character.size >= _MIN_WATERMARK_SIZE


def _get_baseline(character: LTChar) -> float:
    return character.y0 + 0.2 * character.size


def _is_visible(character: LTChar) -> bool:
    return bool(character.get_text().strip())


def _group_rows(characters: list[LTChar]) -> list[_Row]:
    """Group consecutive `characters` that share a baseline, and drop a character that overprints its twin."""
    rows: list[_Row] = []
    for character in characters:
        previous = rows[-1][-1] if rows else None
        if not previous or abs(character.y0 - previous.y0) > 0.6 * max(character.size, previous.size):
            rows.append([character])
        elif (
            character.get_text() != previous.get_text()
            or abs(character.x0 - previous.x0) > 0.3 * previous.width
        ):
            rows[-1].append(character)
    return [row for row in rows if any(map(_is_visible, row))]


def _find_wide_gaps(row: _Row) -> list[float]:
    """Return the left edge of each character of `row` that follows a wide gap."""
    return [
        character.x0
        for previous, character in pairwise(filter(_is_visible, row))
        if character.x0 - previous.x1 > _WIDE_GAP * character.size
    ]


def _separate_columns(rows: list[_Row], max_columns: int = _MAX_COLUMNS) -> list[_Row]:
    """Return `rows` in reading order, where columns of prose were drawn row by row."""
    ordered_rows: list[_Row] = []
    index = 0
    while index < len(rows):
        for gap_end in _find_wide_gaps(rows[index])[: max_columns - 1]:
            left_rows, right_rows, end_index = _split_at_gutter(rows, index, gap_end)
            if _is_prose_column(left_rows) and _is_prose_column(right_rows):
                ordered_rows += [*left_rows, *_separate_columns(right_rows, max_columns - 1)]
                index = end_index
                break
        else:
            ordered_rows.append(rows[index])
            index += 1
    return ordered_rows


def _split_at_gutter(
    rows: list[_Row], start_index: int, gap_end: float
) -> tuple[list[_Row], list[_Row], int]:
    """Return the left and right parts of the rows that do not cross a gutter, and the index after them."""
    size = rows[start_index][0].size
    gutter = gap_end - 0.5 * size
    left_rows: list[_Row] = []
    right_rows: list[_Row] = []
    index = start_index
    while index < min(len(rows), start_index + _MAX_COLUMN_ROWS):
        row = rows[index]
        distance = rows[index - 1][0].y0 - row[0].y0 if index > start_index else size
        crosses_gutter = any(
            _is_visible(character) and character.x0 < gutter < character.x1 + 0.5 * size for character in row
        )
        is_left_only = row[-1].x0 < gutter
        if crosses_gutter or not 0 < distance < (1.8 if is_left_only else 3.2) * size:
            break
        left_rows.append([character for character in row if character.x0 < gutter])
        right_rows.append([character for character in row if character.x0 >= gutter])
        index += 1
    return (
        [row for row in left_rows if any(map(_is_visible, row))],
        [row for row in right_rows if any(map(_is_visible, row))],
        index,
    )


def _is_prose_column(rows: list[_Row]) -> bool:
    """Return whether `rows` are wrapped sentences, as opposed to options or the cells of a table."""
    texts = ["".join(character.get_text() for character in row).strip() for row in rows]
    wrapped_count = sum(
        row[-1].x1 - row[0].x0 > _MIN_COLUMN_WIDTH * row[0].size
        and following[0].islower()
        and text[-1] not in ".?!_"
        for row, (text, following) in zip(rows, pairwise(texts), strict=False)
        if not LABEL_PATTERN.match(following)
    )
    return len(rows) >= _MIN_COLUMN_ROWS and wrapped_count >= 0.4 * (len(rows) - 1)


def _build_line(row: _Row, shapes: list[LTCurve], page: LTPage, page_number: int) -> Line:
    visible = list(filter(_is_visible, row))
    size = max(statistics.median_high(character.size for character in visible), 1)
    y = statistics.median(
        _get_baseline(character) for character in visible if character.size >= min(size, visible[0].size)
    )
    left, right = visible[0].x0, visible[-1].x1
    # A shape that is much wider than the text is a border or a background.
    decorations = [
        shape
        for shape in shapes
        if y - 0.6 * size < shape.y0 < y + 0.5 * size
        and left - 0.4 * size < shape.x0 < shape.x1 < right + 0.6 * size
    ]
    gaps = [(following.x0 - character.x1) / size for character, following in pairwise(visible)]
    word_gaps = [gap for gap in gaps if gap > _WORD_GAP]
    wide_gap = _WIDE_GAP
    if len(word_gaps) > 2:  # justification widens every gap equally
        wide_gap = min(max(_WIDE_GAP, 1.5 * statistics.median(word_gaps)), _MAX_JUSTIFIED_GAP)
    cell_gap = _CELL_GAP if len(visible) < len(row) else wide_gap
    spans: list[Span] = []
    first_word_end = None
    previous = visible[0]
    has_space = False
    for character in row:
        if not _is_visible(character):
            has_space = True
            continue
        gap = (character.x0 - previous.x1) / size
        if character is not previous and (has_space or gap > _WORD_GAP):
            spans.append(Span("\t" if gap > (wide_gap if has_space else cell_gap) else " "))
            first_word_end = first_word_end or previous.x1
        spans.append(_format_character(character, decorations, y, size))
        previous = character
        has_space = False
    return Line(
        page_number,
        tuple(spans),
        "".join(span.text for span in spans).strip(),
        left,
        right,
        y,
        size,
        (first_word_end or right) - left,
        page.width,
        min(y, page.height - y) / page.height if page.height > 0 else 0.5,
    )


def _format_character(character: LTChar, decorations: list[LTCurve], y: float, size: float) -> Span:
    """Return `character` as a span, which is empty if it is struck through. `y` and `size` are its line's."""
    font_name = str(character.fontname).lower()
    text = decode_symbols(re.sub(r"\(cid:\d+\)", BULLET, character.get_text()), font_name)
    emphasis = set()
    if "bold" in font_name:
        emphasis.add(EmphasisType.BOLD)
    if "italic" in font_name or "oblique" in font_name:
        emphasis.add(EmphasisType.ITALIC)
    center = (character.x0 + character.x1) / 2
    for shape in decorations:
        if not shape.x0 < center < shape.x1:
            continue
        if shape.height < 0.15 * size and shape.y0 > y + 0.15 * size:
            return Span("")
        if shape.height < 0.15 * size and shape.y0 > y - 0.3 * size:
            emphasis.add(EmphasisType.UNDERLINE)
        elif shape.fill and 0.7 * size < shape.height < 1.8 * size:
            color = _get_rgb(shape.non_stroking_color)
            if max(color) - min(color) > 0.2:
                emphasis.add(EmphasisType.HIGHLIGHT)
    rise = (_get_baseline(character) - y) / size
    script = Script.BASELINE
    if character.size < 0.9 * size and rise > 0.15:
        script = Script.SUPERSCRIPT
    elif character.size < 0.9 * size and rise < -0.1:
        script = Script.SUBSCRIPT
    return Span(text, frozenset(emphasis), script)
