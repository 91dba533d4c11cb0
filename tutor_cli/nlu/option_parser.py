"""Parsing of option labels in an utterance, such as "b", "B)" or "the second one"."""

import re
from collections.abc import Sequence

from tutor_cli.domain.lesson import Question, get_option_letter
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lexicon import (
    NUMBERED_OPTION_NOUNS,
    OPTION_CONJUNCTIONS,
    OPTION_FILLER_WORDS,
    ORDINAL_OPTION_NOUNS,
)
from tutor_cli.text.normalization import normalize_text
from tutor_cli.text.tokenization import get_content_tokens, is_number, tokenize

_LABELLED_ANSWER_PATTERN = re.compile(
    r"""
    \W*(?P<label>[a-z])
    (?:\s*[).:,\]-] | \s+(?=because|cuz|coz|since|but\b|lol\b))  # punctuation, or the start of a remark
    \s*(?P<remainder>.+)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NEGATION_PATTERN = re.compile(r"\bnot\b(?! sure)")
_ABBREVIATION_PATTERN = re.compile(r"[A-Za-z]\.[A-Za-z]\.")
# A letter at either end of a clause. Elsewhere it may be an article, or short for "be" or "see".
_EMBEDDED_LABEL_PATTERN = re.compile(
    r"""
    (?<![\w'’.-])(?<!\bi[ ])(?P<final>[a-h])
      (?=\s*(?:$|[,.!;:)](?!\w))|\s+(?:because|cuz|coz|cos|since|lol|obviously|then|whatever)\b)
    | (?:^|[,.!;]\s*)(?P<initial>[b-h])(?=\s)
    """,
    re.VERBOSE,
)
_LABEL_DOUBT_PATTERN = re.compile(r"\?|\b(?:not|why|or|wrong|false|except|never|no)\b")
_ORDINAL_SUFFIXES = {1: "st", 2: "nd", 3: "rd"}
_MIN_CONCATENATED_LABELS = 3


def parse_option_labels(utterance: str, options: Sequence[str]) -> list[int]:
    """Return the indexes of the `options` that `utterance` selects, or [] if it has other content."""
    tokens = tokenize(utterance)
    index_by_ordinal = _build_ordinal_labels(len(options))
    index_by_label = {get_option_letter(index).lower(): index for index in range(len(options))}
    # If an option contains a number, a numeric label is ambiguous without a noun such as "option".
    has_numeric_option = any(
        is_number(token) or token == "last" for option in options for token in tokenize(option)
    )
    if not has_numeric_option or not ORDINAL_OPTION_NOUNS.isdisjoint(tokens):
        index_by_label |= index_by_ordinal
    if not has_numeric_option or not NUMBERED_OPTION_NOUNS.isdisjoint(tokens):
        index_by_label |= {str(index + 1): index for index in range(len(options))}

    # After an ordinal, "1" is the normalized pronoun of "the second one".
    tokens = tuple(
        token
        for index, token in enumerate(tokens)
        if not (token == "1" and index > 0 and tokens[index - 1] in index_by_ordinal)
    )
    if _NEGATION_PATTERN.search(" ".join(tokens)):
        return []
    labels = [
        token
        for token in tokens
        if token not in OPTION_FILLER_WORDS | OPTION_CONJUNCTIONS
        or (token in index_by_label and token != "i")
    ]
    if len(labels) == 1 and _is_label_concatenation(labels[0], index_by_label):
        labels = list(labels[0])
    if not set(labels) <= index_by_label.keys():
        return []
    return list(dict.fromkeys(index_by_label[label] for label in labels))


def find_embedded_label(utterance: str, question: Question, passage: PassageIndex) -> int | None:
    """Return the option that a remark such as "d obviously. im a genius" selects, or None."""
    letters = {
        match["final"] or match["initial"] for match in _EMBEDDED_LABEL_PATTERN.finditer(utterance.lower())
    }
    if len(letters) != 1 or _LABEL_DOUBT_PATTERN.search(normalize_text(utterance)):
        return None
    (letter,) = letters
    lesson_tokens = passage.vocabulary | set(tokenize(question.text_with_options))
    option_index = ord(letter) - ord("a")
    is_lesson_term = letter != "a" and letter in lesson_tokens  # as in "vitamin C"
    if option_index >= len(question.options) or is_lesson_term:
        return None
    other_options = (option for index, option in enumerate(question.options) if index != option_index)
    text = " ".join(tokenize(utterance))
    return None if any(" ".join(tokenize(option)) in text for option in other_options) else option_index


def _build_ordinal_labels(option_count: int) -> dict[str, int]:
    """Return the option index for "1st", "2nd" and so on up to `option_count`, and for "last"."""
    index_by_ordinal = {
        f"{number}{_ORDINAL_SUFFIXES.get(number, 'th')}": number - 1 for number in range(1, option_count + 1)
    }
    return index_by_ordinal | {"last": option_count - 1}


def _is_label_concatenation(token: str, index_by_label: dict[str, int]) -> bool:
    """Return whether `token` consists of single-character labels in sorted order, as in "abcd"."""
    return (
        len(token) >= _MIN_CONCATENATED_LABELS
        and set(token) <= index_by_label.keys()
        and list(token) == sorted(token)
    )


def split_option_label(utterance: str, options: Sequence[str]) -> tuple[int, str] | None:
    """Return the option index and the remaining text if `utterance` starts with a label, else None.

    Examples are "B) three buns", "c because it rained" and "b three buns".
    """
    match = _LABELLED_ANSWER_PATTERN.fullmatch(utterance)
    if match:
        label, remainder = match.group("label", "remainder")
    else:
        label, _, remainder = utterance.partition(" ")
    if len(label) != 1 or not label.isascii() or not remainder or _ABBREVIATION_PATTERN.match(utterance):
        return None
    option_index = ord(label.lower()) - ord("a")
    if not 0 <= option_index < len(options):
        return None
    is_article = (
        option_index == 0 and not match and get_content_tokens(remainder) != get_content_tokens(options[0])
    )
    return None if is_article else (option_index, remainder)
