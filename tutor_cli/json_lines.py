"""The JSON Lines reader."""

import json
import re
from collections.abc import Iterator
from typing import Any

# Not `str.splitlines`, which also splits at characters that are valid inside a JSON string, such as U+2028.
_LINE_TERMINATOR = re.compile(r"\r\n?|\n")


def split_json_lines(text: str) -> list[tuple[int, str]]:
    """Return each non-blank line of `text` with its 1-based line number."""
    numbered_lines = enumerate(_LINE_TERMINATOR.split(text), 1)
    return [(line_number, line) for line_number, line in numbered_lines if line.strip()]


def iter_json_values(text: str) -> Iterator[tuple[int, Any]]:
    """Yield the line number and value of each non-blank line. Raise `json.JSONDecodeError` on invalid JSON."""
    for line_number, line in split_json_lines(text):
        yield line_number, json.loads(line)
