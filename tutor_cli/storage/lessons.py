"""Storage of lesson versions and their questions.

A version is identified by the hash of its JSON. The versions of one lesson share a series id, and the wordings
of one question share a slot, so that results survive a teacher's edits.
"""

import hashlib
import logging
import sqlite3
from collections.abc import Sequence
from pathlib import Path

from tutor_cli.domain.lesson import Lesson, Question
from tutor_cli.domain.lesson_revision import (
    OPENING_CHARACTERS,
    align_questions,
    has_similar_prefix,
    is_same_lesson,
)
from tutor_cli.domain.serialization import from_json, to_json
from tutor_cli.storage.database import get_setting, open_transaction, set_setting

logger = logging.getLogger(__name__)

RETIRED_QUESTION_NUMBER = 10**6  # a sentinel for a question that the current version lacks; it sorts last
_VERSION_ID_CHARACTERS = 16


def load_lesson_version(db: sqlite3.Connection, version_id: str) -> Lesson:
    """Return the lesson that is stored as `version_id`."""
    (serialized_lesson,) = db.execute("SELECT lesson FROM lessons WHERE id = ?", (version_id,)).fetchone()
    return from_json(Lesson, serialized_lesson)


def load_current_lesson(db: sqlite3.Connection, series_id: str) -> Lesson:
    """Return the latest version of `series_id`."""
    query = "SELECT id FROM lessons WHERE series = ? ORDER BY rowid DESC"
    (version_id,) = db.execute(query, (series_id,)).fetchone()
    return load_lesson_version(db, version_id)


def _get_series_id(db: sqlite3.Connection, version_id: str) -> str | None:
    """Return the series id of `version_id`, or None if that version is not stored."""
    row = db.execute("SELECT series FROM lessons WHERE id = ?", (version_id,)).fetchone()
    return str(row[0]) if row else None


def match_series(db: sqlite3.Connection, lesson: Lesson, path: Path | None = None) -> str | None:
    """Return the id of the stored series that `lesson`, read from `path`, is a version of, or None."""
    if series_id := _get_series_id(db, _compute_version_id(lesson)):
        return series_id
    query = (
        "SELECT id, series, opening FROM lessons "
        "ORDER BY series IS (SELECT series FROM lesson_files WHERE path = ?) DESC, rowid DESC"
    )
    for version_id, candidate_series_id, opening in db.execute(query, (_encode_path(path),)).fetchall():
        if has_similar_prefix(opening, lesson.passage):
            is_same_file = _is_file_of_series(db, path, candidate_series_id)
            if is_same_lesson(load_lesson_version(db, version_id), lesson, is_same_file=is_same_file):
                return str(candidate_series_id)
    return None


def find_series(lesson: Lesson, path: Path | None = None) -> str | None:
    """Call `match_series` in a new read-only transaction."""
    with open_transaction(read_only=True) as db:
        return match_series(db, lesson, path)


def _encode_path(path: Path | None) -> str | None:
    """Return `path` as a URI, since a file name need not be valid Unicode."""
    return path.absolute().as_uri() if path else None


def _get_modification_time(path: Path) -> int | None:
    """Return the modification time of `path` in nanoseconds, or None if it is inaccessible."""
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None


def _is_file_of_series(db: sqlite3.Connection, path: Path | None, series_id: str) -> bool | None:
    """Return whether `path` is a file of `series_id`, or None if `path` is None or no such file exists."""
    uris = [uri for (uri,) in db.execute("SELECT path FROM lesson_files WHERE series = ?", (series_id,))]
    if path and any(_get_modification_time(Path.from_uri(uri)) for uri in uris):
        return _encode_path(path) in uris
    return None


def list_modified_files() -> list[tuple[Path, str]]:
    """Return the path and series id of each lesson file that was modified after it was registered."""
    with open_transaction(read_only=True) as db:
        rows = db.execute("SELECT path, series, modified_ns FROM lesson_files").fetchall()
    return [
        (Path.from_uri(uri), series_id)
        for uri, series_id, modified_ns in rows
        if _get_modification_time(Path.from_uri(uri)) not in (None, modified_ns)
    ]


def _compute_version_id(lesson: Lesson) -> str:
    return hashlib.sha256(to_json(lesson).encode()).hexdigest()[:_VERSION_ID_CHARACTERS]


