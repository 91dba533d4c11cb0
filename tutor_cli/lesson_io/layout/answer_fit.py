"""Checking of whether a written answer fits an item, by its form and its content."""

import re
from dataclasses import dataclass
from enum import IntEnum

from rapidfuzz import fuzz, utils

from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.key_syntax import is_open_ended
from tutor_cli.domain.lesson import get_option_letter
from tutor_cli.domain.truth_options import parse_truth_option
from tutor_cli.lesson_io.layout.features import extract_stems
from tutor_cli.lesson_io.layout.items import TRUTH_CHOICE_PATTERN, Item, strip_answer_prefix
from tutor_cli.lesson_io.worksheet.labels import DIGITS, LETTERS

_MIN_SIMILARITY = 88  # percent
_MIN_COMPLETION_SIMILARITY = 65
_LABEL_PATTERN = re.compile(
    r"(?i:option |choice )?[(\[]?([A-Za-z]|[ivx]{2,4}|\d{1,2})(?:[.):,\]]+(?!\d)\s*|\s+|$)(.*)"
)
_LABEL_LIST_PATTERN = re.compile(r"\(?\w\)?(?:\s*(?:[,;&→>–-]|and|\s)\s*\(?\w\)?)+\.?")
_TRUTH_PATTERN = re.compile(
    r"\W*(not given|not stated|true|false|ng|t|f|yes|no)(?:\W*$|\s*[-–—(:.,;]|\t)", re.IGNORECASE
)
_TRAILING_CHOICE_PATTERN = re.compile(rf"[\s(]{{0,3}}(?:{TRUTH_CHOICE_PATTERN.pattern})\W*$", re.IGNORECASE)
_MARKING_NOTE_PATTERN = re.compile(
    r"\W*(?:accept any|any (?:\w+ )?(?:answer|response)|open[- ]ended|award\b)", re.IGNORECASE
)


class Fit(IntEnum):
    """How well an answer fits. The values are summed to compare alignments of a key."""

    CONFLICT = -4
    UNKNOWN = 0
    PLAUSIBLE = 2  # it has the expected form, or words of the passage
    VERIFIED = 5  # it repeats the question or an option


@dataclass(frozen=True)
class FittedAnswer:
    fit: Fit
    answers: tuple[str, ...] = ()  # as `Item.answers`


def fit_answer(item: Item, lines: list[str], passage_stems: set[str]) -> FittedAnswer:
    """Return the answer to `item` in the key entry `lines`, whose first line may repeat the question."""
    remainder = _strip_question(lines[0], item.text)
    if remainder is None and lines[0].endswith("?") and not item.options:
        return FittedAnswer(Fit.CONFLICT)
    texts = [lines[0] if remainder is None else remainder, *lines[1:]]
    texts = [text for text in map(strip_answer_prefix, texts) if text]
    if not texts or (_MARKING_NOTE_PATTERN.match(texts[0]) and not is_open_ended(texts[0])):
        return FittedAnswer(Fit.UNKNOWN)
    if item.options and not is_open_ended(texts[0]):
        result = _fit_option(item, texts[0])
    else:
        result = _fit_written_answer(item, texts, passage_stems)
    return FittedAnswer(Fit.VERIFIED, result.answers) if remainder is not None and result.answers else result


def _strip_question(text: str, question: str) -> str | None:
    """Return what follows `question` at the start of `text`, or None if `text` does not repeat it."""
    question = _TRAILING_CHOICE_PATTERN.sub("", question)
    question_words = re.findall(r"[^\W_]+", question)
    words = list(re.finditer(r"[^\W_]+", text))[: len(question_words)]
    if not words or len(words) < len(question_words) or ("___" in question.rstrip("_") and "___" not in text):
        return None
    end = words[-1].end()
    if _compute_similarity(text[:end], " ".join(question_words)) < 94:
        return None
    remainder = text[end:]
    if question.endswith((".", "?")) and remainder[:2].strip().isalpha():
        return None  # an answer that starts with the words of its question
    return remainder.lstrip("_?.!\"'”’) \t:=→–—-")


def _compute_similarity(first: str, second: str) -> float:
    return fuzz.ratio(*(" ".join(utils.default_process(text).split()) for text in (first, second)))


def _find_option(text: str, options: list[str]) -> int | None:
    """Return the index of the only one of `options` that `text` quotes, ignoring a trailing comment."""
    for candidate in (text, re.split(r"\s[(–—-]|\t", text)[0]):
        similarities = [_compute_similarity(candidate, option) for option in options]
        best = max(similarities)
        if best >= _MIN_SIMILARITY and similarities.count(best) == 1:
            return similarities.index(best)
    return None


