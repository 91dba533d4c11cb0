"""Alphabetical ordering of names and titles."""

import re
import unicodedata

# Letters that Unicode does not decompose into a base letter and an accent.
_BASE_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "æ": "ae", "œ": "oe", "đ": "d", "ð": "d", "ı": "i", "þ": "th"}
)
_NUMBER_WIDTH = 12


def get_sort_key(text: str) -> tuple[str, str]:
    """Return a key that ignores case and accents and orders numbers by value."""
    decomposed = unicodedata.normalize("NFKD", text.casefold()).translate(_BASE_LETTERS)
    letters = "".join(character for character in decomposed if not unicodedata.combining(character))
    return re.sub(r"\d+", lambda match: match[0].zfill(_NUMBER_WIDTH), letters), text
