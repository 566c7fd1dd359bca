"""What it costs each row to be served by each candidate exemplar."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from coterie.cluster.affinity.memory import worth_holding
from coterie.core.arrays import Floats, Ints
from coterie.distances import MatrixRows
from coterie.distances.composite import TILE_CELLS, PointSet, map_tiles
from coterie.parallel import map_blocks

Result = TypeVar("Result")

_MOST_ON_ONE_THREAD = 180_000  # held costs; these are read sooner than a thread can be woken


def distance_matrix(points: PointSet) -> Floats:
    """All distances, with exact zeros on the diagonal."""
    matrix = np.empty((len(points), len(points)))
    map_tiles(matrix.__setitem__, points, points)
    np.fill_diagonal(matrix, 0)
    return matrix


class Costs:
    """Tiles of candidates by rows, from a held matrix or computed when asked for.

    The cost is the distance from the row to the candidate. Only a matrix can be asymmetric.
    """

    def __init__(self, points: PointSet, hold: bool = True) -> None:
        self._matrix: Floats | None = None
        self._points = points
        if isinstance(points, MatrixRows):
            self._points = MatrixRows(points.matrix.T, points.ids)
        if hold and worth_holding(points):
            self._matrix = distance_matrix(self._points)
            self._points = MatrixRows(self._matrix, np.arange(len(points)))

    def __len__(self) -> int:
        return len(self._points)

    def toward(self, candidate: int) -> Floats:
        """Every row's cost under one candidate."""
        tile, positions = self._tile(np.array([candidate]))
        return tile[positions[0]]

    def totals(self, weights: Floats) -> Floats:
        """Each candidate's weighted cost if it served all rows."""
        parts = self.map_candidates(lambda _, tile, at: tile[at] @ weights, np.arange(len(self)))
        return np.concatenate(parts)

    def map_candidates(
        self, work: Callable[[Ints, Floats, Ints], Result], candidates: Ints
    ) -> list[Result]:
        """`work(some, tile, positions)`, where `tile[positions]` are the costs under `some`."""
        block_rows = max(32, TILE_CELLS // len(self))
        if self._matrix is not None:
            if len(candidates) * len(self) <= _MOST_ON_ONE_THREAD:
                return [work(candidates, self._matrix, candidates)]
            block_rows = max(block_rows, _MOST_ON_ONE_THREAD // len(self))
        return map_blocks(
            lambda block: work(candidates[block], *self._tile(candidates[block])),
            len(candidates),
            block_rows,
        )

    def map_rows(self, work: Callable[[Ints, Floats], None], candidates: Ints, rows: Ints) -> None:
        """`work(some, tile)`, with the costs of `some` rows under the candidates."""
        serving = self._points.take(candidates)
        map_blocks(
            lambda block: work(rows[block], serving.distances(self._points.take(rows[block]))),
            len(rows),
            max(32, TILE_CELLS // len(candidates)),
        )

    def _tile(self, candidates: Ints) -> tuple[Floats, Ints]:
        if self._matrix is not None:
            return self._matrix, candidates
        return self._points.take(candidates).distances(self._points), np.arange(len(candidates))
