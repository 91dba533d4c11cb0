"""`tutor report`."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tutor_cli.cli.authentication import authenticate_teacher
from tutor_cli.cli.options import Force, Json, LessonName, Pin, StudentName
from tutor_cli.errors import TutorError

if TYPE_CHECKING:
    from tutor_cli.services.report import Report, ReportRow

_UNSUPPORTED_SUFFIXES = (".pdf", ".doc", ".docx", ".odt", ".xls", ".xlsx", ".ods", ".tsv")

logger = logging.getLogger(__name__)


def show_report(
    student: StudentName = None,
    lesson: LessonName = None,
    answers: Annotated[bool, typer.Option("--answers", help="Each answer, in the student's words.")] = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
    json: Json = False,
    save: Annotated[
        Path | None,
        typer.Option(
            "--save", metavar="FILE", help="Save the CSV, or else a student's conversation (.html to print)."
        ),
    ] = None,
    force: Force = False,
    pin: Pin = None,
) -> None:
    """Show how each student did."""
    from tutor_cli.cli.lesson_lookup import find_series_ids
    from tutor_cli.file_io import check_overwrite
    from tutor_cli.services.lesson_files import refresh_edited_lessons
    from tutor_cli.services.report import build_report

    csv = csv or (save is not None and save.suffix.lower() == ".csv")
    if csv and json:
        raise TutorError("Choose either --json or --csv.")
    is_unlocked = authenticate_teacher(pin)
    refresh_edited_lessons()
    series_ids = None if lesson is None else find_series_ids(lesson)
    if save:
        check_overwrite(save, force)
    if save and not csv:
        _export_conversation(student, series_ids, save)
        return
    report = build_report(student, series_ids, answers=answers, include_concerns=is_unlocked and not csv)
    logger.debug("Reporting %d rows and %d answers", len(report.rows), len(report.answers))
    if csv:
        _write_csv_report(report, save, answers=answers)
    elif json:
        _print_json_report(report, answers=answers)
    else:
        _print_text_report(report, answers=answers, include_concerns=is_unlocked)


def _export_conversation(student_name: str | None, series_ids: set[str] | None, path: Path) -> None:
    """Write a conversation of `student_name`, on one of `series_ids` if given, to `path`."""
    from tutor_cli.cli.output import print_output
    from tutor_cli.presentation.html_transcript import save_conversation

    if student_name is None:
        raise TutorError("Say whose conversation to save, with --student.")
    if path.suffix.lower() in _UNSUPPORTED_SUFFIXES:
        raise TutorError(
            f"The tutor cannot write {path.suffix} files: end the name in .html, .csv or .jsonl."
        )
    save_conversation(student_name, series_ids, path)
    print_output(f"Wrote {path}.")


def _write_csv_report(report: Report, path: Path | None, *, answers: bool) -> None:
    """Write `report` as CSV to `path`, or to standard output if `path` is None."""
    from tutor_cli.cli.output import write_csv

    _print_concern_summary(report)
    header, rows = _build_table(report, answers=answers)
    csv_rows = [["; ".join(cell) if isinstance(cell, tuple) else cell for cell in row] for row in rows]
    write_csv([header, *csv_rows], path)


def _print_json_report(report: Report, *, answers: bool) -> None:
    """Print the concerns of `report`, then its rows, as JSON Lines."""
    from tutor_cli.cli.output import print_json

    _print_concern_summary(report)
    header, rows = _build_table(report, answers=answers)
    concerns = [{"concern": True} | concern._asdict() for concern in report.concerns]
    print_json(*concerns, *(dict(zip(header, row, strict=True)) for row in rows))


def _print_text_report(report: Report, *, answers: bool, include_concerns: bool) -> None:
    """Print the concerns of `report`, then each answer if `answers` is true, or else the grids."""
    from rich.cells import cell_len

    from tutor_cli.cli.output import print_output
    from tutor_cli.presentation.report_grid import format_report_grids
    from tutor_cli.presentation.report_text import format_answers, format_concerns

    if answers:
        result_lines = list(format_answers(report.answers)) or ["There are no answers yet."]
    else:
        result_lines = format_report_grids(report.rows, cell_len)
    print_output(
        "\n".join([*format_concerns(report, include_concerns=include_concerns), *result_lines]).strip("\n")
    )


def _print_concern_summary(report: Report) -> None:
    """Print the concern counts of `report` to standard error, which keeps standard output parsable."""
    from tutor_cli.cli.output import print_error
    from tutor_cli.presentation.report_text import format_concern_summary

    for line in format_concern_summary(report.concern_summary):
        print_error(line)


def _build_table(report: Report, *, answers: bool) -> tuple[Sequence[str], Sequence[Sequence[object]]]:
    """Return the header and rows of `report`: one per answer if `answers`, else per student and lesson."""
    from tutor_cli.services.report import COUNTED_STATUSES, AnswerRow

    if answers:
        return AnswerRow._fields, report.answers
    count_columns = [status.replace(" ", "_") for status in COUNTED_STATUSES]
    header = [
        "student", "lesson", "questions", *count_columns, "finished", "attempts", "last", "activities", "results",
    ]  # fmt: skip
    return header, [_build_summary_cells(row) for row in report.rows]


def _build_summary_cells(row: ReportRow) -> list[object]:
    """Return the values of `row` in the column order of `_build_table`."""
    from tutor_cli.services.report import count_statuses

    return [
        row.student,
        row.lesson,
        len(row.statuses),
        *count_statuses(row),
        row.finished,
        row.attempts,
        row.last,
        row.activities,
        row.statuses,
    ]
