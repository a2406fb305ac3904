"""Read each student's ID, name, section and other identifiers."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass

from grading.messages import JoinedMessage, Message, PluralMessage
from grading.rules.gradebook import MAX_TEXT_LENGTH, Identifier
from grading.spreadsheets.readers.cells import Cell, DateText, UncalculatedFormula, format_cell, is_error, truncate_cell
from grading.spreadsheets.readers.detection.column_values import is_null
from grading.spreadsheets.readers.detection.student_columns import KEY_ROLES, StudentColumns
from grading.spreadsheets.readers.detection.table import Table
from grading.spreadsheets.readers.diagnostics import Diagnostics
from grading.spreadsheets.readers.keywords.systems import SourceSystem
from grading.spreadsheets.readers.marks import UNCALCULATED_FORMULA
from grading.spreadsheets.readers.options import ColumnRole
from grading.spreadsheets.readers.result import FixKind, Topic

_SCIENTIFIC = re.compile(r"\d(?:[.,]\d+[eE]\+?|[eE]\+)\d+")
_ID_ARTEFACTS = re.compile(r"^'(?=\d)|(?<=\d)\.0+$")  # Excel's text prefix, and a float's zero decimals


@dataclass(frozen=True)
class Identities:
    ids: list[str]
    identified_by: Identifier
    names: list[str]
    sections: list[str]
    groups: list[str]
    identifiers: dict[Identifier, list[str]]


def read_identities(
    table: Table, student_columns: StudentColumns, students: list[int], diagnostics: Diagnostics
) -> Identities:
    reader = _IdentityReader(table, students, diagnostics)
    blank = [""] * len(students)
    name_parts = [reader.read_texts(column) for column in student_columns.names] or [blank]
    names = (
        name_parts[0] if len(name_parts) == 1 else [" ".join(pair).strip() for pair in zip(*name_parts, strict=True)]
    )
    reader.check_lengths(names, next(iter(student_columns.names), 0))
    sections, groups = (
        blank if (column := student_columns.roles.get(role)) is None else reader.read_labels(column)
        for role in (ColumnRole.SECTION, ColumnRole.GROUP)
    )
    other_ids = {
        kind: reader.read_ids(student_columns.roles[role])
        for role, kind in KEY_ROLES.items()
        if student_columns.roles.get(role, student_columns.key) != student_columns.key
    }
    other_ids = {kind: texts for kind, texts in other_ids.items() if any(texts)}
    if student_columns.key is not None:
        ids = reader.read_ids(student_columns.key)
        if student_columns.fallback_keys:
            ids = _fill_blank_ids(ids, list(other_ids.values()), diagnostics)
        reader.check_keys(
            ids,
            student_columns.key,
            ignore_case=student_columns.identified_by in (Identifier.USERNAME, Identifier.EMAIL),
        )
        return Identities(ids, student_columns.identified_by, names, sections, groups, other_ids)
    if diagnostics.has_question(Topic.IDENTITY):
        return Identities(blank, Identifier.ROW, names, sections, groups, other_ids)
    if _are_unique(names):
        diagnostics.notes.append(Message("There are no student IDs, so students are told apart by name."))
        return Identities(names, Identifier.NAME, names, sections, groups, other_ids)
    name_counts = Counter(filter(None, names))
    repeated_names = [name for name, count in name_counts.items() if count > 1]
    if len(repeated_names) > max(len(name_counts) / 2, 2):
        diagnostics.add_problem(
            Message("Most names are on several rows, as if the class were listed more than once."),
            Message("Keep one row for each student, or add a column of student IDs."),
            [record for record, name in zip(students, names, strict=True) if name == repeated_names[0]],
            student_columns.names[0],
        )
    diagnostics.notes.append(
        Message("There are no student IDs, and names repeat, so students are told apart by row number.")
        if student_columns.names
        else Message("There are no student IDs or names, so students are told apart by row number.")
    )
    numbers = next(filter(_are_unique, map(reader.read_ids, student_columns.row_numbers)), None)
    return Identities(
        numbers or [str(n + 1) for n in range(len(students))], Identifier.ROW, names, sections, groups, other_ids
    )


def _fill_blank_ids(ids: list[str], other_columns: list[list[str]], diagnostics: Diagnostics) -> list[str]:
    blank_indices = [index for index, text in enumerate(ids) if not text.isdigit() and is_null(text)]
    for index in blank_indices:
        ids[index] = next((column[index] for column in other_columns if not is_null(column[index])), "")
    if blank_indices:
        diagnostics.notes.append(
            PluralMessage(
                "{count:,} student has no student ID, and goes by another identifier: {ids}.",
                "{count:,} students have no student ID, and go by another identifier, starting with {ids}.",
                count=len(blank_indices),
                ids=JoinedMessage(ids[index] for index in blank_indices[:8]),
            )
        )
    return ids


def _are_unique(texts: list[str]) -> bool:
    return all(texts) and len(set(texts)) == len(texts)


class _IdentityReader:
    def __init__(self, table: Table, students: list[int], diagnostics: Diagnostics) -> None:
        self.table, self.students, self.diagnostics = table, students, diagnostics
        self.is_export = table.system == SourceSystem.GRADEBANDS

    def read_texts(self, column: int, cells: list[Cell] | None = None) -> list[str]:
        cells = cells or self.table.get_cells(column, self.students)
        if UncalculatedFormula in set(map(type, cells)):
            self._add_problem(
                [index for index, cell in enumerate(cells) if isinstance(cell, UncalculatedFormula)],
                column,
                *UNCALCULATED_FORMULA,
            )
        texts = list(map(format_cell, cells))
        if self.is_export:
            return list(map(self.table.unescape_formula, texts))
        return [text if text.isascii() else unicodedata.normalize("NFC", text) for text in texts]

    def read_labels(self, column: int) -> list[str]:
        """Read texts that students share, and that can therefore be in merged cells."""
        texts = self.read_texts(column, self.table.get_merged_cells(column, self.students))
        self.check_lengths(texts, column)
        return texts

    def read_ids(self, column: int) -> list[str]:
        texts = self.read_texts(column)
        if not self.is_export:
            prefix = "#" if self.table.system == SourceSystem.BRIGHTSPACE else ""
            texts = [text if text.isascii() and text.isalnum() else _normalise_id(text, prefix) for text in texts]
        self.check_lengths(texts, column)
        return texts

    def check_lengths(self, texts: list[str], column: int) -> None:
        if max(map(len, texts), default=0) > MAX_TEXT_LENGTH:
            too_long = [index for index, text in enumerate(texts) if len(text) > MAX_TEXT_LENGTH]
            self._add_problem(
                too_long,
                column,
                Message("The text is longer than {limit} characters.", limit=MAX_TEXT_LENGTH),
                Message("Shorten it."),
            )

    def check_keys(self, ids: list[str], column: int, *, ignore_case: bool) -> None:
        cells = self.table.get_cells(column, self.students)
        retype = Message("Format the column as text and enter the ID again, or export the file anew.")
        for index, text in enumerate(ids):
            if text.isalnum():
                continue
            if not text:
                self._add_problem(
                    [index], column, Message("A student has no ID."), Message("Fill it in."), FixKind.IDENTITY
                )
            elif _SCIENTIFIC.fullmatch(text) and not (
                self.is_export and isinstance(cells[index], str) and not self.table.sheet.field_counts
            ):
                self._add_problem(
                    [index],
                    column,
                    Message("The ID {text} is in scientific notation and has lost digits.", text=text),
                    retype,
                )
            elif isinstance(cells[index], DateText):
                self._add_problem(
                    [index], column, Message("The ID was turned into the date {text}.", text=text), retype
                )
            elif is_error(text) and not self.is_export:
                self._add_problem(
                    [index],
                    column,
                    Message("The spreadsheet shows the error {text}.", text=text),
                    Message("Correct the formula."),
                )
        keys = [text.casefold() for text in ids] if ignore_case and not self.is_export else ids
        if len(set(keys)) < len(keys):
            indices = defaultdict(list)
            for index, key in enumerate(keys):
                indices[key].append(index)
            for key, duplicates in indices.items():
                if key and len(duplicates) > 1 and not _SCIENTIFIC.fullmatch(key):
                    cause = PluralMessage(
                        "The ID {id} is on {count:,} row.",
                        "The ID {id} is on {count:,} rows.",
                        count=len(duplicates),
                        id=truncate_cell(ids[duplicates[0]], 60),
                    )
                    self._add_problem(
                        duplicates,
                        column,
                        cause,
                        Message("Give each student one row and an ID of their own."),
                        FixKind.ROWS,
                    )
                elif key and len(duplicates) > 1:
                    self._add_problem(
                        duplicates,
                        column,
                        Message("The ID {key} has lost the digits that told students apart.", key=key),
                        retype,
                    )

    def _add_problem(
        self, indices: list[int], column: int, cause: Message, remedy: Message, fix: FixKind | None = None
    ) -> None:
        self.diagnostics.add_problem(cause, remedy, [self.students[index] for index in indices], column, fix)


def _normalise_id(text: str, prefix: str) -> str:
    return _ID_ARTEFACTS.sub("", unicodedata.normalize("NFKC", text).removeprefix(prefix)).strip()
