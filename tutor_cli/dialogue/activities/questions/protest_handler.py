"""The response to a student who disputes a verdict or asks about an option."""

from dataclasses import replace

from tutor_cli.dialogue.activities.questions.plan import QuestionPlan
from tutor_cli.dialogue.activities.questions.protest import (
    explain_closed_option,
    find_queried_option,
    is_protest_upheld,
)
from tutor_cli.dialogue.activities.questions.state import QuestionsState
from tutor_cli.dialogue.activities.questions.turn_builder import QuestionTurnBuilder
from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.error_feedback import explain_wrong_answer
from tutor_cli.dialogue.templates import (
    TemplateRenderer,
    join_sentences,
)
from tutor_cli.domain.enums import Intent, Outcome, TurnType, Verdict
from tutor_cli.domain.lesson import get_option_letter
from tutor_cli.domain.turn import Turn
from tutor_cli.nlu.pipeline import parse_utterance


class ProtestHandler:
    def __init__(self, context: DialogueContext, state: QuestionsState, plan: QuestionPlan) -> None:
        self._context = context
        self._state = state
        self._plan = plan
        self._turns = QuestionTurnBuilder(context, state, plan)

    def regrade_answer(self, protest: str, render: TemplateRenderer) -> Turn | None:
        """Return a turn that restores the mark if `protest` shows that the last answer was correct, else None."""
        pending = self._state.pending
        question, _ = self._turns.get_pending_question()
        if not pending.last_answer or not is_protest_upheld(
            pending.last_answer, protest, question, self._context
        ):
            return None
        outcome = Outcome.HELPED if pending.was_helped_before_last_answer else Outcome.ALONE
        turn = self._turns.close_question(outcome, render("protest.upheld"), render)
        return replace(turn, verdict=Verdict.CORRECT, intent=Intent.PROTEST)

    def answer_option_query(self, utterance: str, render: TemplateRenderer) -> Turn | None:
        """Return the reply to "why not D?", about the pending question or the one just closed, or None."""
        state = self._state
        is_about_previous = bool(state.outcomes) and (state.is_in_chat or not state.pending.last_answer)
        index = state.question_index - 1 if is_about_previous else state.question_index
        question = self._plan.get_question(index)
        option_index = find_queried_option(utterance, question)
        if option_index is None:
            return None
        evidence = self._plan.get_evidence(index)
        option = question.options[option_index]
        letter = get_option_letter(option_index)
        if is_about_previous or state.pending.is_verifying:
            text = explain_closed_option(option_index, question, evidence, self._context, render)
            return replace(self._turns.repeat_prompt(text, render), type=TurnType.HELP)
        tried_texts = set(map(self._turns.resolve_option_text, state.pending.incorrect_answers))
        is_untried = option not in tried_texts
        if is_untried and not tried_texts <= set(question.options):  # a paraphrase may have meant this option
            return self._turns.build_help_turn(render("protest.forwarded"), render)
        if is_untried:
            return self._turns.build_help_turn(render("protest.option_untried", letter=letter), render)
        grade = parse_utterance(option, question, self._context.passage, self._context.backends.nlu).grade
        reason = grade and explain_wrong_answer(
            option, grade, [], question, evidence, self._context.passage, render
        )
        text = join_sentences(
            reason or render("protest.option_unsupported", letter=letter), render("protest.forwarded")
        )
        return self._turns.build_help_turn(text, render)
