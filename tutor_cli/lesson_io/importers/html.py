"""Reading of an HTML page's displayed content as blocks."""

import re
import warnings
from dataclasses import dataclass, replace
from itertools import count

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.element import NavigableString

from tutor_cli.domain.lesson_factory import check_limit
from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.blocks import Block, BlockType, EmphasisType, TablePosition
from tutor_cli.lesson_io.importers import html_styles
from tutor_cli.lesson_io.importers.equations import format_equation
from tutor_cli.lesson_io.importers.list_markers import format_list_number, parse_list_number
from tutor_cli.lesson_io.importers.spans import BULLET, Script, Span, fill_block
from tutor_cli.lesson_io.importers.symbol_fonts import decode_symbols
from tutor_cli.lesson_io.importers.xml_tree import parse_xml
from tutor_cli.lesson_io.reader_errors import translate_reader_errors

MAX_HTML_TAGS = 60_000
# Attributes through which a format that is rendered as HTML gives its own locations and list markers.
LOCATION_ATTRIBUTE = "data-tutor-location"
MARKER_ATTRIBUTE = "data-tutor-marker"

_MAX_DEPTH = 200
_MAX_CELL_SPAN = 64
_BLOCK_TAG_PATTERN = re.compile(
    r"address|article|aside|blockquote|body|caption|center|d[dlt]|details|div|fieldset|figcaption|figure|form"
    r"|h[1-6r]|header|legend|li|main|[ou]l|option|p|pre|section|summary|table|t[dhr]"
)
_DISCLOSURE_PATTERN = re.compile(r"(?i).{0,25}(?:(hint|clue)|answer|solution|reveal)\W*")


@dataclass(frozen=True)
class _Context:
    """What an element inherits from its ancestors."""

    template: Block
    emphasis: frozenset[EmphasisType] = frozenset()
    script: Script = Script.BASELINE
    font_name: str = ""
    is_preformatted: bool = False
    list_depth: int = 0
    depth: int = 0


def read_html_blocks(text: str) -> list[Block]:
    """Return the displayed content of the HTML `text`."""
    check_limit(text.count("<"), MAX_HTML_TAGS, "tags")
    with translate_reader_errors(), warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        page = BeautifulSoup(text, "lxml")
    reader = _PageReader()
    reader.read_element(html_styles.inline_style_sheets(page), _Context(Block("", "")))
    reader.flush_block(Block("", ""))
    return reader.blocks


