"""Import of a lesson file in any supported format.

Importers with slow dependencies are imported inside the functions that use them, to keep start-up fast.
"""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tutor_cli.domain.lesson import Lesson
from tutor_cli.errors import LessonParseError, TutorError
from tutor_cli.file_io import decode_text, read_bytes
from tutor_cli.lesson_io.block_reader import read_document_blocks, read_text_blocks
from tutor_cli.lesson_io.block_text import format_blocks
from tutor_cli.lesson_io.blocks import Block
from tutor_cli.lesson_io.file_format import (
    BINARY_SIGNATURES,
    UNSUPPORTED_FORMATS,
    FileFormat,
    detect_format,
)
from tutor_cli.lesson_io.importers.gift import import_gift
from tutor_cli.lesson_io.importers.question_bank import flatten_text_tables
from tutor_cli.lesson_io.importers.spreadsheet import Spreadsheet, import_csv, import_workbook
from tutor_cli.lesson_io.worksheet.answer_key_parser import ParsedAnswerKey
from tutor_cli.lesson_io.worksheet.line_scanner import unescape_text
from tutor_cli.lesson_io.worksheet.parser import ImportResult, check_text_size, parse_worksheet
from tutor_cli.lesson_io.worksheet.syntax_detection import has_distinctive_syntax, is_lesson_syntax

logger = logging.getLogger(__name__)

# A Markdown code fence around a whole file, as in text that was copied from a chat.
_CODE_FENCE_PATTERN = re.compile(r"\A\s*```\w*(\s.*\n)```\s*\Z", re.DOTALL)


@dataclass(frozen=True)
class CompanionFiles:
    """The paths of a worksheet's passage and answer key, if they are in separate files."""

    passage: Path | None = None
    key: Path | None = None


@dataclass(frozen=True)
class ImportSource:
    """The input of an importer."""

    data: bytes
    text: str  # the decoded `data`; empty for a binary file
    default_title: str = ""
    passage: Lesson | None = None  # from a companion file
    answer_key: ParsedAnswerKey = field(default_factory=ParsedAnswerKey)  # from a companion file
    notes: list[str] = field(default_factory=list)  # an importer appends warnings about the whole file
    key_blocks: Sequence[Block] = ()  # `answer_key` as blocks
    is_markdown: bool = False
    directory: Path | None = None  # where the items of a QTI test are; None for standard input


type Importer = Callable[[ImportSource], list[ImportResult]]


@dataclass(frozen=True)
class DocumentImporter:
    """An importer that reads a document as blocks and labels them, unless it is in the lesson syntax."""

    file_format: FileFormat

    def __call__(self, source: ImportSource) -> list[ImportResult]:
        if self.file_format is FileFormat.TEXT:
            check_text_size(source.text)
            if is_lesson_syntax(source.text):
                return _parse_lesson_syntax(flatten_text_tables(source.text), source)
        blocks = self.read_blocks(source)
        text = "\n".join(block.text for block in blocks)
        check_text_size(text + source.answer_key.text)
        has_tables = any(block.cell for block in blocks)
        is_converted = self.file_format is not FileFormat.TEXT
        if is_converted and (
            has_distinctive_syntax(text) or (not has_tables and is_lesson_syntax(format_blocks(blocks)))
        ):
            return _parse_lesson_syntax(format_blocks(blocks), source)
        return _import_blocks(blocks, source)

    def read_blocks(self, source: ImportSource) -> list[Block]:
        if self.file_format is FileFormat.TEXT:
            return read_text_blocks(source.text, is_markdown=source.is_markdown)
        return read_document_blocks(self.file_format, source.data, source.text, source.notes)


@dataclass(frozen=True)
class SpreadsheetImporter:
    read_spreadsheet: Callable[[ImportSource], Spreadsheet]

    def __call__(self, source: ImportSource) -> list[ImportResult]:
        spreadsheet = self.read_spreadsheet(source)
        try:
            return spreadsheet.build_results(source.default_title, source.passage, source.answer_key)
        except LessonParseError as error:
            error.line = None  # it refers to the converted text, not to the file
            raise


def _parse_lesson_syntax(text: str, source: ImportSource) -> list[ImportResult]:
    try:
        return [parse_worksheet(text, source.default_title, source.passage, source.answer_key)]
    except LessonParseError as error:
        if text != source.text:
            error.line = None  # it refers to the converted text, not to the file
        raise


def _import_blocks(blocks: Sequence[Block], source: ImportSource) -> list[ImportResult]:
    from tutor_cli.lesson_io.layout.assembly import assemble_lessons
    from tutor_cli.lesson_io.layout.document import LabelledDocument
    from tutor_cli.lesson_io.layout.labeller import label_segments
    from tutor_cli.lesson_io.layout.segments import segment_blocks

    segments = segment_blocks(blocks) + segment_blocks(source.key_blocks, is_key_file=True)
    labels = label_segments(segments)
    document = LabelledDocument(
        tuple(segments), tuple(labels), source.default_title, source.passage, tuple(source.notes)
    )
    results = assemble_lessons(segments, labels, source.default_title, source.passage)
    return [replace(result, document=document) for result in results]


def _import_json(source: ImportSource) -> list[ImportResult]:
    from tutor_cli.lesson_io.importers.json_dataset import import_json

    lessons = import_json(source.text, source.default_title, source.passage, source.notes)
    return [ImportResult(lesson) for lesson in lessons]


def _import_gift(source: ImportSource) -> list[ImportResult]:
    return [import_gift(source.text, source.default_title, source.passage, source.answer_key)]


