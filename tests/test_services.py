import json

import pytest

from tests.helpers import GOAT
from tutor_cli.domain.enums import Verdict
from tutor_cli.domain.lesson_factory import build_lesson, build_question
from tutor_cli.errors import LessonParseError
from tutor_cli.generation.backend import create_backends
from tutor_cli.json_lines import iter_json_values, split_json_lines
from tutor_cli.presentation.report_text import format_review
from tutor_cli.services.batch_grading import grade_batch_row
from tutor_cli.services.batch_input import read_batch_file
from tutor_cli.services.review_queue import ReviewQueue
from tutor_cli.services.session_factory import SessionOptions, start_session


def test_json_lines_reader_skips_blank_lines_and_splits_only_at_line_terminators():
    text = '{"a": "x\u2028y"}\r\n\n  \r2\n'
    assert list(iter_json_values(text)) == [(1, {"a": "x\u2028y"}), (4, 2)]
    assert split_json_lines("\ninvalid") == [(2, "invalid")]
    with pytest.raises(json.JSONDecodeError):
        list(iter_json_values("1\ninvalid"))


def test_batch_row_is_graded_with_the_lesson_question_instead_of_its_own_key(tmp_path):
    path = tmp_path / "answers.csv"
    path.write_text("question,key,student answer\n1,the baker,Nadia\n99,Nadia,Nadia\n", encoding="utf-8")
    _, (valid_row, invalid_row) = read_batch_file(path, GOAT)
    backends = create_backends(None)
    assert valid_row.question is GOAT.questions[0]
    assert grade_batch_row(valid_row, backends) == {
        "verdict": "correct",
        "act": "answer",
        "concern": False,
        "diagnosis": None,
    }
    with pytest.raises(LessonParseError, match="the lesson does not have"):
        grade_batch_row(invalid_row, backends)


def test_review_view_displays_a_literal_key_without_quoting():
    question = build_question("What did Nadia shout?", ['="now or never"'], [])
    lesson = build_lesson("The Race", ["Nadia shouted now or never. The baker ran home."], [question])
    backends = create_backends(None)
    for name in ("Ana", "Ben"):
        with start_session(lesson, SessionOptions(name), backends) as session:
            session.start()
            assert session.submit_utterance("the baker").verdict in (Verdict.INCORRECT, Verdict.UNSURE)
    lines = format_review(ReviewQueue(backends).get_view())
    assert "Key: now or never" in lines
    assert lines[-1] == "y correct  p partial  n incorrect  s skip  u undo  q quit"
