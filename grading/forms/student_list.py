"""A typed or pasted list of students, interpreted by the gradebook reader."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any, override

from django import forms

from grading.forms.fields import normalise_line
from grading.messages import Message, Text
from grading.rules.gradebook import MAX_TEXT_LENGTH, Gradebook
from grading.spreadsheets.readers.options import ColumnRole, ReadOptions
from grading.spreadsheets.readers.reader import read_file
from grading.spreadsheets.readers.result import ReadResult

DEFAULT_HEADER = ["Student ID", "Name"]
DELIMITERS = "\t;；,，"  # by precedence, because a name can contain a comma
ID_ROLES = {ColumnRole.STUDENT_ID, ColumnRole.USERNAME, ColumnRole.EMAIL}
DETAIL_ROLES = {ColumnRole.NAME, ColumnRole.GIVEN_NAME, ColumnRole.FAMILY_NAME, ColumnRole.SECTION}


class StudentListField(forms.CharField):
    """Cleans to a gradebook of which only the IDs, names and sections are meaningful.

    Without a header, a line is an ID and a name. A cell that is no ID, name or section is an error, never dropped.
    """

    @override
    def clean(self, value: Any) -> Gradebook:
        rows = dict(_split_lines(super().clean(value)))  # by line number
        header = rows.pop(min(rows)) if rows and _is_header(rows[min(rows)]) else DEFAULT_HEADER
        if not rows:
            raise _create_error(Message("List at least one student."))
        for number, row in rows.items():
            if any(row[len(header) :]):
                message = Message(
                    "Line {number} has too many columns. Put quotation marks around a name that holds a comma. "
                    "To add marks too, use Import.",
                    number=number,
                )
                raise _create_error(message)
        result = _read_table(header, list(rows.values()))
        id_columns = [column for column in result.columns if column.role in ID_ROLES]
        for column in result.columns[1:]:
            if column.role not in DETAIL_ROLES and column not in id_columns[:1]:
                message = Message(
                    "Only an ID, a name and a section can be listed here. Remove the column “{title}”, or use Import.",
                    title=column.title,
                )
                raise _create_error(message)
        if result.gradebook is None or len(result.gradebook) != len(rows):
            causes = [problem.cause for problem in result.problems] + [question.text for question in result.questions]
            raise _create_error(*causes, Message("Give each student one line, with an ID of their own."))
        for number, student_id in zip(rows, result.gradebook.ids, strict=True):
            if header is DEFAULT_HEADER and _resembles_name(student_id, has_name=any(rows[number][1:])):
                raise _create_error(
                    Message("Line {number}: put the ID first, then a comma, then the name.", number=number)
                )
        return result.gradebook


def _create_error(*messages: Text) -> forms.ValidationError:
    return forms.ValidationError([str(message) for message in messages])


def _split_lines(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each non-empty line's number and cells. A typed list can mix delimiters, which a file cannot."""
    for number, line in enumerate(text.splitlines(), 1):
        delimiter = next((delimiter for delimiter in DELIMITERS if delimiter in line.rstrip()), ",")
        try:
            [cells] = csv.reader([line.rstrip()], delimiter=delimiter, skipinitialspace=True)
        except csv.Error:  # a cell exceeds the csv module's size limit
            cells = [line]
        if any(len(cell) > MAX_TEXT_LENGTH for cell in cells):
            message = Message(
                "Line {number} has an ID or name of over {limit} characters.", number=number, limit=MAX_TEXT_LENGTH
            )
            raise _create_error(message)
        if any(row := [normalise_line(cell) for cell in cells]):
            yield number, row


def _read_table(header: list[str], rows: list[list[str]]) -> ReadResult:
    """The reader requires a column of marks, so column A is a placeholder. Every row is read as a student."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter="\t")
    writer.writerow(["Placeholder", *header])
    writer.writerows(["50", *row] for row in rows)
    options = ReadOptions(
        encoding="utf-8", roles={"A": ColumnRole.MARK}, maxima={"A": 100}, kept_rows=frozenset(range(2, len(rows) + 2))
    )
    return read_file(buffer.getvalue().encode(), options)


def _is_header(row: list[str]) -> bool:
    """The probe row's values imply no role, so the reader finds an ID column only from its title."""
    columns = _read_table(row, [["1"] * len(row)]).columns
    return any(column.role in ID_ROLES and column.title in row for column in columns)


def _resembles_name(text: str, *, has_name: bool) -> bool:
    """True for "Smith", "李伟" and an undelimited "14 Lu", and false for the username "jsmith"."""
    is_identifier = re.search(r"[\d@]", text) or (text.isascii() and (text.islower() or text.isupper()))
    return not is_identifier or (" " in text and not has_name)
