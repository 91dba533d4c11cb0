"""The schema of the records, as numbered migrations."""

import sqlite3
from collections.abc import Callable

from tutor_cli.storage.student_labels import choose_label

type MigrationStep = str | Callable[[sqlite3.Connection], None]


def _assign_labels(db: sqlite3.Connection) -> None:
    """Store the labels that version 1 computed on each read."""
    students = db.execute("SELECT id, name FROM students ORDER BY rowid").fetchall()
    names = {name.casefold() for _, name in students}
    used_labels: set[str] = set()
    for student_id, name in students:
        label = choose_label(name, used_labels | (names - {name.casefold()}))
        used_labels.add(label.casefold())
        db.execute("UPDATE students SET label = ? WHERE id = ?", (label, student_id))


# Append only: a released step is never edited. The number of steps applied is the format's version.
MIGRATIONS: list[list[MigrationStep]] = [
    [
        # `reader` is their own rating, from 1 to 4. `merged` marks someone from another computer.
        """CREATE TABLE students (
            id TEXT PRIMARY KEY, name TEXT NOT NULL, reader INTEGER, merged INTEGER NOT NULL DEFAULT 0
        )""",
        # Each version of a lesson that was taught. The versions of one lesson share a `series`.
        """CREATE TABLE lessons (
            id TEXT PRIMARY KEY, series TEXT NOT NULL, title TEXT NOT NULL, opening TEXT NOT NULL,
            lesson TEXT NOT NULL
        )""",
        # The wordings of one question share a `slot`.
        """CREATE TABLE questions (
            series TEXT NOT NULL, id TEXT NOT NULL, slot TEXT NOT NULL, number INTEGER NOT NULL,
            question TEXT NOT NULL, PRIMARY KEY (series, id)
        )""",
        """CREATE TABLE attempts (
            id TEXT PRIMARY KEY,
            student TEXT NOT NULL REFERENCES students ON DELETE CASCADE,
            lesson TEXT NOT NULL REFERENCES lessons,
            activity TEXT NOT NULL, started TEXT NOT NULL, finished INTEGER NOT NULL DEFAULT 0,
            attempt TEXT NOT NULL
        )""",
        "CREATE INDEX attempts_of_student ON attempts (student)",
        # The columns between `number` and `turn` repeat parts of the turn, so that a report need not parse it.
        """CREATE TABLE turns (
            attempt TEXT NOT NULL REFERENCES attempts ON DELETE CASCADE, number INTEGER NOT NULL,
            about TEXT, move TEXT NOT NULL, intent TEXT, verdict TEXT, outcome TEXT, said TEXT, line TEXT,
            at TEXT NOT NULL, turn TEXT NOT NULL, PRIMARY KEY (attempt, number)
        )""",
        """CREATE INDEX turns_marked ON turns (attempt, number, about, move, verdict, outcome, said)
            WHERE about IS NOT NULL""",
        # Apart from the turns, so that no query of those can show one.
        """CREATE TABLE concerns (
            attempt TEXT NOT NULL REFERENCES attempts ON DELETE CASCADE, number INTEGER NOT NULL,
            turn TEXT NOT NULL, PRIMARY KEY (attempt, number)
        )""",
        """CREATE TABLE rulings (
            series TEXT NOT NULL, slot TEXT NOT NULL, said TEXT NOT NULL, verdict TEXT NOT NULL,
            PRIMARY KEY (series, slot, said)
        )""",
        # With no `act`, the teacher has seen the line's group and let it be.
        """CREATE TABLE examples (
            student TEXT NOT NULL REFERENCES students ON DELETE CASCADE, line TEXT NOT NULL,
            readers TEXT NOT NULL, act TEXT, PRIMARY KEY (readers, line)
        )""",
        """CREATE TABLE ratings (
            attempt TEXT NOT NULL REFERENCES attempts ON DELETE CASCADE, number INTEGER NOT NULL,
            message TEXT NOT NULL, acceptable INTEGER NOT NULL, PRIMARY KEY (attempt, number, message)
        )""",
        "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    ],
    [
        # A label is assigned once, so that deleting one student never renames another.
        "ALTER TABLE students ADD COLUMN label TEXT NOT NULL DEFAULT ''",
        _assign_labels,
        # 1 from a concern until the student returns to the lesson.
        "ALTER TABLE attempts ADD COLUMN paused INTEGER NOT NULL DEFAULT 0",
        """UPDATE attempts SET paused = 1 WHERE (
            SELECT max(json_extract(turn, '$.at')) FROM concerns WHERE attempt = attempts.id AND json_valid(turn)
        ) >= (SELECT max(at) FROM turns WHERE attempt = attempts.id AND move NOT IN ('resume', 'leave'))""",
        "ALTER TABLE concerns ADD COLUMN is_read INTEGER NOT NULL DEFAULT 0",
        # Append only. `concern` is a digest, or empty for a PIN event, so no row identifies a student.
        """CREATE TABLE audit_events (
            id TEXT PRIMARY KEY, kind TEXT NOT NULL, concern TEXT NOT NULL, at TEXT NOT NULL
        )""",
        # The question's answers when the ruling was made, as a JSON array.
        "ALTER TABLE rulings ADD COLUMN answers TEXT NOT NULL DEFAULT '[]'",
        """UPDATE rulings SET answers = ifnull((
            SELECT json_extract(question, '$.answers') FROM questions
            WHERE series = rulings.series AND slot = rulings.slot AND json_valid(question) ORDER BY rowid DESC
        ), '[]')""",
        """CREATE TABLE lesson_files (
            path TEXT PRIMARY KEY, series TEXT NOT NULL, modified_ns INTEGER NOT NULL
        )""",
    ],
]
