"""Storage of local students and of students merged from results files."""

import sqlite3
import uuid
from dataclasses import dataclass
from enum import StrEnum

from tutor_cli.errors import TutorError
from tutor_cli.storage.audit import AuditKind, log_event
from tutor_cli.storage.concerns import drain_spool, get_concern_ids, list_concern_lines
from tutor_cli.storage.database import open_transaction
from tutor_cli.storage.student_labels import choose_label
from tutor_cli.text.collation import get_sort_key
from tutor_cli.text.sanitization import sanitize_line

MAX_NAME_CHARACTERS = 80
MAX_LOW_SELF_RATING = 2
PRIVACY_NOTICE = "Your teacher can read what you type here. It stays on this computer."


class ReadingLevelGroup(StrEnum):
    """A partition of students by self-rating. The values are stored, and so must not change."""

    LOW = "low"
    HIGH = "high"
    UNRATED = "unrated"


def get_reading_level_group(self_rating: int | None) -> ReadingLevelGroup:
    """Return the group that contains `self_rating`."""
    if self_rating is None:
        return ReadingLevelGroup.UNRATED
    return ReadingLevelGroup.HIGH if self_rating > MAX_LOW_SELF_RATING else ReadingLevelGroup.LOW


@dataclass(frozen=True)
class Student:
    """A student. The field names are part of the results format."""

    id: str
    name: str  # empty for the anonymous student
    reader: int | None = None  # self-rated reading ability, from 1 to 4

    @property
    def reading_level_group(self) -> ReadingLevelGroup:
        return get_reading_level_group(self.reader)


def get_or_create_student(name: str) -> Student:
    """Return the local student with `name`, compared case-insensitively, inserting one if there is none."""
    name = sanitize_line(name)
    if len(name) > MAX_NAME_CHARACTERS:
        raise TutorError(f"A student's name can have at most {MAX_NAME_CHARACTERS} characters.")
    with open_transaction() as db:
        student = _find_local_student(db, name)
        if student is None:
            student = Student(str(uuid.uuid4()), name)
            insert_student(db, student, is_merged=False)
        return student


def insert_student(db: sqlite3.Connection, student: Student, *, is_merged: bool) -> bool:
    """Insert `student` with an unused label, and return whether they are new."""
    name = sanitize_line(student.name)[:MAX_NAME_CHARACTERS]
    used_labels = {label.casefold() for label in load_student_labels(db).values()}
    query = "INSERT OR IGNORE INTO students (id, name, merged, label) VALUES (?, ?, ?, ?)"
    return bool(db.execute(query, (student.id, name, is_merged, choose_label(name, used_labels))).rowcount)


def get_student(name: str) -> Student:
    """Return the local student with `name`, compared case-insensitively. Raise `TutorError` if there is none."""
    with open_transaction(read_only=True) as db:
        student = _find_local_student(db, sanitize_line(name))
    if student is None:
        raise TutorError(
            f"Nobody called {name} has studied here." if name else "Say who you are, with --student NAME."
        )
    return student


def _list_local_students(db: sqlite3.Connection) -> list[Student]:
    return [Student(*row) for row in db.execute("SELECT id, name, reader FROM students WHERE NOT merged")]


def _find_local_student(db: sqlite3.Connection, name: str) -> Student | None:
    matches = (student for student in _list_local_students(db) if student.name.casefold() == name.casefold())
    return next(matches, None)


def list_student_names() -> list[str]:
    """Return the names of the local students in alphabetical order."""
    with open_transaction(read_only=True) as db:
        names = [student.name for student in _list_local_students(db) if student.name]
    return sorted(names, key=get_sort_key)


def save_self_rating(student: Student, self_rating: int) -> None:
    """Store `self_rating`, from 1 to 4, as the reading ability of `student`."""
    with open_transaction() as db:
        db.execute("UPDATE students SET reader = ? WHERE id = ?", (self_rating, student.id))


def load_student_labels(db: sqlite3.Connection) -> dict[str, str]:
    """Return the unique display label of each student, such as "Maria (2)", keyed by student id."""
    return dict(db.execute("SELECT id, label FROM students ORDER BY rowid"))


def find_student_id(db: sqlite3.Connection, label: str) -> str:
    """Return the id of the student whose label or id is `label`. Raise `TutorError` if there is none."""
    normalized_label = sanitize_line(label).casefold()
    for student_id, stored_label in load_student_labels(db).items():
        if normalized_label in (stored_label.casefold(), student_id):
            return student_id
    raise TutorError(f"There is no student called {label}; 'tutor report' lists them.")


def delete_student(label: str) -> None:
    """Delete the student `label` and overwrite their data. Raise `TutorError` if they have an unread concern."""
    drain_spool()
    with open_transaction() as db:
        student_id = find_student_id(db, label)
        concern_lines = [line for line in list_concern_lines(db) if line.student_id == student_id]
        if not all(line.is_read for line in concern_lines):
            raise TutorError(
                "Nothing was deleted, because there is an unread concern: read it in 'tutor report' first."
            )
        log_event(db, AuditKind.DELETED, get_concern_ids(concern_lines))
        db.execute("DELETE FROM students WHERE id = ?", (student_id,))
        db.execute("DELETE FROM settings WHERE value = ?", (student_id,))
