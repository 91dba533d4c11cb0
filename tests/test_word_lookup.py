"""The choice of a word's meaning from its sentence, and the turn that gives it."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import GOAT, GOAT_FILE, LEXICAL_BACKENDS, get_last_turn
from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.help_requests import NO_EVIDENCE, answer_help_request
from tutor_cli.dialogue.templates import TemplateRenderer
from tutor_cli.domain.enums import Intent, Source
from tutor_cli.domain.lesson import Question
from tutor_cli.domain.serialization import from_json, to_json
from tutor_cli.domain.turn import Definition, Turn
from tutor_cli.nlu.help_request_parser import extract_occurrence_index, extract_requested_word
from tutor_cli.nlu.word_lookup import LookupSource, lookup_word

OPEN_QUESTION = Question("What happened?")


def request_definition(utterance, passage, question=OPEN_QUESTION, glossary=(), last_reply=""):
    """Return the response to `utterance` in a lesson whose only paragraph is `passage`."""
    lesson = replace(GOAT, paragraphs=(passage,), glossary=glossary)
    context = DialogueContext(lesson, 0, LEXICAL_BACKENDS, last_reply=last_reply)
    return answer_help_request(
        utterance, Intent.DEFINE_WORD, question, NO_EVIDENCE, context, TemplateRenderer(0)
    )


@pytest.mark.parametrize(
    ("word", "sentence", "expected_part_of_speech", "expected_text"),
    [
        ("salary", "He earned a good salary.", "noun", "money"),
        ("bewildering", "It was a bewildering maze.", "adjective", "confused"),
        ("odd", "Wombats leave odd droppings.", "adjective", "strange"),
        ("staff", "The staff of the zoo fed them.", "noun", "people who work"),
        ("light", "They light a fire each night.", "verb", "burn"),
        ("light", "The light of the moon was weak.", "noun", "sun"),
        ("left", "She left the house at six.", "verb", "away"),
        ("numb", "My feet are so cold, they're numb!", "adjective", "not able to feel"),
        ("gruffly", "He answered gruffly.", "adverb", "rough"),
        ("salt-marsh", "They crossed the salt-marsh.", "noun", "wet land"),
    ],
)
def test_lookup_selects_the_sense_of_the_sentence(
    parametrized_backends, word, sentence, expected_part_of_speech, expected_text
):
    lookup = lookup_word(word, sentence, parametrized_backends.nlu)
    assert lookup.part_of_speech == expected_part_of_speech
    assert expected_text in lookup.entry.meaning


@pytest.mark.parametrize(
    ("sentence", "expected_text"),
    [("The old wizard leaned on his wooden staff.", "stick"), ("The hospital needs more staff.", "people")],
)
def test_embedder_distinguishes_senses_of_one_part_of_speech(backends, sentence, expected_text):
    assert expected_text in lookup_word("staff", sentence, backends.nlu).entry.meaning


def test_close_senses_are_both_given():
    text = request_definition("/word staff", "Nothing happened.").text
    assert "people who work" in text
    assert "stick" in text


@pytest.mark.parametrize(
    ("word", "sentence", "expected_headword"),
    [
        ("feet", "The council dragged its feet.", "drag your feet"),
        ("dragged", "He dragged his feet for a week.", "drag your feet"),
        ("gave", "She gave it up.", "give up"),
        ("up", "She gave the old plan up.", "give up"),
        ("giving", "He was giving up sweets.", "give up"),
        ("heart", "It broke the old king's heart.", "break someone's heart"),
        ("ran", "She ran into her aunt.", "run into someone"),
        ("pulled", "They pulled themselves together.", "pull yourself together"),
        ("chains", "Most food chains start with a plant.", "food chain"),
        ("gave up", "At last he gave up.", "give up"),
        ("drag your feet", "", "drag your feet"),
        ("give up", "", "give up"),
    ],
)
def test_word_inside_a_phrase_explains_the_phrase(word, sentence, expected_headword):
    lookup = lookup_word(word, sentence)
    assert (lookup.source, lookup.headword) == (LookupSource.PHRASE, expected_headword)


@pytest.mark.parametrize(
    ("word", "sentence"),
    [
        ("went", "We went on the bus."),
        ("put", "She put the book on the table."),
        ("ran", "He ran into the kitchen."),
        ("break", "There was a break in the clouds."),
        ("gave", "She gave a shout, up on the roof."),
        ("plan", "She gave the plan up."),
    ],
)
def test_words_that_only_resemble_a_phrase_are_explained_alone(word, sentence):
    assert lookup_word(word, sentence).source == LookupSource.DICTIONARY


def test_glossary_precedes_phrases_and_the_dictionary():
    passage = "The mayor dragged his feet. The staff waited."
    glossary = (("staff", "the town's workers."), ("drag your feet", "to be slow"))
    for word, expected_meaning in [("staff", "the town's workers"), ("feet", "to be slow")]:
        response = request_definition(f"/word {word}", passage, glossary=glossary)
        assert (response.source, response.explained_word.meaning) == (Source.AUTHOR, expected_meaning)


def test_occurrence_number_selects_the_sentence():
    passage = "Her feet were cold. Her feet's skin was blue, and she dragged her feet."
    responses = [request_definition(f"/word feet #{number}", passage) for number in (1, 2, 3, 99)]
    assert [response.explained_word.word for response in responses] == [
        "feet",
        "feet",
        "dragged her feet",
        "feet",
    ]


def test_word_of_the_last_reply_is_explained_in_its_sentence():
    response = request_definition("what does cluez mean", "A goat ran.", last_reply="Good.\nLook for clues.")
    assert response.text.startswith("Here, “clues”")
    assert response.definition is None  # only words of the passage are scheduled for practice


def test_session_explains_a_word_of_its_previous_turn():
    turn = get_last_turn("/word broom", "/word brush")
    assert turn.text.startswith("Here, “brush”")


@pytest.mark.parametrize(
    ("word", "question_text"),
    [
        ("odd", "What does “odd” mean here?"),
        ("odd", "What is the meaning of odd?"),
        ("oddest", "What does odd mean?"),
        ("feet", "What does 'dragged his feet' mean?"),
        ("feet", "The text says “the old mayor dragged his feet all year”. What is meant by dragged?"),
    ],
)
def test_tested_word_is_not_explained(word, question_text):
    question = Question(question_text, ("peculiar",))
    response = request_definition(
        f"/word {word}", "It was odd. The old mayor dragged his feet all year.", question
    )
    assert "give the answer away" in response.text
    assert response.explained_word is None


def test_other_words_are_explained_during_a_vocabulary_question():
    question = Question("What does “odd” mean?", ("strange",))
    assert request_definition("/word mayor", "The mayor was odd.", question).explained_word.word == "mayor"


def test_word_search_question_withholds_its_answer_like_every_other_passage_word():
    question = Question("Which word in the text means “very tired”?", ("exhausted",))
    texts = {
        request_definition(f"/word {word}", "The mayor was exhausted.", question).text
        for word in ("mayor", "exhausted")
    }
    assert len(texts) == 1
    assert "can't explain" in texts.pop()


def test_meaning_or_example_that_contains_the_answer_is_not_given():
    passage = "He earned a salary from the zoo staff."
    assert (
        request_definition("/word salary", passage, Question("What did he want?", ("money",))).explained_word
        is None
    )
    response = request_definition("/word staff", passage, Question("Where did he sleep?", ("a hotel",)))
    assert "people who work" in response.text
    assert "hotel" not in response.text


def test_name_is_not_given_a_definition():
    response = request_definition("/word Rose", "Then Rose came home.")
    assert "is a name" in response.text
    assert response.explained_word is None


def test_json_turn_has_a_definition_only_if_it_explains_a_word(tutor):
    rows = tutor("study", GOAT_FILE, "--json", "--activity", "explain", lines=["/word reluctant"]).rows
    assert [row["definition"] for row in rows[:2]] == [
        None,
        {"word": "reluctant", "part_of_speech": "adjective", "meaning": "not wanting to do something"},
    ]


def test_definition_survives_serialization():
    turn = replace(
        Turn.give_help("text"), definition=Definition("odd", lookup_word("odd").part_of_speech, "strange")
    )
    assert from_json(Turn, to_json(turn)) == turn


@pytest.mark.parametrize(
    ("utterance", "expected_word", "expected_index"),
    [
        ("/word give up", "give up", None),
        ("/WORD Bank #2", "bank", 1),
        ("/word the", "the", None),
        ("/word what is a bank", "bank", None),
        ("/word", None, None),
    ],
)
def test_word_command_is_parsed(utterance, expected_word, expected_index):
    assert extract_requested_word(utterance, frozenset()) == expected_word
    assert extract_occurrence_index(utterance) == expected_index


FRAGMENTS = st.lists(
    st.sampled_from(
        [
            "gave",
            "it",
            "up",
            "his",
            "feet",
            "dragged",
            "far-off",
            "'s",
            "Ana's",
            "“",
            ",",
            "#2",
            "12",
            "é",
            "ß",
        ]
    )
    | st.text(max_size=4),
    max_size=8,
).map(" ".join)


@given(FRAGMENTS, FRAGMENTS)
def test_any_request_gets_a_reply_that_contains_its_definition(argument, sentence):
    response = request_definition(f"/word {argument}", f"He {sentence}")
    assert response.text
    assert response.explained_word is None or response.explained_word.meaning in response.text
