"""Reading of a PowerPoint presentation as blocks. Hidden slides and speaker notes are left out."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, count

from pptx import Presentation

from tutor_cli.domain.lesson_factory import check_limit
from tutor_cli.lesson_io.archive import build_archive, read_members
from tutor_cli.lesson_io.blocks import Block, BlockType, EmphasisType, TablePosition
from tutor_cli.lesson_io.importers.equations import format_equation
from tutor_cli.lesson_io.importers.list_markers import format_list_number, parse_list_number
from tutor_cli.lesson_io.importers.spans import BULLET, MAX_BLOCKS, Script, Span, fill_block
from tutor_cli.lesson_io.importers.symbol_fonts import decode_symbols
from tutor_cli.lesson_io.importers.xml_tree import MAX_XML_TAGS, Element, get_attribute, get_name
from tutor_cli.lesson_io.reader_errors import translate_reader_errors

MAX_SLIDES = 500

type _Position = tuple[int, int]  # top and left, in English Metric Units

_HEADING_LEVELS = {"ctrTitle": 1, "title": 2}
_MARGIN_PLACEHOLDERS = frozenset({"sldNum", "ftr", "hdr", "dt"})
_ROW_HEIGHT = 182_880  # a fifth of an inch; shapes whose tops are this close are read from left to right
_NUMBER_STYLES = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_MARKER_TEMPLATES = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}"}
_TRUE_VALUES = ("1", "true")


def read_pptx_blocks(data: bytes, notes: list[str]) -> list[Block]:
    """Return the slides of the .pptx file `data`, and append to `notes` a warning for each hidden one."""
    members = read_members(data)
    check_limit(sum(content.count(b"<") for content in members.values()), MAX_XML_TAGS, "tags")
    archive = build_archive(members)
    with translate_reader_errors():
        slides = Presentation(archive).slides
        check_limit(len(slides), MAX_SLIDES, "slides")
        roots = [slide.element for slide in slides]
    for element_count in accumulate(len(list(root.iter("{*}p", "{*}sp"))) for root in roots):
        check_limit(element_count, MAX_BLOCKS, "paragraphs and shapes")
    blocks: list[Block] = []
    table_indexes = count()
    for number, slide in enumerate(slides, 1):
        if slide.element.get("show") in ("0", "false"):
            notes.append(f"The hidden slide {number} was not used.")
            continue
        with translate_reader_errors():  # a placeholder inherits its position from the layout
            positions = {shape.element: (shape.top or 0, shape.left or 0) for shape in slide.shapes}
        for tree in slide.element.iterfind("{*}cSld/{*}spTree"):
            for shape in _sort_shapes(tree, positions):
                blocks += _read_shape(shape, Block("", f"slide {number}"), table_indexes)
    return blocks


def _get_placeholder_type(shape: Element) -> str:
    return get_attribute(shape.find("*/{*}nvPr/{*}ph"), "type")


def _sort_shapes(group: Element, positions: dict[Element, _Position]) -> Iterator[Element]:
    """Yield the visible shapes of `group`: the title, and then the others from top to bottom."""

    def get_sort_key(shape: Element) -> tuple[bool, int, int]:
        offset = shape.find(".//{*}off")
        coordinates = [re.fullmatch(r"-?[0-9]{1,15}", get_attribute(offset, axis)) for axis in "yx"]
        top, left = positions.get(shape) or [int(match[0]) if match else 0 for match in coordinates]
        return _get_placeholder_type(shape) not in _HEADING_LEVELS, round(top / _ROW_HEIGHT), left

    for shape in sorted(group.iterfind("*"), key=get_sort_key):
        if get_attribute(shape.find("*/{*}cNvPr"), "hidden") in _TRUE_VALUES:
            continue
        if get_name(shape) == "grpSp":
            yield from _sort_shapes(shape, positions)
        elif get_name(shape) == "AlternateContent":  # each child is a version of the same shape
            for version in shape[:1]:
                yield from _sort_shapes(version, positions)
        elif _get_placeholder_type(shape) not in _MARGIN_PLACEHOLDERS:
            yield shape


def _read_shape(shape: Element, template: Block, table_indexes: Iterator[int]) -> Iterator[Block]:
    if get_name(shape) == "pic":
        description = " ".join(get_attribute(shape.find("*/{*}cNvPr"), "descr").split())
        yield replace(template, text=description, type=BlockType.PICTURE)
    if level := _HEADING_LEVELS.get(_get_placeholder_type(shape)):
        template = replace(template, type=BlockType.HEADING, level=level)
    yield from _read_text_body(shape, template)
    for table in shape.iter("{*}tbl"):
        table_index = next(table_indexes)
        for row_index, row in enumerate(table.iterfind("{*}tr")):
            for column_index, cell in enumerate(row.iterfind("{*}tc")):
                position = TablePosition(table_index, row_index, column_index)
                yield from _read_text_body(cell, replace(template, cell=position))


def _read_text_body(parent: Element, template: Block) -> Iterator[Block]:
    counters: dict[
        int, tuple[tuple[str, int], int]
    ] = {}  # the scheme and start, and the last number, by level
    for paragraph in parent.iterfind("{*}txBody/{*}p"):
        for block in fill_block(template, map(_read_span, paragraph)):
            level = parse_list_number(get_attribute(paragraph.find("{*}pPr"), "lvl"), 0)
            previous_sequence, previous_number = counters.get(level, (None, 0))
            counters = {
                outer_level: counter for outer_level, counter in counters.items() if outer_level < level
            }
            marker = "" if paragraph.find("{*}pPr/{*}buChar") is None else BULLET
            if (numbering := paragraph.find("{*}pPr/{*}buAutoNum")) is not None:
                sequence = (numbering.get("type", ""), parse_list_number(numbering.get("startAt"), 1))
                number = previous_number + 1 if sequence == previous_sequence else sequence[1]
                counters[level] = (sequence, number)
                marker = _format_marker(number, sequence[0])
            if marker and block.type is BlockType.PARAGRAPH:
                block = replace(block, type=BlockType.LIST_ITEM, marker=marker, level=level)
            yield block


def _format_marker(number: int, scheme: str) -> str:
    """Return `number` in `scheme`, which is a name such as "alphaLcParenR"."""
    style = next((style for prefix, style in _NUMBER_STYLES.items() if scheme.startswith(prefix)), "1")
    template = next(
        (template for suffix, template in _MARKER_TEMPLATES.items() if scheme.endswith(suffix)), "{}."
    )
    return template.format(format_list_number(number, style))


def _read_span(element: Element) -> Span:
    if get_name(element) == "br":
        return Span("\n")
    if get_name(element) == "m":
        return Span(format_equation(element))
    properties = element.find("{*}rPr")
    if get_attribute(properties, "strike") not in ("", "noStrike"):
        return Span("")
    highlight = element.find("{*}rPr/{*}highlight/*")
    flags = {
        EmphasisType.BOLD: get_attribute(properties, "b") in _TRUE_VALUES,
        EmphasisType.ITALIC: get_attribute(properties, "i") in _TRUE_VALUES,
        EmphasisType.UNDERLINE: get_attribute(properties, "u") not in ("", "none"),
        EmphasisType.HIGHLIGHT: get_attribute(highlight, "val").upper() not in ("", "FFFFFF"),
    }
    baseline = get_attribute(properties, "baseline")
    script = Script.BASELINE
    if baseline.strip("0%"):
        script = Script.SUBSCRIPT if baseline.startswith("-") else Script.SUPERSCRIPT
    text = decode_symbols(
        element.findtext("{*}t") or "", get_attribute(element.find("{*}rPr/{*}latin"), "typeface")
    )
    # The symbol font applies to private-use characters only.
    symbol_font = get_attribute(element.find("{*}rPr/{*}sym"), "typeface")
    text = re.sub("[\uf000-\uf0ff]", lambda match: decode_symbols(match[0], symbol_font), text)
    return Span(text, frozenset(kind for kind, is_set in flags.items() if is_set), script)
