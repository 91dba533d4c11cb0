"""The Textual app, driven by key presses and clicks."""

import asyncio
from dataclasses import replace

import pytest
from syrupy.extensions.image import SVGImageSnapshotExtension

from tests.helpers import DISCLOSURE, GOAT, run_conversation
from tutor_cli.errors import TutorError
from tutor_cli.services.session_factory import SessionOptions
from tutor_cli.storage.pin import store_pin
from tutor_cli.storage.students import get_or_create_student
from tutor_cli.tui.app import TutorApp

pytestmark = pytest.mark.slow


def get_screen_text(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def wait_for_text(pilot, expected_text):
    """Wait until `expected_text` is on the screen, and fail the test on timeout."""
    for _ in range(300):
        await pilot.pause(0.03)
        if expected_text in get_screen_text(pilot.app):
            await pilot.pause(0.05)
            return
    pytest.fail(f"'{expected_text}' was not displayed:\n{get_screen_text(pilot.app)}")


async def submit_line(pilot, line, expected_text):
    """Submit `line` in the focused input, and wait for `expected_text`."""
    pilot.app.focused.value = line
    await pilot.press("enter")
    await wait_for_text(pilot, expected_text)


async def decline_models(pilot, expected_text):
    await wait_for_text(pilot, "Download them (1.0 GB)")
    await pilot.press("escape")
    await wait_for_text(pilot, expected_text)


@pytest.mark.parametrize(
    ("size", "keys"), [((80, 24), []), ((120, 40), ["f3"])], ids=["80x24-dark", "120x40-light"]
)
async def test_study_screen_matches_snapshot(snapshot, size, keys):
    async with TutorApp("cpu", SessionOptions("Ana"), GOAT).run_test(size=size) as pilot:
        await decline_models(pilot, "Question 1 of 3")
        pilot.app.focused.cursor_blink = False
        await pilot.press(*keys, *"nadia", "enter")
        await wait_for_text(pilot, "Question 2 of 3")
        await submit_line(pilot, "a", "paragraph 2")
        await pilot.press("f1", "f1")
        await wait_for_text(pilot, "highlighted")
        await pilot.wait_for_scheduled_animations()
        assert pilot.app.export_screenshot() == snapshot(extension_class=SVGImageSnapshotExtension)


async def test_new_student_enrols_completes_a_lesson_and_saves_a_self_rating():
    async with TutorApp("cpu", SessionOptions(), GOAT).run_test() as pilot:
        await decline_models(pilot, "Your teacher can read")
        await submit_line(pilot, "[b]Ana", "Question 1")
        for line, expected_text in (
            ("Nadia", "Question 2"),
            ("b", "2 of 3 done"),
            ("no", "Question 3"),
            ("/skip", "end of"),
        ):
            await submit_line(pilot, line, expected_text)
        await pilot.press("escape")
        await wait_for_text(pilot, "How good a reader")
        await pilot.press("down", "enter")
    assert get_or_create_student("[b]Ana").reader == 2


@pytest.mark.parametrize(
    ("keys", "expected"), [(["enter", *"An", "enter"], "An"), (["down", "enter"], "Ana")]
)
async def test_existing_student_is_opened_only_when_selected(keys, expected):
    get_or_create_student("Ana")
    async with TutorApp("cpu", SessionOptions()).run_test() as pilot:
        await decline_models(pilot, "Who is reading?")
        await pilot.press(*keys)
        await wait_for_text(pilot, "Next for you")
        assert pilot.app.screen.student.name == expected


async def test_markup_is_displayed_literally_after_resizing():
    lesson = replace(GOAT, title="[/] [sic]", paragraphs=("[red]A[/] 🐐 שלום", *GOAT.paragraphs))
    async with TutorApp("cpu", SessionOptions("Ana"), lesson).run_test() as pilot:
        await decline_models(pilot, "[red]A[/]")
        await submit_line(pilot, "[/] [b]x", "You [/] [b]x")
        for size in ((10, 4), (50, 20), (200, 60)):
            await pilot.resize_terminal(*size)
        await wait_for_text(pilot, "[/] [sic]")


async def test_clicking_a_word_shows_its_definition():
    async with TutorApp("cpu", SessionOptions("Ana"), GOAT).run_test(size=(120, 40)) as pilot:
        await decline_models(pilot, "Question 1")
        row_index, line = next(
            (row_index, line)
            for row_index, line in enumerate(get_screen_text(pilot.app).splitlines())
            if "reluctant" in line[: pilot.app.size.width // 2]  # the passage pane
        )
        await pilot.click(offset=(line.index("reluctant") + 2, row_index))
        await wait_for_text(pilot, "not wanting")


async def test_clicking_a_repeated_word_explains_that_occurrence():
    lesson = replace(GOAT, paragraphs=("Her feet were cold.", "She dragged her feet.", *GOAT.paragraphs))
    async with TutorApp("cpu", SessionOptions("Ana"), lesson).run_test(size=(120, 40)) as pilot:
        await decline_models(pilot, "Question 1")
        lines = get_screen_text(pilot.app).splitlines()
        row_index = next(index for index, line in enumerate(lines) if "dragged her feet" in line)
        await pilot.click(offset=(lines[row_index].index("feet") + 1, row_index))
        await wait_for_text(pilot, "go together")


async def test_picker_filters_lessons_and_opens_a_brainstorm_with_an_updating_tree():
    async with TutorApp("cpu", SessionOptions("Ana")).run_test() as pilot:
        await decline_models(pilot, "Next for you")
        await pilot.press("l", "l")
        await wait_for_text(pilot, "level: 2")
        assert (
            "Six Dots" in get_screen_text(pilot.app)
            and "The Left Shoe" not in get_screen_text(pilot.app).split("Lesson")[1]
        )
        await pilot.press("o")
        await submit_line(pilot, "tests/fixtures/goat.md", "How would you like")
        await pilot.press("down", "down", "down", "enter")
        await wait_for_text(pilot, "The goat · ·")
        await submit_line(pilot, "it is hungry", "● Hunger")


async def test_checkup_shows_one_sentence_at_a_time():
    async with TutorApp("cpu", SessionOptions("Ana", "checkup"), GOAT).run_test() as pilot:
        await decline_models(pilot, "Nadia left")
        assert "hungry" not in get_screen_text(pilot.app)
        await submit_line(pilot, "", "hungry")
        assert "Nadia" not in get_screen_text(pilot.app)


async def test_pin_unlocks_the_concerns_report_and_review_screens():
    run_conversation("it was Nadia and not Tom", DISCLOSURE, student="Ben")
    store_pin("2468")
    async with TutorApp("cpu", SessionOptions("Ben")).run_test() as pilot:
        await decline_models(pilot, "Next for you")
        await pilot.press("g")
        await submit_line(pilot, "2468", "1 raised, 1 unread")
        await pilot.press("c")
        await wait_for_text(pilot, "my dad hits me")
        await pilot.press("escape")
        await wait_for_text(pilot, "1 raised, 0 unread")
        await pilot.press("enter")
        await wait_for_text(pilot, "it was Nadia and not Tom  [unsure]")
        await pilot.press("escape", "r")
        await wait_for_text(pilot, "The tutor was unsure")
        await pilot.press("y", "q")
        await wait_for_text(pilot, "Ben      ●")


async def test_lesson_continues_during_a_failing_download(monkeypatch):
    def simulate_failed_install(on_progress):
        on_progress("Downloading the judge", 0.5)
        asyncio.run_coroutine_threadsafe(failure_event.wait(), loop).result()
        raise TutorError("Could not download it.")

    failure_event, loop = asyncio.Event(), asyncio.get_running_loop()
    monkeypatch.setattr("tutor_cli.tui.app.install_models", simulate_failed_install)
    async with TutorApp("cpu", SessionOptions("Ana"), GOAT).run_test() as pilot:
        await wait_for_text(pilot, "Download them")
        await pilot.press("enter")
        await wait_for_text(pilot, "50%  Downloading the judge")
        await submit_line(pilot, "Nadia", "Question 2")
        failure_event.set()
        await wait_for_text(pilot, "No models")
        assert "Could not download it." in pilot.app.status
