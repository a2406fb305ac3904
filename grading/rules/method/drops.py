"""The drop rule: each student keeps the items that give the highest percentage.

Maximising a ratio of sums over subsets of one size is solved exactly by Dinkelbach's iteration. A subset exceeds a
ratio q if and only if its sum of (value - q * weight) is positive, and sorting finds the subset with the largest sum.
"""

import numpy as np
from numpy.typing import NDArray

# A smaller gain in a ratio is rounding error.
_RATIO_TOLERANCE = 1e-13


def find_dropped_items(
    values: NDArray[np.float64],
    weights: NDArray[np.float64],
    excused: NDArray[np.bool_],
    drop_counts: NDArray[np.intp],
    extra_values: NDArray[np.float64],
) -> NDArray[np.bool_]:
    """Return the mask that maximises (extra value + kept values) / kept weights for each student.

    `values` and `excused` have a row for each of the positive `weights` and a column for each student, which makes sums
    over items fast. An excused item has the value 0, and is neither kept nor dropped. Each drop count is 0 or below the
    student's count of other items. Among interchangeable items the earliest is dropped.
    """
    dropped = np.zeros(values.shape, dtype=bool)
    students = np.flatnonzero(drop_counts)
    if not len(students):
        return dropped
    values, included = values.take(students, axis=1), ~excused.take(students, axis=1)
    drop_counts, extra_values = drop_counts[students], extra_values[students]
    # Dropping can only raise the ratio, so the ratio of all the items is a lower bound.
    ratios = compute_ratios(values, weights, included, extra_values)
    is_initial = True
    while len(students):
        surpluses = values - np.multiply.outer(weights, ratios)
        surpluses[~included] = np.inf
        candidates = _select_smallest(surpluses, drop_counts)
        new_ratios = compute_ratios(values, weights, included & ~candidates, extra_values)
        is_improved = is_initial | (new_ratios > ratios * (1 + _RATIO_TOLERANCE))
        students = students[is_improved]
        dropped[:, students] = candidates.compress(is_improved, axis=1)
        if (weights == weights[0]).all():  # the order of the surpluses is then the same for every ratio
            break
        values, included = values.compress(is_improved, axis=1), included.compress(is_improved, axis=1)
        drop_counts, extra_values, ratios = drop_counts[is_improved], extra_values[is_improved], new_ratios[is_improved]
        is_initial = False
    return dropped


def compute_ratios(
    values: NDArray[np.float64],
    weights: NDArray[np.float64],
    kept: NDArray[np.bool_],
    extra_values: NDArray[np.float64],
) -> NDArray[np.float64]:
    """The ratio of a student with no kept item is 0."""
    factors = kept.astype(float)
    total_weights = np.einsum("i,ij->j", weights, factors)
    total_weights[total_weights == 0] = np.inf
    return np.asarray((np.einsum("ij,ij->j", values, factors) + extra_values) / total_weights)


def _select_smallest(values: NDArray[np.float64], counts: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Mask the `counts` (at least 1) smallest values of each column, preferring earlier rows among equal values."""
    sorted_values = values.T.copy()
    sorted_values.sort()
    indices = np.arange(len(counts))
    thresholds = sorted_values[indices, counts - 1]
    selected = values <= thresholds
    tied_columns = np.flatnonzero(sorted_values[indices, counts] == thresholds)
    tied_values, thresholds = values.take(tied_columns, axis=1), thresholds[tied_columns]
    is_below, is_equal = tied_values < thresholds, tied_values == thresholds
    ranks = is_below.sum(axis=0) + is_equal.cumsum(axis=0, dtype=np.int16)
    selected[:, tied_columns] = is_below | (is_equal & (ranks <= counts[tied_columns]))
    return selected
