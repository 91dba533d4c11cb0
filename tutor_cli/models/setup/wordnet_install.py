"""Locating or downloading WordNet's files, and installing the dictionary with its licence notice."""

import sqlite3
import tarfile
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from pathlib import Path

from tutor_cli.errors import ModelError
from tutor_cli.models.setup.staging import describe_write_error, open_staging_directory
from tutor_cli.models.setup.wordnet_build import COUNT_FILES, REQUIRED_FILES, build_database
from tutor_cli.models.wordnet import (
    NOTICE_FILE_NAME,
    get_wordnet_path,
    is_wordnet_complete,
    lookup_senses,
    read_notice,
)
from tutor_cli.paths import get_models_directory

SYSTEM_DIRECTORIES = ("/usr/share/wordnet", "/usr/share/wordnet-3.0/dict", "/usr/local/WordNet-3.0/dict")
ARCHIVE_URL = "https://wordnetcode.princeton.edu/3.0/WNdb-3.0.tar.gz"
ARCHIVE_SHA256 = "658b1ba191f5f98c2e9bae3e25c186013158f30ef779f191d2a44e5d25046dc8"
_MAX_ARCHIVE_BYTES = 20_000_000


def install_dictionary(
    on_status: Callable[[str], None],
    wordnet_directory: Path | None = None,
    source: Path | None = None,
    *,
    download: bool = True,
) -> None:
    """Build the dictionary if it is incomplete or `wordnet_directory` is given, or raise `ModelError`.

    Without `wordnet_directory`, the files come from `source`, the system or Princeton's archive.
    An existing dictionary is replaced only by a finished build.
    """
    try:
        if wordnet_directory:
            files = _read_directory(wordnet_directory)
            if not files:
                raise ModelError(
                    f"{wordnet_directory} does not hold WordNet's files (index.noun, data.noun and the rest)."
                )
            _replace_database(files, on_status)
        elif not is_wordnet_complete():
            _replace_database(_find_files(source, on_status, download=download), on_status)
    except OSError as error:
        reason = describe_write_error(error, get_models_directory())
        raise ModelError(f"Could not build the dictionary: {reason}.") from error
    except (ValueError, sqlite3.Error) as error:
        raise ModelError(f"Could not build the dictionary from WordNet's files: {error}.") from error
    finally:
        _write_notice_file()


def _find_files(source: Path | None, on_status: Callable[[str], None], *, download: bool) -> dict[str, bytes]:
    """Return the first copy of WordNet that has sense counts, or else any local copy."""
    directories = [*filter(None, [source]), *map(Path, SYSTEM_DIRECTORIES)]
    files_without_counts = None
    for files in filter(None, map(_read_directory, directories)):
        if any(name in files for name in COUNT_FILES):
            return files
        files_without_counts = files_without_counts or files
    try:
        if not download:
            raise ModelError("WordNet was not found; add it with --wordnet FOLDER.")
        return _download_files(on_status)
    except ModelError:
        if files_without_counts and not lookup_senses("word"):
            return files_without_counts
        raise


def _read_directory(directory: Path) -> dict[str, bytes] | None:
    for noun_path in sorted(directory.rglob("data.noun")):
        if all(noun_path.with_name(name).is_file() for name in REQUIRED_FILES):
            paths = [noun_path.with_name(name) for name in (*REQUIRED_FILES, *COUNT_FILES)]
            try:
                return {path.name: path.read_bytes() for path in paths if path.is_file()}
            except OSError as error:
                raise ModelError(f"Could not read {error.filename}: {error.strerror}.") from error
    return None


def _download_files(on_status: Callable[[str], None]) -> dict[str, bytes]:
    from tutor_cli.models.setup.download import RemoteFile, download_file
    from tutor_cli.models.setup.download_errors import DownloadError

    archive_path = get_models_directory() / "wordnet.tar.gz"
    remote = RemoteFile(
        ARCHIVE_URL, ARCHIVE_SHA256, _MAX_ARCHIVE_BYTES, get_models_directory() / "wordnet.incomplete"
    )
    try:
        download_file(
            remote,
            archive_path,
            on_progress=lambda _: on_status("Downloading the dictionary"),
            on_retry=lambda delay: on_status(f"Retrying the download in {delay:.0f} s"),
        )
    except DownloadError as error:
        raise ModelError(f"Could not download WordNet: {error}.") from error
    files = {}
    with tarfile.open(archive_path) as archive:
        for member in archive:
            name = Path(member.name).name
            if name in (*REQUIRED_FILES, *COUNT_FILES) and (file := archive.extractfile(member)):
                files[name] = file.read()
    archive_path.unlink(missing_ok=True)
    return files


def _replace_database(files: Mapping[str, bytes], on_status: Callable[[str], None]) -> None:
    on_status("Building the dictionary")
    with open_staging_directory() as staging_directory:
        staged_path = staging_directory / get_wordnet_path().name
        with closing(sqlite3.connect(staged_path)) as connection, connection:
            build_database(connection, files)
        staged_path.replace(get_wordnet_path())


def _write_notice_file() -> None:
    """Write a readable copy of the notice beside the database, which always holds the notice itself."""
    if notice := read_notice():
        with suppress(OSError):  # the models may be shared, and read-only
            (get_models_directory() / NOTICE_FILE_NAME).write_text(notice, encoding="utf-8")
