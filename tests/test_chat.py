"""Chat openers, their positions, acknowledgements, and the settings that disable chat."""

import json
import re
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import GOAT, GOAT_FILE, LEXICAL_BACKENDS, run_conversation
from tutor_cli.dialogue.activities.questions.plan import QuestionPlan
from tutor_cli.dialogue.chat_opener import select_chat_opener
from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.small_talk import acknowledge_reply, split_reply
from tutor_cli.dialogue.templates import TemplateRenderer, get_templates
from tutor_cli.domain.enums import Intent
from tutor_cli.domain.lesson import Lesson, Question
from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.importers.json_lesson import parse_json_lesson, serialize_lesson
from tutor_cli.lesson_io.library import load_library
from tutor_cli.lesson_io.markdown_writer import format_markdown
from tutor_cli.lesson_io.worksheet.parser import parse_worksheet
from tutor_cli.services.replay import read_script
from tutor_cli.storage.chat_setting import is_chat_enabled, set_chat_enabled
from tutor_cli.storage.pin import store_pin
from tutor_cli.text.character_names import find_character_names

SEEDS = range(30)
YES_NO_OPENER = "The text says: “Nadia left the gate open.” Do you think that was a good idea?"
PERSON_OPENER = "What do you think of Nadia?"


def get_chat_indexes(lesson, seed):
    plan = QuestionPlan(DialogueContext(lesson, seed, LEXICAL_BACKENDS), {})
    return tuple(index for index in range(len(plan)) if plan.has_chat_after(index))


def collect_openers(passage, upcoming_questions=(), previous_openers=()):
    """Return the openers that `SEEDS` produce when every sentence of `passage` can be quoted."""
    contexts = (DialogueContext(Lesson("T", (passage,)), seed, LEXICAL_BACKENDS) for seed in SEEDS)
    return {
        select_chat_opener(range(len(context.passage)), upcoming_questions, previous_openers, context).text
        for context in contexts
    }


def get_acknowledgement(utterance, opener=PERSON_OPENER):
    return acknowledge_reply(utterance, Intent.COMMENT, opener, TemplateRenderer(0), ["Nadia"])


def test_chat_position_varies_by_lesson_and_by_seed():
    lessons = list(load_library(pytest.fail).values())
    assert {get_chat_indexes(lesson, 0)[0] for lesson in lessons} == {1, 2, 3, 4}
    assert {get_chat_indexes(lessons[0], seed)[0] for seed in SEEDS} == {1, 2, 3, 4}


@given(st.integers(3, 30), st.integers())
def test_chats_are_spaced_and_never_follow_the_first_or_last_question(question_count, seed):
    indexes = get_chat_indexes(replace(GOAT, questions=GOAT.questions[:1] * question_count), seed)
    assert indexes[0] > 0
    assert indexes[-1] < question_count - 1
    assert all(index + 4 <= next_index for index, next_index in pairwise(indexes))


def test_opener_asks_about_an_action_of_a_character():
    openers = collect_openers(GOAT.passage)
    assert any("Nadia left the gate open" in opener for opener in openers)
    assert len(openers) >= 6


def test_opener_of_a_factual_text_mentions_no_story_or_character():
    openers = collect_openers("Wood frogs freeze solid in winter. Sugar protects the cells of each frog.")
    assert any("Wood frogs freeze" in opener for opener in openers)
    assert not any(re.search("story|character|ask", opener) for opener in openers)


@pytest.mark.parametrize(
    "sentence",
    [
        "Omar took the flowers to the funeral.",
        "Omar helped because the old man was ill.",
        "Omar told his father to leave the flat.",
        "Omar hid in the shed and cried.",
    ],
)
def test_opener_never_quotes_death_illness_or_family_trouble(sentence):
    openers = collect_openers(f"Omar wanted a bicycle. Omar said so every day. {sentence}")
    assert not any(sentence in opener for opener in openers)


def test_no_opener_template_asks_about_the_life_of_the_student():
    for key in ("lead", "action", "fact", "person", "story", "idea", "text"):
        for template in get_templates(f"chat.{key}"):
            assert not re.search(r"(?i)\b(your|ever|remind|home|family|about you)\b", template)


def test_opener_omits_the_answer_and_the_evidence_of_upcoming_questions():
    assert not any("Nadia" in opener for opener in collect_openers(GOAT.passage, GOAT.questions[:1]))
    question = Question("Did Nadia buy a strong lock?", ("yes",))
    assert not any("lock" in opener for opener in collect_openers(GOAT.passage, [question]))


def test_opener_does_not_repeat_a_previous_opener():
    previous_openers = sorted(collect_openers(GOAT.passage))[:5]
    assert collect_openers(GOAT.passage, previous_openers=previous_openers).isdisjoint(previous_openers)


@pytest.mark.parametrize(
    ("sentences", "expected"),
    [
        (["Mr Okafor smiled.", "“Go on,” said Mr Okafor."], ["Mr Okafor"]),
        (["Mum said no.", "Mum sighed."], []),
        (["China wanted a cure.", "Few outside China knew her name."], []),
        (["Scientists wondered why.", "Scientists asked her."], []),
        (["He is a fan of One Piece.", "One Piece tells how he won.", "One Piece says he is brave."], []),
        (["Then Hou I said no.", "Hou I smiled.", "Hou I took his bow."], []),
        (["On Friday Nadia smiled.", "Then Nadia said no."], ["Nadia"]),
    ],
)
def test_find_character_names_returns_only_people_who_are_not_relatives(sentences, expected):
    assert find_character_names(sentences) == expected


