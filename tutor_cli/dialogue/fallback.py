"""Detection and handling of non-answers in the activities that accept free text."""

from dataclasses import replace

from tutor_cli.dialogue.activities.base import Activity
from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.help_requests import LOOKUP_INTENTS, NO_EVIDENCE, HelpResponse, answer_help_request
from tutor_cli.dialogue.templates import TemplateRenderer, join_sentences
from tutor_cli.domain.enums import Intent, TurnType
from tutor_cli.domain.lesson import Question
from tutor_cli.domain.turn import Turn
from tutor_cli.text.lexicon import AUXILIARIES, QUESTION_WORDS
from tutor_cli.text.tokenization import tokenize

HELP_INTENTS = frozenset({Intent.HINT, Intent.DONT_KNOW, Intent.REQUEST_ANSWER})
HELP_OR_SKIP_INTENTS = HELP_INTENTS | {Intent.SKIP}
_ATTEMPT_INTENTS = frozenset({Intent.ANSWER, Intent.COMMENT})
_NON_ATTEMPT_INTENTS = frozenset(
    {Intent.BLANK, Intent.PASTED, Intent.UNKNOWN_COMMAND, Intent.DEFINE_WORD, Intent.NOISE, Intent.RUDE}
)
# The response to these intents is the activity's instructions.
_INSTRUCTION_INTENTS = HELP_INTENTS | {
    Intent.UNCLEAR,
    Intent.ABOUT_TASK,
    Intent.REQUEST_FEEDBACK,
    Intent.BLANK,
    Intent.ECHO,
    Intent.MULTIPLE_ANSWERS,
}


def is_attempt(intent: Intent) -> bool:
    """Return whether `intent` always denotes an attempt at the task."""
    return intent in _ATTEMPT_INTENTS


def is_open_question(utterance: str) -> bool:
    """Return whether `utterance` is a wh-question, which proposes no answer."""
    first_token, second_token, *_ = (*tokenize(utterance), "", "")
    return first_token in QUESTION_WORDS and (second_token in AUXILIARIES or utterance.endswith("?"))


def is_possible_attempt(utterance: str, intent: Intent, min_token_count: int) -> bool:
    """Return whether the activity should score `utterance` before it handles it as a non-answer.

    The intent classifier can label a free-text answer as small talk or a question, so most other
    intents also qualify if `utterance` has at least `min_token_count` tokens.
    """
    if is_attempt(intent):
        return True
    if intent in _NON_ATTEMPT_INTENTS or utterance.startswith("/"):
        return False
    return len(tokenize(utterance)) >= min_token_count


def handle_non_answer(
    activity: Activity,
    utterance: str,
    intent: Intent,
    instructions: str,
    context: DialogueContext,
    render: TemplateRenderer,
) -> Turn:
    """Return a help turn that responds to `intent` and repeats the pending prompt of `activity`.

    `instructions` describes the current task, and is the response to `_INSTRUCTION_INTENTS`.
    """
    if intent in LOOKUP_INTENTS:
        pending_question, _ = activity.get_pending_question()
        question = Question(pending_question.text, pending_question.answers)
        response = answer_help_request(utterance, intent, question, NO_EVIDENCE, context, render)
    elif intent == Intent.PROTEST:
        response = HelpResponse(join_sentences(render("aside.protest_later"), instructions))
    elif intent in _INSTRUCTION_INTENTS:
        response = HelpResponse(instructions)
    else:
        response = HelpResponse(render(f"aside.{intent}"))
    turn = activity.repeat_prompt(response.text, render)
    return response.annotate_turn(replace(turn, type=TurnType.HELP))
