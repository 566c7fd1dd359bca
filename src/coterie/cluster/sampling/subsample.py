"""The rows of a Dask table that a fit holds in one process: a sample, and far-off clusters.

Rows are chosen by position and by content, so the choice does not depend on the blocks.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coterie.cluster.prototypes.moments import Prototypes
from coterie.cluster.prototypes.rules import Rule
from coterie.cluster.prototypes.sweep import Tiles
from coterie.cluster.prototypes.transform import Transform
from coterie.cluster.sampling.distinct import distinct_rows
from coterie.cluster.sampling.rare_clusters import SEEN, find_rare_clusters
from coterie.core.arrays import Bools, Floats, Ints
from coterie.distances import as_points
from coterie.neighbors import NeighborIndex
from coterie.parallel.distributed import Blocks, DaskBlocks, within

SAMPLE_ROWS = 50_000
_LANDMARKS = 1000
_WITNESSES = 5  # a cluster that the sample misses hardly ever has this many landmarks in it
_REMOTE_ROWS = 2000
_MOST_SEARCHES = 5


class _Remote(NamedTuple):
    gaps: Floats
    positions: Ints
    rows: Floats

    def farthest(self) -> "_Remote":
        kept = np.lexsort((self.positions, -self.gaps))[:_REMOTE_ROWS]
        return _Remote(self.gaps[kept], self.positions[kept], self.rows[kept])


@dataclass(frozen=True)
class Subsample:
    """`matrix[i]` is row `positions[i]` of `table`, and stands for `weights[i]` of its weight."""

    table: DaskBlocks
    positions: Ints
    matrix: Floats
    weights: Floats
    own_weights: Floats | None = None  # the user's, of these rows
    is_absent: Callable[[Floats], Bools] | None = None  # marks the rows that no pass may count

    @classmethod
    def of(cls, table: DaskBlocks, pinned: Ints, rng: np.random.Generator) -> "Subsample":
        """A random sample, the `pinned` rows, and the small far-off clusters that it misses."""
        drawn = draw_positions(table.n_rows, rng)
        positions = np.union1d(drawn, pinned)
        matrix, *own = table.take(positions)
        if len(positions) < table.n_rows:
            positions, matrix = with_rare_clusters(table, positions, matrix, rng)
            own = own and list(table.take(positions)[1:])
        is_drawn = np.isin(positions, drawn)
        weight = (table.n_rows - np.count_nonzero(~is_drawn)) / len(drawn)
        weights = np.where(is_drawn, weight, 1.0)
        if not own:
            return cls(table, positions, matrix, weights)
        return cls(table, positions, matrix, weights * own[0], own[0])


def draw_positions(n_rows: int, rng: np.random.Generator, count: int | None = None) -> Ints:
    """One random row from each of `count` equal stretches, or all rows if they are fewer."""
    edges = np.linspace(0, n_rows, min(n_rows, count or SAMPLE_ROWS) + 1).round().astype(np.int64)
    return rng.integers(edges[:-1], edges[1:])


@dataclass(frozen=True)
class TableSweep:
    """Every row of a table but the `skipped` ones, as a `Sweepable`: one trip for each pass."""

    table: DaskBlocks
    view: Transform
    skipped: Ints
    is_absent: Callable[[Floats], Bools] | None = None

    def sums(self, prototypes: Prototypes, rule: Rule, scatters: bool) -> Floats:
        view, skipped, is_absent = self.view, np.sort(self.skipped), self.is_absent

        def add_up(span: slice, rows: Floats, *given: Floats) -> Floats:
            weights = np.array(given[0]) if given else np.ones(len(rows))
            if is_absent is not None:
                weights[is_absent(rows)] = 0
            weights[skipped[within(skipped, span)] - span.start] = 0
            # Arrays may arrive read-only, for which the kernels would compile again.
            own = Prototypes(*map(np.array, prototypes))
            return Tiles(rows, weights, view).sums(own, rule, scatters)

        return self.table.reduce(add_up)


def with_rare_clusters(
    table: Blocks, positions: Ints, matrix: Floats, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Of the rows farthest from the sample, add those that form clusters. Mere tails stay out."""
    landmarks = matrix[rng.permutation(len(matrix))[:_LANDMARKS]]
    for _ in range(_MOST_SEARCHES):
        remote = _remote_rows(table, landmarks)
        both = np.vstack([matrix, remote.rows])
        distinct = distinct_rows(both)
        # The last argument lets a rare cluster be as large as all the remote rows and their sample.
        share = SEEN * len(distinct.first) // (_REMOTE_ROWS + SEEN)
        balls = find_rare_clusters(both[distinct.first], distinct.weights, max(share, 1)).locate(
            both
        )
        seen = np.bincount(balls[: len(matrix)] + 1, minlength=balls.max() + 2)
        balls = balls[len(matrix) :]
        # Copies of one far-off row are a cluster too, though they have no shape to find.
        repeats = distinct.inverse[len(matrix) :]
        sampled = np.bincount(distinct.inverse[: len(matrix)], minlength=len(distinct.first))
        point_masses = (distinct.weights[repeats] >= SEEN) & (sampled[repeats] < SEEN)
        found = point_masses | ((balls >= 0) & (seen[balls + 1] < SEEN))
        positions, first = np.unique(np.append(positions, remote.positions[found]), True)
        matrix = np.vstack([matrix, remote.rows[found]])[first]
        # One cluster may have taken all the places, and so have hidden the next.
        clustered = point_masses | (balls >= 0)
        if clustered.mean() < 0.9:
            break
        landmarks = np.vstack([landmarks, remote.rows[clustered][::_WITNESSES]])
    return positions, matrix


def _remote_rows(table: Blocks, landmarks: Floats) -> _Remote:
    def search(span: slice, rows: Floats, *_: Floats) -> _Remote:
        points = as_points(np.array(landmarks))
        gaps = NeighborIndex(points).nearest(_WITNESSES, points.like(rows)).distances[:, -1]
        return _Remote(gaps, np.arange(span.start, span.stop), rows).farthest()

    def merge(parts: list[_Remote]) -> _Remote:
        return _Remote(*map(np.concatenate, zip(*parts, strict=True))).farthest()

    return table.reduce(search, merge)
