import numpy as np
import pytest
from sklearn.isotonic import isotonic_regression

from clustering import soft_ordered_kmeans

WORKED_EXAMPLE_MARKS = [
    (96, 92, 98, 94),
    (90, 95, 93, 91),
    (88, 78, 92, 84),
    (82, 86, 90, 80),
    (85, 70, 95, 86),
    (76, 72, 88, 70),
    (70, 66, 90, 78),
    (68, 55, 84, 66),
    (60, 62, 86, 60),
    (62, 50, 78, 54),
    (55, 40, 80, 52),
]


def create_arguments(marks, k=5, weights=None, **overrides):
    marks = np.array(marks, dtype=float)
    weights = np.full(marks.shape[1], 1 / marks.shape[1]) if weights is None else np.array(weights)
    return {
        "points": np.column_stack([marks, marks @ weights]),
        "k": k,
        "coordinate_weights": weights,
        "sample_weights": np.ones(len(marks)),
        "profile_weight": 0.25,
        "lower_bounds": 0,
        "upper_bounds": 100,
    } | overrides


def generate_unimodal_marks(seed, row_count, column_count=4):
    rng = np.random.default_rng(seed)
    return (rng.normal(72, 12, (row_count, 1)) + rng.normal(0, 8, (row_count, column_count))).clip(0, 100)


def generate_bimodal_marks(seed, row_count=400):
    rng = np.random.default_rng(seed)
    modes = np.where(rng.random(row_count) < rng.uniform(0.25, 0.75), rng.uniform(35, 60), rng.uniform(72, 90))
    abilities = modes + rng.normal(0, rng.uniform(2, 8), row_count)
    return (abilities[:, None] + rng.normal(0, rng.uniform(3, 10), (row_count, 4))).clip(0, 100)


def run_reference(points, k, coordinate_weights, sample_weights, profile_weight, lower_bounds, upper_bounds):
    """The unaccelerated iteration, in the notation of the definition. Returns its states and last memberships."""
    omega, a = sample_weights, points[:, -1]
    mu = np.average(points, axis=0, weights=omega)
    covariance = np.cov(points.T, aweights=omega, ddof=0)
    sigma = np.sqrt(covariance[-1, -1])
    b = max(1.3 * omega.sum() ** -0.2, 0.3)
    g = covariance[-1, :-1].clip(0)
    g = np.append(g / (g @ coordinate_weights), 1)
    h = b * sigma * np.sqrt(3) / np.pi
    q = points - (1 - np.sqrt(1 - b * b)) * np.outer(a - mu[-1], g)
    metric = np.append(profile_weight * coordinate_weights, 1 - profile_weight)
    ends = np.clip([mu[-1] - 1.75 * sigma, mu[-1] + 1.75 * sigma], a.min(), a.max())
    states = [mu + np.outer(np.linspace(*ends, k) - mu[-1], g)]
    for _ in range(2000):
        centres = states[-1]
        squared_distances = (q[:, None] - centres) ** 2 @ metric
        t = np.diff(squared_distances) / (2 * np.diff(centres, axis=0) @ (metric * g))
        z = np.maximum.accumulate(t, axis=1) / h
        cdf = (1 + np.tanh(z / 2)) / 2
        masses = np.diff(cdf, prepend=0, append=1)
        moments = np.diff(h * (z * cdf - np.logaddexp(0, z)), prepend=0, append=0)
        sizes = omega @ masses
        means = ((masses.T * omega) @ q + np.outer(omega @ moments, g)) / sizes[:, None]
        means += np.outer(means[:, -1].clip(a.min(), a.max()) - means[:, -1], g)
        for column in (np.diff(means.T) < 0).any(axis=1).nonzero()[0]:
            means[:, column] = isotonic_regression(means[:, column], sample_weight=sizes)
        states.append(means.clip(lower_bounds, upper_bounds))
        if np.abs(states[-1] - centres).max() < 1e-9:
            break
    return np.array(states)[:, ::-1], masses[:, ::-1]


def assert_matches_reference(arguments, tolerance=1e-6):
    result = soft_ordered_kmeans(**arguments, return_memberships=True)
    states, memberships = run_reference(**arguments)
    assert result.converged
    np.testing.assert_allclose(result.centres, states[-1], rtol=0, atol=tolerance)
    np.testing.assert_allclose(result.memberships, memberships, rtol=0, atol=tolerance)
    np.testing.assert_allclose(result.sizes, arguments["sample_weights"] @ memberships, rtol=10 * tolerance)
    assert (np.diff(result.centres, axis=0) <= 0).all()


def test_worked_example():
    result = soft_ordered_kmeans(**create_arguments(WORKED_EXAMPLE_MARKS))
    expected = [
        (94.8705, 93.8846, 96.7004, 94.5444, 95),
        (84.0247, 80.0796, 92.1713, 83.1408, 84.8541),
        (74.7699, 68.7386, 88.4069, 73.5010, 76.3541),
        (65.6656, 57.2583, 84.2192, 63.3251, 67.6170),
        (54.5956, 42.4871, 79.0542, 50.8631, 56.75),
    ]
    np.testing.assert_allclose(result.centres, expected, rtol=0, atol=5e-5)
    assert result.sizes.sum() == pytest.approx(11)
    assert (result.converged, result.memberships, result.history) == (True, None, None)


@pytest.mark.parametrize("seed", range(30))
def test_bimodal_sample_matches_reference(seed):
    assert_matches_reference(create_arguments(generate_bimodal_marks(seed)))


