"""Estimation of the reading level of a passage, which is the same with and without the models."""

import re
import tomllib
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from math import sumprod
from pathlib import Path
from statistics import fmean

from tutor_cli.domain.level import MIN_LEVEL
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.nlu.readability_features import (
    ReadabilityFeatures,
    compute_word_features,
    count_sentence_units,
    count_words,
    extract_readability_features,
)

READABILITY_MODEL_PATH = Path(__file__).with_name("readability.toml")

_SILENT_SUFFIX_PATTERN = re.compile(
    r"""
    (?<=[^aeiouyl])e$  # "make", but not "table"
    | (?<=[^aeiouytd])ed$  # "jumped", but not "waited"
    | (?<=[^aeiouycgsxzh])es$  # "makes", but not "boxes"
    """,
    re.VERBOSE,
)
_VOWEL_GROUP_PATTERN = re.compile(r"[aeiouy]+")


class VocabularyDifficulty(StrEnum):
    """The difficulty of the words of a passage, regardless of its sentences."""

    EASY = "easy"
    MEDIUM = "medium"
    HARD = "hard"


@dataclass(frozen=True)
class Readability:
    """The reading level of a passage. The field names are keys of `check --json`."""

    level: int  # 1 to 3
    score: float  # higher is harder
    flesch_kincaid: float


@dataclass(frozen=True)
class ReadabilityModel:
    """A linear formula over `ReadabilityFeatures`, which `training.train_readability` writes.

    Attributes:
        means: The value that is subtracted from each feature.
        coefficients: The factor of each centred feature.
        level_thresholds: The lowest scores of levels 2 and 3.
        vocabulary_thresholds: The lowest vocabulary scores of `MEDIUM` and `HARD`.
    """

    means: list[float]
    coefficients: list[float]
    level_thresholds: list[float]
    vocabulary_thresholds: list[float]

    def score_features(self, features: ReadabilityFeatures) -> float:
        """Return the difficulty score for `features`."""
        return sumprod(self.coefficients, features) - sumprod(self.coefficients, self.means)

    def score_vocabulary(self, word_level: float, word_rarity: float) -> float:
        """Return the score of a passage with these word features and sentences of the mean length."""
        mean_features = ReadabilityFeatures(*self.means)
        return self.score_features(mean_features._replace(word_level=word_level, word_rarity=word_rarity))


@cache
def load_readability_model() -> ReadabilityModel:
    """Return the model in `READABILITY_MODEL_PATH`."""
    return ReadabilityModel(**tomllib.loads(READABILITY_MODEL_PATH.read_text(encoding="utf-8")))


def estimate_readability(passage: PassageIndex) -> Readability:
    """Return the reading level of `passage`."""
    model = load_readability_model()
    word_counts = count_words(passage.paragraphs)
    score = model.score_features(extract_readability_features(word_counts, passage.sentences))
    level = MIN_LEVEL + bisect_right(model.level_thresholds, score)
    grade = _compute_flesch_kincaid(word_counts, count_sentence_units(passage.sentences))
    return Readability(level, round(score, 2), round(grade, 1))


def estimate_vocabulary_difficulty(paragraphs: Iterable[str]) -> VocabularyDifficulty:
    """Return the difficulty of the words of `paragraphs`."""
    model = load_readability_model()
    score = model.score_vocabulary(*compute_word_features(count_words(paragraphs)))
    return list(VocabularyDifficulty)[bisect_right(model.vocabulary_thresholds, score)]


def _compute_flesch_kincaid(word_counts: Counter[str], sentence_count: int) -> float:
    """Return the Flesch-Kincaid grade level of `sentence_count` sentences that have `word_counts`."""
    syllables_per_word = fmean(map(_count_syllables, word_counts), list(word_counts.values()))
    return 0.39 * word_counts.total() / sentence_count + 11.8 * syllables_per_word - 15.59


def _count_syllables(word: str) -> int:
    """Return the number of vowel groups in `word`, excluding a silent suffix. The minimum is 1."""
    pronounced_part = _SILENT_SUFFIX_PATTERN.sub("", word.lower())
    return max(1, len(_VOWEL_GROUP_PATTERN.findall(pronounced_part)))