def _import_moodle_xml(source: ImportSource) -> list[ImportResult]:
    from tutor_cli.lesson_io.importers.moodle_xml import import_moodle_xml

    return import_moodle_xml(source.text, source.default_title, source.passage, source.answer_key)


def _import_qti(source: ImportSource) -> list[ImportResult]:
    from tutor_cli.lesson_io.importers.qti import import_qti

    content = source.text or source.data
    return import_qti(content, source.directory, source.default_title, source.passage, source.answer_key)


def _read_csv(source: ImportSource) -> Spreadsheet:
    return import_csv(source.text, source.notes)


def _read_xlsx(source: ImportSource) -> Spreadsheet:
    return import_workbook(source.data, source.notes, is_xlsx=True)


def _read_other_workbook(source: ImportSource) -> Spreadsheet:
    return import_workbook(source.data, source.notes, is_xlsx=False)


IMPORTERS: Mapping[FileFormat, Importer] = {
    FileFormat.JSON: _import_json,
    FileFormat.GIFT: _import_gift,
    FileFormat.MOODLE_XML: _import_moodle_xml,
    FileFormat.QTI: _import_qti,
    FileFormat.TEXT: DocumentImporter(FileFormat.TEXT),
    FileFormat.HTML: DocumentImporter(FileFormat.HTML),
    FileFormat.PDF: DocumentImporter(FileFormat.PDF),
    FileFormat.DOCX: DocumentImporter(FileFormat.DOCX),
    FileFormat.ODT: DocumentImporter(FileFormat.ODT),
    FileFormat.EPUB: DocumentImporter(FileFormat.EPUB),
    FileFormat.PPTX: DocumentImporter(FileFormat.PPTX),
    FileFormat.CSV: SpreadsheetImporter(_read_csv),
    FileFormat.XLSX: SpreadsheetImporter(_read_xlsx),
    FileFormat.OTHER_WORKBOOK: SpreadsheetImporter(_read_other_workbook),
}


def import_file(
    path: Path, companions: CompanionFiles | None = None, data: bytes | None = None
) -> list[ImportResult]:
    """Return one result for each lesson in the file `path`, or raise a `TutorError` that names the file.

    If `data` is given, it is the file's content, and `path` is not read.
    """
    companions = companions or CompanionFiles()
    directory = path.parent if data is None else None
    if data is None:
        data = read_bytes(path)
    passage = import_file(companions.passage)[0].lesson if companions.passage else None
    answer_key, key_blocks = _load_answer_key(companions.key) if companions.key else (ParsedAnswerKey(), [])
    text = None
    if not data.startswith(BINARY_SIGNATURES) and path.suffix.lower() not in UNSUPPORTED_FORMATS:
        text = _CODE_FENCE_PATTERN.sub(r"\1", decode_text(data, path))
    default_title = re.sub(r"[_-]", " ", path.stem)
    source = ImportSource(
        data, text or "", default_title, passage, answer_key, [], key_blocks, _is_markdown(path), directory
    )
    try:
        file_format = detect_format(path, data, text)
        logger.debug("Importing %d bytes as %s", len(data), file_format)
        results = IMPORTERS[file_format](source)
    except LessonParseError as error:
        location = f"{path}, line {error.line}" if error.line and text else str(path)
        raise TutorError(f"{location}: {error}.") from error
    return [replace(result, notes=(*source.notes, *result.notes)) for result in results]


def _is_markdown(path: Path) -> bool:
    return path.suffix.lower() in (".md", ".markdown")


def _load_answer_key(path: Path) -> tuple[ParsedAnswerKey, list[Block]]:
    """Return the answer key in the file `path`, and its blocks. A structured format is read as plain text."""
    data = read_bytes(path)
    text = None if data.startswith(BINARY_SIGNATURES) else decode_text(data, path)
    source = ImportSource(data, text or "", is_markdown=_is_markdown(path))
    try:
        importer = IMPORTERS[detect_format(path, data, text)]
        if isinstance(importer, SpreadsheetImporter):
            key = importer.read_spreadsheet(source).build_key()
            rows = (
                Block(f"{row.label or number}. {unescape_text(row.text)}", f"row {number}")
                for number, row in enumerate(key.rows, 1)
            )
            return key, [*read_text_blocks(key.text), *rows]
        if isinstance(importer, DocumentImporter) and importer.file_format is not FileFormat.TEXT:
            blocks = importer.read_blocks(source)
            return ParsedAnswerKey(format_blocks(blocks)), blocks
        blocks = read_text_blocks(source.text, is_markdown=source.is_markdown)
        return ParsedAnswerKey(flatten_text_tables(source.text)), blocks
    except LessonParseError as error:
        raise TutorError(f"{path}: {error}.") from error


def summarize_lesson(lesson: Lesson) -> str:
    """Return the counts of `lesson`, as in "passage of 212 words, 8 questions, 7 answers; none for question 6"."""
    keyless_numbers = [
        str(number) for number, question in enumerate(lesson.questions, 1) if not question.answers
    ]
    counts = {
        "word": len(lesson.passage.split()),
        "question": len(lesson.questions),
        "answer": len(lesson.questions) - len(keyless_numbers),
    }
    summary = "passage of " + ", ".join(
        f"{count} {_pluralize_noun(noun, count)}" for noun, count in counts.items()
    )
    if keyless_numbers:
        summary += (
            f"; none for {_pluralize_noun('question', len(keyless_numbers))} {', '.join(keyless_numbers)}"
        )
    return summary


def _pluralize_noun(noun: str, count: int) -> str:
    return noun if count == 1 else f"{noun}s"
