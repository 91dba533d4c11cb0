"""The word and sentence statistics from which the reading level is estimated. No model is used."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import ceil, log
from statistics import fmean
from typing import NamedTuple

from breame.spelling import get_american_spelling

from tutor_cli.text.lexicon import FUNCTION_WORDS
from tutor_cli.text.sentence_segmentation import Sentence
from tutor_cli.text.tokenization import fold_word
from tutor_cli.text.word_frequency import get_word_frequency
from tutor_cli.text.word_levels import get_word_level

# The C1 and C2 lists are short, so they are not distinguished from each other or from unlisted words.
MAX_WORD_LEVEL = 5
_PLACEHOLDER_WORD = "a"  # keeps the means defined for a passage without words
_VERSE_LINE_WORDS = 8  # the assumed line length of text that has neither punctuation nor line breaks
_WORD_PATTERN = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")  # a hyphen separates words; a numeral is not one
_SENTENCE_PUNCTUATION_PATTERN = re.compile(r"[.!?…]")
_CAPITALIZED_WORD_PATTERN = re.compile(r"(?<=[a-z,;] )(?:A|[A-Z][a-z]+)\b")


class ReadabilityFeatures(NamedTuple):
    """The means over a passage. A higher value is harder."""

    word_level: float  # from 1 (A1) to `MAX_WORD_LEVEL`
    word_rarity: float  # the negative logarithm of the frequency in children's stories
    sentence_length: float  # the logarithm of the words per sentence or verse line


def split_words(text: str) -> list[str]:
    """Return the words of `text`, unnormalized, with their contraction and possessive suffixes."""
    return _WORD_PATTERN.findall(text)


def strip_clitic(word: str) -> str:
    """Return `word` folded and without a suffix after an apostrophe. A negated auxiliary becomes "not"."""
    folded_word = fold_word(word)
    return "not" if folded_word.endswith("n't") else folded_word.partition("'")[0]


def count_words(paragraphs: Iterable[str]) -> Counter[str]:
    """Return the number of occurrences of each word of `paragraphs`. The result is never empty."""
    return Counter(split_words("\n".join(paragraphs)) or [_PLACEHOLDER_WORD])


def get_capped_word_level(word: str) -> int:
    """Return the CEFR level of the folded `word`: 1 for a function word, `MAX_WORD_LEVEL` if it is unlisted."""
    if word in FUNCTION_WORDS:
        return 1
    level = get_word_level(word) or get_word_level(get_american_spelling(word))
    return min(level or MAX_WORD_LEVEL, MAX_WORD_LEVEL)


def compute_word_features(word_counts: Counter[str]) -> tuple[float, float]:
    """Return the mean level and the mean rarity of the words in `word_counts`.

    An unlisted name counts once, however often it occurs: a reader has to learn it only once.
    """
    levels = []
    rarities = []
    weights = []
    for word, count in word_counts.items():
        level, rarity = _score_word(word)
        is_name = word[0].isupper() and level == MAX_WORD_LEVEL
        levels.append(level)
        rarities.append(rarity)
        weights.append(1 if is_name else count)
    return fmean(levels, weights), fmean(rarities, weights)


def extract_readability_features(
    word_counts: Counter[str], sentences: Sequence[Sentence]
) -> ReadabilityFeatures:
    """Return the features of a passage that has `word_counts` and `sentences`."""
    words_per_sentence = word_counts.total() / count_sentence_units(sentences)
    return ReadabilityFeatures(*compute_word_features(word_counts), log(words_per_sentence))


def count_sentence_units(sentences: Sequence[Sentence]) -> int:
    """Return the number of `sentences`, counting each line of verse as one. The minimum is 1."""
    punctuated_paragraphs = {
        sentence.paragraph for sentence in sentences if _SENTENCE_PUNCTUATION_PATTERN.search(sentence.text)
    }
    unit_count = 0
    for sentence in sentences:
        line_count = sum(map(_count_joined_lines, filter(str.strip, sentence.text.splitlines())))
        if sentence.paragraph not in punctuated_paragraphs:
            line_count = max(line_count, ceil(len(sentence.text.split()) / _VERSE_LINE_WORDS))
        unit_count += line_count
    return max(unit_count, 1)


def _count_joined_lines(text: str) -> int:
    """Return the number of verse lines in `text`, where a capitalized function word marks a lost line break."""
    return 1 + sum(word.lower() in FUNCTION_WORDS for word in _CAPITALIZED_WORD_PATTERN.findall(text))


@lru_cache(maxsize=65536)
def _score_word(word: str) -> tuple[int, float]:
    """Return the level and the rarity of the unnormalized `word`."""
    stem = strip_clitic(word)
    return get_capped_word_level(stem), -log(1 + get_word_frequency(stem))
