"""`tutor mark`."""

import logging
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from tutor_cli.cli.options import ERROR_EXIT_CODE, Device, Json
from tutor_cli.domain.enums import Act
from tutor_cli.errors import LessonParseError, TutorError

logger = logging.getLogger(__name__)


def mark_answers(
    file: Annotated[Path, typer.Argument(help="A CSV of answers, or JSON Lines.")],
    json: Json = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print the rows as CSV, with their verdicts.")] = False,
    lesson: Annotated[
        str | None, typer.Option("--lesson", metavar="LESSON", help="Take the key from a lesson.")
    ] = None,
    device: Device = "auto",
) -> None:
    """Mark a batch of answers, as a conversation would."""
    from rich.console import Console
    from rich.progress import Progress

    from tutor_cli.cli.output import print_error, print_json, write_csv
    from tutor_cli.lesson_io.library import load_lesson
    from tutor_cli.services.batch_grading import grade_batch_row
    from tutor_cli.services.batch_input import read_batch_file
    from tutor_cli.services.model_setup import load_backends
    from tutor_cli.storage.teacher_feedback import load_overrides

    if json and csv:
        raise TutorError("Choose either --json or --csv.")
    header, rows = read_batch_file(file, load_lesson(lesson, print_error) if lesson else None)
    backends = load_backends(device, print_error)
    overrides = load_overrides()
    output_rows: list[list[str]] = []
    error_count = 0
    # JSON lines printed to a terminal would interleave with the progress bar.
    hide_progress = not sys.stderr.isatty() or (json and sys.stdout.isatty())
    with Progress(
        console=Console(stderr=True), transient=True, disable=hide_progress, redirect_stdout=False
    ) as progress_bar:
        for row in progress_bar.track(rows, description="Marking"):
            result: Mapping[str, Any]
            try:
                result = grade_batch_row(row, backends, overrides)
            except LessonParseError as error:
                logger.debug("Row %d is invalid", row.number, exc_info=True)
                print_error(f"{file}, row {row.number}: this row {error}.")
                result = _build_error_result(row.number, error)
                error_count += 1
            if json:
                print_json(result)
            else:
                output_rows.append([*row.cells, *_format_result(result)])
    logger.debug("Graded %d rows, of which %d are invalid", len(rows), error_count)
    if csv:
        write_csv([[*header, "verdict", "note"], *output_rows], None)
    elif not json:
        _print_result_table([*header, "Verdict", "Note"], output_rows)
    if error_count:
        raise typer.Exit(ERROR_EXIT_CODE)


def _build_error_result(row_number: int, error: LessonParseError) -> dict[str, Any]:
    """Return the JSON result for the invalid row `row_number`."""
    return {"verdict": None, "act": None, "concern": False, "row": row_number, "error": f"This row {error}."}


def _format_result(result: Mapping[str, Any]) -> tuple[str, str]:
    """Return the verdict and note cells for the JSON `result` of a row."""
    if "error" in result:
        return "", result["error"]
    if "choice" in result:
        verdict_cell = f"choice {result['choice']}" if result["choice"] else "no choice"
        return verdict_cell, ""
    if "quality" in result:
        return f"quality {result['quality']}", ", ".join(result["strategies"])
    if result["concern"]:
        return "", "Please read this one yourself."
    if result["verdict"]:
        return result["verdict"], ""
    if result["act"] == Act.ANSWER:
        return "", "There is no key to mark it by."
    return "", "This is not an answer."


def _print_result_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print `rows` under `header`, omitting any passage column."""
    from tutor_cli.cli.output import print_table

    column_indexes = [index for index, name in enumerate(header) if name.lower() != "passage"]
    visible_header = [header[index] for index in column_indexes]
    print_table(visible_header, [[row[index] for index in column_indexes] for row in rows])
