"""CSV output that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from tutor_cli.text.sanitization import strip_control_codes

_BYTE_ORDER_MARK = "\ufeff"  # Excel needs it to detect UTF-8
_FORMULA_PREFIX = re.compile(r"\s*[=+\-@＝＋－＠]|\t")
_NEGATIVE_NUMBER = re.compile(r"-[\d.]+")


def format_csv(rows: Iterable[Sequence[object]]) -> str:
    """Return `rows` as CSV with a byte order mark and escaped cells. None becomes an empty cell."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows([map(_escape_cell, row) for row in rows])
    return _BYTE_ORDER_MARK + buffer.getvalue()


def _escape_cell(cell: object) -> object:
    """Strip control codes from a string `cell`, and escape it if a spreadsheet would evaluate it."""
    if not isinstance(cell, str):
        return cell
    # Strip first, since a control code can conceal a leading "=".
    text = strip_control_codes(cell.replace("\r\n", "\n"))
    is_formula = _FORMULA_PREFIX.match(text) and not _NEGATIVE_NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text
