"""Surface forms that show that an utterance is a protest, a question or an opinion, and so not an attempt."""

import re

from tutor_cli.domain.enums import Intent
from tutor_cli.nlu.intent_classifier import INTENTS, IntentScores
from tutor_cli.text.lexicon import AUXILIARIES, QUESTION_WORDS
from tutor_cli.text.normalization import normalize_text
from tutor_cli.text.tokenization import tokenize

# The patterns match normalized text, in which contractions are expanded.
_PROTEST_PATTERN = re.compile(
    r"""
    \b(?:
        i[ ](?:did[ ]not|never|no)[ ](?:say|said|pick|picked|choose|chose|write|wrote|type|typed|mean|put)
      | (?:that[ ]is|thats|is)[ ](?:\w+[ ])?what[ ]i[ ](?:\w+[ ])?(?:said|say|wrote|put|typed|meant)
      | i[ ](?:was|am)[ ](?:right|correct)
      | (?:my|that)[ ]answer[ ](?:is|was)[ ](?:right|correct|fine)
      | you(?:[ ]are|r)?[ ]wrong
      | (?:it|that|mine)[ ](?:does[ ]answer|is[ ]the[ ]same[ ](?:thing|as))
      | (?:why|how)[ ](?:is|was)[ ](?:that|it|this|mine|my[ ]answer)[ ](?:wrong|not[ ](?:right|correct))
      | explain[ ]why[ ]not
    )\b
    | ^but[ ](?:the[ ])?(?:text|story|passage|it)[ ](?:\w+ly[ ])?(?:says?|said)\b
    """,
    re.VERBOSE,
)
_WH_WORD = f"(?:{'|'.join(sorted(QUESTION_WORDS))})"
_QUESTION_PATTERN = re.compile(
    rf"""
    ^(?:(?:but|so|and|wait|ok|um)\W+)*
    (?: (?:why|how|what|who|where|which)[ ](?:{"|".join(sorted(AUXILIARIES))})\b   # inversion
      | {_WH_WORD}\b[^.!]*\?                                                        # or a question mark
    )
    | ^(?!is[ ]it|maybe|because)(?:\S+[ ]){{2,}}\S+\?\?+$                             # a sentence in disbelief
    """,
    re.VERBOSE,
)
_OPINION_QUESTION_PATTERN = re.compile(
    r"\b(?:do|did)[ ](?:not[ ])?you[ ](?:think|like|agree)\b|\b(?:is|was)[ ]not[ ](?:it|that)\b|\bshould\b"
)
_QUESTION_INTENTS = (
    Intent.ABOUT_TEXT,
    Intent.UNCLEAR,
    Intent.DEFINE_WORD,
    Intent.ABOUT_TASK,
    Intent.ABOUT_TUTOR,
    Intent.OFF_TOPIC,
    Intent.HINT,
    Intent.PROTEST,
)


def is_protest(utterance: str) -> bool:
    return bool(_PROTEST_PATTERN.search(normalize_text(utterance)))


def remove_protest_phrases(utterance: str) -> str:
    return _PROTEST_PATTERN.sub("", normalize_text(utterance)).strip(" .,!?:")


def is_question_to_tutor(utterance: str) -> bool:
    """Return whether `utterance` asks something. A guess such as "is it Tom?" does not."""
    return bool(_QUESTION_PATTERN.search(normalize_text(utterance)))


def is_opinion(utterance: str) -> bool:
    """Return whether `utterance`, which is about the passage, is a remark or invites an opinion."""
    first_tokens = tokenize(utterance)[:2]
    is_question = "?" in utterance or not (QUESTION_WORDS | AUXILIARIES).isdisjoint(first_tokens[:1])
    has_question_word = not QUESTION_WORDS.isdisjoint(tokenize(utterance))
    return not (is_question or has_question_word) or bool(
        _OPINION_QUESTION_PATTERN.search(normalize_text(utterance))
    )


def select_question_intent(scores: IntentScores) -> Intent:
    """Return the most probable intent of an utterance that has the form of a question."""
    return max(_QUESTION_INTENTS, key=lambda intent: scores.intent_scores[INTENTS.index(intent)])
