"""The words that are offered before a lesson, and the vocabulary difficulty in the picker."""

from dataclasses import replace

import pytest

from tests.helpers import GOAT, LEXICAL_BACKENDS, run_conversation
from tests.test_tui import decline_models, get_screen_text, wait_for_text
from tutor_cli.dialogue.activities.questions.plan import QuestionPlan
from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.key_words import get_key_words, select_key_words
from tutor_cli.domain.lesson import Lesson, Question, assign_question_ids
from tutor_cli.lesson_io.library import load_lesson, load_library
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.services.session_factory import SessionOptions
from tutor_cli.tui.app import TutorApp

PASSAGE = (
    "Falcon lived near a glacier. The glacier was old, and Falcon loved the glacier. "
    "One day a timid squirrel came to the pond. Falcon was reluctant to go out. "
    "The squirrel hid in a cocoon of leaves for the ninth time."
)
PLAIN_QUESTION = Question("What did Falcon not want to do?", ("go out",))


def create_lesson(*questions, **fields):
    return Lesson(
        "Ice", (PASSAGE,), assign_question_ids(questions or [PLAIN_QUESTION]), **{"level": 1} | fields
    )


def list_key_words(lesson):
    return [key_word.word for key_word in select_key_words(lesson, PassageIndex(lesson.paragraphs))]


def test_most_frequent_hard_word_is_first_and_names_and_numbers_are_excluded():
    words = list_key_words(create_lesson())
    assert words[0] == "glacier"
    assert set(words) <= {"glacier", "timid", "squirrel", "pond", "reluctant", "cocoon"}
    assert len(words) == 5


def test_word_in_the_evidence_ranks_higher():
    question = replace(PLAIN_QUESTION, evidence=("Falcon was reluctant to go out.",))
    assert "reluctant" in list_key_words(create_lesson(question))[:2]


def test_word_at_the_lesson_level_is_not_offered():
    lesson = replace(create_lesson(), paragraphs=("A timid frog left the pond, the cocoon and the burrow.",))
    assert "pond" in list_key_words(lesson)
    harder_passage = (*lesson.paragraphs, "It saw an albatross, a parasite and a dungeon.")
    assert "pond" not in list_key_words(replace(lesson, paragraphs=harder_passage, level=3))


@pytest.mark.parametrize(
    "question",
    [
        Question('What does "glacier" mean?', ("frozen water",)),
        Question("What is a glacier?", ("frozen water",)),
        Question("Give a synonym for glacier.", ("frozen water",)),
        Question("Explain glacier to a friend.", ("frozen water",), skill="vocabulary"),
        Question("Which word means frozen water?", ("glacier",)),
        Question("What did Falcon love?", ("the glacier",)),
        Question("What was near Falcon's home?", ("ice",)),
    ],
)
def test_word_that_reveals_an_answer_is_not_offered(question):
    words = list_key_words(create_lesson(PLAIN_QUESTION, question))
    assert words
    assert "glacier" not in words


def test_glossary_term_is_offered_in_its_own_form():
    lesson = replace(
        create_lesson(glossary=(("runs", "points in cricket"),)), paragraphs=("He ran. He made ten runs.",)
    )
    assert list_key_words(lesson) == ["runs"]


def test_opening_turn_names_the_words_and_asks_the_first_question():
    lesson = create_lesson(glossary=(("glacier", "a slow river of ice"),))
    opening_turn, words_turn, answer_turn = run_conversation("/words", "go out", lesson=lesson)
    assert "/words" in opening_turn.lead_text
    assert "glacier" in opening_turn.lead_text
    assert opening_turn.prompt_text.endswith(PLAIN_QUESTION.text)
    assert "“glacier”: a slow river of ice." in words_turn.lead_text
    assert (words_turn.type, words_turn.question, words_turn.verdict) == ("help", 1, None)
    assert answer_turn.outcome == "alone"


def test_text_without_hard_words_has_no_offer():
    lesson = replace(create_lesson(), paragraphs=("The dog did not want to go out.",))
    opening_turn, words_turn = run_conversation("/words", lesson=lesson)
    assert "/words" not in opening_turn.text
    assert "no list of words" in words_turn.text


@pytest.mark.parametrize("activity", ["explain", "checkup", "roleplay"])
def test_words_command_is_a_help_turn_in_other_activities(activity):
    lesson = load_lesson("the-goat-on-the-bus", pytest.fail)
    opening_turn, words_turn = run_conversation("/WORDS", lesson=lesson, activity=activity)
    assert "/words" not in opening_turn.text
    assert words_turn.type == "help"
    assert "“conductor”: " in words_turn.lead_text


def test_generated_questions_do_not_ask_for_a_key_word():
    lesson = replace(load_lesson("the-army-under-the-field", pytest.fail), questions=())
    context = DialogueContext(lesson, 0, LEXICAL_BACKENDS)
    plan = QuestionPlan(context, {})
    key_words = get_key_words(context)
    assert key_words
    for index in range(1, len(plan)):
        assert not any(key_word.reveals_answer(plan.get_question(index)) for key_word in key_words)


def test_every_bundled_lesson_has_three_to_five_key_words():
    assert {len(list_key_words(lesson)) for lesson in load_library(pytest.fail).values()} <= {3, 4, 5}


@pytest.mark.slow
async def test_offer_and_first_question_are_visible_at_80x24():
    lesson = load_lesson("the-bank-at-the-top-of-the-world", pytest.fail)
    lesson = replace(lesson, questions=GOAT.questions[1:])
    async with TutorApp("cpu", SessionOptions("Ana"), lesson).run_test(size=(80, 24)) as pilot:
        await decline_models(pilot, "Question 1")
        screen_text = get_screen_text(pilot.app)
        assert "/words" in screen_text
        assert lesson.questions[0].options[-1].split()[-1] in screen_text


@pytest.mark.slow
async def test_offer_does_not_push_a_long_question_off_the_screen():
    question = Question(f"Think. {'Read it all again and then think some more. ' * 9}Who is sad?", ("Ana",))
    async with TutorApp("cpu", SessionOptions("Ana"), create_lesson(question)).run_test(
        size=(80, 24)
    ) as pilot:
        await decline_models(pilot, "sad?")
        assert "Question 1" in get_screen_text(pilot.app)


@pytest.mark.slow
async def test_picker_shows_vocabulary_difficulty_within_80_columns():
    async with TutorApp("cpu", SessionOptions("Ana")).run_test(size=(80, 24)) as pilot:
        await decline_models(pilot, "Next for you")
        await wait_for_text(pilot, " easy ")
        await pilot.press("l", "l", "l")
        await wait_for_text(pilot, " hard ")
        await pilot.press("l")
        await wait_for_text(pilot, " easy ")
        assert pilot.app.screen.query_one("DataTable").max_scroll_x == 0
