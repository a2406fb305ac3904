"""ISODATA: k-means that chooses the number of clusters by discarding, merging and splitting them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from clustering.distances import RELATIVE_TOLERANCE, Floats, compute_squared_distances
from clustering.lloyd import DEFAULT_MAX_ITERATIONS, Clustering
from clustering.standard import kmeans
from clustering.validation import validate_integer, validate_matrix, validate_number


def isodata(
    points: ArrayLike,
    k: int = 1,
    *,
    max_deviation: float,
    min_distance: float,
    min_size: int = 1,
    max_clusters: int = 20,
    start: str | ArrayLike = "k-means++",
    seed: int = 0,
    max_iterations: int = DEFAULT_MAX_ITERATIONS,
) -> Clustering:
    """Run `kmeans` with k clusters, then discard, merge or split one cluster at a time, rerunning it after each.

    max_deviation: split a cluster whose standard deviation in any coordinate exceeds this.
    min_distance: merge two clusters whose centres are closer than this.
    min_size: discard a cluster with fewer points than this, and reassign them.
    max_clusters: the number of clusters at which splitting stops.
    start, seed, max_iterations: as for `kmeans`.

    Raises ValueError for invalid arguments.
    """
    matrix = validate_matrix(points, "points")
    validate_integer(k, "k", 1)
    validate_integer(min_size, "min_size", 1)
    validate_integer(max_clusters, "max_clusters", k)
    validate_number(max_deviation, "max_deviation", 0)
    validate_number(min_distance, "min_distance", 0)
    if min_size > len(matrix):
        raise ValueError(f"min_size must not exceed the number of points, {len(matrix)}, but is {min_size}.")

    def refit(centres: Floats, previous: Clustering) -> Clustering:
        refitted = kmeans(matrix, len(centres), start=centres, tolerance=0, max_iterations=max_iterations)
        return replace(refitted, history=previous.history + refitted.history)

    result = kmeans(matrix, k, start=start, seed=seed, tolerance=0, max_iterations=max_iterations)
    while (centres := _reduce_centres(result, min_size, min_distance)) is not None:
        result = refit(centres, result)
    # A split that would require a discard or a merge is rejected, so the algorithm cannot cycle.
    while len(result.centres) < max_clusters:
        for centres in _generate_splits(matrix, result, max_deviation):
            candidate = refit(centres, result)
            if _reduce_centres(candidate, min_size, min_distance) is None:
                result = candidate
                break
        else:
            break
    return result


def _reduce_centres(result: Clustering, min_size: int, min_distance: float) -> Floats | None:
    """Discard the smallest cluster, or else merge the closest pair. Return None if neither is required."""
    centres = result.centres
    sizes = np.bincount(result.labels, minlength=len(centres))
    if sizes.min() < min_size:
        return np.delete(centres, sizes.argmin(), axis=0)
    distances = np.sqrt(compute_squared_distances(centres, centres))
    np.fill_diagonal(distances, np.inf)
    if distances.min() >= min_distance:
        return None
    pair = list(divmod(int(distances.argmin()), len(centres)))
    merged_centre = np.average(centres[pair], axis=0, weights=sizes[pair])
    return np.vstack([np.delete(centres, pair, axis=0), merged_centre])


def _generate_splits(points: Floats, result: Clustering, max_deviation: float) -> Iterator[Floats]:
    """For each cluster above `max_deviation`, in descending order of deviation, yield the centres with it split."""
    deviations = np.array([points[result.labels == label].std(axis=0) for label in range(len(result.centres))])
    # Identical points can have a non-zero deviation through rounding error.
    deviations[deviations <= RELATIVE_TOLERANCE * np.abs(points).max()] = 0
    for label in np.argsort(-deviations.max(axis=1), kind="stable"):
        coordinate = deviations[label].argmax()
        if deviations[label, coordinate] > max_deviation:
            offset = np.zeros(points.shape[1])
            offset[coordinate] = deviations[label, coordinate]
            centre = result.centres[label]
            yield np.vstack([np.delete(result.centres, label, axis=0), centre - offset, centre + offset])
