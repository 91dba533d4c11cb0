"""Standard streams that report a failed read or write as a `TutorError`."""

import codecs
import io
import os
import sys
import unicodedata
from collections.abc import Buffer

from tutor_cli.errors import TutorError

_STDIN = 0
_STDOUT = 1
_STDERR = 2
# Each replacement is one character, so columns stay aligned. "?" is not used: it means "unsure" in a report.
_ASCII_SYMBOLS = dict(zip("●◐○·…✗✓█░•“”‘’–—", "*~o._xv#.-\"\"''--", strict=True))


class _StandardFile(io.FileIO):
    """A standard descriptor. After a failed write it discards output, so that the flush at exit is silent."""

    _has_failed = False

    def readinto(self, buffer: Buffer, /) -> int:
        try:
            return super().readinto(buffer) or 0
        except OSError as error:
            raise TutorError(f"Could not read standard input: {_describe_error(error)}.") from error

    def write(self, data: Buffer, /) -> int:
        if self._has_failed:
            return memoryview(data).nbytes
        try:
            return super().write(data)
        except OSError as error:
            self._has_failed = True
            if self.fileno() == _STDERR:
                # The failure cannot be reported, and standard output may still be writable.
                return memoryview(data).nbytes
            if isinstance(error, BrokenPipeError):
                raise  # the reader closed the pipe; Typer exits without a message
            raise TutorError(f"Could not write to standard output: {_describe_error(error)}.") from error


def _transliterate_unencodable_text(error: UnicodeError) -> tuple[str, int]:
    """Return ASCII replacements for the unencodable characters of `error`, and the index to resume at."""
    assert isinstance(error, UnicodeEncodeError)
    replacements = [
        _ASCII_SYMBOLS.get(character)
        or unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
        for character in error.object[error.start : error.end]
    ]
    return "".join(replacement or "_" for replacement in replacements), error.end


codecs.register_error("transliterate", _transliterate_unencodable_text)


def is_interactive() -> bool:
    """Return whether standard input and standard output are both terminals."""
    return sys.stdin.isatty() and sys.stdout.isatty()


def configure_streams() -> None:
    """Reopen each standard stream that is not a terminal as UTF-8, including one that is closed."""
    for descriptor, name in ((_STDIN, "stdin"), (_STDOUT, "stdout"), (_STDERR, "stderr")):
        stream = getattr(sys, name)
        if stream is None:
            # Occupy the closed descriptor, or the next file opened would. Reads give end of file; writes fail.
            os.dup2(os.open(os.devnull, os.O_RDONLY), descriptor)
        elif stream is not getattr(sys, f"__{name}__"):
            continue  # redirected by the calling program
        elif stream.isatty():
            stream.reconfigure(errors="replace" if descriptor == _STDIN else "transliterate")
            continue
        setattr(sys, name, _open_stream(descriptor))


def _open_stream(descriptor: int) -> io.TextIOWrapper:
    file = _StandardFile(descriptor, "r" if descriptor == _STDIN else "w", closefd=False)
    buffer = io.BufferedReader(file) if descriptor == _STDIN else io.BufferedWriter(file)
    return io.TextIOWrapper(buffer, encoding="utf-8", errors="replace", line_buffering=descriptor != _STDIN)


def _describe_error(error: OSError) -> str:
    return (error.strerror or "unknown error").lower()
