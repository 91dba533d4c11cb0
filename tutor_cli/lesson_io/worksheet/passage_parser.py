"""Parsing of a worksheet's title, settings, passage and glossary."""

import re
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import pairwise

from tutor_cli.domain.lesson_factory import BOOLEANS_BY_SETTING_VALUE, MAX_TITLE_CHARACTERS
from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.worksheet.labels import parse_field
from tutor_cli.lesson_io.worksheet.line_scanner import (
    BULLET_PATTERN,
    PART_HEADING_PATTERN,
    Line,
    is_instruction,
    join_wrapped_lines,
    unescape_text,
)

# With any other value, "Chat:" starts a title or a paragraph.
_CHAT_SETTING_NAME = rf"chat(?=\s*:\s*(?:{'|'.join(BOOLEANS_BY_SETTING_VALUE)})$)"
_SETTING_PATTERN = re.compile(  # a backslash escape counts as one character
    rf"(level|topic|hints|title|{_CHAT_SETTING_NAME})\s*:\s*(\\?(?:\\.|.){{1,{MAX_TITLE_CHARACTERS}}}+)",
    re.IGNORECASE,
)
_PARAGRAPH_NUMBER_PATTERN = re.compile(r"(?:[(\[¶]\s?(\d{1,3})[)\]]?|(\d{1,3})[.)]?)\s+")
_LIST_ITEM_PATTERN = re.compile(rf"{BULLET_PATTERN.pattern}|(?:\d{{1,3}}|[a-z])[.)]\s")
_SENTENCE_END_PATTERN = re.compile(r"[.!?…][\"'”’)]*$")
_METADATA_PATTERN = re.compile(
    r"\b(?:comprehension|worksheet|cover sheet|hand out|teacher\W?s? (?:copy|notes)|homework"
    r"|(?:year|grade|unit|week|term|level|lesson|class|form|stage) (?:\w?\d"
    r"|[ivx]+\b)|(?:unit|periodic|class) test|guided reading"
    r"|reading (?:test|quiz|check|practice|task|skills|paper)|(?:public|primary|middle|junior|high"
    r"|elementary) school|academy)|^before (?:you )?read|^(?:by|english|reading)\b(?! the)",
    re.IGNORECASE,
)


@dataclass
class ParsedPassage:
    title: str = ""
    settings: dict[str, str] = field(default_factory=dict)
    paragraphs: list[str] = field(default_factory=list)


def parse_passage(lines: list[Line], omitted_lines: list[Line]) -> ParsedPassage:
    """Return the title, settings and paragraphs in `lines`. Append unused lines to `omitted_lines`."""
    passage = ParsedPassage()
    header_lines: list[Line] = []
    for line in lines:
        if not line.is_prose and parse_field(line) and re.match(r"(?i)\W*(?:correct )?ans", line.text):
            raise LessonParseError(
                "an answer is inside the passage; put the line 'Questions' above the questions", line.number
            )
    lines = _strip_line_numbers(lines)
    preamble_length = _count_preamble_lines(lines)
    omitted_lines += [line for line in lines[:preamble_length] if not _SETTING_PATTERN.fullmatch(line.text)]
    lines = [
        line
        for index, line in enumerate(lines)
        if index >= preamble_length or _SETTING_PATTERN.fullmatch(line.text)
    ]
    while lines:
        line, block = lines[0], _group_paragraph_lines(lines[:12])[0]
        if line.is_prose:
            break
        if setting := _SETTING_PATTERN.fullmatch(line.text):
            passage.settings[setting[1].lower()] = unescape_text(setting[2])
        elif is_instruction(" ".join(block_line.text for block_line in block)) and len(block) < len(lines):
            omitted_lines += block
            lines = lines[len(block) - 1 :]
        elif (line.is_instruction and _SENTENCE_END_PATTERN.search(line.text) and len(lines) > 1) or (
            PART_HEADING_PATTERN.match(line.text) and len(line.text) < 50
        ):
            omitted_lines.append(line)
        elif line.text == passage.settings.get("title") and lines[1:]:
            pass
        elif _is_header_line(
            line,
            lines[1:2],
            is_after_title="title" in passage.settings
            or any(_extract_title(header_line) for header_line in header_lines),
        ):
            header_lines.append(line)
        else:
            break
        lines = lines[1:]
    title_candidates = [header_line for header_line in header_lines if _extract_title(header_line)] or (
        [] if "topic" in passage.settings else header_lines
    )
    title_line = (
        None
        if "title" in passage.settings
        else min(title_candidates, key=lambda header_line: header_line.heading_level or 9, default=None)
    )
    passage.title = (
        unescape_text(_extract_title(title_line) or title_line.text)
        if title_line
        else passage.settings.get("title") or passage.settings.get("topic", "")
    )
    omitted_lines += [header_line for header_line in header_lines if header_line is not title_line]
    passage.paragraphs = _strip_paragraph_numbers(
        [reduce(_join_lines, (line.text for line in block)) for block in _group_paragraph_lines(lines)]
    )
    return passage


