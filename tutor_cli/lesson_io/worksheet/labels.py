"""Parsing of the labels that start a question, an option or an answer."""

import re
from dataclasses import dataclass

from tutor_cli.lesson_io.worksheet.line_scanner import BULLET_PATTERN, Line, is_instruction
from tutor_cli.text.question_detection import starts_like_task

ROMAN_NUMERALS = (
    "i",
    "ii",
    "iii",
    "iv",
    "v",
    "vi",
    "vii",
    "viii",
    "ix",
    "x",
    "xi",
    "xii",
    "xiii",
    "xiv",
    "xv",
)
LETTERS = tuple("abcdefghijklmnopqrstuvwxyz")
DIGITS = tuple(map(str, range(1, 27)))

# The question label styles, in order of precedence: punctuated number, bare number, Roman numeral, letter,
# "Q:", bullet, and no label.
LABEL_STYLES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?:_+\s*|\(\s*\)\s*)?(?:(?:q|qu|question|no)\.?\s*#?(\d{1,4}[a-h]?)\b\s*[.):–—-]?|[(\[#]?(\d{1,4}(?:\(?[a-h](?=[.)\t]))?)"
        r"(?:[.):\]]+(?!\d)|\s?[–—-]\s|\t|$))\s*(.*)",
        r"()(\d{1,2}) (?=(?-i:[A-Z“\"‘]))(.*)",
        r"()\(?([ivx]{1,4})[.)]\s+(.*)",
        r"()\(?([a-z])[.)]\s+(.*)",
        r"()(?:q|question)()\s*[:.]\s*(.*)",
        r"()()(?:--|[-*+•◦▪●])\s+(.*)",
        r"()()(.*)",
    )
]
_FIELD_PATTERN = re.compile(
    r"[(\[]?(?:(?:(?:correct|model|sample|suggested|expected|possible|right) )?"
    r"(answer|ans|key|solution|correct)s?\s*(?:[:：=\t]|[–—-]\s|(?<=ans)\.)"
    r"|(evidence|hint|skill|draft|wrong option|explanation|feedback"
    r"|answer mode|unconfirmed answer|suggestion evidence|suggestion confidence)s?\s*[:：]|(?:→|->|=>))\s*(.*)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Label:
    name: str  # lower case, without its brackets; empty for a bullet
    remainder: str

    @property
    def number(self) -> int:
        """The label's leading number, or 0 if it has none."""
        digits = re.match(r"\d+", self.name)
        return int(digits[0]) if digits else 0


def parse_label(line: Line, style: re.Pattern[str]) -> Label | None:
    """Return the label of `line` in `style`, or None."""
    if line.example_field and style is not LABEL_STYLES[-1]:
        return None
    text = BULLET_PATTERN.sub("", line.text) if style in (LABEL_STYLES[0], LABEL_STYLES[-1]) else line.text
    if style is LABEL_STYLES[0] and text != line.text and text.isdigit():
        return None  # a bulleted number is an option
    match = None if text.startswith("\\") else style.fullmatch(text)
    return Label((match[1] or match[2]).lower().replace("(", ""), match[3]) if match else None


def parse_field(line: Line) -> tuple[str, str] | None:
    """Return the name and value of a `line` such as "Answer: three buns", or None.

    The name of an example answer is its verdict.
    """
    if line.example_field:
        return line.example_field
    text = BULLET_PATTERN.sub("", line.text)
    if not (match := _FIELD_PATTERN.fullmatch(text)):
        return None
    value = match[3][:-1] if text[0] in "([" and match[3].endswith((")", "]")) else match[3]
    return (match[2] or "answer").lower(), value.strip("_.… \t") and value


def is_question_text(text: str) -> bool:
    """Return whether `text` is a question, as opposed to a numbered paragraph or an instruction."""
    if len(text.split()) > 70 or len(re.findall(r"[a-z][.!?] [A-Z]", text)) > 2:
        return False
    ending = re.sub(r"\s*[(\[][^()\[\]]*[)\]]$", "", text).rstrip("_\t ")
    if ending.endswith(("?", ":", "...", "…")) or re.search(r"___|\.{4}|……", text):
        return True
    return starts_like_task(text) and len(text.split()) < 30 and not is_instruction(text)
