"""CEFR levels of English words, from the CEFR-J and Octanove lists that NOTICE credits."""

from functools import cache
from pathlib import Path

from tutor_cli.text.lemmatization import get_lemmas
from tutor_cli.text.tokenization import fold_word

LEVEL_NAMES = ("A1", "A2", "B1", "B2", "C1", "C2")
WORD_LEVELS_PATH = Path(__file__).parent / "data" / "word_levels.tsv"


@cache
def load_word_levels() -> dict[str, int]:
    """Return a mapping from each listed word or phrase, in lower case, to its level from 1 to 6."""
    rows = [line.split("\t") for line in WORD_LEVELS_PATH.read_text(encoding="utf-8").splitlines()]
    return {word: LEVEL_NAMES.index(level_name) + 1 for word, level_name in rows}


def get_word_level(token: str) -> int | None:
    """Return the lowest level of `token` and its lemmas, from 1 (A1) to 6 (C2), or None if none is listed.

    Names, numerals and rare words are not listed.
    """
    word = fold_word(token)
    levels = load_word_levels()
    return min((levels[form] for form in {word, *get_lemmas(word)} if form in levels), default=None)
