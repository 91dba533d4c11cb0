"""Parsing of CSV text, and detection of a table's header row."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

_MAX_HEADER_SEARCH_ROWS = 20
type Rows = list[tuple[int, list[str]]]  # pairs of a one-based row number and the row's cells


@dataclass(frozen=True)
class Table:
    preamble_rows: Rows  # the rows above the header, which may contain a title or a passage
    header: list[str]  # not normalized
    rows: Rows  # non-empty, and padded to the length of the header

    @property
    def column_names(self) -> list[str]:
        """The normalized column names."""
        return [normalize_column_name(cell) for cell in self.header]


def normalize_column_name(cell: str) -> str:
    """Return `cell` as lower-case words, so that "Student's_Answer:" equals "student answer"."""
    spaced_name = re.sub(r"(?<=[a-z])(?=[A-Z0-9])", " ", re.sub(r"['’]s\b|\(s\)", "", cell))
    return " ".join(re.findall(r"[^\W_]+", spaced_name.lower()))


def parse_csv_grids(text: str) -> Iterator[list[list[str]]]:
    """Yield the grid of `text` for each delimiter that spreadsheets use."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    for separator in ",;\t|":
        yield list(
            csv.reader(
                io.StringIO(text.replace("\0", ""), newline=None), delimiter=separator, skipinitialspace=True
            )
        )


def find_table(grids: Iterable[list[list[str]]], is_header: Callable[[list[str]], bool]) -> Table | None:
    """Return the first of `grids` with an early row that satisfies `is_header`, as a table, or None."""
    for grid in grids:
        rows = [
            (row_number, [cell.strip() for cell in row])
            for row_number, row in enumerate(grid, 1)
            if any(map(str.strip, row))
        ]
        for header_index, (_, header) in enumerate(rows[:_MAX_HEADER_SEARCH_ROWS]):
            if is_header([normalize_column_name(cell) for cell in header]):
                body_rows = [
                    (row_number, row + [""] * (len(header) - len(row)))
                    for row_number, row in rows[header_index + 1 :]
                    if row != header
                ]
                return Table(rows[:header_index], header, body_rows)
    return None
