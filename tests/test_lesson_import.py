"""Import of worksheets and question banks in each format."""

import html
import io
import json
import re
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import GOAT, GOAT_FILE
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.lesson_factory import build_lesson, build_question, normalize_spacing
from tutor_cli.errors import TutorError
from tutor_cli.lesson_io.loader import CompanionFiles, import_file
from tutor_cli.lesson_io.markdown_writer import escape_markdown, format_markdown

EXPECTED_SUFFIX = ".expected.json"
EXPECTED_PATHS = sorted(Path(__file__).parent.glob(f"worksheets/*/*{EXPECTED_SUFFIX}"))
TEXT_SUFFIXES = ("txt", "csv", "gift", "html", "json")
PASSAGE = "Nadia left the gate open on Tuesday.\n\n"


def import_content(content, name="sheet.txt", **companion_paths):
    """Return the first import result for a file `name` with the text or bytes `content`."""
    return import_file(
        Path(name),
        CompanionFiles(**companion_paths),
        content.encode() if isinstance(content, str) else content,
    )[0]


def normalize_question(text, answers, options):
    """Return the fields of a question, with one notation for a gap and none for true or false."""
    text = re.sub(r"(?:_{3,}|\.{5,})(?: (?=\.))?", "___", text)
    text = text.removesuffix(" (T/F)").removesuffix(" True / False")
    options = [] if list(options) == ["True", "False"] else list(options)
    return text, {answer.lower() for answer in answers}, options


def get_accepted_answers(question):
    """Return the accepted answers of `question`, without the unsplit form of "A or B"."""
    if question.options:
        return question.answers
    return [answer for answer in parse_answer_key(question).accepted if " or " not in answer]


@pytest.mark.parametrize(
    "expected_path",
    EXPECTED_PATHS,
    ids=lambda path: f"{path.parent.name}/{path.name.removesuffix(EXPECTED_SUFFIX)}",
)
def test_worksheet_matches_its_expected_file_and_round_trips(expected_path):
    worksheet_path = expected_path.with_name(expected_path.name.removesuffix(EXPECTED_SUFFIX))
    if worksheet_path.match("blind-d/04-pigeon-whistles.txt"):  # encoded as GBK
        with pytest.raises(TutorError, match="save it as plain text"):
            import_file(worksheet_path)
        return
    expected = json.loads(expected_path.read_text(encoding="utf-8"))
    lesson = import_file(worksheet_path)[0].lesson
    assert (lesson.title, list(lesson.paragraphs)) == (expected["title"], expected["paragraphs"])
    assert [
        normalize_question(question.text, get_accepted_answers(question), question.options)
        for question in lesson.questions
    ] == [
        normalize_question(entry["question"], entry["answers"], entry["options"])
        for entry in expected["questions"]
    ]
    assert import_content(format_markdown(lesson), "lesson.md").lesson == lesson


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_ending", ["\r\n", "\r"])
def test_import_is_independent_of_encoding_and_line_ending(encoding, line_ending):
    text = GOAT_FILE.read_text().replace("bakery", "café")
    assert (
        import_content(text.replace("\n", line_ending).encode(encoding)).lesson == import_content(text).lesson
    )


def test_gift_import_keeps_supported_questions_and_notes_the_others():
    gift = "::a:: Who? {=Nadia =Nad}\n\nIt ate {~cakes =buns} today.\n\nIt is open.{T}\n\nWhen? {#1822:5}"
    result = import_content(PASSAGE + gift, "quiz.gift")
    assert [(question.text, question.answers) for question in result.lesson.questions] == [
        ("Who?", ("Nadia", "Nad")), ("It ate ___ today.", ("buns",)), ("It is open.", ("true",)),
    ]  # fmt: skip
    assert "range of numbers" in result.notes[0]


def test_import_reads_the_passage_and_key_from_companion_files(tmp_path):
    (tmp_path / "text.txt").write_text(PASSAGE)
    (tmp_path / "key.txt").write_text("1. Nadia\n2. B")
    aiken_lesson = import_content("Who?\nA. Tom\nB. Nadia\nANSWER: B\n", passage=tmp_path / "text.txt").lesson
    assert (aiken_lesson.passage, aiken_lesson.questions[0].answers) == (PASSAGE.strip(), ("Nadia",))
    keyed_lesson = import_content(
        PASSAGE + "1. Who?\n2. When?\na) Monday\nb) Tuesday", key=tmp_path / "key.txt"
    ).lesson
    assert [question.answers for question in keyed_lesson.questions] == [("Nadia",), ("Tuesday",)]


def test_bank_import_handles_a_preamble_and_any_column_order():
    bank = (
        "Exported: today\n\nOption B,Answer,Question,Option "
        f"A,Passage,Title\nNadia,B,Who?,Tom,{PASSAGE.strip()},Gates\n"
    )
    result = import_content(f"```csv\n{bank}```\n", "bank.csv")
    assert (result.lesson.title, result.lesson.passage) == ("Gates", PASSAGE.strip())
    assert result.lesson.questions[0].answers == ("Nadia",) and "Exported" in result.notes[0]


def test_bullets_before_lettered_options_are_omitted():
    result = import_content(PASSAGE + "1. Who?\n   - one mark\n   A. Tom\n   B. Nadia\n   Answer: B")
    assert result.lesson.questions[0].options == ("Tom", "Nadia")
    assert result.left_out == ("line 4: - one mark",)


