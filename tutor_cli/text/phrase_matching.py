"""Matching of the dictionary's phrasal verbs, idioms and compounds to the words of a sentence.

The first word of a verb phrase and the last word of a noun phrase may be inflected. A headword may have slots:

    your, someone's            a possessive: "dragged his feet"
    yourself                   a reflexive pronoun
    someone, something         a noun phrase; at the end of the headword, "someone" must be a person
    (someone), (something)     an object before or after the particle: "gave it up", "gave up the race"
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from tutor_cli.text.dictionary import Entry, PartOfSpeech, find_entries, get_entries, list_headwords
from tutor_cli.text.lemmatization import get_lemmas, get_parts_of_speech
from tutor_cli.text.lexicon import (
    ARTICLES,
    DETERMINERS,
    FAMILY_WORDS,
    FUNCTION_WORDS,
    OBJECT_PRONOUNS,
    PERSONAL_OBJECT_PRONOUNS,
    POSSESSIVE_DETERMINERS,
    PREPOSITIONS,
    VERB_PARTICLES,
)
from tutor_cli.text.tokenization import fold_word
from tutor_cli.text.word_occurrence import Occurrence

_POSSESSIVE_SLOTS = frozenset({"your", "someone's"})
_OBJECT_SLOTS = frozenset({"someone", "something"})
_MOVABLE_SLOTS = frozenset({"(someone)", "(something)"})
_SLOTS = _POSSESSIVE_SLOTS | _OBJECT_SLOTS | _MOVABLE_SLOTS | {"yourself"}
_MAX_NOUN_PHRASE_TOKENS = 4
_PERSON_MEANING = re.compile(r"someone\b|(?:an?|the) (?:\w+ )?(?:person|man|woman|child|boy|girl)\b")


@dataclass(frozen=True)
class PhraseMatch:
    """A match of `entry` to the tokens from `start` to `end`, whose fixed words are at `word_indexes`."""

    entry: Entry
    start: int
    end: int
    word_indexes: tuple[int, ...]


def format_headword(headword: str) -> str:
    """Return `headword` without its movable object."""
    return " ".join(element for element in headword.split() if element not in _MOVABLE_SLOTS)


def find_phrases(occurrence: Occurrence) -> list[PhraseMatch]:
    """Return the dictionary's longest phrases that have `occurrence` as a fixed word, one match to a sense."""
    matches = [
        match
        for entry in _list_candidate_entries(occurrence.word)
        if (match := match_phrase(entry, occurrence))
    ]
    max_word_count = max((len(match.word_indexes) for match in matches), default=0)
    return [match for match in matches if len(match.word_indexes) == max_word_count]


def find_phrase_entries(occurrence: Occurrence) -> list[Entry]:
    """Return the senses of the phrase that the whole of `occurrence.tokens` names, with or without objects."""
    tokens = occurrence.tokens
    return [
        entry
        for entry in _list_candidate_entries(occurrence.word)
        for end, _ in _match_elements(_split_elements(entry), entry, tokens, 0)
        if end == len(tokens) or set(tokens[end:]) <= OBJECT_PRONOUNS
    ]


def match_phrase(entry: Entry, occurrence: Occurrence) -> PhraseMatch | None:
    """Return the match of the headword of `entry` that has `occurrence` as a fixed word, or None."""
    elements = _split_elements(entry)
    first_start = max(0, occurrence.index - len(elements) - _MAX_NOUN_PHRASE_TOKENS)
    for start in range(first_start, occurrence.index + 1):
        for end, word_indexes in _match_elements(elements, entry, occurrence.tokens, start):
            match = PhraseMatch(entry, start, end, word_indexes)
            if occurrence.index in word_indexes and _fits_syntax(match, occurrence):
                return match
    return None


@cache
def _index_phrases() -> dict[str, list[str]]:
    """Return the headwords of several words by each of their fixed words."""
    headwords_by_word: dict[str, list[str]] = {}
    for headword in list_headwords():
        if " " in headword:
            for word in set(headword.split()) - _SLOTS:
                headwords_by_word.setdefault(word, []).append(headword)
    return headwords_by_word


def _list_candidate_entries(word: str) -> list[Entry]:
    """Return the senses of the phrases that contain `word` or one of its lemmas."""
    forms = sorted({word, f"{word}'s", word.removesuffix("s"), *get_lemmas(word)})
    headwords = dict.fromkeys(headword for form in forms for headword in _index_phrases().get(form, ()))
    return [entry for headword in headwords for entry in get_entries(headword)]


def _split_elements(entry: Entry) -> list[str]:
    """Return the words and slots of the headword of `entry`, without a final object."""
    elements = fold_word(entry.headword).split()
    return elements[:-1] if elements[-1] in _OBJECT_SLOTS else elements


