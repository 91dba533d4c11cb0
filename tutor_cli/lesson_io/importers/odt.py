"""Reading of an OpenDocument text as blocks, with its tracked changes accepted."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from tutor_cli.domain.lesson_factory import check_limit
from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.archive import PASSWORD_MESSAGE, get_member, read_members, resolve_reference
from tutor_cli.lesson_io.blocks import Block, BlockType, EmphasisType, TablePosition
from tutor_cli.lesson_io.importers.equations import format_equation
from tutor_cli.lesson_io.importers.list_markers import format_list_number, parse_list_number
from tutor_cli.lesson_io.importers.spans import BULLET, MAX_BLOCKS, Script, Span, fill_block
from tutor_cli.lesson_io.importers.symbol_fonts import decode_symbols
from tutor_cli.lesson_io.importers.xml_tree import Element, get_attribute, get_name, parse_xml

type Properties = dict[str, str]  # the attributes of a style and of its text properties, by local name

_OMITTED_NAMES = frozenset(
    {"tracked-changes", "annotation", "note", "table-of-content", "forms", "ruby-text"}
)
_DRAWING_NAMES = frozenset({"frame", "custom-shape", "rect", "ellipse", "g"})
_CHARACTER_ELEMENTS = {"tab": "\t", "line-break": "\n"}
_MAX_INHERITANCE_DEPTH = 20
_MAX_REPETITIONS = 64
_MAX_AFFIX_CHARACTERS = 20


def read_odt_blocks(data: bytes) -> list[Block]:
    """Return the displayed body of the .odt file `data`."""
    members = read_members(data)
    if b"encryption-data" in members.get("META-INF/manifest.xml", b""):
        raise LessonParseError(PASSWORD_MESSAGE)
    content = parse_xml(get_member(members, "content.xml"))
    check_limit(sum(1 for _ in content.iter("{*}p", "{*}h")), MAX_BLOCKS, "paragraphs")
    reader = _BodyReader([parse_xml(members.get("styles.xml") or b"<styles/>"), content], members)
    return [block for body in content.iterfind("{*}body") for block in reader.read_container(body, None)]


def _read_attributes(element: Element | None) -> Properties:
    return {} if element is None else {key.rpartition("}")[2]: value for key, value in element.items()}


def _format_span(text: str, properties: Properties) -> Span:
    """Return `text` as a span, which is empty if it is hidden or struck through."""
    if properties.get("display") == "none" or properties.get("text-line-through-style", "none") != "none":
        return Span("")
    flags = {
        EmphasisType.BOLD: re.fullmatch("bold|[6-9]00", properties.get("font-weight", "")),
        EmphasisType.ITALIC: properties.get("font-style", "normal") != "normal",
        EmphasisType.UNDERLINE: properties.get("text-underline-style", "none") != "none",
        EmphasisType.HIGHLIGHT: properties.get("background-color", "#ffffff").lower()
        not in ("transparent", "#ffffff"),
    }
    position = properties.get("text-position", "")
    script = Script.BASELINE
    if re.match("super|[1-9]", position):
        script = Script.SUPERSCRIPT
    elif re.match("sub|-", position):
        script = Script.SUBSCRIPT
    text = decode_symbols(text, properties.get("font-name", ""))
    return Span(text, frozenset(kind for kind, is_set in flags.items() if is_set), script)


class _BodyReader:
    def __init__(self, roots: list[Element], members: dict[str, bytes]) -> None:
        self._members = members
        self._styles = {
            get_attribute(style, "name"): _read_attributes(style)
            | _read_attributes(style.find("{*}text-properties"))
            for root in roots
            for style in root.iter("{*}style")
        }
        self._list_levels = {
            (get_attribute(style, "name"), get_attribute(level, "level")): _read_attributes(level)
            for root in roots
            for style in root.iter("{*}list-style")
            for level in style
        }
        self._last_numbers: dict[tuple[str, int], int] = {}  # by list style and level
        self._table_indexes = count()
        self._paragraph_count = 0

    def _get_properties(self, element: Element) -> Properties:
        """Return the properties of the style of `element`, with the names of its ancestry as "names"."""
        properties: Properties = {}
        names = [get_attribute(element, "style-name")]
        while names[-1] in self._styles and len(names) < _MAX_INHERITANCE_DEPTH:
            properties = self._styles[names[-1]] | properties
            names.append(self._styles[names[-1]].get("parent-style-name", ""))
        return properties | {"names": " ".join(names)}

    def read_container(
        self, container: Element, cell: TablePosition | None, list_style: str = "", list_level: int = 0
    ) -> Iterator[Block]:
        for child in container:
            name = get_name(child)
            if name in ("p", "h"):
                yield from self._read_paragraph(child, cell)
            elif name == "list":
                yield from self._read_list(child, cell, list_style, list_level)
            elif name == "table":
                yield from self._read_table(child)
            elif name == "image":
                description = " ".join((container.findtext("{*}desc") or "").split())
                yield Block(
                    description, f"paragraph {max(self._paragraph_count, 1)}", BlockType.PICTURE, cell=cell
                )
            elif name not in _OMITTED_NAMES and get_attribute(child, "display") != "none":
                yield from self.read_container(child, cell)

    def _read_list(
        self, element: Element, cell: TablePosition | None, style: str, level: int
    ) -> Iterator[Block]:
        style = get_attribute(element, "style-name") or style
        definition = self._list_levels.get((style, str(level + 1)), {})
        number = parse_list_number(definition.get("start-value"), 1) - 1
        if get_attribute(element, "continue-numbering") == "true" or get_attribute(element, "continue-list"):
            number = self._last_numbers.get((style, level), number)
        for item in element:
            blocks = list(self.read_container(item, cell, style, level + 1))
            # An item that starts with a nested list displays no number of its own.
            if get_name(item) == "list-item" and len(item) and get_name(item[0]) != "list":
                number = parse_list_number(get_attribute(item, "start-value"), number + 1)
                self._last_numbers[style, level] = number
                if blocks and blocks[0].type is BlockType.PARAGRAPH:
                    blocks[0] = replace(blocks[0], type=BlockType.LIST_ITEM, level=level)
                if blocks and not blocks[0].marker:
                    blocks[0] = replace(blocks[0], marker=_format_marker(number, definition))
            yield from blocks

    def _read_table(self, table: Element) -> Iterator[Block]:
        table_index = next(self._table_indexes)
        rows = table.xpath("(. | *)/*[local-name() = 'table-row']")
        for row_index, row in enumerate(rows):
            column_index = 0
            for cell in row:
                if get_name(cell) == "table-cell":
                    yield from self.read_container(cell, TablePosition(table_index, row_index, column_index))
                column_index += _get_repetitions(cell, "number-columns-repeated")

    def _read_paragraph(self, paragraph: Element, cell: TablePosition | None) -> Iterator[Block]:
        properties = self._get_properties(paragraph)
        style_names = properties["names"].split()
        block = Block("", f"paragraph {self._paragraph_count + 1}", cell=cell)
        if "Title" in style_names:
            block = replace(block, type=BlockType.HEADING, level=1)
        elif get_name(paragraph) == "h":
            level = parse_list_number(get_attribute(paragraph, "outline-level"), 1) + 1
            block = replace(block, type=BlockType.HEADING, level=level)
        elif "Quotations" in style_names:
            block = replace(block, type=BlockType.QUOTATION)
        drawings: list[Element] = []
        blocks = fill_block(block, self._read_spans(paragraph, properties, drawings))
        self._paragraph_count += len(blocks)
        yield from blocks
        for drawing in drawings:
            yield from self.read_container(drawing, cell)

    def _read_spans(
        self, element: Element, properties: Properties, drawings: list[Element]
    ) -> Iterator[Span]:
        """Yield the text of `element`, and append the frames and shapes that it anchors to `drawings`."""
        yield _format_span(re.sub(r"[ \t\r\n]+", " ", element.text or ""), properties)
        for child in element:
            name = get_name(child)
            if name in _CHARACTER_ELEMENTS:
                yield _format_span(_CHARACTER_ELEMENTS[name], properties)
            elif name == "s":
                yield _format_span(" " * _get_repetitions(child, "c"), properties)
            elif name == "frame" and (equation := self._read_equation(child)):
                yield Span(equation)
            elif name in _DRAWING_NAMES:
                drawings.append(child)
            elif name not in _OMITTED_NAMES and get_attribute(child, "is-hidden") != "true":
                own_properties = self._get_properties(child) if name == "span" else {}
                yield from self._read_spans(child, properties | own_properties, drawings)
            yield _format_span(re.sub(r"[ \t\r\n]+", " ", child.tail or ""), properties)

    def _read_equation(self, frame: Element) -> str:
        """Return the equation that `frame` embeds, or "". Each embedded object is read only once."""
        if not (reference := get_attribute(frame.find("{*}object"), "href")):
            return ""
        root = parse_xml(self._members.pop(resolve_reference("", f"{reference}/content.xml"), b"<none/>"))
        return format_equation(root) if get_name(root) == "math" else ""


def _get_repetitions(element: Element, attribute_name: str) -> int:
    return min(parse_list_number(get_attribute(element, attribute_name), 1), _MAX_REPETITIONS)


def _format_marker(number: int, definition: Properties) -> str:
    if not definition.get("num-format"):
        return BULLET
    prefix, suffix = (
        definition.get(name, "")[:_MAX_AFFIX_CHARACTERS] for name in ("num-prefix", "num-suffix")
    )
    return f"{prefix}{format_list_number(number, definition['num-format'])}{suffix}".strip()
