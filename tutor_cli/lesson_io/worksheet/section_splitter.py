"""Splitting of a worksheet's lines into sections, such as the passage, the questions and the answer key."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise

from tutor_cli.lesson_io.worksheet.labels import (
    LABEL_STYLES,
    LETTERS,
    ROMAN_NUMERALS,
    is_question_text,
    parse_field,
    parse_label,
)
from tutor_cli.lesson_io.worksheet.line_scanner import (
    BULLET_PATTERN,
    PART_HEADING_PATTERN,
    Line,
    is_instruction,
)
from tutor_cli.lesson_io.worksheet.option_parser import parse_labelled_options

_SECTION_NAMES = {
    "questions": (
        r"(?:(?:now )?(?:answer|try) (?:the|these) |comprehension |reading |discussion )?questions?"
        r"(?: \d+ ?[-–] ?\d+)?|(?:quick |mini |pop )?quiz|after (?:you )?read(?:ing)?|your turn|over to you"
        r"|exercises?|comprehension(?: check)?|check your understanding"
    ),
    "glossary": r"glossary|vocabulary|key (?:words|vocabulary)|word list|words to know|new words",
    "key": (
        r"(?:(?:for )?(?:the )?teachers?(?:['’]s|['’])? ?(?:use |copy |notes |only )*[-–—:]? ?"
        r"|suggested |correct |model )?"
        r"(?:answers?(?: key| sheet| guide| section| page)?|check your (?:work|answers)|key|solutions?"
        r"|mark(?:ing)? (?:scheme|guide|key)|memorandum|\w*答案)(?: and \w+"
        r"| for (?:the )?(?:teachers?|parents|families))?"
        r"|for (?:the )?teachers?(?: use)?(?: only)?|teacher(?:['’]s|s['’])? (?:copy|notes|use only|page)"
    ),
    "passage": r"(?:reading |the )?(?:passage|text)|read(?:ing)?",
    "brainstorm": r"brainstorm",
    "roleplay": r"role[- ]?play",
}
_SECTION_HEADING_PATTERNS = {
    section: re.compile(rf"\W*(?:{names})\W*", re.IGNORECASE) for section, names in _SECTION_NAMES.items()
}
_PARENTHETICAL_PATTERN = re.compile(r"\s*[(\[].*[)\]]\W*$")
_INLINE_KEY_PATTERN = re.compile(
    rf"\W*(?:{_SECTION_NAMES['key']})\s*(?:[(\[][^()\[\]]*[)\]])?\s*(?:[:\t]|[-–—]\s|(?=\d))\s*(.+)|.{{3,70}}(?::|\s[-–—])\s*(?:{_SECTION_NAMES['key']})\W*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Outline:
    sections: dict[str, list[Line]]
    style: re.Pattern[str]  # of the questions' labels


def classify_heading(text: str) -> str | None:
    """Return the section that the heading `text` starts, or None."""
    label = _PARENTHETICAL_PATTERN.sub("", " ".join(text.split())) if len(text) < 100 else ""
    return next(
        (section for section, pattern in _SECTION_HEADING_PATTERNS.items() if pattern.fullmatch(label)), None
    )


def split_sections(lines: list[Line]) -> dict[str, list[Line]]:
    """Group `lines` by the section headings above them."""
    sections: dict[str, list[Line]] = defaultdict(list)
    section = "passage"
    has_seen_question = False
    for line, next_line in zip(lines, [*lines[1:], None], strict=False):
        if line.example_field and has_seen_question and section in ("passage", "questions"):
            sections[section].append(line)
            continue
        new_section = None if line.is_prose else classify_heading(line.text)
        if section in ("brainstorm", "roleplay") and not line.heading_level:
            new_section = None
        elif (
            section == "key"
            and not has_seen_question
            and line.starts_block
            and not parse_label(line, LABEL_STYLES[0])
            and not PART_HEADING_PATTERN.match(line.text)
        ):
            section = "passage"  # the key came first
        elif (
            new_section == "key"
            and not line.heading_level
            and (
                not (has_seen_question or (next_line and next_line.text[0] == "1"))
                or re.fullmatch(
                    r"(?i)\W*(?:(?:correct |model )?answer\W*|.*:\s*[(\[]\w{1,5}[)\]]\W*|.*answer:.*)",
                    line.text,
                )
            )
        ):
            new_section = None  # "Answer:" before a blank, or "Answer: (c)"
        elif line.heading_level == 1 and not sections["passage"] and new_section != "passage":
            new_section = None  # a lesson may be called "Questions"
        elif (
            new_section == "glossary"
            and next_line
            and parse_label(next_line, LABEL_STYLES[0])
            and sections["questions"]
        ):
            new_section = None  # a heading among the questions
        if (
            not new_section
            and has_seen_question
            and section != "key"
            and (remainder := _extract_inline_key(line, next_line)) is not None
        ):
            section = "key"
            sections[section] += [replace(line, text=remainder, heading_level=0)] if remainder else []
        elif new_section and not (
            new_section == "passage"
            and sections["passage"]
            and section == "passage"
            and not line.heading_level
            and has_seen_question
        ):
            section = new_section
        else:
            if section == "glossary" and (
                (parse_label(line, LABEL_STYLES[0]) and is_question_text(line.text))
                or PART_HEADING_PATTERN.match(line.text)
                or line.is_instruction
            ):
                section = "passage" if not sections["questions"] else "questions"
            sections[section].append(line)
            has_seen_question = (
                has_seen_question or section == "questions" or (section != "key" and _may_be_question(line))
            )
    return sections


def _may_be_question(line: Line) -> bool:
    return line.text.endswith("?") or any(parse_label(line, style) for style in LABEL_STYLES[:5])


def build_outline(lines: list[Line], *, has_passage: bool) -> Outline:
    """Return the sections of `lines` and their label style, inferring the boundaries that have no heading."""
    sections = split_sections(lines)
    question_in_passage = (
        _find_first_question(sections["passage"], is_question_section=not has_passage)
        if not _has_question_heading(sections)
        else None
    )
    if question_in_passage:
        start = _find_instructions_start(sections["passage"], question_in_passage[0])
        sections["questions"][:0], sections["passage"] = (
            sections["passage"][start:],
            sections["passage"][:start],
        )
    first_question_index = question_in_passage or _find_first_question(
        sections["questions"], is_question_section=True
    )
    if (
        not first_question_index
        and not any(parse_field(line) for line in sections["questions"])
        and any(len(line.text.split()) > 40 for line in sections["questions"])
    ):
        sections["passage"] += sections.pop(
            "questions"
        )  # "Comprehension" was the heading of the whole worksheet
    style = first_question_index[1] if first_question_index else LABEL_STYLES[0]
    if not sections["key"]:
        _split_unlabelled_key(sections, style)
    return Outline(sections, style)


def _has_question_heading(sections: dict[str, list[Line]]) -> bool:
    """Return whether a heading directly precedes question 1, so that no earlier line is a question."""
    first_label = next(
        filter(None, (parse_label(line, LABEL_STYLES[0]) for line in sections["questions"][:4])), None
    )
    if (
        first_label
        and not any(len(line.text.split()) > 12 for line in sections["passage"])
        and len(sections["questions"][0].text.split()) > 40
    ):
        return False
    return (
        first_label is not None
        and first_label.number == 1
        and not any(
            (parse_field(line) and not line.example_field) or PART_HEADING_PATTERN.match(line.text)
            for line in sections["passage"]
        )
    )


def _extract_inline_key(line: Line, next_line: Line | None) -> str | None:
    """Return the text after "Answers:" in `line`, "" for a key heading with a title, or None if it is no key."""
    if line.is_prose or not (match := _INLINE_KEY_PATTERN.fullmatch(line.text)):
        return None
    remainder = match[1] or ""
    sequence_pattern = (
        r"(?:[Qq(]|Part \w:? )?1(?:\W|[A-Ha-h]\b).*\D[25]|(?i:\(?i[.)].*\bii[.)]|\(?a[.)].*\bb[.)])"
    )
    if re.match(sequence_pattern, remainder) and not re.match(r"(?i)\W*answer\W+\d", line.text):
        return remainder
    precedes_first_answer = next_line and (
        PART_HEADING_PATTERN.match(next_line.text) or re.match(r"(?i)[q(]?1\b", next_line.text)
    )
    return (
        ""
        if precedes_first_answer
        and (line.heading_level or not parse_field(line) or re.match(r"(?i)answer(?:s| key)", line.text))
        else None
    )


def _find_first_question(
    lines: list[Line], *, is_question_section: bool
) -> tuple[int, re.Pattern[str]] | None:
    """Return the index and label style of the first run of questions in `lines`, or None."""
    candidates = []
    for style in LABEL_STYLES[:-2] if not is_question_section else LABEL_STYLES[:-1]:
        runs: list[list[tuple[int, bool]]] = []
        previous_number = -1
        for index, line in enumerate(lines):
            if (label := parse_label(line, style)) and not (
                style in LABEL_STYLES[2:4] and line.heading_level
            ):
                if (
                    not runs
                    or label.name in ("1", "a", "i")
                    or (
                        label.number
                        and label.number not in (previous_number, previous_number + 1, previous_number + 2)
                    )
                ):
                    runs.append([])
                previous_number = label.number
                runs[-1].append(
                    (
                        index,
                        _is_answer_start(lines, index + 1)
                        or is_question_text(_join_continuation_lines(label.remainder, lines, index, style)),
                    )
                )
        question_runs = [
            run
            for run in runs
            if 2 * sum(is_question for _, is_question in run)
            >= len(run)
            + (not is_question_section and len(run) < 3 and not _is_answer_start(lines, run[0][0] + 1))
        ]
        if first_runs := (runs if is_question_section and style is LABEL_STYLES[0] else question_runs)[:1]:
            if style is LABEL_STYLES[0]:  # numbered questions take precedence wherever they start
                return first_runs[0][0][0], style
            candidates.append((first_runs[0][0][0], style))
    unlabelled_indexes = (
        index
        for index in range(len(lines))
        if (
            _is_answer_start(lines, index + 1)
            and not parse_field(lines[index])
            and not re.match(r"\*?\(?\w[.)] ", lines[index].text)
        )
        or (is_question_section and is_question_text(lines[index].text))
    )
    if (first_unlabelled_index := next(unlabelled_indexes, None)) is not None and all(
        start > first_unlabelled_index for start, _ in candidates
    ):
        return first_unlabelled_index, LABEL_STYLES[-1]
    return min(candidates, key=lambda candidate: candidate[0], default=None)


def _join_continuation_lines(text: str, lines: list[Line], index: int, style: re.Pattern[str]) -> str:
    """Return `text` joined with the wrapped lines that follow `lines[index]`."""
    for line in lines[index + 1 : index + 9]:
        if (
            (line.starts_block and text)
            or parse_label(line, style)
            or parse_field(line)
            or re.match(r"\W*\w[.)] ", line.text)
        ):
            break
        text = f"{text} {line.text}"
    return text.strip()


def _is_answer_start(lines: list[Line], index: int) -> bool:
    """Return whether an answer or a list of options starts at `lines[index]`."""
    following_lines = lines[index : index + 2]
    if not following_lines or following_lines[0].is_prose:
        return False
    question_line = lines[index - 1]
    if (
        question_line.text.endswith("?")
        and sum(
            bool(BULLET_PATTERN.match(line.text)) and line.indent > question_line.indent
            for line in following_lines
        )
        == 2
    ):
        return True
    options, alphabet = (
        set[int](),
        ROMAN_NUMERALS if re.match(r"\(i\).*\(ii\)", following_lines[0].text) else LETTERS,
    )
    for line in following_lines:
        options |= set(parse_labelled_options(BULLET_PATTERN.sub("", line.text), line, options, alphabet))
        if not options:
            break
    field = parse_field(following_lines[0])
    return (len(options) > 1 and not following_lines[0].text.endswith("?")) or bool(
        field and field[0] == "answer" and re.match(r"(?i)\W*(?:correct )?ans", following_lines[0].text)
    )


def _find_instructions_start(lines: list[Line], start_index: int) -> int:
    """Return the index of the first heading or instruction directly above the question at `start_index`."""
    while start_index > 1:
        block_start = start_index - 1
        while (
            block_start
            and not lines[block_start].starts_block
            and not (lines[block_start].is_instruction or PART_HEADING_PATTERN.match(lines[block_start].text))
        ):
            block_start -= 1
        text = " ".join(line.text for line in lines[block_start:start_index])
        is_heading = len(text.split()) < 9 and (
            not re.search(r"[.?!][\"'”’]?$", text)
            or bool(lines[block_start].emphasized_spans)
            or bool(lines[block_start].heading_level)
        )
        if (
            not block_start
            or lines[block_start].is_prose
            or not (
                is_heading
                or is_instruction(text)
                or (PART_HEADING_PATTERN.match(text) and len(text.split()) < 50)
            )
        ):
            break
        start_index = block_start
    return start_index


def _split_unlabelled_key(sections: dict[str, list[Line]], style: re.Pattern[str]) -> None:
    """Move a final list that restarts at 1 and contains no question from the questions to the key section."""
    lines = sections["questions"]
    labels = [
        (index, label)
        for index, line in enumerate(lines)
        if line.indent < 3 and (label := parse_label(line, style))
    ]
    restart_indexes = [
        label_index + 1
        for label_index, ((_, previous), (_, current)) in enumerate(pairwise(labels))
        if current.name == "1" != previous.name
    ]
    for label_index in restart_indexes[-1:]:
        trailing_texts = [label.remainder for _, label in labels[label_index:]]
        has_short_answer = any(
            re.fullmatch(r"(?i)\W*(?:[a-h]|true|false)\W*(?:\s\d.*)?", text) for text in trailing_texts
        )
        if has_short_answer and not any(text.endswith("?") or "___" in text for text in trailing_texts):
            sections["questions"], sections["key"] = (
                lines[: labels[label_index][0]],
                lines[labels[label_index][0] :],
            )
