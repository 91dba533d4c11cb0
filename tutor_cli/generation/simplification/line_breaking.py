"""Layout of a long text with one sentence or phrase on each line."""

import re

from tutor_cli.text.lemmatization import get_parts_of_speech
from tutor_cli.text.sentence_segmentation import split_sentences

_MIN_BROKEN_WORDS = 18
_MIN_LINE_WORDS = 5
_MIN_FINAL_LINE_WORDS = 4
_GLOSS_PATTERN = re.compile(r" \(= [^)]*\)")
_PHRASE_BOUNDARY_PATTERN = re.compile(
    r"""
    (?: (?<=[,;:.!?]) [ ] | [ ] (?=(?:that|which|who|when|where|because|but|so[ ]that|while|until|if|whether)[ ]) )
    (?! [^(]* \) )  # outside brackets
    """,
    re.VERBOSE,
)


def break_lines(text: str) -> str:
    """Return `text` with a line for each sentence, and for each main phrase of a long sentence."""
    if _count_words(text) < _MIN_BROKEN_WORDS:
        return text
    return "\n".join(line for sentence in split_sentences([text]) for line in _break_sentence(sentence.text))


def _count_words(text: str) -> int:
    return len(_GLOSS_PATTERN.sub("", text).split())


def _ends_sentence(line: str) -> bool:
    """Return whether `line` ends a sentence inside a quotation, as opposed to an abbreviation such as "Mr."."""
    return line.endswith((".", "!", "?")) and line.split()[-1].islower()


def _is_incomplete_line(line: str) -> bool:
    """Return whether `line` is short, or ends between two adjectives."""
    last_word = line.split()[-1].removesuffix(",")
    parts_of_speech = get_parts_of_speech(last_word)
    is_adjective = line.endswith(",") and "adj" in parts_of_speech and "verb" not in parts_of_speech
    return _count_words(line) < _MIN_LINE_WORDS or is_adjective


def _break_sentence(sentence: str) -> list[str]:
    if _count_words(sentence) < _MIN_BROKEN_WORDS:
        return [sentence]
    lines: list[str] = []
    phrases = _PHRASE_BOUNDARY_PATTERN.split(sentence)
    for index, phrase in enumerate(phrases):
        is_short_ending = _count_words(" ".join(phrases[index:])) < _MIN_FINAL_LINE_WORDS
        if lines and not _ends_sentence(lines[-1]) and (is_short_ending or _is_incomplete_line(lines[-1])):
            lines[-1] += f" {phrase}"
        else:
            lines.append(phrase)
    return lines
