"""Parsing of a separate answer key, and assignment of each answer to its question."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

from tutor_cli.domain.key_syntax import POINTS_ANNOTATION
from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.worksheet.labels import LABEL_STYLES, parse_field, parse_label
from tutor_cli.lesson_io.worksheet.line_scanner import (
    BULLET_PATTERN,
    PART_HEADING_PATTERN,
    Line,
    join_wrapped_lines,
    scan_lines,
    unescape_text,
)
from tutor_cli.lesson_io.worksheet.question_parser import ParsedQuestion
from tutor_cli.lesson_io.worksheet.section_splitter import classify_heading

_ANSWER_RANGE_PATTERN = re.compile(r"(\d+)\s*[-–—~]\s*(\d+)[.:)]?\s*((?:[A-HTa-h][\s,;]*)+)(?![a-z])\s*")
_ANSWER_NUMBER_PATTERN = re.compile(
    r"(?:q(?:uestion)?\.?\s*|[(\[#a])?(\d{1,4}(?:[a-h](?=[.)]\s*\S))?)(?:\s*[.):\]=–—-]+(?!\d)|\s|(?=[a-h]\b)|-(?=\d))\s*",
    re.IGNORECASE,
)


@dataclass
class KeyAnswer:
    """One entry of an answer key. `text` has backslash escapes."""

    line: int
    part: str
    label: str
    text: str


@dataclass(frozen=True)
class ParsedAnswerKey:
    """An answer key from another file or sheet: unparsed text, or the rows of a table."""

    text: str = ""
    rows: tuple[KeyAnswer, ...] = ()

    def parse_answers(self, style: re.Pattern[str], omitted_lines: list[Line]) -> list[KeyAnswer]:
        """Return the key's answers, labelled in `style`. Append unused lines to `omitted_lines`."""
        lines = [line for line in scan_lines(self.text) if not classify_heading(line.text)]
        return [*parse_key_lines(lines, style, omitted_lines), *self.rows]


def attach_answer_key(questions: list[ParsedQuestion], answers: list[KeyAnswer]) -> None:
    """Add each of `answers` to the fields of its question, matching by label or else by position."""
    if (
        not any(answer.label for answer in answers)
        or not any(question.label for question in questions)
        or _has_continuous_numbering(answers, questions)
    ):
        if answers and len(answers) != len(questions):
            raise LessonParseError(
                f"the key has {len(answers)} answers for {len(questions)} questions; number each of them",
                answers[0].line,
            )
        pairs = list(zip(questions, answers, strict=False))
    else:
        pairs = _match_by_label(questions, answers)
    for question, answer in pairs:
        question_pattern = re.escape(" ".join(POINTS_ANNOTATION.sub("", question.text).split()))
        text = re.sub(
            rf"^{question_pattern}\s*[-–—:→]?\s*", "", " ".join(answer.text.split())
        )  # a key may repeat the question
        text = re.sub(r"(?i)^ans(?:wer)?: ?| (?:pts|points|marks?): ?\d.*", "", text)
        if (
            question.options
            and question.get_values("answer")
            and question.get_values("answer")[0].lower() != unescape_text(text).lower()
        ):
            raise LessonParseError(
                f"question {question.label} has one answer beside it and another in the key", answer.line
            )
        question.fields.append(("answer", text))


def _has_continuous_numbering(answers: list[KeyAnswer], questions: list[ParsedQuestion]) -> bool:
    """Return whether `answers` are numbered continuously while the labels of `questions` restart."""
    return [answer.label for answer in answers] == [
        str(index + 1) for index in range(len(questions))
    ] and len({question.label for question in questions}) < len(questions)


def _match_by_label(
    questions: list[ParsedQuestion], answers: list[KeyAnswer]
) -> list[tuple[ParsedQuestion, KeyAnswer]]:
    """Pair each of `answers` with the question that has its label, using the part to resolve duplicates."""
    questions_by_label, answers_by_label = defaultdict(list), defaultdict(list)
    for question in questions:
        questions_by_label[question.label].append(question)
    for answer in answers:
        answers_by_label[answer.label].append(answer)
    pairs = []
    for label, label_answers in answers_by_label.items():
        unanswered = [
            question
            for question in questions_by_label[label]
            if not question.get_values("answer") and not question.marked_indexes
        ]
        for index, answer in enumerate(label_answers):
            candidates = [
                question
                for question in questions_by_label[label]
                if len(questions_by_label[label]) == 1 or (answer.part and question.part == answer.part)
            ]
            if len(candidates) != 1:
                candidates = next(
                    (
                        group[index : index + 1]
                        for group in (questions_by_label[label], unanswered)
                        if len(group) == len(label_answers)
                    ),
                    [],
                )
            if not questions_by_label[label] or len(label_answers) > len(questions_by_label[label]):
                raise LessonParseError(
                    f"the key has an answer '{label or answer.text[:30]}' with no question to go with it",
                    answer.line,
                )
            if not candidates:
                raise LessonParseError(
                    f"more than one question is numbered {label}; say in the key which part it is for",
                    answer.line,
                )
            pairs.append((candidates[0], answer))
    return pairs