def _match_elements(
    elements: Sequence[str], entry: Entry, tokens: Sequence[str], index: int, element_index: int = 0
) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Yield the end and fixed-word indexes of each match of `elements[element_index:]` to `tokens[index:]`."""
    if element_index == len(elements):
        yield index, ()
        return
    element = elements[element_index]
    if element in _SLOTS:
        lengths = [
            length
            for length in range(min(_MAX_NOUN_PHRASE_TOKENS, len(tokens) - index) + 1)
            if _fills_slot(element, tokens[index : index + length])
        ]
        for length in lengths:
            yield from _match_elements(elements, entry, tokens, index + length, element_index + 1)
        return
    if index == len(tokens):
        return
    forms = {tokens[index]}
    if entry.part_of_speech == PartOfSpeech.VERB and element_index == 0:
        forms |= get_lemmas(tokens[index])
    if entry.part_of_speech == PartOfSpeech.NOUN and element_index == len(elements) - 1:
        forms |= {tokens[index].removesuffix("s"), *get_lemmas(tokens[index])}
    if element in forms:
        for end, word_indexes in _match_elements(elements, entry, tokens, index + 1, element_index + 1):
            yield end, (index, *word_indexes)


def _fills_slot(slot: str, tokens: Sequence[str]) -> bool:
    """Return whether `tokens`, which may be empty, can take the place of `slot`."""
    if not tokens:
        return slot in _MOVABLE_SLOTS
    if slot == "yourself":
        return len(tokens) == 1 and tokens[0].endswith(("self", "selves"))
    if slot in _POSSESSIVE_SLOTS:
        is_determiner = len(tokens) == 1 and tokens[0] in POSSESSIVE_DETERMINERS
        return is_determiner or (tokens[-1].endswith("'s") and _is_noun_phrase(tokens))
    return _is_noun_phrase(tokens)


def _is_noun_phrase(tokens: Sequence[str]) -> bool:
    """Return whether `tokens` are an object pronoun, or content words that end in a noun or a name."""
    if len(tokens) == 1 and (tokens[0] in OBJECT_PRONOUNS or tokens[0].endswith(("self", "selves"))):
        return True
    words = tokens[1:] if tokens[0] in DETERMINERS | POSSESSIVE_DETERMINERS else tokens
    if not words or any(
        word in FUNCTION_WORDS or word in VERB_PARTICLES or not word[0].isalnum() for word in words
    ):
        return False
    parts_of_speech = get_parts_of_speech(words[-1])
    has_determiner = len(words) < len(tokens)
    if "adv" in parts_of_speech and not has_determiner:
        return False
    return not parts_of_speech or "noun" in parts_of_speech


def _fits_syntax(match: PhraseMatch, occurrence: Occurrence) -> bool:
    """Return whether the tokens around `match` agree with the objects that its headword takes."""
    if match.entry.part_of_speech != PartOfSpeech.VERB:
        return True
    tokens = occurrence.tokens
    previous_tokens = tokens[max(0, match.start - 2) : match.start]
    if previous_tokens and previous_tokens[-1] in (ARTICLES | POSSESSIVE_DETERMINERS) - {"her"}:
        return False  # a noun, as in "a break in the clouds"
    elements = fold_word(match.entry.headword).split()
    if elements[-1] == "someone":
        return _starts_with_person(occurrence.surface_tokens[match.end :])
    if elements[-1] not in PREPOSITIONS | VERB_PARTICLES:
        return True
    next_token = tokens[match.end] if match.end < len(tokens) else "."
    is_slot_empty = match.end - match.start == len(match.word_indexes)
    if is_slot_empty and not _MOVABLE_SLOTS.isdisjoint(elements):
        is_passive = any("be" in get_lemmas(token) for token in previous_tokens)
        can_start_object = next_token in DETERMINERS | POSSESSIVE_DETERMINERS | {"what", "all", "one", "many"}
        is_content_word = next_token[0].isalnum() and next_token not in FUNCTION_WORDS
        is_adverb = get_parts_of_speech(next_token) == {"adv"}
        return (
            (is_passive and not tokens[match.start].endswith("ing"))
            or can_start_object
            or (is_content_word and not is_adverb)
        )
    # Otherwise a following noun phrase makes the last word a preposition, as in "went on the bus".
    starts_noun_phrase = next_token in ARTICLES | POSSESSIVE_DETERMINERS | PERSONAL_OBJECT_PRONOUNS | {"it"}
    is_noun = next_token not in FUNCTION_WORDS and get_parts_of_speech(next_token) == {"noun"}
    return not (elements[-1] in PREPOSITIONS and (starts_noun_phrase or is_noun))


def _starts_with_person(surface_tokens: Sequence[str]) -> bool:
    """Return whether the noun phrase at the start of `surface_tokens` denotes a person."""
    for index, surface_token in enumerate(surface_tokens[:_MAX_NOUN_PHRASE_TOKENS]):
        word = fold_word(surface_token)
        if (
            word == "her"
            and len(surface_tokens) > 1
            and _is_noun_phrase([word, fold_word(surface_tokens[1])])
        ):
            continue
        if word in PERSONAL_OBJECT_PRONOUNS or word in FAMILY_WORDS - {"home"}:
            return True
        if index == 0 and surface_token[0].isupper():
            return True
        if word in DETERMINERS | POSSESSIVE_DETERMINERS:
            continue
        if word in FUNCTION_WORDS or not word[0].isalnum():
            return False
        if any(_PERSON_MEANING.match(entry.meaning) for entry in find_entries(word)[:1]):
            return True
    return False
