"""Parsing of the reply to a confirmation question, such as "Do you mean: ...?"."""

import re
from dataclasses import dataclass

from tutor_cli.text.lexicon import (
    AFFIRMATIVES,
    CONFIRMATION_FILLERS,
    CONFIRMATIONS,
    CONTRAST_WORDS,
    LEADING_AFFIRMATIVES,
    NEGATIVES,
)
from tutor_cli.text.tokenization import tokenize

_FIRST_WORD_PATTERN = re.compile(r"\W*(\w+)\W*")
_NEGATORS = frozenset({"no", "not"})


@dataclass(frozen=True)
class Confirmation:
    """A reply to a confirmation question."""

    is_confirmed: bool
    remainder: str = ""  # the text after a leading yes or no, if it has content


def parse_confirmation(utterance: str, *, is_protest: bool = False) -> Confirmation | None:
    """Return the yes or no in `utterance`, or None if it is neither or is a yes with a qualification.

    If `is_protest` is true, a contrast such as "yes but I said that" is a complaint, not a qualification.
    """
    tokens = set(tokenize(utterance))
    if {"not", "sure"} <= tokens:
        return None
    polar_tokens = tokens - CONFIRMATION_FILLERS
    positive_words = AFFIRMATIVES | CONFIRMATIONS
    if polar_tokens and polar_tokens <= positive_words:
        return Confirmation(is_confirmed=True)
    # A negated positive word, as in "not exactly", is a denial.
    if polar_tokens and polar_tokens <= NEGATIVES | _NEGATORS | CONFIRMATIONS | {"correct", "true", "wrong"}:
        return Confirmation(is_confirmed=False)
    confirmation = parse_leading_polarity(utterance)
    is_qualified = not is_protest and not CONTRAST_WORDS.isdisjoint(tokens)
    if confirmation and confirmation.is_confirmed and is_qualified:
        return None
    return confirmation


def parse_leading_polarity(utterance: str) -> Confirmation | None:
    """Return the yes or no that starts `utterance` and the text after it, or None if there is neither."""
    first_word = _FIRST_WORD_PATTERN.match(utterance)
    if not first_word:
        return None
    remainder = utterance[first_word.end() :]
    if first_word[1].lower() in NEGATIVES:
        return Confirmation(is_confirmed=False, remainder=remainder)
    if first_word[1].lower() in LEADING_AFFIRMATIVES:
        # "Yeah no" and "obviously not" are denials.
        return Confirmation(is_confirmed=_NEGATORS.isdisjoint(tokenize(remainder)[:1]), remainder=remainder)
    return None
