"""Detection of verse, its lines and its rhymes."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from tutor_cli.generation.sentence_form import can_be_noun
from tutor_cli.text.lexicon import FUNCTION_WORDS
from tutor_cli.text.tokenization import SURFACE_WORD

_MIN_LINES = 4
_MAX_LINE_WORDS = 14
_MIN_RUN_ON_LINE_WORDS = 3  # a shorter line is usually a list item or a heading
_SHORT_LINE_THRESHOLD = 0.7  # these three are fractions of the lines
_RUN_ON_LINE_THRESHOLD = 0.3
_RHYMING_LINE_THRESHOLD = 0.14
_MIN_RHYMES = 3
_RHYME_WINDOW_LINES = 2
# A capitalized word inside a sentence, which remains of a line break if a stanza is joined into one line.
_CAPITALIZED_WORD = re.compile(r"(?<=[\w,;:—])[ ](?=(?P<word>[A-Z][a-z]*)\b(?![ ](?!I\b)[A-Z]))")
_SENTENCE_END = re.compile(r"""[.!?…]["”’')]*$""")
_RIME = re.compile(r"[aeiouy]+[^aeiouy]+e?$ | [aeiouy]{2}$", re.VERBOSE)
# These spellings have several pronunciations, or are unstressed suffixes.
_UNRELIABLE_RIMES = re.compile(
    r"(?:ow[ns]?|ough|ear|ead|ood|oot|ove|one|ome|ere|ive|ave|ost|our|ind|ed|es|er|ers|ing|en|le|ie|as|is|ut)$"
)
_UNSTRESSED_SUFFIXES = ("ed", "en", "er", "ers", "es", "ing")
_VOWEL_GROUP = re.compile(r"[aeiouy]+")


def split_lines(text: str) -> list[str]:
    """Return the lines of `text`, including those that are marked only by a capital inside a sentence."""
    restored = _CAPITALIZED_WORD.sub(lambda match: "\n" if _starts_line(match) else " ", text)
    return [line.strip() for line in restored.splitlines() if SURFACE_WORD.search(line)]


def _starts_line(match: re.Match[str]) -> bool:
    word = match["word"].lower()
    follows_punctuation = not match.string[match.start() - 1].isalnum()
    if word == "i":
        return False
    return word in FUNCTION_WORDS or (follows_punctuation and not can_be_noun(word))


def is_verse(paragraphs: Sequence[str]) -> bool:
    """Return whether `paragraphs` consist of short lines that often rhyme or end inside a sentence."""
    lines = [line for paragraph in paragraphs for line in split_lines(paragraph)]
    if len(lines) < _MIN_LINES:
        return False
    short_count = sum(len(line.split()) <= _MAX_LINE_WORDS for line in lines)
    if short_count < _SHORT_LINE_THRESHOLD * len(lines):
        return False
    # Hard-wrapped prose also has lines that end inside a sentence, but the next line starts in lower case.
    run_on_count = sum(
        len(SURFACE_WORD.findall(line)) >= _MIN_RUN_ON_LINE_WORDS
        and not _SENTENCE_END.search(line)
        and next_line[0].isupper()
        for line, next_line in pairwise(lines)
    )
    if run_on_count >= _RUN_ON_LINE_THRESHOLD * len(lines):
        return True
    return len(_find_equal_rimes(lines, _get_rime)) >= max(_MIN_RHYMES, _RHYMING_LINE_THRESHOLD * len(lines))


def get_final_word(line: str) -> str:
    """Return the last word of `line`, in lower case."""
    final_word: str = SURFACE_WORD.findall(line)[-1]
    return final_word.lower()


def find_rhymes(lines: Sequence[str]) -> list[tuple[int, int]]:
    """Return the index pairs of nearby `lines` whose final words are monosyllables that rhyme by spelling."""
    return _find_equal_rimes(lines, _get_reliable_rime)


def _find_equal_rimes(lines: Sequence[str], get_rime: Callable[[str], str]) -> list[tuple[int, int]]:
    words = list(map(get_final_word, lines))
    rimes = list(map(get_rime, words))
    return [
        (first, second)
        for first in range(len(lines))
        for second in range(first + 1, min(len(lines), first + _RHYME_WINDOW_LINES + 1))
        if rimes[first] and rimes[first] == rimes[second] and words[first] != words[second]
    ]


def _get_rime(word: str) -> str:
    """Return the last vowel and coda of `word`, or "" if they are an unstressed suffix."""
    match = _RIME.search(word)
    return match[0] if match and match[0] not in _UNSTRESSED_SUFFIXES else ""


def _get_reliable_rime(word: str) -> str:
    """Return the vowel and coda of `word`, or "" unless it is a monosyllable with a regular spelling."""
    match = _RIME.search(word)
    if not match or _VOWEL_GROUP.search(word[: match.start()]) or _UNRELIABLE_RIMES.fullmatch(match[0]):
        return ""
    return match[0]
