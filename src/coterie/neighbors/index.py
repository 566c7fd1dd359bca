"""The questions that methods ask about the rows near a row."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.lazy import lazy
from coterie.distances import Coordinates, Points
from coterie.neighbors.cells import Cells
from coterie.neighbors.search import Found, Wanted, best_ranks, offer_tile, search_tree
from coterie.neighbors.tree import LEAF, Tree, build_tree
from coterie.parallel import map_blocks

_TILE_ROWS, _TILE_COLUMNS = 256, 512
_FEWEST_FOR_CELLS = 4096


class Neighbors(NamedTuple):
    """Queries by k, nearest first; ties go to the earlier row. Empty places hold inf and -1."""

    distances: Floats
    rows: Ints


class NeighborIndex:
    """Exact searches among fixed points, in memory linear in their number."""

    def __init__(self, points: Points) -> None:
        self.points: Any = points

    @lazy
    def tree(self) -> Tree | None:
        """None where boxes would prune too little, or there are no coordinates."""
        if isinstance(self.points, Coordinates) and not self.points.uses_products:
            return build_tree(self.points.rows)
        return None

    def nearest(
        self,
        k: int,
        queries: Points | None = None,
        ranks: Ints | None = None,
        limits: Ints | None = None,
    ) -> Neighbors:
        """The k nearest points to each query; with no queries, to each point, itself left out.

        With `ranks` (one for each point) and `limits` (one for each query), a query sees only
        the points whose rank is below its limit.
        """
        n = len(self.points)
        asked = self.points if queries is None else queries
        wanted = Wanted(
            np.zeros(n, np.int64) if ranks is None else ranks,
            np.ones(len(asked), np.int64) if limits is None else limits,
            np.arange(n) if queries is None else np.full(len(asked), -1),
        )
        found = Found(np.full((len(asked), k), np.inf), np.full((len(asked), k), -1, np.int32))
        in_cells = self.tree is None and isinstance(asked, Coordinates)
        if in_cells and min(n, len(asked)) >= _FEWEST_FOR_CELLS:
            self._search_cells(asked, wanted, found)
        elif self.tree is None or (queries is not None and n <= 2 * LEAF):
            self._search_tiles(asked, wanted, found)
        else:
            self._search_tree(self.tree, asked, wanted, found)
        return Neighbors(self.points.finish(found.totals), found.rows)

    def _search_tiles(self, queries: Any, wanted: Wanted, found: Found) -> None:
        def search(block: slice) -> None:
            some = queries.take(block)
            for start in range(0, len(self.points), _TILE_COLUMNS):
                tile = some.totals(self.points.take(slice(start, start + _TILE_COLUMNS)))
                offer_tile(
                    tile, block.start, np.arange(start, start + tile.shape[1]), wanted, found
                )

        map_blocks(search, len(queries), _TILE_ROWS * max(1, _TILE_COLUMNS // len(self.points)))

    def _search_cells(self, queries: Any, wanted: Wanted, found: Found) -> None:
        """Queries go together by their nearest pivot, whose cell rules out many others."""
        cells = self._cells

        def nearest_pivots(block: slice) -> Ints:
            return cells.lengths(queries.take(block)).argmin(axis=1)

        homes = np.concatenate(map_blocks(nearest_pivots, len(queries), 8 * _TILE_ROWS))
        order = np.argsort(homes.astype(np.uint8), kind="stable")

        def search(block: slice) -> None:
            rows = order[block]
            some, best = queries.take(rows), Found(found.totals[rows], found.rows[rows])
            asked = Wanted(wanted.ranks, wanted.limits[rows], wanted.own[rows])

            def offer(ids: Ints) -> None:
                for part in np.split(ids, range(_TILE_COLUMNS, len(ids), _TILE_COLUMNS)):
                    offer_tile(some.totals(self.points.take(part)), 0, part, asked, best)

            at_home = np.isin(cells.of_point, np.unique(homes[rows]), kind="table")
            offer(np.flatnonzero(at_home))
            near = cells.within(cells.lengths(some), best.totals[:, -1])
            offer(near[~at_home[near]])
            found.totals[rows], found.rows[rows] = best

        map_blocks(search, len(queries), _TILE_ROWS)

    @lazy
    def _cells(self) -> Cells:
        return Cells.of(self.points)

    def _search_tree(self, tree: Tree, queries: Any, wanted: Wanted, found: Found) -> None:
        groups = tree if queries is self.points else build_tree(queries.rows)
        node_ranks = np.empty(len(tree.children), np.int64)
        best_ranks(tree, wanted.ranks, node_ranks)
        fold = self.points.metric.fold

        def search(block: slice) -> None:
            search_tree(
                fold, tree, node_ranks, groups, queries.rows, block.start, block.stop, wanted, found
            )

        map_blocks(search, len(groups.leaves), 16)

    @lazy
    def batches(self) -> list[Ints]:
        """All the points, a few at a time. Where there is a tree, a batch's lie close together."""
        n, size = len(self.points), _TILE_ROWS if self.tree is None else 4 * LEAF
        return np.split(self._order, range(size, n, size))

    @lazy
    def _order(self) -> Ints:
        return np.arange(len(self.points)) if self.tree is None else self.tree.order

    def tiles_within(
        self, batch: int, radius: float, onward: bool = False
    ) -> Iterator[tuple[Ints, Floats]]:
        """(points, `totals` to them), in tiles that cover all within `radius` of a batch.

        The first tile is the batch's own. With `onward`, earlier batches are left out.
        """
        own = self.batches[batch]
        queries, first = self.points.take(own), batch * len(self.batches[0])
        yield own, queries.totals(queries)
        if len(own) == len(self.points):
            return
        wanted = np.ones(len(self.points), bool)
        if (tree := self.tree) is not None:
            count = len(tree.leaves)
            low, high = queries.rows.min(axis=0), queries.rows.max(axis=0)
            gaps = np.maximum(tree.low[:count] - high, low - tree.high[:count]).clip(0)
            metric = self.points.metric
            lengths = Coordinates(metric, gaps).paired(Coordinates(metric, np.zeros_like(gaps)))
            wanted = np.repeat(lengths <= radius, LEAF)[: len(wanted)]
        wanted[0 if onward else first : first + len(own)] = False
        near = self._order[wanted]
        for start in range(0, len(near), _TILE_COLUMNS):
            rows = near[start : start + _TILE_COLUMNS]
            yield rows, queries.totals(self.points.take(rows))
