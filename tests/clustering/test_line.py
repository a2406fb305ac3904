from fractions import Fraction
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clustering import split_line


def split_by_brute_force(values, k):
    """Enumerate every split in exact arithmetic. Ties resolve to the lowest cuts, compared from the highest."""

    def compute_split_cost(cuts):
        clusters = [[value for value in values if low <= value < high] for low, high in pairwise([-1, *cuts, 10**9])]
        return sum(sum(value**2 for value in label) - Fraction(sum(label) ** 2, len(label)) for label in clusters)

    cuts = min(combinations(sorted(set(values))[1:], k - 1), key=lambda cuts: (compute_split_cost(cuts), cuts[::-1]))
    return [sum(value < cut for cut in cuts) for value in values]


def compute_min_cost(values, k):
    """The O(n²) dynamic programme, for inputs too large for brute force."""
    sums = np.append(0, np.sort(values).cumsum())
    sizes = np.arange(len(sums))[:, None] - np.arange(len(sums))
    costs = np.where(sizes > 0, -((sums[:, None] - sums) ** 2) / np.maximum(sizes, 1), np.inf)
    min_costs = costs[:, 0]
    for _ in range(k - 1):
        min_costs = (costs + min_costs).min(axis=1)
    return min_costs[-1] + values @ values


def compute_cost(values, labels):
    return sum(values[labels == label].var() * (labels == label).sum() for label in set(labels))


@settings(max_examples=200)
@given(st.lists(st.integers(0, 12), min_size=1, max_size=14), st.integers(1, 5), st.sampled_from([1, 0.1, 1 / 3, 0.01]))
def test_split_matches_brute_force_including_ties(values, k, step):
    k = min(k, len(set(values)))
    assert split_line(70 + np.array(values) * step, k).tolist() == split_by_brute_force(values, k)


@pytest.mark.parametrize("point_count", [126, 130, 400, 1100])
@pytest.mark.parametrize("k", [3, 5, 12])
def test_large_input_has_minimum_cost(point_count, k):
    rng = np.random.default_rng(point_count + k)
    for values in (
        rng.normal(70, 10, point_count),
        rng.exponential(8, point_count).round(2),
        np.arange(point_count) / 10,
    ):
        assert compute_cost(values, split_line(values, k)) == pytest.approx(compute_min_cost(values, k), rel=1e-8)


def test_binning_recovers_separated_clusters_in_any_order():
    rng = np.random.default_rng(0)
    expected_labels = rng.integers(4, size=9000)
    values = 90 - 15 * expected_labels + rng.uniform(-2, 2, len(expected_labels))
    labels = split_line(values, 4)
    assert (labels == expected_labels).mean() > 0.998
    assert split_line(values[::-1], 4).tolist() == labels[::-1].tolist()


def test_values_within_rounding_error_are_equal():
    with pytest.raises(ValueError, match="3 distinct values, and there are 2"):
        split_line(np.array([0.3, 0.1 + 0.2, 1]), 3)
