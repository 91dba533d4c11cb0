"""Thread-safe memoization."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import cast


class OnceCache:
    """Computes each value once. Concurrent requests for a key block until its value is available."""

    def __init__(self) -> None:
        self._results: dict[Hashable, object] = {}
        self._locks: dict[Hashable, Lock] = {}

    def get[T](self, key: Hashable, compute_value: Callable[[], T]) -> T:
        """Return the cached value for `key`, calling `compute_value` on a miss. Exceptions are not cached."""
        with self._locks.setdefault(key, Lock()):
            if key not in self._results:
                self._results[key] = compute_value()
            return cast(T, self._results[key])
