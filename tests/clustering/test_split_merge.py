import numpy as np
import pytest

from clustering import isodata

POINTS = [[0], [2], [10], [12], [30], [32]]


def get_sorted_centres(result):
    return sorted(result.centres[:, 0].round(9).tolist())


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        # All six points have a deviation of 12.5, the first four 5.1, and each pair 1.
        ({"max_deviation": 13}, [14.333333333]),
        ({"max_deviation": 6}, [6, 31]),
        ({"max_deviation": 5}, [1, 11, 31]),
        ({"max_deviation": 0}, [0, 2, 10, 12, 30, 32]),
        ({"max_deviation": 0, "max_clusters": 2}, [6, 31]),
        ({"max_deviation": 0, "min_size": 2}, [1, 11, 31]),
        ({"max_deviation": 0, "min_distance": 11}, [6, 31]),
        ({"k": 6, "min_distance": 3}, [1, 11, 31]),
        ({"k": 6, "min_distance": 11}, [6, 31]),
        ({"k": 4, "start": [[1], [11], [30], [32]], "min_size": 2}, [1, 11, 31]),
    ],
)
def test_worked_example(options, expected):
    result = isodata(POINTS, **{"max_deviation": 100, "min_distance": 0} | options)
    assert get_sorted_centres(result) == expected
    assert result.converged


@pytest.mark.parametrize("k", [1, 4, 12])
def test_separated_clusters_are_recovered_from_any_k(k):
    rng = np.random.default_rng(0)
    expected_labels = rng.integers(4, size=200)
    points = 20 * np.eye(4)[expected_labels] + rng.normal(size=(200, 4))
    result = isodata(points, k, max_deviation=2, min_distance=8, min_size=5)
    assert len(result.centres) == len(set(zip(expected_labels, result.labels, strict=True))) == 4
    replayed_labels = np.full(200, -1)
    for iteration in result.history:
        replayed_labels[iteration.moved] = iteration.to
    assert replayed_labels.tolist() == result.labels.tolist()


def test_identical_points_are_not_split():
    assert get_sorted_centres(isodata([[0.1]] * 7, max_deviation=0, min_distance=0)) == [0.1]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"points": [[np.nan]]}, r"points\[0, 0\] is nan"),
        ({"k": 7}, "7 distinct points"),
        ({"k": 3, "max_clusters": 2}, "max_clusters must .* at least 3, not 2"),
        ({"max_deviation": -1}, "max_deviation must"),
        ({"min_distance": np.nan}, "min_distance must"),
        ({"min_size": 0}, "min_size must"),
        ({"min_size": 7}, "min_size must not exceed"),
    ],
)
def test_invalid_argument_is_named(overrides, message):
    with pytest.raises(ValueError, match=message):
        isodata(**{"points": POINTS, "max_deviation": 1, "min_distance": 1} | overrides)
