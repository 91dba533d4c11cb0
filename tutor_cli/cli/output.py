"""Command output. User-supplied text is never interpreted as markup or terminal control codes."""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from tutor_cli.text.sanitization import sanitize_line, strip_control_codes

_PIPED_TABLE_WIDTH_CELLS = 120


def print_error(message: str) -> None:
    """Print an error or progress `message` to standard error, as one sanitized line."""
    print(sanitize_line(message), file=sys.stderr, flush=True)


def print_output(text: str) -> None:
    """Print `text` to standard output, without control codes."""
    print(strip_control_codes(text), flush=True)


def print_json(*values: object) -> None:
    """Print each of `values` to standard output as one line of JSON."""
    print("".join(f"{json.dumps(value)}\n" for value in values), end="", flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, show_lines: bool = False) -> None:
    """Print `rows` under `header`. If `show_lines` is true, a horizontal rule separates the rows."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    def format_cell(value: object) -> Text:
        return Text(strip_control_codes(str(value)))

    columns = [Column(format_cell(name), overflow="fold") for name in header]
    table = Table(*columns, box=box.HORIZONTALS, show_lines=show_lines)
    for row in rows:
        table.add_row(*map(format_cell, row))
    Console(width=None if sys.stdout.isatty() else _PIPED_TABLE_WIDTH_CELLS).print(table)


def write_csv(rows: Iterable[Sequence[object]], path: Path | None) -> None:
    """Write `rows` as CSV to `path`, or to standard output if `path` is None."""
    from tutor_cli.file_io import write_text
    from tutor_cli.presentation.csv_export import format_csv

    if path:
        write_text(path, format_csv(rows))
    else:
        sys.stdout.buffer.write(format_csv(rows).encode(errors="replace"))
        sys.stdout.flush()
