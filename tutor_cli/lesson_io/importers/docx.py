"""Reading of a Word document's body as blocks, with its tracked changes accepted."""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import count

from docx2python.docx_reader import DocxReader

from tutor_cli.domain.lesson_factory import check_limit
from tutor_cli.lesson_io.archive import build_archive, read_members
from tutor_cli.lesson_io.blocks import Block, BlockType, TablePosition
from tutor_cli.lesson_io.importers.docx_styles import (
    ListNumbering,
    Properties,
    StyleSheet,
    get_emphasis,
    get_value,
    is_enabled,
    read_paragraph_properties,
    read_properties,
)
from tutor_cli.lesson_io.importers.equations import format_equation
from tutor_cli.lesson_io.importers.list_markers import parse_list_number
from tutor_cli.lesson_io.importers.spans import MAX_BLOCKS, Script, Span, fill_block
from tutor_cli.lesson_io.importers.symbol_fonts import decode_symbols
from tutor_cli.lesson_io.importers.xml_tree import Element, get_attribute, get_name, parse_xml
from tutor_cli.lesson_io.reader_errors import translate_reader_errors

_REMOVED_NAMES = frozenset({"del", "moveFrom"})
_CHARACTER_ELEMENTS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_SCRIPTS = {"superscript": Script.SUPERSCRIPT, "subscript": Script.SUBSCRIPT}
_MAX_COLUMN_SPAN = 63  # Word's limit


def read_docx_blocks(data: bytes) -> list[Block]:
    """Return the displayed body of the .docx file `data`."""
    archive = build_archive(read_members(data))
    # The reader's own context manager suppresses every exception.
    with translate_reader_errors(), closing(DocxReader(archive)) as reader:
        document = reader.zipf.read(reader.files_of_type("officeDocument")[0].path)
        definitions = {
            part_type: reader.zipf.read(file.path)
            for part_type in ("styles", "numbering")
            for file in reader.files_of_type(part_type)[:1]
            if file.path in reader.zipf.namelist()
        }
    root = parse_xml(document)
    check_limit(sum(1 for _ in root.iter("{*}p")), MAX_BLOCKS, "paragraphs")
    styles = StyleSheet(parse_xml(definitions.get("styles", b"<styles/>")))
    numbering = ListNumbering(parse_xml(definitions.get("numbering", b"<numbering/>")))
    return list(_BodyReader(styles, numbering).read_container(root, None, {}))


def _find_outermost(parent: Element, *names: str) -> Iterator[Element]:
    """Yield the outermost descendants of `parent` with one of `names`, except tracked removals."""
    for child in parent:
        name = get_name(child)
        if name in names:
            yield child
        elif name == "AlternateContent":  # each child is a version of the same content
            for version in child[:1]:
                yield from _find_outermost(version, *names)
        elif name not in _REMOVED_NAMES:
            yield from _find_outermost(child, *names)


