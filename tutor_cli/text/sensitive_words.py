"""Detection of profanity and sensitive topics, which generated and echoed text must not contain."""

from tutor_cli.text.lemmatization import lemmatize
from tutor_cli.text.lexicon import (
    INSULTS,
    NEGATIONS,
    PROFANITIES,
    SADNESS_WORDS,
    SENSITIVE_TOPICS,
)
from tutor_cli.text.tokenization import tokenize


def _contains_listed_word(text: str, word_list: frozenset[str]) -> bool:
    """Return whether a token of `text`, or its lemma, is in `word_list`."""
    return any(token in word_list or lemmatize(token) in word_list for token in tokenize(text))


def contains_profanity(text: str) -> bool:
    """Return whether `text` contains one of `PROFANITIES`."""
    return _contains_listed_word(text, PROFANITIES)


def expresses_sadness(text: str) -> bool:
    """Return whether `text` contains one of `SADNESS_WORDS`, and no negation after its first token."""
    return _contains_listed_word(text, SADNESS_WORDS) and NEGATIONS.isdisjoint(tokenize(text)[1:])


def is_safe_topic(text: str) -> bool:
    """Return whether `text` contains no profanity, insult or sensitive topic."""
    return not _contains_listed_word(text, PROFANITIES | INSULTS | SENSITIVE_TOPICS)
