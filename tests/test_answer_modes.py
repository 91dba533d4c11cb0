"""Representation of ordering, several right options, true/false/not given, matching and suggested keys."""

import json
import random

import pytest

from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.lesson import Question, assign_question_ids
from tutor_cli.domain.lesson_factory import build_lesson, build_question
from tutor_cli.domain.question_builders import (
    build_matching_questions,
    build_not_given_question,
    build_ordering_question,
)
from tutor_cli.domain.serialization import from_json, to_json
from tutor_cli.domain.suggestion import accept_suggestion, attach_suggestion
from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.importers.json_lesson import parse_json_lesson, serialize_lesson
from tutor_cli.lesson_io.markdown_writer import format_markdown
from tutor_cli.lesson_io.worksheet.parser import parse_worksheet

PASSAGE = "The goat ate buns and cakes. Then it slept."
OPTIONS = ("buns", "hay", "cakes")


def assert_round_trips(questions):
    lesson = build_lesson("The goat", [PASSAGE], questions)
    assert parse_worksheet(format_markdown(lesson), "").lesson == lesson
    assert parse_json_lesson(json.loads(json.dumps(serialize_lesson(lesson))), "") == lesson
    assert from_json(type(lesson), to_json(lesson)) == lesson


@pytest.mark.parametrize("answers", [["C, A"], ["c and a"], ["(C) & (A)"], ["cakes", "A"]])
def test_build_question_resolves_option_list(answers):
    assert build_question("Choose two.", answers, OPTIONS, answer_mode="all").answers == ("cakes", "buns")


@pytest.mark.parametrize(
    ("answers", "options", "mode", "message"),
    [
        (["A, B"], OPTIONS, "order", "exactly once"),
        (["A, B, B"], OPTIONS, "order", "exactly once"),
        (["buns"], (), "all", "distinct options"),
        (["A"], OPTIONS, "some", "expected 'any', 'all' or 'order'"),
    ],
)
def test_build_question_rejects_invalid_answer_mode(answers, options, mode, message):
    with pytest.raises(LessonParseError, match=message):
        build_question("Which?", answers, options, answer_mode=mode)


def test_builders_round_trip():
    ordering = build_ordering_question("Put these in order.", ["It ate.", "It slept.", "It woke."])
    matching = build_matching_questions([("goat", "buns"), ("horse", "hay")])
    not_given = build_not_given_question("The goat is white.", "NG")
    assert ordering.options != ordering.answers == ("It ate.", "It slept.", "It woke.")
    assert [question.answers for question in matching] == [("buns",), ("hay",)]
    assert not_given.answers == ("Not given",)
    assert_round_trips([ordering, *matching, not_given])


@pytest.mark.parametrize("seed", range(30))
def test_answer_modes_and_suggestions_round_trip(seed):
    generator = random.Random(seed)
    options = generator.sample(["B", "A, C", "now or never", "a*b", "1. hay", "True", "x: y", "buns"], 4)
    mode = generator.choice(list(AnswerMode))
    key = generator.sample(options, 4 if mode == AnswerMode.ORDER else 2)
    keyed = build_question("Which ones?", key, options, answer_mode=mode, prefer_letter=False)
    keyless = build_question("Which others?", [], options, answer_mode=mode)
    suggested = attach_suggestion(keyless, key, ["Then it slept."], generator.random(), prefer_letter=False)
    written = attach_suggestion(build_question("What did it eat?", [], []), ['="buns or cakes"'])
    assert keyed.answers == suggested.suggested_answers == accept_suggestion(suggested).answers == tuple(key)
    assert suggested.answers == written.answers == ()
    assert_round_trips([keyed, suggested, written])


@pytest.mark.parametrize("confidence", ["high", "nan", 1.5])
def test_attach_suggestion_rejects_invalid_confidence(confidence):
    with pytest.raises(LessonParseError, match="from 0 to 1"):
        attach_suggestion(Question("Who?"), ["Nadia"], [], confidence)


def test_plain_question_keeps_stored_form():
    (question,) = assign_question_ids([build_question("What did it eat?", ["A"], OPTIONS)])
    assert set(json.loads(to_json(question))) == {"text", "answers", "options", "id"}
