"""Detection of a lesson file's format from its name and content."""

import re
from enum import StrEnum, auto
from pathlib import Path

from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.archive import PASSWORD_MESSAGE, ZIP_SIGNATURE, read_members
from tutor_cli.lesson_io.importers.gift import is_gift

_PDF_SIGNATURE = b"%PDF"
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # .doc and .xls, and the container of an encrypted .docx or .xlsx
_RTF_SIGNATURE = b"{\\rtf"
_ENCRYPTED_STREAM_NAME = "EncryptedPackage".encode("utf-16-le")
BINARY_SIGNATURES = (ZIP_SIGNATURE, _PDF_SIGNATURE, _OLE_SIGNATURE)

_JSON_START_PATTERN = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_HTML_START_PATTERN = re.compile(r"\s*<(?:!doctype html|html)", re.IGNORECASE)
_XML_START_PATTERN = re.compile(r"\s*<[?!\w]")
# A comment, or a start tag with its local name.
_XML_TAG_PATTERN = re.compile(r"<!--.*?(?:-->|\Z)|<(?:\w+:)?([\w-]+)", re.DOTALL)
_QTI_ROOT_PATTERN = re.compile(r"(?i)questestinterop|manifest|(?:qti-)?assessment-?(?:item|test|section)")

# For each suffix, the end of a sentence that starts with "this file".
UNSUPPORTED_FORMATS = {
    ".pages": "is a Pages document; export it as .docx",
    ".rtf": "is in Rich Text Format; save it as .docx or plain text",
    **dict.fromkeys((".ppt", ".odp"), "is a slide show that cannot be read; save it as .pptx"),
    **dict.fromkeys(
        (".png", ".jpg", ".jpeg", ".heic", ".tif", ".tiff"),
        "is a picture; use the original document, or run it through OCR",
    ),
}


class FileFormat(StrEnum):
    """A supported file format. Each has an entry in `loader.IMPORTERS`."""

    TEXT = auto()  # plain text, Markdown and Aiken
    JSON = auto()
    GIFT = auto()
    HTML = auto()
    CSV = auto()
    PDF = auto()
    DOCX = auto()
    ODT = auto()
    EPUB = auto()
    PPTX = auto()
    MOODLE_XML = auto()
    QTI = auto()  # one XML file, or a ZIP package
    XLSX = auto()
    OTHER_WORKBOOK = auto()  # .xls, .xlsb and .ods


def detect_format(path: Path, data: bytes, text: str | None) -> FileFormat:
    """Return the format of the file `path`, whose content is `data`.

    `text` is the decoded content, or None for a binary file. Raise `LessonParseError` if the format is
    unsupported, or if the file is an archive that is damaged or is too large.
    """
    suffix = path.suffix.lower()
    if suffix in UNSUPPORTED_FORMATS:
        raise LessonParseError(f"this file {UNSUPPORTED_FORMATS[suffix]}")
    if text is None:
        return _detect_binary_format(suffix, data)
    if suffix in (".json", ".jsonl") or _JSON_START_PATTERN.match(text):
        return FileFormat.JSON
    if suffix == ".gift":
        return FileFormat.GIFT
    if data.startswith(_RTF_SIGNATURE):
        raise LessonParseError(f"this file {UNSUPPORTED_FORMATS['.rtf']}")
    if _XML_START_PATTERN.match(text) and (xml_format := _detect_xml_format(text)):
        return xml_format
    if suffix == ".xml":
        raise LessonParseError("this file is XML, but not Moodle XML or QTI; export the quiz as one of those")
    if suffix in (".html", ".htm", ".xhtml") or _HTML_START_PATTERN.match(text):
        return FileFormat.HTML
    if suffix in (".csv", ".tsv"):
        return FileFormat.CSV
    if suffix != ".md" and is_gift(text):
        return FileFormat.GIFT
    return FileFormat.TEXT


def _detect_binary_format(suffix: str, data: bytes) -> FileFormat:
    if data.startswith(_PDF_SIGNATURE):
        return FileFormat.PDF
    if data.startswith(ZIP_SIGNATURE):
        return _detect_archive_format(data)
    if suffix == ".xls":
        return FileFormat.OTHER_WORKBOOK
    if _ENCRYPTED_STREAM_NAME in data:
        raise LessonParseError(PASSWORD_MESSAGE)
    raise LessonParseError("this is an old Word file; save it as .docx")


def _detect_xml_format(text: str) -> FileFormat | None:
    root_name = next((match[1] for match in _XML_TAG_PATTERN.finditer(text) if match[1]), "")
    if _QTI_ROOT_PATTERN.fullmatch(root_name):
        return FileFormat.QTI
    return {"quiz": FileFormat.MOODLE_XML, "html": FileFormat.HTML}.get(root_name)


def _detect_archive_format(data: bytes) -> FileFormat:
    members = read_members(data)
    if any(name.startswith("word/") for name in members):
        return FileFormat.DOCX
    if "xl/workbook.xml" in members:
        return FileFormat.XLSX
    if "ppt/presentation.xml" in members:
        return FileFormat.PPTX
    if members.get("mimetype", b"").startswith(b"application/vnd.oasis.opendocument.text"):
        return FileFormat.ODT
    if "META-INF/container.xml" in members:
        return FileFormat.EPUB
    if any(name.endswith("imsmanifest.xml") for name in members):
        return FileFormat.QTI
    if "content.xml" in members or "xl/workbook.bin" in members:
        return FileFormat.OTHER_WORKBOOK
    raise LessonParseError(
        "this archive is not a document or a QTI package; unpack it and import one of its files"
    )
