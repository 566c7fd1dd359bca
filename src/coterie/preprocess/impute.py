"""Fills a row's gaps from the rows most like it.

A column's median often lies between the groups, where the filled rows would form one of their own.
"""

from collections.abc import Iterator

import numpy as np

from coterie.cluster.sampling.spread import spread_rows
from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.jit import kernel

_DONORS = 200


def choose_donors(matrix: Floats, complete: Ints) -> Floats:
    """Complete rows where there are enough, or else rows with medians in their gaps."""
    if len(complete) >= max(3, len(matrix) / 10):
        return matrix[spread_rows(matrix, _DONORS, complete)]
    filled = np.nan_to_num(matrix)
    return filled[spread_rows(filled, _DONORS)]


def fill_gaps(matrix: Floats, rows: Ints, donors: Floats) -> None:
    """Replace each NaN in these rows by the median of the three nearest donors."""
    if len(rows):
        block = np.ascontiguousarray(matrix[rows])
        _fill(block, np.ascontiguousarray(donors.T))
        matrix[rows] = block


def completions(rows: Floats, gaps: Bools, donors: Floats, count: int) -> Iterator[Floats]:
    """The rows with their `gaps` filled from each of the `count` nearest donors, nearest first."""
    seen = np.where(gaps, 0.0, rows)
    # Short of each row's own square, which changes no order.
    distances = (~gaps) @ np.square(donors).T - 2 * seen @ donors.T
    for nearest in np.argsort(distances.round(9), axis=1, kind="stable").T[:count]:
        yield np.where(gaps, donors[nearest], rows)


@kernel
def _fill(block: Floats, donors_t: Floats) -> None:
    n_features, n_donors = donors_t.shape
    distances = np.empty(n_donors)
    for row in block:
        for j in range(n_donors):
            distances[j] = 0.0
        for f in range(n_features):
            value = row[f]
            if not np.isnan(value):
                for j in range(n_donors):
                    distances[j] += (value - donors_t[f, j]) ** 2
        first = second = third = 0
        d1 = d2 = d3 = np.inf
        for j in range(n_donors):
            d = distances[j]
            if d < d1:
                first, second, third, d1, d2, d3 = j, first, second, d, d1, d2
            elif d < d2:
                second, third, d2, d3 = j, second, d, d2
            elif d < d3:
                third, d3 = j, d
        for f in range(n_features):
            if np.isnan(row[f]):
                a, b, c = donors_t[f, first], donors_t[f, second], donors_t[f, third]
                row[f] = max(min(a, b), min(max(a, b), c))
