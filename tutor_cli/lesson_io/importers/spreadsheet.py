"""Import of CSV files and workbooks."""

from dataclasses import dataclass, field, replace

from tutor_cli.domain.lesson import Lesson, assign_question_ids
from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.importers.bank_lessons import (
    Bank,
    build_import_result,
    get_key_answers,
    split_question_banks,
)
from tutor_cli.lesson_io.importers.question_bank import (
    extract_unstructured_text,
    find_bank,
    has_passage_column,
    has_question_column,
)
from tutor_cli.lesson_io.table import Table, parse_csv_grids
from tutor_cli.lesson_io.worksheet.answer_key_parser import ParsedAnswerKey
from tutor_cli.lesson_io.worksheet.parser import ImportResult, parse_worksheet
from tutor_cli.lesson_io.worksheet.section_splitter import classify_heading

_NO_HEADER_MESSAGE = "there is no header row with a 'Question' column; add one, with 'Answer' beside it"
_MIN_WORKSHEET_WORDS = 50  # in a workbook with no table


@dataclass
class Spreadsheet:
    """The question banks and text of a file. A sheet without a header row is treated as worksheet text."""

    banks: list[Bank] = field(default_factory=list)
    key_banks: list[Bank] = field(default_factory=list)
    passage_text: str = ""
    questions_text: str = ""
    key_text: str = ""

    def build_results(
        self, default_title: str, passage: Lesson | None, key: ParsedAnswerKey
    ) -> list[ImportResult]:
        """Return a result for each lesson. `passage` and `key` come from companion files."""
        key = ParsedAnswerKey(f"{self.key_text}\n\n{key.text}", (*get_key_answers(self.key_banks), *key.rows))
        if not self.banks:
            if not self.passage_text and not self.questions_text:
                raise LessonParseError(_NO_HEADER_MESSAGE)
            return [
                parse_worksheet(f"{self.passage_text}\n\n{self.questions_text}", default_title, passage, key)
            ]
        if not (self.passage_text or self.questions_text or self.key_text or self.key_banks):
            return [build_import_result(bank, default_title, passage, key) for bank in self.banks]
        merged_bank = Bank(
            next((bank.title for bank in self.banks if bank.title), ""),
            [paragraph for bank in self.banks for paragraph in bank.paragraphs],
            [row for bank in self.banks for row in bank.rows],
            "\n\n".join([self.passage_text, *(bank.preamble for bank in self.banks)]),
        )
        result = build_import_result(merged_bank, default_title, passage, key)
        if not self.questions_text:
            return [result]
        worksheet_result = parse_worksheet(self.questions_text, default_title, result.lesson)
        lesson = replace(
            result.lesson,
            questions=assign_question_ids([*worksheet_result.lesson.questions, *result.lesson.questions]),
        )
        return [
            ImportResult(
                lesson, result.notes + worksheet_result.notes, result.left_out + worksheet_result.left_out
            )
        ]

    def build_key(self) -> ParsedAnswerKey:
        """Return the spreadsheet's answers as the answer key for another file's questions."""
        text = f"{self.passage_text}\n\n{self.key_text}"
        return ParsedAnswerKey(text, get_key_answers(self.key_banks or self.banks))


def import_csv(text: str, notes: list[str]) -> Spreadsheet:
    """Parse the question bank or answer key in the CSV `text`, appending warnings to `notes`."""
    if not (table := find_bank(parse_csv_grids(text))):
        raise LessonParseError(_NO_HEADER_MESSAGE)
    banks = split_question_banks(table, notes, {})
    return Spreadsheet(banks=banks) if has_question_column(table) else Spreadsheet(key_banks=banks)


def import_workbook(data: bytes, notes: list[str], *, is_xlsx: bool) -> Spreadsheet:
    """Parse the workbook `data`, appending warnings to `notes`.

    A sheet may contain the passage, the questions, the answer key or a whole lesson.
    """
    from tutor_cli.lesson_io.importers.workbook_cells import read_sheets

    texts: dict[str, str] = {}
    tables: dict[str, Table] = {}
    numbers: dict[str, list[str]] = {}
    for sheet in read_sheets(data, is_xlsx=is_xlsx):
        numbers |= sheet.numbers
        if sheet.is_hidden:
            notes.append(f"The hidden sheet “{sheet.name}” was not used.")
        elif sheet.has_unknown_formats:
            raise LessonParseError(
                f"the sheet “{sheet.name}” has decimals, percentages, dates or times, "
                "whose formats can be read only from .xlsx; save it as .xlsx"
            )
        elif table := find_bank([sheet.grid]):
            tables[sheet.name] = table
        elif text := extract_unstructured_text(sheet.grid):
            texts[sheet.name] = text
    spreadsheet = Spreadsheet(passage_text=texts.pop(_find_passage_sheet(texts, list(tables.values())), ""))
    if not tables and len(spreadsheet.passage_text.split()) < _MIN_WORKSHEET_WORDS:
        raise LessonParseError(_NO_HEADER_MESSAGE)
    for name, text in texts.items():
        section = classify_heading(name)
        if section == "key":
            spreadsheet.key_text += f"{text}\n\n"
        elif section == "questions":
            spreadsheet.questions_text += f"## Questions\n\n{text}\n\n"
        else:
            notes.append(f"The sheet “{name}” was not used.")
    for name, table in tables.items():
        banks = split_question_banks(table, notes, numbers, has_passage_sheet=bool(spreadsheet.passage_text))
        if not has_question_column(table) or (spreadsheet.banks and classify_heading(name) == "key"):
            spreadsheet.key_banks += banks
        else:
            spreadsheet.banks += banks
    return spreadsheet


def _find_passage_sheet(texts: dict[str, str], tables: list[Table]) -> str:
    """Return the name of the longest sheet in `texts`, or "" if the passage is in or above a table."""
    if not texts or any(map(has_passage_column, tables)):
        return ""
    name = max(texts, key=lambda name: len(texts[name]))
    preamble_length = sum(len(cell) for table in tables for _, row in table.preamble_rows for cell in row)
    return name if len(texts[name]) > preamble_length else ""
