"""Layout, input and sentence selection in the front ends."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual import events

from tests.helpers import GOAT, GOAT_FILE
from tests.test_tui import decline_models, get_screen_text, submit_line, wait_for_text
from tutor_cli.domain.lesson import Question
from tutor_cli.domain.lesson_factory import build_lesson
from tutor_cli.services.session_factory import SessionOptions
from tutor_cli.storage.chat_setting import is_chat_enabled
from tutor_cli.text.paragraph_reference import find_paragraph_number
from tutor_cli.tui.app import TutorApp

pytestmark = pytest.mark.slow

# Question 2 of `GOAT` is answered after a wrong guess, so the tutor asks for the evidence.
GUESSES = ("Nadia", "a", "b")


def create_app(lesson=GOAT):
    return TutorApp("cpu", SessionOptions("Ana"), lesson)


def get_segments(app):
    return [segment for strip in app.screen._compositor.render_strips() for segment in strip]


def find_offset(app, text):
    lines = get_screen_text(app).splitlines()
    return next((line.index(text), row_index) for row_index, line in enumerate(lines) if text in line)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("In paragraph 3, what does 'it' mean?", 3),
        ("Read Paragraphs 2 and 5.", 2),
        ("See para. 4.", 4),
        ("Look at paragraph seven.", 7),
        ("What is the second verse about?", 2),
        ("Compare the 3rd and 4th paragraphs.", 3),
        ("Read the first two paragraphs.", 1),
        ("Why is the last paragraph short?", 9),
        ("Read the last two paragraphs.", 8),
        ("Read the second-to-last paragraph.", 8),
        ("Read the penultimate stanza.", 8),
        ("Read paragraph 10.", None),
        ("Which paragraph has 3 names?", None),
    ],
)
def test_find_paragraph_number(question, expected):
    assert find_paragraph_number(question, 9) == expected


@given(
    st.lists(st.sampled_from(["paragraph", "last", "0", "2nd", "two", "to", "¶", "٣", "9" * 9])),
    st.integers(1, 9),
)
def test_find_paragraph_number_is_in_range(words, paragraph_count):
    assert find_paragraph_number(" ".join(words), paragraph_count) in (None, *range(1, paragraph_count + 1))


async def test_passage_scrolls_to_the_paragraph_that_each_question_names():
    paragraphs = [f"Marker{number} is here. {'The goat walked on. ' * 10}" for number in range(1, 13)]
    questions = [
        Question("Who walks in paragraph 9?", ("goat",)),
        Question("Who is in the third paragraph?", ("goat",)),
    ]
    lesson = build_lesson("T", paragraphs, questions, settings={"chat": "off"})
    async with create_app(lesson).run_test(size=(80, 24)) as pilot:
        await decline_models(pilot, "Marker9")
        await submit_line(pilot, "goat", "Marker3")


async def test_long_options_and_feedback_are_visible_together_at_80x24():
    options = tuple(
        f"The {animal} wandered down the hill to the village and spent the whole afternoon at the {shop}"
        for animal, shop in (("goat", "bakery"), ("horse", "dairy"), ("sheep", "forge"), ("donkey", "mill"))
    )
    lesson = build_lesson("T", GOAT.paragraphs, [Question("What happened next?", options[:1], options)])
    async with create_app(lesson).run_test(size=(80, 24)) as pilot:
        await decline_models(pilot, "Question 1")
        await submit_line(pilot, "b", "✗")
        screen_text = get_screen_text(pilot.app)
        assert screen_text.index("✗") < screen_text.rindex("Question 1 of 1")
        for expected in ("A The goat", "D The donkey", "mill"):
            assert expected in screen_text
        await pilot.resize_terminal(200, 60)
        await wait_for_text(pilot, "D The donkey")
        assert not pilot.app.screen.query_one("OptionPanel").display


async def test_picker_header_keeps_the_student_name_under_every_filter():
    async with create_app(None).run_test(size=(80, 24)) as pilot:
        await decline_models(pilot, "Next for you")
        await pilot.press("l", "t", "p")
        await wait_for_text(pilot, "progress: new")
        assert "Ana" in get_screen_text(pilot.app).splitlines()[0]


async def test_teacher_screen_toggles_chat():
    async with create_app(None).run_test(size=(80, 24)) as pilot:
        await decline_models(pilot, "Next for you")
        await pilot.press("g")
        await wait_for_text(pilot, "Chat is on")
        await pilot.press("t")
        await wait_for_text(pilot, "Chat is off")
    assert not is_chat_enabled()


@pytest.mark.parametrize("character", ["\u3000", "\xa0", "\u200c"])
async def test_input_keeps_a_typed_space_or_joiner_and_shows_a_steady_cursor(character):
    async with create_app().run_test() as pilot:
        await decline_models(pilot, "Question 1")
        await pilot.press("a")
        pilot.app.post_message(events.Key(character, character))
        await pilot.press("b")
        assert pilot.app.focused.value == f"a{character}b"
        assert not pilot.app.focused.cursor_blink
        assert any(segment.style.reverse for segment in pilot.app.focused.render_line(0))


async def test_no_color_removes_every_color_and_underlines_highlights(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with create_app().run_test(size=(80, 24)) as pilot:
        await decline_models(pilot, "Question 1")
        await pilot.press("f1", "f1", "f1")
        await wait_for_text(pilot, "▌Nadia")
        segments = [segment for segment in get_segments(pilot.app) if segment.style]
        colors = {color for segment in segments for color in (segment.style.color, segment.style.bgcolor)}
        assert all(color is None or color.is_default for color in colors)
        assert any(segment.style.underline and "Nadia left" in segment.text for segment in segments)


async def test_click_selects_a_sentence_only_while_evidence_is_awaited():
    async with create_app().run_test(size=(120, 60)) as pilot:
        await decline_models(pilot, "Question 1")
        assert "¹" not in get_screen_text(pilot.app)
        for guess in GUESSES:
            await submit_line(pilot, guess, f"You {guess}")
        await wait_for_text(pilot, "³The goat pushed")
        await pilot.click(offset=find_offset(pilot.app, "pushed"))
        await wait_for_text(pilot, "You “The goat pushed into the bakery")
        await wait_for_text(pilot, "2 of 3 done")
        assert pilot.app.screen.session.turns[-1].line == "/sentence 3"
        assert "¹" not in get_screen_text(pilot.app)


def test_plain_frontend_prints_the_numbered_sentences_once(tutor):
    assert "(1) Nadia" not in tutor("study", GOAT_FILE, "--plain", lines=["Nadia"]).stdout
    output = tutor(
        "study", GOAT_FILE, "--plain", "--fresh", lines=[*GUESSES, "/sentence 1", "/sentence 3"]
    ).stdout
    assert output.count("(3) The goat pushed into the bakery and ate three buns.") == 1
