"""Content checks, demonstrations and strategy selection in the explain and checkup activities."""

import numpy as np
import pytest

from tests.helpers import GOAT, LEXICAL_BACKENDS, get_last_turn, run_conversation
from tutor_cli.dialogue.activities.checkup import CheckupActivity
from tutor_cli.dialogue.activities.explain import ExplainActivity
from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.demonstration import build_demonstration, paraphrase_sentence
from tutor_cli.dialogue.templates import TemplateRenderer
from tutor_cli.domain.enums import Intent, Move
from tutor_cli.nlu.explanation_scorer import (
    STRATEGIES,
    ExplanationScores,
    ExplanationTarget,
    score_explanation,
)
from tutor_cli.nlu.lexical_backend import LexicalNluBackend
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.nlu.pipeline import NluResult
from tutor_cli.nlu.strategy_matcher import match_strategy
from tutor_cli.services.replay import read_script
from tutor_cli.services.session_factory import SessionOptions, start_session

RENDER = TemplateRenderer(0)
PASSAGE = PassageIndex(["Nadia left the gate open. The goat pushed into the bakery and ate three buns."])
TARGET = ExplanationTarget.from_passage(1, PASSAGE)
BRIDGING_UTTERANCE = "that happened because nadia left the gate open before"


class FixedScoreBackend(LexicalNluBackend):
    """Predicts `probabilities` for the quality levels of every explanation."""

    def __init__(self, probabilities):
        self.probabilities = probabilities

    def score_explanation_features(self, features, utterance, target):
        return ExplanationScores(np.log(self.probabilities), dict.fromkeys(STRATEGIES, -1.0))


@pytest.mark.parametrize(
    ("utterance", "quality", "fault"),
    [
        ("this matters because it links to the earlier part and shows the main idea", 0, "empty"),
        ("so overall the goat is important because it connects to the whole story", 0, "empty"),
        ("this matters because a goat ate buns in a bakery", 1, None),
        ("it got in because nadia forgot about the gate", 3, None),
    ],
)
def test_connectives_do_not_raise_quality(utterance, quality, fault):
    assessment = score_explanation(utterance, TARGET, FixedScoreBackend([0.001, 0.001, 0.001, 0.997]))
    assert (assessment.quality, assessment.fault) == (quality, fault)


def test_probably_unsound_explanation_gets_no_stars_even_if_a_higher_quality_is_the_mode():
    backend = FixedScoreBackend([0.45, 0.02, 0.03, 0.5])
    assessment = score_explanation("this matters because the buns were ninja turtles", TARGET, backend)
    assert (assessment.quality, assessment.fault) == (0, "unsupported")


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("paragraphs", [GOAT.paragraphs, ["Go!"], ["{0} 12 [/]"]])
def test_demonstration_uses_a_sentence_of_the_passage(strategy, paragraphs):
    demonstration = build_demonstration(strategy, PassageIndex(paragraphs), (), RENDER)
    assert demonstration.sentence in " ".join(paragraphs)
    assert strategy not in demonstration.explanation


def test_bridging_demonstration_quotes_an_earlier_sentence_with_the_same_noun():
    passage = PassageIndex(["A goat lived on the hill. It rained all night long. The goat ran into town."])
    demonstration = build_demonstration("bridging", passage, (), RENDER)
    assert demonstration.sentence == passage[2]
    assert passage[0] in demonstration.explanation


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("When the rain began, the children ran home.", "The kids ran home when the rain started."),
        ("It was an enormous, almost-finished ship.", None),
        ("On they sailed, to the far west.", None),
        ("The goat ate three buns.", None),
    ],
)
def test_paraphrase_sentence_makes_only_safe_edits(sentence, expected):
    assert paraphrase_sentence(sentence) == expected


@pytest.mark.parametrize(
    ("utterance", "expected"),
    [
        ("he sed it in his own words", "paraphrase"),
        ("hes guessing wot happens next", "prediction"),
        ("he linked it to the bit before", "bridging"),
        ("sam uses stuff he already knows", "elaboration"),
        ("he doesnt get the word", "monitoring"),
        ("i dont understand", None),
        ("its not paraphrase", None),
        ("bridging or prediction", None),
        ("i like goats", None),
    ],
)
def test_match_strategy_accepts_a_description(utterance, expected):
    assert match_strategy(utterance) == expected


def test_described_strategy_is_graded_in_a_demonstration():
    turn = get_last_turn("", "he sed it in his own words", activity="explain")
    assert (turn.verdict, turn.outcome, turn.option) == ("correct", "alone", "paraphrase")


@pytest.mark.parametrize("activity_class", [ExplainActivity, CheckupActivity])
@pytest.mark.parametrize(
    ("utterance", "intent"),
    [
        ("why did he drag his feet? were they hurt", Intent.ANSWER),
        ("i didnt say that, you are not being fair to me", Intent.PROTEST),
        ("can i have a hint", Intent.HINT),
    ],
)
def test_question_or_protest_consumes_no_try_at_any_step(activity_class, utterance, intent):
    activity = activity_class(DialogueContext(GOAT, 0, LEXICAL_BACKENDS))
    turn = activity.create_opening_turn(RENDER)
    while turn.move != Move.FINISH:
        activity.apply_turn(turn)
        if not activity.get_view().is_reading:
            for _ in range(4):
                response = activity.handle_utterance(utterance, NluResult(intent), RENDER)
                assert response.move in (Move.REPLY, Move.HINT)
                assert (response.outcome, response.quality) == (None, None)
                activity.apply_turn(response)
        turn = activity.handle_utterance("/skip", NluResult(Intent.SKIP), RENDER)


def finish_checkup(student, utterance):
    """Run a checkup in which `student` responds to every prompt with `utterance`, and return its last turn."""
    with start_session(GOAT, SessionOptions(student, "checkup"), LEXICAL_BACKENDS) as session:
        turn = session.start()
        while turn.move != Move.FINISH:
            turn = session.submit_utterance(utterance)
    return turn


def test_weakest_checkup_strategy_is_stored_with_the_next_explain_attempt(tmp_path):
    assert "practise is elaboration" in finish_checkup("Ana", BRIDGING_UTTERANCE).text
    path = tmp_path / "explain.jsonl"
    opening_turn, _, graded_turn = run_conversation(
        "", "elaboration", student="Ana", activity="explain", save=path
    )
    assert "checkup showed that elaboration" in opening_turn.text
    assert graded_turn.verdict == "correct"
    assert "checkup" not in run_conversation(student="Ben", activity="explain")[0].text

    assert "practise is paraphrase" in finish_checkup("Ana", "bananas").text
    (resumed_turn,) = run_conversation(student="Ana", activity="explain")
    assert resumed_turn.main == graded_turn.main
    script = read_script(path, None)
    with script.create_session(LEXICAL_BACKENDS) as session:
        replayed_turns = [session.start(), *map(session.submit_utterance, script.utterances)]
    assert [turn.text for turn in replayed_turns] == [turn.text for turn in script.saved_turns]
