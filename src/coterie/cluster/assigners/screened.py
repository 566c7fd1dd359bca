"""An assigner that has little confidence in outliers."""

from dataclasses import dataclass

import numpy as np

from coterie.cluster.assigners.fringe import OUTLIER, OUTLIER_CONFIDENCE, Fringe
from coterie.cluster.assignment import Assigner, Assignment
from coterie.core.arrays import Bools, Floats
from coterie.distances import Metric


@dataclass(frozen=True)
class Screen:
    """Outliers are the rows that `fringe` does not cover, once `metric` has embedded them."""

    metric: Metric
    fringe: Fringe

    def outliers(self, X: Floats) -> Bools:
        return np.asarray(self.fringe.locate(self.metric.embed(X)) == OUTLIER)


@dataclass(frozen=True)
class Screened:
    """An outlier still joins the cluster that `inner` gives it."""

    inner: Assigner
    screen: Screen

    def assign(self, X: Floats) -> Assignment:
        placed = self.inner.assign(X)
        placed.confidence[self.screen.outliers(X)] *= OUTLIER_CONFIDENCE
        return placed


def unscreened(assigner: Assigner) -> Assigner:
    return assigner.inner if isinstance(assigner, Screened) else assigner
