"""Line breaks in poems and plays, and speech tags."""

import asyncio
import json
import random

import pytest
from textual.app import App

from tests.helpers import get_last_turn
from tutor_cli.dialogue.activities.questions.verification import find_cited_sentence
from tutor_cli.domain.lesson_factory import build_lesson, build_question
from tutor_cli.lesson_io.importers.json_lesson import parse_json_lesson, serialize_lesson
from tutor_cli.lesson_io.markdown_writer import format_markdown
from tutor_cli.lesson_io.worksheet.parser import parse_worksheet
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.sentence_segmentation import split_sentences
from tutor_cli.tui.widgets.passage_view import PassageView

STANZAS = ["The wind is loud,\nThe sea is grey.\nA gull flies by.", "My boat is tied\nInside the bay."]
POEM = build_lesson(
    "The bay", STANZAS, [build_question("What is tied in line 4?", ["my boat"], [])], keep_line_breaks=True
)
LINE_FRAGMENTS = [
    "Who goes there?", "ANNA: Stop.", "1. One for sorrow", "Answer: none", "Questions", "- a dash", "a\\", "A. b",
    "*bright* <b>", "Read the text below.", "# hash", "Name: ___", "---", "Level: 2", "> so", "the end-", "12",
]  # fmt: skip


def get_sentence_texts(paragraph):
    return [sentence.text for sentence in split_sentences([paragraph])]


def test_markdown_writes_hard_line_breaks():
    assert "My boat is tied\\\nInside the bay.\n" in format_markdown(POEM)


@pytest.mark.parametrize("seed", range(100))
def test_stanzas_round_trip(seed):
    generator = random.Random(seed)
    stanzas = ["\n".join(generator.choices(LINE_FRAGMENTS, k=generator.randint(2, 4))) for _ in range(3)]
    lesson = build_lesson("The bay", stanzas, POEM.questions[: seed % 2], keep_line_breaks=True)
    assert lesson.paragraphs == tuple(stanzas)
    assert parse_worksheet(format_markdown(lesson), "").lesson == lesson
    assert parse_json_lesson(json.loads(json.dumps(serialize_lesson(lesson))), "") == lesson


def test_wrapped_prose_has_no_line_breaks():
    lesson = parse_worksheet("# The bay\n\nMy boat is tied  \ninside the bay.\n", "").lesson
    assert lesson.paragraphs == ("My boat is tied inside the bay.",)


@pytest.mark.parametrize(
    "expected",
    [
        ['"Is this the way?" Priya asked.', "Nobody knew.", '"Watch out!" Jonah shouted.', "A branch fell."],
        ["'Is this the way?' Priya asked.", "Nobody knew."],
        ["“Why?” Mr Shah asked his son.", "“Go!” I said quietly, and left."],
        ['"Help!"', "Priya called the police."],
        ['"Watch out!"', "Jonah ran."],
    ],
)
def test_speech_tag_belongs_to_its_speech(expected):
    assert get_sentence_texts(" ".join(expected)) == expected


def test_sentences_span_lines_but_not_speakers():
    assert get_sentence_texts(STANZAS[0]) == ["The wind is loud, The sea is grey.", "A gull flies by."]
    assert get_sentence_texts("ANNA: But I\nBEN: Hush") == ["ANNA: But I", "BEN: Hush"]


def test_unpunctuated_stanza_splits_into_lines():
    lines = ["rain on the roof", "rain on the road", "rain in my shoes", "rain in my hair", "rain all day"]
    assert get_sentence_texts("\n".join(lines)) == lines


def test_reveal_quotes_verse_on_one_line():
    turn = get_last_turn("/skip", lesson=POEM)
    assert turn.highlights == ("My boat is tied Inside the bay.",)


def test_line_number_cites_its_sentence():
    passage = PassageIndex(POEM.paragraphs)
    indexes = [find_cited_sentence(f"line {number}", POEM.questions[0], passage) for number in (2, 3, 5, 6)]
    assert indexes == [0, 1, 2, None]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What is tied in line 4?", "[2]   4  My boat is tied\n      5  Inside the bay."),
        ("What is tied?", "[2] My boat is tied\n    Inside the bay."),
    ],
)
def test_plain_mode_numbers_cited_lines(tutor, tmp_path, question, expected):
    lesson = build_lesson(
        "The bay", STANZAS, [build_question(question, ["my boat"], [])], keep_line_breaks=True
    )
    (tmp_path / "bay.md").write_text(format_markdown(lesson), encoding="utf-8")
    assert expected in tutor("study", "bay.md").stdout


def test_passage_view_numbers_and_highlights_lines():
    async def render_rows():
        app = App()
        async with app.run_test(size=(40, 10)) as pilot:
            view = PassageView(has_line_numbers=True)
            await app.mount(view)
            view.set_passage(STANZAS, ["My boat is tied Inside the bay."])
            await pilot.pause()
            return [view.render_line(y).text.rstrip() for y in range(2, 6)]

    assert asyncio.run(render_rows()) == [
        "  L3 A gull flies by.",
        "",
        "2 L4▌My boat is tied",
        "  L5▌Inside the bay.",
    ]
