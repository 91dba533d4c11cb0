"""The data of the teacher's report: question statuses, answers and concerns."""

import sqlite3
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from tutor_cli.domain.enums import ActivityType, Intent, Move, Outcome
from tutor_cli.domain.turn import Turn
from tutor_cli.errors import TutorError
from tutor_cli.storage.attempts import load_turns
from tutor_cli.storage.concerns import (
    ConcernSummary,
    drain_spool,
    list_concern_lines,
    mark_lines_read,
    summarize_concerns,
)
from tutor_cli.storage.database import open_transaction
from tutor_cli.storage.lessons import list_retired_slots, load_titles
from tutor_cli.storage.question_status import (
    AttemptSummary,
    QuestionStatus,
    StatusTable,
    compute_first_statuses,
    list_attempts,
)
from tutor_cli.storage.students import find_student_id, load_student_labels
from tutor_cli.storage.verdict_index import VerdictIndex
from tutor_cli.text.collation import get_sort_key

COUNTED_STATUSES = (
    QuestionStatus.ALONE,
    QuestionStatus.WITH_HINTS,
    QuestionStatus.SHOWN,
    QuestionStatus.UNSURE,
    QuestionStatus.INCORRECT,
)
_UNANSWERED_STATUSES = (QuestionStatus.NOT_STARTED, QuestionStatus.STARTED)


class VerdictSource(StrEnum):
    """The origin of a verdict, as the `marked_by` column reports it."""

    NONE = ""
    TUTOR = "tutor"
    TEACHER = "teacher"


class ReportRow(NamedTuple):
    """The results of one student on one lesson series."""

    student: str
    lesson: str
    series: str
    finished: bool
    attempts: int
    last: str  # the start timestamp of the latest attempt
    activities: tuple[str, ...]
    statuses: tuple[QuestionStatus, ...]  # in question order


class AnswerRow(NamedTuple):
    """One answer. The field names are the columns of `tutor report --answers` in CSV and JSON."""

    student: str
    lesson: str
    activity: str
    number: int | None
    question: str
    answer: str
    verdict: str  # for an explanation, its quality; for a brainstorm, the matched ideas
    marked_by: VerdictSource
    at: str


class ConcernRow(NamedTuple):
    """One private utterance. The field names are keys of `tutor report --json`."""

    student: str
    lesson: str
    at: str
    words: str


@dataclass(frozen=True)
class Report:
    """The result of `build_report`."""

    rows: list[ReportRow]
    answers: list[AnswerRow]  # empty unless requested
    concern_summary: ConcernSummary
    concerns: list[ConcernRow]  # empty unless the PIN was verified


class _GradedUtterance(NamedTuple):
    """The fields of an `AnswerRow` that vary within an attempt."""

    question_number: int | None
    prompt: str
    utterance: str
    verdict: str
    verdict_source: VerdictSource
    timestamp: str


def filter_attempts(
    db: sqlite3.Connection, student_label: str | None, series_ids: Collection[str] | None
) -> list[AttemptSummary]:
    """Return the attempts that match `student_label` and `series_ids`. None disables a filter."""
    student_id = None if student_label is None else find_student_id(db, student_label)
    attempts = list_attempts(db, student_id)
    return [attempt for attempt in attempts if series_ids is None or attempt.series_id in series_ids]


def build_report(
    student: str | None = None,
    series_ids: Collection[str] | None = None,
    *,
    answers: bool = False,
    include_concerns: bool = False,
) -> Report:
    """Build the report. With `include_concerns` it includes the text of concerns, which are logged as read."""
    drain_spool()
    with open_transaction(read_only=True) as db:
        attempts = filter_attempts(db, student, series_ids)
        verdict_index = VerdictIndex(db)
        labels = load_student_labels(db)
        titles = load_titles(db)
        rows = _build_status_rows(db, attempts, verdict_index, labels, titles)
        answer_rows = _build_answer_rows(db, attempts, verdict_index, labels, titles) if answers else []
        concern_summary = summarize_concerns(db)
        titles_by_attempt = {attempt.id: titles[attempt.series_id] for attempt in attempts}
        disclosed_lines = [
            line
            for line in list_concern_lines(db)
            if include_concerns and line.attempt_id in titles_by_attempt
        ]
    mark_lines_read(disclosed_lines)
    concern_rows = [
        ConcernRow(labels[line.student_id], titles_by_attempt[line.attempt_id], line.timestamp, line.text)
        for line in disclosed_lines
    ]
    return Report(rows, answer_rows, concern_summary, concern_rows)


def _build_status_rows(
    db: sqlite3.Connection,
    attempts: list[AttemptSummary],
    verdict_index: VerdictIndex,
    labels: dict[str, str],
    titles: dict[str, str],
) -> list[ReportRow]:
    """Return one row per student and series in `attempts`, sorted by lesson title and student label."""
    status_table = compute_first_statuses(db, attempts, verdict_index)
    slots_by_series = _select_reported_slots(db, verdict_index, status_table)
    attempt_groups: dict[tuple[str, str], list[AttemptSummary]] = {}
    for attempt in attempts:
        attempt_groups.setdefault((attempt.student_id, attempt.series_id), []).append(attempt)
    rows = []
    for (student_id, series_id), group in attempt_groups.items():
        statuses = status_table.get((student_id, series_id), {})
        slots = slots_by_series.get(series_id, [])
        rows.append(
            ReportRow(
                student=labels[student_id],
                lesson=titles[series_id],
                series=series_id,
                finished=any(
                    attempt.is_finished and attempt.activity == ActivityType.QUESTIONS for attempt in group
                ),
                attempts=len(group),
                last=group[-1].started_at,
                activities=tuple(dict.fromkeys(attempt.activity for attempt in group)),
                statuses=tuple(statuses.get(slot, QuestionStatus.NOT_STARTED) for slot in slots),
            )
        )
    return sorted(rows, key=lambda row: (get_sort_key(row.lesson), row.series, get_sort_key(row.student)))


