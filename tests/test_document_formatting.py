"""Only displayed text is imported, and only displayed emphasis selects a key."""

import io
import random
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tutor_cli.errors import TutorError
from tutor_cli.file_io import decode_text
from tutor_cli.lesson_io.block_text import format_blocks
from tutor_cli.lesson_io.importers.docx import read_docx_blocks
from tutor_cli.lesson_io.importers.html import read_html_blocks
from tutor_cli.lesson_io.loader import import_file

FAULTS = Path(__file__).parent / "fixtures" / "faults"
NAMESPACE = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"'
)
STYLES = """
<w:style w:type="character" w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>
<w:style w:type="character" w:styleId="Derived"><w:basedOn w:val="Secret"/></w:style>
<w:style w:type="character" w:styleId="Cycle"><w:basedOn w:val="Cycle"/></w:style>
<w:style w:type="character" w:styleId="Strong"><w:rPr><w:b/></w:rPr></w:style>
<w:style w:type="character" w:styleId="Hyperlink"><w:rPr><w:u w:val="single"/></w:rPr></w:style>
<w:style w:type="paragraph" w:styleId="Note"><w:rPr><w:vanish/></w:rPr></w:style>
"""


def read_lesson(name):
    return import_file(FAULTS / name)[0].lesson


def convert_word_body(body):
    replacements = {
        "word/document.xml": f"<w:document {NAMESPACE}><w:body>{body}</w:body></w:document>",
        "word/styles.xml": f"<w:styles {NAMESPACE}>{STYLES}</w:styles>",
    }
    output = io.BytesIO()
    with zipfile.ZipFile(FAULTS / "bold0.docx") as template, zipfile.ZipFile(output, "w") as archive:
        for name in template.namelist():
            archive.writestr(name, replacements.get(name) or template.read(name))
    return format_blocks(read_docx_blocks(output.getvalue()))


def test_emphasis_that_is_off_selects_no_key():
    assert [question.answers for question in read_lesson("bold0.docx").questions] == [("buns",), (), ()]
    assert [question.answers for question in read_lesson("gdocs.docx").questions] == [(), ()]


def test_hidden_run_is_not_in_the_passage():
    lesson = read_lesson("hidden-text.docx")
    assert lesson.passage == "Tess found muddy paw prints by the shed. The bag of seed was torn open."
    assert lesson.questions[0].answers == ("the bag of seed",)


@pytest.mark.parametrize(
    ("paragraph_properties", "run_properties", "expected"),
    [
        ("", '<w:vanish w:val="false"/>', "text"),
        ("", '<w:rStyle w:val="Derived"/>', ""),
        ("", '<w:rStyle w:val="Secret"/><w:vanish w:val="0"/>', "text"),
        ("", '<w:rStyle w:val="Cycle"/>', "text"),
        ('<w:pStyle w:val="Note"/>', "", ""),
        ('<w:pStyle w:val="Note"/>', '<w:rStyle w:val="Secret"/>', "text"),
        ('<w:numPr><w:ilvl w:val="0"/><w:numId w:val="5"/></w:numPr>', "<w:vanish/>", ""),
        ("", '<w:rStyle w:val="Strong"/>', "**text**"),
        ("", '<w:rStyle w:val="Strong"/><w:b w:val="off"/>', "text"),
        ("", '<w:rStyle w:val="Hyperlink"/>', "text"),
        ("", '<w:highlight w:val="yellow"/>', "**text**"),
    ],
)
def test_word_styles_are_resolved(paragraph_properties, run_properties, expected):
    run = f"<w:r><w:rPr>{run_properties}</w:rPr><w:t>text</w:t></w:r>"
    assert convert_word_body(f"<w:p><w:pPr>{paragraph_properties}</w:pPr>{run}</w:p>") == expected


def test_moved_text_is_read_once():
    run = "<w:r><w:t>moved</w:t></w:r>"
    assert (
        convert_word_body(f"<w:p><w:moveFrom>{run}</w:moveFrom><w:moveTo>{run}</w:moveTo></w:p>") == "moved"
    )


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('<p style="DISPLAY : None !important">text</p>', ""),
        ('<p style="visibility:hidden">text</p>', ""),
        ('<p style="opacity:0">text</p>', ""),
        ('<p style="opacity:0.9">text</p>', "text"),
        ('<p style="mso-hide:all">text</p>', ""),
        ('<input type="hidden" value="text">', ""),
        ('<style>.key {display: none}</style><p class="key">text</p>', ""),
        ('<style>.key.on {display: block} .key {display: none}</style><p class="key on">text</p>', "text"),
        ("<style>@media print {p {display: none}}</style><p>text</p>", "text"),
        ("<style>body {visibility: hidden}</style><p>text</p>", "text"),
        ("<style>ol {font-family: Times New Roman}</style><ol><li>text</ol>", "1. text"),
        ('<b style="font-weight:normal">text</b>', "text"),
        ("<style>strong {font-weight: 400}</style><strong>text</strong>", "text"),
        ('<u style="text-decoration:none">text</u>', "text"),
        ('<mark style="background-color:transparent">text</mark>', "text"),
        ("<mark>text</mark>", "**text**"),
    ],
)
def test_html_styles_are_resolved(markup, expected):
    assert format_blocks(read_html_blocks(markup)) == expected


def test_utf8_with_one_symbol_is_not_read_as_windows_1252():
    assert read_lesson("euro.txt").questions[0].answers == ("€5",)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_decoded(encoding):
    assert decode_text("Zoë paid €5.".encode(encoding), Path("a.txt")) == "Zoë paid €5."


@given(st.text(st.characters(categories=["L", "N", "P", "Sc"]), min_size=1))
def test_utf8_round_trips(text):
    assert decode_text(text.encode(), Path("a.txt")) == text


@pytest.mark.parametrize("seed", range(10))
def test_binary_data_is_refused(seed):
    with pytest.raises(TutorError, match=r"a\.txt is not a text file"):
        decode_text(random.Random(seed).randbytes(200 * (seed + 1)), Path("a.txt"))
