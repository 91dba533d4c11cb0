"""Attachment of the answers that are written beside their questions."""

import re

from tutor_cli.lesson_io.layout.answer_fit import Fit, fit_answer
from tutor_cli.lesson_io.layout.features import extract_stems
from tutor_cli.lesson_io.layout.items import Item, strip_answer_prefix
from tutor_cli.lesson_io.layout.markers import MarkerType
from tutor_cli.text.question_detection import starts_like_task

# Below these shares of the questions, text after a question is unlikely to be its answer.
_MIN_ANSWERED_SHARE = 0.3
_MIN_TRAILING_SHARE = 0.6
_TRAILING_TEXT_PATTERN = re.compile(r"(?<=\?)\s+[-–—(\[]?\s*([^?]{2,300}?)[)\]]?$")
_DIRECTION_PATTERN = re.compile(
    r"\b(?:para\w*|lines?|pages?|marks?|text|passage|answers?|hint|you\w*)\b|___", re.IGNORECASE
)


def attach_inline_answers(items: list[Item], passage_stems: set[str]) -> list[tuple[Item, str]]:
    """Set the answers of `items` from their marked options and the text beside them. Return the doubtful texts."""
    for item in items:
        _convert_single_option(item)
    _split_trailing_answers(items, passage_stems)
    answered_count = sum(bool(item.inline_answers) for item in items)
    has_inline_key = answered_count >= max(2, _MIN_ANSWERED_SHARE * len(items))
    doubtful = []
    for item in items:
        item.answers = item.get_marked_letters()
        for text in filter(strip_answer_prefix, item.inline_answers):
            result = fit_answer(item, [text], passage_stems)
            min_fit = Fit.PLAUSIBLE if has_inline_key or item.options else Fit.VERIFIED
            if not text.lstrip("_… ").startswith(strip_answer_prefix(text)):
                min_fit = Fit.UNKNOWN  # it is explicitly called an answer
            if not result.answers or result.fit < min_fit:
                doubtful.append((item, text))
            elif item.options and item.answers and item.answers != list(result.answers):
                doubtful.append((item, text))
                item.answers = []
                break
            else:
                item.answers = list(dict.fromkeys([*item.answers, *result.answers]))
    return doubtful


def _convert_single_option(item: Item) -> None:
    """Make the only option of `item` its answer, if it has a bullet or the label "A:"."""
    if len(item.options) != 1 or not item.option_segments:
        return
    marker = item.option_segments[0].marker
    if marker.type is MarkerType.BULLET or marker.text == "A:":
        item.inline_answers.append(
            item.option_texts[0] if marker.text == "-" else f"A: {item.option_texts[0]}"
        )
        item.options = {}


def _split_trailing_answers(items: list[Item], passage_stems: set[str]) -> None:
    """Move the text after each question mark to the answers, if most open questions end in words of the passage."""
    open_items = [item for item in items if "?" in item.text and not item.options and not item.inline_answers]
    matches = []
    for item in open_items:
        match = _TRAILING_TEXT_PATTERN.search(item.text)
        if match and not starts_like_task(match[1]) and not _DIRECTION_PATTERN.search(match[1]):
            stems = extract_stems(match[1])
            if 2 * len(stems & passage_stems) > len(stems):
                matches.append((item, match))
    if len(matches) >= max(2, _MIN_TRAILING_SHARE * len(open_items)):
        for item, match in matches:
            item.text = item.text[: match.start()]
            item.inline_answers.append(match[1])
