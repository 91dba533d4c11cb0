"""Integrity checks of the database and its serialized values."""

import sqlite3

from tutor_cli.domain.lesson import Lesson, Question
from tutor_cli.domain.serialization import from_json
from tutor_cli.domain.turn import Attempt, Turn

_JSON_COLUMNS = (
    ("lessons", "lesson", Lesson),
    ("questions", "question", Question),
    ("attempts", "attempt", Attempt),
    ("turns", "turn", Turn),
    ("concerns", "turn", Turn),
)


def find_corruption(db: sqlite3.Connection) -> str | None:
    """Return a description of the first integrity violation in `db`, or None."""
    if db.execute("PRAGMA integrity_check").fetchone() != ("ok",):
        return "SQLite's integrity check fails"
    if violation := db.execute("PRAGMA foreign_key_check").fetchone():
        child_table, _, parent_table, _ = violation
        return f"the table {child_table} refers to a missing row of {parent_table}"
    for table, column, value_type in _JSON_COLUMNS:
        for row_id, text in db.execute(f"SELECT rowid, {column} FROM {table}"):
            try:
                from_json(value_type, text)
            except ValueError:
                return f"row {row_id} of the table {table} cannot be read"
    if db.execute("SELECT 1 FROM turns GROUP BY attempt HAVING count(*) != max(number) + 1").fetchone():
        return "an attempt has missing turns"
    return None
