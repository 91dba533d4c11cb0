"""Each document format gives the blocks that its application displays."""

import io
import json
import subprocess
import sys
import textwrap
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pptx import Presentation
from pptx.util import Inches

from tests.documents import FAULTS, build_docx, build_epub, build_odt, build_pdf, build_zip, draw_lines
from tutor_cli.errors import LessonParseError, TutorError
from tutor_cli.lesson_io.archive import read_members
from tutor_cli.lesson_io.block_reader import read_blocks, read_document_blocks, read_text_blocks
from tutor_cli.lesson_io.blocks import Block, BlockType, EmphasisType
from tutor_cli.lesson_io.file_format import detect_format
from tutor_cli.lesson_io.importers.html import read_html_blocks
from tutor_cli.lesson_io.importers.spans import Span, fill_block
from tutor_cli.lesson_io.loader import import_file

PROPERTY_SETTINGS = settings(max_examples=60, derandomize=True, deadline=None)
PROSE = (
    "Nadia left the gate open on Tuesday, and her goat wandered down the lane into the bakery, where it ate three "
    "buns before anyone saw it. The baker was cross, but Nadia paid for them with her own money and he forgave her."
)


def read_data(data, notes=None):
    return read_document_blocks(detect_format(Path("a"), data, None), data, "", notes)


def get_texts(blocks):
    return [f"{block.marker} {block.text}".strip() for block in blocks]


def get_emphasized(block):
    return [(kind, block.text[start:end]) for kind, start, end in block.emphasis]


def build_paragraph(text, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>"


@pytest.mark.parametrize("name", ["columns.pdf", "footnote-mark.pdf", "tracked-move.docx"])
def test_fault_matches_its_expected_lesson(name):
    expected = json.loads((FAULTS / f"{name}.expected.json").read_text("utf-8"))
    lesson = import_file(FAULTS / name)[0].lesson
    assert (lesson.title, list(lesson.paragraphs)) == (expected["title"], expected["paragraphs"])
    assert [(question.text, list(question.answers)) for question in lesson.questions] == [
        (question["question"], question["answers"]) for question in expected["questions"]
    ]


@pytest.mark.parametrize(
    ("name", "options", "answers"),
    [
        ("math.docx", (), ("1/2",)),
        ("strike.docx", (), ("three",)),
        ("sym.docx", ("cakes", "buns", "bread"), ("buns",)),
        ("wm45first.pdf", (), ("Nadia",)),
        ("number-bullets.txt", ("2", "3", "4"), ("3",)),
        ("negative.txt", ("3", "0", "-5"), ("-5",)),
        ("tf.txt", (), ("true",)),
    ],
)
def test_fault_has_its_displayed_key(name, options, answers):
    question = import_file(FAULTS / name)[0].lesson.questions[0]
    assert (question.options, question.answers) == (options, answers)


def test_hyphens_and_exponents_are_kept_and_footnote_marks_are_not():
    passage = import_file(FAULTS / "nbh.docx")[0].lesson.passage
    assert passage.endswith("open 9-5 and is well-known. It covers 20 m². It opened in 1850.")


def test_rotated_watermark_is_left_out():
    assert get_texts(read_blocks(FAULTS / "wm45first.pdf"))[0] == "The goat"


def test_picture_page_is_reported_and_the_other_pages_are_read():
    (result,) = import_file(FAULTS / "picpage.pdf")
    assert len(result.lesson.questions) == 2
    assert any(note.startswith("Page 2 is a scan or a picture") for note in result.notes)


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("in 1794<sup>1</sup> and", "in 1794 and"),
        ("coal.<sup>[12]</sup> Each", "coal. Each"),
        ("the barge<sup>2</sup> sank", "the barge sank"),
        ("Ben's<sup>2</sup> raft", "Ben's raft"),
        ("5 km<sup>2</sup>, 10<sup>-3</sup> and x<sup>2</sup>", "5 km², 10⁻³ and x²"),
        ("the 1<sup>st</sup> H<sub>2</sub>O", "the 1st H₂O"),
        ("<s>two</s> three", "three"),
        ("well&#8209;known bak&shy;ery", "well-known bakery"),
        ('buns <font face="Wingdings">ü</font>', "buns ✓"),
        ("<math><mfrac><mrow><mi>x</mi><mo>+</mo><mn>1</mn></mrow><mn>2</mn></mfrac></math>", "(x+1)/2"),
        ("It ate <u>&nbsp;&nbsp;&nbsp;&nbsp;</u> buns", "It ate ___ buns"),
        ("one\n  two<br>\n three", "one two\nthree"),
    ],
)
def test_inline_html_is_read_as_displayed(markup, expected):
    assert get_texts(read_html_blocks(f"<p>{markup}</p>")) == [expected]


