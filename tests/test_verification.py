"""An answer reached by elimination or by copying earns credit only once it is justified."""

import pytest

from tests.helpers import get_last_turn, run_conversation
from tutor_cli.domain.enums import Move, Outcome, Verdict

# The first question of GOAT is answered, and the second, a choice, is answered by elimination.
ELIMINATION = ("Nadia", "C", "B")


def test_first_time_answer_is_credited_at_once():
    turn = get_last_turn("Nadia", "B")
    assert (turn.verdict, turn.outcome) == (Verdict.CORRECT, Outcome.ALONE)


def test_option_reached_by_elimination_is_correct_but_not_yet_credited():
    turn = get_last_turn(*ELIMINATION)
    assert (turn.verdict, turn.outcome, turn.awaits_evidence) == (Verdict.CORRECT, None, True)
    assert turn.options == ()


@pytest.mark.parametrize(
    "citation",
    [
        "3",
        "sentence 3",
        "/sentence 3",
        "pushed into the bakery",
        "the goat pushd into the bakry",
        "he push door and go in bakery",
    ],
)
def test_citing_the_evidence_earns_credit(citation):
    turn = get_last_turn(*ELIMINATION, citation)
    assert (turn.outcome, turn.verdict) == (Outcome.HELPED, None)


@pytest.mark.parametrize(
    "utterance", ["1", "99", "B", "three buns", "nadia left the gate open", "i dont know"]
)
def test_other_replies_earn_no_credit(utterance):
    *_, first_turn, second_turn = run_conversation(*ELIMINATION, utterance, utterance)
    assert first_turn.outcome is None
    assert (second_turn.outcome, second_turn.revealed) == (Outcome.SHOWN, True)


def test_word_lookup_does_not_use_up_a_justification():
    turn = get_last_turn(*ELIMINATION, "1", "what does reluctant mean", "3")
    assert turn.outcome == Outcome.HELPED


def test_pending_justification_survives_a_restart():
    run_conversation(*ELIMINATION)
    opening_turn, turn = run_conversation("3")
    assert opening_turn.awaits_evidence
    assert turn.outcome == Outcome.HELPED


def request_highlight():
    """Return the hint requests that lead to the highlight on the first question, and the highlight."""
    turns = run_conversation("/hint", "/hint", "/hint", fresh=True)
    index = next(index for index, turn in enumerate(turns) if turn.move == Move.HINT and turn.highlights)
    return ["/hint"] * index, turns[index].highlights[0]


def test_pasted_highlight_needs_the_answer_in_own_words():
    requests, highlight = request_highlight()
    assert get_last_turn(*requests, highlight).outcome is None
    assert get_last_turn(*requests, highlight, highlight, highlight).outcome == Outcome.SHOWN
    assert get_last_turn(*requests, highlight, "Nadia").outcome == Outcome.HELPED


def test_answer_extracted_from_the_highlight_is_credited():
    requests, _ = request_highlight()
    assert get_last_turn(*requests, "Nadia").outcome == Outcome.HELPED


def test_sentence_that_the_student_found_unaided_is_credited():
    assert get_last_turn("Nadia left the gate open on Tuesday.").outcome == Outcome.ALONE
