"""The import screen and suggested keys."""

from dataclasses import replace

import pytest

from tests.helpers import LEXICAL_BACKENDS, run_conversation
from tests.test_tui import get_screen_text, wait_for_text
from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.enums import Outcome
from tutor_cli.domain.lesson_factory import build_lesson, build_question
from tutor_cli.domain.suggestion import attach_suggestion
from tutor_cli.errors import TutorError
from tutor_cli.lesson_io.layout.assembly import assemble_lessons
from tutor_cli.lesson_io.layout.labeller import Label
from tutor_cli.lesson_io.loader import import_file
from tutor_cli.lesson_io.worksheet.parser import ImportResult
from tutor_cli.services.import_editor import ImportEditor
from tutor_cli.services.lesson_validation import validate_lesson
from tutor_cli.tui.screens.import_screen import ImportApp

PASSAGE = "Nadia left the gate open on Tuesday. Her goat wandered into the bakery and ate three buns."
KEYLESS = build_lesson(
    "The goat",
    [PASSAGE],
    [
        build_question("What did the goat eat?", [], ["some hay", "three buns", "a hat"]),
        build_question("Who left the gate open?", [], []),
        build_question("What would you do with a goat?", [], []),
    ],
)
SUGGESTED = replace(
    KEYLESS,
    questions=(attach_suggestion(KEYLESS.questions[0], ["B"], [PASSAGE[37:]], 0.9), *KEYLESS.questions[1:]),
)
WORKSHEET = (
    f"The goat\n\n{PASSAGE}\n\nAnswer the questions.\n\n1) Who left the gate open?\n2) What did it eat?\n"
)
WORKSHEET_LABELS = (Label.TITLE, Label.PASSAGE, Label.INSTRUCTION, Label.QUESTION, Label.QUESTION)


def create_app(results, save_lessons=lambda: None):
    editor = ImportEditor(results, lambda: LEXICAL_BACKENDS)
    return ImportApp(editor, save_lessons), editor


def get_questions(editor):
    return editor.get_results()[0].lesson.questions


@pytest.fixture
def labelled_results(tmp_path):
    """Return the results for `WORKSHEET`, with labels that do not depend on the labeller's weights."""
    (tmp_path / "goat.txt").write_text(WORKSHEET, encoding="utf-8")
    document = replace(import_file(tmp_path / "goat.txt")[0].document, labels=WORKSHEET_LABELS)
    (result,) = assemble_lessons(document.segments, document.labels)
    return [replace(result, document=document)]


def test_suggestion_marks_nothing():
    turn = run_conversation("three buns", lesson=SUGGESTED)[-1]
    assert (turn.verdict, turn.outcome) == (None, Outcome.SHARED)


def test_check_suggests_nothing_without_models():
    report = validate_lesson(ImportResult(KEYLESS), LEXICAL_BACKENDS)
    assert [entry["suggested_answers"] for entry in report["questions"]] == [()] * 3


def test_check_suggests_keys_apart_from_answers(backends):
    entries = validate_lesson(ImportResult(KEYLESS), backends)["questions"]
    assert [entry["suggested_answers"] for entry in entries] == [("three buns",), ("Nadia",), ()]
    assert entries[0]["suggestion_evidence"] == (PASSAGE[37:],)
    assert not any(entry["answers"] for entry in entries)


async def test_keys_accept_drop_undo_and_save():
    saved_questions = []
    app, editor = create_app([ImportResult(SUGGESTED)], lambda: saved_questions.extend(get_questions(editor)))
    async with app.run_test(size=(80, 24)) as pilot:
        await wait_for_text(pilot, "unmarked until you accept them: 1")
        assert "Suggested (90%): B" in get_screen_text(app)
        await pilot.press("down", "a", "d", "u", "down", "d", "s")
        await app.workers.wait_for_complete()
    assert app.return_value is True
    assert [question.answers for question in saved_questions] == [("three buns",), ()]
    assert saved_questions[1].id == KEYLESS.questions[1].id


async def test_dialog_edits_key_and_rejects_invalid_input():
    app, editor = create_app([ImportResult(SUGGESTED)])
    async with app.run_test(size=(80, 24)) as pilot:
        await wait_for_text(pilot, "unmarked until")
        await pilot.press("down", "e", *"a,b", "enter")
        await wait_for_text(pilot, "has several letters")
        assert "Esc cancel" in get_screen_text(app)
        await pilot.press("tab", "enter", "down", "enter", "ctrl+s")
        await wait_for_text(pilot, "Answer, all needed: A, B")
    question = get_questions(editor)[0]
    assert (question.answer_mode, question.suggested_answers) == (AnswerMode.ALL, ())


async def test_source_key_relabels_block(labelled_results):
    app, editor = create_app(labelled_results)
    async with app.run_test(size=(80, 24)) as pilot:
        await wait_for_text(pilot, "[question] 2) What did it eat?")
        await pilot.press("tab", "end", "x")
        await wait_for_text(pilot, "[left out] 2) What did it eat?")
        assert "Esc leave" in get_screen_text(app)
    assert [question.text for question in get_questions(editor)] == ["Who left the gate open?"]


def test_relabelling_keeps_edits_or_counts_their_loss(labelled_results):
    editor = ImportEditor(labelled_results, lambda: LEXICAL_BACKENDS)
    ((_, (row, _)),) = editor.iter_lessons()
    editor.replace_question(row, replace(row.question, answers=("Nadia",)))
    assert editor.relabel_segment(4, Label.INSTRUCTION) == 0
    assert get_questions(editor)[0].answers == ("Nadia",)
    assert editor.relabel_segment(3, Label.INSTRUCTION) == 1
    editor.undo_edit()
    assert get_questions(editor)[0].answers == ("Nadia",)


@pytest.mark.parametrize("key", ["escape", "ctrl+c", "ctrl+q"])
async def test_leaving_asks_before_discarding(key):
    app, _ = create_app([ImportResult(SUGGESTED)], lambda: pytest.fail("the lesson was saved"))
    async with app.run_test(size=(80, 24)) as pilot:
        await wait_for_text(pilot, "unmarked until")
        await pilot.press("down", "a", key)
        await wait_for_text(pilot, "Your changes are not saved")
        await pilot.press("end", "enter")
    assert app.return_value is False


async def test_failed_save_keeps_screen_and_edits():
    def save_lessons():
        raise TutorError("Could not write goat.md.")

    app, editor = create_app([ImportResult(SUGGESTED)], save_lessons)
    async with app.run_test(size=(80, 24), notifications=True) as pilot:
        await wait_for_text(pilot, "unmarked until")
        await pilot.press("down", "a", "s")
        await wait_for_text(pilot, "Could not write goat.md.")
        await pilot.press("down", "d")
        assert [question.answers for question in get_questions(editor)] == [("three buns",), ()]
