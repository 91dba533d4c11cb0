"""Construction of lessons from a spreadsheet's question bank, with each cell assigned to its field."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from tutor_cli.domain.key_syntax import escape_answer
from tutor_cli.domain.lesson import Lesson, Question, get_option_letter
from tutor_cli.domain.lesson_factory import (
    MAX_QUESTIONS,
    build_lesson,
    build_question,
    check_limit,
    normalize_spacing,
)
from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.importers.question_bank import (
    BankRow,
    Grid,
    extract_unstructured_text,
    get_unused_columns,
    group_cells,
    parse_row,
    split_paragraphs,
)
from tutor_cli.lesson_io.markdown_writer import escape_markdown
from tutor_cli.lesson_io.table import Table
from tutor_cli.lesson_io.worksheet.answer_key_parser import KeyAnswer, ParsedAnswerKey
from tutor_cli.lesson_io.worksheet.labels import LABEL_STYLES
from tutor_cli.lesson_io.worksheet.line_scanner import Line, scan_lines, unescape_text
from tutor_cli.lesson_io.worksheet.option_parser import parse_option, split_trailing_options
from tutor_cli.lesson_io.worksheet.parser import ImportResult, check_text_size
from tutor_cli.lesson_io.worksheet.passage_parser import parse_glossary, parse_passage
from tutor_cli.lesson_io.worksheet.question_parser import strip_marks_and_answer_lines
from tutor_cli.lesson_io.worksheet.section_splitter import split_sections

_MIN_NEW_PASSAGE_WORDS = 81  # a shorter passage cell in an untitled bank continues the current passage
_LABELLED_ANSWER_PATTERN = re.compile(r"\s(?:[(\[][Aa]ns(?:wer)?:\s*(.+)[)\]]|Ans(?:wer)?:\s*(.+))$")


@dataclass
class Bank:
    """The rows of one lesson."""

    title: str = ""
    paragraphs: list[str] = field(default_factory=list)
    rows: list[BankRow] = field(default_factory=list)
    preamble: str = ""  # the cells outside the table, which may hold a title, instructions and the passage


def split_question_banks(
    table: Table, notes: list[str], numbers: Mapping[str, list[str]], *, has_passage_sheet: bool = False
) -> list[Bank]:
    """Return one bank for each passage in `table`. `numbers` is the workbook's `Sheet.numbers`."""
    notes += [f"The column “{header}” was not used." for header in get_unused_columns(table)]
    banks = [Bank()]
    for row_number, row in table.rows:
        if any(row[len(table.header) :]):
            raise LessonParseError(
                f"row {row_number} has more cells than the header; put quotes around a cell that holds a comma"
            )
        cells = group_cells(table, row)
        title = normalize_spacing(" ".join(cells["title"]))
        paragraphs = [paragraph for cell in cells["passage"] for paragraph in split_paragraphs(cell)]
        if _starts_new_lesson(banks[-1], title, paragraphs):
            banks.append(Bank())
        bank = banks[-1]
        bank.title = bank.title or title
        bank.paragraphs += [paragraph for paragraph in paragraphs if paragraph not in bank.paragraphs]
        has_answer = cells["key"] or cells["answer"]
        if cells["question"] or (cells["number"] and has_answer):
            parsed = _split_question_cell(parse_row(table, row, len(bank.rows) + 1))
            if not parsed.options:
                parsed.answers = _expand_numbers(parsed.answers, numbers)
            bank.rows.append(replace(parsed, row_number=row_number))
        elif (has_answer or cells["option"]) and "total" not in " ".join(row).lower():
            raise LessonParseError(f"row {row_number} has an answer but no question")
    preamble_grid: Grid = [row for _, row in table.preamble_rows]
    if not has_passage_sheet and not any(bank.paragraphs for bank in banks):
        return [replace(bank, preamble=extract_unstructured_text(preamble_grid)) for bank in banks]
    lines = [
        unescape_text(line).removeprefix("Title: ")
        for line in extract_unstructured_text(preamble_grid).split("\n\n")
        if line
    ]
    if lines and not has_passage_sheet and not banks[0].title:
        title = lines.pop(0)
        banks = [replace(bank, title=bank.title or title) for bank in banks]
    notes += [f"“{line[:60]}”, above the header, was not used." for line in lines if line != banks[0].title]
    return banks


def _expand_numbers(answers: list[str], numbers: Mapping[str, list[str]]) -> list[str]:
    """Replace each of `answers` that is a formatted number with its accepted forms, which are literal."""
    expanded: list[str] = []
    for answer in answers:
        expanded += map(escape_answer, numbers[answer]) if answer in numbers else [answer]
    return expanded


def _starts_new_lesson(bank: Bank, title: str, paragraphs: list[str]) -> bool:
    if bank.title:
        return title not in ("", bank.title)
    is_long = len(" ".join(paragraphs).split()) >= _MIN_NEW_PASSAGE_WORDS
    return bool(is_long and bank.paragraphs and bank.rows and paragraphs[0] not in bank.paragraphs)


