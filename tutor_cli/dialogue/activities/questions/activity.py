"""The dialogue policy for questions, hints and small talk."""

from collections.abc import Iterator
from dataclasses import replace

from tutor_cli.dialogue.activities.base import ActivityView, PrefetchTask
from tutor_cli.dialogue.activities.questions.answer_handler import AnswerHandler
from tutor_cli.dialogue.activities.questions.plan import QuestionPlan
from tutor_cli.dialogue.activities.questions.protest_handler import ProtestHandler
from tutor_cli.dialogue.activities.questions.state import QuestionsState
from tutor_cli.dialogue.activities.questions.turn_builder import QuestionTurnBuilder
from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.fallback import HELP_INTENTS
from tutor_cli.dialogue.help_requests import LOOKUP_INTENTS, NO_EVIDENCE, HelpResponse, answer_help_request
from tutor_cli.dialogue.question_description import describe_question
from tutor_cli.dialogue.small_talk import acknowledge_reply, split_reply
from tutor_cli.dialogue.templates import (
    TemplateRenderer,
    join_sentences,
)
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.enums import Intent, Outcome
from tutor_cli.domain.lesson import Question
from tutor_cli.domain.turn import Turn
from tutor_cli.nlu.definition_request_parser import is_definition_request
from tutor_cli.nlu.pipeline import NluResult, create_grader
from tutor_cli.nlu.utterance_form import is_protest
from tutor_cli.text.character_names import find_character_names

# These intents answer a question that has no answer key.
_OPINION_INTENTS = frozenset({Intent.ANSWER, Intent.COMMENT, Intent.FEELING, Intent.SMALL_TALK})
# These intents are not a reply to a chat opener.
_CHAT_HELP_INTENTS = LOOKUP_INTENTS | {Intent.UNCLEAR, Intent.REPEAT, Intent.WAIT}
# These intents do not use up an attempt to justify an answer.
_VERIFICATION_HELP_INTENTS = _CHAT_HELP_INTENTS | {
    Intent.ABOUT_TASK,
    Intent.ABOUT_TUTOR,
    Intent.BLANK,
    Intent.REQUEST_FEEDBACK,
}