def _select_reported_slots(
    db: sqlite3.Connection, verdict_index: VerdictIndex, status_table: StatusTable
) -> dict[str, list[str]]:
    """Return the question slots of each series, except retired slots that are absent from `status_table`."""
    used_slots = {(series_id, slot) for (_, series_id), statuses in status_table.items() for slot in statuses}
    excluded_slots = list_retired_slots(db) - used_slots
    return {
        series_id: [slot for slot in questions if (series_id, slot) not in excluded_slots]
        for series_id, questions in verdict_index.questions.items()
    }


def _build_answer_rows(
    db: sqlite3.Connection,
    attempts: list[AttemptSummary],
    verdict_index: VerdictIndex,
    labels: dict[str, str],
    titles: dict[str, str],
) -> list[AnswerRow]:
    """Return every answer in `attempts`, sorted by student label and lesson title."""
    sorted_attempts = sorted(
        attempts,
        key=lambda attempt: (
            get_sort_key(labels[attempt.student_id]),
            get_sort_key(titles[attempt.series_id]),
        ),
    )
    rows = []
    for attempt in sorted_attempts:
        if attempt.activity == ActivityType.QUESTIONS:
            answers = _iter_question_answers(db, attempt, verdict_index)
        else:
            answers = _iter_activity_answers(load_turns(db, attempt.id))
        for answer in answers:
            rows.append(
                AnswerRow(labels[attempt.student_id], titles[attempt.series_id], attempt.activity, *answer)
            )
    return rows


def _iter_question_answers(
    db: sqlite3.Connection, attempt: AttemptSummary, verdict_index: VerdictIndex
) -> Iterator[_GradedUtterance]:
    """Yield the answers in an `attempt` at the questions activity, with their current verdicts."""
    questions = verdict_index.questions.get(attempt.series_id, {})
    numbered_questions = {
        slot: (number, question.text) for number, (slot, question) in enumerate(questions.items(), 1)
    }
    query = (
        "SELECT about, line, verdict, said, at FROM turns WHERE attempt = ? AND about IS NOT NULL "
        "AND (verdict IS NOT NULL OR outcome = ? AND intent != ?) ORDER BY number"
    )
    rows = db.execute(query, (attempt.id, Outcome.SHARED, Intent.SKIP))
    for question_id, utterance, stored_verdict, digest, timestamp in rows:
        current = verdict_index.get_verdict(
            attempt.series_id, attempt.version_id, question_id, digest, stored_verdict
        )
        slot = verdict_index.get_slot(attempt.series_id, question_id)
        number, question_text = numbered_questions.get(slot, (None, ""))
        if not current.verdict:
            source = VerdictSource.NONE
        elif current.is_ruling:
            source = VerdictSource.TEACHER
        else:
            source = VerdictSource.TUTOR
        yield _GradedUtterance(number, question_text, utterance, current.verdict or "", source, timestamp)


def _iter_activity_answers(turns: list[Turn]) -> Iterator[_GradedUtterance]:
    """Yield the graded utterances in `turns`, each with the latest prompt that precedes it."""
    prompt = ""
    for turn in turns:
        if turn.line and (result := _format_turn_result(turn)):
            yield _GradedUtterance(None, prompt, turn.line, result, VerdictSource.TUTOR, turn.at)
        if turn.move == Move.ASK:
            prompt = " ".join(turn.main.split())


def _format_turn_result(turn: Turn) -> str | None:
    """Return the explanation quality, brainstorm ideas, verdict or selected option of `turn`."""
    if turn.quality is not None:
        return f"quality {turn.quality}"
    if turn.new_ideas:
        return "; ".join([*turn.ideas, "new idea"])
    if turn.ideas and not turn.revealed:
        return "; ".join(turn.ideas)
    return turn.verdict or turn.option


def count_statuses(row: ReportRow) -> list[int | None]:
    """Return the count of each of `COUNTED_STATUSES` in `row`, or all None if no question was answered."""
    has_answers = any(status not in _UNANSWERED_STATUSES for status in row.statuses)
    return [row.statuses.count(status) if has_answers else None for status in COUNTED_STATUSES]


def select_attempt(db: sqlite3.Connection, student_label: str, series_ids: Collection[str] | None) -> str:
    """Return the id of the attempt to export.

    It is the latest finished attempt at the student's latest lesson and activity, otherwise the latest attempt.
    Attempts without utterances are ignored unless there is no other.
    """
    attempts = filter_attempts(db, student_label, series_ids)
    if not attempts:
        filter_suffix = "" if series_ids is None else " on that lesson"
        raise TutorError(f"{student_label} has no conversation{filter_suffix}.")
    candidates = [attempt for attempt in attempts if _has_utterance(db, attempt.id)] or attempts
    latest = candidates[-1]
    for attempt in reversed(candidates):
        if (
            attempt.is_finished
            and attempt.series_id == latest.series_id
            and attempt.activity == latest.activity
        ):
            return attempt.id
    return latest.id


def _has_utterance(db: sqlite3.Connection, attempt_id: str) -> bool:
    query = "SELECT 1 FROM turns WHERE attempt = ? AND line IS NOT NULL AND move != ?"
    return db.execute(query, (attempt_id, Move.LEAVE)).fetchone() is not None