def _has_hard_break(text: str) -> bool:
    """Return whether the line `text` ends with an unescaped backslash, which is a line break in Markdown."""
    return (len(text) - len(text.rstrip("\\"))) % 2 == 1


def _join_lines(first: str, second: str) -> str:
    return f"{first[:-1]}\n{second}" if _has_hard_break(first) else join_wrapped_lines(first, second)


def _count_preamble_lines(lines: list[Line]) -> int:
    """Return the number of short `lines`, such as a note to families, above an unambiguous title."""
    for index, (line, next_line) in enumerate(pairwise(lines[:9])):
        if line.is_prose or len(line.text.split()) > 20 or line.text.lower().startswith("title:"):
            break
        if (
            _extract_title(line)
            and not line.is_instruction
            and _is_header_line(line, [next_line], is_after_title=False)
        ):
            if line.heading_level == 1 or (line.text.isupper() and len(line.text.split()) > 1):
                return index
            if line.heading_level or line.text.istitle():
                break
    return 0


def _strip_line_numbers(lines: list[Line]) -> list[Line]:
    """Return `lines` without their margin numbers, if those form an increasing sequence."""
    matches = [re.match(r"(\d{1,3})\t", line.text) for line in lines]
    numbers = [int(match[1]) for match in matches if match]
    if len(numbers) < 2 or not all(0 < current - previous <= 10 for previous, current in pairwise(numbers)):
        return lines
    return [
        replace(line, text=line.text[match.end() :]) if match else line
        for line, match in zip(lines, matches, strict=True)
    ]


def is_worksheet_metadata(text: str) -> bool:
    """Return whether `text` describes the worksheet, as "Year 5 reading comprehension" does."""
    return bool(_METADATA_PATTERN.search(text))


def _is_header_line(line: Line, following_lines: list[Line], *, is_after_title: bool) -> bool:
    """Return whether `line` is a title or metadata, as opposed to the start of the passage."""
    if not following_lines:
        return False
    if is_after_title:
        return (
            len(line.text.split()) < 13
            and not _SENTENCE_END_PATTERN.search(line.text)
            and is_worksheet_metadata(line.text)
        )
    if line.heading_level:
        return True
    words, next_line = line.text.split(), following_lines[0]
    is_separated = (
        next_line.starts_block
        or next_line.indent > line.indent
        or len(line.text) < 0.6 * len(next_line.text)
        or is_worksheet_metadata(line.text)
        or next_line.text.lower().startswith("by ")
    )
    is_title_case = sum(word[0].isupper() for word in words) * 2 > len(words) > 1
    return (
        len(words) < 15
        and is_separated
        and not line.text.endswith((".", ",", '"', "”"))
        and (not _SENTENCE_END_PATTERN.search(line.text) or is_title_case or bool(line.emphasized_spans))
    )


