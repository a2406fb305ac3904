"""Find the columns that could hold marks."""

from dataclasses import dataclass
from statistics import median

import numpy as np

from grading.spreadsheets.readers.cells import Cell, UncalculatedFormula, fold_text, format_cell, is_error
from grading.spreadsheets.readers.detection.column_values import are_percentages, is_assessment_by_values
from grading.spreadsheets.readers.detection.table import Table
from grading.spreadsheets.readers.detection.titles import Title, is_identity_title, parse_role
from grading.spreadsheets.readers.keywords import columns
from grading.spreadsheets.readers.keywords.statuses import get_word_meaning
from grading.spreadsheets.readers.marks import is_fraction, parse_number

_MAX_MEDIAN_MARK = 10_000  # above it, a column holds phone numbers or timestamps


@dataclass(frozen=True)
class Candidates:
    numeric: list[int]
    empty: list[int]  # titled like an assessment, and not marked yet
    totals: list[int]
    textual: list[int]  # titled like an assessment, and holding text
    maximum_columns: dict[int, int]  # by the mark column whose maxima each holds

    @property
    def all(self) -> list[int]:
        return sorted(self.numeric + self.empty + self.totals + self.textual)


def find_candidates(table: Table, reserved: set[int], students: list[int]) -> Candidates:
    targets = [_find_maximum_target(table, column) for column in range(len(table.titles))]
    candidates = Candidates([], [], [], [], {target: n for n, target in enumerate(targets) if target is not None})
    for column, title in enumerate(table.titles):
        if column in reserved or (not title.is_item and targets[column] is not None):
            continue
        sample = table.sample_cells(column, students)
        is_attribute = (
            not title.is_item
            and _is_attribute(title)
            and not is_assessment_by_values(title.name, sample, len(students))
        )
        if is_attribute and title.name not in columns.GROUPS:
            continue
        parsed = [(cell, parse_number(cell)) for cell in sample[:200]]
        numbers = [number.value for _, number in parsed if number]
        texts = [cell for cell, number in parsed if not number and not get_word_meaning(format_cell(cell))]
        value_count, invalid_count = len(numbers) + len(texts), sum(map(_is_invalid_number, texts))
        if is_attribute:
            # "Group" beside "Individual" can be an assessment.
            if are_percentages(sample, len(students)):
                candidates.numeric.append(column)
        elif not value_count:
            if title.text and not _is_total(title) and title.text not in columns.REMARKS:
                candidates.empty.append(column)
        elif (len(numbers) + invalid_count) * 5 < value_count:
            if not _is_total(title):
                candidates.textual.append(column)
        elif (numbers and median(numbers) > max(_MAX_MEDIAN_MARK, title.maximum or 0)) or _is_side_note(
            table, column, sample, students
        ):
            continue
        else:
            (candidates.totals if _is_total(title) and not _is_final_exam(title, table) else candidates.numeric).append(
                column
            )
    if len(candidates.numeric) in (4, 5) and _is_linear_combination(table, candidates.numeric, students):
        candidates.totals.append(candidates.numeric.pop())
    return candidates


def _is_invalid_number(cell: Cell) -> bool:
    return isinstance(cell, UncalculatedFormula) or is_error(format_cell(cell)) or is_fraction(format_cell(cell))


def _is_attribute(title: Title) -> bool:
    name = title.name
    if is_identity_title(name) and name.casefold() in ("first", "last"):
        return False
    is_attribute = (
        name in columns.ATTRIBUTES
        or columns.ATTRIBUTE_MODIFIERS.remove_from(name) in columns.ATTRIBUTES
        or name in columns.DATES
        or name in columns.SUSPENDED
        or name in columns.AVAILABILITY
    )
    is_unscaled = title.maximum is None and title.weight is None
    if name in columns.ATTRIBUTES_OR_MARKS:
        return is_unscaled
    return (
        (is_attribute and is_unscaled)
        or is_identity_title(name)
        or bool(parse_role(name))
        or columns.TIMESTAMPS.occurs_in(name)
    )


def _is_total(title: Title) -> bool:
    if title.is_item:
        return False
    return (
        title.is_derived
        or columns.TOTALS.occurs_in(title.name)
        or title.name in columns.EXACT_TOTALS
        or title.text == "%"
    )


def _is_final_exam(title: Title, table: Table) -> bool:
    """Whether `title` is like "Final score" and the table also has "Midterm score"."""
    name = fold_text(title.name)
    midterm_names = {name.replace("final ", midterm) for midterm in ("midterm ", "mid term ")} - {name}
    return not title.is_derived and any(fold_text(each.name) in midterm_names for each in table.titles)


def _find_maximum_target(table: Table, column: int) -> int | None:
    """If `column` holds maxima, return the mark column to which they apply."""
    title = table.titles[column].text
    if title in columns.MAXIMUM_COLUMNS:
        return column - 1
    if columns.MAXIMUM_COLUMNS.occurs_in(title):
        for other in reversed(range(column)):
            name = fold_text(table.titles[other].text)
            for each in filter(None, (name, columns.GENERIC_MARKS.remove_from(name))):
                remainders = {fold_text(title).removeprefix(each), fold_text(title).removesuffix(each)}
                if any(remainder in columns.MAXIMUM_COLUMNS for remainder in remainders):
                    return other
    return None


def _is_side_note(table: Table, column: int, sample: list[Cell], students: list[int]) -> bool:
    """Whether `column` is a few numbers beside the table, such as grade thresholds."""
    indices = table.blocks[0]
    is_separate = not table.titles[column].text or indices[column] - indices[0] > column
    return is_separate and len(sample) * 3 < min(len(students), 500)


def _is_linear_combination(table: Table, numeric: list[int], students: list[int]) -> bool:
    """Whether the last of `numeric` is a sum or a weighted average of the others, whatever its title."""
    if table.titles[numeric[-1]].is_item or 0 < (table.titles[numeric[-1]].weight or 0) < 100:
        return False
    rows = [[parse_number(table.records[record][column]) for column in numeric] for record in students[:100]]
    marks = np.array([[number.value for number in row if number] for row in rows if all(row)])
    if len(marks) < 3 or np.abs(marks).max() > 1e9:
        return False
    components, totals = marks[:, :-1], marks[:, -1]
    estimates = [components.sum(axis=1), components.mean(axis=1)] if np.ptp(components, axis=1).any() else []
    if len(marks) >= len(numeric) + 3:  # with fewer students, some weights always fit
        weights, _, rank, _ = np.linalg.lstsq(components, totals, rcond=1e-4)
        estimates += [components @ weights] if rank == len(numeric) - 1 and (weights > 0.02).all() else []
    tolerance = min(0.8 if (totals % 1 == 0).all() else 0.1, totals.std() / 8)
    return any(np.abs(estimate - totals).max() < tolerance for estimate in estimates)
