"""Transcript files: JSON Lines with a header, then one public turn per line. See docs/formats.md."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tutor_cli.domain.serialization import from_json, to_json
from tutor_cli.domain.turn import Attempt, Turn
from tutor_cli.errors import StorageError
from tutor_cli.file_io import read_text, write_text
from tutor_cli.json_lines import split_json_lines

FORMAT = "tutor-transcript"
VERSION = 1


@dataclass(frozen=True)
class _Header:
    """The first line of a transcript. The field names are part of the format."""

    format: str
    version: int
    attempt: Attempt


def read_replaceable_turns(path: Path, attempt: Attempt) -> list[Turn]:
    """Return the turns already in `path`. Raise unless it is absent, empty or the same student's transcript."""
    text = read_text(path, may_be_empty=True) if path.is_file() else ""
    if not text.strip():
        return []
    try:
        saved_attempt, turns = parse_transcript(text, path)
    except StorageError as error:
        raise StorageError(
            f"{path} already exists and is not a readable transcript: choose another name."
        ) from error
    if saved_attempt.student != attempt.student:
        raise StorageError(f"{path} holds another student's transcript: choose another name.")
    return turns


def write_transcript(path: Path, attempt: Attempt, turns: Sequence[Turn]) -> None:
    """Atomically write the header for `attempt` and the public items of `turns` to `path`."""
    lines = [to_json(_Header(FORMAT, VERSION, attempt))]
    lines += [to_json(turn) for turn in turns if not turn.is_private]
    write_text(path, "".join(f"{line}\n" for line in lines))


def append_transcript_turn(path: Path, turn: Turn) -> None:
    """Append `turn` to the transcript at `path`, unless it is private."""
    if turn.is_private:
        return
    try:
        with path.open("a", encoding="utf-8") as file:
            file.write(f"{to_json(turn)}\n")
    except OSError as error:
        raise StorageError(f"Could not write {path}: {str(error.strerror).lower()}.") from error


def parse_transcript(text: str, path: Path) -> tuple[Attempt, list[Turn]]:
    """Return the attempt and turns in the non-blank `text`. `path` is used only in error messages."""
    (header_line_number, header_line), *turn_lines = split_json_lines(text)
    attempt = _parse_header(header_line, header_line_number, path).attempt
    turns = []
    for line_number, line in turn_lines:
        try:
            turns.append(from_json(Turn, line))
        except ValueError as error:
            raise StorageError(f"{path}, line {line_number}: this turn is damaged or cut short.") from error
    return attempt, turns


def _parse_header(line: str, line_number: int, path: Path) -> _Header:
    """Parse `line` as a header. The version is checked first, since a newer schema may not validate."""
    try:
        fields = json.loads(line)
        if fields["format"] == FORMAT and fields["version"] > VERSION:
            raise StorageError(f"{path} was written by a newer release of the tutor: upgrade to open it.")
        return from_json(_Header, line)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise StorageError(
            f"{path}, line {line_number}: this is not the start of a transcript saved by the tutor."
        ) from error
