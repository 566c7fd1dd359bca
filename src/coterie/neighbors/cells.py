"""Points in cells around far-apart pivots, so that a search in many dimensions can skip some.

By the triangle inequality, no point of a cell is nearer than its pivot less its radius.
"""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.distances import Coordinates
from coterie.distances.composite import farthest_first

_PIVOTS = 48
_SLACK = 1 + 1e-6  # for rounding


class Cells(NamedTuple):
    """Lengths are Euclidean, between embedded rows."""

    pivots: Coordinates
    radii: Floats
    of_point: Ints

    @classmethod
    def of(cls, points: Coordinates) -> "Cells":
        chosen: list[int] = []

        def lengths_to(row: int) -> Floats:
            chosen.append(row)
            return np.sqrt(points.take(slice(row, row + 1)).totals(points)[0])

        lengths = farthest_first(lengths_to, len(points), _PIVOTS)
        cells, radii = lengths.argmin(axis=1), np.zeros(_PIVOTS)
        np.maximum.at(radii, cells, lengths.min(axis=1))
        return cls(points.take(np.array(chosen)), radii * _SLACK, cells)

    def lengths(self, queries: Coordinates) -> Floats:
        """Queries by pivots."""
        return np.sqrt(queries.totals(self.pivots))

    def within(self, lengths: Floats, totals: Floats) -> Ints:
        """The points of each cell that may hold one within some query's squared length."""
        may_hold = (lengths - self.radii <= _SLACK * np.sqrt(totals)[:, None]).any(axis=0)
        return np.flatnonzero(np.asarray(may_hold)[self.of_point])
