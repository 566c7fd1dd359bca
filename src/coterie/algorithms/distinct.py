"""One order for any arrangement of the same rows, with copies folded into weights.

Every method works on these rows, which is why none depends on the order of its input.
"""

from typing import NamedTuple

import numpy as np

from coterie.arrays import Bools, Floats, Ints
from coterie.blocks import map_blocks, take_rows
from coterie.distances import Coordinates, Points, as_points


class Distinct(NamedTuple):
    first: Ints  # for each distinct row, the position of its first copy
    weights: Floats  # and the total weight of its copies
    inverse: Ints  # for each input row, its distinct row


def distinct_rows(X: Floats, weights: Floats | None = None) -> Distinct:
    """The distinct rows of X, sorted by their coordinates."""
    order = np.argsort(X[:, 0])
    keys = X[order, 0]
    starts = np.ones(len(X), bool)
    starts[1:] = keys[1:] != keys[:-1]
    # Only rows that are tied so far need the next column.
    for column in range(1, X.shape[1]):
        tied = np.flatnonzero(~starts | np.append(~starts[1:], False))
        if not len(tied):
            break
        keys = X[order[tied], column]
        if not ((keys[1:] != keys[:-1]) & ~starts[tied[1:]]).any():
            continue
        ranks = np.unique(keys, return_inverse=True)[1]
        within = np.argsort(np.cumsum(starts[tied]) * len(tied) + ranks)
        order[tied], ranks = order[tied[within]], ranks[within]
        starts[tied[1:]] |= ranks[1:] != ranks[:-1]
    return _fold_copies(order, starts, weights)


def distinct_in_matrix(distances: Floats, weights: Floats | None = None) -> Distinct:
    """The distinct rows of a square matrix of distances, sorted by their total distance."""
    n = len(distances)
    unit = float(np.abs(distances).max()) * n / 2.0**62 or 1.0

    def describe(block: slice) -> tuple[Ints, Ints, Ints]:
        rows = distances[block]
        twins = (rows == 0).argmax(axis=1)
        same = (rows == distances[twins]).all(axis=1)
        # Sums of integers, unlike sums of floats, do not depend on the order of the columns.
        totals = (rows / np.float64(unit)).astype(np.int64).sum(axis=1)
        digests = np.abs(rows, dtype=np.float64).view(np.int64).sum(axis=1)  # to settle ties
        return np.where(same, twins, np.arange(n)[block]), totals, digests

    twins, totals, digests = map(np.concatenate, zip(*map_blocks(describe, n, 64), strict=True))
    order = np.lexsort((twins, digests, totals))
    return _fold_copies(order, np.append(True, np.diff(twins[order]) != 0), weights)


def distinct_points(
    X: Floats, metric: str = "euclidean", p: float = 2.0, weights: Floats | None = None
) -> tuple[Distinct, Points]:
    """The distinct rows of X, and the same as points under a metric."""
    if metric == "precomputed":
        points = as_points(X, metric)
        distinct = distinct_in_matrix(X, weights)
        return distinct, points.take(distinct.first)
    distinct = distinct_rows(X, weights)
    points = as_points(take_rows(X, distinct.first), metric, p, distinct.weights)
    if metric == "cosine" and isinstance(points, Coordinates):
        # Rows that point the same way are copies to this metric.
        ways = distinct_rows(points.rows, distinct.weights)
        if len(ways.first) < len(points):
            first, inverse = distinct.first[ways.first], ways.inverse[distinct.inverse]
            return Distinct(first, ways.weights, inverse), points.take(ways.first)
    return distinct, points


def _fold_copies(order: Ints, starts: Bools, weights: Floats | None) -> Distinct:
    inverse = np.empty(len(order), np.int64)
    inverse[order] = np.cumsum(starts) - 1
    first = order if starts.all() else np.minimum.reduceat(order, np.flatnonzero(starts))
    return Distinct(first, np.bincount(inverse, weights).astype(np.float64), inverse)
