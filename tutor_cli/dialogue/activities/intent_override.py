"""Rules that treat an utterance as an attempt, although the intent classifier labelled it as conversation."""

from tutor_cli.domain.enums import Intent
from tutor_cli.nlu.choice_matcher import CHOICE_THRESHOLD
from tutor_cli.nlu.intent_classifier import load_intent_examples
from tutor_cli.text.lemmatization import get_content_lemmas
from tutor_cli.text.lexicon import GENERIC_WORDS, INSULTS, SECOND_PERSON
from tutor_cli.text.tokenization import tokenize

# The classifier does not receive the ideas or choices, so it can assign these intents to a valid attempt.
CONVERSATIONAL_INTENTS = frozenset({Intent.SMALL_TALK, Intent.RUDE, Intent.OFF_TOPIC, Intent.ABOUT_TUTOR})
_REMARK_INTENTS = frozenset({Intent.SMALL_TALK, Intent.OFF_TOPIC})


def is_plausible_match(utterance: str, intent: Intent, probability: float) -> bool:
    """Return whether a match with `probability` overrides the conversational `intent` of `utterance`."""
    if intent not in CONVERSATIONAL_INTENTS or is_direct_insult(utterance, intent):
        return False
    return probability >= CHOICE_THRESHOLD


def is_direct_insult(utterance: str, intent: Intent) -> bool:
    """Return whether `utterance` is rude, and is a classifier example or has an insult or a "you"."""
    if intent != Intent.RUDE:
        return False
    tokens = tokenize(utterance)
    examples, _ = load_intent_examples()
    return not (INSULTS | SECOND_PERSON).isdisjoint(tokens) or tokens in map(tokenize, examples)


def get_explanation_intent(utterance: str, intent: Intent, sentence: str) -> Intent:
    """Return `Intent.ANSWER` for a remark that shares a content lemma with `sentence`, or else `intent`."""
    topic_lemmas = set(get_content_lemmas(sentence)) - GENERIC_WORDS
    if intent in _REMARK_INTENTS and not topic_lemmas.isdisjoint(get_content_lemmas(utterance)):
        return Intent.ANSWER
    return intent
