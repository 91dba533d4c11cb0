"""The explain, checkup, brainstorm and role-play activities."""

from dataclasses import replace

import pytest

from tests.helpers import DISCLOSURE, GOAT, LEXICAL_BACKENDS, get_last_turn, run_conversation
from tutor_cli.domain.activity_script import Choice, Idea, RoleplayScript, Scene
from tutor_cli.errors import TutorError
from tutor_cli.lesson_io.library import load_library
from tutor_cli.services.batch_grading import grade_row
from tutor_cli.services.script_validation import get_script_warnings
from tutor_cli.services.session_factory import SessionOptions, start_session

STRATEGY_QUIZ_UTTERANCES = ("", "paraphrase", "bridging", "monitoring")


def test_explain_runs_the_strategy_quiz_and_rejects_a_copied_sentence():
    opening_turn, options_turn, correct_turn, _, incorrect_turn = run_conversation(
        *STRATEGY_QUIZ_UTTERANCES, activity="explain"
    )
    assert (
        all(name.capitalize() in opening_turn.text for name in options_turn.options)
        and len(options_turn.options) == 5
    )
    assert (correct_turn.verdict, incorrect_turn.verdict, incorrect_turn.revealed) == (
        "correct",
        "incorrect",
        True,
    )
    copy_turn = get_last_turn(*STRATEGY_QUIZ_UTTERANCES, incorrect_turn.highlights[0], activity="explain")
    assert (copy_turn.quality, copy_turn.highlights) == (0, incorrect_turn.highlights)
    assert "the text's own words" in copy_turn.text


@pytest.mark.parametrize(
    ("utterance", "quality", "strategy"),
    [
        ("goat", 0, None),
        ("my favourite football team won the cup last week", 0, None),
        ("i dont understand this bit at all", 0, "monitoring"),
        ("the goat went inside the bread shop and gobbled 3 rolls", 1, "paraphrase"),
        ("it got there because nadia left the gate open", 2, "bridging"),
        ("goats will eat anything, my cousins goat once ate a sock", 2, "elaboration"),
    ],
)
def test_grade_row_returns_explanation_quality_and_strategies(backends, utterance, quality, strategy):
    sentence = "The goat pushed into the bakery and ate three buns."
    result = grade_row({"student": utterance, "passage": GOAT.passage, "sentence": sentence}, backends)
    assert result["quality"] == quality
    assert strategy in result["strategies"] if strategy else not result["strategies"]


def test_checkup_hides_earlier_text_at_its_prompts_and_ends_with_a_score():
    with start_session(GOAT, SessionOptions(activity="checkup"), LEXICAL_BACKENDS) as session:
        turn, prompt_types = session.start(), set()
        while turn.type != "end":
            view = session.dialogue.get_view()
            assert view.visible_paragraphs[-1].endswith(turn.highlights[0])
            assert view.is_reading or view.visible_paragraphs == turn.highlights
            if view.is_reading:
                prompt_types.add("none")
                utterance = ""
            elif turn.drafted:
                prompt_types.add("direct")
                utterance = turn.drafted.answers[0]
            else:
                prompt_types.add("indirect")
                utterance = "that happened because nadia left the gate open before"
            turn = session.submit_utterance(utterance)
    assert prompt_types == {"none", "direct", "indirect"}
    assert "out of 100" in turn.text and "bridging" in turn.text and "level" in turn.text


def test_brainstorm_feedback_depends_on_match_quality(backends):
    """Submit a match, a low-confidence match, a paraphrase and an off-topic idea. Hints target sibling nodes."""
    utterances = (
        "it is starving",
        "the field is too small",
        "the fence has a gap in it",
        "Superman forgot his cape",
    )
    _, match_turn, uncertain_turn, rephrased_turn, off_topic_turn = run_conversation(
        *utterances, activity="brainstorm", backends=backends
    )
    assert match_turn.text == "Yes, goats love to eat.\nWhat might a loud noise do?"
    assert (uncertain_turn.ideas, uncertain_turn.new_ideas) == ((), ("the field is too small",))
    assert rephrased_turn.text == "Yes, fences wear out.\nWhat might a person forget to do?"
    assert not off_topic_turn.ideas and "Yes" not in off_topic_turn.text


