"""Match the rows of a file of group marks to the members of each group."""

from collections import defaultdict

from grading.messages import JoinedMessage, Message, PluralMessage
from grading.rules.gradebook import Gradebook
from grading.rules.merge.matching import describe_student
from grading.spreadsheets.readers.cells import format_cell
from grading.spreadsheets.readers.detection.table import Table
from grading.spreadsheets.readers.diagnostics import Diagnostics
from grading.spreadsheets.readers.keywords.columns import GROUP_WORDS
from grading.spreadsheets.readers.result import FixKind


def _abbreviate_group(name: str) -> str:
    """Equate "Group 01", "Team 1" and "1"."""
    return GROUP_WORDS.remove_from(name).removeprefix("第").strip().lstrip("0")


def find_group_members(
    table: Table,
    records: list[int],
    column: int,
    section_column: int | None,
    roster: Gradebook,
    diagnostics: Diagnostics,
) -> list[list[int]]:
    """Return the roster rows of each record's group. With `section_column`, sections can reuse a group's name."""
    rows_by_group, groups_by_abbreviation = defaultdict(list), defaultdict(set)
    for row, group in enumerate(roster.groups):
        if group:
            rows_by_group[group.casefold()].append(row)
            groups_by_abbreviation[_abbreviate_group(group)].add(group.casefold())
    if not rows_by_group:
        diagnostics.add_problem(
            Message("The file gives marks to groups, but no student has a group."),
            Message("First give a class list that has a Group column."),
        )
        return [[] for _ in records]
    members: list[list[int]] = []
    record_by_row: dict[int, int] = {}
    for record in records:
        name = format_cell(table.records[record][column])
        aliases = groups_by_abbreviation.get(_abbreviate_group(name), set())
        rows = rows_by_group.get(name.casefold()) or (rows_by_group[min(aliases)] if len(aliases) == 1 else [])
        if section_column is not None and any(roster.sections):
            section = format_cell(table.get_merged_cells(section_column, records)[len(members)])
            rows = sorted(set(rows).intersection(roster.find_section_rows(section).tolist())) if section else rows
        if not rows:
            cause = Message("No student is in the group “{name}”.", name=name)
            diagnostics.add_problem(cause, Message("Correct it, or skip the row."), [record], column, FixKind.ROWS)
        elif repeated := {record_by_row.setdefault(row, record) for row in rows} - {record}:
            cause = Message("The group “{name}” is on several rows.", name=name)
            diagnostics.add_problem(
                cause, Message("Give each group one row."), [*repeated, record], column, FixKind.ROWS
            )
        members.append(rows)
    if missing := [row for row in range(len(roster)) if row not in record_by_row and not roster.withdrawn[row]]:
        diagnostics.notes.append(
            PluralMessage(
                "{count:,} student is in none of the file's groups: {students}.",
                "{count:,} students are in none of the file's groups, starting with {students}.",
                count=len(missing),
                students=JoinedMessage(describe_student(roster, row) for row in missing[:8]),
            )
        )
    return members