@pytest.mark.parametrize(("row_count", "column_count", "k"), [(6, 2, 2), (30, 1, 5), (40, 30, 7), (100, 4, 12)])
def test_weighted_sample_matches_reference(row_count, column_count, k):
    rng = np.random.default_rng(0)
    marks = generate_unimodal_marks(1, row_count, column_count)
    sample_weights = np.append(0, rng.uniform(0.8, 1, row_count - 1))
    weights = rng.dirichlet(np.ones(column_count))
    assert_matches_reference(create_arguments(marks, k, weights, sample_weights=sample_weights))


def test_constant_anticorrelated_and_saturated_columns_match_reference():
    marks = generate_unimodal_marks(2, 60)
    marks[:, 0] = 100
    marks[:, 1] = 100 - marks[:, 2] / 2
    marks[:, 3] = np.where(marks[:, 2] > 65, 100, 0)
    assert_matches_reference(create_arguments(marks, weights=[0.2, 0.1, 0.5, 0.2]))


def test_each_coordinate_has_its_own_bounds():
    z_scores = (generate_unimodal_marks(3, 50, 3) - 72) / 14 * [1, 1, 0]
    lower_bounds, upper_bounds = np.array([-1, -5, 0, -5]), np.array([2, 1, 0, 2])
    assert_matches_reference(create_arguments(z_scores, lower_bounds=lower_bounds, upper_bounds=upper_bounds))


def test_history_is_the_plain_iteration():
    arguments = create_arguments(generate_unimodal_marks(4, 40))
    result = soft_ordered_kmeans(**arguments, return_history=True)
    states, _ = run_reference(**arguments)
    np.testing.assert_allclose(result.history, states[: len(result.history)], rtol=0, atol=1e-9)
    np.testing.assert_allclose(result.history[-1], result.centres, rtol=0, atol=1e-6)
    assert np.array_equal(result.centres, soft_ordered_kmeans(**arguments).centres)
    truncated = soft_ordered_kmeans(**arguments, return_history=True, max_history_length=3)
    assert np.array_equal(truncated.history, result.history[:3])
    assert np.array_equal(truncated.centres, result.centres)


@pytest.mark.parametrize("row_count", [30, 2000, 12_000])
def test_centres_are_invariant_to_row_and_column_order(row_count):
    marks, weights, columns = generate_bimodal_marks(5, row_count), np.array([0.1, 0.2, 0.3, 0.4]), [2, 0, 3, 1]
    expected = soft_ordered_kmeans(**create_arguments(marks, weights=weights)).centres[:, [*columns, 4]]
    permuted_marks = np.random.default_rng(0).permutation(marks)[:, columns]
    actual = soft_ordered_kmeans(**create_arguments(permuted_marks, weights=weights[columns])).centres
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("zero_fraction", [0, 0.2])
def test_large_sample_matches_reference_of_its_distinct_rows(zero_fraction):
    marks = generate_unimodal_marks(6, 600)
    marks[np.random.default_rng(0).random(marks.shape) < zero_fraction] = 0
    states, _ = run_reference(**create_arguments(marks, sample_weights=np.full(600, 20.0)))
    result = soft_ordered_kmeans(**create_arguments(marks.repeat(20, axis=0)), return_history=True)
    np.testing.assert_allclose(result.centres, states[-1], rtol=0, atol=1e-3)
    np.testing.assert_allclose(result.history[-1], states[-1], rtol=0, atol=1e-3)


def test_large_sample_is_continuous_in_a_mark():
    marks = generate_unimodal_marks(7, 12_000)
    centres = []
    for mark in np.linspace(60, 70, 6):
        marks[0, 0] = mark
        centres.append(soft_ordered_kmeans(**create_arguments(marks)).centres)
    assert 0 < np.abs(np.diff(centres, axis=0)).max() < 0.005


@pytest.mark.parametrize(
    "marks",
    [
        pytest.param([(0, 100), (50, 50), (0, 50), (100, 50)], id="coincident centres"),
        pytest.param([(50, 50), (50, 100), (0, 100), (100, 0), (50, 100), (50, 0)], id="empty cluster"),
    ],
)
def test_degenerate_iteration_keeps_the_last_valid_centres(marks):
    result = soft_ordered_kmeans(**create_arguments(marks, 12, profile_weight=0.9), return_history=True)
    assert not result.converged
    assert np.array_equal(result.centres, result.history[-1])
    assert (np.diff(result.centres.sum(axis=1)) < 0).all()
    assert result.sizes.sum() == pytest.approx(len(marks))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"points": [[1, np.nan]]}, r"points\[0, 1\] is nan"),
        ({"points": np.full((11, 5), 70.1)}, "must vary"),
        ({"k": 1}, "k must"),
        ({"profile_weight": 1.5}, "profile_weight must"),
        ({"sample_weights": [1, 1]}, "sample_weights must be .* 11 numbers"),
        ({"sample_weights": -1}, r"sample_weights\[0\] is -1"),
        ({"sample_weights": 0.1}, "sample_weights must sum"),
        ({"coordinate_weights": [1, 1, 1, 1]}, "sum to 1, not 4"),
        ({"lower_bounds": 101}, "must not exceed upper_bounds"),
        ({"upper_bounds": np.nan}, r"upper_bounds\[0\] is nan"),
    ],
)
def test_invalid_argument_is_named(overrides, message):
    with pytest.raises(ValueError, match=message):
        soft_ordered_kmeans(**create_arguments(WORKED_EXAMPLE_MARKS) | overrides)
