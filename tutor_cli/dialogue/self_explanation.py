"""Scoring of self-explanations and counting of their strategies, shared by the explain and checkup activities."""

from collections import Counter
from collections.abc import Sequence

from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.fallback import is_attempt, is_open_question, is_possible_attempt
from tutor_cli.domain.enums import Intent, Verdict
from tutor_cli.domain.turn import Turn
from tutor_cli.nlu.explanation_scorer import Assessment, ExplanationTarget, score_explanation

_MIN_EXPLANATION_TOKENS = 6
# These faults identify an utterance as an explanation, unless it is a question or a protest.
_ATTEMPT_FAULTS = ("copied", "monitoring")
_QUESTION_OR_PROTEST_INTENTS = frozenset(
    {
        Intent.PROTEST,
        Intent.HINT,
        Intent.ABOUT_TEXT,
        Intent.ABOUT_TASK,
        Intent.ABOUT_TUTOR,
        Intent.REQUEST_FEEDBACK,
        Intent.REPEAT,
    }
)


def create_explanation_target(sentence_index: int, context: DialogueContext) -> ExplanationTarget:
    """Return the scorer's input for the passage sentence at `sentence_index`."""
    return ExplanationTarget.from_passage(sentence_index, context.passage, context.lesson.title)


def assess_explanation(
    utterance: str, intent: Intent, sentence_index: int, context: DialogueContext
) -> Assessment | None:
    """Return the score of `utterance` as an explanation of `sentence_index`, or None for a non-answer."""
    if is_open_question(utterance) or not is_possible_attempt(utterance, intent, _MIN_EXPLANATION_TOKENS):
        return None
    target = create_explanation_target(sentence_index, context)
    assessment = score_explanation(utterance, target, context.backends.nlu)
    if assessment.quality:
        return assessment
    if intent in _QUESTION_OR_PROTEST_INTENTS or utterance.endswith("?"):
        return None
    return assessment if is_attempt(intent) or assessment.fault in _ATTEMPT_FAULTS else None


def get_non_answer_intent(intent: Intent) -> Intent:
    """Return the intent of an utterance that was not scored: an unscored attempt is a question."""
    return Intent.ABOUT_TEXT if is_attempt(intent) else intent


def count_strategies(turns: Sequence[Turn]) -> Counter[str]:
    """Return the strategy counts of the explanations in `turns` that closed a question."""
    return Counter(strategy for turn in turns if turn.outcome for strategy in turn.strategies)


def find_weakest_strategy(turns: Sequence[Turn]) -> str | None:
    """Return the strategy to practise after the checkup `turns`, or None if they contain no scored response.

    It is the rarer of bridging and elaboration, or paraphrase if all three counts are 0.
    """
    scored_turns = [turn for turn in turns if turn.outcome and turn.verdict != Verdict.UNSURE]
    if not any(turn.verdict or turn.quality is not None for turn in scored_turns):
        return None
    strategy_counts = count_strategies(turns)
    if not any(strategy_counts[strategy] for strategy in ("paraphrase", "bridging", "elaboration")):
        return "paraphrase"
    return min(("bridging", "elaboration"), key=strategy_counts.__getitem__)
