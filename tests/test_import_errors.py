"""An import error names its cause, and only a third-party reader's failure is reported as a damaged file."""

import io
import json
import zipfile
from pathlib import Path

import pytest

from tests.helpers import FIXTURES, GOAT
from tutor_cli.errors import TutorError
from tutor_cli.lesson_io.file_format import FileFormat, detect_format
from tutor_cli.lesson_io.importers.html import read_html_blocks
from tutor_cli.lesson_io.importers.json_lesson import serialize_lesson
from tutor_cli.lesson_io.loader import IMPORTERS, import_file
from tutor_cli.lesson_io.reader_errors import translate_reader_errors

WORKSHEETS = FIXTURES.parent / "worksheets" / "first"
DOCX_PATH = WORKSHEETS / "01-last-ferry.docx"
PDF_PATH = WORKSHEETS / "02-beavers.pdf"
XLSX_PATH = WORKSHEETS / "03-cafe-clock.xlsx"
HTML_PATH = WORKSHEETS / "02-beavers.html"


def truncate_archive_member(path, member_name):
    """Return the content of the ZIP file `path` with `member_name` truncated to 100 bytes."""
    output = io.BytesIO()
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(output, "w") as archive:
        for name in source.namelist():
            content = source.read(name)
            archive.writestr(name, content[:100] if name == member_name else content)
    return output.getvalue()


def import_json_lesson(**fields):
    data = json.dumps({"passage": "Nadia left.", **fields}).encode()
    return import_file(Path("a.json"), data=data)[0].lesson


def raise_index_error(*_args, **_kwargs):
    raise IndexError("injected bug")


def test_every_format_has_an_importer():
    assert set(IMPORTERS) == set(FileFormat)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.txt", "Nadia left.", FileFormat.TEXT),
        ("a.txt", '[{"passage": "Nadia left."}]', FileFormat.JSON),
        ("a.txt", "Who? {=Nadia}", FileFormat.GIFT),
        ("a.md", "Who? {=Nadia}", FileFormat.TEXT),
        ("a.TSV", "Who? {=Nadia}", FileFormat.CSV),
        ("a.txt", "<!DOCTYPE html>Who? {=Nadia}", FileFormat.HTML),
    ],
)
def test_detect_format_uses_the_suffix_and_the_text(name, text, expected):
    assert detect_format(Path(name), text.encode(), text) == expected


@pytest.mark.parametrize("path", [DOCX_PATH, PDF_PATH, XLSX_PATH], ids=lambda path: path.suffix)
def test_detect_format_ignores_the_suffix_of_a_binary_file(path):
    assert detect_format(Path("a.txt"), path.read_bytes(), None) == path.suffix[1:]


@pytest.mark.parametrize(
    ("name", "create_data"),
    [
        ("a.docx", lambda: DOCX_PATH.read_bytes()[:1000]),
        ("a.docx", lambda: truncate_archive_member(DOCX_PATH, "word/document.xml")),
        ("a.docx", lambda: truncate_archive_member(DOCX_PATH, "word/styles.xml")),
        ("a.xlsx", lambda: truncate_archive_member(XLSX_PATH, "xl/workbook.xml")),
        ("a.xls", lambda: b"\xd0\xcf\x11\xe0 truncated"),
        ("a.pdf", lambda: b"%PDF-1.4 truncated"),
    ],
)
def test_reader_failure_is_reported_as_a_damaged_file_with_its_cause(name, create_data):
    with pytest.raises(TutorError, match="this file is damaged") as raised:
        import_file(Path(name), data=create_data())
    reader_error = raised.value.__cause__.__cause__
    assert reader_error is not None and not isinstance(reader_error, TutorError)


@pytest.mark.parametrize(
    ("path", "function_name"),
    [
        (DOCX_PATH, "docx.fill_block"),
        (DOCX_PATH, "docx_styles.read_properties"),
        (PDF_PATH, "pdf_lines._group_rows"),
        (XLSX_PATH, "spreadsheet.split_question_banks"),
        (FIXTURES / "faults" / "types.xlsx", "workbook_cells.format_number"),
        (HTML_PATH, "html.parse_list_number"),
    ],
)
def test_bug_in_an_importer_is_not_reported_as_a_damaged_file(path, function_name, monkeypatch):
    monkeypatch.setattr(f"tutor_cli.lesson_io.importers.{function_name}", raise_index_error)
    with pytest.raises(IndexError, match="injected bug"):
        import_file(path)


def test_bug_in_a_reader_callback_is_not_reported_as_a_damaged_file(monkeypatch):
    monkeypatch.setattr("tutor_cli.lesson_io.importers.html.fill_block", raise_index_error)
    with pytest.raises(IndexError, match="injected bug"), translate_reader_errors():
        read_html_blocks("<p>Nadia left.")


def test_deeply_nested_html_is_rejected():
    with pytest.raises(TutorError, match="nested too deeply"):
        import_file(Path("a.html"), data=b"<div>" * 3000 + b"Nadia left.")


@pytest.mark.parametrize(
    ("fields", "expected_message"),
    [
        ({"questions": "Who?"}, "'questions' must be a list"),
        ({"questions": [{"question": "Who?"}, "When?"]}, "question 2 must be an object"),
        ({"questions": [{"question": "Who?", "Hints": [None]}]}, "question 1 has .* in 'hints'"),
        ({"questions": [{"question": "Who?", "answers": [], "answer": {}}]}, "question 1 has .* in 'answer'"),
        ({"passage": [[]]}, "the lesson has .* in 'passage'"),
        ({"title": {}}, "the lesson has .* in 'title'"),
    ],
)
def test_json_error_names_the_question_and_the_field(fields, expected_message):
    with pytest.raises(TutorError, match=expected_message):
        import_json_lesson(**fields)


def test_json_import_coerces_scalars_and_ignores_invalid_optional_fields():
    entry = {" Question": "When?", "answers": None, "answer": 1912, "skill": 3, "draft": "yes", "extra": {}}
    lesson = import_json_lesson(passage="One.\nTwo.", level=2, topic=[], glossary=[], questions=[entry])
    assert (lesson.paragraphs, lesson.level, lesson.topic, lesson.glossary) == (("One.", "Two."), 2, "", ())
    (question,) = lesson.questions
    assert (question.text, question.answers, question.skill, question.draft) == (
        "When?",
        ("1912",),
        "",
        False,
    )


def test_serialize_lesson_keeps_the_public_field_order():
    fields = serialize_lesson(GOAT)
    assert " ".join(fields) == "title level topic hints paragraphs questions glossary chat simpler_sentences"
    assert (
        " ".join(fields["questions"][0])
        == "question answers options evidence hints skill draft wrong_options examples simpler_wording answer_mode"
        " suggested_answers suggestion_evidence suggestion_confidence"
    )
