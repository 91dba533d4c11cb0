"""Storage of private turns: a concern, and every utterance until the student returns to the lesson."""

import hashlib
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from tutor_cli.domain.enums import Move
from tutor_cli.domain.serialization import from_json, to_json
from tutor_cli.domain.turn import Turn
from tutor_cli.errors import StorageError
from tutor_cli.storage.audit import AuditEvent, AuditKind, list_events, log_event
from tutor_cli.storage.concern_spool import SpoolEntry, append_spool_entry, clear_spool, read_spool_entries
from tutor_cli.storage.database import open_transaction

_CONCERN_ID_CHARACTERS = 16


@dataclass(frozen=True)
class ConcernLine:
    """One stored private utterance."""

    concern_id: str  # shared by a concern and the utterances that follow it
    student_id: str
    attempt_id: str
    number: int
    text: str
    timestamp: str
    is_read: bool


@dataclass(frozen=True)
class ConcernSummary:
    """Counts for the whole computer, so that filtering a report does not reveal whose concerns they are."""

    raised_count: int
    unread_count: int
    deleted_count: int
    withheld_count: int  # raised on another computer and exported without their text
    events: list[AuditEvent]


def save_private_turn(attempt_id: str, turn: Turn) -> None:
    """Store `turn`. If the database cannot be written, spool it and raise `StorageError`."""
    try:
        drain_spool()
        with open_transaction() as db:
            _insert_private_turn(db, attempt_id, turn)
    except StorageError:
        entry = SpoolEntry(attempt_id, turn)
        if entry not in read_spool_entries():
            append_spool_entry(entry)
        raise


def drain_spool() -> None:
    """Move spooled turns into the database."""
    if not read_spool_entries():
        return
    try:
        with open_transaction() as db:
            entries = read_spool_entries()
            for entry in entries:
                _insert_private_turn(db, entry.attempt, entry.turn)
        with open_transaction():  # the write lock keeps two processes from clearing at once
            if read_spool_entries() == entries:
                clear_spool()
    except StorageError as error:
        raise StorageError(f"A concern was raised and is waiting to be saved. {error}") from error


def _insert_private_turn(db: sqlite3.Connection, attempt_id: str, turn: Turn) -> None:
    """Insert `turn` unless it is already stored, so that a retry is idempotent."""
    serialized_turn = to_json(turn)
    query = "SELECT turn FROM concerns WHERE attempt = ?"
    stored_turns = [text for (text,) in db.execute(query, (attempt_id,))]
    cursor = db.execute("UPDATE attempts SET paused = ? WHERE id = ?", (turn.is_paused, attempt_id))
    if not cursor.rowcount:
        # The student was deleted while their lesson was open.
        if turn.move == Move.CARE:
            log_event(db, AuditKind.DELETED, [_compute_concern_id(attempt_id, 0, turn)])
    elif turn.line and turn.is_paused and serialized_turn not in stored_turns:
        row = attempt_id, len(stored_turns), serialized_turn
        db.execute("INSERT INTO concerns (attempt, number, turn) VALUES (?, ?, ?)", row)


def _compute_concern_id(attempt_id: str, number: int, turn: Turn) -> str:
    """Return a digest that includes the utterance, so that an exported id cannot be linked to `attempt_id`."""
    digest = hashlib.sha256(f"{attempt_id} {number} {turn.at} {turn.line}".encode()).hexdigest()
    return digest[:_CONCERN_ID_CHARACTERS]


def load_private_turns(db: sqlite3.Connection, attempt_id: str) -> list[Turn]:
    """Return the private turns of `attempt_id` in order."""
    rows = db.execute("SELECT turn FROM concerns WHERE attempt = ? ORDER BY number", (attempt_id,))
    return [from_json(Turn, serialized_turn) for (serialized_turn,) in rows]


def list_concern_lines(db: sqlite3.Connection) -> list[ConcernLine]:
    """Return all private utterances, ordered by attempt and turn number."""
    query = (
        "SELECT student, concerns.attempt, number, turn, is_read FROM concerns "
        "JOIN attempts ON attempts.id = concerns.attempt ORDER BY attempts.rowid, number"
    )
    lines = []
    concern_id = ""
    for student_id, attempt_id, number, serialized_turn, is_read in db.execute(query):
        turn = from_json(Turn, serialized_turn)
        if turn.move == Move.CARE or number == 0:
            concern_id = _compute_concern_id(attempt_id, number, turn)
        if turn.line:
            lines.append(
                ConcernLine(concern_id, student_id, attempt_id, number, turn.line, turn.at, bool(is_read))
            )
    return lines


def get_concern_ids(lines: Sequence[ConcernLine]) -> list[str]:
    """Return the distinct concern ids of `lines`, in order of first occurrence."""
    return list(dict.fromkeys(line.concern_id for line in lines))


def summarize_concerns(db: sqlite3.Connection) -> ConcernSummary:
    """Return the concern counts, computed from the stored concerns and the audit log."""
    lines = list_concern_lines(db)
    events = list_events(db)
    stored_ids = set(get_concern_ids(lines))
    logged_ids = {event.concern for event in events if event.concern}
    deleted_ids = {event.concern for event in events if event.kind == AuditKind.DELETED}
    return ConcernSummary(
        raised_count=len(stored_ids | logged_ids),
        unread_count=len({line.concern_id for line in lines if not line.is_read}),
        deleted_count=len(deleted_ids - stored_ids),
        withheld_count=len(logged_ids - stored_ids - deleted_ids),
        events=events,
    )


def mark_lines_read(lines: Sequence[ConcernLine]) -> None:
    """Record a disclosure of `lines`. Call it before they are displayed, so that no reading goes unlogged."""
    if lines:
        with open_transaction() as db:
            keys = [(line.attempt_id, line.number) for line in lines]
            db.executemany("UPDATE concerns SET is_read = 1 WHERE attempt = ? AND number = ?", keys)
            log_event(db, AuditKind.READ, get_concern_ids(lines))
