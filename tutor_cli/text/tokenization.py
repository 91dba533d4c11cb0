"""Tokenization of text, and classification of tokens."""

import re
from functools import lru_cache

from tutor_cli.text.lexicon import FUNCTION_WORDS
from tutor_cli.text.normalization import normalize_text, strip_accents

_TOKEN = re.compile(
    r"""
      (?<![\w)]) -? \d+ (?: [.:/] \d+ )* (?!\w)  # a signed number, decimal, time or fraction
    | [^\W_]+                                    # letters and digits
    """,
    re.VERBOSE,
)
_POSSESSIVE_SUFFIX = re.compile(r"'s\b")
# A word of unnormalized text: "uncle's", "far-off" and "1,200" are each one match.
SURFACE_WORD = re.compile(r"\d+(?:[.,:]\d+)+|[^\W_]+(?:['’-][^\W_]+)*")


@lru_cache(maxsize=16384)
def tokenize(text: str) -> tuple[str, ...]:
    """Return the tokens of the normalized `text`, without possessive suffixes."""
    return tuple(_TOKEN.findall(_POSSESSIVE_SUFFIX.sub("", normalize_text(text))))


def get_content_tokens(text: str) -> list[str]:
    """Return the tokens of `text` that are not function words."""
    return [token for token in tokenize(text) if token not in FUNCTION_WORDS]


def is_number(token: str) -> bool:
    """Return whether `token` starts with a digit, after any minus sign."""
    return token.lstrip("-")[:1].isdigit()


def fold_word(word: str) -> str:
    """Return `word` case-folded, without accents and with straight apostrophes."""
    return strip_accents(word.casefold()).replace("’", "'")
