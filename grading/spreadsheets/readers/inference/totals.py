"""Compare a scheme with a file's own total columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, product
from typing import NamedTuple

import numpy as np

from grading.rules.gradebook import Floats, Mask
from grading.rules.marks import EXCUSED, PENDING, is_pending
from grading.rules.method.items import aggregate_items
from grading.rules.results import Indices
from grading.rules.scheme import Assessment, Blank, Scheme
from grading.spreadsheets.readers.detection.detected_table import DetectedTable
from grading.spreadsheets.readers.detection.titles import Title
from grading.spreadsheets.readers.inference.columns import Column
from grading.spreadsheets.readers.keywords import systems
from grading.spreadsheets.readers.keywords.systems import SourceSystem
from grading.spreadsheets.readers.marks import parse_number

_SAMPLE_SIZE = 200
_MAX_TOTAL_COUNT = 64
_MIN_ROW_COUNT = 3
_MIN_REPRODUCED_FRACTION = 0.9  # a few totals are adjusted by hand
# A total that has two decimals, and one that is computed from subtotals that have two decimals.
_FINE_TOLERANCES = (0.0051, 0.016)
_MAX_MARK_ROUNDING_ERROR = 0.1


class Comparison(NamedTuple):
    is_compared: Mask
    is_match: Mask
    precision: int  # how many of _FINE_TOLERANCES every match meets
    scale: float  # the total for 1%

    @property
    def rank(self) -> tuple[float, int]:
        return int(self.is_match.sum()) / max(int(self.is_compared.sum()), 1), self.precision

    @property
    def is_reproduced(self) -> bool:
        return self.rank[0] >= _MIN_REPRODUCED_FRACTION and int(self.is_compared.sum()) >= _MIN_ROW_COUNT


@dataclass(frozen=True, eq=False)
class Total:
    column: int
    titles: list[Title]  # of every column that has these values
    values: Floats  # NaN without a number
    tolerance: float

    @property
    def is_constant(self) -> bool:
        return bool(np.nanmin(self.values) == np.nanmax(self.values))

    def compare(self, percentages: Floats) -> Comparison:
        """Compare at the scale that fits the most rows, since a total can be out of anything."""
        is_compared = np.isfinite(self.values + percentages)
        scale, errors = 1.0, np.abs(percentages - self.values)
        is_scalable = is_compared & (percentages > 0)
        if is_scalable.any() and (errors <= self.tolerance).sum() < is_compared.sum():
            # Each row allows an interval of scales. The best scales start at the lower end of one of them.
            lows, highs = (
                np.sort((self.values[is_scalable] + margin) / percentages[is_scalable])
                for margin in (-self.tolerance, self.tolerance)
            )
            high_indices = np.searchsorted(highs, lows)
            counts = np.arange(1, len(lows) + 1) - high_indices
            best = counts.argmax()
            if counts[best] > max((errors[is_scalable] <= self.tolerance).sum(), len(lows) / 2):
                scale = float(lows[best] + highs[high_indices[best]]) / 2
                errors = np.abs(percentages * scale - self.values)
        is_match = errors <= self.tolerance + 1e-9
        max_error = float(errors[is_match].max(initial=0))
        return Comparison(is_compared, is_match, sum(max_error <= each for each in _FINE_TOLERANCES), scale)


class TotalEvidence:
    """The marks of one file's `columns`, and its totals for a sample of the students."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns, self.detected = list(columns), columns[0].detected
        self.indices_by_name = {column.name: index for index, column in enumerate(columns)}
        self.marks = np.column_stack([column.cells.convert_to_points(column.maximum)[0] for column in columns])
        self.marks[is_pending(self.marks) | (self.marks < EXCUSED)] = PENDING
        # A student without any mark fits every scheme.
        self.marked_rows = np.flatnonzero((self.marks > 0).any(axis=1))
        self.rows = self.marked_rows[:: len(self.marked_rows) // _SAMPLE_SIZE + 1]
        self.sample = self.marks[self.rows]
        # Canvas's Final Score counts blanks as 0, and its Current Score omits them. So do SUM and AVERAGE.
        self.blank_rules = [Blank.ZERO, Blank.EXCUSED] if (self.sample == PENDING).any() else [Blank.ZERO]
        totals: dict[bytes, Total] = {}
        for column in _list_total_columns(self.detected, {each.index for each in columns}):
            total = self.read_total(column, self.rows)
            if first := totals.get(key := total.values.tobytes()):
                total = replace(total, titles=first.titles + total.titles)
            if (total.values > 0).sum() >= _MIN_ROW_COUNT:
                totals[key] = total
        self.totals = sorted(totals.values(), key=lambda total: total.column)

    def read_total(self, column: int, rows: Indices) -> Total:
        table, values = self.detected.table, self._read_numbers(column, rows)
        finite = values[np.isfinite(values)]
        steps = () if table.system == SourceSystem.CANVAS else (1, 0.5, 0.1)
        step = next((each for each in steps if np.allclose(finite / each, np.round(finite / each), rtol=0)), 0.01)
        if any(systems.BRIGHTSPACE_DENOMINATOR in title.text for title in table.titles[column + 1 : column + 2]):
            denominators = self._read_numbers(column + 1, rows)
            denominators[denominators <= 0] = np.nan
            values, step = 100 * values / denominators, 100 * step / np.nanmax(denominators, initial=1)
        return Total(column, [table.titles[column]], values, step / 2 + self._mark_rounding_error)

    def _read_numbers(self, column: int, rows: Indices) -> Floats:
        records = [self.detected.students[row] for row in rows.tolist()]
        numbers = map(parse_number, self.detected.table.get_merged_cells(column, records))
        return np.array([np.nan if number is None else number.value for number in numbers], dtype=float)

    @cached_property
    def _mark_rounding_error(self) -> float:
        """An LMS exports marks with two decimals, but computes its totals from the unrounded ones."""
        is_rounded = (np.abs(self.sample * 20 - np.round(self.sample * 20)) > 1e-6).any(axis=0)
        errors = [0.5 / each.maximum for each in compress(self.columns, is_rounded) if each.maximum]
        return 0.011 + (min(max(errors, default=0), _MAX_MARK_ROUNDING_ERROR) if self.detected.table.system else 0)

    def compute_percentages(self, assessments: Sequence[Assessment], blank: Blank, marks: Floats) -> Floats:
        """Return a column for each assessment, with NaN where it is excused. `marks` has rows of `self.marks`."""
        scheme = Scheme(tuple(replace(assessment, blank=blank) for assessment in assessments))
        points = aggregate_items(scheme, self.select_marks(scheme, marks)).first_attempts
        maxima = [assessment.maximum for assessment in assessments]
        return np.where(points == EXCUSED, np.nan, np.maximum(points, 0) * 100 / maxima)

    def select_marks(self, scheme: Scheme, marks: Floats) -> Floats:
        """Return a column for each item of `scheme`, which is blank if the file lacks the item."""
        selected = np.full((len(marks), len(scheme.items)), PENDING)
        for position, item in enumerate(scheme.items):
            if (index := self.indices_by_name.get(item.name)) is not None:
                selected[:, position] = marks[:, index]
        return selected


def _list_total_columns(detected: DetectedTable, mark_columns: set[int]) -> list[int]:
    titles = detected.table.titles
    columns = [n for n in detected.candidates.totals if n not in mark_columns]
    columns = [n for n in columns if systems.BRIGHTSPACE_DENOMINATOR not in titles[n].text]
    if detected.table.system == SourceSystem.CANVAS:
        # The export has hidden marks too, which only the unposted scores count.
        columns = [n for n in columns if systems.CANVAS_UNPOSTED_SCORE.search(titles[n].text)] or columns
    return columns[-_MAX_TOTAL_COUNT:]


def compute_averages(percentages: Floats, weights: Sequence[float] | Floats) -> Floats:
    """Return each row's weighted mean without its NaNs, or NaN if they have all the weight."""
    weight_sums = np.isfinite(percentages) @ np.asarray(weights, dtype=float)
    return np.asarray(np.nan_to_num(percentages) @ weights / np.where(weight_sums > 0, weight_sums, np.nan))


def find_mismatches(evidence: TotalEvidence, scheme: Scheme) -> tuple[int, int, list[int]] | None:
    """Return the column of the total that `scheme` fits best, the count of rows compared, and the rows that differ."""
    weights = [assessment.weight for assessment in scheme.assessments]

    def compute_totals(blank: Blank, has_extra_credit: bool, marks: Floats) -> Floats:
        averages = compute_averages(evidence.compute_percentages(scheme.assessments, blank, marks), weights)
        if not has_extra_credit:
            return averages
        return averages + aggregate_items(scheme, evidence.select_marks(scheme, marks)).course_extra_credit.sum(axis=1)

    variants = product(evidence.blank_rules, [False, True] if scheme.extra_credit else [False])
    predictions = {variant: compute_totals(*variant, evidence.sample) for variant in variants}
    candidates = [(total, variant) for total in reversed(evidence.totals) for variant in predictions]
    ranks = {(total, variant): total.compare(predictions[variant]).rank for total, variant in candidates}
    if max(ranks.values(), default=(0, 0))[0] < 0.5:
        candidates = [each for each in candidates if not _is_subtotal(evidence, scheme, each[0])]
        candidates = [each for each in candidates if each[0] is candidates[0][0]]
    if not candidates:
        return None
    total, variant = max(candidates, key=ranks.__getitem__)
    rows = evidence.marked_rows
    comparison = evidence.read_total(total.column, rows).compare(compute_totals(*variant, evidence.marks[rows]))
    return total.column, int(comparison.is_compared.sum()), rows[comparison.is_compared & ~comparison.is_match].tolist()


def _is_subtotal(evidence: TotalEvidence, scheme: Scheme, total: Total) -> bool:
    return total.is_constant or (
        len(scheme.assessments) > 1
        and any(
            total.compare(percentages).is_reproduced
            for blank in evidence.blank_rules
            for percentages in evidence.compute_percentages(scheme.assessments, blank, evidence.sample).T
        )
    )
