"""An assigner that has little confidence in outliers."""

from dataclasses import dataclass

import numpy as np

from coterie.cluster.assigners.fringe import OUTLIER, OUTLIER_CONFIDENCE, Fringe
from coterie.cluster.assignment import Assigner, Assignment
from coterie.core.arrays import Bools, Floats
from coterie.distances import Metric


@dataclass(frozen=True)
class OutlierCheck:
    """Outliers are the rows that `fringe` does not cover, once `metric` has embedded them."""

    metric: Metric
    fringe: Fringe

    def outliers(self, X: Floats) -> Bools:
        return np.asarray(self.fringe.locate(self.metric.embed(X)) == OUTLIER)


@dataclass(frozen=True)
class OutlierFlagging:
    """An outlier still joins the cluster that `inner` gives it."""

    inner: Assigner
    check: OutlierCheck

    def assign(self, X: Floats) -> Assignment:
        placed = self.inner.assign(X)
        placed.confidence[self.check.outliers(X)] *= OUTLIER_CONFIDENCE
        return placed


def without_flagging(assigner: Assigner) -> Assigner:
    return assigner.inner if isinstance(assigner, OutlierFlagging) else assigner
