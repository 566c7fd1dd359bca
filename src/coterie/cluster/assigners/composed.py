"""A model that was fitted on a sample, or in other coordinates, made ready for any row."""

from dataclasses import dataclass

import numpy as np

from coterie.cluster.assigners.nearest_rows import NearestRows
from coterie.cluster.assignment import Assignment, NearestCenter
from coterie.cluster.prototypes.model import PrototypeModel
from coterie.cluster.prototypes.transform import Transform
from coterie.cluster.sampling.rare_clusters import RareClusters
from coterie.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Composed:
    """`inner`'s clusters come first and then the rare ones. The k-th is called `numbers[k]`."""

    view: Transform | None
    inner: PrototypeModel | NearestRows
    means: NearestCenter  # of `inner`'s clusters: the runner-up of a row with no rival close by
    rare_clusters: RareClusters
    numbers: Ints

    def assign(self, X: Floats) -> Assignment:
        placed = self.inner.assign(X if self.view is None else self.view(X))
        count, alone = len(self.means.centers), np.flatnonzero(placed.runner_up < 0)
        if count > 1 and len(alone):
            nearest, _, second = self.means.assign(X.take(alone, axis=0))
            placed.runner_up[alone] = np.where(nearest == placed.labels[alone], second, nearest)
        return self.rare_clusters.claim(X, placed, count).renamed(self.numbers)
