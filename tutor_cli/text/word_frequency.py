"""Word frequencies in children's stories, which `training.train_readability` counts."""

from functools import cache
from pathlib import Path

from tutor_cli.text.lemmatization import lemmatize
from tutor_cli.text.tokenization import fold_word

WORD_FREQUENCIES_PATH = Path(__file__).parent / "data" / "word_frequencies.tsv"


@cache
def load_word_frequencies() -> dict[str, int]:
    """Return a mapping from each lemma to the number of corpus excerpts that contain it."""
    rows = [line.split("\t") for line in WORD_FREQUENCIES_PATH.read_text(encoding="utf-8").splitlines()]
    return {lemma: int(count) for lemma, count in rows}


def get_word_frequency(word: str) -> int:
    """Return the number of corpus excerpts that contain the lemma of `word`, or 0 if it is not listed."""
    return load_word_frequencies().get(lemmatize(fold_word(word)), 0)
