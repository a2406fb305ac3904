"""Exact k-means in one dimension, by dynamic programming."""

import numpy as np

from clustering.distances import RELATIVE_TOLERANCE, Floats, Indices, find_first_minimum

# Above this count of distinct values, adjacent values are binned and no bin is split.
MAX_BIN_COUNT = 2000
# The ratio between the strides of consecutive passes over the cost table.
_BRANCHING_FACTOR = 8
# A table with no more cells than this is faster to compute in one pass.
_MAX_SINGLE_PASS_CELL_COUNT = 16_000


def find_distinct_run_starts(sorted_values: Floats) -> Indices:
    """Return the start index of each run of values that are equal within `RELATIVE_TOLERANCE`."""
    is_run_start = np.ones(len(sorted_values), dtype=bool)
    is_run_start[1:] = sorted_values[1:] - sorted_values[:-1] > RELATIVE_TOLERANCE * np.abs(sorted_values).max(
        initial=0
    )
    return is_run_start.nonzero()[0]


def split_line(values: Floats, k: int) -> Indices:
    """Return the labels of the k clusters with the minimum sum of squares. Label 0 has the highest values.

    Equal values have the same label. Ties in cost resolve to the lowest cuts, compared from the highest cut down.
    """
    sorted_values = np.sort(values)
    run_starts = find_distinct_run_starts(sorted_values)
    if len(run_starts) < k:
        raise ValueError(f"k={k} requires {k} distinct values, and there are {len(run_starts)}.")
    bin_count = max(MAX_BIN_COUNT, k)
    if len(run_starts) > bin_count:
        run_starts = run_starts[np.arange(bin_count) * len(run_starts) // bin_count]
    centred_values = sorted_values - sorted_values.mean()
    sums = np.concatenate([[0], np.add.reduceat(centred_values, run_starts).cumsum()])
    counts = np.append(run_starts, len(values)).astype(float)
    labels = np.zeros(len(values), dtype=np.intp)
    # Rounding errors in the values propagate to a cost in proportion to their magnitude and their deviation.
    scale = float(np.sqrt((centred_values @ centred_values) * (sorted_values @ sorted_values))) / 100
    for cut in _find_optimal_cuts(sums, counts, k, scale):
        labels += values < sorted_values[run_starts[cut]]
    return labels


def _find_optimal_cuts(sums: Floats, counts: Floats, k: int, scale: float) -> list[int]:
    """`sums` and `counts` are cumulative over the bins. Return the bin index of each cut, in descending order.

    A cluster's cost is its sum of squares minus sum² / count. The first term has the same total for every partition,
    so it is omitted. `costs[g][end]` is the minimum cost of the first `end` bins in g + 1 clusters.
    """
    costs = [np.append(np.inf, -(sums[1:] ** 2) / counts[1:])]
    for cluster_count in range(2, k):
        costs.append(_compute_next_costs(costs[-1], sums, counts, cluster_count))
    cuts = [len(sums) - 1]
    for previous_costs in reversed(costs[: k - 1]):
        end = cuts[-1]
        candidate_costs = previous_costs[:end] - (sums[end] - sums[:end]) ** 2 / (counts[end] - counts[:end])
        cuts.append(find_first_minimum(candidate_costs, scale))
    return cuts[1:]


def _compute_next_costs(previous_costs: Floats, sums: Floats, counts: Floats, cluster_count: int) -> Floats:
    """The optimal last cut is non-decreasing in the end index, so each pass bounds the search of the next."""
    size = len(sums)
    strides = [1]
    while size * size > _MAX_SINGLE_PASS_CELL_COUNT * strides[-1]:
        strides.append(strides[-1] * _BRANCHING_FACTOR)
    costs = np.full(size, np.inf)
    min_cuts, max_cuts = np.full(size, cluster_count - 1), np.full(size, size)
    for stride in reversed(strides):
        ends = np.arange(cluster_count, size, stride)
        min_cuts = min_cuts[: len(ends)]
        lengths = np.maximum(np.minimum(max_cuts[: len(ends)], ends - 1) - min_cuts, 0) + 1
        offsets = lengths.cumsum() - lengths
        cuts = np.arange(offsets[-1] + lengths[-1]) + (min_cuts - offsets).repeat(lengths)
        cluster_sums = sums[ends].repeat(lengths) - sums[cuts]
        candidate_costs = previous_costs[cuts] - cluster_sums * cluster_sums / (
            counts[ends].repeat(lengths) - counts[cuts]
        )
        costs[ends] = min_costs = np.minimum.reduceat(candidate_costs, offsets)
        if stride > 1:
            minimum_indices = (candidate_costs == min_costs.repeat(lengths)).nonzero()[0]
            optimal_cuts = cuts[minimum_indices[minimum_indices.searchsorted(offsets)]]
            min_cuts, max_cuts = (
                optimal_cuts.repeat(_BRANCHING_FACTOR),
                np.append(optimal_cuts[1:], size).repeat(_BRANCHING_FACTOR),
            )
    return costs
