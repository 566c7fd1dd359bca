"""What every method says about a row, and how its clusters are numbered."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.jit import kernel
from coterie.distances import Points
from coterie.distances.composite import WeightedSum
from coterie.neighbors import NeighborIndex
from coterie.parallel import map_blocks, map_tasks, take_rows

_BLOCK_ROWS, _BLOCK_CELLS = 1 << 17, 1 << 22


class Assignment(NamedTuple):
    labels: Ints
    confidence: Floats  # 0 to 1
    runner_up: Ints  # the second-best cluster, or -1 if there is none

    def take(self, rows: Ints | slice) -> "Assignment":
        if isinstance(rows, slice):
            return Assignment(self.labels[rows], self.confidence[rows], self.runner_up[rows])
        return Assignment(*(take_rows(field, rows) for field in self))

    def renamed(self, numbers: Ints) -> "Assignment":
        """With cluster k called `numbers[k]`."""
        names = np.append(numbers, -1)
        if len(self.labels) <= _BLOCK_ROWS:
            return Assignment(names[self.labels], self.confidence, names[self.runner_up])
        labels, runner_up = map_tasks(names.take, (self.labels, self.runner_up))
        return Assignment(labels, self.confidence, runner_up)

    def overrule(self, rows: Ints, labels: Ints, memberships: Floats) -> None:
        """Give these rows these labels, in place, with what their memberships say of them."""
        others = memberships.copy()
        others[np.arange(len(rows)), labels] = -1
        self.confidence[rows] = memberships[np.arange(len(rows)), labels].clip(0, 1)
        self.runner_up[rows] = others.argmax(axis=1) if memberships.shape[1] > 1 else -1
        self.labels[rows] = labels

    @classmethod
    def join(cls, parts: list["Assignment"]) -> "Assignment":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def empty(cls, n_rows: int) -> "Assignment":
        return cls(np.empty(n_rows, np.int64), np.empty(n_rows), np.empty(n_rows, np.int64))

    @classmethod
    def by_blocks(
        cls, place: Callable[[slice], "Assignment"], n_rows: int, block_rows: int
    ) -> "Assignment":
        """`place(rows)` for each block, put together."""
        if n_rows <= block_rows:
            return place(slice(0, n_rows))
        whole = cls.empty(n_rows)

        def fill(block: slice) -> None:
            for field, part in zip(whole, place(block), strict=True):
                field[block] = part

        map_blocks(fill, n_rows, block_rows)
        return whole


class Assigner(Protocol):
    """All that is needed to place new rows. `storage/schema.py` lists those that can be saved."""

    def assign(self, X: Floats) -> Assignment: ...


def numbering(
    labels: Ints, weights: Floats | None, count: int = 0, ranks: Ints | None = None
) -> Ints:
    """Each cluster's number by falling weight. `count` allows for empty ones, which come last.

    Ties go by the rows' `distinct` order: give their `ranks` in it if they are in another.
    """
    sizes = np.bincount(labels, weights, count)
    first = np.full(len(sizes), len(labels))
    if len(set(sizes.tolist())) < len(sizes):
        np.minimum.at(first, labels, np.arange(len(labels)) if ranks is None else ranks)
    return np.argsort(np.lexsort((first, -sizes)))


def renumbered(labels: Ints, weights: Floats | None) -> Ints:
    """The same clusters, numbered from 0 by falling weight."""
    return numbering(labels, weights)[labels]


def compacted(labels: Ints) -> Ints:
    """The same clusters, in the same order, without the numbers that no row has."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def cluster_means(X: Floats, labels: Ints, weights: Floats | None = None) -> Floats:
    shape = labels.max() + 1, X.shape[1] + 1

    def add_up(block: slice) -> Floats:
        rows, sums = np.ascontiguousarray(X[block], np.float64), np.zeros(shape)
        _add_rows(
            rows, labels[block], np.ones(len(rows)) if weights is None else weights[block], sums
        )
        return sums

    first, *more = map_blocks(add_up, len(X), min(_BLOCK_ROWS, 1 + _BLOCK_CELLS // X.shape[1]))
    sums = sum(more, first)
    return sums[:, :-1] / sums[:, -1:]


@kernel
def _add_rows(X: Floats, labels: Ints, weights: Floats, sums: Floats) -> None:
    """The last column gets the weights."""
    for i in range(len(X)):
        weight, line = weights[i], sums[labels[i]]
        line[-1] += weight
        for f in range(X.shape[1]):
            line[f] += weight * X[i, f]


@dataclass(frozen=True)
class NearestCenter:
    """Cluster k is whatever lies nearest to centre k."""

    centers: Points | WeightedSum

    def assign(self, X: Floats) -> Assignment:
        return self.assign_points(self.centers.like(X))

    def assign_points(self, points: Any) -> Assignment:
        """Confidence runs from 1 at a centre to 0.5 halfway between two."""
        centers: Any = self.centers  # a sum of metrics is searched tile by tile, like a matrix
        distances, nearest = NeighborIndex(centers).nearest(2, points)
        odds = np.divide(
            distances[:, 0], distances[:, 1], out=np.ones(len(points)), where=distances[:, 1] > 0
        )
        confidence = 1 / (1 + odds ** (2 / self.centers.degree))
        return Assignment(
            nearest[:, 0].astype(np.int64), confidence, nearest[:, 1].astype(np.int64)
        )
