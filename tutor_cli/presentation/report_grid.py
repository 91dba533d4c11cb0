"""The teacher's report as text: for each lesson, a grid of students by questions."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from tutor_cli.domain.enums import ActivityType
from tutor_cli.presentation.symbols import STATUS_LEGEND, STATUS_SYMBOLS
from tutor_cli.services.report import ReportRow

_COLUMN_WIDTH_CELLS = 3


def format_report_grids(rows: Sequence[ReportRow], measure_width: Callable[[str], int]) -> list[str]:
    """Return the lines of one grid for each lesson in `rows`, followed by the legend.

    `rows` must be grouped by series. `measure_width` returns the width of a string in terminal cells.
    """
    if not rows:
        return ["There are no results yet."]
    name_width = max(measure_width(row.student) for row in rows) + 1
    lines: list[str] = []
    for _, group in groupby(rows, lambda row: row.series):
        lesson_rows = list(group)
        lines += _format_grid_header(lesson_rows[0], name_width)
        for row in lesson_rows:
            padding = " " * (name_width - measure_width(row.student))
            lines.append(row.student + padding + _format_results(row))
    return [*lines, "", STATUS_LEGEND, "Add --answers for their own words."]


def _format_grid_header(row: ReportRow, name_width: int) -> Iterator[str]:
    """Yield a blank line, the lesson title of `row`, and the question numbers indented by `name_width`."""
    question_numbers = range(1, len(row.statuses) + 1)
    yield ""
    yield row.lesson
    yield " " * name_width + "".join(str(number).rjust(_COLUMN_WIDTH_CELLS) for number in question_numbers)


def _format_results(row: ReportRow) -> str:
    """Return a symbol for each question status in `row`, followed by the student's other activities."""
    symbols = "".join(STATUS_SYMBOLS[status].rjust(_COLUMN_WIDTH_CELLS) for status in row.statuses)
    other_activities = [activity for activity in row.activities if activity != ActivityType.QUESTIONS]
    if other_activities:
        return f"{symbols}  also: {', '.join(other_activities)}"
    return symbols
