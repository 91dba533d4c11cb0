"""Normalization of numbers and times, so that "twelve hundred" and "1,200" become the same token."""

import re
from collections.abc import Callable
from decimal import Decimal

from text_to_num import alpha2digit

_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_ONES = "one|two|three|four|five|six|seven|eight|nine"
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALE = "|".join(_SCALES)
type _Rules = list[tuple[str, str | Callable[[re.Match[str]], str]]]


def _convert_number_words(text: str) -> str:
    """Return `text` with all number words, however small, converted to digits."""
    return str(alpha2digit(text, "en", threshold=0))


def _format_decimal(value: Decimal) -> str:
    """Return `value` without an exponent or trailing zeros."""
    return format(value.normalize(), "f")


def _get_previous_hour(hour: str) -> int:
    """Return the hour before `hour` on a 12-hour clock."""
    return int(hour) - 1 or 12


# Rules that are applied in order, before and after number words are converted to digits.
_PREPROCESSING_RULES: _Rules = [
    (r"(?<=[a-z0-9])-(?=[a-z])", " "),  # twenty-year-old
    (r"\bfourty\b", "forty"),
    (r"\bno one\b", "nobody"),
    # Thousands separators.
    (r"(?<![\d,.])\d{1,3}(?:[, ]\d{3})+(?!\d)", lambda match: re.sub("[, ]", "", match[0])),
    (r"\bhalf an?\b(?= (?:dozen|million))", "0.5"),
    (rf"\ban? (?=(?:{_SCALE})\b)", "one "),
    (
        rf"\b(\d+(?:\.\d+)?) ({_SCALE})\b",
        lambda match: _format_decimal(Decimal(match[1]) * _SCALES[match[2]]),
    ),
    # The pronoun in "the tall one" is not a number. The placeholder "X" replaces it until the last rule.
    (
        r"\b((?:the|this|that|which|each|any|every) (?:[a-z]+ )?)one\b(?! (?:hundred|thousand|million))",
        r"\1X",
    ),
    (r"\bone(?= (?:another|day,|of)\b)", "X"),
    # A year as two pairs of digits: "nineteen eighty four".
    (
        rf"\b(\w+teen|twenty|eleven|twelve) ((?:{_TENS})(?: (?:{_ONES}))?|\w+teen|ten|eleven|twelve)\b",
        lambda match: _convert_number_words(match[1]) + _convert_number_words(match[2]),
    ),
]
_POSTPROCESSING_RULES: _Rules = [
    (r"\b(\d+) dozen\b", lambda match: str(int(match[1]) * _SCALES["dozen"])),
    (r"\b(\d+) (\d+)(?:rd|th)s\b", r"\1/\2"),  # two thirds
    (r"\b(\d\d?)\.([0-5]\d)(?= ?[ap]\.?m\b)", r"\1:\2"),  # 4.30pm
    (r"\b(\d+) (?:and a half|1/2)\b", r"\1.5"),
    (r"\bhalf an hour\b", "30 minutes"),
    (r"\btwice\b", "2 times"),
    # Clock times.
    (r"\b(\d\d?) ?: ?(\d\d)(?=\b|[ap]\.?m\b)", lambda match: f"{int(match[1])}:{match[2]}"),
    (r"\bhalf past (\d\d?)\b", r"\1:30"),
    (r"\b(?:a )?quarter past (\d\d?)\b", r"\1:15"),
    (r"\b(?:a )?quarter to (\d\d?)\b", lambda match: f"{_get_previous_hour(match[1])}:45"),
    (r"\b([1-9]|1[0-2]) (15|30|45)\b", r"\1:\2"),
    (r"\b(\d\d?)(?::00(?!\d)(?: o'? ?clock)?| o'? ?clock\b)", r"\1"),
    (r"(?<=\d) ?([ap])\.m\b\.?", r" \1m"),
    # Leading and trailing zeros of decimals.
    (r"(?<![\w.])\.(?=\d)", "0."),
    (r"(?<![\d.])\d+\.\d+(?!\.?\d)", lambda match: _format_decimal(Decimal(match[0]))),
    (r"X", "one"),
]


def normalize_numbers(text: str) -> str:
    """Return the lower-case `text` with its numbers and clock times in canonical digit form."""
    for pattern, replacement in _PREPROCESSING_RULES:
        text = re.sub(pattern, replacement, text)
    text = _convert_number_words(text)
    for pattern, replacement in _POSTPROCESSING_RULES:
        text = re.sub(pattern, replacement, text)
    return text
