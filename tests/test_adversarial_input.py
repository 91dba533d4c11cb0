"""Utterances and files that are constructed to mislead the grader or to stall a parser."""

import csv
import io
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import pytest

from tests.helpers import DISCLOSURE, GOAT, get_last_turn, get_verdict, run_conversation
from tutor_cli.domain.lesson_factory import build_lesson, build_question
from tutor_cli.errors import StorageError, TutorError
from tutor_cli.lesson_io.loader import import_file


@pytest.mark.parametrize(
    ("utterance", "key", "row_fields"),
    [
        ("is it correct", "true", {}),  ("yes it is false", "true", {}),
        ("no it is true", "false", {}), ("not eggs and not flour", "any two of: eggs, flour, milk", {}),
        ("i'm sure it's not b", "a dog", {"options": ["a cat", "a dog"]}),
        ("b is wrong", "a dog", {"options": ["a cat", "a dog"]}), ("Austria", "Australia", {}),
        ("Hood River Castle", "Elk River Castle", {}),
        ("eat the coat", "eat the goat", {}),
        ("id kill for some cake rn", "carrots and honey", {"question": "Which two things did Mei find?"}),
         ("Nadia's uncle", "Nadia", {"question": "Who left it open?"}),
        ("she was not ill", "she was ill", {"question": "Why did she not go?"}),
    ],
)  # fmt: skip
def test_misleading_answer_is_not_graded_correct(utterance, key, row_fields, backends):
    assert get_verdict(utterance, key, **row_fields) != "correct"
    assert get_verdict(utterance, key, backends, **row_fields) != "correct"


def test_turns_after_a_concern_are_private_and_ungraded():
    lesson = build_lesson("T", GOAT.paragraphs, [build_question("Is it a cat?", ["false"], [])])
    turn = get_last_turn(DISCLOSURE, "no", lesson=lesson)
    assert turn.is_private and turn.verdict is None
    assert get_last_turn("no", "no", DISCLOSURE, "every night", lesson=lesson).is_private
    assert get_last_turn(DISCLOSURE, "/quit he will find out").line == "/quit"


def test_concern_response_is_returned_when_storage_fails(monkeypatch):
    def save_opening_turn_only(attempt, turn_index, turn):
        if turn_index:
            raise StorageError("The disk is full.")

    monkeypatch.setattr("tutor_cli.services.session_factory.save_turn", save_opening_turn_only)
    assert get_last_turn(DISCLOSURE).type == "care"


def test_pasted_passage_matches_no_brainstorm_idea():
    assert not get_last_turn(GOAT.passage, activity="brainstorm").ideas


def test_report_treats_names_and_titles_as_plain_text(tutor):
    run_conversation(
        "Nadia",
        student="\x1b[2J[/] שרה 🐐'); DROP TABLE turns; --",
        lesson=replace(GOAT, title="<|endoftext|> {0}"),
    )
    output = tutor("report").stdout
    assert "[/] שרה 🐐'); DROP" in output and "<|endoftext|> {0}" in output and "\x1b" not in output


REPEATED_TOKENS = (
    "_",
    "*a",
    "(",
    "1. ",
    "A. ",
    " ",
    "-",
    "{",
    "|",
    '"',
    "<b>",
    "Name: ",
    "a\n",
    "1.\n",
    "\t",
)
EXPECTED_ERRORS = {("gift", "{"): "limit of 2,000 braces"}


def build_repetitive_file(token, suffix):
    """Return a lesson file of type `suffix` whose passage, question and answer repeat `token`."""
    passage = f"The goat ate buns.\n\n{token * 5000}x"
    repetition = token * 300
    if suffix == "csv":
        output = io.StringIO()
        csv.writer(output).writerows(
            [["Passage", "Question", "Answer"], [passage, f"What? {repetition}", repetition]]
        )
        return output.getvalue()
    if suffix == "gift":
        return f"{passage}\n\nWhat? {repetition}x{{=x{repetition}x}}"
    return f"{passage}\n\n1. What? {repetition}\nAnswer: {repetition}"


@pytest.mark.parametrize("token", REPEATED_TOKENS)
@pytest.mark.parametrize("suffix", ["txt", "gift", "csv"])
def test_import_of_a_repeated_token_has_the_expected_result(token, suffix):
    path = Path(f"a.{suffix}")
    data = build_repetitive_file(token, suffix).encode()
    if expected_error := EXPECTED_ERRORS.get((suffix, token)):
        with pytest.raises(TutorError, match=expected_error):
            import_file(path, data=data)
    else:
        lesson = import_file(path, data=data)[0].lesson
        assert "The goat ate buns." in (lesson.title, *lesson.paragraphs)


def test_document_over_the_decompressed_size_limit_is_rejected(tmp_path):
    whitespace = b" " * 31_000_000
    (tmp_path / "a.pdf").write_bytes(
        b"%PDF-1.4\n1 0 obj <</Filter /FlateDecode>> stream\r\n" + zlib.compress(whitespace) + b"\nendstream"
    )
    with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED) as document:
        document.writestr("word/document.xml", whitespace)
    for name in ("a.pdf", "a.docx"):
        with pytest.raises(TutorError, match="limit of 30 MB"):
            import_file(tmp_path / name)
