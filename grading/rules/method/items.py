"""From the marks of items to each assessment's mark, with a record of what every rule did for every student."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from grading.rules.marks import ABSENT, EXCUSED, PENDING, UNGRADED
from grading.rules.method.drops import compute_ratios, find_dropped_items
from grading.rules.scheme import Aggregation, Assessment, Blank, Item, ItemKind, ResitCap, Scheme

_MARK_BY_BLANK_RULE = {Blank.PENDING: PENDING, Blank.ZERO: 0.0, Blank.EXCUSED: EXCUSED}


@dataclass(frozen=True, eq=False)
class ItemAggregation:
    """Every array has a row for each student. A mark is in points out of `Assessment.maximum`, or a status."""

    scheme: Scheme
    # A column for each item:
    item_marks: NDArray[np.float64]  # after the blank rule; PENDING replaces UNGRADED
    dropped: NDArray[np.bool_]  # none while the assessment is pending
    # A column for each assessment:
    first_attempts: NDArray[np.float64]  # with drops and extra credit
    extra_credit: NDArray[np.float64]  # the part of the first attempt that is extra credit, in the same points
    resits: NDArray[np.float64]  # uncapped; NaN without a resit, and where `resit_is_first_attempt`
    resit_is_first_attempt: NDArray[np.bool_]  # the regular items were pending or excused
    # A column for each of `scheme.extra_credit`, in points of final score:
    course_extra_credit: NDArray[np.float64]

    def take(self, rows: NDArray[np.intp]) -> Self:
        arrays = {name: array[rows] for name, array in vars(self).items() if name != "scheme"}
        return type(self)(self.scheme, **arrays)

    def compute_counted_marks(self, pass_mark: float | None) -> NDArray[np.float64]:
        """Return the higher attempt at each assessment. A `pass_mark` of None disables ResitCap.MARK."""
        if not any(item.kind == ItemKind.RESIT for item in self.scheme.items):
            return self.first_attempts
        limits = [
            each.maximum * pass_mark / 100 if pass_mark is not None and each.resit_cap == ResitCap.MARK else np.inf
            for each in self.scheme.assessments
        ]
        resits = np.minimum(self.resits, limits)
        return np.where(resits > np.maximum(self.first_attempts, 0), resits, self.first_attempts)


def aggregate_items(scheme: Scheme, marks: NDArray[np.float64]) -> ItemAggregation:
    """`marks` has a column for each of `scheme.items`. No student's result depends on another row."""
    shape = (len(marks), len(scheme.assessments))
    aggregation = ItemAggregation(
        scheme,
        item_marks=_apply_blank_rules(scheme, marks),
        dropped=np.zeros(marks.shape, dtype=bool, order="F"),
        first_attempts=np.empty(shape, order="F"),
        extra_credit=np.zeros(shape, order="F"),
        resits=np.full(shape, np.nan, order="F"),
        resit_is_first_attempt=np.zeros(shape, dtype=bool, order="F"),
        course_extra_credit=_compute_course_extra_credit(scheme, marks),
    )
    for index in range(len(scheme.assessments)):
        _fill_first_attempts(aggregation, index)
        _fill_resits(aggregation, index)
    return aggregation


def _apply_blank_rules(scheme: Scheme, marks: NDArray[np.float64]) -> NDArray[np.float64]:
    blank_marks = np.full(len(scheme.items), PENDING)
    for index, assessment in enumerate(scheme.assessments):
        blank_marks[scheme.find_columns(index, ItemKind.REGULAR)] = _MARK_BY_BLANK_RULE[
            scheme.get_blank_rule(assessment)
        ]
    item_marks = np.array(marks, order="F")
    np.copyto(item_marks, blank_marks, where=item_marks == PENDING)
    item_marks[item_marks == UNGRADED] = PENDING
    return item_marks


def _compute_course_extra_credit(scheme: Scheme, marks: NDArray[np.float64]) -> NDArray[np.float64]:
    fractions = marks[:, scheme.extra_credit_columns] / [item.maximum for item in scheme.extra_credit]
    return np.asarray(fractions.clip(0, 1) * [item.weight for item in scheme.extra_credit])


def _fill_first_attempts(aggregation: ItemAggregation, index: int) -> None:
    scheme = aggregation.scheme
    assessment = scheme.assessments[index]
    columns, extra_columns = (scheme.find_columns(index, kind) for kind in (ItemKind.REGULAR, ItemKind.EXTRA_CREDIT))
    if len(columns) == 1 and not extra_columns:
        aggregation.first_attempts[:, index] = aggregation.item_marks[:, columns[0]]
        return

    # The arrays below have a row for each item and a column for each student.
    marks, extra_marks = aggregation.item_marks.T[columns], aggregation.item_marks.T[extra_columns]
    point_values = np.array([_get_point_value(assessment, scheme.items[column]) for column in columns + extra_columns])
    values = np.maximum(marks, 0) * point_values[: len(columns), None]
    extra_values = (np.maximum(extra_marks, 0) * point_values[len(columns) :, None]).sum(axis=0)
    weights = np.array([assessment.get_item_weight(scheme.items[column]) for column in columns], dtype=float)
    excused, has_pending = marks == EXCUSED, (marks == PENDING).any(axis=0)
    item_counts = len(columns) - excused.sum(axis=0, dtype=np.int16)
    drop_counts = np.where(has_pending, 0, _compute_drop_counts(assessment, item_counts)).astype(np.intp)
    dropped = find_dropped_items(values, weights, excused, drop_counts, extra_values)
    aggregation.dropped.T[columns] = dropped

    kept = ~(dropped | excused | has_pending)
    points = compute_ratios(values, weights, kept, extra_values) * assessment.maximum
    is_absent = (points == 0) & ((marks == ABSENT) | excused).all(axis=0)
    aggregation.first_attempts[:, index] = np.select(
        [has_pending, item_counts == 0, is_absent], [PENDING, EXCUSED, ABSENT], points
    )
    if extra_columns:
        extra_ratios = compute_ratios(np.zeros_like(values), weights, kept, extra_values)
        aggregation.extra_credit[:, index] = extra_ratios * assessment.maximum


def _get_point_value(assessment: Assessment, item: Item) -> float:
    """Return what one point of `item` adds to the numerator. Under Aggregation.POINTS its maximum can be 0."""
    return 1.0 if assessment.aggregation == Aggregation.POINTS else assessment.get_item_weight(item) / item.maximum


def _compute_drop_counts(assessment: Assessment, item_counts: NDArray[np.int16]) -> NDArray[np.int16]:
    """`item_counts` excludes excused items. At least one item is kept."""
    if assessment.keep_highest is not None:
        return np.maximum(item_counts - assessment.keep_highest, 0)
    return (item_counts - 1).clip(0, assessment.drop_lowest)


def _fill_resits(aggregation: ItemAggregation, index: int) -> None:
    scheme = aggregation.scheme
    for column in scheme.find_columns(index, ItemKind.RESIT):
        marks, first_attempts = aggregation.item_marks[:, column], aggregation.first_attempts[:, index]
        points = np.maximum(marks, 0) * (scheme.assessments[index].maximum / scheme.items[column].maximum)
        has_resit = (marks >= 0) | (marks == ABSENT)
        is_first = has_resit & ((first_attempts == PENDING) | (first_attempts == EXCUSED))
        aggregation.resit_is_first_attempt[:, index] = is_first
        aggregation.resits[:, index] = np.where(has_resit & ~is_first, points, np.nan)
        aggregation.first_attempts[is_first, index] = np.where(marks == ABSENT, ABSENT, points)[is_first]
