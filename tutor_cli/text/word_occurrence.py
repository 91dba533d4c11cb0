"""The position of a word among the words and punctuation marks of a sentence."""

import re
from dataclasses import dataclass
from functools import cached_property

from tutor_cli.text.dictionary import Entry, find_entries
from tutor_cli.text.lemmatization import get_lemmas
from tutor_cli.text.tokenization import SURFACE_WORD, fold_word

_SURFACE_TOKEN = re.compile(rf"{SURFACE_WORD.pattern}|[^\w\s]")


@dataclass(frozen=True)
class Occurrence:
    """The token at `index` of `surface_tokens`, which are the words and punctuation marks of a sentence."""

    surface_tokens: tuple[str, ...]
    index: int

    @cached_property
    def tokens(self) -> tuple[str, ...]:
        """`surface_tokens`, folded."""
        return tuple(map(fold_word, self.surface_tokens))

    @property
    def word(self) -> str:
        """The folded token at `index`, without a possessive suffix."""
        return self.tokens[self.index].removesuffix("'s")

    def get_neighbor(self, offset: int) -> str:
        """Return the folded token at `index + offset`, or "" outside the sentence."""
        index = self.index + offset
        return self.tokens[index] if 0 <= index < len(self.tokens) else ""


def split_surface_tokens(text: str) -> tuple[str, ...]:
    """Return the words and punctuation marks of `text`, unnormalized."""
    return tuple(_SURFACE_TOKEN.findall(text))


def count_occurrences(word: str, text: str) -> int:
    """Return the number of occurrences of `word` in `text`, ignoring case and possessive suffixes."""
    words = [fold_word(token).removesuffix("'s") for token in split_surface_tokens(text)]
    return words.count(fold_word(word).removesuffix("'s"))


def find_occurrences(word: str, sentence: str) -> list[Occurrence]:
    """Return the occurrences in `sentence` of the folded `word`, or if it has none, of its inflections."""
    surface_tokens = split_surface_tokens(sentence)
    words = [fold_word(token).removesuffix("'s") for token in surface_tokens]
    word = word.removesuffix("'s")
    indexes = [index for index, other_word in enumerate(words) if other_word == word]
    if not indexes:
        indexes = [index for index, other_word in enumerate(words) if word in get_lemmas(other_word)]
    return [Occurrence(surface_tokens, index) for index in indexes]


def find_example_occurrence(entry: Entry) -> Occurrence | None:
    """Return the occurrence of the first word of the headword of `entry` in its example, or None."""
    first_word = fold_word(entry.headword).split()[0]
    if occurrences := find_occurrences(first_word, entry.example):
        return occurrences[0]
    surface_tokens = split_surface_tokens(entry.example)
    for index, token in enumerate(surface_tokens):
        if entry in find_entries(
            fold_word(token)
        ):  # another spelling, or an inflection outside the lemma table
            return Occurrence(surface_tokens, index)
    return None
