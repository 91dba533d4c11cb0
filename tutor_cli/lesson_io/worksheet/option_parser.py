"""Parsing of the options on a line, and of the markers that identify the correct one."""

import re
from dataclasses import dataclass

from tutor_cli.lesson_io.worksheet.labels import DIGITS, LETTERS, ROMAN_NUMERALS
from tutor_cli.lesson_io.worksheet.line_scanner import BULLET_PATTERN, Line

_UNCHECKED_BOXES = r"\[\s?\]|\(\s?\)|[☐□▢○◯❑◻]"
_CHECKED_BOXES = r"\[[xX*✓]\]|\([xX*✓•]\)|[☑☒✓✔✅]"
_OPTION_LABEL_PATTERN = re.compile(
    rf"(?:^|(?<=\s))(?:{_UNCHECKED_BOXES})?\s*(?P<tick>\*|{_CHECKED_BOXES})?\s*"
    r"(?P<open>[(\[]?)(?P<name>[A-Za-z]|[ivxIVX]{2,4}|\d{1,2})(?P<close>\.?\)|\]|[.:](?![a-zA-Z]\.|\d)|\t|\s[-–]\s)\s*"
)
_CHECKBOX_PATTERN = re.compile(rf"(?:(?P<tick>{_CHECKED_BOXES})|{_UNCHECKED_BOXES})\s*")
_CORRECT_MARKER_PATTERN = re.compile(
    r"^\*(?=\S)|\s*(?:(?<!\\)\*+|(?<!\\)[✓✔✅]|(?<!\\)[(\[](?:correct|right|answer|key)(?: answer)?[)\]]"
    r"|(?<!\\)(?:<-+|←)\s*(?:correct|answer)?(?: answer)?)$",
    re.IGNORECASE,
)


@dataclass
class Option:
    text: str
    is_starred: bool = False
    is_bold: bool = False


def parse_option(text: str, line: Line, *, is_checked: bool) -> Option:
    """Return the option in `text` without its correct-answer marker. `line` supplies the emphasis."""
    option_text, marker_count = _CORRECT_MARKER_PATTERN.subn("", text.strip())
    is_bold = (
        bool(option_text)
        and f" {' '.join(option_text.split())} " in f" {' '.join(' '.join(line.emphasized_spans).split())} "
    )
    return Option(option_text, is_checked or bool(marker_count), is_bold)


def parse_labelled_options(
    text: str, line: Line, used_indexes: set[int], alphabet: tuple[str, ...]
) -> dict[int, Option]:
    """Return the options in `text` by their index in `alphabet`.

    The result is empty unless `text` starts with the first label that is not in `used_indexes`. A later
    option starts at the next label in order, or at any label after a tab. This excludes "Vitamin D." and
    allows two columns.
    """
    labels: list[tuple[int, re.Match[str]]] = []
    for match in _OPTION_LABEL_PATTERN.finditer(text):
        name = match["name"].lower()
        if name not in alphabet or (option_index := alphabet.index(name)) in used_indexes | {
            index for index, _ in labels
        }:
            continue
        if not labels:
            if match.start() or option_index != min(set(range(27)) - used_indexes):
                return {}
        else:
            first_match = labels[0][1]
            has_same_style = (match["open"], match["close"], match["name"].isupper()) == (
                first_match["open"],
                first_match["close"],
                first_match["name"].isupper(),
            )
            if not has_same_style or (
                option_index != labels[-1][0] + 1
                and "\t" not in text[match.start() - 1 : match.start("name")]
            ):
                continue
        labels.append((option_index, match))
    end_offsets = [match.start() for _, match in labels[1:]] + [len(text)]
    return {
        option_index: parse_option(text[match.end() : end], line, is_checked=bool(match["tick"]))
        for (option_index, match), end in zip(labels, end_offsets, strict=False)
    }


def parse_checkbox_options(line: Line) -> list[Option]:
    """Return the options in `line` that have a checkbox or a bullet instead of a label."""
    text = BULLET_PATTERN.sub("", line.text)
    boxes = list(_CHECKBOX_PATTERN.finditer(text))
    if boxes and boxes[0].start() == 0:
        end_offsets = [box.start() for box in boxes[1:]] + [len(text)]
        return [
            parse_option(text[box.end() : end], line, is_checked=bool(box["tick"]))
            for box, end in zip(boxes, end_offsets, strict=True)
        ]
    return [parse_option(text, line, is_checked=False)] if text != line.text else []


def split_trailing_options(text: str, line: Line) -> tuple[str, dict[int, Option]]:
    """Split `text` into a question and the lettered options that follow it on the same line."""
    for match in _OPTION_LABEL_PATTERN.finditer(text):
        if (
            match.start()
            and match["name"] in "aA"
            and len(options := parse_labelled_options(text[match.start() :], line, set(), LETTERS)) > 1
        ):
            return text[: match.start()].strip(), options
    return text, {}


ALPHABETS = (LETTERS, ROMAN_NUMERALS, DIGITS)
