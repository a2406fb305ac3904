"""Approximate a large weighted sample by a small one with the same local means and covariances."""

from itertools import pairwise

import numpy as np

from clustering.distances import Floats

_NODES_PER_DEVIATION = 5
_MAX_NODE_INDEX = 60


def compress_sample(columns: Floats, sample_weights: Floats, deviation: float) -> tuple[Floats, Floats] | None:
    """Return the columns and sample weights of the approximation, or None if it might be no smaller.

    `columns` has a column for each point. Its last row has mean 0 and standard deviation `deviation`. Each point's
    weight is interpolated linearly between two nodes of a grid on that row, and each node is replaced by the sigma
    points of the unscented transform. The result is continuous in `columns` and independent of their order.
    """
    dimension_count, point_count = columns.shape
    node_count = _MAX_NODE_INDEX + 2
    if 2 * dimension_count * node_count >= point_count:
        return None
    positions = (columns[-1] * (_NODES_PER_DEVIATION / deviation) + _MAX_NODE_INDEX / 2).clip(0, _MAX_NODE_INDEX)
    lower_nodes = positions.astype(np.uint8)
    order = lower_nodes.argsort(kind="stable")
    upper_weights = (positions - lower_nodes) * sample_weights
    node_weights = np.stack([sample_weights - upper_weights, upper_weights])
    moments = np.zeros((node_count, dimension_count + 1, dimension_count + 1))
    for node, (start, stop) in enumerate(pairwise([0, *np.bincount(lower_nodes).cumsum().tolist()])):
        indices = order[start:stop]
        block = np.ones((dimension_count + 1, stop - start))
        block[:-1] = columns.take(indices, axis=1)
        moments[node : node + 2] += (block * node_weights.take(indices, axis=1)[:, None]) @ block.T

    moments = moments[moments[:, -1, -1] > 0]
    masses = moments[:, -1, -1]
    moments = moments / masses[:, None, None]
    means = moments[:, -1:, :-1]
    variances, axes = np.linalg.eigh(moments[:, :-1, :-1] - means.mT * means)
    # The symmetric square root is continuous in the covariance matrix, unlike its eigenvectors.
    offsets = (axes * np.sqrt(dimension_count * variances.clip(0))[:, None]) @ axes.mT
    sigma_points = np.concatenate([means + offsets, means - offsets], axis=1).reshape(-1, dimension_count)
    return sigma_points.T, (masses / (2 * dimension_count)).repeat(2 * dimension_count)
