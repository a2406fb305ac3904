"""Resolve a column that an option names by title or letter."""

from grading.messages import Message
from grading.spreadsheets.readers.cells import fold_text
from grading.spreadsheets.readers.detection.table import Table
from grading.spreadsheets.readers.diagnostics import Diagnostics


def find_column(reference: str, table: Table, diagnostics: Diagnostics) -> int | None:
    """Return the column that `reference` names. Titles take precedence, because a column can be titled A."""
    matches = match_columns(reference.strip(), table)
    if len(matches) == 1:
        return matches[0]
    if matches:
        cause = Message(
            "Several columns are called “{name}”: {columns}.", name=reference, columns=table.describe_columns(matches)
        )
        diagnostics.add_problem(cause, Message("Name one by its letter."))
    else:
        remedy = Message("The columns are {columns}.", columns=table.describe_columns(list(range(len(table.titles)))))
        diagnostics.add_problem(Message("No column is called “{name}”.", name=reference), remedy)
    return None


def find_columns(fragments: tuple[str, ...], table: Table, diagnostics: Diagnostics) -> list[int]:
    """Resolve a list that was split at commas, rejoining the `fragments` of a title that contains one."""
    columns: list[int] = []
    while fragments:
        length = next((n for n in range(len(fragments), 1, -1) if _match_title(",".join(fragments[:n]), table)), 1)
        column = find_column(",".join(fragments[:length]), table, diagnostics)
        if column in columns:
            diagnostics.add_problem(
                Message("Column {column} is named twice.", column=table.describe_column(column)),
                Message("Name each mark column once."),
            )
        elif column is not None:
            columns.append(column)
        fragments = fragments[length:]
    return columns


def _match_title(reference: str, table: Table) -> list[int]:
    for normalise in (str.strip, fold_text):
        for form in ("text", "base_text", "name"):
            matches = [
                n for n, title in enumerate(table.titles) if normalise(getattr(title, form)) == normalise(reference)
            ]
            if matches and normalise(reference):
                return matches
    return []


def match_columns(reference: str, table: Table) -> list[int]:
    return _match_title(reference, table) or [
        n for n, letter in enumerate(table.letters) if letter == reference.upper()
    ]
