import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.isotonic import isotonic_regression

from clustering import ordered_kmeans
from clustering.distances import find_nearest_centres
from clustering.ordered import fit_isotonic


@given(st.lists(st.tuples(st.integers(0, 100), st.integers(0, 100), st.integers(1, 30)), min_size=2, max_size=12))
def test_the_ordering_is_weighted_isotonic_regression(rows):
    matrix = np.array(rows, dtype=float)
    means, sizes = matrix[:, :2], matrix[:, 2]
    expected = [isotonic_regression(column, sample_weight=sizes, increasing=False) for column in means.T]
    np.testing.assert_allclose(fit_isotonic(means, sizes).T, expected)


def test_increasing_coordinate_is_pooled():
    result = ordered_kmeans(np.array([(10.0, 0), (0, 4), (0, 4), (0, 4)]), np.array([0, 1, 1, 1]))
    assert result.centres.tolist() == [[10, 3], [0, 3]]
    assert result.converged


def test_empty_cluster_keeps_the_last_valid_centres():
    result = ordered_kmeans(np.array([[10.0], [9], [1], [0]]), np.array([0, 1, 1, 2]))
    assert result.centres.tolist() == [[10], [5], [0]]
    assert result.labels.tolist() == [0, 0, 2, 2]
    assert not result.converged


def test_empty_initial_cluster_is_rejected():
    with pytest.raises(ValueError, match="labels must include every value from 0 to 2"):
        ordered_kmeans(np.array([[2.0], [1]]), np.array([0, 2]))


@pytest.mark.parametrize("copy_count", [1, 1000])
def test_tie_resolves_to_the_lowest_index_despite_rounding_error(copy_count):
    for midpoint in np.arange(1, 200) / 3:
        centres = np.array([[midpoint + 0.1], [midpoint - 0.1]])
        assert not find_nearest_centres(np.full((copy_count, 1), midpoint), centres).any()
        assert not find_nearest_centres(np.full((copy_count, 1), midpoint), centres[::-1]).any()
