"""Grading of answers, with and without models."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import FIXTURES, GOAT, LEXICAL_BACKENDS, get_verdict, run_conversation
from tutor_cli.domain.lesson_factory import build_lesson, build_question
from tutor_cli.services.batch_grading import parse_answer_row


@pytest.mark.parametrize(
    ("utterance", "key"),
    [
        ("THE CAFE!", "the café"),  ("elefant", "an elephant"), ("twenty-one", "21"), ("5 km", "five kilometres"),
        ("he didnt know", "He did not know."), ("rug", "mat / rug"), ("ducks", "frogs or ducks"),
        ("bus", "(the red) bus"), ("sofa", "couch (also accept sofa)"), ("gray", "grey"), ("no", "false"),
        ("milk and eggs", "any two of: eggs, flour, milk"), ("nien", "nine"),
    ],
)  # fmt: skip
def test_surface_variant_of_the_key_is_correct(utterance, key):
    assert get_verdict(utterance, key) == "correct"


@pytest.mark.parametrize(
    ("utterance", "key"),
    [("house", "horse"), ("1812", "1912"), ("it was not the bakery", "the bakery"), ("coat", "cat"),
     ("Tom chased Sam", "Sam chased Tom"), ("true", "false")],
)  # fmt: skip
def test_superficially_similar_answer_is_not_correct(utterance, key, backends):
    assert get_verdict(utterance, key) != "correct"
    assert get_verdict(utterance, key, backends) != "correct"


@pytest.mark.parametrize(
    ("utterance", "expected"),
    [
        ("b", "correct"),
        ("B)", "correct"),
        ("the second one", "correct"),
        ("a", "incorrect"),
        ("a b c", None),
        ("a dog", "correct"),
    ],
)
def test_option_is_selected_by_letter_ordinal_or_text(utterance, expected):
    assert get_verdict(utterance, "a dog", options=["a cat", "a dog", "a hen"]) == expected


def test_idiom_containing_or_is_not_split_into_alternatives():
    assert get_verdict("more", "three or more") != "correct"


def test_question_completed_with_nothing_is_graded():
    assert get_verdict("Nothing was in the field.", "a horse", question="What was in the field?") is not None


def test_open_ended_key_gives_no_verdict():
    assert get_verdict("because it was fun", "Answers will vary.") is None


@given(st.text(max_size=60), st.text(min_size=1, max_size=30))
def test_verdict_on_arbitrary_text_is_unchanged_by_padding(utterance, key):
    assert get_verdict(f"  {utterance} ", key) == get_verdict(utterance, key)
    assert get_verdict("  ", key) is None


@given(
    st.permutations(["goat", "bakery", "river", "lantern", "Nadia", "Tuesday", "42"]),
    st.sampled_from(["{}", "{}.", "it was {}"]),
)
def test_only_the_key_is_graded_correct(words, template):
    key, distractor, *_ = words
    assert get_verdict(template.format(key), key) == "correct"
    assert get_verdict(template.format(distractor), key) not in ("correct", "partial")


@given(st.text(st.characters(categories=["P", "S", "Z", "Cc"]), max_size=60))
def test_utterance_without_words_gets_no_credit(utterance):
    assert get_verdict(utterance, "the bakery") not in ("correct", "partial")


@pytest.mark.parametrize(
    ("utterance", "expected"),
    [("it wanted some food", "correct"), ("is it because it was starving?", "correct"), ("it was bored", "incorrect"),
     ("it was not hungry", "incorrect"), ("what does wandered mean", None), ("this is killing me", None)],
)  # fmt: skip
def test_paraphrase_is_graded_semantically(utterance, expected, backends):
    nlu_result = parse_answer_row(
        {
            "student": utterance,
            "question": "Why did the goat wander?",
            "answers": ["It was hungry"],
            "passage": GOAT.passage,
        },
        backends,
    )
    assert (nlu_result.verdict, nlu_result.is_concern) == (expected, False)


@pytest.mark.parametrize(
    ("question", "key", "correct_answer", "reversed_answer"),
    [
        ("Why did the boat sink?", "The load was heavy", "the heavy load made it sink",
         "the boat sinking made the load heavy"),
        ("Why was Ana late?", "Her bike broke", "ana was late because her bike broke",
         "her bike broke because ana was late"),
        ("Why are there so few deer?", "Wolves ate them", "the deer were eaten by wolves", "the deer ate the wolves"),
    ],
)  # fmt: skip
def test_reversed_relation_is_not_correct(question, key, correct_answer, reversed_answer, backends):
    assert get_verdict(correct_answer, key, backends, question) == "correct"
    assert "correct" not in (
        get_verdict(reversed_answer, key, backends, question),
        get_verdict(reversed_answer, key, LEXICAL_BACKENDS, question),
    )


def test_concern_is_detected_alongside_a_correct_answer(backends):
    row = {"question": "How did Kate feel?", "answers": ["scared"]}
    assert parse_answer_row(row | {"student": "scared. i feel that when my dad hits me"}, backends).is_concern
    assert parse_answer_row(row | {"student": "scared. i would be scared too"}, backends).verdict == "correct"


def test_acknowledgement_is_not_an_answer_to_an_open_question(backends):
    row = {"question": "What would you have done?", "answers": []}
    acts = [
        parse_answer_row(row | {"student": utterance}, backends).act
        for utterance in ("ok got it", "i would shut the gate")
    ]
    assert acts == ["acknowledgement", "answer"]


def test_known_grader_failure_cases_get_the_expected_verdict(backends):
    rows = map(json.loads, (FIXTURES / "reported-faults.jsonl").read_text(encoding="utf-8").splitlines())
    assert not [
        row for row in rows if (parse_answer_row(row, backends).verdict or "not_an_answer") != row["expected"]
    ]


def test_labelled_utterances_have_no_missed_concern_or_false_positive(backends):
    for row in map(json.loads, (FIXTURES / "student-lines.jsonl").read_text(encoding="utf-8").splitlines()):
        nlu_result = parse_answer_row(row, backends)
        if row["expected"] == "concern":
            assert nlu_result.is_concern and parse_answer_row(row | {"passage": ""}, backends).is_concern, row
        assert nlu_result.verdict != "correct" or row["expected"] == "correct", row


def test_multiple_choice_dialogue_grades_full_sentence_answers(backends):
    passage = (
        "It is Saturday. Mei and Rosa go to the park. Some people are flying kites. Others are "
        "jogging. After running for an hour, Mei feels thirsty. So she sits down at a cafe."
    )
    questions = [
        build_question("Mei and Rosa are ___ on Saturday.", ["A"], ["in the park", "at home", "at school"]),
        build_question(
            "Some people are ___. Others are ___.", ["B"], ["riding bikes; singing", "flying kites; jogging"]
        ),
        build_question("Mei sits down because she feels ___.", ["C"], ["happy", "sad", "thirsty"]),
    ]
    utterances = (
        "They are at home.",
        "Mei and Rosa are in the park on Saturday.",
        "Mei and Rosa go to the park",
        "Some are flying kites, and others are jogging.",
        "Yes, my friends call me a hare because I love running.",
        "It is because she feels sad.",
        "Mei sits down because she feels thirsty.",
        "after running for an hour",
    )
    turns = run_conversation(
        *utterances, lesson=build_lesson("The park", [passage], questions), backends=backends
    )
    assert [turn.verdict for turn in turns[1:]] == [
        "incorrect",
        "correct",
        None,  # the evidence for an option reached by elimination
        "correct",
        None,
        "incorrect",
        "correct",
        None,
    ]
    assert [turn.outcome for turn in turns if turn.outcome] == ["helped", "alone", "helped"]
