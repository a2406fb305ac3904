"""Classify each row as a student, a labelled row, an ambiguous row or a skipped row."""

import re
from dataclasses import dataclass, field

from grading.messages import Message
from grading.spreadsheets.readers.cells import Cell, fold_text, format_cell, is_blank, is_error
from grading.spreadsheets.readers.detection.column_values import are_weights, is_null
from grading.spreadsheets.readers.detection.id_patterns import match_id_patterns
from grading.spreadsheets.readers.detection.labels import (
    RowLabel,
    find_row_label,
    has_percentage_label,
    is_grade,
    is_heading,
    is_signature,
    parse_label,
)
from grading.spreadsheets.readers.detection.name_like_rows import RowKind, classify_name_like_row
from grading.spreadsheets.readers.detection.student_columns import StudentColumns
from grading.spreadsheets.readers.detection.table import Table
from grading.spreadsheets.readers.detection.titles import is_identity_title
from grading.spreadsheets.readers.diagnostics import Diagnostics
from grading.spreadsheets.readers.keywords import rows, systems
from grading.spreadsheets.readers.keywords.systems import SourceSystem
from grading.spreadsheets.readers.marks import is_mark, parse_number
from grading.spreadsheets.readers.options import ReadOptions

_SENTENCE = re.compile(r".*[:：]|[*#]|(?:\S+ ){7}")


@dataclass
class StudentRows:
    students: list[int] = field(default_factory=list)
    labels: dict[int, RowLabel] = field(default_factory=dict)
    # Rows without a valid ID. `resolve_ambiguous_rows` classifies them by their marks.
    ambiguous: list[int] = field(default_factory=list)

    def is_below(self, table: Table, record: int) -> bool:
        """Whether `record` is under the students found so far, with a gap."""
        return bool(self.students) and table.get_row_number(record) > table.get_row_number(self.students[-1]) + 1


def find_student_rows(
    table: Table, student_columns: StudentColumns, options: ReadOptions, diagnostics: Diagnostics
) -> StudentRows:
    classifier = _RowClassifier(table, student_columns, diagnostics)
    student_rows = classifier.student_rows
    has_row_options = options.kept_rows or options.skipped_rows
    for record, matches_id_pattern in enumerate(classifier.matches_id_pattern):
        if has_row_options and table.get_row_number(record) in options.skipped_rows:
            diagnostics.skip_row(record, Message("left out as chosen"))
        elif has_row_options and table.get_row_number(record) in options.kept_rows:
            student_rows.students.append(record)
        elif table.is_above_header(record):
            classifier.classify_above_header(record)
        elif matches_id_pattern:
            student_rows.students.append(record)
        else:
            classifier.classify_row(record)
    return student_rows


