"""Export and merge of results files, which transfer records between computers. See docs/formats.md."""

import logging
import re
import sqlite3
from dataclasses import dataclass, replace
from pathlib import Path

from tutor_cli.domain.lesson import Lesson
from tutor_cli.domain.serialization import from_json, to_json
from tutor_cli.domain.turn import Attempt, Turn
from tutor_cli.errors import StorageError
from tutor_cli.file_io import read_text, write_text
from tutor_cli.storage.attempts import PLACEHOLDER_LESSON, insert_attempt, insert_turn, load_attempt
from tutor_cli.storage.audit import AuditEvent, AuditKind, insert_events, list_events, log_event
from tutor_cli.storage.concerns import drain_spool, get_concern_ids, list_concern_lines, load_private_turns
from tutor_cli.storage.database import open_transaction
from tutor_cli.storage.lessons import register_lesson
from tutor_cli.storage.question_status import AttemptSummary, list_attempts
from tutor_cli.storage.students import Student, find_student_id, insert_student

logger = logging.getLogger(__name__)

FORMAT = "tutor-results"
VERSION = 2
MAX_RESULTS_BYTES = 200_000_000  # about 400,000 turns
# Reads the version of a file that does not validate against the current schema.
_VERSION_HEADER = re.compile(rf"\W*format\W*{FORMAT}\W*version\W*(?P<version>\d{{1,9}})")


@dataclass(frozen=True)
class _AttemptRecord:
    """One attempt in a results file. The field names are part of the format."""

    attempt: Attempt  # with `PLACEHOLDER_LESSON`
    lesson: int  # an index into `_ResultsFile.lessons`
    turns: list[Turn]
    concerns: list[Turn]


@dataclass(frozen=True)
class _ResultsFile:
    """The root object of a results file. The field names are part of the format."""

    format: str
    version: int
    students: list[Student]
    lessons: list[Lesson]
    work: list[_AttemptRecord]
    audit: tuple[AuditEvent, ...] = ()  # unfiltered, so that it identifies no student


def export_results(path: Path, student_label: str | None, *, include_concerns: bool) -> tuple[int, int]:
    """Write the results of `student_label`, or of all students, to `path`.

    Return the counts of exported students and of withheld concerns. Concerns are withheld unless `include_concerns`.
    """
    drain_spool()
    with open_transaction(read_only=True) as db:
        attempts = list_attempts(db, None if student_label is None else find_student_id(db, student_label))
        lessons, records = _load_attempt_records(db, attempts, include_concerns=include_concerns)
        student_ids = {attempt.student_id for attempt in attempts}
        all_students = [Student(*row) for row in db.execute("SELECT id, name, reader FROM students")]
        students = [student for student in all_students if student.id in student_ids]
        concern_lines = list_concern_lines(db)
        concern_ids = get_concern_ids(concern_lines)
        raised_events = [
            AuditEvent(concern_id, AuditKind.RAISED, concern_id, "") for concern_id in concern_ids
        ]
        events = (*raised_events, *list_events(db))
    exported_lines = [line for line in concern_lines if include_concerns and line.student_id in student_ids]
    if exported_lines:
        with open_transaction() as db:
            log_event(db, AuditKind.EXPORTED, get_concern_ids(exported_lines))
    write_text(path, to_json(_ResultsFile(FORMAT, VERSION, students, lessons, records, events)))
    logger.info("Exported %d attempts of %d students", len(records), len(students))
    withheld_count = 0 if include_concerns else len(concern_ids)
    return len(students), withheld_count


def _load_attempt_records(
    db: sqlite3.Connection, summaries: list[AttemptSummary], *, include_concerns: bool
) -> tuple[list[Lesson], list[_AttemptRecord]]:
    """Return the distinct lessons of `summaries`, and a record for each attempt that indexes into them."""
    lesson_indexes: dict[Lesson, int] = {}
    records = []
    for summary in summaries:
        attempt, turns = load_attempt(db, summary.id)
        private_turns = load_private_turns(db, summary.id) if include_concerns else []
        lesson_index = lesson_indexes.setdefault(attempt.lesson, len(lesson_indexes))
        records.append(
            _AttemptRecord(replace(attempt, lesson=PLACEHOLDER_LESSON), lesson_index, turns, private_turns)
        )
    return list(lesson_indexes), records


def merge_results(path: Path) -> tuple[int, int]:
    """Merge the results file `path` atomically. Return the counts of new students and new turns."""
    results = _read_results_file(path)
    corruption_message = f"{path} is damaged: export it again."
    try:
        attempts = [replace(record.attempt, lesson=results.lessons[record.lesson]) for record in results.work]
    except IndexError as error:
        raise StorageError(corruption_message) from error
    with open_transaction() as db:
        try:
            student_count = sum(_merge_student(db, student) for student in results.students)
            insert_events(db, results.audit)
            version_ids = [register_lesson(db, lesson)[0] for lesson in results.lessons]
            turn_count = 0
            for attempt, record in zip(attempts, results.work, strict=True):
                turn_count += _merge_attempt(db, attempt, version_ids[record.lesson], record)
        except (
            sqlite3.IntegrityError,
            OverflowError,
        ) as error:  # an invalid reference or integer in the file
            raise StorageError(corruption_message) from error
    logger.info("Merged %d new students and %d new turns", student_count, turn_count)
    return student_count, turn_count


def _merge_student(db: sqlite3.Connection, student: Student) -> bool:
    """Insert `student`, set their self-rating if none is stored, and return whether they are new."""
    is_new = insert_student(db, student, is_merged=True)
    db.execute("UPDATE students SET reader = ifnull(reader, ?) WHERE id = ?", (student.reader, student.id))
    return is_new


def _merge_attempt(db: sqlite3.Connection, attempt: Attempt, version_id: str, record: _AttemptRecord) -> int:
    """Insert the public and private turns of `record` that are not yet stored, and return their count."""
    (stored_count,) = db.execute("SELECT count(*) FROM turns WHERE attempt = ?", (attempt.id,)).fetchone()
    if not db.execute("SELECT 1 FROM attempts WHERE id = ?", (attempt.id,)).fetchone():
        insert_attempt(db, attempt, version_id)
    new_turns = record.turns[stored_count:]
    if new_turns:
        db.execute("UPDATE attempts SET lesson = ? WHERE id = ?", (version_id, attempt.id))
    for turn_number, turn in enumerate(new_turns, stored_count):
        insert_turn(db, attempt, turn_number, turn)
    concern_rows = [(attempt.id, number, to_json(turn)) for number, turn in enumerate(record.concerns)]
    cursor = db.executemany(
        "INSERT OR IGNORE INTO concerns (attempt, number, turn) VALUES (?, ?, ?)", concern_rows
    )
    return len(new_turns) + max(cursor.rowcount, 0)


def _read_results_file(path: Path) -> _ResultsFile:
    """Parse `path`. Raise `StorageError` if it is invalid or has a version above `VERSION`."""
    text = read_text(path, limit=MAX_RESULTS_BYTES)
    try:
        results = from_json(_ResultsFile, text)
    except ValueError as error:
        raise _create_format_error(path, text) from error
    if results.format != FORMAT or results.version > VERSION:
        raise _create_format_error(path, text)
    return results


def _create_format_error(path: Path, text: str) -> StorageError:
    """Return the error for unsupported `text`, distinguishing a newer version from an invalid file."""
    header = _VERSION_HEADER.match(text)
    if header and int(header["version"]) > VERSION:
        return StorageError(f"{path} was written by a newer release of the tutor: upgrade to open it.")
    return StorageError(f"{path} is not a whole file of results from 'tutor export'.")
