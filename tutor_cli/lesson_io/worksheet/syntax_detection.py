"""Detection of the lesson syntax of docs/lessons.md, which is parsed exactly and skips the labeller."""

import re

from tutor_cli.lesson_io.worksheet.labels import parse_field
from tutor_cli.lesson_io.worksheet.line_scanner import Line, scan_lines

# Fields and sections that a worksheet from another source is unlikely to have.
_DISTINCTIVE_LINE_PATTERN = re.compile(
    r"""
    ^ [ \t]* (?: [-*+•][ ]+ )?
    (?: example [ ]? \([ ]? (?:correct|partial|incorrect) [ ]?\) [ ]? :
      | (?: simpler[ ]wording | wrong[ ]option | unconfirmed[ ]answer | answer[ ]mode | nudge | says ) :
      | (?: hints: [ ]? -?\d+ | chat: [ ]? (?:on|off) | draft: [ ]? yes
          | skill: [ ]? (?: literal | inference | vocabulary | main[ ]idea | opinion ) ) [ \t\r]* $
      | \#+ [ ] (?: brainstorm | role-?play ) \s+ (?: question | character | setting | scene ) :
    )
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_SETTING_PATTERN = re.compile(r"(?:title|level|topic):", re.IGNORECASE)
_QUESTION_PATTERN = re.compile(r"(\d+)\.\s+\S")
_NUMBERED_GAP_PATTERN = re.compile(r"\w \(\d+\) ?___")
_OPTION_PATTERN = re.compile(r"[A-Z]\.\s")
_MARKER_PATTERN = re.compile(r"[-*+•|]\s|[(\[]?(?:\w{1,3}|question \d+)[.):\]]\s", re.IGNORECASE)


def has_distinctive_syntax(text: str) -> bool:
    """Return whether `text` has a field or a section that only the lesson syntax has."""
    return bool(_DISTINCTIVE_LINE_PATTERN.search(text.replace("\r", "\n")))


def is_lesson_syntax(text: str) -> bool:
    """Return whether `text` has a distinctive field, or else only the documented sections and lines."""
    if has_distinctive_syntax(text):
        return True
    sections: dict[str, list[Line]] = {"passage": []}
    name = "passage"
    lines = scan_lines(text)
    for index, line in enumerate(lines):
        if line.text.lower() in ("questions", "glossary") and index and line.text.lower() not in sections:
            name = line.text.lower()
            sections[name] = []
        elif line.heading_level and (index or line.heading_level > 1):
            return False
        elif not line.heading_level and not (index and lines[index - 1].text.endswith("\\")):
            sections[name].append(line)
    has_title = bool(lines) and (lines[0].heading_level == 1 or bool(_SETTING_PATTERN.match(lines[0].text)))
    return (
        (has_title or any(line.text.startswith("\\") for line in lines[:1]))
        and all(map(_is_passage_line, sections["passage"]))
        and _is_question_list(sections.get("questions", []))
        and all(line.text.startswith("- ") or not line.starts_block for line in sections.get("glossary", []))
    )


def _is_passage_line(line: Line) -> bool:
    """Return whether `line` is a setting or part of a paragraph, as opposed to a list item, question or heading."""
    if line.text.startswith("\\") or (not line.starts_block and line.text[0].islower()):
        return True
    if _SETTING_PATTERN.match(line.text):
        return True
    is_short = len(line.text) < 60 and line.starts_block
    is_sentence = line.text.endswith((".", "!", '"', "”", "'", "’", "\\"))
    return not (
        _MARKER_PATTERN.match(line.text)
        or line.is_instruction
        or _NUMBERED_GAP_PATTERN.search(line.text)
        or (is_short and not is_sentence)
    )


def _is_question_list(lines: list[Line]) -> bool:
    """Return whether `lines` are questions numbered from 1, each with its options and fields."""
    question_count = 0
    for line in lines:
        if (match := _QUESTION_PATTERN.match(line.text)) and not line.indent:
            question_count += 1
            if match[1] != str(question_count):
                return False
        elif not question_count or not (
            parse_field(line) or _OPTION_PATTERN.match(line.text) or _is_wrapped_line(line)
        ):
            return False
    return True


def _is_wrapped_line(line: Line) -> bool:
    return bool(line.indent) and not line.starts_block and not _MARKER_PATTERN.match(line.text)
