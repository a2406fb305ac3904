"""Report rows that would otherwise be misread silently."""

from grading.messages import JoinedMessage, Message, PluralMessage
from grading.spreadsheets.readers.cells import Cell, format_cell, is_blank
from grading.spreadsheets.readers.detection.student_columns import StudentColumns
from grading.spreadsheets.readers.detection.table import Table
from grading.spreadsheets.readers.diagnostics import Diagnostics
from grading.spreadsheets.readers.keywords import columns
from grading.spreadsheets.readers.keywords.statuses import get_word_meaning
from grading.spreadsheets.readers.keywords.systems import SourceSystem
from grading.spreadsheets.readers.marks import is_mark


def check_field_counts(table: Table, students: list[int], marks: list[int], diagnostics: Diagnostics) -> None:
    """Report delimited rows with an extra or missing separator, which shifts every later mark to another column."""
    field_counts = table.sheet.field_counts
    if not field_counts or not students:
        return
    counts = [field_counts[table.row_indices[record]] for record in students]
    width = max((field_counts[index] for index in table.header.rows), default=min(counts))
    if min(counts) == max(counts) == width:
        return
    lengths = [len(table.sheet.rows[table.row_indices[record]]) for record in students]
    # With an empty last column, a row's extra field can be blank.
    is_padded = counts.count(width) * 2 > len(counts) and any(length < width for length in lengths)
    long_records = [
        record
        for record, count, length in zip(students, counts, lengths, strict=True)
        if length > width or (is_padded and count > width and length > _estimate_median(lengths))
    ]
    if any(table.blocks[0][column] == width - 1 for column in marks):
        # A shift would have pushed the last mark out, so words after it are a comment without a title.
        long_records = [
            record
            for record in long_records
            if not _ends_in_comment(table.sheet.rows[table.row_indices[record]], width)
        ]
    if long_records:
        diagnostics.add_problem(
            Message("A row has more fields than the header, so its marks may be in the wrong columns."),
            Message("Put quotation marks around names and numbers that hold a comma, or give every column a title."),
            long_records,
        )
    if short_row_numbers := [
        table.get_row_number(n) for n, count in zip(students, counts, strict=True) if count < len(table.titles) <= width
    ]:
        diagnostics.notes.append(
            PluralMessage(
                "Row {rows} ends early, and is blank from there on. Check that the file is complete.",
                "{count:,} rows end early, and are blank from there on, starting with {rows}. "
                "Check that the file is complete.",
                count=len(short_row_numbers),
                rows=JoinedMessage(map(str, short_row_numbers[:8])),
            )
        )


def _ends_in_comment(cells: list[Cell], width: int) -> bool:
    extra = format_cell(cells[width]) if len(cells) > width else ""
    # One word could be a mark such as "sick", pushed out by the halves of 72,5.
    has_split_decimal = " " not in extra and any(
        format_cell(cell) in ("5", "25", "50", "75") for cell in cells[1:width]
    )
    return not (is_mark(extra) or get_word_meaning(extra) or has_split_decimal)


def _estimate_median(lengths: list[int]) -> int:
    return sorted(lengths[:99])[len(lengths[:99]) // 2]


def check_untitled_block(
    table: Table, student_columns: StudentColumns, students: list[int], marks: list[int], diagnostics: Diagnostics
) -> None:
    """Report a class list that continues to the right without a header, whose students would be lost."""
    marks = [column for column in marks if table.titles[column].text]
    if not marks or not student_columns.identity:
        return
    trailing_columns = range(max(*marks, *student_columns.identity) + 1, len(table.titles))
    untitled = [column for column in trailing_columns if not table.titles[column].text]
    for record in students[:1]:
        cells = [table.records[record][column] for column in untitled]
        if (
            sum(map(is_mark, cells)) >= len(marks)
            and sum(not is_blank(cell) for cell in cells) >= len(marks) + len(student_columns.identity) > 2
        ):
            diagnostics.add_problem(
                Message("There seem to be more students to the right of the table, without a header."),
                Message("Copy the header above them or, if they are no students, give those columns titles."),
                [record],
                untitled[0],
            )


def check_orientation(
    table: Table, student_columns: StudentColumns, students: list[int], diagnostics: Diagnostics
) -> None:
    if table.system != SourceSystem.NONE or not student_columns.identity or not students or len(students) > 100:
        return
    labels = [format_cell(cell) for cell in table.get_cells(student_columns.identity[0], students)]
    if sum(map(columns.ASSESSMENT_WORDS.occurs_in, labels)) * 2 > len(labels):
        diagnostics.add_problem(
            Message("The table seems to have a row for each assessment, not for each student."),
            Message("Copy it, and paste it transposed into a new sheet."),
            students[:1],
            student_columns.identity[0],
        )