def test_html_lists_and_tables_keep_their_structure():
    blocks = read_html_blocks(
        '<ol start="3"><li><p>Who?</p><ol type="A"><li>Tom<li><b>Nadia</b></ol></ol>'
        '<table><tr><td rowspan="2">a<td>b<tr><td>c</table>'
    )
    assert [(block.marker, block.level) for block in blocks[:3]] == [("3.", 0), ("A.", 1), ("B.", 1)]
    assert get_emphasized(blocks[2]) == [("bold", "Nadia")]
    assert [block.cell for block in blocks[3:]] == [(0, 0, 0), (0, 0, 1), (0, 1, 1)]


def test_markdown_blocks_have_their_lines_and_typed_numbers():
    text = "---\ntitle: Goats\n---\nOne[^1]\ntwo ___ ~~no~~\n\n1. Who?\n1. When?\n7. **Why?**\n\n|a|b|\n|-|-|\n|c|d|"
    blocks = read_text_blocks(text, is_markdown=True)
    assert get_texts(blocks[:5]) == ["Goats", "One\ntwo ___", "1. Who?", "2. When?", "7. Why?"]
    assert [block.location for block in blocks[:5]] == ["line 1", "line 4", "line 7", "line 8", "line 9"]
    assert (blocks[-1].cell, blocks[-1].location) == ((0, 1, 1), "line 13")


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
def test_plain_text_keeps_its_lines_and_markers(line_ending):
    blocks = read_text_blocks("The moon\nThe cat\n \n1. Who?\n*B. <Tom>\n----".replace("\n", line_ending))
    assert blocks == [
        Block("The moon\nThe cat", "line 1"),
        Block("1. Who?\n*B. <Tom>", "line 4"),
        Block("", "line 6", BlockType.RULE),
    ]


@pytest.mark.parametrize("is_markdown", [False, True])
def test_control_codes_are_removed_from_text(is_markdown):
    blocks = read_text_blocks("\x1b[32mThe bak\xad\nery\x1b[0m\x00", is_markdown=is_markdown)
    assert get_texts(blocks) == ["The bakery"]


