"""Stand in for many rows with a few weighted ones."""

from typing import NamedTuple

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.distances.composite import PointSet, as_coordinates
from coterie.jit import inlined, kernel

# One cell in this many is spent on far-off rows, whose error is too small a total to earn one.
_CELLS_PER_OUTLYING_CELL = 8


class Summary(NamedTuple):
    """Cell c stands for the rows where `cell_of_row == c`. Cells are in the order of `rows`."""

    rows: Ints  # for each cell, the real row nearest to its centroid
    weights: Floats  # and the total weight of its rows
    cell_of_row: Ints
    centroids: Floats  # in the coordinates that were split, which for `Coordinates` are `.rows`


class _Cells(NamedTuple):
    """Cell c holds the rows `order[starts[c] : stops[c]]`."""

    order: Ints
    starts: Ints
    stops: Ints
    centroids: Floats
    errors: Floats  # weighted squared distance to the centroid; -1 for a single row
    widest: Ints  # the feature that holds most of that error
    nearest: Ints  # the rows nearest to the centroid and farthest from it
    farthest: Ints
    radii: Floats  # the squared distance to the farthest; -1 for a single row


def summarize(points: PointSet | Floats, weights: Floats, size: int) -> Summary:
    """Divide distinct rows of positive weight into `size` compact cells, or one cell a row.

    The cell with the largest squared error is halved again and again. The last few splits go to
    the rows farthest from their centroids, so a small far-off cluster keeps a cell of its own.

    >>> X = np.array([[0.0], [1.0], [2.0], [50.0]])
    >>> summary = summarize(X, np.ones(4), 2)
    >>> summary.rows.tolist(), summary.weights.tolist(), summary.centroids.tolist()
    ([1, 3], [3.0, 1.0], [[1.0], [50.0]])
    """
    X = points if isinstance(points, np.ndarray) else as_coordinates(points)
    X = np.ascontiguousarray(X, dtype=np.float64)
    n = len(X)
    if n <= size:
        return Summary(np.arange(n), weights, np.arange(n), X)
    starts, stops, widest, nearest, farthest = np.zeros((5, size), np.int64)
    errors, radii = np.zeros((2, size))
    centroids = np.empty((size, X.shape[1]))
    cells = _Cells(np.arange(n), starts, stops, centroids, errors, widest, nearest, farthest, radii)
    stops[0] = n
    first_outlying = size - size // _CELLS_PER_OUTLYING_CELL
    _grow(X, weights, cells, first_outlying, np.empty(n, np.int64), np.empty((2, X.shape[1])))

    by_row, by_start = np.argsort(nearest), np.argsort(starts)
    cell_of_row = np.empty(n, np.int64)
    cell_of_row[cells.order] = np.repeat(np.argsort(by_row)[by_start], (stops - starts)[by_start])
    totals = np.bincount(cell_of_row, weights).astype(np.float64)
    return Summary(nearest[by_row], totals, cell_of_row, centroids[by_row])


@kernel
def _grow(
    X: Floats, weights: Floats, cells: _Cells, first_outlying: int, spare: Ints, sums: Floats
) -> None:
    for new in range(len(cells.starts)):
        outlying = new >= first_outlying
        cell = _largest(cells.radii if outlying else cells.errors, new)
        if new:
            _split(X, cells, cell, new, outlying, spare)
        for changed in (cell, new):
            _find_centroid(X, weights, cells, changed, sums)
            if outlying:
                _find_extremes(X, cells, changed)
        for settled in range(first_outlying if new + 1 == first_outlying else 0):
            _find_extremes(X, cells, settled)


@inlined
def _largest(values: Floats, count: int) -> int:
    best, most = 0, values[0]
    for i in range(count):
        if values[i] > most:
            best, most = i, values[i]
    return best


@inlined
def _squared_gap(first: Floats, i: int, second: Floats, j: int) -> float:
    total = 0.0
    for f in range(first.shape[1]):
        total += (first[i, f] - second[j, f]) ** 2
    return total


@kernel
def _split(X: Floats, cells: _Cells, cell: int, new: int, outlying: bool, spare: Ints) -> None:
    """Move to `new` the rows past the mean of the widest feature, or those by the farthest row."""
    order, centroids = cells.order, cells.centroids
    start, stop = cells.starts[cell], cells.stops[cell]
    feature, far = cells.widest[cell], cells.farthest[cell]
    middle, n_moved = start, 0
    for i in range(start, stop):
        row = order[i]
        if outlying:
            moves = _squared_gap(X, row, X, far) < _squared_gap(X, row, centroids, cell)
        else:
            moves = X[row, feature] > centroids[cell, feature]
        # Rows keep their order, so that every pass reads the matrix from top to bottom.
        order[middle] = spare[n_moved] = row
        middle += not moves
        n_moved += moves
    for i in range(n_moved):
        order[middle + i] = spare[i]
    if not start < middle < stop:  # the rows differ by rounding at most
        middle = (start + stop) // 2
    cells.stops[cell], cells.starts[new], cells.stops[new] = middle, middle, stop


@kernel
def _find_centroid(X: Floats, weights: Floats, cells: _Cells, cell: int, sums: Floats) -> None:
    order, start, stop = cells.order, cells.starts[cell], cells.stops[cell]
    origin, total = order[start], 0.0  # gaps from a member keep their digits at any offset
    for f in range(X.shape[1]):
        sums[0, f] = sums[1, f] = 0.0
    for i in range(start, stop):
        row = np.uint64(order[i])
        weight = weights[row]
        total += weight
        for f in range(X.shape[1]):
            gap = X[row, f] - X[origin, f]
            sums[0, f] += weight * gap
            sums[1, f] += weight * gap * gap
    error, most = 0.0, -1.0
    for f in range(X.shape[1]):
        cells.centroids[cell, f] = X[origin, f] + sums[0, f] / total
        spread = max(0.0, sums[1, f] - sums[0, f] * (sums[0, f] / total))
        error += spread
        if spread > most:
            cells.widest[cell], most = f, spread
    cells.errors[cell] = error if stop - start > 1 else -1.0


@kernel
def _find_extremes(X: Floats, cells: _Cells, cell: int) -> None:
    order, centroids = cells.order, cells.centroids
    start, stop = cells.starts[cell], cells.stops[cell]
    nearest = farthest = order[start]
    least, most = np.inf, 0.0
    for i in range(start, stop):
        gap = _squared_gap(X, order[i], centroids, cell)
        if gap < least:
            nearest, least = order[i], gap
        if gap > most:
            farthest, most = order[i], gap
    cells.nearest[cell], cells.farthest[cell] = nearest, farthest
    cells.radii[cell] = most if stop - start > 1 else -1.0
