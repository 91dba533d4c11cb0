"""Partial verdicts, diagnoses, support for a claim, and grading from example answers."""

import numpy as np
import pytest

from tests.helpers import GOAT, LEXICAL_BACKENDS, get_last_turn, get_verdict
from tutor_cli.domain.enums import Diagnosis, Verdict
from tutor_cli.lesson_io.library import load_library
from tutor_cli.nlu.grading.grade import select_verdict
from tutor_cli.services.batch_grading import grade_row, parse_answer_row

WANDER_ROW = {"question": "Why did the goat wander?", "answers": ["It was hungry"], "passage": GOAT.passage}
FEELING_ROW = {
    "question": "How did the baker feel about chasing the goat? Give evidence from the text.",
    "answers": ["He did not want to, because the text calls him reluctant."],
    "passage": GOAT.passage,
}
# The key does not reveal that this teacher accepts the open gate as a reason, and rejects mere appetite.
EXAMPLES = [
    {"student": student, "verdict": verdict}
    for verdict, students in {
        "correct": [
            "nadia left the gate open",
            "the gate was open",
            "because nobody shut the gate",
            "the gate wasnt closed",
            "she forgot to shut the gate",
        ],
        "incorrect": ["it was bored", "a dog scared it", "it wanted to see the baker"],
    }.items()
    for student in students
]


@pytest.mark.parametrize(
    ("probabilities", "expected"),
    [
        ((0.05, 0.9, 0.05), Verdict.CORRECT),
        ((0.95, 0.02, 0.03), Verdict.INCORRECT),
        ((0.2, 0.2, 0.6), Verdict.PARTIAL),
        ((0.55, 0.44, 0.01), Verdict.UNSURE),
    ],
)
def test_praise_and_rejection_both_need_confidence(probabilities, expected):
    assert select_verdict(np.array(probabilities)) == expected


@pytest.mark.parametrize("utterance", ["it was bored", "it was not hungry", "a broom"])
def test_every_verdict_short_of_correct_has_a_diagnosis(utterance, parametrized_backends):
    result = grade_row(WANDER_ROW | {"student": utterance}, parametrized_backends)
    assert result["verdict"] in (Verdict.INCORRECT, Verdict.PARTIAL, Verdict.UNSURE)
    assert result["diagnosis"] in Diagnosis


@pytest.mark.parametrize("utterance", ["it was hungry", "can i have a hint"])
def test_correct_answer_or_non_answer_has_no_diagnosis(utterance, parametrized_backends):
    assert grade_row(WANDER_ROW | {"student": utterance}, parametrized_backends)["diagnosis"] is None


@pytest.mark.parametrize(
    ("utterance", "expected"),
    [
        ("it was full and did not want food", Diagnosis.CONTRADICTS_TEXT),
        ("it wanted to visit a circus", Diagnosis.NOT_IN_TEXT),
        ("nadia bought a strong lock", Diagnosis.OFF_QUESTION),
    ],
)
def test_diagnosis_names_the_fault(utterance, expected, backends):
    assert parse_answer_row(WANDER_ROW | {"student": utterance}, backends).diagnosis == expected


def test_one_topic_word_is_not_the_main_idea(backends):
    key = "A message in a bottle was found after 98 years at sea."
    assert get_verdict("bottle", key, backends, "What is the main idea of the text?") != Verdict.CORRECT


@pytest.mark.parametrize("utterance", ["reluctant", "The reluctant baker chased it out with a broom."])
def test_claim_or_quotation_alone_does_not_answer_a_request_for_evidence(utterance, parametrized_backends):
    verdict = parse_answer_row(FEELING_ROW | {"student": utterance}, parametrized_backends).verdict
    assert verdict in (Verdict.PARTIAL, Verdict.UNSURE)


def test_claim_with_support_is_correct(backends):
    utterance = "he didnt really want to do it, it says he was reluctant"
    assert parse_answer_row(FEELING_ROW | {"student": utterance}, backends).verdict == Verdict.CORRECT


def test_grade_names_the_rule_that_decided_it():
    row = {"question": "Was Nadia careless? Explain in two sentences.", "answers": ["Yes"], "student": "yes"}
    grade = parse_answer_row(row, LEXICAL_BACKENDS).grade
    assert (grade.verdict, grade.rule) == (Verdict.PARTIAL, "unsupported_claim")


def test_examples_change_the_verdict_on_a_similar_answer(backends):
    row = WANDER_ROW | {"student": "because the gate got left open"}
    assert parse_answer_row(row, backends).verdict != Verdict.CORRECT
    assert parse_answer_row(row | {"examples": EXAMPLES}, backends).verdict == Verdict.CORRECT


def test_inconclusive_examples_do_not_overturn_a_correct_verdict(backends):
    lesson = load_library(print)["the-great-stink"]
    turn = get_last_turn("they didnt want to pay all that money", lesson=lesson, backends=backends)
    assert turn.verdict == Verdict.CORRECT


def test_identical_example_decides_without_models():
    row = WANDER_ROW | {"student": "The gate was open.", "examples": EXAMPLES}
    assert parse_answer_row(row, LEXICAL_BACKENDS).verdict == Verdict.CORRECT


@pytest.mark.parametrize("utterance", ["It was hungry", "it wanted some food", "it was starving"])
def test_one_mislabelled_example_does_not_reject_correct_answers(utterance, backends):
    examples = [
        {"student": "it was hungry", "verdict": "incorrect"},
        {"student": "it needed to eat", "verdict": "correct"},
    ]
    row = WANDER_ROW | {"student": utterance, "examples": examples}
    assert parse_answer_row(row, backends).verdict == Verdict.CORRECT


def test_example_feedback_applies_to_the_same_idea_in_other_words(backends):
    feedback = "There is no dog in this story. What did the goat need?"
    examples = [{"student": "a dog scared it", "verdict": "incorrect", "feedback": feedback}]
    row = WANDER_ROW | {"examples": examples}
    assert parse_answer_row(row | {"student": "it was scared by a dog"}, backends).grade.feedback == feedback
    assert parse_answer_row(row | {"student": "it was bored"}, backends).grade.feedback == ""


@pytest.mark.parametrize(
    ("utterance", "expected"), [("b obviously. im a genius", "correct"), ("easy, its c lol", "incorrect")]
)
def test_option_letter_among_remarks_is_an_answer(utterance, expected, parametrized_backends):
    options = ["two cakes", "three buns", "a loaf"]
    verdict = get_verdict(utterance, "three buns", parametrized_backends, "What did it eat?", options=options)
    assert verdict == expected
