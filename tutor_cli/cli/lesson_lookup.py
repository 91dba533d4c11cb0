"""Resolution of the `--lesson` option to stored lessons."""

from pathlib import Path

from tutor_cli.services.lesson_files import resolve_lesson_path
from tutor_cli.storage.database import open_transaction
from tutor_cli.storage.lessons import find_series


def find_series_ids(lesson_name: str) -> set[str]:
    """Return the series ids that match `lesson_name`: a file path, a library name or any version's title."""
    with open_transaction(read_only=True) as connection:
        rows = connection.execute("SELECT series, title FROM lessons").fetchall()
    series_ids = {series_id for series_id, title in rows if title.casefold() == lesson_name.casefold()}
    if series_ids and not Path(lesson_name).is_file():
        return series_ids
    from tutor_cli.lesson_io.library import load_lesson

    series_id = find_series(load_lesson(lesson_name, lambda _: None), resolve_lesson_path(lesson_name))
    return {series_id} if series_id else set()