class _BodyReader:
    def __init__(self, styles: StyleSheet, numbering: ListNumbering) -> None:
        self._styles = styles
        self._numbering = numbering
        self._table_indexes = count()
        self._paragraph_count = 0

    def read_container(
        self, container: Element, cell: TablePosition | None, table_style: Properties
    ) -> Iterator[Block]:
        """Yield the blocks of a body, table cell or text box."""
        spans: list[Span] = []
        children = list(_find_outermost(container, "p", "tbl"))
        for index, child in enumerate(children, 1):
            if get_name(child) == "tbl":
                yield from self._read_table(child)
                continue
            direct = read_paragraph_properties(child)
            style = self._styles.get_properties("paragraph", direct.get("pStyle"))
            runs = list(_find_outermost(child, "r", "oMath"))
            spans += [span for run in runs for span in self._read_run(run, [table_style, style])]
            # A paragraph whose mark is a tracked removal continues in the next one.
            is_merged = not _REMOVED_NAMES.isdisjoint(read_properties(child.find("{*}pPr/{*}rPr")))
            if is_merged and index < len(children) and get_name(children[index]) == "p":
                continue
            is_hidden = not spans and any(run.find("{*}t") is not None for run in runs)
            if not is_hidden:
                yield from self._build_paragraph(spans, style | direct, cell)
            spans = []
            for run in runs:
                yield from self._read_drawings(run, cell)

    def _read_table(self, table: Element) -> Iterator[Block]:
        table_index = next(self._table_indexes)
        style = self._styles.get_properties("table", get_value(table.find("{*}tblPr"), "tblStyle"))
        for row_index, row in enumerate(_find_outermost(table, "tr")):
            if row.find("{*}trPr/{*}del") is not None:
                continue
            column_index = 0
            for cell in _find_outermost(row, "tc"):
                yield from self.read_container(
                    cell, TablePosition(table_index, row_index, column_index), style
                )
                column_span = parse_list_number(get_value(cell.find("{*}tcPr"), "gridSpan"), 1)
                column_index += min(max(column_span, 1), _MAX_COLUMN_SPAN)

    def _build_paragraph(
        self, spans: list[Span], properties: Properties, cell: TablePosition | None
    ) -> list[Block]:
        level = parse_list_number(properties.get("ilvl"), 0)
        marker = self._numbering.advance_marker(properties.get("numId", ""), level)
        block = Block("", f"paragraph {self._paragraph_count + 1}", marker=marker, cell=cell)
        if heading_match := re.fullmatch(r"title|heading ?([1-9])", properties["name"]):
            # The title is level 1, so "Heading 1" is level 2.
            block = replace(block, type=BlockType.HEADING, level=int(heading_match[1] or 0) + 1)
        elif marker:
            block = replace(block, type=BlockType.LIST_ITEM, level=level)
        elif "quote" in properties["name"]:
            block = replace(block, type=BlockType.QUOTATION)
        blocks = fill_block(block, spans)
        self._paragraph_count += len(blocks)
        return blocks

    def _read_run(self, run: Element, inherited: list[Properties]) -> list[Span]:
        if get_name(run) == "oMath":
            return [Span(format_equation(run))]
        direct = read_properties(run.find("{*}rPr"))
        character_style = self._styles.get_properties("character", direct.get("rStyle"))
        if self._styles.is_hidden(direct, [*inherited, character_style]):
            return []
        if "hyperlink" in character_style["name"]:
            character_style = {}
        properties = inherited[-1] | character_style | direct
        if is_enabled(properties, "strike") or is_enabled(properties, "dstrike"):
            return []
        text = "".join(_read_run_content(child, properties.get("rFonts", "")) for child in run)
        script = _SCRIPTS.get(properties.get("vertAlign", ""), Script.BASELINE)
        return [Span(text, get_emphasis(properties), script)]

    def _read_drawings(self, run: Element, cell: TablePosition | None) -> Iterator[Block]:
        """Yield the text boxes and pictures that are anchored in `run`."""
        for drawing in _find_outermost(run, "drawing", "pict"):
            for text_box in _find_outermost(drawing, "txbxContent"):
                yield from self.read_container(text_box, cell, {})
            if next(drawing.iter("{*}blip", "{*}imagedata"), None) is not None:
                description = " ".join(get_attribute(drawing.find(".//{*}docPr"), "descr").split())
                location = f"paragraph {max(self._paragraph_count, 1)}"
                yield Block(description, location, BlockType.PICTURE, cell=cell)


def _read_run_content(element: Element, font_name: str) -> str:
    name = get_name(element)
    if name == "t":
        return decode_symbols((element.text or "").replace("\n", " "), font_name)
    if name == "sym" and re.fullmatch(
        r"(?i)(?:[0-9a-ce-f][0-9a-f])?[0-9a-f]{2}", get_attribute(element, "char")
    ):
        return decode_symbols(chr(int(get_attribute(element, "char"), 16)), get_attribute(element, "font"))
    if name == "fldChar" and (checkbox := element.find("{*}ffData/{*}checkBox")) is not None:
        state = read_properties(checkbox)
        return "☒ " if is_enabled(state, "checked" if "checked" in state else "default") else "☐ "
    return _CHARACTER_ELEMENTS.get(name, "")