def parse_key_lines(lines: list[Line], style: re.Pattern[str], omitted_lines: list[Line]) -> list[KeyAnswer]:
    """Return the answers in `lines`, labelled in `style`. Append unused lines to `omitted_lines`."""
    answers: list[KeyAnswer] = []
    part = ""
    is_numbered = (
        any(_ANSWER_NUMBER_PATTERN.match(BULLET_PATTERN.sub("", line.text)) for line in lines)
        and style in LABEL_STYLES[:2]
    )
    has_points_column = any(
        re.fullmatch(r"(?i)\D*\s(?:marks?|points?|score)", line.text) for line in lines[:2]
    )
    for line, text in (
        (key_line, entry_text)
        for key_line in lines
        for entry_text in _split_lettered_answers(key_line.text, style)
    ):
        text = re.sub(r"(?<=\S\s)(.*\S)\s\d$", r"\1", text) if has_points_column else text
        if heading_match := PART_HEADING_PATTERN.match(text):
            part, remainder = (
                heading_match[1].lower(),
                re.search(r"(?<=[\s:])\d.*", text[heading_match.end() :]),
            )
            text = remainder[0] if remainder else ""
        while range_match := _ANSWER_RANGE_PATTERN.match(text):
            letters, numbers = (
                re.findall(r"\w", range_match[3]),
                range(int(range_match[1]), int(range_match[2]) + 1),
            )
            if len(letters) != len(numbers):
                raise LessonParseError(
                    f"the key gives {len(letters)} letters for questions {range_match[1]} to {range_match[2]}",
                    line.number,
                )
            answers += [
                KeyAnswer(line.number, part, str(number), letter)
                for number, letter in zip(numbers, letters, strict=True)
            ]
            text = text[range_match.end() :]
        label = parse_label(replace(line, text=text), style) if style in LABEL_STYLES[2:4] else None
        if not text:
            continue
        if label:
            answers.append(KeyAnswer(line.number, part, label.name, label.remainder))
        elif (
            (number_match := _ANSWER_NUMBER_PATTERN.match(text))
            and style not in LABEL_STYLES[2:4]
            and (is_numbered or text[number_match.end(1) : number_match.end()].strip())
            and len(number_match[1]) < 4
        ):
            answers += [
                KeyAnswer(line.number, part, name, remainder)
                for name, remainder in _split_numbered_answers(
                    number_match[1].lower(), text[number_match.end() :]
                )
            ]
        elif answers and (field := parse_field(line)) and field[0] == "answer" and answers[-1].label:
            answers[-1].text = field[1]
        elif answers and answers[-1].label and (not line.starts_block or answers[-1].text[-1:] in "?"):
            answers[-1].text = join_wrapped_lines(answers[-1].text, text)
        elif (
            is_numbered
            or line.heading_level
            or any(answer.label for answer in answers)
            or any(parse_label(other_line, style) for other_line in lines[:3] if style in LABEL_STYLES[2:4])
        ):
            omitted_lines.append(line)
        else:
            answers.append(KeyAnswer(line.number, part, "", text))
    return answers


def _split_lettered_answers(text: str, style: re.Pattern[str]) -> list[str]:
    """Split `text`, such as "i. saws; ii. B", into answers if `style` uses letters or Roman numerals."""
    text, label_pattern = BULLET_PATTERN.sub("", text), "[ivx]+" if style is LABEL_STYLES[2] else "[a-z]"
    return (
        re.split(rf"(?i)(?<!\))(?:[;,] |\t)(?=\(?{label_pattern}[.)]\s+\S)", text)
        if style in LABEL_STYLES[2:4]
        else [text]
    )


def _split_numbered_answers(label: str, remainder: str) -> list[tuple[str, str]]:
    """Return the label and text of each answer in `remainder`, such as "B  2. C  3. a scarf".

    `label` is the first answer's number. An answer starts at the next number, or at any number after a tab.
    """
    answers = []
    while label.isdigit():
        next_number_pattern = rf"(?:[Qq(])?({int(label) + 1})"
        patterns = (
            rf"(?:\s*[,;|]\s*|\s+){next_number_pattern}\s*(?:[.):=–—-]+(?!\d)\s*(?=\S)|(?<=\d)\s*(?=[A-H]\b))",
            rf"(?:\s*[;|]\s*|\t|(?<=^[A-Ha-h]),?\s|(?<=^True),?\s|(?<=^False),?\s){next_number_pattern}\s+(?=\S)",
            r"\t(?:[Qq(])?(\d{1,3})[.)]\s+",
        )
        if not (
            match := min(
                filter(None, (re.search(pattern, remainder) for pattern in patterns)),
                key=re.Match.start,
                default=None,
            )
        ):
            break
        answers.append((label, remainder[: match.start()]))
        label, remainder = match[1], remainder[match.end() :]
    return [*answers, (label, remainder)]
