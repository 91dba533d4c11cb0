"""The state of the question-and-answer activity, computed from its turns without any model."""

from dataclasses import dataclass, field

from tutor_cli.dialogue.hints.hint import HintType
from tutor_cli.domain.enums import Intent, Move, Outcome, Verdict
from tutor_cli.domain.lesson import Question
from tutor_cli.domain.turn import Turn


@dataclass
class QuestionState:
    """The state of the pending question."""

    prompt_text: str = ""  # the question as displayed, after any rewriting
    options: tuple[str, ...] = ()
    highlights: tuple[str, ...] = ()
    hint_ids: list[str] = field(default_factory=list)
    hint_texts: list[str] = field(default_factory=list)
    incorrect_answers: list[str] = field(default_factory=list)
    partial_answers: list[str] = field(default_factory=list)
    inconclusive_count: int = 0  # turns with `Verdict.UNSURE` or `Intent.DONT_KNOW`
    last_answer: str | None = None  # the latest graded utterance, until it is disputed
    was_helped_before_last_answer: bool = False
    is_verifying: bool = False  # a correct answer awaits its justification
    failed_verification_count: int = 0

    @property
    def was_helped(self) -> bool:
        return bool(self.hint_ids or self.incorrect_answers)

    @property
    def was_sentence_shown(self) -> bool:
        """Whether a hint has identified the evidence sentence."""
        return bool(self.highlights) or HintType.SENTENCE_START in self.hint_ids

    @property
    def were_options_narrowed(self) -> bool:
        """Whether a hint has ruled out options, or has reduced an open question to a choice."""
        return HintType.ELIMINATE_OPTIONS in self.hint_ids or (bool(self.options) and bool(self.highlights))


@dataclass
class QuestionsState:
    """The state of the whole activity."""

    outcomes: list[Outcome] = field(default_factory=list)
    drafts: dict[int, Question] = field(default_factory=dict)  # generated questions, by question index
    pending: QuestionState = field(default_factory=QuestionState)
    chat_openers: list[str] = field(default_factory=list)
    is_in_chat: bool = False
    chat_reply_count: int = 0  # turns since the last chat opener
    last_verdict: Verdict | None = None
    praise_count: int = 0

    @property
    def question_index(self) -> int:
        """The index of the pending question or, during a chat, of the next question."""
        return len(self.outcomes)

    def apply_turn(self, turn: Turn) -> None:
        """Record the verdict and outcome of `turn`, then apply its move."""
        self._record_verdict(turn)
        if turn.outcome:
            self.outcomes.append(turn.outcome)
            self.pending.is_verifying = False
        if turn.drafted:
            self.drafts[self.question_index] = turn.drafted
        self._apply_move(turn)

    def _record_verdict(self, turn: Turn) -> None:
        """Add the utterance of `turn` to the answer history of the pending question."""
        self.last_verdict = turn.verdict or self.last_verdict
        pending = self.pending
        if turn.verdict:
            pending.last_answer = turn.line
            pending.was_helped_before_last_answer = pending.was_helped
        elif turn.intent == Intent.JUSTIFICATION:
            pending.failed_verification_count += 1
        if turn.verdict == Verdict.CORRECT:
            self.praise_count += 1
            pending.is_verifying = not turn.outcome
        if turn.verdict == Verdict.INCORRECT:
            self.pending.incorrect_answers.append(turn.line or "")
        elif turn.verdict == Verdict.PARTIAL:
            self.pending.partial_answers.append(turn.line or "")
        if turn.verdict == Verdict.UNSURE or turn.intent == Intent.DONT_KNOW:
            self.pending.inconclusive_count += 1

    def _apply_move(self, turn: Turn) -> None:
        """Perform the state transition for `turn.move`."""
        if turn.move == Move.ASK:
            self.pending = QuestionState(turn.main, turn.options)
            self.is_in_chat = False
        elif turn.move == Move.CHAT:
            self.chat_openers.append(turn.main)
            self.is_in_chat = True
            self.chat_reply_count = 0
        elif turn.move == Move.HINT:
            self.pending.hint_ids.append(turn.rung or "")
            self.pending.hint_texts.append(turn.main)
            self.pending.options = turn.options
            self.pending.highlights = turn.highlights
        elif self.is_in_chat:
            self.chat_reply_count += 1
