"""Parsing of a reference to a paragraph, such as "in paragraph 3" or "the last paragraph"."""

import re

_CARDINALS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()  # noqa: SIM905
_NUMBERS_BY_WORD = {
    **{word: number for number, word in enumerate(_CARDINALS, 1)},
    **{word: number for number, word in enumerate(_ORDINALS, 1)},
    "opening": 1,
}
_CARDINAL = rf"[0-9]{{1,4}}|{'|'.join(_CARDINALS)}"
_ORDINAL = rf"[0-9]{{1,4}}(?:st|nd|rd|th)|opening|{'|'.join(_ORDINALS)}"
_NOUN = r"(?:paragraph|para|stanza|verse)s?\b"
_REFERENCE_PATTERN = re.compile(
    rf"""
      (?: \b {_NOUN} \.? | ¶ ) \s* [(\[\#]? (?P<cardinal> {_CARDINAL} ) \b
    | \b (?P<from_end> {_ORDINAL} ) [\s-] (?: (?:to|from) [\s-] )? last \s {_NOUN}
    | \b (?P<penultimate> penultimate | next [\s-] to [\s-] last ) \s {_NOUN}
    | \b (?: last | final | closing ) \s (?: (?P<last_count> {_CARDINAL} ) \s )? {_NOUN}
    | \b (?P<ordinal> {_ORDINAL} ) \s
      (?: (?: (?:and|or|to) \s (?:the\s)? (?:{_ORDINAL}|last) | {_CARDINAL} ) \s )? {_NOUN}
    """,
    re.VERBOSE,
)


def find_paragraph_number(text: str, paragraph_count: int) -> int | None:
    """Return the 1-based number of the first paragraph that `text` names, or None if it is out of range."""
    match = _REFERENCE_PATTERN.search(text.lower())
    if not match:
        return None
    if word := match["cardinal"] or match["ordinal"]:
        number = _parse_number(word)
    elif match["penultimate"]:
        number = paragraph_count - 1
    else:
        number = paragraph_count + 1 - _parse_number(match["from_end"] or match["last_count"] or "one")
    return number if 1 <= number <= paragraph_count else None


def _parse_number(word: str) -> int:
    """Return the value of the cardinal or ordinal `word`, such as "3", "3rd", "three" or "third"."""
    return _NUMBERS_BY_WORD.get(word) or int(re.sub(r"\D", "", word))
