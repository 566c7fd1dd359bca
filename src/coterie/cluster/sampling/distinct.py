"""One order for any arrangement of the same rows, with copies folded into weights.

Every method works on these rows, which is why none depends on the order of its input.
"""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Bools, Floats, Ints
from coterie.distances import Coordinates, Points, as_points
from coterie.parallel import fill_rows, map_blocks, take_rows


class Distinct(NamedTuple):
    first: Ints  # for each distinct row, the position of its first copy
    weights: Floats  # and the total weight of its copies
    inverse: Ints  # for each input row, its distinct row

    def weights_of_rows(self) -> Floats | None:
        """For each input row, with all on the first of its copies; None if each row counts once."""
        if np.array_equal(self.weights, np.bincount(self.inverse)):
            return None
        return np.bincount(self.first, self.weights, len(self.inverse)).astype(np.float64)


def distinct_rows(X: Floats, weights: Floats | None = None) -> Distinct:
    """The distinct rows of X, sorted by their coordinates."""
    order, starts = _roughly_sorted(X[:, 0])
    tied = np.flatnonzero(~starts | np.append(~starts[1:], False))
    # Only rows that are tied so far need the next column.
    for column in range(X.shape[1]):
        if not len(tied):
            break
        keys, fresh = X[order[tied], column], starts[tied]
        if not ((keys[1:] != keys[:-1]) & ~fresh[1:]).any():
            continue
        ranks = np.unique(keys, return_inverse=True)[1]
        within = np.argsort(np.cumsum(fresh) * len(tied) + ranks)
        order[tied], ranks = order[tied[within]], ranks[within]
        fresh[1:] |= ranks[1:] != ranks[:-1]
        starts[tied] = fresh
        tied = tied[~fresh | np.append(~fresh[1:], False)]
    return _fold_copies(order, starts, weights)


def _roughly_sorted(values: Floats) -> tuple[Ints, Bools]:
    """The order of the values' leading bits, and where in it those change.

    Each position rides in its value's last bits, since sorting is far quicker than `argsort`.
    """
    low = (1 << len(values).bit_length()) - 1

    def pack(block: slice, out: Ints) -> None:
        bits = np.add(values[block], 0.0, dtype=np.float64).view(np.int64)  # -0.0 becomes 0.0
        bits ^= (bits >> 63) & np.iinfo(np.int64).max  # so that negative numbers rise too
        np.bitwise_or(bits & ~low, np.arange(block.start, block.stop), out=out)

    keys = fill_rows(values.shape, pack, np.int64)
    keys.sort()
    starts = np.ones(len(keys), bool)

    def unpack(block: slice, out: Ints) -> None:
        np.bitwise_and(keys[block], low, out=out)
        pairs = keys[block.start : block.stop + 1] | low
        starts[block.start + 1 : block.stop + 1] = pairs[1:] != pairs[:-1]

    return fill_rows(keys.shape, unpack, np.int64), starts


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
    if starts.all():
        map_blocks(
            lambda block: inverse.put(order[block], np.arange(block.start, block.stop)),
            len(order),
            1 << 17,
        )
        own = np.ones(len(order)) if weights is None else weights[order].astype(np.float64)
        return Distinct(order, own, inverse)
    inverse[order] = np.cumsum(starts) - 1
    # A copy without weight stands for the others only if they all have none.
    late = order if weights is None else order + len(order) * (weights[order] == 0)
    first = np.minimum.reduceat(late, np.flatnonzero(starts)) % len(order)
    return Distinct(first, np.bincount(inverse, weights).astype(np.float64), inverse)
