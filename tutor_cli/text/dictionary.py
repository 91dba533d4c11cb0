"""The packaged, model-written learner's dictionary.

Each line of a data file is one sense, `headword | part of speech | meaning | example`, and the senses of a
headword are in order of frequency. `phrase_matching` describes the syntax of a headword of several words.
"""

import re
from enum import StrEnum
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from breame.spelling import get_american_spelling, get_british_spelling

from tutor_cli.text.lemmatization import load_lemma_table
from tutor_cli.text.tokenization import fold_word

DICTIONARY_DIRECTORY = Path(__file__).parent / "data" / "dictionary"


class PartOfSpeech(StrEnum):
    """The part of speech of a sense. The values are part of `study --json` and of the stored format."""

    NOUN = "noun"
    VERB = "verb"
    ADJECTIVE = "adjective"
    ADVERB = "adverb"
    OTHER = "other"


# The tags of the data files, of WordNet and, in lower case, of the lemma table.
PART_OF_SPEECH_BY_TAG = {
    "n": PartOfSpeech.NOUN,
    "noun": PartOfSpeech.NOUN,
    "v": PartOfSpeech.VERB,
    "verb": PartOfSpeech.VERB,
    "aux": PartOfSpeech.VERB,
    "adj": PartOfSpeech.ADJECTIVE,
    "adv": PartOfSpeech.ADVERB,
    "other": PartOfSpeech.OTHER,
}
# Suffixes that derive a word from an adjective and keep its meaning, with the adjective's own ending.
_ADJECTIVE_DERIVATIONS = {
    PartOfSpeech.ADVERB: (("ly", ""), ("ily", "y"), ("ly", "le"), ("ically", "ic")),
    PartOfSpeech.NOUN: (("ness", ""), ("iness", "y")),
}
_MIN_STEM_CHARACTERS = 3
_IZE_SUFFIX = re.compile(r"(?<=\w{4})iz(?=(?:e|er|ation)$)")
_ISE_SUFFIX = re.compile(r"(?<=\w{4})is(?=(?:e|er|ation)$)")


class Entry(NamedTuple):
    """One sense of a headword."""

    headword: str
    part_of_speech: PartOfSpeech
    meaning: str
    example: str


@cache
def _load_lines() -> dict[str, list[str]]:
    """Return the unparsed lines of the data files by folded headword."""
    lines_by_headword: dict[str, list[str]] = {}
    for path in sorted(DICTIONARY_DIRECTORY.glob("*.txt"), reverse=True):  # `words.txt` has the common senses
        for line in path.read_text(encoding="utf-8").splitlines():
            headword = line.partition(" | ")[0]
            key = headword.lower() if headword.isascii() else fold_word(headword)
            lines_by_headword.setdefault(key, []).append(line)
    return lines_by_headword


def list_headwords() -> list[str]:
    """Return every headword, folded."""
    return list(_load_lines())


def get_entries(headword: str) -> list[Entry]:
    """Return the senses of the folded `headword`, in its own spelling or else its British or American one."""
    lines_by_headword = _load_lines()
    spellings = (
        headword,
        get_american_spelling(headword),
        get_british_spelling(headword),
        _IZE_SUFFIX.sub("is", headword),
        _ISE_SUFFIX.sub("iz", headword),
    )
    for spelling in spellings:
        if spelling in lines_by_headword:
            rows = [line.split(" | ") for line in lines_by_headword[spelling]]
            return [Entry(word, PART_OF_SPEECH_BY_TAG[tag], *texts) for word, tag, *texts in rows]
    return []


@lru_cache(maxsize=16384)
def find_entries(word: str) -> tuple[Entry, ...]:
    """Return the senses of the folded `word`, then those of each headword that it is an inflection of."""
    entries = get_entries(word)
    for lemma, part_of_speech in _list_tagged_lemmas(word):
        entries += [entry for entry in get_entries(lemma) if entry.part_of_speech == part_of_speech]
    return tuple(dict.fromkeys(entries))


def _list_tagged_lemmas(word: str) -> list[tuple[str, PartOfSpeech]]:
    """Return the lemmas of `word` from the lemma table, or by regular suffixes if the table lacks `word`."""
    if lemmas_by_tag := load_lemma_table().get(word):
        return [
            (lemma, PART_OF_SPEECH_BY_TAG.get(tag.lower(), PartOfSpeech.OTHER))
            for tag, lemmas in lemmas_by_tag.items()
            for lemma in lemmas
        ]
    nouns = _replace_suffixes(word, (("s", ""), ("es", ""), ("ies", "y")))
    verbs = _replace_suffixes(word, (("s", ""), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e")))
    return [(noun, PartOfSpeech.NOUN) for noun in nouns] + [(verb, PartOfSpeech.VERB) for verb in verbs]


def find_derivation(word: str) -> tuple[PartOfSpeech, list[Entry]] | None:
    """Return the part of speech of `word` and the senses of the adjective that it derives from, or None."""
    for part_of_speech, suffixes in _ADJECTIVE_DERIVATIONS.items():
        for stem in _replace_suffixes(word, suffixes):
            if entries := [
                entry for entry in get_entries(stem) if entry.part_of_speech == PartOfSpeech.ADJECTIVE
            ]:
                return part_of_speech, entries
    return None


def _replace_suffixes(word: str, replacements: tuple[tuple[str, str], ...]) -> list[str]:
    """Return the result of each (suffix, ending) pair of `replacements` that applies to `word`."""
    return [
        word.removesuffix(suffix) + ending
        for suffix, ending in replacements
        if word.endswith(suffix) and len(word) - len(suffix) >= _MIN_STEM_CHARACTERS
    ]
