"""Resolution of a multiple-choice answer, given by letter or by text, to its options."""

import re
from collections.abc import Sequence

from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.key_syntax import parse_literal
from tutor_cli.domain.lesson import get_option_letter
from tutor_cli.domain.truth_options import index_truth_options, parse_truth_option
from tutor_cli.errors import LessonParseError

_MAX_QUOTED_CHARACTERS = 60
_LETTER_DECORATION = re.compile(r"[().]|^option ")
_LETTER_SEPARATOR = re.compile(r"\s*(?:/|\bor\b)\s*")
_LIST_SEPARATOR = re.compile(r"(?:[\s,;&+/>→–—-]|\band\b|\bthen\b)+")
_ANNOTATED_LETTER = re.compile(
    r"""
    \(? (?P<letter>[a-z])
    (?: [.):,]+ | \s* [(\[–—-] | \s (?=.*\S) )  # the separator
    \s* (?P<annotation>.+?) [)\]]?
    """,
    re.VERBOSE,
)


def resolve_options(answer: str, options: tuple[str, ...], *, prefer_letter: bool) -> list[str]:
    """Return the `options` that `answer` denotes. Raise LessonParseError if it denotes none.

    If `prefer_letter` is true, "B" denotes the second option even if the text of another option is "B".
    """
    if answer not in options and (literal := parse_literal(answer)) in options:
        return [literal]
    option_by_letter = {get_option_letter(index).lower(): option for index, option in enumerate(options)}
    letter_matches = _match_letters(answer, option_by_letter)
    text_matches = _match_text(answer, options)
    annotated_matches = _match_annotated_letter(answer, option_by_letter)
    if prefer_letter:
        matches = letter_matches or text_matches or annotated_matches
    else:
        matches = text_matches or letter_matches or annotated_matches
    matches = matches or _match_truth_option(answer, options)
    if not matches:
        raise LessonParseError(
            f"has the answer '{answer[:_MAX_QUOTED_CHARACTERS]}', which is not one of its options"
        )
    return matches


def resolve_option_list(
    answers: Sequence[str], options: tuple[str, ...], mode: AnswerMode, *, prefer_letter: bool
) -> list[str]:
    """Return the `options` that `answers` list, in their order. An answer may have several letters.

    Raise LessonParseError if `mode` is `ORDER` and the result is neither empty nor a permutation of `options`.
    """
    option_by_letter = {get_option_letter(index).lower(): option for index, option in enumerate(options)}
    key = []
    for answer in answers:
        letters = _LIST_SEPARATOR.split(_LETTER_DECORATION.sub("", _normalize_option(answer)))
        is_letter_list = len(letters) > 1 and set(letters) <= option_by_letter.keys()
        if is_letter_list and (prefer_letter or answer not in options):
            key += [option_by_letter[letter] for letter in letters]
        else:
            key += resolve_options(answer, options, prefer_letter=prefer_letter)
    if mode == AnswerMode.ORDER and key and sorted(key) != sorted(options):
        raise LessonParseError(f"needs each of its {len(options)} options exactly once in its order")
    return key


def _match_truth_option(answer: str, options: tuple[str, ...]) -> list[str]:
    """Return the option of a true/false/not given question that an `answer` such as "NG" abbreviates."""
    index = index_truth_options(options).get(parse_truth_option(answer) or "")
    return [] if index is None else [options[index]]


def _normalize_option(text: str) -> str:
    return text.casefold().strip(" .")


def _match_text(answer: str, options: tuple[str, ...]) -> list[str]:
    """Return the `options` that equal `answer` exactly, or else after normalization."""
    exact_matches = [option for option in options if option == answer]
    normalized = _normalize_option(answer)
    return exact_matches or [option for option in options if _normalize_option(option) == normalized]


def _match_letters(answer: str, option_by_letter: dict[str, str]) -> list[str]:
    """Return the options for an `answer` that consists only of letters, such as "(b)" or "A or C"."""
    letters = _LETTER_SEPARATOR.split(_LETTER_DECORATION.sub("", _normalize_option(answer)))
    if not set(letters) <= option_by_letter.keys():
        return []
    return [option_by_letter[letter] for letter in letters]


def _match_annotated_letter(answer: str, option_by_letter: dict[str, str]) -> list[str]:
    """Return the option for an `answer` such as "B) three buns" or "B - see paragraph 2", if unambiguous."""
    match = _ANNOTATED_LETTER.fullmatch(_normalize_option(answer))
    if match is None or match["letter"] not in option_by_letter:
        return []
    option = option_by_letter[match["letter"]]
    annotation = _normalize_option(match["annotation"])
    if annotation == _normalize_option(option):
        return [option]
    may_be_word = answer[1] == " " and answer[2] not in "([–—-"  # the article in "a red hat"
    names_other_option = annotation in map(_normalize_option, option_by_letter.values())
    return [] if may_be_word or names_other_option else [option]