def test_word_numbering_is_displayed_with_its_template_and_restarts():
    numbering = (
        '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="4"/><w:lvlText w:val="Q%1."/></w:lvl>'
        '<w:lvl w:ilvl="1"><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="(%2)"/></w:lvl></w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num><w:num w:numId="2"><w:abstractNumId w:val="0"/>'
        '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>'
    )
    body = "".join(
        build_paragraph("text", f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{list_id}"/></w:numPr>')
        for list_id, level in [(1, 0), (1, 1), (1, 1), (1, 0), (1, 1), (2, 0), (2, 0)]
    )
    markers = [block.marker for block in read_data(build_docx(body, numbering))]
    assert markers == ["Q4.", "(a)", "(b)", "Q5.", "(a)", "Q1.", "Q2."]


def test_word_text_box_is_read_once_and_removed_rows_and_breaks_are_not():
    box = f"<w:pict><w:txbxContent>{build_paragraph('box')}</w:txbxContent></w:pict>"
    body = (
        f"<w:p><w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
        f"</mc:AlternateContent></w:r></w:p>{build_paragraph('bak', '<w:rPr><w:del/></w:rPr>')}{build_paragraph('ery')}"
        f"<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc>{build_paragraph('removed')}</w:tc></w:tr>"
        f'<w:tr><w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr></w:tc><w:tc>{build_paragraph("cell")}</w:tc>'
        "</w:tr></w:tbl>"
    )
    blocks = read_data(build_docx(body))
    assert get_texts(blocks) == ["box", "bakery", "cell"]
    assert blocks[-1].cell.column == 2


def test_odt_is_read_as_displayed():
    styles = "".join(
        f'<style:style style:name="{name}"><style:text-properties {properties}/></style:style>'
        for name, properties in {
            "B": 'fo:font-weight="bold"',
            "H": 'text:display="none"',
            "S": 'style:text-line-through-style="solid"',
        }.items()
    )
    styles += (
        '<text:list-style style:name="L"><text:list-level-style-number text:level="1" style:num-format="1" '
        'style:num-suffix="."/><text:list-level-style-number text:level="2" style:num-format="a" '
        'style:num-suffix=")"/></text:list-style>'
    )
    body = (
        "<text:tracked-changes><text:p>removed</text:p></text:tracked-changes><text:h>Goats</text:h>"
        "<text:p>In 1794<text:note><text:note-citation>1</text:note-citation></text:note> it<text:line-break/>ate "
        '<text:span text:style-name="S">two </text:span><text:span text:style-name="H">big </text:span>'
        '<draw:frame><draw:object xlink:href="./Object 1"/></draw:frame></text:p>'
        '<text:list text:style-name="L"><text:list-item><text:p>Who?</text:p><text:list><text:list-item>'
        '<text:p text:style-name="B">Nadia</text:p></text:list-item></text:list></text:list-item></text:list>'
        '<text:list text:style-name="L" text:continue-numbering="true"><text:list-item><text:p>Why?</text:p>'
        "</text:list-item></text:list><table:table><table:table-row>"
        '<table:table-cell table:number-columns-repeated="2"/><table:table-cell><text:p>cell</text:p>'
        "</table:table-cell></table:table-row></table:table>"
    )
    equation = {"Object 1/content.xml": "<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>"}
    blocks = read_data(build_odt(body, styles, equation))
    assert get_texts(blocks) == ["Goats", "In 1794 it\nate 1/2", "1. Who?", "a) Nadia", "2. Why?", "cell"]
    assert (blocks[0].type, get_emphasized(blocks[3]), blocks[5].cell) == (
        "heading",
        [("bold", "Nadia")],
        (0, 0, 2),
    )


def test_epub_follows_its_spine_and_style_sheets():
    table = "<table><tr><td>cell</td></tr></table>"
    bodies = [
        f'<h1>One</h1><p class="key">hidden</p>{table}',
        f'<p>Two<a epub:type="noteref">1</a></p>{table}',
    ]
    blocks = read_data(build_epub(bodies, {"book/book.css": ".key {display: none}"}))
    assert get_texts(blocks) == ["One", "cell", "Two", "cell"]
    assert (blocks[2].location, blocks[1].cell.table, blocks[3].cell.table) == (
        "section 2, paragraph 1",
        0,
        1,
    )


def test_slides_are_read_by_position_without_notes_or_hidden_slides():
    presentation = Presentation()
    slide, hidden_slide = (presentation.slides.add_slide(presentation.slide_layouts[1]) for _ in range(2))
    slide.shapes.add_textbox(0, Inches(7), Inches(2), Inches(1)).text_frame.text = "bottom"
    slide.shapes.add_table(1, 2, 0, Inches(6), Inches(2), Inches(1)).table.cell(0, 1).text = "cell"
    slide.shapes.title.text = "Goats"
    slide.notes_slide.notes_text_frame.text = "notes"
    slide.placeholders[1].text = "Tom\nNadia"
    for index in range(2):
        properties = slide.placeholders[1].element.xpath(".//a:p")[index].get_or_add_pPr()
        numbering_tag = properties.tag.replace("pPr", "buAutoNum")
        properties.append(properties.makeelement(numbering_tag, {"type": "alphaLcParenR"}))
    slide.placeholders[1].text_frame.paragraphs[1].runs[0].font.bold = True
    hidden_slide.shapes.title.text = "Answers"
    hidden_slide.element.set("show", "0")
    output = io.BytesIO()
    presentation.save(output)
    notes = []
    blocks = read_data(output.getvalue(), notes)
    assert get_texts(blocks) == ["Goats", "a) Tom", "b) Nadia", "cell", "bottom"]
    assert (blocks[0].type, blocks[0].location, get_emphasized(blocks[2])) == (
        "heading",
        "slide 1",
        [("bold", "Nadia")],
    )
    assert notes == ["The hidden slide 2 was not used."]


@pytest.mark.parametrize("width", [24, 30, 45, 65])
def test_wrapped_pdf_lines_are_joined(width):
    assert get_texts(read_data(build_pdf(draw_lines(textwrap.wrap(PROSE, width))))) == [PROSE]


@pytest.mark.parametrize("change_case", [str, str.lower])
def test_pdf_verse_keeps_its_lines(change_case):
    verse = change_case(
        "The moon climbs up the chimney pot\nThe cat climbs up\nThe kettle sings although it is not\nInvited\n"
        "The mice put on their shoes\nThe clock forgets"
    )
    assert get_texts(read_data(build_pdf(draw_lines(verse.split("\n"))))) == [verse]


def test_pdf_paragraph_continues_past_headers_and_page_numbers():
    lines = textwrap.wrap(PROSE, 65)
    pages = [
        draw_lines(["Hill School"], top=760)
        + draw_lines(page_lines, top=top)
        + draw_lines([str(number)], top=40)
        for number, (page_lines, top) in enumerate([(lines[:2], 120), (lines[2:], 700)], 1)
    ]
    assert read_data(build_pdf(*pages)) == [Block(PROSE, "page 1")]


def test_pdf_columns_of_options_stay_in_rows():
    content = "".join(
        draw_lines([left], top=top) + draw_lines([right], left=330, top=top)
        for left, right, top in [
            ("a. the baker who lived in town", "b. the goat from the old farm", 700),
            ("c. the girl who had the money", "d. the boy next to the gate", 685),
        ]
    )
    assert [line.count("\t") for line in read_data(build_pdf(content))[0].text.split("\n")] == [1, 1]


def test_pdf_decorations_and_pale_watermark_are_interpreted():
    content = (
        f"0.85 g {draw_lines(['DRAFT'], top=400, size=60)} 1 1 0 rg 180 697 28 13 re f 0 g "
        f"{draw_lines(['two three five nine'])} 72 704 m 93 704 l S 101 698.5 m 136 698.5 l S"
    )
    (block,) = read_data(build_pdf(content))
    assert (block.text, get_emphasized(block)) == (
        "three five nine",
        [("underline", "three"), ("highlight", "nine")],
    )


def test_document_with_too_many_paragraphs_is_refused():
    with pytest.raises(TutorError, match="more than the limit"):
        import_file(FAULTS / "paras-640k.docx")


@pytest.mark.parametrize(
    ("create_data", "expected_message"),
    [
        (lambda: build_odt(" " * 30_000_001), "limit of 30 MB"),
        (lambda: build_odt("<text:p/>" * 60_001), "limit of 60,000 paragraphs"),
        (lambda: build_odt("<text:section>" * 300 + "</text:section>" * 300), "damaged"),
        (
            lambda: build_odt("", members={"content.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'}),
            "XML entities",
        ),
        (lambda: build_odt("", members={"META-INF/manifest.xml": "<encryption-data/>"}), "password"),
        (lambda: build_epub(["<p>a</p>" * 20_000] * 2), "limit of 60,000 tags"),
        (lambda: build_epub(["a"], {"book/book.opf": "<package"}), "damaged"),
        (
            lambda: build_epub(
                ["a"], {"META-INF/encryption.xml": '<a><CipherReference URI="book/text/part%200.xhtml"/></a>'}
            ),
            "copy-protected",
        ),
        (lambda: build_zip({"ppt/presentation.xml": "<a/>"}), "damaged"),
        (lambda: build_zip({"word/document.xml": "<a/>"}, zipfile.ZIP_BZIP2), "Deflate"),
        (lambda: build_zip(dict.fromkeys(map(str, range(10_001)), "")), "limit of 10,000 files"),
        (lambda: build_zip({"a.txt": "text"}), "not a document"),
    ],
)
def test_unreadable_archive_is_refused_with_its_cause(create_data, expected_message):
    with pytest.raises(LessonParseError, match=expected_message):
        read_data(create_data())


def test_media_is_not_decompressed():
    assert read_members(build_zip({"word/media/a.bin": "x", "images/a.JPG": "x", "media/a.xml": "x"})) == {
        "word/media/a.bin": b"",
        "images/a.JPG": b"",
        "media/a.xml": b"x",
    }


def test_loader_imports_no_document_library():
    script = (
        "import sys, tutor_cli.lesson_io.loader\n"
        "print(*sorted({'pptx', 'pdfminer', 'docx2python', 'lxml', 'css_inline'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


@PROPERTY_SETTINGS
@given(st.lists(st.tuples(st.text("ab \t\n", max_size=6), st.booleans()), max_size=8))
def test_emphasis_covers_exactly_the_emphasized_characters(parts):
    spans = [Span(text, frozenset([EmphasisType.BOLD] * is_bold)) for text, is_bold in parts]
    expected = [
        (character, is_bold) for text, is_bold in parts for character in text if not character.isspace()
    ]
    actual = [
        (character, any(start <= index < end for _, start, end in block.emphasis))
        for block in fill_block(Block("", ""), spans)
        for index, character in enumerate(block.text)
        if not character.isspace()
    ]
    assert actual == expected


@PROPERTY_SETTINGS
@given(
    st.lists(
        st.sampled_from(
            [
                "# ",
                "1. ",
                "- ",
                "> ",
                "**",
                "___",
                "|",
                "|-|",
                "\n",
                "\n\n",
                "a",
                " ",
                "<td>",
                "<li>",
                "<ol>",
                "<math>",
                "</p>",
            ]
        ),
        max_size=25,
    )
)
def test_markdown_blocks_are_well_formed(fragments):
    with suppress(LessonParseError):
        for block in read_text_blocks("".join(fragments), is_markdown=True):
            assert block.location and block.text == block.text.strip()
            assert all(0 <= start < end <= len(block.text) for _, start, end in block.emphasis)