class _PageReader:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._spans: list[Span] = []
        self._pictures: list[Block] = []
        self._follows_space = True
        self._item: tuple[str, int] | None = None  # the marker and level of a list item with no text yet
        self._field_label = ""  # "Answer:" or "Hint:", for the next block
        self._markers: dict[int, str] = {}  # by the id of an li element
        self._cells: dict[int, TablePosition] = {}  # by the id of a td or th element
        self._table_indexes = count()

    def flush_block(self, template: Block) -> None:
        """End the current block, which has the attributes of `template`."""
        spans, self._spans = self._spans, []
        self._follows_space = True
        template = replace(template, location=template.location or f"paragraph {len(self.blocks) + 1}")
        if text := "".join(span.text for span in spans).strip():
            if self._field_label and not text.startswith(self._field_label):
                spans.insert(0, Span(f"{self._field_label} "))
            block = template
            if self._item:
                block = replace(block, marker=self._item[0])
                if block.type is not BlockType.HEADING:
                    block = replace(block, type=BlockType.LIST_ITEM, level=self._item[1])
            self.blocks += fill_block(block, spans)
            self._item = None
            self._field_label = ""
        self.blocks += [replace(picture, location=template.location) for picture in self._pictures]
        self._pictures = []

    def read_element(self, tag: Tag, parent: _Context) -> None:
        if parent.depth > _MAX_DEPTH:
            raise LessonParseError("this page is nested too deeply; copy its text into a document")
        style = html_styles.get_style(tag)
        if html_styles.is_omitted(tag, style):
            return
        context = self._build_context(tag, style, parent)
        is_block = bool(_BLOCK_TAG_PATTERN.fullmatch(tag.name)) or style.get("display") == "block"
        if is_block:
            self.flush_block(parent.template)
        if self._open_element(tag, context):
            for child in tag.children:
                if isinstance(child, Tag):
                    self.read_element(child, context)
                elif type(child) is NavigableString:  # its subclasses are comments and declarations
                    self._add_text(child, context)
        if is_block:
            self.flush_block(context.template)
        if tag.name == "li":
            self._item = None
        elif tag.name == "details":
            self._field_label = ""

    def _build_context(self, tag: Tag, style: html_styles.Style, parent: _Context) -> _Context:
        template = parent.template
        if location := tag.get(LOCATION_ATTRIBUTE):
            template = replace(template, location=str(location))
        if re.fullmatch("h[1-6]", tag.name):
            template = replace(template, type=BlockType.HEADING, level=int(tag.name[1]))
        elif tag.name == "blockquote":
            template = replace(template, type=BlockType.QUOTATION)
        elif id(tag) in self._cells:
            template = replace(template, cell=self._cells[id(tag)])
        return _Context(
            template,
            html_styles.apply_emphasis(parent.emphasis, tag, style),
            html_styles.apply_script(parent.script, style),
            style.get("font-family", str(tag.get("face", parent.font_name))).split(",")[0],
            style["white-space"].startswith("pre") if "white-space" in style else parent.is_preformatted,
            parent.list_depth + (tag.name in ("ol", "ul")),
            parent.depth + 1,
        )

    def _open_element(self, tag: Tag, context: _Context) -> bool:
        """Handle the start of `tag`, and return whether its children are to be read."""
        template = context.template
        match tag.name:
            case "br":
                self._spans.append(Span("\n"))
            case "hr":
                location = template.location or f"paragraph {len(self.blocks) + 1}"
                self.blocks.append(Block("", location, BlockType.RULE, cell=template.cell))
            case "img":
                description = " ".join(str(tag.get("alt", "")).split())
                self._pictures.append(Block(description, "", BlockType.PICTURE, cell=template.cell))
            case "input" if tag.get("type") in ("radio", "checkbox"):
                self._spans.append(Span("\t"))
                self._add_text("[x] " if tag.has_attr("checked") else "[ ] ", context)
            case "input":
                self._add_text(" ___ ", context)
            case "math":
                self._add_text(format_equation(parse_xml(tag.encode())), context)
                return False
            case "ol":
                self._number_items(tag)
            case "li":
                marker = str(tag.get(MARKER_ATTRIBUTE) or self._markers.get(id(tag), BULLET))
                self._item = (marker, max(context.list_depth - 1, 0))
            case "table":
                self._position_cells(tag)
            case "summary" if match := _DISCLOSURE_PATTERN.fullmatch(" ".join(tag.get_text().split())):
                self._field_label = "Hint:" if match[1] else "Answer:"
                return False
        return True

    def _add_text(self, text: str, context: _Context) -> None:
        if not context.is_preformatted:
            text = re.sub(r"[ \t\r\n\f]+", " ", text)
            text = text.removeprefix(" ") if self._follows_space else text
        if text:
            self._follows_space = text.endswith(" ")
            self._spans.append(
                Span(decode_symbols(text, context.font_name), context.emphasis, context.script)
            )

    def _number_items(self, ordered_list: Tag) -> None:
        style = html_styles.get_number_style(ordered_list)
        number = parse_list_number(ordered_list.get("start"), 1)
        for item in ordered_list.find_all("li", recursive=False):
            if not html_styles.is_omitted(item, html_styles.get_style(item)):
                number = parse_list_number(item.get("value"), number)
                self._markers[id(item)] = f"{format_list_number(number, style)}."
                number += 1

    def _position_cells(self, table: Tag) -> None:
        table_index = next(self._table_indexes)
        sections = table.find_all(["tr", "thead", "tbody", "tfoot"], recursive=False)
        rows = [
            row
            for section in sections
            for row in ([section] if section.name == "tr" else section.find_all("tr", recursive=False))
        ]
        first_free_rows: dict[int, int] = {}  # by column, below a cell that spans rows
        for row_index, row in enumerate(rows):
            column_index = 0
            for cell in row.find_all(["td", "th"], recursive=False):
                while first_free_rows.get(column_index, 0) > row_index:
                    column_index += 1
                self._cells[id(cell)] = TablePosition(table_index, row_index, column_index)
                for _ in range(_get_cell_span(cell, "colspan")):
                    first_free_rows[column_index] = row_index + _get_cell_span(cell, "rowspan")
                    column_index += 1


def _get_cell_span(cell: Tag, attribute_name: str) -> int:
    return min(max(parse_list_number(cell.get(attribute_name), 1), 1), _MAX_CELL_SPAN)
