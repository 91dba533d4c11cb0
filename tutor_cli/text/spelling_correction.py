"""Spelling correction of non-words. A dictionary word is never corrected: "house" does not become "horse"."""

import re
from collections.abc import Collection
from functools import cache, lru_cache

from breame.spelling import get_american_spelling
from jellyfish import metaphone, soundex
from rapidfuzz import process
from rapidfuzz.distance import OSA

from tutor_cli.text.lemmatization import is_known_word, lemmatize, load_lemma_table
from tutor_cli.text.lexicon import (
    AMBIGUOUS_SHORTHAND_EXPANSIONS,
    AMERICAN_HOMONYMS,
    AMERICAN_SPELLING_OVERRIDES,
    FUNCTION_WORDS,
)
from tutor_cli.text.normalization import normalize_text
from tutor_cli.text.personal_names import are_different_names
from tutor_cli.text.quantity_parser import parse_roman_numeral
from tutor_cli.text.units import UNIT_BY_SPELLING

_CORRECTABLE_WORD = re.compile(r"\b[a-z]{1,30}\b")
_MAX_EDIT_DISTANCE = 4
_MAX_CANDIDATES = 12
_MAX_DICTIONARY_NEIGHBORS = 30
# Costs are in edits.
_MAX_COST_BY_WORD_LENGTH = ((3, 0.8), (5, 1.3), (8, 2.0))  # for words up to each length
_MAX_LONG_WORD_COST = 2.6
_EXPECTED_WORD_BONUS = 0.01  # only breaks ties
_DICTIONARY_COST_MARGIN = 0.6  # by which a correction may cost more than the nearest dictionary word
_SINGLE_TYPO_COST = 0.6  # one transposed, doubled or undoubled letter
_MULTIPLE_TYPO_COST = 1.0
_METAPHONE_COST_FACTOR = 0.55
_SOUNDEX_COST_FACTOR = 0.75
_FIRST_LETTER_PENALTY = 0.3


def correct_spelling(text: str, expected: Collection[str], known: Collection[str] = ()) -> str:
    """Return the normalized `text`, with each misspelling of an `expected` or `known` word corrected.

    A word in either collection is not corrected, so one name in a passage never becomes another.
    """
    normalized = normalize_text(text)
    expected_by_american_spelling = {
        _get_american_spelling(word): word for word in sorted(expected) if word not in AMERICAN_HOMONYMS
    }

    def correct_word(match: re.Match[str]) -> str:
        word = match[0]
        if word in expected:
            return word
        if variant := expected_by_american_spelling.get(_get_american_spelling(word)):
            return variant
        if word in known:
            return word
        if word in AMBIGUOUS_SHORTHAND_EXPANSIONS:
            return AMBIGUOUS_SHORTHAND_EXPANSIONS[word] if _is_shorthand(match) else word
        if len(word) == 1:
            return word
        return _split_joined_words(word, expected) or find_correction(word, expected, known) or word

    return _CORRECTABLE_WORD.sub(correct_word, normalized)


def _is_shorthand(match: re.Match[str]) -> bool:
    """Return whether `match` is shorthand, and not a lone dictionary word, a part of "u.s." or the era "bc"."""
    before = match.string[: match.start()]
    after = match.string[match.end() :]
    if before.endswith((".", "'")) or re.match(r"'|\.\w", after):
        return False
    if re.search(r"\w", after):
        return True
    return not re.search(r"\d $", before) and (bool(before) or not is_known_word(match[0]))


def find_correction(typed: str, expected: Collection[str], known: Collection[str] = ()) -> str | None:
    """Return the `expected` or `known` word that the non-word `typed` misspells, or None.

    The result is also None if an unrelated dictionary word is a much closer match.
    """
    if (
        is_known_word(typed)
        or typed.title() in load_lemma_table()
        or typed in UNIT_BY_SPELLING
        or _is_numeral(typed)
    ):
        return None
    matches = process.extract(
        typed,
        sorted({*expected, *known}),  # the result must not depend on the iteration order of a set
        scorer=OSA.distance,
        score_cutoff=_MAX_EDIT_DISTANCE,
        limit=_MAX_CANDIDATES,
    )
    candidates = []
    for word, _, _ in matches:
        if word.isalpha():
            bonus = _EXPECTED_WORD_BONUS if word in expected else 0
            candidates.append((_compute_edit_cost(typed, word) - bonus, word))
    if not candidates:
        return None
    cost, correction = min(candidates)
    if cost > _get_max_cost(max(len(correction), len(typed))):
        return None
    if _is_numeral(correction) or are_different_names(typed, correction):
        return None
    has_closer_word = any(
        cost > _compute_edit_cost(typed, neighbor) + _DICTIONARY_COST_MARGIN
        for neighbor in _find_dictionary_neighbors(typed)
        if lemmatize(neighbor) != lemmatize(correction)
    )
    return None if has_closer_word else correction


def _split_joined_words(typed: str, expected: Collection[str]) -> str | None:
    """Return the non-word `typed` as two `expected` words, such as "ice cream" for "icecream", or None."""
    if is_known_word(typed) or _is_numeral(typed):
        return None
    for index in range(1, len(typed)):
        if typed[:index] in expected and typed[index:] in expected:
            return f"{typed[:index]} {typed[index:]}"
    return None


def _get_max_cost(word_length: int) -> float:
    """Return the highest edit cost that is accepted for a word of `word_length` letters."""
    for max_length, max_cost in _MAX_COST_BY_WORD_LENGTH:
        if word_length <= max_length:
            return max_cost
    return _MAX_LONG_WORD_COST


def _compute_edit_cost(typed: str, word: str) -> float:
    """Return the edit distance of `typed` from `word`, weighted by typo type and phonetic similarity."""
    cost: float = OSA.distance(typed, word)
    if sorted(typed) == sorted(word) or _collapse_repeated_letters(typed) == _collapse_repeated_letters(word):
        cost = min(cost, _MULTIPLE_TYPO_COST if cost > 1 else _SINGLE_TYPO_COST)
    if metaphone(typed) == metaphone(word):
        return cost * _METAPHONE_COST_FACTOR
    if soundex(typed) == soundex(word):
        return cost * _SOUNDEX_COST_FACTOR
    if typed[0] != word[0]:
        return cost + _FIRST_LETTER_PENALTY
    return cost


def _collapse_repeated_letters(word: str) -> str:
    return re.sub(r"(.)\1+", r"\1", word)


def _is_numeral(word: str) -> bool:
    return parse_roman_numeral(word) is not None


def _get_american_spelling(word: str) -> str:
    singular = word.removesuffix("s")
    if singular in AMERICAN_SPELLING_OVERRIDES:
        return AMERICAN_SPELLING_OVERRIDES[singular] + word[len(singular) :]
    return str(get_american_spelling(word))


@lru_cache(maxsize=4096)
def _find_dictionary_neighbors(typed: str) -> list[str]:
    """Return the dictionary words within one edit of `typed`."""
    matches = process.extract(
        typed, _load_dictionary_words(), scorer=OSA.distance, score_cutoff=1, limit=_MAX_DICTIONARY_NEIGHBORS
    )
    return [word for word, _, _ in matches]


@cache
def _load_dictionary_words() -> list[str]:
    return sorted(
        word for word in {*load_lemma_table(), *FUNCTION_WORDS} if word.isalpha() and word.islower()
    )
