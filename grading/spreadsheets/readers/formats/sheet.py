"""The format-independent result of parsing a file."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from grading.messages import Message
from grading.spreadsheets.readers import limits
from grading.spreadsheets.readers.cells import Cell, is_blank
from grading.spreadsheets.readers.errors import Limit, LimitExceededError


class MergedRange(NamedTuple):
    """Rows are numbered from 1 and columns from 0. Both ends are inclusive."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass
class Sheet:
    """The non-empty rows, each without its trailing blanks."""

    name: str = ""
    rows: list[list[Cell]] = field(default_factory=list)
    row_numbers: list[int] = field(default_factory=list)
    merged: list[MergedRange] = field(default_factory=list)
    field_counts: list[int] = field(default_factory=list)  # of each row, in delimited text only
    _cell_count: int = 0

    def add_row(self, number: int, cells: list[Cell]) -> bool:
        """Append `cells` unless all are blank, and return whether they were appended."""
        while cells and (cells[-1] == "" or is_blank(cells[-1])):
            cells.pop()
        if not cells:
            return False
        self.rows.append(cells)
        self.row_numbers.append(number)
        self._cell_count += len(cells)
        if len(self.rows) > limits.MAX_ROW_COUNT:
            raise LimitExceededError(Limit.STUDENTS, self.name)
        if len(cells) > limits.MAX_COLUMN_COUNT and len(cells) - cells.count("") > limits.MAX_COLUMN_COUNT:
            raise LimitExceededError(Limit.COLUMNS, self.name)
        if self._cell_count > limits.MAX_CELL_COUNT:
            raise LimitExceededError(Limit.CELLS, self.name)
        return True


@dataclass(frozen=True)
class Workbook:
    file_format: Message
    visible: list[str]
    hidden: list[str]
    load_sheet: Callable[[str], Sheet]  # lazy, so that selecting a sheet avoids parsing the others