def add_version(db: sqlite3.Connection, lesson: Lesson, series_id: str) -> str:
    """Insert `lesson` into `series_id` unless it is already stored, and return its version id."""
    version_id = _compute_version_id(lesson)
    db.execute(
        "INSERT OR IGNORE INTO lessons (id, series, title, opening, lesson) VALUES (?, ?, ?, ?, ?)",
        (version_id, series_id, lesson.title, lesson.passage[:OPENING_CHARACTERS], to_json(lesson)),
    )
    return version_id


def register_lesson(db: sqlite3.Connection, lesson: Lesson, path: Path | None = None) -> tuple[str, str]:
    """Store `lesson` and its questions if it is new. Return its version id and series id."""
    version_id = _compute_version_id(lesson)
    if series_id := _get_series_id(db, version_id):
        return version_id, series_id
    series_id = match_series(db, lesson, path) or version_id
    add_version(db, lesson, series_id)
    add_questions(db, series_id, lesson.questions)
    logger.debug("Registered lesson version %s in series %s", version_id, series_id)
    return version_id, series_id


def set_current_lesson(lesson: Lesson, path: Path | None = None) -> None:
    """Make `lesson` the version that reports use, and retire the questions of its series that it lacks."""
    with open_transaction() as db:
        version_id, series_id = register_lesson(db, lesson, path)
        if path and (modified_ns := _get_modification_time(path)):
            row = _encode_path(path), series_id, modified_ns
            db.execute(
                "INSERT OR REPLACE INTO lesson_files (path, series, modified_ns) VALUES (?, ?, ?)", row
            )
        setting_name = f"current {series_id}"
        if get_setting(db, setting_name) == version_id:
            return
        set_setting(db, setting_name, version_id)
        # Queries treat the highest rowid of a series as its latest version.
        db.execute(
            "UPDATE lessons SET rowid = (SELECT max(rowid) + 1 FROM lessons) WHERE id = ?", (version_id,)
        )
        if lesson.questions:
            db.execute(
                "UPDATE questions SET number = ? WHERE series = ?", (RETIRED_QUESTION_NUMBER, series_id)
            )
            add_questions(db, series_id, lesson.questions)


def list_retired_slots(db: sqlite3.Connection) -> set[tuple[str, str]]:
    """Return the series id and slot of each question that the current version of its lesson lacks."""
    query = "SELECT series, slot FROM questions GROUP BY series, slot HAVING min(number) = ?"
    return set(db.execute(query, (RETIRED_QUESTION_NUMBER,)))


def add_questions(
    db: sqlite3.Connection, series_id: str, questions: Sequence[Question], first_number: int = 1
) -> None:
    """Upsert `questions`, numbered from `first_number`. An edited question inherits its predecessor's slot."""
    stored_rows = db.execute(
        "SELECT slot, question FROM questions WHERE series = ? ORDER BY rowid", (series_id,)
    )
    latest_by_slot = {
        slot: from_json(Question, serialized_question) for slot, serialized_question in stored_rows
    }
    successors_by_id = align_questions(list(latest_by_slot.values()), questions)
    slots_by_id = {
        successors_by_id[question.id].id: slot
        for slot, question in latest_by_slot.items()
        if question.id in successors_by_id
    }
    slots_by_id |= dict(db.execute("SELECT id, slot FROM questions WHERE series = ?", (series_id,)))
    rows = [
        (series_id, question.id, slots_by_id.get(question.id, question.id), number, to_json(question))
        for number, question in enumerate(questions, first_number)
    ]
    db.executemany(
        "INSERT OR REPLACE INTO questions (series, id, slot, number, question) VALUES (?, ?, ?, ?, ?)", rows
    )


def load_questions_by_slot(db: sqlite3.Connection) -> dict[str, dict[str, Question]]:
    """Return the latest wording of each question, keyed by series id and slot, in the current order."""
    # SQLite takes the bare columns from the row that has the maximum.
    query = (
        "SELECT series, slot, question, max(rowid) AS latest_rowid FROM questions "
        "GROUP BY series, slot ORDER BY number, latest_rowid DESC"
    )
    questions: dict[str, dict[str, Question]] = {}
    for series_id, slot, serialized_question, _ in db.execute(query):
        questions.setdefault(series_id, {})[slot] = from_json(Question, serialized_question)
    return questions


def load_titles(db: sqlite3.Connection) -> dict[str, str]:
    """Return the title of the latest version of each series, keyed by series id."""
    return dict(db.execute("SELECT series, title FROM lessons ORDER BY rowid"))
