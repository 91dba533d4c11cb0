"""CSV, xlsx, GIFT and JSON importers assign their fields to questions unchanged."""

import csv
import io
import json
from datetime import date, timedelta

import pytest
import rustypyxl
from hypothesis import given, reject

from tests.helpers import LEXICAL_BACKENDS, get_last_turn, run_conversation
from tests.test_markdown_round_trip import FAULTS, LINES, PROPERTY_SETTINGS, WORDED_TEXTS
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.lesson_factory import build_question, normalize_spacing
from tutor_cli.errors import TutorError
from tutor_cli.lesson_io.importers.workbook_cells import format_number
from tutor_cli.lesson_io.loader import CompanionFiles, import_file
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.nlu.pipeline import parse_utterance

PASSAGE = "Nadia left the gate open on Tuesday."


def read_lesson(name, content=None, **companion_paths):
    data = content.encode() if isinstance(content, str) else content
    return import_file(FAULTS / name, CompanionFiles(**companion_paths), data)[0].lesson


def format_csv(*rows):
    output = io.StringIO()
    csv.writer(output).writerows(rows)
    return output.getvalue()


def get_verdict(lesson, question_index, utterance, backends=LEXICAL_BACKENDS):
    return parse_utterance(
        utterance, lesson.questions[question_index], PassageIndex(lesson.paragraphs), backends.nlu
    ).verdict


def get_displayed_answers(lesson):
    return [parse_answer_key(question).display_text for question in lesson.questions]


def test_arrow_in_a_question_cell_is_not_parsed_as_an_answer():
    lesson = read_lesson("frog.csv")
    assert lesson.questions[0].answers == ("frog",)
    assert "egg → tadpole →" in lesson.questions[0].text
    assert get_last_turn("tadpole", lesson=lesson).verdict != "correct"


@PROPERTY_SETTINGS
@given(WORDED_TEXTS, LINES)
@pytest.mark.slow
def test_csv_cells_are_assigned_to_fields_unchanged(paragraph, text):
    paragraph = normalize_spacing(f"The {paragraph}")
    option = normalize_spacing(f"one {text} two")
    rows = [
        ["Passage", "Question", "A", "B", "Answer", "Hint"],
        [paragraph, f"Is {text} so?", option, "z", "B", option],
    ]
    if "marks)" in text:  # a score is removed from a question's cell
        reject()
    lesson = read_lesson("bank.csv", format_csv(*rows))
    expected = build_question(f"Is {text} so?", ["B"], [option, "z"], hints=[option])
    (question,) = lesson.questions
    assert lesson.paragraphs == (paragraph,)
    assert (question.options, question.answers, question.hints) == (expected.options, ("z",), expected.hints)
    assert question.text == expected.text


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([["Who?\nA) Tom\nB) Nadia", "B"]], ("Who?", ("Nadia",), ("Tom", "Nadia"))),
        ([["Who?", ""], ["A. Tom", ""], ["*B. Nadia", ""]], ("Who?", ("Nadia",), ("Tom", "Nadia"))),
        ([["Who? (Answer: Nadia)", ""]], ("Who?", ("Nadia",), ())),
        ([["Who? (2 marks)", "Nadia / the girl"]], ("Who?", ("Nadia", "the girl"), ())),
        ([["Who?", "Nadia"], ["A. Milne wrote what?", "Pooh"]], ("A. Milne wrote what?", ("Pooh",), ())),
    ],
)
def test_options_and_answer_are_extracted_from_a_question_cell(rows, expected):
    question = read_lesson("bank.csv", format_csv([PASSAGE], ["Question", "Answer"], *rows)).questions[-1]
    assert (question.text, question.answers, question.options) == expected


def test_key_file_is_matched_to_questions_in_any_format(tmp_path):
    (tmp_path / "key.csv").write_text(format_csv(["No", "Answer"], ["1", "step 2. then 3"], ["2", "Tuesday"]))
    (tmp_path / "key.txt").write_text("2. Tuesday\n1. Nadia")
    bank = format_csv(["Passage", "Question"], [PASSAGE, "Who?"], ["", "When?"])
    gift = f"{PASSAGE}\n\nWho?{{}}\n\nWhen?{{}}"
    worksheet = f"{PASSAGE}\n\n1. Who?\n2. When?"
    assert get_displayed_answers(read_lesson("a.csv", bank, key=tmp_path / "key.txt")) == ["Nadia", "Tuesday"]
    for name, content in [("a.csv", bank), ("a.txt", worksheet), ("a.gift", gift)]:
        lesson = read_lesson(name, content, key=tmp_path / "key.csv")
        assert get_displayed_answers(lesson) == ["step 2. then 3", "Tuesday"]


@pytest.mark.parametrize("row_type", ["Passage", "passage.", "ＰＡＳＳＡＧＥ"])
def test_row_type_is_recognized_in_any_spelling(row_type):
    bank = format_csv(["Type", "Text", "Answer"], [row_type, PASSAGE, ""], ["Short answer", "Who?", "Nadia"])
    assert read_lesson("bank.csv", bank).paragraphs == (PASSAGE,)


