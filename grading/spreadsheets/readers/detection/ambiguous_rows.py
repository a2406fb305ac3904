"""Classify rows without a valid ID, and footer rows, by their values in the mark columns."""

import re
from collections.abc import Callable, Sequence, Set
from functools import partial
from typing import Any

import numpy as np

from grading.messages import Message
from grading.rules.gradebook import Floats
from grading.spreadsheets.readers.cells import Cell, format_cell, is_blank, truncate_cell
from grading.spreadsheets.readers.detection.column_values import are_weights, is_null
from grading.spreadsheets.readers.detection.labels import RowLabel, is_grade, is_signature, mentions_statistic
from grading.spreadsheets.readers.detection.student_columns import StudentColumns
from grading.spreadsheets.readers.detection.student_rows import StudentRows
from grading.spreadsheets.readers.detection.table import Table
from grading.spreadsheets.readers.diagnostics import Diagnostics
from grading.spreadsheets.readers.keywords import rows
from grading.spreadsheets.readers.keywords.statuses import get_word_meaning
from grading.spreadsheets.readers.keywords.systems import SourceSystem
from grading.spreadsheets.readers.marks import is_mark, parse_number
from grading.spreadsheets.readers.result import FixKind

Statistic = Callable[[Floats], Any]
# A student can have the maximum or the median of every column, but is unlikely to match these.
_SUMMARY_STATISTICS: Sequence[Statistic] = (np.mean, np.sum, np.std, partial(np.std, ddof=1), len)
_MAX_FOOTER_ROW_COUNT = 12
_MAX_NOTE_ROW_COUNT = 3  # more names than this without marks are a group that has not been marked yet
_BELOW_TABLE = Message("below the table")


def resolve_ambiguous_rows(
    table: Table,
    student_columns: StudentColumns,
    student_rows: StudentRows,
    marks: list[int],
    kept_rows: Set[int],
    diagnostics: Diagnostics,
) -> None:
    """Skip each ambiguous row, or report a problem if it may be a student with marks. Updates `student_rows`."""
    classifier = _AmbiguousRowClassifier(table, student_columns, student_rows, marks, diagnostics)
    if marks and student_columns.required and table.system == SourceSystem.NONE:
        classifier.trim_footer(kept_rows)
    for record in student_rows.ambiguous:
        if reason := classifier.get_skip_reason(record):
            diagnostics.skip_row(record, reason.value if isinstance(reason, RowLabel) else reason)
            if isinstance(reason, RowLabel):
                student_rows.labels[record] = reason
        else:
            classifier.add_problem(record)


