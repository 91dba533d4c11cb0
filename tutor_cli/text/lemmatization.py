"""Lemma, part-of-speech and verb form lookup in lemminflect's English dictionary."""

import gzip
import logging
import re
from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path

from tutor_cli.text.lexicon import DAYS, FUNCTION_WORDS, MONTHS
from tutor_cli.text.tokenization import get_content_tokens, is_number

logger = logging.getLogger(__name__)

_MIN_PLURAL_CHARACTERS = 4
_ORDINAL_SUFFIX = re.compile("(st|nd|rd|th)$")


def get_content_lemmas(text: str) -> list[str]:
    """Return the lemma of each content token of `text`."""
    return [lemmatize(token) for token in get_content_tokens(text)]


@cache
def load_lemma_table() -> dict[str, dict[str, tuple[str, ...]]]:
    """Return a mapping from each English word form to its lemmas by part of speech, such as "NOUN"."""
    # The data file is read directly for two reasons: spelling correction needs the list of all word forms,
    # which lemminflect's public API does not provide, and its own loader would delay the first turn.
    table_path = distribution("lemminflect").locate_file("lemminflect/resources/lemma_lu.csv.gz")
    table: dict[str, dict[str, tuple[str, ...]]] = {}
    for line in gzip.decompress(Path(str(table_path)).read_bytes()).decode().splitlines():
        form, part_of_speech, lemmas = line.split(",")
        table.setdefault(form, {})[part_of_speech.upper()] = tuple(lemmas.split("/"))
    logger.debug("Loaded %d word forms", len(table))
    return table


def is_known_word(word: str) -> bool:
    """Return whether `word` is in the dictionary, or is a function word, a day or a month."""
    return word in load_lemma_table() or word in FUNCTION_WORDS or word in DAYS or word in MONTHS


def get_parts_of_speech(word: str) -> set[str]:
    """Return the possible parts of speech of `word`, in lower case."""
    return {part_of_speech.lower() for part_of_speech in load_lemma_table().get(word.lower(), ())}


def get_lemmas(word: str) -> set[str]:
    """Return all possible lemmas of `word`. An unknown word is its own lemma."""
    return {lemma for lemmas in load_lemma_table().get(word, {}).values() for lemma in lemmas} or {word}


@lru_cache(maxsize=65536)
def lemmatize(word: str) -> str:
    """Return one canonical lemma of `word`. For an unknown word, remove an ordinal or plural suffix."""
    if word in load_lemma_table():
        return min(get_lemmas(word), key=lambda lemma: (lemma == word, len(lemma), lemma))
    if is_number(word):
        return _ORDINAL_SUFFIX.sub("", word)
    return word.removesuffix("s") if len(word) >= _MIN_PLURAL_CHARACTERS else word


@cache
def _index_verb_forms() -> dict[str, list[str]]:
    """Return a mapping from each verb lemma to its inflected forms."""
    forms_by_lemma: dict[str, list[str]] = {}
    for form, lemmas_by_part_of_speech in load_lemma_table().items():
        for lemma in lemmas_by_part_of_speech.get("VERB", ()):
            forms_by_lemma.setdefault(lemma, []).append(form)
    return forms_by_lemma


def get_verb_forms(word: str) -> set[str]:
    """Return all inflections of `word` as a verb, or an empty set if it cannot be a verb."""
    lemmas = load_lemma_table().get(word, {}).get("VERB", ())
    return {form for lemma in lemmas for form in _index_verb_forms()[lemma]}
