"""Construction of a block from spans of formatted text, which every document reader shares."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import groupby

from tutor_cli.lesson_io.blocks import Block, Emphasis, EmphasisType
from tutor_cli.text.sanitization import strip_control_codes

MAX_BLOCKS = 60_000
BULLET = "•"

_TO_SUPERSCRIPT = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_TO_SUBSCRIPT = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_NOTE_MARK_PATTERN = re.compile(r"[\[(]?(?:\d{1,3}(?:[,–] ?\d{1,3})*|[*†‡§]+)[\])]?|\[[a-z]\]")
# A unit of length, a variable, a number of one or two digits, or a bracketed sum.
_EXPONENT_BASE_PATTERN = re.compile(
    r"(?:(?<![^\W\d])(?<!['’])(?:[kcdm]?m|ft|yd|mi|mc|[b-z])|(?<![\d,])\d{1,2}|[+−=] ?\w+\))\Z"
)
_EXPONENT_PATTERN = re.compile(r"[-−+]?\d{1,2}")
_CONTEXT_CHARACTERS = 20
_CHARACTER_REPLACEMENTS = str.maketrans(
    {"\xa0": " ", "\u2011": "-", "\u2010": "-"}
    | {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
)


class Script(Enum):
    BASELINE = auto()
    SUPERSCRIPT = auto()
    SUBSCRIPT = auto()


@dataclass(frozen=True)
class Span:
    """Text with uniform formatting."""

    text: str
    emphasis: frozenset[EmphasisType] = frozenset()
    script: Script = Script.BASELINE


def fill_block(template: Block, spans: Iterable[Span]) -> list[Block]:
    """Return `template` with the text and emphasis of `spans`, or an empty list if they are blank."""
    parts: list[str] = []
    ranges: list[Emphasis] = []
    open_ranges: dict[EmphasisType, int] = {}  # indexes in `ranges`
    length = 0
    separator = ""
    for span in _resolve_scripts(spans):
        # Splitting on a group puts whitespace at the odd indexes.
        for index, token in enumerate(re.split(r"(\s{2,}|[^\S ]|^ | \Z)", span.text)):
            if index % 2:
                separator += token
            elif token:
                separator = _collapse_whitespace(separator) if length else ""
                start = length + len(separator)
                length = start + len(token)
                parts += [separator, token]
                separator = ""
                open_ranges = {kind: open_ranges[kind] for kind in span.emphasis if kind in open_ranges}
                for kind in sorted(span.emphasis):
                    if kind not in open_ranges:
                        open_ranges[kind] = len(ranges)
                        ranges.append(Emphasis(kind, start, length))
                    ranges[open_ranges[kind]] = ranges[open_ranges[kind]]._replace(end=length)
    return [replace(template, text="".join(parts), emphasis=tuple(ranges))] if length else []


def _collapse_whitespace(whitespace: str) -> str:
    """Return one or two line breaks, a tab for a wide gap, or a space."""
    if "\n" in whitespace:
        return "\n" * min(whitespace.count("\n"), 2)
    if "\t" in whitespace or len(whitespace) > 2:
        return "\t"
    return " " if whitespace else ""


def _resolve_scripts(spans: Iterable[Span]) -> Iterator[Span]:
    """Yield `spans` without footnote marks, with Unicode exponents, and with underscores for a ruled gap."""
    preceding_text = ""
    for (emphasis, script), group in groupby(spans, lambda span: (span.emphasis, span.script)):
        text = strip_control_codes("".join(span.text for span in group)).translate(_CHARACTER_REPLACEMENTS)
        if script is Script.SUPERSCRIPT:
            text = _format_superscript(text, preceding_text)
        elif script is Script.SUBSCRIPT:
            text = text.translate(_TO_SUBSCRIPT)
        if EmphasisType.UNDERLINE in emphasis and not text.strip(" \t") and len(text.expandtabs()) > 2:
            yield Span(" ___ ")
        else:
            yield Span(text, emphasis)
        preceding_text = (preceding_text + text)[-_CONTEXT_CHARACTERS:]


def _format_superscript(text: str, preceding_text: str) -> str:
    mark = text.strip()
    if _EXPONENT_PATTERN.fullmatch(mark) and _EXPONENT_BASE_PATTERN.search(preceding_text):
        return text.translate(_TO_SUPERSCRIPT)
    if not _NOTE_MARK_PATTERN.fullmatch(mark):
        return text  # such as the ending of "1st"
    if not preceding_text.strip():  # the label of the footnote itself
        return f"{mark.translate(_TO_SUPERSCRIPT)} "
    return text.replace(mark, "")
