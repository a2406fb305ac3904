"""Classify a row named Max or Min, in a table without IDs, as a student or a summary."""

from enum import Enum, auto

from grading.spreadsheets.readers.detection.labels import find_row_label
from grading.spreadsheets.readers.detection.table import Table
from grading.spreadsheets.readers.marks import parse_number


class RowKind(Enum):
    STUDENT = auto()
    LABEL = auto()
    AMBIGUOUS = auto()


def classify_name_like_row(table: Table, record: int, last_identity: int, other_columns: list[int]) -> RowKind:
    """Classify `record`. A summary is at the table's edge, and has the extreme value of every column."""
    records = table.records

    def is_student(other: int) -> bool:
        leading_cells = records[other][: last_identity + 1]
        return (
            any(cell != "" for cell in leading_cells)
            and not find_row_label(leading_cells)
            and not table.is_above_header(other)
        )

    has_student_above, has_student_below = (
        0 <= other < len(records)
        and abs(table.get_row_number(other) - table.get_row_number(record)) <= 1
        and is_student(other)
        for other in (record - 1, record + 1)
    )
    row_values = {column: number.value for column in other_columns if (number := parse_number(records[record][column]))}
    if (has_student_above and has_student_below) or not row_values:
        return RowKind.STUDENT
    sample = [records[other] for other in range(0, len(records), len(records) // 200 + 1) if is_student(other)]
    differences = [
        row_values[column] - number.value
        for row in sample
        for column in row_values
        if (number := parse_number(row[column]))
    ]
    are_round = len(row_values) > 1 and all(value % 5 == 0 for value in row_values.values())
    if differences and min(differences) < 0 < max(differences):
        # Maxima can be exceeded by a bonus.
        return RowKind.AMBIGUOUS if are_round and has_student_below else RowKind.STUDENT
    return RowKind.LABEL if are_round or not (has_student_above or has_student_below) else RowKind.AMBIGUOUS
