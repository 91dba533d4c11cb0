"""Example answers in lesson files, JSON, the bundled lessons and a teacher's rulings."""

import json
from dataclasses import replace

import pytest

from tests.helpers import GOAT, LEXICAL_BACKENDS, get_last_turn
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.enums import Verdict
from tutor_cli.domain.lesson import AnswerExample
from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.importers.json_lesson import parse_json_lesson, parse_json_question, serialize_lesson
from tutor_cli.lesson_io.library import load_library
from tutor_cli.lesson_io.worksheet.parser import parse_worksheet
from tutor_cli.nlu.answer_leakage import reveals_answer
from tutor_cli.services.lesson_validation import validate_lesson
from tutor_cli.services.review_queue import ReviewQueue
from tutor_cli.storage.students import delete_student
from tutor_cli.storage.teacher_feedback import load_overrides

PASSAGE = "# T\n\nThe goat ate three buns.\n\n"
VALID_EXAMPLE = {"student": "food", "verdict": "partial"}
UNSURE_ANSWER = "it was Nadia and not Tom"


def parse_question_lines(lines, heading="## Questions\n"):
    return parse_worksheet(f"{PASSAGE}{heading}1. What did the goat eat?\n{lines}\n", "")


@pytest.mark.parametrize("heading", ["## Questions\n", ""])
def test_lesson_file_attaches_feedback_only_to_the_preceding_example(heading):
    lines = (
        "Answer: buns\nFeedback: Ignored.\nExample (correct): the answer\n- **example (Partial):** some\nfood\n"
        "Feedback: Which\nfood?\nExample (incorrect): hay\nHint: Look.\nFeedback: Ignored."
    )
    (question,) = parse_question_lines(lines, heading).lesson.questions
    assert (question.answers, question.hints) == (("buns",), ("Look.",))
    assert question.examples == (
        AnswerExample("the answer", Verdict.CORRECT),
        AnswerExample("some food", Verdict.PARTIAL, "Which food?"),
        AnswerExample("hay", Verdict.INCORRECT),
    )


def test_example_outside_a_question_is_passage_text_or_omitted():
    line = "Example (correct): She and I went."
    result = parse_worksheet(f"{PASSAGE}{line}\n\n## Questions\n{line}\n\n1. Who went?\nAnswer: we\n", "")
    assert result.lesson.paragraphs[-1] == line
    assert result.left_out == (line,)
    assert [question.examples for question in result.lesson.questions] == [()]


@pytest.mark.parametrize(
    ("lines", "expected_message"),
    [
        ("Example (wrong): hay", "verdict 'wrong'; expected 'correct', 'partial' or 'incorrect'"),
        ("Example (correct):", "empty answer in example 1"),
        ("Example (correct): x\n" * 201, "201 examples, more than the limit of 200"),
    ],
)
def test_invalid_example_in_a_lesson_file_is_an_error(lines, expected_message):
    with pytest.raises(LessonParseError, match=expected_message):
        parse_question_lines(f"Answer: buns\n{lines}")


def test_json_examples_round_trip():
    examples = [VALID_EXAMPLE | {"feedback": "Which?"}, *[VALID_EXAMPLE] * 199]
    entry = {
        "passage": "It ate.",
        "questions": [{"question": "What?", "answers": ["x"], "examples": examples}],
    }
    serialized = json.loads(json.dumps(serialize_lesson(parse_json_lesson(entry, "T"))))
    assert serialized["questions"][0]["examples"] == examples


@pytest.mark.parametrize(
    ("examples", "expected_message"),
    [
        ("food", "needs a list of objects"),
        (["food"], "needs an object with 'student' and 'verdict' for example 1"),
        ([VALID_EXAMPLE, {"student": "x"}], "needs text in 'verdict' for example 2"),
        ([VALID_EXAMPLE | {"feedback": []}], "needs text in 'feedback'"),
        ([VALID_EXAMPLE | {"verdict": "unsure"}], "verdict 'unsure' in example 1"),
        ([VALID_EXAMPLE | {"student": " "}], "empty answer"),
        ([VALID_EXAMPLE | {"student": "x" * 2001}], "limit of 2000 characters"),
        ([VALID_EXAMPLE] * 201, "limit of 200"),
    ],
)
def test_invalid_json_example_is_an_error(examples, expected_message):
    with pytest.raises(LessonParseError, match=expected_message):
        parse_json_question({"question": "What?", "answers": ["x"], "examples": examples})


@pytest.mark.parametrize(
    ("lines", "expected_endings"),
    [
        ("Example (incorrect): The buns!", ["marked incorrect, but its key accepts that answer."]),
        ("Example (correct): cake", ["marked correct, but its key rejects that answer."]),
        ("Example (partial): food\nExample (incorrect): Food.", ["marked both partial and incorrect."]),
        ("Example (partial): food\nFeedback: It was buns.", ["with feedback that reveals the answer."]),
        ("Example (correct): rolls\nFeedback: Yes, buns.\nExample (correct): rolls", []),
    ],
)
def test_validate_lesson_warns_of_inconsistent_examples(lines, expected_endings):
    import_result = parse_question_lines(f"Answer: buns (do not accept cake)\n{lines}")
    warnings = validate_lesson(import_result, LEXICAL_BACKENDS)["warnings"]
    assert [warning.partition("” ")[2] for warning in warnings] == expected_endings


def test_bundled_open_questions_have_enough_examples_and_no_revealing_feedback():
    for lesson in load_library(pytest.fail).values():
        for question in lesson.questions:
            if question.answers and not question.options and parse_answer_key(question).truth is None:
                assert len(question.examples) >= (24 if question.skill == "inference" else 12), question.text
            for example in question.examples:
                assert not reveals_answer(example.feedback, question), example.feedback


def test_ruling_is_an_example_until_its_last_author_is_deleted():
    question = GOAT.questions[0]
    for name in ("Ana", "Ben"):
        get_last_turn(UNSURE_ANSWER, student=name)
    assert load_overrides(GOAT).get_examples(question) == ()
    ReviewQueue(LEXICAL_BACKENDS).handle_key("y")
    expected = (AnswerExample(UNSURE_ANSWER, Verdict.CORRECT),)
    assert load_overrides().get_examples(question) == expected
    assert load_overrides().get_examples(replace(question, options=("Nadia", "Tom"))) == ()
    assert load_overrides().get_examples(GOAT.questions[2]) == ()
    delete_student("Ana")
    assert load_overrides(GOAT).get_examples(question) == expected
    delete_student("Ben")
    assert load_overrides(GOAT).get_examples(question) == ()
    assert load_overrides(GOAT).get_ruling(question, UNSURE_ANSWER) == Verdict.CORRECT
