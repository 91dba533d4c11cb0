"""Parsing of the number, letter, bullet or checkbox at the start of a line, and grouping into lists."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from tutor_cli.lesson_io.worksheet.labels import LETTERS, ROMAN_NUMERALS

_BULLET_PATTERN = re.compile(r"(?:--|[-*+–])\s+|[•◦▪‣●·■➢►❖\uf000-\uf0ff]\s*")
_MARKER_PATTERN = re.compile(
    r"""
    (?: (?:_{2,} | \(\s*\)) \s* (?=\d) | \*(?=\(?\w[.)]) )?  # a space for the answer, or a star
    (?: (?i:q|qu|qn|question|no|item) \.? \s* \#? (?P<prefixed>\d{1,3}) (?P<prefixed_part>[a-h]\b)? (?!\d|\s?[-–]\s?\d)
        \s* [.):–—-]*
      | (?P<unnumbered>Q|Question) \s* [:.] (?=\s*\S)
      | (?P<section>\d{1,2}) [.:] (?P<dotted>\d{1,2}) [.)]? (?= \t | $ | \s+ (?![ap]\.?m\b|million|billion|per) \S )
      | [(\[\#]? (?P<number>\d{1,3}) (?: \.? \s? \(? (?P<part>[a-h]) (?=\)|\.\s) )?
        (?: [.):\]]+ (?!\d) | \s?[–—-]\s | \t | (?P<bare>\ (?=[A-Z“"‘])) )
      | [(\[]? (?P<letter>[A-Za-z] | [ivx]{2,4} | [IVX]{2,4})
        (?: \.?[)\]]\.? | \.(?![a-zA-Z]\.) | :\s | \t | \s[-–]\s )
    )
    \s*
    """,
    re.VERBOSE,
)
_CHECKBOX_PATTERN = re.compile(r"(?:\[[ xX*✓]?\]|\([ xX*✓•]?\)|[☐□▢○◯❑◻☑☒✓✔✅])\s*")


class MarkerType(StrEnum):
    NONE = auto()
    BULLET = auto()
    CHECKBOX = auto()
    QUESTION = auto()  # "Q:", without a number
    NUMBER = auto()
    LETTER = auto()
    ROMAN = auto()


@dataclass(frozen=True)
class Marker:
    text: str = ""
    type: MarkerType = MarkerType.NONE
    ordinal: int = 0  # the 1-based position in its list; 0 if it is unordered
    parent: int = 0  # the 3 of "3(b)" or "3.2"

    @property
    def style(self) -> str:
        """`text` with placeholders for its value, so that the markers of one list have the same style."""
        return re.sub(r"[A-Z]+", "A", re.sub(r"[a-z]+", "a", re.sub(r"\d+", "0", self.text))).strip("*_ \t")

    @property
    def is_bare(self) -> bool:
        """Whether the marker is a number without punctuation, which may also start a sentence."""
        return self.text.isdigit()


def split_marker(line: str, previous_letter: int = 0) -> tuple[Marker, str]:
    """Return the marker of `line` and the remaining text.

    `previous_letter` is the ordinal of the last lettered marker: "i" is a letter only after "h".
    """
    bullet = _BULLET_PATTERN.match(line)
    text = line[bullet.end() :] if bullet else line
    checkbox = _CHECKBOX_PATTERN.match(text)
    is_tenth = text.startswith("(x)") and not bullet  # the Roman numeral
    match = _MARKER_PATTERN.match(text, checkbox.end() if checkbox and not is_tenth else 0)
    if match and not (match["bare"] and (bullet or checkbox)):
        return _build_marker(match, text[: match.end()].strip(), previous_letter), text[match.end() :]
    if checkbox:
        return Marker(checkbox[0].strip(), MarkerType.CHECKBOX), text[checkbox.end() :]
    return (Marker("-", MarkerType.BULLET) if bullet else Marker()), text


def _build_marker(match: re.Match[str], text: str, previous_letter: int) -> Marker:
    if match["unnumbered"]:
        return Marker(text, MarkerType.QUESTION)
    if match["dotted"]:
        return Marker(text, MarkerType.NUMBER, int(match["dotted"]), int(match["section"]))
    if number := match["prefixed"] or match["number"]:
        if part := match["prefixed_part"] or match["part"]:
            return Marker(text, MarkerType.LETTER, LETTERS.index(part) + 1, int(number))
        return Marker(text, MarkerType.NUMBER, int(number))
    name = match["letter"].lower()
    if name in LETTERS and (name not in ROMAN_NUMERALS or LETTERS.index(name) == previous_letter):
        return Marker(text, MarkerType.LETTER, LETTERS.index(name) + 1)
    return Marker(text, MarkerType.ROMAN, ROMAN_NUMERALS.index(name) + 1 if name in ROMAN_NUMERALS else 0)


def group_lists(markers: Sequence[Marker], *, allow_nesting: bool = True) -> list[list[int]]:
    """Return the indexes of the ordered `markers`, grouped into lists with increasing ordinals.

    A list continues after a nested list of another type and, if `allow_nesting` is true, of the same type.
    """
    lists: list[list[int]] = []
    open_lists: dict[MarkerType, list[list[int]]] = {}
    for index, marker in enumerate(markers):
        if not marker.ordinal:
            continue
        stack = open_lists.setdefault(marker.type, [])
        candidates = [
            (marker.ordinal - last.ordinal, last.style != marker.style, -depth)
            for depth, members in enumerate(stack)
            if 0 < marker.ordinal - (last := markers[members[-1]]).ordinal <= 3
            and (marker.type is MarkerType.NUMBER or marker.text.isupper() == last.text.isupper())
            and marker.parent in (0, markers[members[0]].parent)
        ]
        if candidates and marker.ordinal > 1:
            stack[-min(candidates)[2]].append(index)
        else:
            lists.append([index])
            stack[:] = [*stack[-1:], lists[-1]] if allow_nesting else [lists[-1]]
    return lists