@pytest.mark.parametrize(
    "utterance",
    [
        "my dog hides under the bed",
        "the end",
        "no idea",
        "yes and no",
        "i liked it. not really",
        "i think my dad would shout",
        "i think you are wrong",
        "it was sad when the dog died",
        "i feel sad for her",
        "i like the girl send telescope with balloon",
        "nadia should die",
    ],
)
def test_acknowledgement_is_plain_when_nothing_specific_is_certain(utterance):
    assert get_acknowledgement(utterance, YES_NO_OPENER) in get_templates("chat.heard")


@pytest.mark.parametrize(
    ("utterance", "opener", "expected"),
    [
        ("i think nadia was careless", PERSON_OPENER, "what you think about Nadia."),
        ("I don't like her because she forgot", PERSON_OPENER, "your reason"),
        ("nadia, because she forgot", PERSON_OPENER, "about Nadia, and for your reason"),
        ("i like her but she is lazy", PERSON_OPENER, "Thank you for sharing"),
        ("no because the goat escaped", YES_NO_OPENER, "your reason"),
        ("yes", YES_NO_OPENER, "that's a yes"),
        ("yes", PERSON_OPENER, "Thank you for sharing"),
        ("my gran died last year", PERSON_OPENER, "sounds hard"),
        ("brave, what do you think", PERSON_OPENER, "no opinion of my own"),
    ],
)
def test_acknowledgement_is_true_of_the_reply(utterance, opener, expected):
    assert expected in get_acknowledgement(utterance, opener)


@pytest.mark.parametrize(
    ("utterance", "opener", "expected"),
    [
        (
            "Crime fell. Doesn't that mean judges got softer?",
            PERSON_OPENER,
            ("Crime fell.", "Doesn't that mean judges got softer?"),
        ),
        ("brave but why did she run", PERSON_OPENER, ("brave", "why did she run")),
        ("did louis get rich", "What would you like to ask the writer?", ("", "did louis get rich")),
        ("when it was his brother", PERSON_OPENER, ("when it was his brother", "")),
        ("what he did was brave", PERSON_OPENER, ("what he did was brave", "")),
        ("I don't understand. What do you mean?", PERSON_OPENER, ("", "")),
    ],
)
def test_split_reply_separates_the_answer_from_the_question(utterance, opener, expected):
    assert split_reply(utterance, Intent.UNCLEAR, opener) == expected


@pytest.mark.parametrize("utterance", ["did she get rich?", "She was careless. Did she get rich?"])
def test_chat_question_that_the_passage_does_not_answer_is_reported_as_such(utterance):
    turn = run_conversation("/skip", "/skip", utterance)[-1]
    assert "the text does not tell us" in turn.text
    assert turn.question == 3


@pytest.mark.parametrize("is_enabled", [True, False])
def test_chat_setting_round_trips_through_markdown_and_json(is_enabled):
    lesson = replace(GOAT, chat=is_enabled, brainstorm=None, roleplay=None)
    assert parse_worksheet(format_markdown(lesson), "").lesson == lesson
    assert parse_json_lesson(json.loads(json.dumps(serialize_lesson(lesson))), "") == lesson


@pytest.mark.parametrize("header", ["# T\nchat : OFF\n", "---\ntitle: T\nchat: false\n---\n"])
def test_chat_setting_is_read_from_the_header(header):
    lesson = parse_worksheet(f"{header}\nThe goat ate three buns.", "").lesson
    assert (lesson.chat, lesson.paragraphs) == (False, ("The goat ate three buns.",))


def test_title_that_starts_with_chat_is_not_a_setting():
    lesson = parse_worksheet("# Chat: Friends\n\nThe goat ate three buns.", "").lesson
    assert (lesson.title, lesson.chat) == ("Chat: Friends", True)


def test_invalid_chat_setting_in_json_is_rejected():
    with pytest.raises(LessonParseError, match="'Chat' must be on or off"):
        parse_json_lesson({"paragraphs": ["A goat."], "chat": "maybe"}, "T")


def test_lesson_setting_disables_chat():
    assert run_conversation("/skip", "/skip", lesson=replace(GOAT, chat=False))[-1].question == 3


def test_teacher_setting_applies_to_a_resumed_attempt():
    run_conversation("/skip")
    set_chat_enabled(is_enabled=False)
    assert run_conversation("/skip")[-1].question == 3


def test_open_chat_is_completed_after_the_teacher_disables_chat():
    assert run_conversation("/skip", "/skip")[-1].type == "chat"
    set_chat_enabled(is_enabled=False)
    _, turn = run_conversation("a lock and rope")
    assert (turn.verdict, turn.question) == (None, 3)


@pytest.mark.parametrize("is_enabled", [True, False])
def test_transcript_replays_identically_after_the_setting_changes(tmp_path, is_enabled):
    set_chat_enabled(is_enabled=is_enabled)
    saved_turns = run_conversation(*["/skip"] * 4, save=tmp_path / "saved.jsonl")
    set_chat_enabled(is_enabled=not is_enabled)
    script = read_script(tmp_path / "saved.jsonl", None)
    with script.create_session(LEXICAL_BACKENDS) as session:
        turns = [session.start(), *map(session.submit_utterance, script.utterances)]
    assert [turn.text for turn in turns] == [turn.text for turn in saved_turns]


def test_chat_command_requires_the_pin_to_change_the_setting(tutor):
    store_pin("4821")
    assert tutor("chat").stdout == "Chat is on.\n"
    tutor("chat", "off", "--pin", "0000", expected_status=2)
    tutor("chat", "of", "--pin", "4821", expected_status=2)
    assert is_chat_enabled()
    assert tutor("chat", "off", "--pin", "4821").stdout == "Chat is off.\n"
    rows = tutor("study", GOAT_FILE, "--json", lines=["/skip"] * 3).rows
    assert "chat" not in [row["type"] for row in rows]
