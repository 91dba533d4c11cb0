"""Protests, questions and opinions are not attempts."""

from dataclasses import replace

import pytest

from tests.helpers import GOAT, get_last_turn, run_conversation
from tutor_cli.domain.enums import Intent, Outcome, Verdict
from tutor_cli.domain.lesson import Question


@pytest.mark.parametrize(
    "utterance",
    [
        "i didnt say that!",
        "I never said the baker",
        "thats what i said",
        "you're wrong",
        "why is that wrong",
        "what gap?",
        "why did the goat go down the hill? was it lost",
        "goat can eat buns??",
        "Did the baker want the goat to come?",
        "i dont understand reluctant",
    ],
)
def test_protest_or_question_costs_no_try(utterance, parametrized_backends):
    *_, turn, final_turn = run_conversation(utterance, "Nadia", backends=parametrized_backends)
    assert turn.verdict is None
    assert final_turn.outcome == Outcome.ALONE


def test_guess_in_the_form_of_a_question_is_an_attempt(parametrized_backends):
    assert get_last_turn("is it Nadia?", backends=parametrized_backends).verdict == Verdict.CORRECT


def test_protest_cannot_replace_a_wrong_answer_with_a_free_second_one(parametrized_backends):
    turn = get_last_turn("the baker", "i was right, Nadia", backends=parametrized_backends)
    assert turn.outcome == Outcome.HELPED
    assert "mistake" not in turn.text


def test_protest_that_is_not_upheld_is_referred_to_the_teacher():
    turn = get_last_turn("the baker", "i was right")
    assert (turn.intent, turn.outcome) == (Intent.PROTEST, None)
    assert "teacher" in turn.text


def test_upheld_protest_restores_the_mark():
    question = Question("Why did the goat wander?", ("it was hungry for food",))
    lesson = replace(GOAT, questions=(question, *GOAT.questions))
    *_, first_turn, turn = run_conversation("it was hungry", "i was right, for food", lesson=lesson)
    assert first_turn.verdict == Verdict.UNSURE
    assert (turn.verdict, turn.outcome) == (Verdict.CORRECT, Outcome.ALONE)
    assert "mistake" in turn.text


def test_query_about_an_untried_option_reveals_nothing_and_costs_no_try():
    for letter in "AB":
        *_, turn, final_turn = run_conversation("Nadia", "A", f"why not {letter}?", "/skip", fresh=True)
        assert (turn.verdict, turn.revealed) == (None, False)
        assert "three buns" not in turn.text
        assert final_turn.outcome == Outcome.SKIPPED


def test_query_about_an_option_of_the_closed_question_gets_the_evidence():
    turn = get_last_turn("Nadia", "B", "why isn't it C?")
    assert turn.verdict is None
    assert "ate three buns" in turn.text


@pytest.mark.parametrize("seed", range(5))
def test_praise_never_repeats_in_succession(seed):
    lesson = replace(
        GOAT, questions=tuple(Question(f"Who left gate {n} open?", ("Nadia",)) for n in range(2))
    )
    turns = run_conversation("Nadia", "Nadia", "Nadia", lesson=lesson, seed=seed)  # one may reply to a chat
    first_turn, second_turn = (turn for turn in turns if turn.verdict == Verdict.CORRECT)
    assert first_turn.text.splitlines()[0] != second_turn.text.splitlines()[0]


@pytest.mark.parametrize(
    "utterance",
    ["B, but why did the goat go there?", "B but why?", "b lol", "ugh b then", "B. You just asked me that"],
)
def test_option_with_a_remark_is_an_answer(utterance, parametrized_backends):
    turn = get_last_turn("Nadia", utterance, backends=parametrized_backends)
    assert turn.verdict == Verdict.CORRECT


def test_query_about_an_option_chosen_with_a_remark_does_not_call_it_untried():
    assert "yet" not in get_last_turn("Nadia", "ugh c then", "why is C wrong?").text
