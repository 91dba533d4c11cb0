"""Normalization of text for comparison. For text that is displayed, see `sanitization`."""

import re
import unicodedata
from functools import lru_cache

from tutor_cli.text.lexicon import CURRENCY_NAME_BY_SYMBOL, SHORTHAND_EXPANSIONS, UNIT_EXPANSIONS
from tutor_cli.text.number_normalization import normalize_numbers
from tutor_cli.text.sanitization import sanitize_line, strip_markup

_CHARACTER_REPLACEMENTS = str.maketrans(
    dict.fromkeys("‘’ʼ`´", "'")
    | dict.fromkeys("“”„«»", '"')
    | {"‐": "-", "–": "-", "−": "-", "—": " - ", "&": " and ", "⁄": "/", "°": " degrees ", "%": " percent"}
    | {"ø": "o", "ł": "l", "æ": "ae", "œ": "oe", "đ": "d", "ı": "i"}
)
_CONTRACTION_RULES = [
    (re.compile(pattern), expansion)
    for pattern, expansion in [
        (r"\b(?:can'?t|cannot)\b", "can not"),
        (r"\bwon'?t\b", "will not"),
        (r"\bain'?t\b", "is not"),
        (r"\b(do|does|did|is|are|was|were|has|have|had|could|would|should|must|need)n'?t\b", r"\1 not"),
        (r"\bi'?m\b", "i am"),
        (r"\b(he|she|that|there|what|who|where)'?s\b|\b(it)'s\b", r"\1\2 is"),
        (r"\b(you|they)'?re\b|\b(we)'re\b", r"\1\2 are"),
        (r"\b(i|you|they|we)'?ve\b", r"\1 have"),
        (r"(?<=[a-z])'ll\b", " will"),
        (r"(?<=[a-z])'d\b", " would"),
    ]
]
_MIXED_FRACTION_BOUNDARY = re.compile(r"(?<=\d)(?=[¼½¾])")
_STANDALONE_WORD = re.compile(r"(?<![\w.'])[a-z]+(?![\w']|\.\w)")  # not in an abbreviation or a contraction
_CURRENCY_AMOUNT = re.compile(r"(?P<symbol>[$£€¥]) ?(?P<amount>[\d.]*\d)")
_WORD_AFTER_NUMBER = re.compile(
    r"""
    (?<=\d) [ ]?
    (?! (?: st | nd | rd | th | s ) \b )  # not the suffix of an ordinal or a decade
    (?P<word>[a-z]+) \b
    """,
    re.VERBOSE,
)
_FRACTIONAL_DOLLARS = re.compile(r"\b0\.(?P<decimals>\d\d?) dollars")


def strip_accents(text: str) -> str:
    """Return the NFKD form of `text` without combining characters."""
    if text.isascii():
        return text
    decomposed = unicodedata.normalize("NFKD", text)
    return "".join(character for character in decomposed if not unicodedata.combining(character))


@lru_cache(maxsize=16384)
def normalize_text(text: str) -> str:
    """Return `text` in lower case without accents, with canonical contractions, shorthand, numbers and units."""
    text = _MIXED_FRACTION_BOUNDARY.sub(" ", strip_markup(sanitize_line(text)))
    # Decomposition can produce characters that need replacement, such as the fraction slash of "½".
    text = strip_accents(text.casefold().translate(_CHARACTER_REPLACEMENTS)).translate(
        _CHARACTER_REPLACEMENTS
    )
    for pattern, expansion in _CONTRACTION_RULES:
        text = pattern.sub(expansion, text)
    text = _STANDALONE_WORD.sub(_expand_shorthand, text)
    text = normalize_numbers(text)
    text = _CURRENCY_AMOUNT.sub(_expand_currency_symbol, text)
    text = _WORD_AFTER_NUMBER.sub(_expand_unit, text)
    text = _FRACTIONAL_DOLLARS.sub(_convert_to_cents, text)
    return " ".join(text.replace("per cent", "percent").split())


def _expand_shorthand(match: re.Match[str]) -> str:
    return SHORTHAND_EXPANSIONS.get(match[0], match[0])


def _expand_currency_symbol(match: re.Match[str]) -> str:
    return f"{match['amount']} {CURRENCY_NAME_BY_SYMBOL[match['symbol']]}"


def _expand_unit(match: re.Match[str]) -> str:
    return f" {UNIT_EXPANSIONS.get(match['word'], match['word'])}"


def _convert_to_cents(match: re.Match[str]) -> str:
    return f"{int(match['decimals'].ljust(2, '0'))} cents"
