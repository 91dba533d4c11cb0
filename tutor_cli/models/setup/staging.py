"""The locked staging directory in which installed files are written before they are renamed."""

import errno
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from tutor_cli.paths import get_models_directory


@contextmanager
def open_staging_directory(on_wait: Callable[[], None] = lambda: None) -> Iterator[Path]:
    """Acquire the install lock and yield an empty directory. `on_wait` is called if the lock is held.

    The path is constant, so the next install removes whatever a killed process left there.
    """
    get_models_directory().mkdir(parents=True, exist_ok=True)
    directory = get_models_directory() / "unfinished"
    lock = FileLock(get_models_directory() / "install.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        on_wait()
        lock.acquire()
    try:
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir()
        yield directory
    finally:
        shutil.rmtree(directory, ignore_errors=True)
        lock.release()


def describe_write_error(error: OSError, directory: Path) -> str:
    """Return a clause that states why `directory` could not be written."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"the disk is full; free some space for {directory}"
    return f"{directory} cannot be written ({error.strerror or error})"
