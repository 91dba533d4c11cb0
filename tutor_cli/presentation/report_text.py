"""Plain-text formatting of reports, shared by the TUI and the CLI."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING

from tutor_cli.domain.enums import ActivityType
from tutor_cli.services.mastery import StudentProgress
from tutor_cli.services.report import AnswerRow, Report, VerdictSource
from tutor_cli.storage.audit import AuditKind
from tutor_cli.storage.concerns import ConcernSummary
from tutor_cli.timestamps import format_local_time

if TYPE_CHECKING:  # the review queue imports numpy, which `tutor report` must not load
    from tutor_cli.services.review_queue import ReviewView

_BAR_WIDTH = 20
_LABEL_WIDTH = 12
_MAX_TITLE_CHARACTERS = 30
_MAX_LISTED_LESSONS = 15
_MAX_LISTED_EVENTS = 4


def format_concern_summary(summary: ConcernSummary) -> list[str]:
    """Return the counts of concerns and the audit log, which identify no student."""
    if not summary.raised_count:
        return []
    counts = f"{summary.raised_count} raised, {summary.unread_count} unread, {summary.deleted_count} deleted"
    lines = [f"Concerns on this computer: {counts}."]
    if summary.withheld_count:
        lines.append(
            f"{summary.withheld_count} came from another computer without their words: "
            "set a PIN there and export again."
        )
    for kind in AuditKind:
        timestamps = dict.fromkeys(event.at for event in summary.events if event.kind == kind and event.at)
        if timestamps:
            lines.append(f"  {kind[0].upper()}{kind[1:]}: {_format_event_times(timestamps)}")
    return lines


def _format_event_times(timestamps: Iterable[str]) -> str:
    """Return `timestamps` in local time, truncating a long list to its first and last two items."""
    local_times = [format_local_time(timestamp) for timestamp in timestamps]
    if len(local_times) > _MAX_LISTED_EVENTS:
        first, *omitted, second_last, last = local_times
        local_times = [first, f"{len(omitted)} more times", second_last, last]
    return ", ".join(local_times)


def format_concerns(report: Report, *, include_concerns: bool) -> list[str]:
    """Return the concern summary of `report`, followed by the text of each concern that it includes."""
    lines = format_concern_summary(report.concern_summary)
    if report.concerns:
        lines.append("Concerns. Please read these first:")
        for concern in report.concerns:
            lines.append(
                f"{concern.student}, {format_local_time(concern.at)}, in “{concern.lesson}”: {concern.words}"
            )
    elif lines and not include_concerns:
        lines.append("Their words are shown only behind a PIN ('tutor pin'), in the full report.")
    return lines


def format_answers(answers: Iterable[AnswerRow]) -> Iterator[str]:
    """Yield the lines that list `answers`, grouped by student, lesson, activity and question."""
    sections = groupby(answers, attrgetter("student", "lesson", "activity"))
    for (student, lesson, activity), section_answers in sections:
        activity_suffix = "" if activity == ActivityType.QUESTIONS else f" ({activity})"
        yield ""
        yield f"{student}: {lesson}{activity_suffix}"
        for (number, question), rows in groupby(section_answers, attrgetter("number", "question")):
            yield f"  {number}. {question}" if number else f"  {question}"
            yield from map(_format_answer_row, rows)


def _format_answer_row(row: AnswerRow) -> str:
    ruling_suffix = ", ruled by you" if row.marked_by == VerdictSource.TEACHER else ""
    return f"      {row.answer}  [{row.verdict or 'not marked'}{ruling_suffix}]"


def _format_bar(label: str, fraction: float) -> str:
    """Return `label` in a fixed-width column, followed by a progress bar filled to `fraction`."""
    filled_cells = "█" * round(fraction * _BAR_WIDTH)
    return f"{label[:_LABEL_WIDTH]:{_LABEL_WIDTH}} {filled_cells.ljust(_BAR_WIDTH, '░')}"


def format_progress(progress: StudentProgress) -> Iterator[str]:
    """Yield a progress bar for each skill and each recent lesson in `progress`."""
    if not progress.lessons:
        yield "Answer some questions, and your progress will show here."
        return
    yield "Your skills: questions that you got by yourself"
    for skill, fraction in sorted(progress.mastery.items()):
        asked_count = progress.asked[skill]
        yield f"{_format_bar(skill, fraction)} {round(fraction * asked_count)} of {asked_count}"
    yield ""
    yield "Your lessons: questions that you got by yourself"
    for result in progress.lessons[-_MAX_LISTED_LESSONS:]:
        bar = _format_bar(result.day, result.alone / result.asked)
        yield f"{bar} {result.alone} of {result.asked}  {result.title[:_MAX_TITLE_CHARACTERS]}"


def format_review(view: ReviewView) -> list[str]:
    """Return the heading of `view`, one line per field, and a line of key bindings if it has any."""
    lines = [view.heading]
    lines += [f"{label}: {value}" if label else value for label, value in view.fields]
    if view.keys:
        lines.append("  ".join(f"{key} {description}" for key, description in view.keys))
    return lines
