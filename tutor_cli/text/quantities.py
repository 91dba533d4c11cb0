"""Comparison of the quantities in an answer and a key by value, whatever their notation."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from tutor_cli.text.lexicon import FUNCTION_WORDS
from tutor_cli.text.quantity_parser import (
    Amount,
    ClockTime,
    Numeral,
    Quantity,
    create_clock_time,
    parse_quantities,
)
from tutor_cli.text.tokenization import get_content_tokens
from tutor_cli.text.units import UNIT_BY_SPELLING, convert_magnitude, has_same_dimension

_MAX_NUMBER_CHARACTERS = 39
_DIAL_HOUR_LIMIT = 13  # exclusive: 12.59 is the last time on a 12-hour clock
# Digit groups that may be one number or a list: "2, 500, 000", "2.500.000", and "1,5" with a decimal comma.
_SEPARATED_DIGITS = re.compile(
    r"""
    (?<![\w.,]) \d+
    (?: (?: ,[ ]\d{3} )+ | (?: \.\d{3} ){2,} | (?P<decimals> ,\d\d? ) )
    (?! [\w] | ,\d )
    """,
    re.VERBOSE,
)
_REQUESTED_UNIT = re.compile(r"\b(?:how many|in|what) (\w+)")
_APPROXIMATION = (
    r"(?:about|around|roughly|approximately|approx\.?|nearly|almost|some|(?:just )?(?:over|under))"
)
_EQUIVALENCE = r"(?:or|which is|that is,?|equal to|equivalent to|the same as)"
# The text between two forms of one quantity: " (", ", or about ", ", roughly " or "/".
_RESTATEMENT_SEPARATOR = re.compile(
    rf"(?:[ ,]*[(\[/=–—-] ?|,? (?={_EQUIVALENCE} )|, (?={_APPROXIMATION} ))"
    rf"(?:{_EQUIVALENCE} )?(?P<approximation>{_APPROXIMATION} )?"
)
_RESTATEMENT_CUE = re.compile(rf"[(\[/=–—]| - |\b{_EQUIVALENCE} |, {_APPROXIMATION} ", re.IGNORECASE)
_CONDITION_WORDS = ("for", "if", "with", "without", "when")
_ROUNDING_TOLERANCE = Fraction(1, 10)  # relative: "2 metres (6 feet)" differs by 9%
_TEMPERATURE_TOLERANCE = Fraction(1, 30)  # relative, or `_TEMPERATURE_TOLERANCE_DEGREES` if that is larger
_TEMPERATURE_TOLERANCE_DEGREES = Fraction(2)


@lru_cache(maxsize=4096)
def align_quantities(utterance: str, key: str, question: str = "") -> str:
    """Return `utterance` with each quantity that equals one in `key` rewritten as the key writes it.

    "90 minutes" becomes "an hour and a half". A quantity copied from `question` is not rewritten, because the
    question may ask for its conversion. Where anything is rewritten, the result is normalized text.
    """
    expected = _parse_key(key, question)
    if not expected:
        return utterance
    normalized, given = parse_quantities(_join_digit_groups(utterance, expected))
    unchanged = {quantity.text for quantity in (*expected, *parse_quantities(question)[1])}
    aligned = normalized
    for quantity in reversed(given):
        match = next((candidate for candidate in expected if _are_equal(quantity, candidate)), None)
        if match and quantity.text not in unchanged:
            aligned = aligned[: quantity.start] + match.text + aligned[quantity.end :]
    return utterance if aligned == parse_quantities(utterance)[0] else aligned


def replace_equivalent_quantities(utterance: str, key: str, sentences: Iterable[str]) -> str:
    """Return `utterance` with each quantity that `sentences` equate to one in `key` rewritten as the key's.

    Given "50 kilometres (31 miles)" and the key "50 km", "31 miles" becomes "50 kilometres". A number without a
    unit is not rewritten. Where anything is rewritten, the result is normalized text.
    """
    expected = [quantity for quantity in parse_quantities(key)[1] if isinstance(quantity.value, Amount)]
    if not expected:
        return utterance
    normalized, given = parse_quantities(utterance)
    expected_values = {quantity.value for quantity in expected}
    candidates = [
        quantity for quantity in given if _get_unit(quantity) and quantity.value not in expected_values
    ]
    if not candidates:
        return utterance
    restatements = [pair for sentence in sentences for pair in _iter_restatements(sentence)]
    rewritten = normalized
    for quantity in reversed(candidates):
        if match := _find_equivalent(quantity, expected, restatements):
            rewritten = rewritten[: quantity.start] + match.text + rewritten[quantity.end :]
    return utterance if rewritten == normalized else rewritten


def _get_unit(quantity: Quantity) -> str:
    return quantity.value.terms[0][1] if isinstance(quantity.value, Amount) else ""


def _iter_restatements(sentence: str) -> Iterator[tuple[Quantity, Quantity]]:
    """Yield, in both orders, the adjacent amounts that the syntax of `sentence` presents as one quantity."""
    if not _RESTATEMENT_CUE.search(sentence):
        return
    normalized, quantities = parse_quantities(sentence)
    for first, second in pairwise(quantities):
        first_unit = _get_unit(first)
        second_unit = _get_unit(second)
        if not first_unit or not second_unit or first_unit == second_unit:
            continue
        separator = _RESTATEMENT_SEPARATOR.fullmatch(normalized, first.end, second.start)
        if not separator or not has_same_dimension(first_unit, second_unit):
            continue
        # Currencies cannot be checked by conversion, and "£3, or $10 for a family" is a different price.
        is_qualified = second.next_word in _CONDITION_WORDS or (
            second.next_word and not separator["approximation"]
        )
        if is_qualified and convert_magnitude(Fraction(1), first_unit, second_unit) is None:
            continue
        yield first, second
        yield second, first


def _find_equivalent(
    quantity: Quantity, expected: list[Quantity], restatements: list[tuple[Quantity, Quantity]]
) -> Quantity | None:
    """Return the member of `expected` that one of `restatements` equates to `quantity`, or None."""
    for used_form, key_form in restatements:
        if _are_equal(quantity, used_form) and _are_consistent(used_form, key_form):
            for candidate in expected:
                if _are_equal(candidate, key_form):
                    return candidate
    return None


def _are_consistent(first: Quantity, second: Quantity) -> bool:
    """Return whether two amounts are equal up to rounding, or are in currencies with no fixed rate."""
    if not isinstance(first.value, Amount) or not isinstance(second.value, Amount):
        return False
    unit = _get_unit(second)
    converted = _sum_terms(first.value, unit)
    stated = _sum_terms(second.value, unit)
    if converted is None or stated is None:
        return True
    zero_offset = convert_magnitude(Fraction(0), _get_unit(first), unit) or 0
    if zero_offset:
        tolerance = max(_TEMPERATURE_TOLERANCE_DEGREES, _TEMPERATURE_TOLERANCE * abs(stated))
        if abs(converted - stated) <= tolerance:
            return True
        converted -= zero_offset  # a temperature difference: "a rise of 2°C (3.6°F)"
    return abs(converted - stated) <= _ROUNDING_TOLERANCE * max(abs(converted), abs(stated))


def has_quantity_conflict(utterance: str, key: str, question: str = "") -> bool:
    """Return whether `utterance` lacks a quantity of `key` and has a different one instead.

    The difference may be in the value, the sign or the unit. Quantities that `question` states do not count.
    """
    expected = _parse_key(key, question)
    if not expected:
        return False
    given = parse_quantities(_join_digit_groups(utterance, expected))[1]
    stated = {quantity.text for quantity in parse_quantities(question)[1]}
    missing = [
        quantity
        for quantity in expected
        if _is_essential(quantity, key) and not any(_are_equal(other, quantity) for other in given)
    ]
    surplus = [quantity for quantity in given if not any(_are_equal(quantity, other) for other in expected)]
    return any(
        _are_comparable(actual, required)
        for actual in surplus
        for required in missing
        if stated.isdisjoint((actual.text, required.text))
    )


def is_single_quantity(text: str) -> bool:
    """Return whether all of `text` parses as a single quantity, such as "an hour and a half"."""
    normalized, quantities = parse_quantities(text)
    return len(quantities) == 1 and quantities[0].text == normalized.rstrip(".")


def _parse_key(key: str, question: str) -> tuple[Quantity, ...]:
    """Return the quantities of `key`. A key that is only a number takes the unit that `question` asks for."""
    quantities = parse_quantities(key)[1]
    if not is_single_quantity(key):
        return quantities
    number = _get_bare_number(quantities[0])
    requested = _REQUESTED_UNIT.findall(parse_quantities(question)[0])
    units = [UNIT_BY_SPELLING[word] for word in requested if word in UNIT_BY_SPELLING and word.endswith("s")]
    if number is None or len(units) != 1:
        return quantities
    return (replace(quantities[0], value=Amount(((number, units[0]),))),)


def _join_digit_groups(utterance: str, expected: tuple[Quantity, ...]) -> str:
    """Rewrite separated digits as one number, where that number is a magnitude in `expected`."""
    magnitudes = {
        abs(quantity.value.terms[0][0]) for quantity in expected if isinstance(quantity.value, Amount)
    }

    def join_groups(match: re.Match[str]) -> str:
        number = match[0].replace(",", ".") if match["decimals"] else re.sub(r"\D", "", match[0])
        return (
            number if len(number) <= _MAX_NUMBER_CHARACTERS and Fraction(number) in magnitudes else match[0]
        )

    return _SEPARATED_DIGITS.sub(join_groups, utterance)


def _is_essential(quantity: Quantity, key: str) -> bool:
    """Return whether `key` requires `quantity`, unlike the idiomatic "a day" in "she had a day off work"."""
    if isinstance(quantity.value, Numeral) or re.search(r"\d", quantity.text):
        return True
    return len(get_content_tokens(key)) <= len(get_content_tokens(quantity.text)) + 1


def _get_bare_number(quantity: Quantity) -> Fraction | None:
    if isinstance(quantity.value, Amount) and not quantity.value.terms[0][1]:
        return quantity.value.terms[0][0]
    return None


def _are_equal(actual: Quantity, expected: Quantity) -> bool:
    match actual.value, expected.value:
        case Amount() as actual_amount, Amount() as expected_amount:
            counts_a_noun = bool(actual.next_word) and actual.next_word not in FUNCTION_WORDS
            return _are_equal_amounts(actual_amount, expected_amount, may_omit_unit=not counts_a_noun)
        case ClockTime(actual_minutes), ClockTime(expected_minutes):
            return not actual_minutes.isdisjoint(expected_minutes)
        case Amount(), ClockTime(minutes):
            return not minutes.isdisjoint(_convert_to_clock_minutes(actual))
        case ClockTime(minutes), Amount(terms):
            return terms[0][0] < _DIAL_HOUR_LIMIT and not minutes.isdisjoint(
                _convert_to_clock_minutes(expected)
            )
        case Amount(), Numeral(number):
            return _get_bare_number(actual) == number
        case Numeral(number), Amount():
            # Only "Henry VIII" for "Henry the Eighth": on their own, "xx" and "mmm" are not answers.
            is_same_name = bool(actual.previous_word) and actual.previous_word == expected.previous_word
            return is_same_name and _get_bare_number(expected) == number
        case _:
            return actual.value == expected.value


def _convert_to_clock_minutes(quantity: Quantity) -> frozenset[int]:
    """Return the times of day that a number such as 4 or 4.30 denotes; none for any other amount."""
    number = _get_bare_number(quantity)
    if number is None or not re.fullmatch(r"\d\d?(?:\.\d\d?)?", quantity.text):
        return frozenset()
    if quantity.next_word and quantity.next_word not in FUNCTION_WORDS:
        return frozenset()
    hour, minute = divmod(int(number * 100), 100)
    return create_clock_time(hour, minute).minutes if hour < 24 and minute < 60 else frozenset()


def _are_equal_amounts(actual: Amount, expected: Amount, *, may_omit_unit: bool) -> bool:
    if actual == expected:
        return True
    actual_magnitude, actual_unit = actual.terms[0]
    expected_magnitude, expected_unit = expected.terms[0]
    if actual_unit and expected_unit:
        total = _sum_terms(actual, expected_unit)
        return total is not None and total == _sum_terms(expected, expected_unit)
    if len(actual.terms) > 1 or len(expected.terms) > 1:
        return False
    if actual_unit == "percent":
        return expected_magnitude in (actual_magnitude / 100, actual_magnitude)
    if expected_unit == "percent" and actual_magnitude == expected_magnitude / 100:
        return True
    return not actual_unit and may_omit_unit and actual_magnitude == expected_magnitude


def _sum_terms(amount: Amount, unit: str) -> Fraction | None:
    total = Fraction(0)
    for magnitude, term_unit in amount.terms:
        converted = convert_magnitude(magnitude, term_unit, unit)
        if converted is None:
            return None
        total += converted
    return total


def _are_comparable(actual: Quantity, expected: Quantity) -> bool:
    """Return whether two unequal quantities measure the same attribute, and so can conflict."""
    if actual.is_ambiguous or expected.is_ambiguous:
        return False
    match actual.value, expected.value:
        case Amount(actual_terms), Amount(expected_terms):
            actual_magnitude, actual_unit = actual_terms[0]
            expected_magnitude, expected_unit = expected_terms[0]
            if actual_unit and expected_unit:
                return actual_magnitude == expected_magnitude or has_same_dimension(
                    actual_unit, expected_unit
                )
            if actual_magnitude == expected_magnitude:
                return False
            return {actual_unit, expected_unit} <= {"", "percent"} or actual_magnitude == -expected_magnitude
        case (Amount(), Numeral()) | (Numeral(), Amount()):
            return actual.previous_word == expected.previous_word
        case _:
            return type(actual.value) is type(expected.value)