def _split_question_cell(row: BankRow) -> BankRow:
    """Move a labelled answer or lettered options out of the question's cell, if no other cell gives them."""
    text = " ".join(row.text.split())
    answers = row.answers
    options = row.options
    if not answers and (match := _LABELLED_ANSWER_PATTERN.search(text)):
        text = text[: match.start()]
        answers = [match[1] or match[2]]
    if not options:
        stem, lettered_options = split_trailing_options(text, Line(0, text))
        candidates = [
            f"{option.text}*" if option.is_starred else option.text for option in lettered_options.values()
        ]
        # "(a) Who left? (b) When?" with a written answer is a question in two parts.
        is_multipart = any(option.endswith("?") for option in candidates)
        if lettered_options and not is_multipart:
            text, options = stem, candidates
    return replace(row, text=strip_marks_and_answer_lines(text), answers=answers, options=options)


def get_key_answers(banks: Sequence[Bank]) -> tuple[KeyAnswer, ...]:
    """Return the answers in `banks`, for use as the key to other questions."""
    return tuple(
        KeyAnswer(0, "", row.label, escape_markdown(answer))
        for bank in banks
        for row in bank.rows
        for answer in [" / ".join(row.answers)]
        if answer
    )


def build_import_result(
    bank: Bank, default_title: str, passage: Lesson | None, key: ParsedAnswerKey
) -> ImportResult:
    """Build the lesson in `bank`. `passage`, if given, replaces the bank's own passage."""
    check_limit(len(bank.rows), MAX_QUESTIONS, "questions")
    check_text_size(bank.preamble + key.text)
    omitted_lines: list[Line] = []
    notes: list[str] = []
    sections = split_sections(scan_lines(bank.preamble))
    parsed_passage = parse_passage(sections.pop("passage", []), omitted_lines)
    glossary = parse_glossary(sections.pop("glossary", []), omitted_lines)
    omitted_lines += [line for lines in sections.values() for line in lines]
    rows = apply_key(bank.rows, key.parse_answers(LABEL_STYLES[0], omitted_lines))
    questions = [question for row in rows if (question := _build_question(row, notes))]
    if notes and not questions:
        raise LessonParseError(
            "its questions need several options at once, which the tutor lacks: make them written questions"
        )
    title = bank.title or parsed_passage.title or default_title
    paragraphs = [*parsed_passage.paragraphs, *bank.paragraphs]
    omitted_texts = [unescape_text(line.text) for line in omitted_lines]
    if passage:
        omitted_texts += paragraphs
        title, paragraphs = passage.title, list(passage.paragraphs)
    lesson = build_lesson(title, paragraphs, questions, glossary, parsed_passage.settings)
    if passage:
        lesson = replace(lesson, simpler_sentences=passage.simpler_sentences)
    return ImportResult(lesson, tuple(notes), tuple(omitted_texts))


def apply_key(rows: list[BankRow], answers: list[KeyAnswer]) -> list[BankRow]:
    """Return `rows` with each of `answers` attached, by label if the labels are unique, or else in order."""
    if not answers:
        return rows
    rows = list(rows)
    labels = [row.label for row in rows]
    if all(answer.label for answer in answers) and max(Counter(labels).values(), default=1) == 1:
        if unknown_labels := [answer.label for answer in answers if answer.label not in labels]:
            raise LessonParseError(
                f"the key has an answer '{unknown_labels[0]}' with no question to go with it"
            )
        indexes = [labels.index(answer.label) for answer in answers]
    elif len(answers) == len(rows):
        indexes = list(range(len(rows)))
    else:
        raise LessonParseError(
            f"the key has {len(answers)} answers for {len(rows)} questions; number each of them"
        )
    for index, answer in zip(indexes, answers, strict=True):
        row = rows[index]
        text = unescape_text(answer.text).removeprefix(row.text).strip()  # a key may repeat the question
        if row.options and row.answers and row.answers[0].lower() != text.lower():
            raise LessonParseError(f"question {row.label} has one answer beside it and another in the key")
        rows[index] = replace(row, answers=[*row.answers, text])
    return rows


def _build_question(row: BankRow, notes: list[str]) -> Question | None:
    """Return the question in `row`, or None, with a note, if it needs several options at once."""
    parsed_options = [parse_option(option, Line(0, option), is_checked=False) for option in row.options]
    marked_indexes = [
        index for index, option in enumerate(parsed_options) if option.is_starred and option.text
    ]
    if len(marked_indexes) > 1 and not row.answers:
        notes.append(
            f"“{row.text[:50]}” needs several options at once, so it was left out: make it a written question."
        )
        return None
    options = list(row.options)
    answers = row.answers
    if len(marked_indexes) == 1:
        index = marked_indexes[0]
        marked_answers = (get_option_letter(index).lower(), parsed_options[index].text.lower())
        # Beside a key that names another option, an asterisk is part of the option's text.
        if all(answer.lower().strip("().") in marked_answers for answer in answers):
            options[index] = parsed_options[index].text
            answers = [get_option_letter(index)]
    try:
        return build_question(
            row.text, answers, options, evidence=row.evidence, hints=row.hints, skill=" ".join(row.skills)
        )
    except LessonParseError as error:
        raise LessonParseError(f"the question in row {row.row_number} {error}") from error
