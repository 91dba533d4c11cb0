"""Reading of an EPUB book as blocks, in the order of its spine."""

import re
from dataclasses import replace
from pathlib import Path

from tutor_cli.domain.lesson_factory import check_limit
from tutor_cli.errors import LessonParseError
from tutor_cli.file_io import decode_text
from tutor_cli.lesson_io.archive import get_member, read_members, resolve_reference
from tutor_cli.lesson_io.blocks import Block
from tutor_cli.lesson_io.importers.html import MAX_HTML_TAGS, read_html_blocks
from tutor_cli.lesson_io.importers.html_styles import MAX_STYLE_RULES
from tutor_cli.lesson_io.importers.xml_tree import get_attribute, parse_xml

MAX_EPUB_SECTIONS = 200

_LINK_PATTERN = re.compile(r"""<link\b[^<>]{0,300}?\bhref=["']([^"'<>]{1,300}\.css)["'][^<>]{0,300}>""")


def read_epub_blocks(data: bytes) -> list[Block]:
    """Return the text of the .epub file `data`. Raise `LessonParseError` if it has DRM or is too large."""
    members = read_members(data)
    names = _list_sections(members)
    check_limit(len(names), MAX_EPUB_SECTIONS, "sections")
    encryption = parse_xml(members.get("META-INF/encryption.xml") or b"<encryption/>")
    references = encryption.iter("{*}CipherReference")
    if any(resolve_reference("", reference.get("URI", "")) in names for reference in references):
        raise LessonParseError("this book is copy-protected (DRM); use a copy without protection")
    check_limit(sum(get_member(members, name).count(b"<") for name in names), MAX_HTML_TAGS, "tags")
    style_bytes = sum(len(content) for name, content in members.items() if name.endswith(".css"))
    check_limit(style_bytes, 100 * MAX_STYLE_RULES, "bytes of style sheets")
    pages = [_embed_style_sheets(name, members) for name in names]
    check_limit(sum(page.count("{") for page in pages), 10 * MAX_STYLE_RULES, "style rules")
    blocks = []
    table_count = 0
    for number, page in enumerate(pages, 1):
        first_table_index = table_count
        for block in read_html_blocks(page):
            cell = block.cell and block.cell._replace(table=first_table_index + block.cell.table)
            table_count = max(table_count, cell.table + 1) if cell else table_count
            blocks.append(replace(block, location=f"section {number}, {block.location}", cell=cell))
    return blocks


def _list_sections(members: dict[str, bytes]) -> list[str]:
    """Return the member names of the book's content documents, without its table of contents."""
    container = parse_xml(get_member(members, "META-INF/container.xml"))
    package_name = get_attribute(container.find(".//{*}rootfile"), "full-path")
    package = parse_xml(get_member(members, package_name))
    names_by_id = {
        item.get("id"): resolve_reference(package_name, item.get("href", ""))
        for item in package.iter("{*}item")
        if "html" in item.get("media-type", "") and "nav" not in item.get("properties", "").split()
    }
    spine_ids = (reference.get("idref") for reference in package.iter("{*}itemref"))
    return list(dict.fromkeys(names_by_id[item_id] for item_id in spine_ids if item_id in names_by_id))


def _embed_style_sheets(name: str, members: dict[str, bytes]) -> str:
    """Return the section `name`, with the style sheets that it links to in a style element."""
    page = decode_text(members[name], Path(name), may_be_empty=True) if members[name] else ""
    sheet_names = dict.fromkeys(resolve_reference(name, link) for link in _LINK_PATTERN.findall(page))
    rules = b"\n".join(members.get(sheet_name, b"") for sheet_name in sheet_names).decode(errors="replace")
    return _LINK_PATTERN.sub(lambda _: f"<style>{rules}</style>", page, count=1)
