"""Find the few rows that lie so far out that they would set the scale for all the others."""

import numpy as np

from coterie.cluster.sampling.rare_clusters import RareClusters
from coterie.core.arrays import Floats
from coterie.core.finite import WIDEST_RANGE
from coterie.distances import Coordinates, Metric

LEAP = 1000.0  # times as far out as all the other rows, as a code for "missing" may be
MOST_SHARE, MOST_GROUPS = 0.1, 20
_LEAST_ROWS, _GLANCED_ROWS = 4, 500


def find_extreme_outliers(X: Floats, most_rows: float = np.inf) -> RareClusters:
    """A ball around each tight group of such rows, among distinct rows."""
    metric = Metric("chebyshev")
    centers, radii = np.empty((0, X.shape[1])), np.empty(0)
    nothing = RareClusters(Coordinates(metric, centers), radii)
    if len(X) < _LEAST_ROWS:
        return nothing
    glanced = X[:: 1 + len(X) // _GLANCED_ROWS]
    middle = np.quantile(glanced, 0.5, axis=0, method="lower")
    usual = np.quantile(np.abs(glanced - middle).max(axis=1), 0.5, method="lower")
    if max(X.max() - middle.min(), middle.max() - X.min()) / LEAP <= usual:
        return nothing
    points = Coordinates(metric, X)
    gaps = points.like(middle[None]).distances(points)[0]
    outermost = np.sort(gaps)[-2 - int(min(MOST_SHARE * len(X), most_rows)) :]
    leaps = outermost[1:] / LEAP > outermost[:-1]
    leaps &= outermost[-1] / WIDEST_RANGE < outermost[:-1]
    if not leaps.any():
        return nothing
    reach = outermost[leaps.argmax()]
    waiting = np.flatnonzero(gaps > reach)
    while len(waiting):
        if len(radii) == MOST_GROUPS:
            return nothing
        leader, radius = points.take(waiting[:1]), np.sqrt(reach) * np.sqrt(gaps[waiting[0]])
        centers, radii = np.vstack([centers, leader.rows]), np.append(radii, radius)
        apart = leader.distances(points.take(waiting))[0]
        if ((radius < apart) & (apart < gaps[waiting[0]] / 2)).any():
            return nothing  # a broad cloud, which is a cluster like any other
        waiting = waiting[apart > radius]
    return RareClusters(Coordinates(metric, centers), radii)
