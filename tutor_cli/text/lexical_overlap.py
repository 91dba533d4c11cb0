"""Lexical overlap between texts, by lemma or by prefix."""

from collections.abc import Collection, Sequence

from rapidfuzz.distance import Prefix

from tutor_cli.text.lemmatization import get_content_lemmas, get_lemmas, lemmatize
from tutor_cli.text.tokenization import get_content_tokens, is_number, tokenize

_MIN_PREFIX_CHARACTERS = 4
_MAX_SUFFIX_CHARACTERS = 2  # of the shorter word


def has_same_lemma(first_word: str, second_word: str) -> bool:
    """Return whether `first_word` and `second_word` are equal or are inflections of one lemma."""
    if lemmatize(first_word) == lemmatize(second_word):
        return True
    return not get_lemmas(first_word).isdisjoint(get_lemmas(second_word))


def has_same_prefix(first_word: str, second_word: str) -> bool:
    """Return whether `first_word` and `second_word` share a lemma or a long prefix.

    This matches "assemble" to "assembly" but also "plane" to "planet", so it must not decide a verdict alone.
    """
    if has_same_lemma(first_word, second_word):
        return True
    shorter_length = min(len(first_word), len(second_word))
    required_length = max(_MIN_PREFIX_CHARACTERS, shorter_length - _MAX_SUFFIX_CHARACTERS)
    return Prefix.similarity(first_word, second_word) >= required_length and not is_number(first_word)


def contains_lemma(tokens: Collection[str], word: str) -> bool:
    """Return whether one of `tokens` has the same lemma as `word`."""
    return any(has_same_lemma(word, token) for token in tokens)


def compute_recall(reference: Sequence[str], tokens: Collection[str]) -> float:
    """Return the fraction of `reference` tokens whose lemma is in `tokens`; 0 if `reference` is empty."""
    if not reference:
        return 0.0
    return sum(contains_lemma(tokens, word) for word in reference) / len(reference)


def compute_prefix_recall(reference: Sequence[str], tokens: Collection[str]) -> float:
    """Return the fraction of `reference` tokens that match one of `tokens` by `has_same_prefix`."""
    if not reference:
        return 0.0
    match_count = sum(any(has_same_prefix(word, token) for token in tokens) for word in reference)
    return match_count / len(reference)


def get_novel_tokens(text: str, question: str) -> list[str]:
    """Return the distinct content tokens of `text` whose lemmas are not in `question`."""
    question_lemmas = set(get_content_lemmas(question))
    novel_tokens = (token for token in get_content_tokens(text) if lemmatize(token) not in question_lemmas)
    return list(dict.fromkeys(novel_tokens))


def get_discriminative_tokens(key: str, question: str) -> list[str]:
    """Return the tokens of `key` that are novel to `question`, or else its content tokens, or else all."""
    return get_novel_tokens(key, question) or get_content_tokens(key) or list(tokenize(key))
