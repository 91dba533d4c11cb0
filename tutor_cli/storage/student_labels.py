"""Unique labels for students who share a name."""

from collections.abc import Container
from itertools import count

ANONYMOUS_LABEL = "(no name)"


def choose_label(name: str, used_labels: Container[str]) -> str:
    """Return `name`, or the first of "name (2)", "name (3)"... whose casefold is not in `used_labels`."""
    name = name or ANONYMOUS_LABEL
    candidates = (name if number == 1 else f"{name} ({number})" for number in count(1))
    return next(label for label in candidates if label.casefold() not in used_labels)