def _extract_title(header_line: Line) -> str:
    """Return the text of `header_line` without metadata such as "Year 5 reading comprehension"."""
    if header_line.text.startswith("\\") or not is_worksheet_metadata(header_line.text):
        return header_line.text
    segments = re.split(r":\s|\s[-–—|·•]\s|\t", header_line.text)
    title_segments = [
        segment.strip('“”" ')
        for segment in segments
        if not is_worksheet_metadata(segment) and re.search(r"[^\W\d]{3}", segment)
    ]
    return ": ".join(title_segments) if header_line.heading_level or len(segments) == 2 else ""


def _group_paragraph_lines(lines: list[Line]) -> list[list[Line]]:
    """Group `lines` into paragraphs, which are delimited by blank lines, indents or line breaks."""
    min_indent = min((line.indent for line in lines), default=0)
    is_unwrapped = all(
        _SENTENCE_END_PATTERN.search(line.text)
        for line, next_line in pairwise(lines)
        if not next_line.starts_block
    )
    has_no_blank_lines = not any(line.starts_block for line in lines[1:])
    max_length = max((len(line.text) for line in lines), default=0)
    blocks: list[list[Line]] = []
    for previous_line, line in zip([None, *lines], lines, strict=False):
        if previous_line and _has_hard_break(previous_line.text) and not line.starts_block:
            blocks[-1].append(line)
            continue
        ends_sentence = previous_line is not None and bool(_SENTENCE_END_PATTERN.search(previous_line.text))
        if (
            previous_line is None
            or line.starts_block
            or (
                ends_sentence
                and line.indent > max(min_indent, previous_line.indent if len(blocks[-1]) > 1 else min_indent)
                and not _PARAGRAPH_NUMBER_PATTERN.match(blocks[-1][0].text)
            )
            or (
                ends_sentence
                and line.indent <= blocks[-1][0].indent
                and _PARAGRAPH_NUMBER_PATTERN.match(line.text)
                and _PARAGRAPH_NUMBER_PATTERN.match(blocks[-1][0].text)
            )
            or (is_unwrapped and (has_no_blank_lines or max_length > 130))
            or (
                has_no_blank_lines
                and ends_sentence
                and len(previous_line.text) + len(line.text.split()[0]) < 0.8 * max_length
            )
            or (
                _LIST_ITEM_PATTERN.match(line.text)
                and (_LIST_ITEM_PATTERN.match(blocks[-1][0].text) or previous_line.text.endswith(":"))
            )
            or (ends_sentence and BULLET_PATTERN.match(line.text))
        ):
            blocks.append([])
        blocks[-1].append(line)
    return blocks


def _strip_paragraph_numbers(paragraphs: list[str]) -> list[str]:
    """Return `paragraphs` unescaped, and without their leading numbers if those count from 1."""
    matches = [_PARAGRAPH_NUMBER_PATTERN.match(paragraph) for paragraph in paragraphs]
    numbers = [int(match[1] or match[2]) for match in matches if match]
    if numbers == list(range(1, len(paragraphs) + 1)):
        paragraphs = [_PARAGRAPH_NUMBER_PATTERN.sub("", paragraph, count=1) for paragraph in paragraphs]
    return ["\n".join(map(unescape_text, paragraph.split("\n"))) for paragraph in paragraphs]


def parse_glossary(lines: list[Line], omitted_lines: list[Line]) -> list[tuple[str, str]]:
    """Return the word and meaning of each entry in `lines`. Append unused lines to `omitted_lines`."""
    glossary: list[tuple[str, str]] = []
    for line in lines:
        text = BULLET_PATTERN.sub("", line.text)
        masked_text = re.sub(r"\\\S", "xx", text)  # the same length, with no escaped character
        separator = re.search(r"\s*[:=\t]\s*|\s+[-–—]\s+", masked_text)
        if separator and separator.end() < len(text):
            glossary.append(
                (unescape_text(text[: separator.start()]), unescape_text(text[separator.end() :]))
            )
        elif glossary and not line.starts_block and not BULLET_PATTERN.match(line.text):
            glossary[-1] = glossary[-1][0], f"{glossary[-1][1]} {unescape_text(line.text)}"
        else:
            omitted_lines.append(line)
    return glossary
