"""Lookup of a lesson by library name or by path."""

import logging
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from tutor_cli.domain.lesson import Lesson
from tutor_cli.errors import TutorError
from tutor_cli.file_io import MAX_FILE_BYTES, check_file_size
from tutor_cli.lesson_io.loader import CompanionFiles, import_file, summarize_lesson
from tutor_cli.lesson_io.worksheet.parser import ImportResult
from tutor_cli.paths import get_data_directory, get_resource_path

logger = logging.getLogger(__name__)

STANDARD_INPUT = "-"
_MAX_STEM_CHARACTERS = 80
_IMPORTED_SUFFIX = "-imported"


def get_import_directory() -> Path:
    return get_data_directory() / "lessons"


def list_lesson_paths() -> dict[str, Path]:
    """Return the path of each bundled and imported lesson by name. A conflicting name gets a suffix."""
    lessons = _list_bundled_lessons()
    conflicting_paths = []
    for path in sorted(get_import_directory().glob("*.md")):
        if lessons.setdefault(path.stem.lower(), path) != path:
            conflicting_paths.append(path)
    for path in conflicting_paths:
        name = path.stem.lower()
        while name in lessons:
            name += _IMPORTED_SUFFIX
        lessons[name] = path
    return lessons


def get_lesson_name(path: Path) -> str:
    """Return the name that opens the library's lesson at `path`."""
    return next(name for name, lesson_path in list_lesson_paths().items() if lesson_path == path)


def _list_bundled_lessons() -> dict[str, Path]:
    return {path.stem.lower(): path for path in sorted(get_resource_path("assets/passages").glob("*.md"))}


def _get_library_path(name: str) -> Path:
    """Return the file for a lesson imported as `name`, which may exist already."""
    if name in _list_bundled_lessons():
        name += _IMPORTED_SUFFIX
    return list_lesson_paths().get(name, get_import_directory() / f"{name}.md")


def load_library(on_warning: Callable[[str], None]) -> dict[str, Lesson]:
    """Return the library's lessons by name, sorted by level. Pass each import error to `on_warning`."""
    lessons = {}
    for name, path in list_lesson_paths().items():
        try:
            lessons[name] = import_file(path)[0].lesson
        except TutorError as error:
            on_warning(str(error))
    logger.debug("Loaded %d library lessons", len(lessons))
    return dict(sorted(lessons.items(), key=lambda entry: (entry[1].level or 0, entry[1].title.casefold())))


def import_lessons(name: str, companions: CompanionFiles | None = None) -> list[ImportResult]:
    """Import `name`, which is a path, a library name or `STANDARD_INPUT`."""
    if name == STANDARD_INPUT:
        path = Path("standard input")
        return import_file(path, companions, check_file_size(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), path))
    try:
        path = Path(name).expanduser()
        exists = path.exists() and not (path.is_dir() and name in list_lesson_paths())
    except OSError, RuntimeError, ValueError:  # `name` is not a valid path
        exists = False
    if exists:
        return import_file(path, companions)
    if name.lower() in list_lesson_paths():
        return import_file(list_lesson_paths()[name.lower()], companions)
    raise TutorError(f"There is no file or lesson called {name}; 'tutor lessons' lists the lessons.")


def load_lesson(
    name: str, on_warning: Callable[[str], None], companions: CompanionFiles | None = None
) -> Lesson:
    """Return the only lesson in `name`. Pass a message to `on_warning` for content that was omitted."""
    result, *other_results = import_lessons(name, companions)
    if other_results:
        raise TutorError(
            f"{name} holds {len(other_results) + 1} lessons: add them to your library with 'tutor import'."
        )
    if result.left_out:
        on_warning(
            f"Found a {summarize_lesson(result.lesson)}. 'tutor check' shows the lines that were left out."
        )
    for note in result.notes:
        on_warning(note)
    return result.lesson


def get_output_paths(name: str, results: Sequence[ImportResult], output_path: Path | None) -> list[Path]:
    """Return a Markdown path for each of `results`: `output_path` or a library path, numbered if several."""
    if output_path and (
        output_path.suffix.lower() not in (".md", ".markdown", ".txt", "") or output_path.is_dir()
    ):
        raise TutorError(
            f"A lesson is written as Markdown: give -o a file name that ends in .md, not {output_path}."
        )
    source = results[0].lesson.title if name == STANDARD_INPUT else Path(name).stem
    stem = "-".join(re.findall(r"[^\W_]+", source.lower()))[:_MAX_STEM_CHARACTERS] or "lesson"
    path = output_path or get_import_directory() / f"{stem}.md"
    paths = [path]
    if len(results) > 1:
        paths = [path.with_stem(f"{path.stem}-{number}") for number in range(1, len(results) + 1)]
    return paths if output_path else [_get_library_path(path.stem) for path in paths]