class _RowClassifier:
    def __init__(self, table: Table, student_columns: StudentColumns, diagnostics: Diagnostics) -> None:
        self.table, self.student_columns, self.diagnostics = table, student_columns, diagnostics
        self.student_rows = StudentRows()
        self.identity, self.names = student_columns.identity, student_columns.names
        self.required = student_columns.required
        self.other_columns = [column for column in range(len(table.titles)) if column not in student_columns.reserved]
        header = [table.sheet.rows[index] for index in table.header.rows]
        self.header = [[_fold_cell(row[n]) if n < len(row) else "" for n in table.blocks[0]] for row in header]
        # A printed list repeats its titles too.
        self.header += [list(map(_fold_cell, table.records[record])) for record in table.records_above_header]
        self.matches_id_pattern, self.has_numeric_ids = match_id_patterns(table, student_columns)

    def _label_row(self, record: int, label: RowLabel) -> None:
        self.student_rows.labels[record] = label
        self.diagnostics.skip_row(record, label.value)

    def classify_above_header(self, record: int) -> None:
        if self._is_weights_row(record):
            self._label_row(record, RowLabel.WEIGHTS)
        elif label := find_row_label(self.table.records[record]):
            self._label_row(record, label)
        elif (
            self.matches_id_pattern[record]
            and sum(not is_blank(self.table.records[record][n]) for n in self.other_columns) > 1
        ):
            self.student_rows.ambiguous.append(record)  # sorting a sheet can move its header among the students
        else:
            self.diagnostics.skip_row(record, Message("above the table"))

    def classify_row(self, record: int) -> None:
        cells = self.table.records[record]
        identity_texts = [format_cell(cells[column]) for column in self.identity if not is_null(cells[column])]
        has_identity = any(not is_null(cells[column]) for column in self.required)
        if self._repeats_header(record, identity_texts):
            return
        if self._is_test_student(cells, identity_texts):
            self.diagnostics.skip_row(record, Message("the LMS's test student"))
        elif self.names and _is_column_numbering(cells):
            self.diagnostics.skip_row(record, Message("column numbers"))
        elif not self.student_rows.students and self._is_weights_row(record):
            self._label_row(record, RowLabel.WEIGHTS)
        elif (label := self._find_label(cells, identity_texts)) and not self._is_name_like(identity_texts):
            self._label_row(record, label)
        elif (
            label
            and (row_kind := classify_name_like_row(self.table, record, max(self.identity), self.other_columns))
            != RowKind.STUDENT
        ):
            if row_kind == RowKind.LABEL:
                self._label_row(record, label)
            else:
                self.student_rows.ambiguous.append(record)
        elif not self.required:
            self._classify_anonymous_row(record)
        elif not (self._has_valid_id(record) if has_identity else self._has_fallback_key(cells)):
            self.student_rows.ambiguous.append(record)
        elif self._is_remark(cells, identity_texts):
            self.diagnostics.skip_row(record, Message("a remark or a signature"))
        else:
            self.student_rows.students.append(record)

    def _has_fallback_key(self, cells: list[Cell]) -> bool:
        return any(not is_null(cells[column]) for column in self.student_columns.fallback_keys)

    def _is_weights_row(self, record: int) -> bool:
        cells = self.table.records[record]
        quantities = [cells[column] for column in self.other_columns if parse_number(cells[column])]
        # A total's 100% can follow them.
        return has_percentage_label(cells) and (
            are_weights(quantities, allow_bare=True) or are_weights(quantities[:-1], allow_bare=True)
        )

    def _repeats_header(self, record: int, identity_texts: list[str]) -> bool:
        cells = self.table.records[record]
        if self.required and identity_texts and not any(map(is_identity_title, identity_texts)):
            return False
        words = list(map(_fold_cell, cells))
        if words in self.header:
            self.diagnostics.skip_row(record, Message("the header again"))
            return True
        filled = [cell for cell in cells if not is_blank(cell)]
        if (
            not identity_texts
            or len(filled) < 2
            or any(map(parse_number, filled))
            or any(_SENTENCE.match(format_cell(cell)) for cell in filled)
        ):
            return False
        if all(word in ("", *(row[column] for row in self.header)) for column, word in enumerate(words)):
            self.diagnostics.skip_row(record, Message("the header again"))
        else:
            self.diagnostics.add_problem(
                Message("A second table starts here, with other columns than the first."),
                Message("Give both the same header, or put each on a sheet of its own."),
                [record],
                self.identity[0],
            )
        return True

    def _is_test_student(self, cells: list[Cell], identity_texts: list[str]) -> bool:
        is_canvas = self.table.system == SourceSystem.CANVAS
        return self.student_columns.get_name(cells) in rows.TEST_STUDENTS or any(
            text.lower().endswith(rows.TEST_ACCOUNT_SUFFIX) or (is_canvas and systems.CANVAS_TEST_LOGIN.fullmatch(text))
            for text in identity_texts
        )

    def _find_label(self, cells: list[Cell], identity_texts: list[str]) -> RowLabel | None:
        """Return the row's label, unless the row also identifies a student."""
        words = [text for text in identity_texts if parse_number(text) is None]
        if (label := find_row_label([cells[column] for column in self.student_columns.row_numbers])) is not None:
            return label
        if not words:
            return find_row_label(cells[: max(self.identity) + 1] if identity_texts else cells)
        is_numbered = len(identity_texts) > len(words) or any(
            parse_number(cells[column]) for column in self.student_columns.row_numbers
        )
        if is_numbered and words[0] in rows.NAME_LIKE_LABELS:
            return None
        return parse_label(words[0]) if all(map(parse_label, words)) else None

    def _is_name_like(self, identity_texts: list[str]) -> bool:
        return not self.has_numeric_ids and bool(identity_texts) and identity_texts[0] in rows.NAME_LIKE_LABELS

    def _has_valid_id(self, record: int) -> bool:
        cells = self.table.records[record]
        key = format_cell(cells[self.required[0]])
        if not self.has_numeric_ids:
            # A count of each grade, under a table that has only names.
            return not (is_grade(key) and self.student_rows.is_below(self.table, record))
        if "%" in key or any(parse_number(cells[column]) for column in self.names):
            return False
        has_name = any(not is_blank(cells[column]) for column in self.names)
        return any(map(str.isdigit, key)) or is_error(key) or (has_name and " " not in key and not _SENTENCE.match(key))

    def _is_remark(self, cells: list[Cell], identity_texts: list[str]) -> bool:
        if any(is_mark(cells[column]) for column in self.other_columns):
            return False
        is_single_cell = sum(not is_blank(cell) for cell in cells) == 1 and len(cells) > 1
        if is_single_cell and is_heading(identity_texts[0]):
            return True
        if (
            is_single_cell
            and " " in identity_texts[0]
            and (self.student_columns.key is not None or any(map(str.isdigit, identity_texts[0])))
        ):
            return True
        is_numbered = any(parse_number(cells[column]) for column in (*self.student_columns.row_numbers, *self.required))
        return not is_numbered and any(
            _SENTENCE.match(text.lstrip("#")) or is_signature(text) for text in identity_texts
        )

    def _classify_anonymous_row(self, record: int) -> None:
        cells = self.table.records[record]
        if any(parse_number(cells[column]) for column in self.student_columns.row_numbers or self.other_columns):
            self.student_rows.students.append(record)
        else:
            self.student_rows.ambiguous.append(record)


def _fold_cell(cell: Cell) -> str:
    return fold_text(format_cell(cell))


def _is_column_numbering(cells: list[Cell]) -> bool:
    return len(cells) > 2 and all(_fold_cell(cell) == str(index) for index, cell in enumerate(cells, 1))
