"""Discrimination between a different first name and a misspelled one."""

import re
from functools import cache

from tutor_cli.text.lemmatization import is_known_word

_MAX_AMBIGUOUS_NAME_CHARACTERS = 4  # a longer dictionary word is not treated as a name
_PHONETIC_RULES = (("ph", "f"), ("(?<=[aeiou])h", ""), ("ck|k", "c"), ("(?:ie|ey)$|y", "i"))


def are_different_names(typed: str, candidate: str) -> bool:
    """Return whether `typed` and `candidate` are phonetically different first names, such as Tim and Tom."""
    if _compute_phonetic_key(typed) == _compute_phonetic_key(candidate):
        return False
    if is_known_word(candidate) and len(candidate) > _MAX_AMBIGUOUS_NAME_CHARACTERS:
        return False  # avoids loading the list of names
    return {typed, candidate} <= _load_first_names()


def _compute_phonetic_key(name: str) -> str:
    """Return a key that is equal for spelling variants of `name`, such as "sara" and "sarah"."""
    for pattern, replacement in _PHONETIC_RULES:
        name = re.sub(pattern, replacement, name)
    return re.sub(r"(.)\1+", r"\1", name)


@cache
def _load_first_names() -> frozenset[str]:
    from faker.providers.person import en, en_GB, en_US

    return frozenset(name.lower() for locale in (en, en_GB, en_US) for name in locale.Provider.first_names)
