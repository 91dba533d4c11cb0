"""The status of each question, computed from the stored turns."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from tutor_cli.domain.enums import ActivityType, Move, Outcome, Verdict
from tutor_cli.storage.verdict_index import CurrentVerdict, VerdictIndex


class QuestionStatus(StrEnum):
    """A student's result on one question. The values are printed in reports, and so must not change."""

    ALONE = "alone"
    WITH_HINTS = "with hints"
    SHOWN = "shown"
    UNSURE = "unsure"
    INCORRECT = "incorrect"
    ANSWERED = "answered"
    STARTED = "started"
    NOT_STARTED = "not started"


# Keyed by (student id, series id), then by question slot.
type StatusTable = dict[tuple[str, str], dict[str, QuestionStatus]]


class AttemptSummary(NamedTuple):
    """The columns of an attempt that reports need, which can be read without deserializing it."""

    id: str
    student_id: str
    series_id: str
    version_id: str
    activity: str
    started_at: str
    is_finished: bool


@dataclass
class QuestionHistory:
    """Accumulates the turns about one question, across attempts, until the question is closed."""

    status: QuestionStatus = QuestionStatus.STARTED
    is_closed: bool = False
    was_helped: bool = False
    was_unsure: bool = False
    was_partial: bool = False
    was_helped_in_earlier_attempt: bool = False
    was_graded_incorrect: bool = False
    is_unverified: bool = False  # a correct answer awaits its justification

    def apply_turn(
        self, move: str, stored_verdict: str | None, current: CurrentVerdict, outcome: str | None
    ) -> None:
        """Update the status from the columns of a turn and its `current` verdict, unless it is closed."""
        if self.is_closed:
            return
        verdict = current.verdict
        completes_partial_answer = (
            self.was_partial and stored_verdict == Verdict.CORRECT and verdict == Verdict.PARTIAL
        )
        if verdict == stored_verdict == Verdict.CORRECT and not outcome and not current.is_ruling:
            self.is_unverified = True
            return
        if self.was_graded_incorrect and outcome == Outcome.ALONE:  # a protest was upheld
            self.was_helped = self.was_helped_in_earlier_attempt
        self.was_graded_incorrect |= stored_verdict == Verdict.INCORRECT
        self.is_closed = bool(outcome) or verdict == Verdict.CORRECT
        is_verified = self.is_unverified and outcome == Outcome.HELPED
        if verdict == Verdict.CORRECT or completes_partial_answer or is_verified:
            self.status = QuestionStatus.WITH_HINTS if self.was_helped else QuestionStatus.ALONE
            return
        self.was_helped |= move == Move.HINT or verdict == Verdict.INCORRECT
        self.was_unsure |= verdict == Verdict.UNSURE
        self.was_partial |= verdict == Verdict.PARTIAL
        if outcome in (Outcome.ALONE, Outcome.HELPED):  # accepted then, but not by the current ruling or key
            is_unsure = verdict == Verdict.UNSURE or (verdict is None and self.was_unsure)
            self.status = QuestionStatus.UNSURE if is_unsure else QuestionStatus.INCORRECT
        elif self.was_unsure:
            self.status = QuestionStatus.UNSURE
        elif outcome:
            self.status = QuestionStatus.ANSWERED if outcome == Outcome.SHARED else QuestionStatus.SHOWN


def list_attempts(db: sqlite3.Connection, student_id: str | None = None) -> list[AttemptSummary]:
    """Return the attempts of `student_id`, or all attempts, in insertion order, which ignores the clock."""
    where_clause = "WHERE student = ?" if student_id else ""
    parameters = (student_id,) if student_id else ()
    query = (
        "SELECT attempts.id, student, series, lessons.id, activity, started, finished FROM attempts "
        f"JOIN lessons ON lessons.id = attempts.lesson {where_clause} ORDER BY attempts.rowid"
    )
    return [AttemptSummary(*row) for row in db.execute(query, parameters)]


def apply_attempt(
    db: sqlite3.Connection,
    attempt: AttemptSummary,
    verdict_index: VerdictIndex,
    histories: dict[str, QuestionHistory],
) -> dict[str, QuestionHistory]:
    """Apply the turns of `attempt` to `histories`, which is keyed by slot, and return it."""
    query = (
        "SELECT about, move, verdict, outcome, said FROM turns "
        "WHERE attempt = ? AND about IS NOT NULL ORDER BY number"
    )
    for history in histories.values():
        history.was_helped_in_earlier_attempt = history.was_helped
    for question_id, move, stored_verdict, outcome, digest in db.execute(query, (attempt.id,)).fetchall():
        slot = verdict_index.get_slot(attempt.series_id, question_id)
        if slot not in histories:
            histories[slot] = QuestionHistory()
        current = verdict_index.get_verdict(
            attempt.series_id, attempt.version_id, question_id, digest, stored_verdict
        )
        histories[slot].apply_turn(move, stored_verdict, current, outcome)
    return histories


def compute_first_statuses(
    db: sqlite3.Connection, attempts: Iterable[AttemptSummary], verdict_index: VerdictIndex
) -> StatusTable:
    """Return the status of each question in `attempts` at the first time that it was closed.

    Hints and wrong answers from an abandoned attempt still count, as does an answer shown in another activity.
    """
    histories: dict[tuple[str, str], dict[str, QuestionHistory]] = {}
    revealed_slots: dict[tuple[str, str], set[str]] = {}
    for attempt in attempts:
        key = attempt.student_id, attempt.series_id
        if attempt.activity == ActivityType.QUESTIONS:
            histories_by_slot = histories.setdefault(key, {})
            for slot in revealed_slots.pop(key, ()):
                history = histories_by_slot.setdefault(slot, QuestionHistory(QuestionStatus.NOT_STARTED))
                history.was_helped = True
            apply_attempt(db, attempt, verdict_index, histories_by_slot)
        else:
            for slot, history in apply_attempt(db, attempt, verdict_index, {}).items():
                if history.status != QuestionStatus.ALONE:
                    revealed_slots.setdefault(key, set()).add(slot)
    return {
        key: {slot: history.status for slot, history in histories_by_slot.items()}
        for key, histories_by_slot in histories.items()
    }