def _find_label(label: str, item: Item) -> int | None:
    """Return the index among the options of `item` that `label` denotes, as a letter or in their own style."""
    indexes = sorted(item.options)
    for labels in (item.option_labels, LETTERS):
        if label.lower() in labels and labels.index(label.lower()) in indexes:
            return indexes.index(labels.index(label.lower()))
    return None


def _fit_option(item: Item, text: str) -> FittedAnswer:
    options = item.option_texts
    quoted_index = _find_option(text, options)
    if quoted_index is None and _LABEL_LIST_PATTERN.fullmatch(text):
        return _fit_option_list(item, re.findall(r"\b\w\b", text))
    match = _LABEL_PATTERN.fullmatch(text)
    label_index = _find_label(match[1], item) if match else None
    if quoted_index is not None and (label_index is None or (match and match[2])):
        return FittedAnswer(Fit.VERIFIED, (get_option_letter(quoted_index),))
    if item.is_truth_statement and (truth := _TRUTH_PATTERN.match(text)):
        meanings = [parse_truth_option(option) for option in options]
        if (meaning := parse_truth_option(truth[1])) in meanings:
            return FittedAnswer(Fit.PLAUSIBLE, (get_option_letter(meanings.index(meaning)),))
    if match is None or label_index is None or item.answer_mode is AnswerMode.ORDER:
        return FittedAnswer(Fit.CONFLICT)
    annotation = match[2].strip("-–—() \t")
    annotated_index = _find_option(annotation, options) if annotation else None
    is_article = bool(re.match(r"[aAI] [a-z]", text))
    if annotated_index not in (None, label_index) or (is_article and annotated_index is None):
        return FittedAnswer(Fit.CONFLICT)
    fit = Fit.PLAUSIBLE if annotated_index is None else Fit.VERIFIED
    return FittedAnswer(fit, (get_option_letter(label_index),))


def _fit_option_list(item: Item, labels: list[str]) -> FittedAnswer:
    """Return the options that `labels` list: an order of all of them, or several right ones."""
    indexes = [index for label in labels if (index := _find_label(label, item)) is not None]
    is_order = item.answer_mode is AnswerMode.ORDER
    if is_order and set(labels) <= set(DIGITS) and item.option_labels is not DIGITS:
        return FittedAnswer(Fit.UNKNOWN)  # the numbers may be either ranks or positions
    if (
        len(set(indexes)) != len(labels)
        or is_order != (len(indexes) == len(item.options))
        or item.is_matching
    ):
        return FittedAnswer(Fit.CONFLICT)
    return FittedAnswer(Fit.PLAUSIBLE, tuple(map(get_option_letter, indexes)))


def _is_unrelated_sentence_in_gap(question: str, answer: str) -> bool:
    """Return whether `answer` is a sentence that can neither fill nor complete a gap inside `question`."""
    has_inner_gap = re.search(r"[^\W_] _{3,} [a-z]", question) is not None
    is_sentence = re.fullmatch(r"[A-Z]\S*(?: \S+){2,}[.!]", answer) is not None
    return (
        has_inner_gap and is_sentence and _compute_similarity(question, answer) < _MIN_COMPLETION_SIMILARITY
    )


def _fit_written_answer(item: Item, texts: list[str], passage_stems: set[str]) -> FittedAnswer:
    truth = _TRUTH_PATTERN.match(texts[0])
    meaning = parse_truth_option(truth[1]) if truth else None
    if item.is_truth_statement:
        return FittedAnswer(Fit.PLAUSIBLE, (meaning.lower(),)) if meaning else FittedAnswer(Fit.CONFLICT)
    if truth and meaning and truth[1].lower() not in ("yes", "no"):
        is_statement = not re.match(r"(?i)wh|how", item.text)
        return FittedAnswer(Fit.PLAUSIBLE, (meaning.lower(),)) if is_statement else FittedAnswer(Fit.CONFLICT)
    if re.match(r"\(?[A-Ha-h](?:[.)](?:\s|$)|$|\s[(–-])", texts[0]) and not item.is_drill:
        return FittedAnswer(Fit.CONFLICT)  # the letter of an option that the item does not have
    if _is_unrelated_sentence_in_gap(item.text, texts[0]):
        return FittedAnswer(Fit.CONFLICT)
    answer = texts[0]
    for text in texts[1:]:
        answer += f" {text}" if text[0].islower() or answer.endswith((":", ".")) else f", {text}"
    is_supported = is_open_ended(answer) or extract_stems(answer) & (passage_stems | extract_stems(item.text))
    return FittedAnswer(Fit.PLAUSIBLE if is_supported else Fit.UNKNOWN, (answer,))
