"""Storage of attempts and their public turns."""

import logging
import sqlite3
from collections.abc import Mapping
from dataclasses import replace

from tutor_cli.domain.answer_digest import compute_answer_digest
from tutor_cli.domain.enums import ActivityType, Move
from tutor_cli.domain.lesson import Lesson
from tutor_cli.domain.lesson_revision import revise_attempt_lesson
from tutor_cli.domain.serialization import from_json, to_json
from tutor_cli.domain.turn import Attempt, Turn
from tutor_cli.errors import StorageError
from tutor_cli.storage.concerns import save_private_turn
from tutor_cli.storage.database import open_transaction
from tutor_cli.storage.lessons import (
    add_questions,
    add_version,
    load_lesson_version,
    match_series,
    register_lesson,
)

logger = logging.getLogger(__name__)

# Replaces the lesson in a serialized attempt. The lesson is stored once, since many attempts share it.
PLACEHOLDER_LESSON = Lesson("", ())


def resume_attempt(
    student_id: str, lesson: Lesson, activity: ActivityType
) -> tuple[Attempt, list[Turn]] | None:
    """Return the student's latest attempt at `lesson` and its turns, or None if it cannot be resumed.

    An attempt at the questions activity is updated to include any edits in `lesson`.
    """
    query = (
        "SELECT attempts.id, finished FROM attempts JOIN lessons ON lessons.id = attempts.lesson "
        "WHERE student = ? AND series = ? AND activity = ? ORDER BY attempts.rowid DESC"
    )
    with open_transaction() as db:
        _, series_id = register_lesson(db, lesson)
        row = db.execute(query, (student_id, series_id, activity)).fetchone()
        if row is None:
            return None
        attempt_id, is_finished = row
        if is_finished:
            return None
        attempt, turns = load_attempt(db, attempt_id)
        if activity != ActivityType.QUESTIONS or attempt.lesson == lesson:
            return attempt, turns
        closed_question_count = sum(1 for turn in turns if turn.outcome)
        revised_lesson = revise_attempt_lesson(attempt.lesson, lesson, closed_question_count)
        if not revised_lesson:
            logger.info("The unfinished attempt is incompatible with the edited lesson")
            return None
        version_id = add_version(db, revised_lesson, series_id)
        db.execute("UPDATE attempts SET lesson = ? WHERE id = ?", (version_id, attempt.id))
        return replace(attempt, lesson=revised_lesson), turns


def load_turns(db: sqlite3.Connection, attempt_id: str) -> list[Turn]:
    """Return the public turns of `attempt_id` in order."""
    rows = db.execute("SELECT turn FROM turns WHERE attempt = ? ORDER BY number", (attempt_id,))
    return [from_json(Turn, serialized_turn) for (serialized_turn,) in rows]


def load_attempt(db: sqlite3.Connection, attempt_id: str) -> tuple[Attempt, list[Turn]]:
    """Return the attempt `attempt_id`, including its lesson, and its public turns."""
    query = "SELECT lesson, attempt FROM attempts WHERE id = ?"
    version_id, serialized_attempt = db.execute(query, (attempt_id,)).fetchone()
    attempt = replace(from_json(Attempt, serialized_attempt), lesson=load_lesson_version(db, version_id))
    return attempt, load_turns(db, attempt_id)


def save_turn(attempt: Attempt, turn_number: int, turn: Turn) -> None:
    """Store `turn`. `turn_number` is the count of earlier public turns; turn 0 also inserts `attempt`."""
    if turn.is_private:
        save_private_turn(attempt.id, turn)
        return
    with open_transaction() as db:
        try:
            if turn_number == 0:
                version_id, _ = register_lesson(db, attempt.lesson)
                insert_attempt(db, attempt, version_id)
            insert_turn(db, attempt, turn_number, turn)
            if turn.move != Move.LEAVE:
                db.execute("UPDATE attempts SET paused = 0 WHERE id = ? AND paused", (attempt.id,))
        except sqlite3.IntegrityError as error:
            raise StorageError(
                "This lesson has changed in another window: open it again to go on."
            ) from error


def insert_attempt(db: sqlite3.Connection, attempt: Attempt, version_id: str) -> None:
    """Insert `attempt` as an unfinished attempt at the lesson version `version_id`."""
    serialized_attempt = to_json(replace(attempt, lesson=PLACEHOLDER_LESSON))
    db.execute(
        "INSERT INTO attempts (id, student, lesson, activity, started, attempt) VALUES (?, ?, ?, ?, ?, ?)",
        (attempt.id, attempt.student, version_id, attempt.activity, attempt.started, serialized_attempt),
    )


def insert_turn(db: sqlite3.Connection, attempt: Attempt, turn_number: int, turn: Turn) -> None:
    """Insert `turn`, register any question that it generated, and mark `attempt` finished if it is the last."""
    answer_digest = compute_answer_digest(turn.option or turn.line) if turn.line else None
    denormalized_values = (
        turn.about,
        turn.move,
        turn.intent,
        turn.verdict,
        turn.outcome,
        answer_digest,
        turn.line,
        turn.at,
    )
    db.execute(
        "INSERT INTO turns (attempt, number, about, move, intent, verdict, outcome, said, line, at, turn) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (attempt.id, turn_number, *denormalized_values, to_json(turn)),
    )
    if turn.drafted and turn.drafted.draft and turn.question and not attempt.lesson.questions:
        _, series_id = register_lesson(db, attempt.lesson)
        add_questions(db, series_id, [turn.drafted], first_number=turn.question)
    if turn.move == Move.FINISH:
        db.execute("UPDATE attempts SET finished = 1 WHERE id = ?", (attempt.id,))


def is_attempt_paused(attempt_id: str) -> bool:
    """Return whether `attempt_id` is paused by a concern."""
    with open_transaction(read_only=True) as db:
        return bool(db.execute("SELECT 1 FROM attempts WHERE id = ? AND paused", (attempt_id,)).fetchone())


def get_completion_by_name(student_id: str, library: Mapping[str, Lesson]) -> dict[str, bool]:
    """Return, for each lesson of `library` that the student has started, whether they finished its questions."""
    query = (
        "SELECT series, max(finished AND activity = ?) FROM attempts "
        "JOIN lessons ON lessons.id = attempts.lesson WHERE student = ? GROUP BY series"
    )
    with open_transaction(read_only=True) as db:
        completion_by_series = dict(db.execute(query, (ActivityType.QUESTIONS, student_id)))
        if not completion_by_series:
            return {}
        series_by_name = {name: match_series(db, lesson) for name, lesson in library.items()}
    return {
        name: bool(completion_by_series[series_id])
        for name, series_id in series_by_name.items()
        if series_id in completion_by_series
    }
