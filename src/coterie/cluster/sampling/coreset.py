"""Stand in for many rows with a few weighted ones."""

from functools import partial
from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.jit import inlined, kernel
from coterie.distances.composite import PointSet, as_coordinates
from coterie.parallel import map_tasks

# One cell in this many is spent on far-off rows, whose error is too small a total to earn one.
_CELLS_PER_OUTLYING_CELL = 8
_BLOCK_VALUES = 1 << 18  # a pass over fewer values is done sooner than a thread can be woken


class Summary(NamedTuple):
    """Cell c stands for the rows where `cell_of_row == c`. Cells are in the order of `rows`."""

    rows: Ints  # for each cell, the real row nearest to its centroid
    weights: Floats  # and the total weight of its rows
    cell_of_row: Ints
    centroids: Floats  # in the coordinates that were split, which for `Coordinates` are `.rows`


class _Cells(NamedTuple):
    """Cell c holds the rows `order[starts[c] : stops[c]]`."""

    order: Ints
    spare: Ints  # room for a split to work in, at the same positions
    starts: Ints
    stops: Ints
    centroids: Floats
    weights: Floats
    errors: Floats  # weighted squared distance to the centroid; -1 for a single row
    widest: Ints  # the feature that holds most of that error
    nearest: Ints  # the rows nearest to the centroid and farthest from it
    farthest: Ints
    radii: Floats  # the squared distance to the farthest; -1 for a single row

    @classmethod
    def of_one(cls, n_rows: int, n_features: int, size: int) -> "_Cells":
        """Room for `size` cells, of which the first holds every row."""
        starts, stops, widest, nearest, farthest = np.zeros((5, size), np.int64)
        weights, errors, radii = np.zeros((3, size))
        stops[0] = n_rows
        places = np.arange(n_rows), np.empty(n_rows, np.int64), starts, stops
        centroids = np.empty((size, n_features))
        return cls(*places, centroids, weights, errors, widest, nearest, farthest, radii)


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
    cells = _Cells.of_one(n, X.shape[1], size)
    n_compact = size - size // _CELLS_PER_OUTLYING_CELL
    _find_centroid(X, weights, cells, 0)
    # Rounds stop early, so that they split cells whose turn would have come anyway.
    count = _halve_in_rounds(X, weights, cells, 3 * n_compact // 4)
    _grow(X, weights, cells, count, n_compact, False)
    compact = np.arange(n_compact)
    map_tasks(partial(_find_extremes, X, cells), _in_blocks(compact, compact, cells))
    _grow(X, weights, cells, n_compact, size, True)

    by_row, by_start = np.argsort(cells.nearest), np.argsort(cells.starts)
    cell_of_row, sizes = np.empty(n, np.int64), cells.stops - cells.starts
    cell_of_row[cells.order] = np.repeat(np.argsort(by_row)[by_start], sizes[by_start])
    return Summary(
        cells.nearest[by_row], cells.weights[by_row], cell_of_row, cells.centroids[by_row]
    )


def _halve_in_rounds(X: Floats, weights: Floats, cells: _Cells, most: int) -> int:
    """Halve all the worst cells at once, on threads, while that pays. Return the cells' number."""
    count = 1
    while X.size > _BLOCK_VALUES:
        errors = cells.errors[:count]
        worst = np.flatnonzero(errors > errors.max() / 2)
        if not 0 < len(worst) <= most - count:
            break
        pairs = np.column_stack([worst, count + np.arange(len(worst))])
        map_tasks(partial(_halve, X, weights, cells), _in_blocks(pairs, worst, cells))
        count += len(worst)
    return count


def _in_blocks(jobs: Ints, chosen: Ints, cells: _Cells) -> list[Ints]:
    """The jobs on the chosen cells, in blocks that hold enough rows to be worth a thread."""
    n_values = cells.centroids.shape[1] * (cells.stops - cells.starts)[chosen].sum()
    return np.array_split(jobs, min(len(jobs), 1 + n_values // _BLOCK_VALUES))


@kernel
def _halve(X: Floats, weights: Floats, cells: _Cells, pairs: Ints) -> None:
    """Split the first cell of each pair into both."""
    for i in range(len(pairs)):
        _split(X, weights, cells, pairs[i, 0], pairs[i, 1], False)


@kernel
def _grow(X: Floats, weights: Floats, cells: _Cells, count: int, goal: int, outlying: bool) -> None:
    """Split the worst cell, one at a time, until `count` cells have become `goal`."""
    faults = cells.radii if outlying else cells.errors
    for new in range(count, goal):
        cell = 0
        for other in range(new):  # Numba's `argmax` would import SciPy's linear algebra
            cell = other if faults[other] > faults[cell] else cell
        _split(X, weights, cells, cell, new, outlying)
        if outlying:
            _find_extremes(X, cells, np.array([cell, new]))


@inlined
def _squared_gap(first: Floats, i: int, second: Floats, j: int) -> float:
    total = 0.0
    for f in range(first.shape[1]):
        total += (first[i, f] - second[j, f]) ** 2
    return total


@kernel
def _split(X: Floats, weights: Floats, cells: _Cells, cell: int, new: int, outlying: bool) -> None:
    """Move to `new` the rows past the mean of the widest feature, or those by the farthest row."""
    order, spare, centroids = cells.order, cells.spare, cells.centroids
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
        order[middle] = spare[start + n_moved] = row
        middle += not moves
        n_moved += moves
    for i in range(n_moved):
        order[middle + i] = spare[start + i]
    if not start < middle < stop:  # the rows differ by rounding at most
        middle = (start + stop) // 2
    cells.stops[cell], cells.starts[new], cells.stops[new] = middle, middle, stop
    _find_centroid(X, weights, cells, cell)
    _find_centroid(X, weights, cells, new)


@kernel
def _find_centroid(X: Floats, weights: Floats, cells: _Cells, cell: int) -> None:
    order, start, stop = cells.order, cells.starts[cell], cells.stops[cell]
    origin, total = order[start], 0.0  # gaps from a member keep their digits at any offset
    sums = np.zeros((2, X.shape[1]))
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
    cells.weights[cell] = total
    cells.errors[cell] = error if stop - start > 1 else -1.0


@kernel
def _find_extremes(X: Floats, cells: _Cells, chosen: Ints) -> None:
    order, centroids = cells.order, cells.centroids
    for cell in chosen:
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
