"""Writes columns as a CSV file."""

import csv
import io
from collections.abc import Iterator, Sequence

from grading.spreadsheets.writers.columns import ExportColumn
from grading.spreadsheets.writers.escaping import escape_formula


def write_csv(columns: Sequence[ExportColumn], *, encoding: str = "utf-8-sig", quote_all: bool = False) -> bytes:
    """The default `encoding` writes a byte order mark, which Excel needs to detect UTF-8."""
    file = io.StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
    writer.writerow(escape_formula(column.title) for column in columns)
    writer.writerows(zip(*map(_format_fields, columns), strict=True))
    return file.getvalue().encode(encoding)


def _format_fields(column: ExportColumn) -> Iterator[str]:
    format_number = _format_exact_number if column.decimals is None else f"{{:.{column.decimals}f}}".format
    return (escape_formula(cell) if isinstance(cell, str) else format_number(cell) for cell in column.cells)


def _format_exact_number(number: float) -> str:
    return repr(number).removesuffix(".0")