def test_weak_idea_match_gets_the_parent_comment(monkeypatch):
    monkeypatch.setattr("tutor_cli.nlu.choice_matcher.CONFIDENT_THRESHOLD", 1.1)
    turn = get_last_turn("it is hungry", activity="brainstorm")
    assert turn.text.startswith("You seem to be thinking about the goat.") and not turn.ideas
    assert turn.offers[0].flat == "Yes, goats love to eat."


def test_brainstorm_handles_multiple_ideas_repeats_and_done():
    _, two_idea_turn, repeat_turn, final_turn = run_conversation(
        "it is hungry and the fence fell down", "it wants more food", "/done", activity="brainstorm"
    )
    assert two_idea_turn.ideas == ("Hunger", "A broken fence")
    assert not repeat_turn.ideas and "already" in repeat_turn.text
    assert "2 of my 4" in final_turn.text and "Fear" in final_turn.text


def test_roleplay_retries_then_lists_choices_and_ends_with_the_debrief():
    utterances = "purple monkeys", "the weather is nice", "a", "i will pay for them"
    _, retry_turn, options_turn, choice_turn, final_turn = run_conversation(*utterances, activity="roleplay")
    assert (len(retry_turn.options), len(options_turn.options), choice_turn.options) == (0, 2, ())
    assert "That was honest." in choice_turn.text
    assert (
        final_turn.type == "end" and "4 of 4" in final_turn.text and GOAT.roleplay.debrief in final_turn.text
    )


def test_roleplay_choice_is_matched_semantically(backends):
    row = {"choices": [["I will pay for them."], ["I have never seen it before."]]}
    utterances = "let me give you the money", "that animal is a stranger to me", "is it going to rain"
    assert [grade_row(row | {"student": utterance}, backends)["choice"] for utterance in utterances] == [
        1,
        2,
        None,
    ]


@pytest.mark.parametrize("activity", ["explain", "checkup", "brainstorm", "roleplay"])
def test_each_activity_handles_concerns_and_definition_requests(activity):
    _, definition_turn, concern_turn = run_conversation(
        "what does reluctant mean", DISCLOSURE, activity=activity
    )
    assert "not wanting" in definition_turn.text and concern_turn.type == "care"


def test_activity_missing_from_the_lesson_is_rejected():
    with pytest.raises(TutorError, match="no activity called roleplay"):
        run_conversation(lesson=replace(GOAT, roleplay=None), activity="roleplay")


def test_script_validation_warns_about_authoring_errors():
    cyclic_scene = Scene("start", "Well?", (Choice(("Yes",), next="start"), Choice(("yes!",), next="start")))
    roleplay = RoleplayScript("Cat", "", "", (cyclic_scene, Scene("lost", "Bye.")))
    warnings = " ".join(
        get_script_warnings(replace(GOAT, roleplay=roleplay, brainstorm=Idea("Why?", under=(Idea("One"),))))
    )
    for expected_warning in (
        "no examples",
        "only one idea",
        "no choice leads",
        "to an ending",
        "two choices",
    ):
        assert expected_warning in warnings


def test_library_has_thirty_lessons_with_valid_scripts():
    lessons = load_library(pytest.fail).values()
    assert sorted(lesson.level for lesson in lessons) == [1] * 10 + [2] * 10 + [3] * 10
    assert (
        min(sum(bool(getattr(lesson, name)) for lesson in lessons) for name in ("brainstorm", "roleplay"))
        >= 6
    )
    assert not [warning for lesson in lessons for warning in get_script_warnings(lesson)]
    choice_questions = [question for lesson in lessons for question in lesson.questions if question.options]
    assert sum(
        max(question.options, key=len) == question.answers[0] for question in choice_questions
    ) < 0.45 * len(choice_questions)
    assert {question.options.index(question.answers[0]) for question in choice_questions} >= {0, 1, 2, 3}
