"""Reading and writing users' text files."""

import logging
import os
import re
import tempfile
from pathlib import Path

from tutor_cli.errors import TutorError

MAX_FILE_BYTES = 20_000_000
_BYTES_PER_MEGABYTE = 10**6
# Compressed data has about 10% control codes, and text has almost none.
_MAX_CONTROL_FRACTION = 0.03
_CONTROL_CODES = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f\ufffd]")
# Almost any bytes are valid Windows-1252, but its languages never have six varying non-ASCII characters in a row.
_MOJIBAKE = re.compile(r"(?:([\xa1-\xff])(?!\1)){6}")

# Suppress the library's warning, since `decode_text` reports undecodable bytes itself.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def _format_os_error(error: OSError) -> str:
    return (error.strerror or "it cannot be opened").lower()


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """Return the content of `path`. Raise `TutorError` if it is unreadable or exceeds `limit` bytes."""
    try:
        with path.open("rb") as file:
            return check_file_size(file.read(limit + 1), path, limit)
    except OSError as error:
        raise TutorError(f"Could not read {path}: {_format_os_error(error)}.") from error


def check_file_size(data: bytes, path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """Return `data`, the content of `path`. Raise `TutorError` if it exceeds `limit` bytes."""
    if len(data) > limit:
        raise TutorError(f"{path} is larger than the limit of {limit // _BYTES_PER_MEGABYTE} MB.")
    return data


def decode_text(data: bytes, path: Path, *, may_be_empty: bool = False) -> str:
    """Decode `data`, the content of `path`. Raise `TutorError` if it is binary, or blank unless `may_be_empty`."""
    from bs4 import UnicodeDammit

    result = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
    text = result.unicode_markup
    if text is None or not _is_plausible_text(text, result.original_encoding):
        raise TutorError(f"{path} is not a text file: save it as plain text (UTF-8).")
    if not text.strip() and not may_be_empty:
        raise TutorError(f"{path} is empty.")
    return text


def _is_plausible_text(text: str, encoding: str | None) -> bool:
    """Return whether `text`, decoded as `encoding`, has no mojibake and few control codes."""
    if encoding == "cp1252" and _MOJIBAKE.search(text):
        return False
    _, control_code_count = _CONTROL_CODES.subn("", text)
    return control_code_count <= max(1, _MAX_CONTROL_FRACTION * len(text))


def read_text(path: Path, *, may_be_empty: bool = False, limit: int = MAX_FILE_BYTES) -> str:
    """Read `path` with `read_bytes`, and decode it with `decode_text`."""
    return decode_text(read_bytes(path, limit), path, may_be_empty=may_be_empty)


def check_overwrite(path: Path, force: bool) -> None:
    """Raise `TutorError` if `path` exists and `force` is false."""
    if path.exists() and not force:
        raise TutorError(f"{path} already exists: choose another name, or add --force to replace it.")


def write_text(path: Path, text: str, *, create_parents: bool = False) -> None:
    """Atomically write `text` to `path` as UTF-8, with owner-only permissions."""
    try:
        if create_parents:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as temporary_directory:
            descriptor, temporary_path = tempfile.mkstemp(dir=temporary_directory)
            with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            Path(temporary_path).replace(path)
    except OSError as error:
        raise TutorError(f"Could not write {path}: {_format_os_error(error)}.") from error
