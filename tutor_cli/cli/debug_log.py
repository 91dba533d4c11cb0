"""The debug log of `tutor --verbose`, which never contains a student's name or utterances."""

import copy
import logging
import sys
import traceback
from collections.abc import Iterator
from contextlib import closing, contextmanager

from tutor_cli.cli.output import print_error
from tutor_cli.errors import StorageError, TutorError
from tutor_cli.paths import get_data_directory

LOG_FILE_NAME = "tutor.log"
_PACKAGE_LOGGER_NAME = "tutor_cli"
_RECORD_FORMAT = "%(asctime)s %(levelname)s %(name)s: %(message)s"

logger = logging.getLogger(__name__)


class RedactingFormatter(logging.Formatter):
    """A formatter that omits the messages of exceptions, since they can quote a student's input."""

    def __init__(self) -> None:
        super().__init__(_RECORD_FORMAT)

    def format(self, record: logging.LogRecord) -> str:
        """Return `record` as text, with each exception replaced by its type and code locations."""
        redacted = copy.copy(record)
        redacted.msg = _redact_value(record.msg)
        if isinstance(record.args, tuple):
            redacted.args = tuple(map(_redact_value, record.args))
        redacted.exc_info = None
        redacted.exc_text = None
        if record.exc_info and record.exc_info[1] is not None:
            redacted.exc_text = "\n".join(_format_cause_chain(record.exc_info[1]))
        return super().format(redacted)


def _redact_value(value: object) -> object:
    return _describe_exception(value) if isinstance(value, BaseException) else value


def _describe_exception(error: BaseException) -> str:
    """Return the qualified type name of `error`, with its operating system or SQLite error code."""
    type_name = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    error_code = getattr(error, "sqlite_errorname", None) or getattr(error, "errno", None)
    return f"{type_name} (code {error_code})" if error_code else type_name


def _iter_cause_chain(error: BaseException | None) -> Iterator[BaseException]:
    """Yield `error` and then each of its causes, explicit or implicit, once."""
    visited_ids: set[int] = set()
    while error is not None and id(error) not in visited_ids:
        visited_ids.add(id(error))
        yield error
        error = error.__cause__ if error.__suppress_context__ else error.__context__


def _format_cause_chain(error: BaseException) -> Iterator[str]:
    """Yield the type and stack frames of `error` and of each cause."""
    for cause in _iter_cause_chain(error):
        prefix = "" if cause is error else "Caused by "
        yield prefix + _describe_exception(cause)
        for frame, line_number in traceback.walk_tb(cause.__traceback__):
            # A module name, unlike a file path, cannot include the user's home directory.
            module_name = frame.f_globals.get("__name__")
            yield f"  at {module_name}:{line_number} in {frame.f_code.co_qualname}"


def enable_debug_log() -> None:
    """Send all records of this package, and none of any library, to standard error."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(RedactingFormatter())
    package_logger = logging.getLogger(_PACKAGE_LOGGER_NAME)
    package_logger.addHandler(handler)
    package_logger.setLevel(logging.DEBUG)
    package_logger.propagate = False  # a handler of the root logger would not redact


@contextmanager
def redirect_log_to_file() -> Iterator[None]:
    """Append the debug log, if enabled, to a file during the block, and print its path afterwards."""
    package_logger = logging.getLogger(_PACKAGE_LOGGER_NAME)
    stream_handlers = list(package_logger.handlers)
    if not stream_handlers:
        yield
        return
    with closing(_open_file_handler()) as file_handler:
        package_logger.addHandler(file_handler)
        for handler in stream_handlers:
            package_logger.removeHandler(handler)
        try:
            yield
        except TutorError:
            logger.debug("The full-screen app failed", exc_info=True)
            raise
        finally:
            for handler in stream_handlers:
                package_logger.addHandler(handler)
            package_logger.removeHandler(file_handler)
            print_error(f"The debug log is in {file_handler.baseFilename}.")


def _open_file_handler() -> logging.FileHandler:
    """Return a handler that appends to the log file, which only its owner can read."""
    path = get_data_directory() / LOG_FILE_NAME
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        handler = logging.FileHandler(path, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise StorageError(f"Could not write the debug log to {path}: {error.strerror}.") from error
    handler.setFormatter(RedactingFormatter())
    return handler
