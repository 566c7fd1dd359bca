"""A reduction of many dimensions to the few in which known groups differ."""

import numpy as np

from coterie.cluster.assignment import cluster_means
from coterie.cluster.prototypes.transform import principal_axes
from coterie.core.arrays import Floats, Ints
from coterie.distances import Coordinates, Metric

_SHRINKAGE = 0.3  # of the mean variance within groups, added along every axis
_MOST_AXES = 16


def discriminant_metric(points: Coordinates, weights: Floats, labels: Ints) -> Metric:
    """The points' metric, on Fisher's discriminant axes, in units of the spread within groups."""
    metric = points.metric
    rows = points.rows[:, :-1] if metric.name == "cosine" else points.rows
    means, origin = cluster_means(rows, labels, weights), np.average(rows, 0, weights)
    gaps = rows - means[labels]
    variances, axes = np.linalg.eigh((gaps.T * weights) @ gaps / weights.sum())
    whitening = axes / np.sqrt(variances + _SHRINKAGE * (variances.mean() or 1.0))
    sizes = np.bincount(labels, weights).astype(np.float64)
    between, _ = principal_axes(means @ whitening, sizes, _MOST_AXES)
    whitening = whitening @ between.T
    if metric.whitening is not None:
        return Metric(metric.name, origin=metric.origin, whitening=metric.whitening @ whitening)
    return Metric(metric.name, origin=origin * metric.unit, whitening=whitening / metric.unit)
