"""Reading of a document in any supported format as blocks.

Each reader is imported when its format is read, to keep start-up fast.
"""

import re
from pathlib import Path

from tutor_cli.domain.lesson_factory import MAX_PASSAGE_CHARACTERS, check_limit
from tutor_cli.errors import LessonParseError
from tutor_cli.file_io import decode_text, read_bytes
from tutor_cli.lesson_io.blocks import Block
from tutor_cli.lesson_io.file_format import BINARY_SIGNATURES, UNSUPPORTED_FORMATS, FileFormat, detect_format
from tutor_cli.lesson_io.importers.plain_text import read_plain_text_blocks
from tutor_cli.lesson_io.importers.spans import MAX_BLOCKS
from tutor_cli.text.sanitization import strip_control_codes

_LINE_ENDING_PATTERN = re.compile(r"\r\n?|[\x0b\x0c\x85\u2028\u2029]")
# A heading, bold text, or the delimiter row of a table.
_MARKDOWN_PATTERN = re.compile(r"(?m)^#{1,6} \S|\*\*[^\s*][^*\n]{0,200}\*\*|^ *\|? *:?-{3,}:? *\|")


def read_blocks(path: Path, notes: list[str] | None = None) -> list[Block]:
    """Return the blocks of the document `path`, and append warnings about the whole file to `notes`.

    Raise `TutorError` if it is unreadable, or `LessonParseError` if it is damaged or is not a document.
    """
    data = read_bytes(path)
    text = None
    if not data.startswith(BINARY_SIGNATURES) and path.suffix.lower() not in UNSUPPORTED_FORMATS:
        text = decode_text(data, path)
    file_format = detect_format(path, data, text)
    if file_format is FileFormat.TEXT and path.suffix.lower() in (".md", ".markdown"):
        return read_text_blocks(text or "", is_markdown=True)
    return read_document_blocks(file_format, data, text or "", notes)


def read_document_blocks(
    file_format: FileFormat, data: bytes, text: str, notes: list[str] | None = None
) -> list[Block]:
    """Return the blocks of a document in `file_format`. `text` is the decoded `data`, or "" if it is binary."""
    notes = [] if notes is None else notes
    match file_format:
        case FileFormat.TEXT:
            return read_text_blocks(text)
        case FileFormat.HTML:
            from tutor_cli.lesson_io.importers.html import read_html_blocks

            return read_html_blocks(text)
        case FileFormat.DOCX:
            from tutor_cli.lesson_io.importers.docx import read_docx_blocks

            return read_docx_blocks(data)
        case FileFormat.PDF:
            from tutor_cli.lesson_io.importers.pdf import read_pdf_blocks

            return read_pdf_blocks(data, notes)
        case FileFormat.ODT:
            from tutor_cli.lesson_io.importers.odt import read_odt_blocks

            return read_odt_blocks(data)
        case FileFormat.EPUB:
            from tutor_cli.lesson_io.importers.epub import read_epub_blocks

            return read_epub_blocks(data)
        case FileFormat.PPTX:
            from tutor_cli.lesson_io.importers.pptx import read_pptx_blocks

            return read_pptx_blocks(data, notes)
    raise LessonParseError(f"this file is a question bank ({file_format}), not a document")


def read_text_blocks(text: str, *, is_markdown: bool = False) -> list[Block]:
    """Return the blocks of pasted or decoded `text`, which is Markdown if `is_markdown` or if it has its markup."""
    check_limit(len(text), MAX_PASSAGE_CHARACTERS, "characters")
    text = _LINE_ENDING_PATTERN.sub("\n", text).replace("\xad\n", "")  # a soft hyphen continues its word
    text = strip_control_codes(text)
    check_limit(text.count("\n"), MAX_BLOCKS, "lines")
    if is_markdown or _MARKDOWN_PATTERN.search(text):
        from tutor_cli.lesson_io.importers.markdown import read_markdown_blocks

        return read_markdown_blocks(text)
    return read_plain_text_blocks(text)
