"""Points under distances that no single fold computes: weighted sums, and Python functions.

Their methods are those of `Coordinates`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Protocol

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.wording import InputError
from coterie.distances.metric import Metric
from coterie.distances.points import Coordinates
from coterie.parallel import map_blocks

TILE_CELLS = 1 << 17  # a tile of this many distances stays in a core's own cache
_LANDMARKS = 32


class PointSet(Protocol):
    """Rows of any kind that can be measured against others of their kind."""

    def __len__(self) -> int: ...

    def take(self, index: Ints | slice) -> "PointSet": ...

    def distances(self, other: Any) -> Floats: ...


class _Finished:
    """For points whose tiles hold distances from the start."""

    degree = 1

    def totals(self, other: Any) -> Floats:
        return self.distances(other)  # type: ignore[attr-defined]

    def finish(self, totals: Floats) -> Floats:
        return totals

    def stored(self) -> Any:
        return self


@dataclass(frozen=True)
class WeightedSum(_Finished):
    """`weight` times the distance between `points`, plus the `rest` of the sum."""

    points: Coordinates
    weight: float
    rest: "WeightedSum | None" = None

    @classmethod
    def fit(
        cls, X: Floats, terms: Mapping[str, float], p: float = 2.0, weights: Floats | None = None
    ) -> "WeightedSum":
        """The rows X under a sum such as {"euclidean": 1, "sqeuclidean": 0.5}."""
        total = None
        for name, weight in terms.items():
            if not isinstance(weight, Real) or not 0 <= float(weight) < np.inf:
                raise InputError(f"The weight of {name!r} must be at least 0, not {weight!r}.")
            metric = Metric.fit(X, name, p, weights)
            if weight:
                total = cls(Coordinates(metric, metric.embed(X)), float(weight), total)
        if total is None:
            raise InputError("A sum of metrics needs at least one weight above 0.")
        return total

    def __len__(self) -> int:
        return len(self.points)

    def take(self, index: Ints | slice) -> "WeightedSum":
        rest = None if self.rest is None else self.rest.take(index)
        return WeightedSum(self.points.take(index), self.weight, rest)

    def like(self, X: Floats) -> "WeightedSum":
        rest = None if self.rest is None else self.rest.like(X)
        return WeightedSum(self.points.like(X), self.weight, rest)

    def distances(self, other: "WeightedSum") -> Floats:
        tile = self.points.distances(other.points)
        tile *= self.weight
        if self.rest is not None and other.rest is not None:
            tile += self.rest.distances(other.rest)
        return tile

    def paired(self, other: "WeightedSum") -> Floats:
        rest = 0.0 if self.rest is None or other.rest is None else self.rest.paired(other.rest)
        return self.weight * self.points.paired(other.points) + rest


@dataclass(frozen=True)
class Called(_Finished):
    """Rows whose tiles of distances come from `measure(some_rows, other_rows)`."""

    measure: Callable[[Any, Any], Floats]
    rows: Any

    def __len__(self) -> int:
        return self.rows.shape[0]

    def take(self, index: Ints | slice) -> "Called":
        return replace(self, rows=self.rows[index])

    def like(self, X: Floats) -> "Called":
        return replace(self, rows=X)

    def distances(self, other: "Called") -> Floats:
        tile = np.ascontiguousarray(self.measure(self.rows, other.rows), dtype=np.float64)
        # A formula for a distance may round to just below 0 between a row and itself.
        valid = np.isfinite(tile) & (tile >= -1e-9)
        if not valid.all():
            i, j = np.unravel_index(valid.argmin(), tile.shape)
            raise InputError(
                f"The metric must give finite distances of at least 0, but gave {tile[i, j]} "
                f"for the rows {self.rows[i]} and {other.rows[j]}."
            )
        return tile.clip(0, out=tile)


def map_tiles(work: Callable[[slice, Floats], Any], rows: PointSet, columns: PointSet) -> list[Any]:
    """`work(block, distances)` for blocks of the rows against all the columns, in order."""
    block_rows = max(32, TILE_CELLS // len(columns))
    return map_blocks(
        lambda block: work(block, rows.take(block).distances(columns)), len(rows), block_rows
    )


def as_coordinates(points: PointSet) -> Floats:
    """Coordinates in which near points are near, for sorting and grouping rather than measuring.

    Points that have none are placed by their distances to a few far-apart landmarks.
    """
    if isinstance(points, Coordinates):
        return points.rows

    def distances_to(row: int) -> Floats:
        return points.distances(points.take(slice(row, row + 1)))[:, 0]

    placed = farthest_first(distances_to, len(points), min(_LANDMARKS, len(points)))
    return placed / (placed.max() or 1.0)


def farthest_first(distances_to: Callable[[int], Floats], n_rows: int, count: int) -> Floats:
    """(n_rows, count): distances to row 0, then to rows that are each farthest from all before.

    This is the traversal of Gonzalez (Theoretical Computer Science 38, 1985).
    """
    distances, nearest, row = np.empty((n_rows, count)), np.full(n_rows, np.inf), 0
    for column in distances.T:
        column[:] = own = distances_to(row)
        row = int(np.minimum(nearest, own, out=nearest).argmax())
    return distances
