"""Extraction of amounts, clock times, dates and Roman numerals from text."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache

from roman_numerals import InvalidRomanNumeralError, RomanNumeral

from tutor_cli.text.lemmatization import get_parts_of_speech, is_known_word
from tutor_cli.text.lexicon import FUNCTION_WORDS, MONTHS
from tutor_cli.text.normalization import normalize_text
from tutor_cli.text.units import UNIT_BY_SPELLING, has_same_dimension

MINUTES_PER_HALF_DAY = 12 * 60
MAX_QUANTITIES = 24  # per text; comparison is quadratic, and later quantities are compared as words
_MAX_LOOKBEHIND_CHARACTERS = 40


@dataclass(frozen=True)
class Amount:
    terms: tuple[tuple[Fraction, str], ...]  # magnitude and unit ("" for none); "1 hour 30 minutes" has two


@dataclass(frozen=True)
class ClockTime:
    minutes: frozenset[int]  # after midnight; two values where am or pm is not stated


@dataclass(frozen=True)
class Date:
    month: str
    day: int


@dataclass(frozen=True)
class Numeral:
    number: int


type Value = Amount | ClockTime | Date | Numeral


@dataclass(frozen=True)
class Quantity:
    value: Value
    text: str
    start: int  # offset in the normalized text
    previous_word: str  # not counting "the": "henry" in "henry the 8th"
    next_word: str  # "" before punctuation or the end
    is_ambiguous: bool = False  # the text has another reading: "5 to 6" is also a range

    @property
    def end(self) -> int:
        return self.start + len(self.text)


_UNIT = "|".join(map(re.escape, sorted(UNIT_BY_SPELLING, key=len, reverse=True)))
_MONTH = "|".join(sorted(MONTHS))
_INTEGER = r"\d{1,18}"
_DENOMINATOR = r"[1-9]\d{0,17}"
_ORDINAL_SUFFIX = "(?:st|nd|rd|th)"
_END = r"(?!\w|[.:/]\d)"
_HOUR = r"(?:2[0-3]|[01]?\d)"
_DIAL_HOUR = "(?:1[0-2]|[1-9])"
_MERIDIEM = r"(?:am|pm|in the (?:morning|afternoon|evening)|at night|noon|midday|midnight)"
_OPTIONAL_MERIDIEM = rf"(?: (?P<meridiem>{_MERIDIEM}))?"
_NAMED_DENOMINATORS = {"half": 2, "halves": 2, "quarter": 4, "quarters": 4}
_FRACTION = (
    rf"(?:{_INTEGER}/{_DENOMINATOR}|(?:(?:an?|one|{_INTEGER}) )?(?:half|quarter)|{_INTEGER} (?:halves|quarters)"
    rf"|(?:an?|one|1) {_DENOMINATOR}(?:rd|th)(?! (?!(?:of|{_UNIT})\b)[a-z]))"
)
_CLOCK_PATTERNS = (
    rf"(?P<offset>[1-2]?\d)(?: minutes?)? (?P<direction>past|after) (?P<hour>{_DIAL_HOUR}){_OPTIONAL_MERIDIEM}",
    rf"(?P<offset>5|10|20|25)(?: minutes)? (?P<direction>to) (?P<hour>{_DIAL_HOUR}){_OPTIONAL_MERIDIEM}",
    rf"(?P<hour>{_HOUR})(?P<separator>:| | oh (?=\d\b))(?P<minute>[0-5]\d|(?<=oh )\d){_OPTIONAL_MERIDIEM}",
    rf"(?P<hour>{_HOUR}) (?P<meridiem>{_MERIDIEM})",
    r"(?P<meridiem>noon|midday|midnight)",
)  # fmt: skip
_CLOCKS = [re.compile(rf"{pattern}{_END}(?! (?:{_UNIT})\b)") for pattern in _CLOCK_PATTERNS]
_DATES = [
    re.compile(rf"(?P<day>\d\d?){_ORDINAL_SUFFIX}? (?:of )?(?P<month>{_MONTH})\b"),
    re.compile(rf"(?P<month>{_MONTH}) (?:the )?(?P<day>\d\d?){_ORDINAL_SUFFIX}?{_END}"),
]
_AMOUNT = re.compile(
    # An optional sign.
    rf"(?P<sign>(?<![\w)])-|(?<!\d )(?:minus|negative) )?"
    # The magnitude, in one of six notations. Normalization writes "a second" as "a 2nd".
    rf"(?:(?:(?P<whole>{_INTEGER}) (?:and )?)?(?P<fraction>{_FRACTION})(?: (?:of )?an?(?= (?:{_UNIT})\b))?"
    rf"|(?P<count>{_INTEGER}) (?:out of|in every) (?P<total>{_DENOMINATOR})"
    rf"|(?P<one_second>(?:a|1) 2nd)"
    rf"|(?P<ordinal>{_INTEGER}){_ORDINAL_SUFFIX}"
    rf"|(?P<decimal>{_INTEGER}(?:\.{_INTEGER})?)"
    rf"|(?P<article>an?|one)(?= (?:{_UNIT})\b)(?! [a-z]\b)){_END}"
    # An optional unit, except after an ordinal.
    rf"(?(ordinal)|(?: (?P<unit>{_UNIT})\b(?: and (?P<remainder>a (?:half|quarter))\b)?)?)"
    r"(?P<below_zero> below (?:0|zero)\b(?!\.\d))?"
)
_TOKEN_START = re.compile(r"(?<![\w'])(?<!\d[.:/])(?:\w|-(?=\d))")
_LETTERS = re.compile(r"[a-z]+\b")
_NEXT_WORD = re.compile(r" (\w+)")
_PREVIOUS_WORD = re.compile(r"(\w+) (?:the )?$")
_WORDS_AFTER_A_NUMERAL = ("", "of", "and", "in", "was")


def parse_roman_numeral(word: str) -> int | None:
    """Return the value of a lower-case Roman numeral, or None for any other word, such as "mix" or "dc"."""
    if not re.fullmatch(r"[ivx]+|xl|[ivxlcdm]{3,}", word) or (len(word) > 1 and is_known_word(word)):
        return None
    try:
        return int(RomanNumeral.from_string(word))
    except InvalidRomanNumeralError:
        return None


@lru_cache(maxsize=4096)
def parse_quantities(text: str) -> tuple[str, tuple[Quantity, ...]]:
    """Return the normalized `text`, and its quantities in order."""
    # Normalization drops ":00" and case, which distinguish 16:00 from 16 and the name Xi from XI.
    normalized = normalize_text(text)
    whole_hours = {str(int(hour)) for hour in re.findall(rf"\b({_HOUR}):00\b", text)}
    names = {name.lower() for name in re.findall(r"\b[A-Z][a-z]+\b", text)}
    quantities: list[Quantity] = []
    for token in _TOKEN_START.finditer(normalized):
        if len(quantities) == MAX_QUANTITIES:
            break
        if quantities and token.start() < quantities[-1].end:
            continue
        quantity = _parse_quantity_at(normalized, token.start(), names)
        if quantity is None:
            continue
        if quantity.text in whole_hours:
            quantity = replace(quantity, value=create_clock_time(int(quantity.text), 0))
        if quantities and (compound := _merge_amounts(quantities[-1], quantity, normalized)):
            quantities[-1] = compound
        else:
            quantities.append(quantity)
    return normalized, tuple(quantities)


def create_clock_time(hour: int, minute: int, meridiem: str | None = None) -> ClockTime:
    """Return the times of day that `hour` and `minute` can denote. `minute` may be negative."""
    if hour == 0 or hour > 12:
        hours = {hour}
    elif meridiem is None:
        hours = {hour % 12, hour % 12 + 12}
    elif meridiem in ("am", "in the morning", "midnight") or (meridiem == "at night" and hour % 12 < 5):
        hours = {hour % 12}
    else:
        hours = {hour % 12 + 12}
    return ClockTime(frozenset((hour * 60 + minute) % (2 * MINUTES_PER_HALF_DAY) for hour in hours))


def _parse_quantity_at(text: str, start: int, names: set[str]) -> Quantity | None:
    def create_quantity(value: Value, match: re.Match[str], is_ambiguous: bool = False) -> Quantity:
        before = _PREVIOUS_WORD.search(text[max(0, start - _MAX_LOOKBEHIND_CHARACTERS) : start])
        after = _NEXT_WORD.match(text, match.end())
        return Quantity(
            value, match[0], start, before[1] if before else "", after[1] if after else "", is_ambiguous
        )

    for pattern in _CLOCKS:
        if match := pattern.match(text, start):
            groups = match.groupdict()
            is_ambiguous = groups.get("direction") in ("to", "after") or groups.get("separator") == " "
            return create_quantity(_parse_clock_time(groups), match, is_ambiguous and not groups["meridiem"])
    for pattern in _DATES:
        if match := pattern.match(text, start):
            return create_quantity(Date(match["month"], int(match["day"])), match)
    if match := _AMOUNT.match(text, start):
        return create_quantity(_parse_amount(match), match, bool(match["count"]))
    match = _LETTERS.match(text, start)
    if match and match[0] not in names and (number := parse_roman_numeral(match[0])):
        quantity = create_quantity(Numeral(number), match)
        if len(match[0]) > 1 or _is_numeral_position(quantity):
            return quantity
    return None


def _is_numeral_position(letter: Quantity) -> bool:
    """Return whether a single letter follows a name or noun and ends it, unlike the pronoun in "Sam, I think"."""
    word = letter.previous_word
    if not word.isalpha() or word in FUNCTION_WORDS or letter.next_word not in _WORDS_AFTER_A_NUMERAL:
        return False
    return not is_known_word(word) or "noun" in get_parts_of_speech(word)


def _parse_clock_time(groups: dict[str, str | None]) -> ClockTime:
    minute = int(groups.get("minute") or groups.get("offset") or 0)
    if groups.get("direction") == "to":
        minute = -minute
    return create_clock_time(int(groups.get("hour") or 12), minute, groups["meridiem"])


def _parse_amount(match: re.Match[str]) -> Amount:
    if match["one_second"]:
        return Amount(((Fraction(1), "second"),))
    if match["fraction"]:
        magnitude = int(match["whole"] or 0) + _parse_fraction(match["fraction"])
    elif match["count"]:
        magnitude = Fraction(int(match["count"]), int(match["total"]))
    else:
        magnitude = Fraction(match["ordinal"] or match["decimal"] or 1)
    if match["remainder"]:
        magnitude += _parse_fraction(match["remainder"])
    if match["sign"] or match["below_zero"]:
        magnitude = -magnitude
    return Amount(((magnitude, UNIT_BY_SPELLING.get(match["unit"], "")),))


def _parse_fraction(text: str) -> Fraction:
    if "/" in text:
        return Fraction(text)
    numerator, _, denominator = text.rpartition(" ")
    return Fraction(
        int(numerator) if numerator.isdigit() else 1,
        _NAMED_DENOMINATORS.get(denominator) or int(denominator[:-2]),
    )


def _merge_amounts(first: Quantity, second: Quantity, text: str) -> Quantity | None:
    """Return adjacent amounts as one, as in "1 hour and 30 minutes", or None if they are separate."""
    if not isinstance(first.value, Amount) or not isinstance(second.value, Amount):
        return None
    _, first_unit = first.value.terms[-1]
    _, second_unit = second.value.terms[0]
    if not first_unit or not second_unit or first_unit == second_unit or not second.text[0].isdigit():
        return None
    if text[first.end : second.start] not in (" ", " and ") or not has_same_dimension(
        first_unit, second_unit
    ):
        return None
    return replace(
        first,
        value=Amount(first.value.terms + second.value.terms),
        text=text[first.start : second.end],
        next_word=second.next_word,
    )
