"""Teaching of true/false/not given, several right options, ordering and matching."""

import pytest

from tests.helpers import DISCLOSURE, LEXICAL_BACKENDS, run_conversation
from tutor_cli.domain.enums import Intent, Outcome, Verdict
from tutor_cli.domain.lesson_factory import build_lesson, build_question
from tutor_cli.domain.question_builders import build_matching_questions, build_not_given_question
from tutor_cli.lesson_io.worksheet.parser import ImportResult
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.nlu.pipeline import parse_utterance
from tutor_cli.services.lesson_validation import validate_lesson

PARAGRAPHS = [
    "Nadia left the gate open. Her goat walked into the bakery.",
    "It ate three buns. It also ate a lemon cake. The baker chased it home.",
]
NOT_GIVEN = build_not_given_question("The goat is white.", "NG")
FALSE = build_not_given_question("The goat ate five buns.", "F")
CHOOSE_TWO = build_question(
    "What did the goat eat?", ["A, C"], ["buns", "hay", "a lemon cake", "bread and jam"], answer_mode="all"
)
ORDER = build_question(
    "Put the events in order.",
    ["C, A, D, B"],
    ["The goat entered the bakery.", "The baker chased it.", "Nadia left the gate open.", "It ate buns."],
    answer_mode="order",
)


def parse_response(utterance, question):
    return parse_utterance(utterance, question, PassageIndex(PARAGRAPHS), LEXICAL_BACKENDS.nlu)


def run_question(question, *utterances):
    lesson = build_lesson("The goat", PARAGRAPHS, [question], settings={"chat": "off"})
    return run_conversation(*utterances, lesson=lesson, fresh=True)


@pytest.mark.parametrize(
    "utterance",
    [
        "ng",
        "N/G",
        "C",
        "not given",
        "doesn't say",
        "it doesnt say",
        "I think it's not given",
        "can't tell",
        "no information",
        "the text does not say what colour it is",
        "no, it never mentions that",
        "true no wait not given",
    ],
)
def test_not_given_spellings_select_third_option(utterance):
    assert parse_response(utterance, NOT_GIVEN).verdict == Verdict.CORRECT
    assert parse_response(utterance, FALSE).verdict == Verdict.INCORRECT


@pytest.mark.parametrize(
    "utterance",
    ["f", "false", "no", "B", "not true", "false it ate three", "false because it doesnt say five"],
)
def test_false_spellings_select_second_option(utterance):
    assert parse_response(utterance, FALSE).verdict == Verdict.CORRECT
    assert parse_response(utterance, NOT_GIVEN).verdict == Verdict.INCORRECT


@pytest.mark.parametrize(
    "utterance", ["i dont know", "i cant tell", "what does not given mean?", "true false not given", "a b c"]
)
def test_non_answers_earn_nothing_for_not_given(utterance):
    assert parse_response(utterance, NOT_GIVEN).verdict in (None, Verdict.UNSURE)


def test_not_given_hints_and_reveal_claim_no_evidence():
    turns = run_question(NOT_GIVEN, "/hint", "/hint", "/hint")
    assert "True, false or not given: The goat is white." in turns[0].text
    assert turns[-1].revealed
    assert "does not tell us" in turns[-1].text
    assert not any(turn.highlights or turn.paragraph or "The text says:" in turn.text for turn in turns)


def test_not_given_reached_by_elimination_needs_reason():
    *_, guess, reason = run_question(NOT_GIVEN, "true", "ng", "it never talks about the colour")
    assert (guess.outcome, guess.awaits_evidence, reason.outcome) == (None, False, Outcome.HELPED)


@pytest.mark.parametrize(
    ("utterance", "expected"),
    [
        ("A and C", Verdict.CORRECT),
        ("c,a", Verdict.CORRECT),
        ("ac", Verdict.CORRECT),
        ("1 and 3", Verdict.CORRECT),
        ("buns and a lemon cake", Verdict.CORRECT),
        ("it ate the lemon cake and some buns", Verdict.CORRECT),
        ("a and c because it was hungry", Verdict.CORRECT),
        ("a lemon cake", Verdict.PARTIAL),
        ("A", Verdict.PARTIAL),
        ("a b", Verdict.INCORRECT),
        ("a b c", Verdict.INCORRECT),
        ("abcd", Verdict.INCORRECT),
        ("buns hay a lemon cake bread and jam", Verdict.INCORRECT),
    ],
)
def test_option_set_verdicts(utterance, expected):
    assert parse_response(utterance, CHOOSE_TWO).verdict == expected


def test_option_set_accumulates_over_turns():
    _, first, second = run_question(CHOOSE_TWO, "buns", "C")
    assert "You need 1 more" in first.text
    assert (first.verdict, second.outcome) == (Verdict.PARTIAL, Outcome.ALONE)


def test_selecting_every_option_earns_nothing():
    turns = run_question(CHOOSE_TWO, *["a b c d"] * 4)
    assert "Choose only 2" in turns[1].text
    assert turns[-1].outcome == Outcome.SHOWN
    assert "A (buns) and C (a lemon cake)" in turns[-1].text


@pytest.mark.parametrize(
    ("utterance", "expected"),
    [
        ("C A D B", Verdict.CORRECT),
        ("cadb", Verdict.CORRECT),
        ("first c, then a -> d and last b", Verdict.CORRECT),
        ("abcd", Verdict.INCORRECT),
        ("c a", Verdict.UNSURE),
        ("c c c c", Verdict.UNSURE),
    ],
)
def test_order_verdicts(utterance, expected):
    assert parse_response(utterance, ORDER).verdict == expected


def test_order_hints_name_first_item_and_reveal_lists_all():
    turns = run_question(ORDER, "c a", "/hint", "/hint", "/skip")
    assert "Type all 4 letters" in turns[1].text
    assert "C comes first" in turns[3].text
    assert "C (Nadia left the gate open), then A (" in turns[4].text


@pytest.mark.parametrize("question", [NOT_GIVEN, CHOOSE_TWO, ORDER])
def test_selection_questions_detect_concerns(question):
    assert parse_response(f"a because {DISCLOSURE}", question).intent == Intent.CONCERN


def test_matching_asks_one_question_for_each_prompt():
    questions = build_matching_questions([("Nadia", "left the gate open"), ("The baker", "chased the goat")])
    lesson = build_lesson("The goat", PARAGRAPHS, questions, settings={"chat": "off"})
    turns = run_conversation("left the gate open", "chased the goat", lesson=lesson)
    assert [turn.outcome for turn in turns[1:]] == [Outcome.ALONE] * 2


def test_validation_accepts_selection_keys():
    lesson = build_lesson("The goat", PARAGRAPHS, [NOT_GIVEN, FALSE, CHOOSE_TWO, ORDER])
    assert validate_lesson(ImportResult(lesson), LEXICAL_BACKENDS)["warnings"] == []
