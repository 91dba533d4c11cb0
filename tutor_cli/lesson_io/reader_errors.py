"""Translation of a third-party reader's failure into a lesson error."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from tutor_cli.errors import LessonParseError, TutorError

logger = logging.getLogger(__name__)

_PACKAGE_PREFIX = "tutor_cli."
_CALLER_FRAME_COUNT = 2  # the context manager's frame, then the frame of the `with` statement


@contextmanager
def translate_reader_errors() -> Iterator[None]:
    """Report an exception from a third-party reader as a damaged file, keeping the cause.

    The `with` block must contain only calls into the library, because a native library has no frames that
    would distinguish its exceptions from the block's own. An exception from a function of this package,
    such as a callback, propagates unchanged.
    """
    try:
        yield
    except Exception as error:  # the libraries share no base exception class
        if isinstance(error, TutorError) or _has_own_frame(error):
            raise
        logger.debug("A third-party reader raised %s", type(error).__name__)
        raise LessonParseError(
            "this file is damaged, or is not what its name says; open it and save it again"
        ) from error


def _has_own_frame(error: Exception) -> bool:
    """Return whether `error` passed through a function of this package that the `with` block called."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    module_names = (frame.f_globals.get("__name__", "") for frame in frames[_CALLER_FRAME_COUNT:])
    return any(name.startswith(_PACKAGE_PREFIX) for name in module_names)
