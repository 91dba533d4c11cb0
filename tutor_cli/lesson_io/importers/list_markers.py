"""Formatting of the numbers that a document generates for its list items."""

from string import ascii_lowercase

from roman_numerals import MAX, RomanNumeral


def format_list_number(number: int, style: str) -> str:
    """Return `number` in `style`, which is "a", "A", "i" or "I" as in HTML. Any other style is decimal."""
    if style in ("a", "A") and 0 < number <= len(ascii_lowercase):
        label = ascii_lowercase[number - 1]
    elif style in ("i", "I") and 0 < number <= MAX:
        label = RomanNumeral(number).to_lowercase()
    else:
        return str(number)
    return label.upper() if style.isupper() else label


def parse_list_number(value: object, default: int) -> int:
    """Return the attribute `value` as an integer, or `default` if it is not one of up to four digits."""
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) <= 4:
        return int(value)
    return default