def test_build_question_removes_question_marks_around_a_gap():
    assert build_question("He agrees that? _? .", ["x"], []).text == "He agrees that ___."


def test_race_and_squad_entries_are_imported():
    race = {"article": PASSAGE, "questions": ["It was _ ."], "options": [["shut", "open"]], "answers": ["B"]}
    squad = {
        "data": [
            {
                "paragraphs": [
                    {"context": PASSAGE, "qas": [{"question": "Who?", "answers": [{"text": "Nadia"}]}]}
                ]
            }
        ]
    }
    questions = [
        import_content(json.dumps(dataset), "set.json").lesson.questions[0] for dataset in (race, squad)
    ]
    assert [(question.text, question.answers) for question in questions] == [
        ("It was ___.", ("open",)),
        ("Who?", ("Nadia",)),
    ]


def create_zip_bomb():
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 31_000_000)
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "expected_message"),
    [
        ("a.md", " \n", "is empty"),
        ("a.json", '{"title":\n oops', "line 2"),
        ("a.doc", b"\xd0\xcf\x11\xe0....", "old Word file"),
        ("a.docx", b"PK\x03\x04 cut short", "damaged"),
        ("a.docx", create_zip_bomb, "limit of 30 MB"),
        ("a.csv", "name,age\nAl,9", "no header row"),
        ("a.txt", f"# Gate\n{PASSAGE}## Questions\n1. Who?\nA. Tom\nB. Al\nAnswer: D", "line 5"),
        (
            "a.txt",
            f"Hints: 2\n{PASSAGE}1. Who?\n\nAnswer key\n1. Nadia\n2. Tuesday",
            "no question to go with it",
        ),
        ("a.txt", lambda: "word " * 200_001, "limit of 200,000 words"),
    ],
)
def test_import_error_names_the_file_and_the_cause(name, content, expected_message):
    with pytest.raises(TutorError, match=f"{re.escape(name)}.*{expected_message}"):
        import_content(content() if callable(content) else content, name)


SYNTAX_TOKENS = st.sampled_from(
    [
        "1.",
        "A.",
        "b)",
        "Answer:",
        "Questions",
        "#",
        "*",
        "**",
        "_",
        "___",
        "-",
        "|",
        "(2 marks)",
        "Name:",
        "Read the text.",
        "Part B",
        "Key",
        "?",
        "goat",
        "The",
        "é",
        "\\",
        "{=a}",
        ",",
        '"',
        "<b>",
        ">",
        "Level: 2",
    ]
)
PHRASES = st.lists(SYNTAX_TOKENS, max_size=5).map(lambda tokens: " ".join([*tokens, "end"]))


@settings(max_examples=300)
@given(
    st.lists(SYNTAX_TOKENS | st.sampled_from(["\n", "\n\n", "\t"]), max_size=40),
    st.sampled_from(TEXT_SUFFIXES),
)
def test_arbitrary_text_imports_or_raises_an_error_with_the_filename(tokens, suffix):
    try:
        lesson = import_content(" ".join(tokens), f"a.{suffix}").lesson
    except TutorError as error:
        assert str(error).startswith(f"a.{suffix}")
        assert "damaged" not in str(error)
    else:
        assert lesson.paragraphs


def format_lesson_file(paragraph, suffix):
    """Return a valid file of type `suffix` with the passage `paragraph` and one question."""
    quoted_cell = paragraph.replace('"', '""')
    gift_text = re.sub(r"[~=#{}:\\]", r"\\\g<0>", paragraph)
    return {
        "txt": f"Title: T\n\n{escape_markdown(paragraph)}\n\nQuestions\n1. Who?\nAnswer: Nadia",
        "html": f"<h1>T</h1><p>{html.escape(escape_markdown(paragraph))}<h2>Questions</h2><p>1. Who?<p>Answer: Nadia",
        "csv": f'Passage,Question,Answer\n"{quoted_cell}",Who?,Nadia',
        "gift": f"[plain]{gift_text}\n\nWho?{{=Nadia}}",
        "json": json.dumps({"passage": paragraph, "questions": [{"question": "Who?", "answer": "Nadia"}]}),
    }[suffix]


@pytest.mark.parametrize("suffix", TEXT_SUFFIXES)
@given(phrase=PHRASES)
def test_valid_file_with_arbitrary_passage_text_is_accepted(suffix, phrase):
    paragraph = f"Nadia wrote {phrase}."
    lesson = import_content(format_lesson_file(paragraph, suffix), f"a.{suffix}").lesson
    assert lesson.paragraphs == (normalize_spacing(paragraph),)
    assert [(question.text, question.answers) for question in lesson.questions] == [("Who?", ("Nadia",))]


@settings(max_examples=300)
@given(PHRASES, st.lists(PHRASES, min_size=1, max_size=3), PHRASES)
@pytest.mark.slow
def test_generated_lesson_round_trips_through_markdown(title, paragraphs, phrase):
    lesson = build_lesson(title, paragraphs, [build_question(f"Why {phrase}?", ["so"], [], hints=[phrase])])
    assert import_content(format_markdown(lesson), "a.md").lesson == lesson


def test_activity_scripts_round_trip_through_markdown():
    assert import_content(format_markdown(GOAT), "a.md").lesson == GOAT
