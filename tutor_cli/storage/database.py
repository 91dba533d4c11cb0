"""SQLite transactions, schema migration and key-value settings."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from json import JSONDecodeError
from pathlib import Path

from pydantic import ValidationError

from tutor_cli.errors import StorageError
from tutor_cli.paths import get_data_directory
from tutor_cli.storage.migrations import MIGRATIONS

logger = logging.getLogger(__name__)

_LOCK_TIMEOUT_SECONDS = 20
# EXTRA also syncs the directory once the journal is removed, which makes a commit survive power loss.
# macOS flushes the drive's own cache only with fullfsync.
_PRAGMAS = ("foreign_keys = ON", "secure_delete = ON", "synchronous = EXTRA", "fullfsync = ON")


def get_database_path() -> Path:
    """Return the path of the SQLite database in the data directory."""
    return get_data_directory() / "records.sqlite"


@contextmanager
def open_transaction(*, read_only: bool = False) -> Iterator[sqlite3.Connection]:
    """Yield a new connection inside a transaction, which is durable once the block ends.

    A `read_only` transaction takes no write lock.
    """
    path = get_database_path()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=_LOCK_TIMEOUT_SECONDS, isolation_level=None)) as db:
            for pragma in _PRAGMAS:
                db.execute(f"PRAGMA {pragma}")
            if _get_schema_version(db) != len(MIGRATIONS):
                _apply_migrations(db, path)
            db.execute(f"PRAGMA query_only = {read_only}")
            db.execute("BEGIN" if read_only else "BEGIN IMMEDIATE")
            yield db
            db.execute("COMMIT")
    except (ValidationError, JSONDecodeError) as error:
        raise StorageError(f"The records in {path} are damaged: restore them from a copy.") from error
    except (OSError, sqlite3.Error) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise StorageError(f"Could not use the records in {path}: {str(cause).lower()}.") from error


def _get_schema_version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _apply_migrations(db: sqlite3.Connection, path: Path) -> None:
    """Apply the pending migrations in one transaction. Raise `StorageError` if the schema is newer."""
    db.execute("BEGIN IMMEDIATE")
    version = _get_schema_version(db)  # another process may have migrated before the lock was acquired
    if version > len(MIGRATIONS):
        raise StorageError(f"{path} was written by a newer release of the tutor: upgrade to open it.")
    logger.info("Migrating the database from schema version %d to %d", version, len(MIGRATIONS))
    for migration in MIGRATIONS[version:]:
        for step in migration:
            if isinstance(step, str):
                db.execute(step)
            else:
                step(db)
    db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
    db.execute("COMMIT")


def get_setting(db: sqlite3.Connection, name: str) -> str | None:
    """Return the value of the setting `name`, or None if it is unset."""
    row = db.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
    return str(row[0]) if row else None


def set_setting(db: sqlite3.Connection, name: str, value: str | None) -> None:
    """Set the setting `name` to `value`, or delete it if `value` is None."""
    db.execute("DELETE FROM settings WHERE name = ?", (name,))
    if value is not None:
        db.execute("INSERT INTO settings VALUES (?, ?)", (name, value))
