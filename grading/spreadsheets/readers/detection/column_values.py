"""Classify a sample of a column's cells, regardless of its title."""

import re
from itertools import pairwise
from statistics import median

from grading.spreadsheets.readers.cells import Cell, fold_text, format_cell, normalise_width
from grading.spreadsheets.readers.detection.labels import parse_label
from grading.spreadsheets.readers.keywords import columns, rows
from grading.spreadsheets.readers.marks import is_date, parse_number

_CODE = re.compile(r"[A-Za-z#]{0,6}[-/]?(?:\d{4,}|0\d\d)[-/\w]*|[A-Za-z]{1,6}[-/]?\d{2,}[-/\w]*")


def is_null(cell: Cell) -> bool:
    """Whether `cell` is blank or a placeholder such as N/A."""
    return isinstance(cell, str) and (not fold_text(cell) or cell in rows.NULL_VALUES)


def has_ids(sample: list[Cell]) -> bool:
    return any(not is_null(cell) and not parse_label(format_cell(cell)) for cell in sample)


def _is_majority(match_count: int, sample: list[Cell]) -> bool:
    return match_count > len(sample) * 0.6


def are_codes(sample: list[Cell]) -> bool:
    return _is_majority(
        len({cell for cell in sample if _CODE.fullmatch(normalise_width(cell)) and not is_date(cell)}), sample
    )


def are_words(sample: list[Cell]) -> bool:
    return _is_majority(len({cell for cell in sample if parse_number(cell) is None and not is_date(cell)}) * 2, sample)


def are_names(sample: list[Cell]) -> bool:
    """Whether the texts are mostly distinct, unlike the names of courses, groups and teachers."""
    texts = {format_cell(cell) for cell in sample if isinstance(cell, str)}
    return _is_majority(sum(1 < len(text) < 60 and not re.search(r"[\d@]", text) for text in texts), sample)


def are_percentages(sample: list[Cell], class_size: int) -> bool:
    """Whether the values are too high to be group numbers for `class_size`, and too low to be codes."""
    numbers = [number.value for number in map(parse_number, sample[:200]) if number]
    return len(set(numbers)) > 1 and max(class_size / 2, 40) < median(numbers) <= 100


def is_assessment_by_values(title: str, sample: list[Cell], class_size: int) -> bool:
    """Whether a column such as "Class" or "Program" holds marks. As an attribute it has few distinct values."""
    is_varied = len(set(sample)) > min(5, len(sample) / 2)
    return title in columns.ATTRIBUTES_OR_MARKS and is_varied and are_percentages(sample, class_size)


def are_marks(sample: list[Cell]) -> bool:
    first_cells = sample[:50]
    return _is_majority(sum(parse_number(cell) is not None for cell in first_cells), first_cells) and not is_sequence(
        first_cells
    )


def are_weights(cells: list[Cell], *, allow_bare: bool = False) -> bool:
    """Whether `cells` sum to 1 or 100%. Bare numbers such as 40 and 60 could be marks, and need `allow_bare`."""
    weights = [
        each.value for each in map(parse_number, cells) if each and (allow_bare or each.is_percentage or each.value < 1)
    ]
    return len(weights) == len(cells) > 1 and any(abs(sum(weights) / whole - 1) < 0.011 for whole in (1, 100))


def is_sequence(sample: list[Cell]) -> bool:
    """Whether the values count up from 1. The step can be larger in a sample of a long column."""
    numbers = [number.value for number in map(parse_number, sample[:30]) if number]
    steps = {current - previous for previous, current in pairwise(numbers)}
    return (
        len(numbers) > 2
        and numbers[0] <= 1
        and (steps == {1} or (len(steps) == 1 and len(sample) >= 500 and min(steps) > 0))
    )
