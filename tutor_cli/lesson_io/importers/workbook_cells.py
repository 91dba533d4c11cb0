"""Conversion of a workbook's cells to the text that a spreadsheet application displays."""

import html
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from fractions import Fraction

import rustypyxl
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from tutor_cli.domain.lesson_factory import check_limit
from tutor_cli.lesson_io.archive import ZIP_SIGNATURE, build_archive, read_members
from tutor_cli.lesson_io.reader_errors import translate_reader_errors

MAX_CELL_COUNT = 1_000_000

type Number = float | date | time | timedelta  # a spreadsheet stores each of these as a number

# The built-in short dates follow the viewer's locale, which the file does not record, so the month is named.
_LOCALE_DATE_FORMATS = {"mm-dd-yy": "d mmmm yyyy", "m/d/yy h:mm": "d mmmm yyyy h:mm"}
_FRACTION_FORMAT_PATTERN = re.compile(
    r"(?P<whole>[#0?,]+\\? +)?[#0?]+/(?:(?P<fixed>[1-9]\d*)|(?P<digits>[#0?]{1,9}))"
)
_SCIENTIFIC_FORMAT_PATTERN = re.compile(r"[#0]+(?:\.(?P<decimals>[#0]+))?E[+-]0+", re.IGNORECASE)


@dataclass
class Sheet:
    name: str
    is_hidden: bool = False
    grid: list[list[str]] = field(default_factory=list)  # starts at row 1; empty for a hidden sheet
    # The displayed text of each number, date and time, with every form of it that is accepted as an answer.
    numbers: dict[str, list[str]] = field(default_factory=dict)
    has_unknown_formats: bool = False  # a decimal, date or time is in a file whose formats cannot be read


def read_sheets(data: bytes, *, is_xlsx: bool) -> Iterator[Sheet]:
    """Yield each worksheet. calamine gives values in any file type; number formats are read from .xlsx only."""
    if data.startswith(ZIP_SIGNATURE):
        data = build_archive(read_members(data)).getvalue()
    with translate_reader_errors():
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        styled_workbook = rustypyxl.load_workbook(data) if is_xlsx else None
    for metadata in workbook.sheets_metadata:
        if metadata.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = Sheet(metadata.name, is_hidden=metadata.visible != SheetVisibleEnum.Visible)
        if sheet.is_hidden:
            yield sheet
            continue
        with translate_reader_errors():
            values = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
        check_limit(values.height * values.width, MAX_CELL_COUNT, "cells in a sheet")
        first_row, first_column = values.start or (0, 0)
        sheet.grid = [[] for _ in range(first_row)]
        with translate_reader_errors():
            rows = values.to_python()
        for row_number, row in enumerate(rows, first_row + 1):
            cells = []
            for column_number, value in enumerate(row, first_column + 1):
                if isinstance(value, str | bool):
                    cells.append(str(value))
                    continue
                number_format = None
                if styled_workbook:
                    with translate_reader_errors():
                        number_format = (
                            styled_workbook[sheet.name].cell(row_number, column_number).number_format
                        )
                elif not isinstance(value, int | float) or not float(value).is_integer():
                    sheet.has_unknown_formats = True
                # rustypyxl returns the format with its XML entities undecoded.
                number_format = html.unescape(number_format or "General")
                cells.append(format_number(value, number_format))
                sheet.numbers[cells[-1]] = _list_accepted_forms(value, number_format)
            sheet.grid.append(cells)
        yield sheet


def _list_accepted_forms(value: Number, number_format: str) -> list[str]:
    """Return the displayed text and, if that has a two-digit year, the same with the year in full."""
    forms = [format_number(value, number_format)]
    if isinstance(value, date) and number_format not in _LOCALE_DATE_FORMATS:
        full_format, year_count = re.subn(r"(?i)(?<!y)yy(?!y)", "yyyy", number_format)
        if year_count:
            forms.append(format_number(value, re.sub(r"(?i)(?<!m)mmm(?!m)", "mmmm", full_format)))
    return forms


def format_number(value: Number, number_format: str) -> str:
    """Return `value` as displayed under the ECMA-376 format code `number_format`, without padding."""
    if isinstance(value, timedelta):
        value = value / timedelta(days=1)
    if isinstance(value, int | float):
        # rustypyxl does not implement these three kinds of format.
        if number_format.lower() in ("general", "@") or not math.isfinite(value):
            return f"{value:.15g}"
        if match := _SCIENTIFIC_FORMAT_PATTERN.fullmatch(number_format):
            return f"{value:.{len(match['decimals'] or '')}E}"
        if match := _FRACTION_FORMAT_PATTERN.search(number_format.partition(";")[0]):
            return _format_fraction(value, match)
        if not float(value).is_integer():
            value *= 1 + 2**-50  # spreadsheets round the decimal value: 1.005 is stored just below the tie
    number_format = _LOCALE_DATE_FORMATS.get(number_format, number_format)
    with translate_reader_errors():
        text = rustypyxl.format_value(value, number_format)
    return " ".join(text.split())


def _format_fraction(value: float, match: re.Match[str]) -> str:
    """Return `value` under the format in which `_FRACTION_FORMAT_PATTERN` found `match`."""
    if match["fixed"]:
        denominator = int(match["fixed"])
        numerator = int(abs(value) * denominator + 0.5)
    else:
        max_denominator = 10 ** len(match["digits"]) - 1
        numerator, denominator = Fraction(abs(value)).limit_denominator(max_denominator).as_integer_ratio()
    text = f"{numerator}/{denominator}"
    whole, remainder = divmod(numerator, denominator)
    if match["whole"] and not remainder:
        text = str(whole)
    elif match["whole"] and whole:
        text = f"{whole} {remainder}/{denominator}"
    prefix = re.sub(r'["\\]|_.', "", match.string[: match.start()])
    suffix = re.sub(r'["\\]|_.', "", match.string[match.end() :])
    sign = "-" if value < 0 else ""
    return f"{sign}{prefix}{text}{suffix}".strip()
