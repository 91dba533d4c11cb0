"""Attempts that the intent classifier labels as conversation, and the feedback on uncertain attempts."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from tests.helpers import GOAT, LEXICAL_BACKENDS, get_last_turn, run_conversation
from tutor_cli.domain.activity_script import Choice, RoleplayScript, Scene
from tutor_cli.domain.enums import Intent, Outcome
from tutor_cli.lesson_io.library import load_library
from tutor_cli.nlu.explanation_scorer import Assessment
from tutor_cli.nlu.pipeline import NluResult
from tutor_cli.services.session_factory import SessionOptions, start_session

STRATEGY_QUIZ_UTTERANCES = ("", "/skip", "/skip", "/skip")


@pytest.fixture
def stub_nlu(monkeypatch):
    """Return a function that sets the intent of every utterance and the probability of the first choice."""

    def set_results(intent, probability):
        monkeypatch.setattr("tutor_cli.dialogue.manager.parse_utterance", lambda *_: NluResult(intent))
        monkeypatch.setattr(
            "tutor_cli.nlu.choice_matcher.predict_choice_probabilities",
            lambda _, choices, *arguments: np.eye(len(choices))[0] * probability,
        )

    return set_results


@pytest.mark.parametrize("activity", ["brainstorm", "roleplay"])
class TestMatchingActivities:
    @pytest.mark.parametrize(
        "intent", [Intent.SMALL_TALK, Intent.RUDE, Intent.COMMENT, Intent.OFF_TOPIC, Intent.ABOUT_TUTOR]
    )
    def test_plausible_match_overrides_a_conversational_intent(self, stub_nlu, activity, intent):
        stub_nlu(intent, 0.5)
        assert get_last_turn("it walked out duh", activity=activity).text.startswith("Do you mean")
        stub_nlu(intent, 0.95)
        turn = get_last_turn("it walked out duh", activity=activity)
        assert (
            turn.proposal if (activity, intent) == ("brainstorm", Intent.RUDE) else turn.ideas or turn.option
        )

    @pytest.mark.parametrize("insult", ["you are stupid", "go to hell"])
    def test_insult_is_not_matched(self, stub_nlu, activity, insult):
        stub_nlu(Intent.RUDE, 0.5)
        assert "words kind" in get_last_turn(insult, activity=activity).text

    @pytest.mark.parametrize("reply", ["yes thats literally what i said", "yes but i already said that"])
    def test_leading_yes_confirms_despite_a_protest(self, stub_nlu, activity, reply):
        stub_nlu(Intent.ANSWER, 0.5)
        run_conversation("it walked out", activity=activity)
        stub_nlu(Intent.PROTEST, 0)
        turn = run_conversation(reply, activity=activity)[-1]
        assert turn.ideas or turn.option


@pytest.mark.parametrize(
    ("utterance", "intent", "expected"),
    [
        ("yes or we will get kiked off", Intent.ANSWER, "Yes, pay."),
        ("Obviously. Do you think I'd lie?", Intent.ABOUT_TUTOR, "Yes, pay."),
        ("obviously not", Intent.ANSWER, "No, hide."),
        ("are you a robot?", Intent.ABOUT_TUTOR, None),
    ],
)
def test_roleplay_proposes_the_choice_with_the_same_polarity(stub_nlu, utterance, intent, expected):
    scene = Scene("start", "Must I pay?", (Choice(("No, hide.",)), Choice(("Yes, pay.",))))
    lesson = replace(GOAT, roleplay=RoleplayScript("Grandmother", "", "", (scene,)))
    stub_nlu(intent, 0.05)
    assert get_last_turn(utterance, lesson=lesson, activity="roleplay").proposal == expected


def test_brainstorm_recognizes_informal_ideas(backends):
    options = {
        "lesson": load_library(print)["the-great-stink"],
        "activity": "brainstorm",
        "backends": backends,
    }
    for utterances in (
        ["dont poop in it lol"],
        ["put it in the bin duh"],
        ["build sewers", "throw it in the trash"],
    ):
        turn = get_last_turn(*utterances, **options)
        assert "Put litter in bins" in (*turn.ideas, turn.proposal)
    assert get_last_turn("make a tiktok telling everyone", **options).new_ideas


def test_brainstorm_does_not_keep_unintelligible_text(stub_nlu):
    stub_nlu(Intent.ANSWER, 0)
    turn = get_last_turn("blorf snarg", activity="brainstorm")
    assert "didn't understand" in turn.text and not turn.new_ideas


def test_brainstorm_accepts_a_second_idea_after_yes(stub_nlu, monkeypatch):
    stub_nlu(Intent.ANSWER, 0.5)
    run_conversation("it walked out", activity="brainstorm")
    monkeypatch.setattr("tutor_cli.nlu.choice_matcher.predict_choice_probabilities", lambda *_: np.eye(4)[2])
    assert run_conversation("yes, hunger too", activity="brainstorm")[-1].ideas == ("An open gate", "Hunger")


def test_explain_scores_only_an_on_topic_remark(stub_nlu):
    sentence = run_conversation(*STRATEGY_QUIZ_UTTERANCES, activity="explain")[-1].highlights[0]
    stub_nlu(Intent.SMALL_TALK, 0)
    assert run_conversation("my team won the cup last week", activity="explain")[-1].quality is None
    remark = f"i saw a {max(sentence.split(), key=len)} in my garden"
    assert run_conversation(remark, activity="explain")[-1].quality is not None


@pytest.mark.parametrize("strategies", [("paraphrase",), ("bridging",), ("bridging", "elaboration")])
def test_explain_does_not_repeat_advice_consecutively(monkeypatch, strategies):
    monkeypatch.setattr(
        "tutor_cli.dialogue.activities.explain.assess_explanation", lambda *_: Assessment(2, strategies)
    )
    turns = run_conversation(*STRATEGY_QUIZ_UTTERANCES, *["it was hungry"] * 3, activity="explain")
    advice_prefixes = [turn.text.split("Next time, ")[1][:15] for turn in turns if turn.quality]
    assert len(advice_prefixes) > 1
    assert all(first != second for first, second in pairwise(advice_prefixes))


def test_checkup_varies_its_acknowledgement():
    acknowledgements = []
    with start_session(GOAT, SessionOptions(activity="checkup"), LEXICAL_BACKENDS) as session:
        turn = session.start()
        while turn.type != "end":
            turn = session.submit_utterance("that happened because nadia left the gate open before")
            if turn.outcome == Outcome.SHARED:
                acknowledgements.append(turn.text.splitlines()[0])
    assert len(set(acknowledgements)) == len(acknowledgements) > 1
