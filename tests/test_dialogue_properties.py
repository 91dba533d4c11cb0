"""For any utterances, a dialogue terminates, gives no credit to a non-answer, and resumes to the same state."""

from dataclasses import replace

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from tests.helpers import DISCLOSURE, GOAT, LEXICAL_BACKENDS
from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.manager import DialogueManager, list_activities
from tutor_cli.dialogue.templates import get_templates
from tutor_cli.domain.serialization import from_json, to_json
from tutor_cli.domain.turn import Turn

pytestmark = pytest.mark.slow

ANSWERS = [
    "Nadia",
    "the baker",
    "a",
    "b",
    "c",
    "a lock",
    "rope",
    "it is hungry",
    "I will pay for them.",
    "the goat wanted food so it walked off",
]
NON_ANSWERS = [
    "", "idk", "/hint", "/skip", "/word hill", "/nothing", "/back", "are you real", "just tell me", "but I was right",
    DISCLOSURE,
    "[/] [b]x", "\x1b[2J\x1b]0;x\x07", "🐐🐐", "שלום עולם", "<|endoftext|>", "{0} %s", GOAT.passage, "z" * 5000,
]  # fmt: skip
CORRECT_VERDICT_TEMPLATES = [
    *get_templates("verdict.correct"),
    *get_templates("verdict.correct_at_last"),
    *get_templates("checkup.correct"),
]


class DialogueStateMachine(RuleBasedStateMachine):
    @initialize(
        activity=st.sampled_from(list_activities(GOAT)),
        generate_questions=st.booleans(),
        seed=st.integers(0, 9),
    )
    def start_dialogue(self, activity, generate_questions, seed):
        lesson = replace(GOAT, questions=()) if generate_questions else GOAT
        self.create_manager = lambda: DialogueManager(
            DialogueContext(lesson, seed, LEXICAL_BACKENDS), activity
        )
        self.dialogue = self.create_manager()
        self.turns = [self.dialogue.create_opening_turn()]
        self.dialogue.apply_turn(self.turns[0])

    def submit_utterance(self, utterance):
        was_paused = self.dialogue.is_paused
        self.turns.append(turn := self.dialogue.handle_utterance(utterance))
        assert turn.is_private or not was_paused or turn.line in ("/hint", "/skip")
        self.dialogue.apply_turn(turn)
        return turn

    @rule(utterance=st.sampled_from(ANSWERS) | st.text(max_size=30))
    def submit_arbitrary_utterance(self, utterance):
        self.submit_utterance(utterance)

    @rule(utterance=st.sampled_from(NON_ANSWERS))
    def submit_non_answer(self, utterance):
        turn = self.submit_utterance(utterance)
        assert turn.verdict not in ("correct", "partial") and not turn.quality
        assert not turn.ideas or turn.revealed

    @rule(utterance=st.sampled_from(ANSWERS))
    def resume_from_stored_turns(self, utterance):
        resumed_manager = self.create_manager()
        for turn in self.turns:
            if not turn.is_private:
                resumed_manager.apply_turn(from_json(Turn, to_json(turn)))
        resumed_manager.is_paused = self.dialogue.is_paused
        assert resumed_manager.get_view() == self.dialogue.get_view()
        assert resumed_manager.is_finished or resumed_manager.handle_utterance(
            utterance
        ) == self.dialogue.handle_utterance(utterance)

    @invariant()
    def check_last_turn_text(self):
        turn = self.turns[-1]
        assert turn.text.strip() and "\x1b" not in turn.text
        assert turn.verdict == "correct" or not turn.text.startswith(tuple(CORRECT_VERDICT_TEMPLATES))

    def teardown(self):
        if hasattr(self, "turns"):
            assert any(self.submit_utterance("/skip").type == "end" for _ in range(30))


TestDialogueStateMachine = DialogueStateMachine.TestCase
TestDialogueStateMachine.settings = settings(max_examples=100, stateful_step_count=20)
