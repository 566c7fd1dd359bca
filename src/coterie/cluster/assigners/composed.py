"""A model that was fitted on a sample, or in other coordinates, made ready for any row."""

from dataclasses import dataclass

import numpy as np

from coterie.cluster.assigners.fringe import Fringe
from coterie.cluster.assigners.nearest_rows import NearestRows
from coterie.cluster.assignment import Assignment, NearestCenter
from coterie.cluster.prototypes.model import PrototypeModel
from coterie.cluster.prototypes.transform import Transform
from coterie.cluster.sampling.rare_clusters import RareClusters
from coterie.core.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Composed:
    """`inner`'s clusters come first and then the rare ones. The k-th is called `numbers[k]`."""

    view: Transform | None
    inner: PrototypeModel | NearestRows
    means: NearestCenter  # of `inner`'s clusters: the runner-up of a row with no rival close by
    rare_clusters: RareClusters
    numbers: Ints
    fringe: Fringe | None = None  # its clusters come last
    certainty: float = 1.0  # of the verdict, where that is "no groups"

    def assign(self, X: Floats) -> Assignment:
        return self.assign_and_flag(X)[0]

    def assign_and_flag(self, X: Floats) -> tuple[Assignment, Bools]:
        """With the rows that are outliers."""
        placed = self.inner.assign(self._seen(X))
        count, alone = len(self.means.centers), np.flatnonzero(placed.runner_up < 0)
        if count > 1 and len(alone):
            nearest, _, second = self.means.assign(X.take(alone, axis=0))
            placed.runner_up[alone] = np.where(nearest == placed.labels[alone], second, nearest)
        placed.confidence[:] *= self.certainty
        return self._with_rows_apart(X, placed)

    def labels(self, X: Floats) -> Ints:
        """Those of `assign`, without the work that only its confidence takes."""
        inner, seen = self.inner, self._seen(X)
        placed = inner.assign(seen, 0) if isinstance(inner, NearestRows) else inner.assign(seen)
        return self._with_rows_apart(X, placed)[0].labels

    def _seen(self, X: Floats) -> Floats:
        return X if self.view is None else self.view(X)

    def _with_rows_apart(self, X: Floats, placed: Assignment) -> tuple[Assignment, Bools]:
        count, outliers = len(self.means.centers), np.zeros(len(X), bool)
        if self.fringe is not None:
            outliers = self.fringe.claim(X, placed, count + len(self.rare_clusters.radii))
        placed = self.rare_clusters.claim(X, placed, count)
        return placed.renamed(self.numbers), outliers & (placed.confidence < 1)
