"""Keep rounded values and copies of a row from passing for tight clusters."""

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.distances import as_points
from coterie.neighbors import NeighborIndex

COPY_NEIGHBORS = 4
SPIKE = 4  # times as many copies as any row close by


def rounding_variances(rows: Floats) -> Floats:
    """For each column, the variance that rounding to its usual step has hidden.

    A cluster cannot be known to be narrower than that. Without this floor, every level of a
    column with few values would pass for a perfectly tight cluster.
    """
    steps = np.diff(np.sort(np.ascontiguousarray(rows.T)))
    if not steps.size:
        return np.zeros(len(steps))
    steps.sort()
    columns, last = np.arange(len(steps)), steps.shape[1] - 1
    middle = np.minimum((steps == 0).sum(axis=1), last) + last  # twice the median's place
    return ((steps[columns, middle // 2] + steps[columns, (middle + 1) // 2]) / 2) ** 2 / 12


def spread_of_copies(rows: Floats, weights: Floats) -> float:
    """The variance that copies would have if they filled the room around their row.

    Without it, a row with many copies would be a perfectly tight cluster of its own.
    """
    extra = weights - weights.min()
    if not extra.any() or len(rows) < 3:
        return 0.0
    room = NeighborIndex(as_points(rows, "sqeuclidean")).nearest(min(COPY_NEIGHBORS, len(rows) - 1))
    return float(extra @ room.distances.mean(axis=1) / weights.sum() / rows.shape[1])


def without_spikes(weights: Floats, neighbors: Ints) -> Floats:
    """The weights, but none far above its neighbours': one row's copies make no shape."""
    return np.minimum(weights, SPIKE * weights[neighbors[:, :COPY_NEIGHBORS]].max(axis=1))
