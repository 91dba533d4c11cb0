"""Selection of the hard words of a text, and insertion of their meanings."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tutor_cli.nlu.backend import NluBackend
from tutor_cli.nlu.word_lookup import Glossary, LookupSource, lookup_word
from tutor_cli.text.dictionary import PartOfSpeech
from tutor_cli.text.lexical_overlap import contains_lemma, has_same_lemma
from tutor_cli.text.lexicon import FUNCTION_WORDS
from tutor_cli.text.tokenization import SURFACE_WORD, fold_word, tokenize
from tutor_cli.text.word_frequency import get_word_frequency
from tutor_cli.text.word_levels import LEVEL_NAMES, get_word_level

MIN_HARD_LEVEL = LEVEL_NAMES.index("B1") + 1
_UNLISTED_LEVEL = len(LEVEL_NAMES)
_MAX_CANDIDATE_WORDS = 12
_MAX_MEANING_WORDS = 14
_MAX_GLOSSED_FREQUENCY = 110


@dataclass(frozen=True)
class Gloss:
    """A word or phrase as a text has it, and its meaning there."""

    phrase: str
    meaning: str


def list_hard_words(text: str) -> list[str]:
    """Return the distinct words of `text` from `MIN_HARD_LEVEL` up, hardest first, without names."""
    words = dict.fromkeys(word for word in SURFACE_WORD.findall(text) if word.isalpha() and word.islower())
    levels = {word: get_word_level(word) or _UNLISTED_LEVEL for word in words if word not in FUNCTION_WORDS}
    hard_words = [word for word, level in levels.items() if level >= MIN_HARD_LEVEL]
    return sorted(hard_words, key=lambda word: (-levels[word], get_word_frequency(word)))


def _is_easy_meaning(meaning: str, word: str) -> bool:
    """Return whether `meaning` is short, and has neither a form of `word` nor a word above `MIN_HARD_LEVEL`."""
    tokens = tokenize(meaning)
    return len(tokens) <= _MAX_MEANING_WORDS and not any(
        has_same_lemma(word, token) or (get_word_level(token) or _UNLISTED_LEVEL) > MIN_HARD_LEVEL
        for token in tokens
    )


def iter_glosses(
    text: str, context: str, glossary: Glossary, backend: NluBackend, is_protected: Callable[[str], bool]
) -> Iterator[Gloss]:
    """Yield a gloss for each hard word of `text` that `context` also has, hardest first.

    `context` is the original wording, which selects the sense. A word is omitted if two senses are close,
    if only WordNet has it, if children's stories use it often, or if its meaning is no easier than the word.
    """
    original_words = set(map(fold_word, SURFACE_WORD.findall(context)))
    glossed_words: set[str] = set()
    for word in list_hard_words(text)[:_MAX_CANDIDATE_WORDS]:
        if fold_word(word) not in original_words or contains_lemma(glossed_words, word) or is_protected(word):
            continue
        if get_word_frequency(word) > _MAX_GLOSSED_FREQUENCY:
            continue
        lookup = lookup_word(word, context, backend, glossary)
        if (
            not lookup
            or lookup.alternative
            or lookup.source == LookupSource.WORDNET
            or is_protected(lookup.word)
        ):
            continue
        if (
            lookup.part_of_speech == PartOfSpeech.NOUN
            and lookup.entry.part_of_speech == PartOfSpeech.ADJECTIVE
        ):
            continue  # the meaning of "loud" cannot replace "loudness"
        meaning = lookup.entry.meaning.partition("; ")[0]
        is_derived_adverb = lookup.part_of_speech == PartOfSpeech.ADVERB != lookup.entry.part_of_speech
        if _is_easy_meaning(meaning, word) or lookup.source == LookupSource.GLOSSARY:
            glossed_words.update(lookup.word.split())
            yield Gloss(lookup.word, f"in a way that is {meaning}" if is_derived_adverb else meaning)


def insert_gloss(text: str, gloss: Gloss) -> str:
    """Return `text` with the meaning in brackets after the first occurrence that is outside brackets."""
    pattern = rf"(?<![\w-]){re.escape(gloss.phrase)}(?![\w'’-])(?![^(]*\))"
    return re.sub(
        pattern, lambda match: f"{match[0]} (= {gloss.meaning})", text, count=1, flags=re.IGNORECASE
    )
