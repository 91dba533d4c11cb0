"""The self-explanation activity, based on iSTART: an introduction, demonstrations and practice."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tutor_cli.dialogue.activities.base import ActivityView, PrefetchTask
from tutor_cli.dialogue.activities.intent_override import get_explanation_intent
from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.demonstration import build_demonstration
from tutor_cli.dialogue.fallback import (
    HELP_INTENTS,
    HELP_OR_SKIP_INTENTS,
    handle_non_answer,
    is_open_question,
)
from tutor_cli.dialogue.self_explanation import (
    assess_explanation,
    create_explanation_target,
    get_non_answer_intent,
)
from tutor_cli.dialogue.sentence_selection import CONTEXT_WINDOW_SENTENCES, select_target_sentences
from tutor_cli.dialogue.templates import TemplateRenderer, format_list, join_sentences
from tutor_cli.domain.enums import Intent, Move, Outcome, TurnType, Verdict
from tutor_cli.domain.lesson import Question
from tutor_cli.domain.turn import Turn
from tutor_cli.nlu.explanation_scorer import STRATEGIES, Assessment
from tutor_cli.nlu.pipeline import NluResult
from tutor_cli.nlu.strategy_matcher import match_strategy

_DEMONSTRATION_COUNT = 3
_MAX_PRACTICE_SENTENCES = 4
_MAX_TRIES_PER_STEP = 3
_STRATEGY_STRIDE = 3  # coprime with len(STRATEGIES), so that the demonstrated strategies are distinct
_LOCAL_INFERENCE_QUALITY = 2  # an explanation that goes beyond the sentence but not to the whole passage
# During the introduction, every other intent advances to the first demonstration.
_INTRODUCTION_HELP_INTENTS = frozenset(
    {Intent.DEFINE_WORD, Intent.ABOUT_TEXT, Intent.ABOUT_TUTOR, Intent.UNKNOWN_COMMAND, Intent.RUDE}
)
# A description of a strategy, such as "he does not understand", can be classified as any other intent.
_NON_DESCRIPTION_INTENTS = frozenset(
    {Intent.SKIP, Intent.HINT, Intent.PROTEST, Intent.PASTED, Intent.REPEAT, Intent.MULTIPLE_ANSWERS}
)


class ExplainActivity:
    """An `Activity` whose steps are `_DEMONSTRATION_COUNT` demonstrations and then the target sentences."""

    def __init__(self, context: DialogueContext) -> None:
        self._context = context
        passage = context.passage
        self._target_indexes = select_target_sentences(range(len(passage)), _MAX_PRACTICE_SENTENCES, passage)
        self._outcomes: list[Outcome] = []
        self._retry_count = 0
        self._has_hint = False
        self._is_introduced = False
        self._last_advice: str | None = None  # the latest result of `_select_advice`

    @property
    def _step_index(self) -> int:
        """The index of the current step."""
        return len(self._outcomes)

    @property
    def _step_count(self) -> int:
        """The total number of demonstration and practice steps."""
        return _DEMONSTRATION_COUNT + len(self._target_indexes)

    def apply_turn(self, turn: Turn) -> None:
        """Record the outcome, the advice, the retry or the hint in `turn`."""
        if turn.outcome and turn.quality:
            self._last_advice = self._select_advice(turn.quality, turn.strategies)
        if turn.outcome:
            self._outcomes.append(turn.outcome)
            self._retry_count = 0
            self._has_hint = False
        elif turn.move == Move.RETRY:
            self._retry_count += 1
        elif turn.move == Move.HINT:
            self._has_hint = True
        if turn.move == Move.ASK:
            self._is_introduced = True

    def get_view(self) -> ActivityView:
        """Return the outcomes of the completed steps and the step count."""
        return ActivityView(tuple(self._outcomes), self._step_count, is_reading=not self._is_introduced)

    def get_prefetch_tasks(self) -> Iterator[PrefetchTask]:
        """Yield a task that embeds the current target sentence and its context."""
        target = create_explanation_target(self._get_sentence_index(self._step_index), self._context)
        yield lambda: self._context.backends.nlu.prefetch_embeddings(
            [target.sentence, *target.previous_sentences]
        )

    def get_pending_question(self) -> tuple[Question, str]:
        """Return a multiple-choice question in a demonstration, or else one without an answer key."""
        strategy = self._get_demonstrated_strategy(self._step_index)
        if strategy and self._is_introduced:
            return Question("Which strategy is this?", (strategy,), STRATEGIES), ""
        return Question("What does this sentence mean?"), ""

    def create_opening_turn(self, render: TemplateRenderer) -> Turn:
        """Return the introduction, which defines each strategy."""
        lines = [render("explain.introduction"), _format_definitions(render)]
        if strategy := self._context.focus_strategy:
            lines.append(render("explain.focus", strategy=strategy))
        return Turn.open_chat("\n".join([*lines, render("ask.go_on")]))

    def repeat_prompt(self, lead_text: str, render: TemplateRenderer) -> Turn:
        """Return `lead_text` followed by the introduction or the prompt of the current step."""
        if not self._is_introduced:
            return Turn(Move.REPLY, TurnType.CHAT, f"{lead_text}\n{self.create_opening_turn(render).text}")
        return replace(self._start_step(self._step_index, lead_text, render), move=Move.REPLY)

    def handle_utterance(self, utterance: str, nlu_result: NluResult, render: TemplateRenderer) -> Turn:
        """Return the response to `utterance` in the introduction, a demonstration or a practice step."""
        intent = nlu_result.intent
        if not self._is_introduced:
            if intent in _INTRODUCTION_HELP_INTENTS:
                return handle_non_answer(self, utterance, intent, "", self._context, render)
            return self._start_step(0, render("explain.watch"), render)
        if strategy := self._get_demonstrated_strategy(self._step_index):
            return self._handle_demonstration_answer(utterance, nlu_result, strategy, render)
        if intent == Intent.SKIP:
            return self._close_step(Outcome.SKIPPED, render("reveal.skipped"), render)
        sentence_index = self._get_sentence_index(self._step_index)
        scoring_intent = get_explanation_intent(utterance, intent, self._context.passage[sentence_index])
        if assessment := assess_explanation(utterance, scoring_intent, sentence_index, self._context):
            turn = self._handle_assessment(assessment, render)
            return replace(
                turn, intent=Intent.ANSWER, quality=assessment.quality, strategies=assessment.strategies
            )
        if intent in HELP_INTENTS:
            hint_text = render("explain.hint", earlier=self._find_related_sentence())
            if intent == Intent.DONT_KNOW:
                return self._request_retry(hint_text, render)
            return self._give_hint(hint_text, render)
        return self._handle_non_answer(utterance, intent, render("explain.task"), render)

    def _handle_non_answer(
        self, utterance: str, intent: Intent, instructions: str, render: TemplateRenderer
    ) -> Turn:
        """Return the response to an `utterance` that is not scored, and so consumes no try."""
        intent = get_non_answer_intent(intent)
        turn = handle_non_answer(self, utterance, intent, instructions, self._context, render)
        return replace(turn, intent=intent)

    def _give_hint(self, hint_text: str, render: TemplateRenderer) -> Turn:
        """Return a turn that contains `hint_text`, repeats the prompt and consumes no try."""
        return replace(self.repeat_prompt(hint_text, render), move=Move.HINT, type=TurnType.FEEDBACK)

    def _get_demonstrated_strategy(self, step_index: int) -> str | None:
        """Return the strategy that step `step_index` demonstrates, or None for a practice step."""
        if step_index >= _DEMONSTRATION_COUNT:
            return None
        focus_strategy = self._context.focus_strategy
        first_index = self._context.seed + 1
        if focus_strategy in STRATEGIES:
            first_index = STRATEGIES.index(focus_strategy)
        return STRATEGIES[(first_index + _STRATEGY_STRIDE * step_index) % len(STRATEGIES)]

    def _get_sentence_index(self, step_index: int) -> int:
        """Return the target sentence index for `step_index`, which is clamped to the practice steps."""
        practice_index = max(step_index - _DEMONSTRATION_COUNT, 0)
        return self._target_indexes[min(practice_index, len(self._target_indexes) - 1)]

    def _handle_demonstration_answer(
        self, utterance: str, nlu_result: NluResult, strategy: str, render: TemplateRenderer
    ) -> Turn:
        """Return the response to `utterance` in a demonstration whose correct answer is `strategy`."""
        intent = nlu_result.intent
        if intent == Intent.HINT:
            return self._give_hint(_format_definitions(render), render)
        if is_open_question(utterance) and intent not in HELP_OR_SKIP_INTENTS:
            if intent == Intent.DEFINE_WORD and not match_strategy(utterance):
                return self._handle_non_answer(utterance, intent, "", render)
            turn = self.repeat_prompt(_format_definitions(render), render)
            return replace(turn, type=TurnType.HELP, intent=Intent.ABOUT_TASK)
        can_be_description = not (
            nlu_result.option or intent in _NON_DESCRIPTION_INTENTS or utterance.startswith("/")
        )
        if can_be_description and (described_strategy := match_strategy(utterance)):
            verdict = Verdict.CORRECT if described_strategy == strategy else Verdict.INCORRECT
            turn = self._close_demonstration(verdict, strategy, render)
            return replace(turn, intent=Intent.ANSWER, verdict=verdict, option=described_strategy)
        if nlu_result.verdict == Verdict.UNSURE and self._retry_count == 0:
            return self._request_retry(render("verdict.unsure_of_option"), render)
        if nlu_result.verdict or intent in HELP_OR_SKIP_INTENTS:
            return self._close_demonstration(nlu_result.verdict, strategy, render)
        return self._handle_non_answer(utterance, intent, render("explain.choose"), render)

    def _close_demonstration(self, verdict: Verdict | None, strategy: str, render: TemplateRenderer) -> Turn:
        """Return a turn that states `verdict` and the demonstrated `strategy`, and starts the next step."""
        solution = render("explain.it_is", strategy=strategy, meaning=render(f"strategy.{strategy}.is"))
        if verdict == Verdict.CORRECT:
            outcome = Outcome.HELPED if self._has_hint else Outcome.ALONE
            return self._close_step(outcome, join_sentences(render("verdict.correct"), solution), render)
        verdict_text = render("verdict.incorrect") if verdict == Verdict.INCORRECT else None
        turn = self._close_step(Outcome.SHOWN, join_sentences(verdict_text, solution), render)
        return replace(turn, revealed=True)

    def _handle_assessment(self, assessment: Assessment, render: TemplateRenderer) -> Turn:
        """Return a retry if `assessment` has a fault, or else feedback that closes the step."""
        if assessment.fault:
            return self._request_retry(render(f"explain.{assessment.fault}"), render)
        feedback = join_sentences(
            render(f"explain.quality_{assessment.quality}"),
            render("explain.used", strategies=format_list(assessment.strategies)),
            self._format_advice(assessment, render),
        )
        outcome = Outcome.HELPED if self._retry_count or self._has_hint else Outcome.ALONE
        return self._close_step(outcome, feedback, render)

    def _format_advice(self, assessment: Assessment, render: TemplateRenderer) -> str | None:
        """Return the text of the advice for `assessment`, or None if there is no advice."""
        advice = self._select_advice(assessment.quality, assessment.strategies)
        if advice == "bridging":
            return render("explain.next.bridging", earlier=self._find_related_sentence())
        return render(f"explain.next.{advice}") if advice else None

    def _select_advice(self, quality: int, strategies: Sequence[str]) -> str | None:
        """Return the first applicable key under "explain.next" that differs from the last advice, or None."""
        candidates = []
        if self._context.focus_strategy == "elaboration":
            candidates.append("elaboration")
        if self._get_sentence_index(self._step_index) > 0:  # bridging requires a preceding sentence
            candidates.append("bridging")
        if quality == _LOCAL_INFERENCE_QUALITY and "bridging" in strategies:
            candidates.append("whole")
        candidates += ["elaboration", "prediction", "keep_on"]
        return next((advice for advice in candidates if advice not in (*strategies, self._last_advice)), None)

    def _find_related_sentence(self) -> str:
        """Return the preceding sentence that shares the most lemmas with the target; the nearest on a tie."""
        passage = self._context.passage
        target_index = self._get_sentence_index(self._step_index)
        target_lemmas = set(passage.lemmas[target_index])
        related_index = max(
            reversed(passage.get_window(target_index, CONTEXT_WINDOW_SENTENCES, -1)),
            key=lambda index: len(target_lemmas.intersection(passage.lemmas[index])),
            default=target_index,
        )
        return passage[related_index]

    def _request_retry(self, lead_text: str, render: TemplateRenderer) -> Turn:
        """Return a retry turn that contains `lead_text`, or skip the step at `_MAX_TRIES_PER_STEP`."""
        if self._retry_count + 1 >= _MAX_TRIES_PER_STEP:
            return self._close_step(Outcome.SKIPPED, render("explain.move_on"), render)
        return replace(self.repeat_prompt(lead_text, render), move=Move.RETRY, type=TurnType.FEEDBACK)

    def _close_step(self, outcome: Outcome, lead_text: str, render: TemplateRenderer) -> Turn:
        """Return a turn that records `outcome`, and starts the next step or finishes the activity."""
        next_index = self._step_index + 1
        if next_index == _DEMONSTRATION_COUNT:
            lead_text = join_sentences(lead_text, render("explain.practice"))
        if next_index < self._step_count:
            return replace(self._start_step(next_index, lead_text, render), outcome=outcome)
        return Turn.finish_lesson(f"{lead_text}\n{self._format_summary(outcome, render)}", outcome=outcome)

    def _format_summary(self, last_outcome: Outcome, render: TemplateRenderer) -> str:
        """Return the closing text, which counts the explained sentences including `last_outcome`."""
        practice_outcomes = [*self._outcomes[_DEMONSTRATION_COUNT:], last_outcome]
        target_count = len(self._target_indexes)
        explained_count = target_count - practice_outcomes.count(Outcome.SKIPPED)
        return join_sentences(
            render("explain.end", count=explained_count, total=target_count), render("end.thanks")
        )

    def _start_step(self, step_index: int, lead_text: str, render: TemplateRenderer) -> Turn:
        """Return a turn that contains `lead_text` and the prompt of step `step_index`."""
        if strategy := self._get_demonstrated_strategy(step_index):
            demonstration = build_demonstration(strategy, self._context.passage, self._target_indexes, render)
            sentence = demonstration.sentence
            prompt = render("explain.demonstration", sentence=sentence, example=demonstration.explanation)
            return Turn.ask_question(
                f"{lead_text}\n{prompt}", options=STRATEGIES, highlights=(sentence,), main=prompt
            )
        sentence = self._context.passage[self._get_sentence_index(step_index)]
        prompt = render("explain.ask", sentence=sentence)
        if (strategy := self._context.focus_strategy) in STRATEGIES:
            prompt = join_sentences(prompt, render(f"strategy.{strategy}.tip"))
        return Turn.ask_question(f"{lead_text}\n{prompt}", highlights=(sentence,), main=prompt)


def _format_definitions(render: TemplateRenderer) -> str:
    """Return a bulleted list that defines each strategy."""
    return "\n".join(
        f"• {strategy.capitalize()}: {render(f'strategy.{strategy}.is')}." for strategy in STRATEGIES
    )