class QuestionsActivity:
    """An `Activity` that asks each question of a lesson, gives hints and finally reveals the answer."""

    def __init__(self, context: DialogueContext) -> None:
        self._context = context
        self._state = QuestionsState(drafts=dict(context.drafts))
        self._plan = QuestionPlan(context, self._state.drafts)
        self._turns = QuestionTurnBuilder(context, self._state, self._plan)
        self._answers = AnswerHandler(context, self._state, self._plan)
        self._protests = ProtestHandler(context, self._state, self._plan)

    def apply_turn(self, turn: Turn) -> None:
        """Update the question and chat state with `turn`."""
        self._state.apply_turn(turn)

    def get_view(self) -> ActivityView:
        """Return the outcomes of the closed questions and the question count."""
        return ActivityView(tuple(self._state.outcomes), len(self._plan))

    def create_opening_turn(self, render: TemplateRenderer) -> Turn:
        """Return a greeting followed by the first question."""
        has_sections = self._plan.get_new_section(0) is not None
        title = self._context.lesson.title
        greeting = render("opening.hello_in_parts" if has_sections else "opening.hello", title=title)
        return self._turns.ask_question(0, greeting, render)

    def get_pending_question(self) -> tuple[Question, str]:
        return self._turns.get_pending_question()

    def get_prefetch_tasks(self) -> Iterator[PrefetchTask]:
        """Yield tasks that compute the current and next prompts, the hints and the chat opener."""
        plan = self._plan
        index = self._state.question_index
        previous_openers = tuple(self._state.chat_openers)
        if index >= len(plan):
            return
        yield lambda: plan.get_prompt(index)
        context = self._context
        yield lambda: create_grader(
            plan.get_question(index), context.passage, context.backends.nlu, context.overrides
        ).prefetch_examples()
        if index + 1 < len(plan):
            yield lambda: plan.get_prompt(index + 1)
        yield lambda: plan.get_hint_sequence(index)
        if plan.has_chat_after(index):
            yield lambda: plan.get_chat_opener(index, previous_openers)
        yield lambda: plan.get_hint_sequence(index).get_guiding_question()

    def repeat_prompt(self, lead_text: str, render: TemplateRenderer) -> Turn:
        return self._turns.repeat_prompt(lead_text, render)

    def handle_utterance(self, utterance: str, nlu_result: NluResult, render: TemplateRenderer) -> Turn:
        """Return the response to `utterance`, selected by the grade or else the intent in `nlu_result`."""
        intent = nlu_result.intent
        if turn := self._protests.answer_option_query(utterance, render):
            return replace(turn, intent=Intent.PROTEST)
        if self._state.is_in_chat:
            return self._handle_chat_reply(utterance, intent, render)
        if self._state.pending.is_verifying and intent not in _VERIFICATION_HELP_INTENTS:
            return self._answers.handle_justification(utterance, nlu_result, render)
        if (intent == Intent.PROTEST or is_protest(utterance)) and (
            turn := self._protests.regrade_answer(utterance, render)
        ):
            return turn
        if nlu_result.grade:
            return self._answers.handle_graded_answer(utterance, nlu_result.grade, render)
        question, _ = self._turns.get_pending_question()
        if not parse_answer_key(question).accepted and (turn := self._handle_opinion(intent, render)):
            return turn
        if intent == Intent.SKIP:
            return self._turns.reveal_answer(Outcome.SKIPPED, render("reveal.skipped"), render)
        if intent == Intent.DONT_KNOW and self._state.pending.inconclusive_count:
            return self._turns.give_hint(
                render("aside.dont_know_again"), render, reveal_text=render("reveal.enough")
            )
        if intent in (Intent.HINT, Intent.REQUEST_ANSWER):
            return self._turns.give_hint(
                render(f"aside.{intent}"), render, reveal_text=render("reveal.enough")
            )
        if intent in LOOKUP_INTENTS:
            evidence = self._plan.get_evidence(self._state.question_index)
            response = answer_help_request(utterance, intent, question, evidence, self._context, render)
            turn = self._turns.build_help_turn(response.text, render)
            return response.annotate_turn(turn)
        return self._turns.build_help_turn(self._format_non_answer_reply(intent, question, render), render)

    def _handle_opinion(self, intent: Intent, render: TemplateRenderer) -> Turn | None:
        """Return the turn for a question without an answer key, or None if `intent` needs no special case."""
        if intent in _OPINION_INTENTS:
            return self._turns.close_question(Outcome.SHARED, render("verdict.shared"), render)
        if intent in (Intent.ACKNOWLEDGEMENT, Intent.DONT_KNOW) and self._state.pending.inconclusive_count:
            lead_text = render("chat.unsure" if intent == Intent.DONT_KNOW else "verdict.shared")
            return self._turns.close_question(Outcome.SHARED, lead_text, render)
        if intent == Intent.SKIP:
            return self._turns.close_question(Outcome.SHARED, render("reveal.skipped"), render)
        if intent in HELP_INTENTS:
            return self._turns.build_help_turn(render("hint.opinion"), render)
        return None

    def _format_non_answer_reply(self, intent: Intent, question: Question, render: TemplateRenderer) -> str:
        """Return the reply text for an `intent` that leaves `question` pending."""
        state = self._state
        if intent == Intent.REQUEST_FEEDBACK and state.last_verdict:
            return render(f"aside.check_{state.last_verdict}")
        if intent == Intent.PROTEST and not state.pending.last_answer:
            return render("aside.protest_later")
        if intent == Intent.UNCLEAR and state.pending.is_verifying:
            return render("verify.purpose")
        if intent in (Intent.UNCLEAR, Intent.DONT_KNOW):
            keywords = self._plan.get_hint_sequence(state.question_index).format_keywords()
            description = describe_question(question, keywords, render, state.pending.prompt_text)
            return render(
                "aside.unclear" if intent == Intent.UNCLEAR else "aside.dont_know", asks=description
            )
        if intent == Intent.ABOUT_TASK:
            return render("aside.about_task", left=self._format_remaining_count(render))
        return render(f"aside.{intent}")

    def _format_remaining_count(self, render: TemplateRenderer) -> str:
        """Return a sentence that states how many questions follow the pending question."""
        remaining_count = len(self._plan) - self._state.question_index - 1
        if remaining_count == 0:
            return render("aside.left_last")
        if remaining_count == 1:
            return render("aside.left_one")
        return render("aside.left_many", count=remaining_count)

    def _handle_chat_reply(self, utterance: str, intent: Intent, render: TemplateRenderer) -> Turn:
        """Return the response to `utterance` during a chat. The opener is repeated at most once."""
        state = self._state
        opener = state.chat_openers[-1]
        sentences = [sentence.text for sentence in self._context.passage.sentences]
        names = find_character_names(sentences)
        statement, query = split_reply(utterance, intent, opener)
        if query and (statement or intent not in _CHAT_HELP_INTENTS):
            is_definition = is_definition_request(query, " ".join(sentences))
            query_intent = Intent.DEFINE_WORD if is_definition else Intent.ABOUT_TEXT
            response = self._answer_chat_query(query, query_intent, render)
            lead_text = (
                acknowledge_reply(statement, Intent.COMMENT, opener, render, names) if statement else None
            )
            text = join_sentences(lead_text, response.text)
            return response.annotate_turn(self._turns.advance_question(state.outcomes, text, render))
        if intent not in _CHAT_HELP_INTENTS:
            acknowledgement = acknowledge_reply(utterance, intent, opener, render, names)
            return self._turns.advance_question(state.outcomes, acknowledgement, render)
        if intent in LOOKUP_INTENTS:
            response = self._answer_chat_query(utterance, intent, render)
        elif state.chat_reply_count:
            response = HelpResponse(render("chat.pass"))
        else:
            response = HelpResponse(render("aside.wait" if intent == Intent.WAIT else "asks.opinion"))
        if state.chat_reply_count or intent == Intent.ABOUT_TEXT:
            turn = self._turns.advance_question(state.outcomes, response.text, render)
        else:
            turn = Turn.give_help(f"{response.text}\n{render('chat.again', question=opener)}")
        return response.annotate_turn(turn)

    def _answer_chat_query(self, query: str, intent: Intent, render: TemplateRenderer) -> HelpResponse:
        """Return the response to `query`, whose `intent` is one of `LOOKUP_INTENTS`, during a chat."""
        next_question = self._plan.get_question(min(self._state.question_index, len(self._plan) - 1))
        response = answer_help_request(query, intent, next_question, NO_EVIDENCE, self._context, render)
        return HelpResponse(render("chat.not_in_text")) if response.is_unanswered else response
