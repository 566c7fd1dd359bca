"""A sample that takes no random numbers."""

import numpy as np

from coterie.core.arrays import Floats, Ints


def spread_rows(matrix: Floats, count: int, among: Ints | None = None) -> Ints:
    """Up to `count` rows from all over the data, chosen by their values and not their order."""
    position = np.zeros(len(matrix))
    for index, column in enumerate(matrix.T):
        position += column * np.cos(index + 1.0)
    rows = np.arange(len(matrix)) if among is None else among
    ranks = np.linspace(0, len(rows) - 1, min(count, len(rows))).astype(int)
    return rows[np.argsort(position[rows])[ranks]]
