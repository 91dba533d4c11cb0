"""Synchronization of stored lessons with their files, so that reports apply a corrected key immediately."""

import logging
from contextlib import suppress
from pathlib import Path

from tutor_cli.errors import TutorError
from tutor_cli.storage.lessons import find_series, list_modified_files, set_current_lesson

logger = logging.getLogger(__name__)


def resolve_lesson_path(name: str) -> Path | None:
    """Return the file that `name`, a lesson name or a path, refers to."""
    from tutor_cli.lesson_io.library import list_lesson_paths

    with suppress(OSError, RuntimeError, ValueError):  # `name` is not a valid path
        if (path := Path(name).expanduser()).is_file():
            return path.resolve()
    return list_lesson_paths().get(name.lower())


def refresh_edited_lessons() -> None:
    """Import each modified lesson file, and set it as the current version of its series."""
    for path, series_id in list_modified_files():
        from tutor_cli.lesson_io.loader import import_file  # slow to import, and rarely needed

        try:
            lesson = import_file(path)[0].lesson
            if find_series(lesson, path) == series_id:
                set_current_lesson(lesson, path)
        except TutorError as error:
            logger.info("Series %s keeps its last valid version: %s", series_id, type(error).__name__)
