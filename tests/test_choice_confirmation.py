"""Confidence bands, confirmation and protests in the role-play and brainstorm activities."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import GOAT, LEXICAL_BACKENDS, run_conversation
from tutor_cli.domain.enums import Outcome
from tutor_cli.lesson_io.library import load_library
from tutor_cli.nlu.choice_matcher import find_best_choice, predict_choice_probabilities
from tutor_cli.nlu.confirmation_parser import Confirmation, parse_confirmation
from tutor_cli.nlu.idea_matcher import match_ideas
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.services.session_factory import SessionOptions, start_session
from tutor_cli.text.string_kernels import compute_banded_string_kernels

FIRST_CHOICE, SECOND_CHOICE = GOAT.roleplay.scenes[0].choices
FIRST_LEAF = next(GOAT.brainstorm.iter_leaf_paths())[-1]
UNCERTAIN_UTTERANCE = "the goat came from our field"
CONFIDENT_UTTERANCE = "the goat lives at our farm"


@pytest.fixture
def fixed_probabilities(monkeypatch):
    """Match the two constant utterances to the first choice, one in each band."""
    probability_by_utterance = {UNCERTAIN_UTTERANCE: 0.45, CONFIDENT_UTTERANCE: 0.95}

    def predict_probabilities(utterance, choices, *arguments):
        if utterance not in probability_by_utterance:
            return predict_choice_probabilities(utterance, choices, *arguments)
        return np.eye(len(choices))[0] * probability_by_utterance[utterance]

    monkeypatch.setattr("tutor_cli.nlu.choice_matcher.predict_choice_probabilities", predict_probabilities)


def get_outcomes(activity, *utterances):
    with start_session(GOAT, SessionOptions(activity=activity, fresh=True), LEXICAL_BACKENDS) as session:
        session.start()
        for utterance in utterances:
            session.submit_utterance(utterance)
        return session.dialogue.get_view().outcomes


@pytest.mark.parametrize(
    ("utterance", "expected"),
    [
        ("Yes!", Confirmation(True)),
        ("yeah thats what i meant", Confirmation(True)),
        ("ok", Confirmation(True)),
        ("nope", Confirmation(False)),
        ("not exactly", Confirmation(False)),
        ("i didnt say that!", Confirmation(False)),
        ("no, build a fence", Confirmation(False, "build a fence")),
        ("yes but give him less", None),
        ("yes thats literally what i said", Confirmation(True, "thats literally what i said")),
        ("yeah no, build a fence", Confirmation(False, "no, build a fence")),
        ("y did it run", None),
        ("i am not sure", None),
        ("not sure", None),
        ("nobody saw it", None),
        ("what", None),
        ("", None),
    ],
)
def test_parse_confirmation_returns_polarity_and_correction(utterance, expected):
    assert parse_confirmation(utterance) == expected


@given(st.text())
def test_parse_confirmation_never_confirms_after_a_leading_no(suffix):
    confirmation = parse_confirmation(f"no, {suffix}")
    assert confirmation is None or not confirmation.is_confirmed


def test_banded_kernels_separate_short_from_long_ngrams():
    assert compute_banded_string_kernels("sewer pipes", "sewer pipes") == pytest.approx([1] * 12)
    kernels = compute_banded_string_kernels("sewer", "sewage")
    assert all(kernels[:6]) and not any(kernels[6:])


def test_find_best_choice_is_uncertain_if_two_choices_tie():
    assert find_best_choice("go home", [["Go home."], ["go home"]], LEXICAL_BACKENDS.nlu).band == "uncertain"


@pytest.mark.parametrize("utterance", ["its 50, just pay", "give him fifty", "give him 20 shillings"])
def test_choice_with_a_conflicting_quantity_has_zero_probability(parametrized_backends, utterance):
    choices = [["Give him eighty shillings.", "80", "pay the child fare"], ["Run away."]]
    assert predict_choice_probabilities(utterance, choices, parametrized_backends.nlu)[0] == 0


def test_choice_with_an_equal_quantity_is_the_best_match(parametrized_backends):
    choices = [["Give him eighty shillings.", "pay 80"], ["Give him fifty shillings.", "pay 50"]]
    match = find_best_choice("its 50, just pay", choices, parametrized_backends.nlu, "What must I pay?")
    assert match.index == 1 and match.band != "rejected"


def test_idea_that_only_shares_a_topic_is_not_a_good_match(parametrized_backends):
    lesson = load_library(print)["the-great-stink"]
    passage = PassageIndex(lesson.paragraphs)
    utterance = "dump the sewage further upstream"
    (match,) = match_ideas(utterance, lesson.brainstorm, passage, parametrized_backends.nlu)
    assert match.fit in ("poor", "new")


@pytest.mark.usefixtures("fixed_probabilities")
class TestRoleplay:
    def test_uncertain_match_gets_feedback_only_after_yes(self):
        _, question_turn, yes_turn = run_conversation(UNCERTAIN_UTTERANCE, "yes", activity="roleplay")
        assert question_turn.text.startswith("Do you mean") and question_turn.option is None
        assert FIRST_CHOICE.feedback not in question_turn.text
        assert FIRST_CHOICE.feedback in yes_turn.text and yes_turn.option == FIRST_CHOICE.wordings[0]

    def test_no_lists_the_choices(self):
        no_turn = run_conversation(UNCERTAIN_UTTERANCE, "no", activity="roleplay")[-1]
        assert (no_turn.option, no_turn.proposal, len(no_turn.options)) == (None, None, 2)

    def test_no_with_a_correction_selects_the_corrected_choice(self):
        correction = f"no, {SECOND_CHOICE.wordings[0]}"
        turn = run_conversation(UNCERTAIN_UTTERANCE, correction, activity="roleplay")[-1]
        assert turn.option == SECOND_CHOICE.wordings[0]

    def test_proposal_persists_through_a_question_and_a_resume(self):
        run_conversation(UNCERTAIN_UTTERANCE, "are you a robot?", activity="roleplay")
        resume_turn, yes_turn = run_conversation("yes", activity="roleplay")
        assert "Do you mean" in resume_turn.text and yes_turn.option == FIRST_CHOICE.wordings[0]

    def test_protest_retracts_an_inferred_choice(self):
        assert get_outcomes("roleplay", CONFIDENT_UTTERANCE) == (Outcome.ALONE,)
        assert get_outcomes("roleplay", CONFIDENT_UTTERANCE, "i didnt say that!") == ()
        assert get_outcomes("roleplay", CONFIDENT_UTTERANCE, "i didnt say that!", "a") == (Outcome.HELPED,)

    def test_protest_does_not_retract_an_explicit_choice(self):
        assert get_outcomes("roleplay", FIRST_CHOICE.wordings[0], "i didnt say that!") == (Outcome.ALONE,)

    def test_question_and_protest_are_not_attempts(self):
        utterances = "why did nadia leave the gate open?", "i didnt say that!", "purple monkeys"
        _, question_turn, protest_turn, retry_turn = run_conversation(*utterances, activity="roleplay")
        assert (question_turn.type, protest_turn.type, retry_turn.move) == ("help", "help", "retry")


@pytest.mark.usefixtures("fixed_probabilities")
class TestBrainstorm:
    def test_uncertain_match_completes_its_leaf_only_after_yes(self):
        turns = run_conversation(UNCERTAIN_UTTERANCE, "yes", "/done", activity="brainstorm")
        _, question_turn, yes_turn, final_turn = turns
        assert question_turn.prompt_text.startswith("Do you mean") and not question_turn.ideas
        assert yes_turn.ideas == (FIRST_LEAF.name,)
        assert "1 of my 4" in final_turn.text and "saved for your teacher" not in final_turn.text

    def test_no_keeps_the_idea_for_the_teacher(self):
        _, _, no_turn, final_turn = run_conversation(
            UNCERTAIN_UTTERANCE, "no", "/done", activity="brainstorm"
        )
        assert not no_turn.ideas and no_turn.focus
        assert "0 of my 4" in final_turn.text and "saved for your teacher" in final_turn.text

    def test_leaf_that_the_tutor_proposed_counts_as_helped(self):
        assert get_outcomes("brainstorm", CONFIDENT_UTTERANCE) == (Outcome.ALONE,)
        assert get_outcomes("brainstorm", UNCERTAIN_UTTERANCE, "yes") == (Outcome.HELPED,)
        assert get_outcomes("brainstorm", UNCERTAIN_UTTERANCE, "no", FIRST_LEAF.name) == (Outcome.HELPED,)

    def test_protest_is_neither_an_idea_nor_a_nudge(self):
        turn = run_conversation("i didnt say that!", activity="brainstorm")[-1]
        assert (turn.type, turn.ideas, turn.new_ideas, turn.focus) == ("help", (), (), None)
