"""The data of the learner's dictionary and of the word levels."""

import re

import pytest

from tutor_cli.lesson_io.library import load_library
from tutor_cli.nlu.word_lookup import lookup_word
from tutor_cli.text.dictionary import (
    DICTIONARY_DIRECTORY,
    PartOfSpeech,
    find_entries,
    get_entries,
    list_headwords,
)
from tutor_cli.text.lemmatization import get_lemmas, is_known_word
from tutor_cli.text.phrase_matching import format_headword, match_phrase
from tutor_cli.text.sensitive_words import contains_profanity
from tutor_cli.text.tokenization import SURFACE_WORD
from tutor_cli.text.word_levels import get_word_level, load_word_levels
from tutor_cli.text.word_occurrence import Occurrence, split_surface_tokens

ENTRIES = [entry for headword in list_headwords() for entry in get_entries(headword)]
B1 = 3
C1 = 5


def split_meaning(meaning):
    return re.findall(r"[a-z]+", re.sub(r"'s\b", "", meaning.lower()))


@pytest.mark.parametrize(
    ("token", "expected_level"),
    [
        ("Ran", 1),
        ("children", 1),
        ("colour", 1),
        ("salaries", 4),
        ("reluctant", 4),
        ("Nadia", None),
        ("", None),
    ],
)
def test_word_level_is_that_of_the_lemma(token, expected_level):
    assert get_word_level(token) == expected_level


def test_no_sense_is_listed_twice():
    lines = [
        line for path in DICTIONARY_DIRECTORY.glob("*.txt") for line in path.read_text("utf-8").splitlines()
    ]
    assert len({entry[:3] for entry in ENTRIES}) == len(lines)


def test_every_meaning_has_only_words_from_a1_to_b1():
    compound_parts = {
        part for phrase, level in load_word_levels().items() if level <= B1 for part in phrase.split()
    }
    hard_words = {
        (entry.headword, word)
        for entry in ENTRIES
        for word in split_meaning(entry.meaning)
        if word not in compound_parts and (get_word_level(word) or C1) > B1
    }
    assert hard_words == set()


def test_no_meaning_contains_its_headword():
    def is_circular(entry):
        headword = format_headword(entry.headword).lower()
        words = split_meaning(entry.meaning)
        return f" {headword} " in f" {' '.join(words)} " or any(
            headword in get_lemmas(word) for word in words
        )

    assert list(filter(is_circular, ENTRIES)) == []


def test_sensitive_words_occur_only_in_the_entries_that_need_them():
    headwords = {
        entry.headword
        for entry in ENTRIES
        if contains_profanity(f"{entry.meaning} {entry.example}") and not contains_profanity(entry.headword)
    }
    assert headwords == {"female", "gay", "Holocaust", "male", "raunchily", "raunchy", "sexual"}


def test_every_word_from_a1_to_c1_has_an_entry():
    words = [
        word for word, level in load_word_levels().items() if level <= C1 and SURFACE_WORD.fullmatch(word)
    ]
    assert [word for word in words if lookup_word(word) is None] == []


def test_every_common_word_of_the_bundled_lessons_has_an_entry():
    words = {
        word
        for lesson in load_library(print).values()
        for word in SURFACE_WORD.findall(" ".join(lesson.paragraphs))
        if word.islower() and is_known_word(word)
    }
    assert sorted(word for word in words if lookup_word(word) is None) == []


def test_dictionary_has_500_phrasal_verbs_and_idioms():
    lines = (DICTIONARY_DIRECTORY / "phrases.txt").read_text("utf-8").splitlines()
    assert len({format_headword(line.partition(" | ")[0]) for line in lines}) >= 500


def test_every_phrase_matches_its_own_example():
    def matches_example(entry):
        tokens = split_surface_tokens(entry.example)
        return any(match_phrase(entry, Occurrence(tokens, index)) for index in range(len(tokens)))

    assert [entry for entry in ENTRIES if " " in entry.headword and not matches_example(entry)] == []


@pytest.mark.parametrize(
    ("word", "expected_headword", "expected_part_of_speech"),
    [
        ("geese", "goose", PartOfSpeech.NOUN),
        ("flung", "fling", PartOfSpeech.VERB),
        ("colours", "color", PartOfSpeech.NOUN),
        ("industrialization", "industrialisation", PartOfSpeech.NOUN),
        ("pollinators", "pollinator", PartOfSpeech.NOUN),
    ],
)
def test_entries_are_found_for_inflections_and_other_spellings(
    word, expected_headword, expected_part_of_speech
):
    assert find_entries(word)[0][:2] == (expected_headword, expected_part_of_speech)
