"""Place a row by the labelled rows nearest to it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coterie.cluster.assignment import Assignment
from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.jit import kernel
from coterie.core.lazy import lazy
from coterie.distances import Points
from coterie.neighbors import NeighborIndex, Neighbors
from coterie.parallel import map_blocks

VOTERS = 16
_BATCH_ROWS = 1 << 17


@dataclass(frozen=True)
class NearestRows:
    """A row joins its nearest fitted row. Confidence is its cluster's share of the close ones."""

    points: Points
    labels: Ints
    noise: Bools | None = None

    @lazy
    def _index(self) -> NeighborIndex:
        return NeighborIndex(self.points)

    def assign(self, X: Floats, voters: int = VOTERS) -> Assignment:
        """The labels are the same with no `voters`, and come several times sooner."""
        batches = (X[start : start + _BATCH_ROWS] for start in range(0, len(X), _BATCH_ROWS))
        return Assignment.join([self._assign_batch(self.points.like(b), voters) for b in batches])

    def _assign_batch(self, queries: Any, voters: int) -> Assignment:
        distances, rows = self._index.nearest(min(voters + 1, len(self.labels)), queries)
        others = Neighbors(distances[:, 1:].copy(), rows[:, 1:].copy())
        return self._vote(rows[:, 0].astype(np.int64), distances[:, 0].copy(), others)

    def assign_fitted(self, neighbors: Neighbors) -> Assignment:
        """What `assign` gives for the fitted rows, from their known neighbours."""
        return self._vote(np.arange(len(self.labels)), np.zeros(len(self.labels)), neighbors)

    def _vote(self, nearest: Ints, gaps: Floats, others: Neighbors) -> Assignment:
        labels, sizes = self.labels[nearest], np.bincount(self.labels)
        result = Assignment(labels, np.empty(len(labels)), np.full(len(labels), -1))
        squared = self.points.degree == 2

        def count(block: slice) -> None:
            some = Neighbors(others.distances[block], others.rows[block])
            _count_votes(self.labels, sizes, gaps[block], some, squared, result.take(block))

        map_blocks(count, len(labels), 1 << 14)
        if self.noise is None:
            return result
        noise = self.noise[nearest]
        runner_up = np.where(noise, labels, result.runner_up)
        return Assignment(np.where(noise, -1, labels), result.confidence * ~noise, runner_up)


@kernel
def _count_votes(
    labels: Ints, sizes: Ints, gaps: Floats, others: Neighbors, squared: bool, out: Assignment
) -> None:
    voters = min(VOTERS, others.rows.shape[1])
    for i in range(len(gaps)):
        own = out.labels[i]
        # Votes fade beyond the reach of the row's own cluster, however few rows that has.
        slot = min(sizes[own] - 1, voters // 2) - 1
        reach = max(others.distances[i, slot] if slot >= 0 else gaps[i], 1e-150)
        agree = total = 1 / (1 + (gaps[i] / reach) ** (1 if squared else 2))
        for slot in range(voters):
            ratio, label = others.distances[i, slot] / reach, labels[others.rows[i, slot]]
            vote = 1 / (1 + (ratio if squared else ratio * ratio))
            total += vote
            if label == own:
                agree += vote
            elif out.runner_up[i] < 0:
                out.runner_up[i] = label
        out.confidence[i] = agree / total
