"""Recognition of definition and clarification requests, and the words that the reply explains."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import GOAT, get_last_turn
from tests.test_word_lookup import request_definition
from tutor_cli.domain.enums import Intent
from tutor_cli.domain.lesson import Question
from tutor_cli.nlu.definition_request_parser import (
    find_requested_term,
    is_clarification_request,
    is_definition_request,
)

PASSAGE = "They could not endure it. Gilbert has a head start. The store is tugging at the heartstrings."


@pytest.mark.parametrize(
    ("utterance", "expected_term"),
    [
        ("wat does endure meen", "endure"),
        ("i dont get what head start meens", "head start"),
        ("what is tugging at the heartstrings", "tugging at the heartstrings"),
        ("what mean suit?", "suit"),
        ("whats the meaning of endure please", "endure"),
        ("endure means what", "endure"),
    ],
)
def test_definition_request_is_recognized(utterance, expected_term):
    assert is_definition_request(utterance, PASSAGE)
    assert find_requested_term(utterance) == expected_term


@pytest.mark.parametrize(
    "utterance",
    [
        "what he said was mean",
        "he is mean",
        "it means to endure",
        "what does the writer mean",
        "what does this mean",
        "what is the store doing",
        "what is gilbert",
        "i dont know what endure means but they were hot",
    ],
)
def test_other_utterance_is_not_a_definition_request(utterance):
    assert not is_definition_request(utterance, PASSAGE)


@given(st.lists(st.sampled_from(["what", "is", "mean", "of", "and", "endure", "?"]) | st.text(max_size=3)))
def test_every_definition_request_has_a_term(words):
    utterance = " ".join(words)
    assert not is_definition_request(utterance, PASSAGE) or find_requested_term(utterance)


@pytest.mark.parametrize("activity", ["questions", "explain", "brainstorm", "roleplay", "checkup"])
@pytest.mark.parametrize("utterance", ["wat does reluctant meen", "i dont get what reluctant meens"])
def test_misspelt_request_is_answered_in_every_activity(parametrized_backends, activity, utterance):
    turn = get_last_turn(utterance, activity=activity, backends=parametrized_backends)
    assert turn.definition.word == "reluctant"


@pytest.mark.parametrize(
    ("utterance", "expected"),
    [
        ("wombat wear jacket?? i dont understand", True),
        ("huh i don't get it", True),
        ("i dont know", False),
        ("they dont understand", False),
    ],
)
def test_clarification_request_ends_with_incomprehension(utterance, expected):
    assert is_clarification_request(utterance) == expected


def test_remark_that_ends_with_incomprehension_is_a_clarification_request(backends):
    lesson = replace(
        GOAT, questions=(Question("Why would a smelly message suit a wombat?", ("it sees badly",)),)
    )
    turn = get_last_turn("wombat wear jacket?? i dont understand", lesson=lesson, backends=backends)
    assert turn.intent == Intent.UNCLEAR


@pytest.mark.parametrize(
    ("word", "question", "expected_text"),
    [
        ("suit", Question("Why would a smelly message suit a wombat?"), "be right for"),
        ("suit", Question("Why did Dad buy a new suit?"), "jacket"),
        ("puzzled", Question("How was he?", ("sad",), options=("sad", "puzzled")), "not able to understand"),
    ],
)
def test_word_of_the_question_takes_its_sense_from_the_question(word, question, expected_text):
    response = request_definition(f"what mean {word}?", "Dad wore a suit.", question)
    assert expected_text in response.explained_word.meaning


@pytest.mark.parametrize(
    ("utterance", "expected_terms"),
    [
        ("what is weave and handrails", ["weave", "handrails"]),
        ("what is odd droppings", ["odd", "droppings"]),
        ("what is head of marketing", ["head", "marketing"]),
        ("i dont get what head start meens", ["head start"]),
        ("what is tugging at the heartstrings", ["tugging at the heartstrings"]),
    ],
)
def test_every_requested_term_is_explained_once(utterance, expected_terms):
    passage = f"Villagers weave roots to make handrails. The head of marketing saw odd droppings. {PASSAGE}"
    text = request_definition(utterance, passage).text
    assert len(text.splitlines()) == len(expected_terms)
    assert all(f"“{term}”" in text for term in expected_terms)