def test_bank_error_names_the_row():
    bank = format_csv(
        ["Passage", "Question", "A", "B", "Answer"], [], [PASSAGE, "Who?", "Tom", "Al", "Nadia"]
    )
    with pytest.raises(TutorError, match="row 3 has the answer 'Nadia'"):
        read_lesson("bank.csv", bank)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("percent.xlsx", ["70%", "1/3", "9:30", "14-Apr-12"]),
        ("types.xlsx", ["50%", "3:30", "20 July 1969", "1/3", "£2.50", "true", "4-May"]),
        ("formatted-cells.xlsx", ["14 March 2021", "65%", "9:30 PM"]),
        ("hiddensheet.xlsx", ["Nadia"]),
    ],
)
def test_workbook_cells_are_read_as_displayed(name, expected):
    (result,) = import_file(FAULTS / name)
    assert [question.answers[0] for question in result.lesson.questions] == expected
    assert {get_verdict(result.lesson, index, text) for index, text in enumerate(expected)} == {"correct"}


def test_date_with_a_two_digit_year_also_accepts_the_full_year():
    lesson = read_lesson("percent.xlsx")
    assert get_verdict(lesson, 3, "14 April 1912") == "correct"
    assert get_verdict(lesson, 3, "14 April 2012") != "correct"


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (1822.0, "@", "1822"),
        (0.285, "0%", "29%"),
        (1500000.0, "#,##0", "1,500,000"),
        (2.5, "[$£-809]#,##0.00", "£2.50"),
        (7.0, "000", "007"),
        (12000.0, "0.00E+00", "1.20E+04"),
        (-1.5, "# ??/??", "-1 1/2"),
        (1.5, "?/?", "3/2"),
        (2.0, "# ?/?", "2"),
        (0.5, '#\\ ?/8" inch"', "4/8 inch"),
        (timedelta(hours=36), "[h]:mm", "36:00"),
        (date(2021, 3, 4), "mm-dd-yy", "4 March 2021"),
    ],
)
def test_format_number_returns_the_displayed_text(value, number_format, expected):
    assert format_number(value, number_format) == expected


def test_formatted_number_is_not_parsed_as_key_syntax(tmp_path):
    workbook = rustypyxl.Workbook()
    sheet = workbook.create_sheet("Quiz")
    for column, cells in enumerate([("Passage", PASSAGE), ("Question", "How fast?"), ("Answer", 5)], 2):
        sheet.cell(3, column).value, sheet.cell(4, column).value = cells
    sheet.cell(4, 4).number_format = '0 "miles/hour"'
    workbook.save(str(tmp_path / "speed.xlsx"))
    assert parse_answer_key(import_file(tmp_path / "speed.xlsx")[0].lesson.questions[0]).accepted == (
        "5 miles/hour",
    )


def test_gift_answers_are_literal():
    lesson = read_lesson("mix.gift")
    assert [parse_answer_key(question).accepted for question in lesson.questions] == [
        (answer,)
        for answer in [
            "Nadia", "bun", "the baker", "Salt and Pepper", "km/h", "now or never", "1 = 1",
            "gate -> bakery -> home", "3", "buns", "Nadia",
        ]
    ]  # fmt: skip
    assert (lesson.paragraphs[0], lesson.paragraphs[2:]) == (
        "The goat",
        ("buns", "cakes", "First line second line"),
    )
    assert [question.text for question in lesson.questions[-2:]] == [
        "What did the goat eat?",
        "Read this: Who paid?",
    ]


@pytest.mark.parametrize(("question_index", "fragment"), [(3, "Salt"), (4, "km"), (5, "never"), (5, "now")])
def test_part_of_a_literal_answer_is_not_correct(question_index, fragment, backends):
    lesson = read_lesson("mix.gift")
    answer = get_displayed_answers(lesson)[question_index]
    for selected_backends in (LEXICAL_BACKENDS, backends):
        assert get_verdict(lesson, question_index, answer, selected_backends) == "correct"
        assert get_verdict(lesson, question_index, fragment, selected_backends) != "correct"


def test_literal_answer_is_displayed_without_its_quotes():
    lesson = read_lesson("quiz.gift", f"{PASSAGE}\n\nWhat did she say?{{=now or never}}")
    texts = [turn.text for turn in run_conversation(*["/hint"] * 4, lesson=lesson)]
    assert any("now or never" in text for text in texts)
    assert not any('="' in text for text in texts)


def test_squad_answer_is_literal():
    entry = {"context": PASSAGE, "question": "When?", "answers": [{"text": "Monday or Tuesday (noon)"}]}
    assert parse_answer_key(read_lesson("a.json", json.dumps(entry)).questions[0]).accepted == (
        "Monday or Tuesday (noon)",
    )
