"""A preallocated file that holds private turns while the database cannot be written.

It is overwritten in place, so it needs no free space on a full disk. Entries are JSON Lines, padded with NUL.
"""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tutor_cli.domain.serialization import from_json, to_json
from tutor_cli.domain.turn import Turn
from tutor_cli.paths import get_data_directory

SPOOL_BYTES = 128 * 1024


@dataclass(frozen=True)
class SpoolEntry:
    """A private turn and its attempt id. The field names are part of the spool format."""

    attempt: str
    turn: Turn


def get_spool_path() -> Path:
    """Return the path of the spool file in the data directory."""
    return get_data_directory() / "concerns.spool"


def reserve_spool() -> None:
    """Allocate the file. A failure is ignored: the session also keeps unsaved turns in memory."""
    with suppress(OSError):
        path = get_spool_path()
        if not path.exists():
            path.touch(mode=0o600)
        if missing_bytes := max(SPOOL_BYTES - path.stat().st_size, 0):
            _write_spool_bytes(bytes(missing_bytes), SPOOL_BYTES - missing_bytes)


def append_spool_entry(entry: SpoolEntry) -> None:
    """Write `entry` after the existing entries. An `OSError` is ignored, as in `reserve_spool`."""
    with suppress(OSError):
        _write_spool_bytes(f"\n{to_json(entry)}\n".encode(), len(_read_spool_bytes()))


def read_spool_entries() -> list[SpoolEntry]:
    """Return the valid entries in the spool, oldest first."""
    entries = []
    for line in _read_spool_bytes().split(b"\n"):
        with suppress(ValueError):  # an empty line, or a write interrupted by power loss
            entries.append(from_json(SpoolEntry, line.decode()))
    return entries


def clear_spool() -> None:
    """Overwrite the entries with NUL bytes, keeping the file allocated."""
    _write_spool_bytes(bytes(len(_read_spool_bytes())), 0)


def _read_spool_bytes() -> bytes:
    """Return the content of the spool without its padding."""
    path = get_spool_path()
    return path.read_bytes().rstrip(b"\0") if path.is_file() else b""


def _write_spool_bytes(content: bytes, offset: int) -> None:
    """Write `content` at `offset` in the spool, and flush it to disk."""
    with get_spool_path().open("r+b", buffering=0) as file:
        file.seek(offset)
        file.write(content)
        os.fsync(file.fileno())