class _AmbiguousRowClassifier:
    def __init__(
        self,
        table: Table,
        student_columns: StudentColumns,
        student_rows: StudentRows,
        marks: list[int],
        diagnostics: Diagnostics,
    ) -> None:
        self.table, self.student_columns, self.student_rows = table, student_columns, student_rows
        self.marks, self.diagnostics = marks, diagnostics
        self.key = next(iter(student_columns.required or student_columns.row_numbers), 0)
        self._cached_columns: tuple[int, list[Floats]] = (-1, [])  # the student count, and each column's numbers

    def _get_marks(self, record: int) -> list[Cell]:
        return [self.table.records[record][column] for column in self.marks]

    def _get_label(self, record: int) -> str:
        cells = self.table.records[record]
        texts = " ".join(_extract_texts([cells[column] for column in self.student_columns.identity]))
        return texts or next(iter(_extract_texts(cells)), "")

    def _is_numbered(self, record: int) -> bool:
        return any(parse_number(self.table.records[record][column]) for column in self.student_columns.row_numbers)

    def _has_student_key(self, record: int) -> bool:
        key, first = map(format_cell, self.table.get_cells(self.key, [record, self.student_rows.students[0]]))
        digits = sum(map(str.isdigit, key))
        resembles_first_key = digits > 0 and any(map(str.isdigit, first)) and abs(len(key) - len(first)) < 2
        return (
            self._is_numbered(record)
            or "@" in key
            or (self.student_columns.key is not None and (digits > 3 or resembles_first_key))
        )

    def trim_footer(self, kept_rows: Set[int]) -> None:
        """Remove trailing footnotes and statistics, which pass as students if any word can be a name or an ID."""
        students = self.student_rows.students
        start = len(students)
        while start > max(len(students) - _MAX_FOOTER_ROW_COUNT, 1) and not self._has_student_key(students[start - 1]):
            start -= 1
        footer, students[start:] = students[start:], []
        unmarked = [record for record in footer if all(map(is_blank, self._get_marks(record)))]
        for record in footer:
            is_separated = self.student_rows.is_below(self.table, record)
            if self.table.get_row_number(record) in kept_rows:
                students.append(record)
            elif self._is_summary(record):
                self.diagnostics.skip_row(record, RowLabel.SUMMARY.value)
            elif (
                is_separated
                and self._is_note(record)
                and sum(each >= record for each in unmarked) <= _MAX_NOTE_ROW_COUNT
            ):
                self.diagnostics.skip_row(record, _BELOW_TABLE)
            elif mentions_statistic(self._get_label(record)) or (
                is_separated and self._matches_statistic(record, (np.min, np.median))
            ):
                self.student_rows.ambiguous.append(record)
            else:
                students.append(record)

    def _is_summary(self, record: int) -> bool:
        students, label = self.student_rows.students, self._get_label(record)
        if not students or record < students[-1] or self._is_numbered(record):
            return False
        is_separated = self.student_rows.is_below(self.table, record)
        if mentions_statistic(label):
            return not self._matches_name_format(label) or self._matches_statistic(
                record, (*_SUMMARY_STATISTICS, np.max, np.min, np.median)
            )
        return is_separated and (is_grade(label) or self._matches_statistic(record, _SUMMARY_STATISTICS))

    def _matches_name_format(self, text: str) -> bool:
        words, first = text.split(), self.student_columns.get_name(self.table.records[self.student_rows.students[0]])
        if not 0 < len(words) < 6 or (len(words) > 1) != (" " in first) or re.search(r"[\d:(]", text):
            return False
        max_length = 4 if text[0] >= "\u3400" else 60
        return len(text) <= max_length and words[-1][0].islower() == first.rpartition(" ")[2][:1].islower()

    def _is_note(self, record: int) -> bool:
        """Whether `record` has no marks although the previous student has, or is a legend for a word such as EX."""
        texts = [cell for cell in self._get_marks(record) if not is_blank(cell)]
        name = self.student_columns.get_name(self.table.records[record]).strip()
        if self._matches_name_format(name) and not any(map(is_signature, _extract_texts(texts))):
            return False
        if any(map(is_mark, texts)) or any(get_word_meaning(format_cell(cell)) for cell in texts):
            key = format_cell(self.table.records[record][self.key])
            return (
                len(texts) == 1
                and get_word_meaning(key) is not None
                and get_word_meaning(key) == get_word_meaning(format_cell(texts[0]))
            )
        return any(map(is_mark, self._get_marks(self.student_rows.students[-1])))

    def _matches_statistic(self, record: int, statistics: Sequence[Statistic]) -> bool:
        """Whether `record` holds one of `statistics` for every mark column."""
        row_marks = [number.value for number in map(parse_number, self._get_marks(record)) if number]
        if not len(row_marks) == len(self.marks) > 1:
            return False
        tolerance = 0.501 if len(row_marks) > 2 and all(value.is_integer() for value in row_marks) else 0.051
        expected_rows = self._compute_statistics(statistics)
        return any(np.abs(each - row_marks).max() < tolerance for each in expected_rows)

    def _compute_statistics(self, statistics: Sequence[Statistic]) -> list[Floats]:
        students = self.student_rows.students
        if self._cached_columns[0] != len(students):
            self._cached_columns = (
                len(students),
                [_extract_numbers(self.table.get_cells(n, students)) for n in self.marks],
            )
        columns = self._cached_columns[1]
        if not all(len(values) > 2 and np.ptp(values) for values in columns):
            return []
        return [np.array([statistic(values) for values in columns]) for statistic in statistics]

    def get_skip_reason(self, record: int) -> RowLabel | Message | None:
        student_columns, cells, row_marks = self.student_columns, self.table.records[record], self._get_marks(record)
        mark_count = sum(map(is_mark, row_marks))
        if not mark_count:
            return Message("without an ID or marks") if student_columns.key is not None else Message("without marks")
        is_anonymous = all(is_blank(cells[column]) for column in (*student_columns.names, *student_columns.row_numbers))
        names = [format_cell(cells[column]) for column in student_columns.names if not is_blank(cells[column])]
        # Without IDs, a row is ambiguous because its name was already rejected as one.
        is_unnamed = is_anonymous or (student_columns.key is None and bool(names))
        if is_anonymous and are_weights(row_marks):
            return RowLabel.WEIGHTS
        if self._is_summary(record) or (
            not self._is_numbered(record) and self._matches_statistic(record, _SUMMARY_STATISTICS)
        ):
            return RowLabel.SUMMARY
        has_label = any(not is_blank(cell) and not is_mark(cell) for cell in cells[: min(self.marks)])
        if is_unnamed and has_label and self.student_rows.is_below(self.table, record) and mark_count < len(row_marks):
            return _BELOW_TABLE
        if mark_count == 1 < len(row_marks) and any(map(is_signature, names or _extract_texts(cells))):
            return Message("a remark or a signature")
        return None

    def add_problem(self, record: int) -> None:
        key = self.table.records[record][self.key]
        has_key = self.student_columns.key is not None
        if self.table.is_above_header(record):
            cause = Message("A row above the header looks like a student.")
            remedy = Message("Move it under the header, or choose to skip the row.")
        elif is_null(key):
            cause = (
                Message("A row has marks without an ID.")
                if has_key
                else Message("A row has marks without a name or a row number.")
            )
            remedy = Message("Fill that in, or label the row (“Max points”, “Average”), or choose to skip the row.")
        elif format_cell(key) in rows.NAME_LIKE_LABELS or not has_key:
            cause = Message("“{text}” could be a student or a summary.", text=truncate_cell(key))
            remedy = Message("Choose to keep the row or to skip it.")
        else:
            cause = Message("“{text}” has marks, but does not look like an ID.", text=truncate_cell(key))
            remedy = Message("Correct it, or choose to skip the row.")
        self.diagnostics.add_problem(cause, remedy, [record], self.key, FixKind.ROWS)


def _extract_texts(cells: list[Cell]) -> list[str]:
    return [text for cell in cells if (text := format_cell(cell)) and parse_number(cell) is None]


def _extract_numbers(cells: list[Cell]) -> Floats:
    numbers = {cell: parse_number(cell) for cell in set(cells)}
    return np.array([number.value for cell in cells if (number := numbers[cell])])
