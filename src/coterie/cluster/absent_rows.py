"""Fit a method without the rows that must not steer it, and place those rows afterwards.

They are the rows of weight 0, and outliers.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from coterie.cluster.assigners.flagged import OutlierCheck, OutlierFlagging
from coterie.cluster.assigners.fringe import OUTLIER, OUTLIER_CONFIDENCE, Fringe
from coterie.cluster.inputs import Dataset, Params
from coterie.cluster.pilot import MOST_COLUMNS
from coterie.cluster.prototypes.model import PrototypeModel
from coterie.cluster.result import PER_ROW, ClusterResult
from coterie.cluster.sampling.isolation import FEWEST_ROWS, LEAST_CLUSTER, Isolation
from coterie.cluster.sampling.sample import draw
from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.lazy import Deferred
from coterie.core.wording import InputError
from coterie.distances import Metric, as_points
from coterie.distances.metric import ON_A_SPHERE
from coterie.neighbors import NeighborIndex

Fit = Callable[[Dataset, Params], ClusterResult]

_CHECKED_ROWS = 2000
_APART = 4.0


def fit_without_outliers(fit: Fit, data: Dataset, params: Params) -> ClusterResult:
    """`fit` must take weights of 0. A hinted row takes part even if it is an outlier."""
    if not params.checks_outliers():
        return fit(data, params)
    check, outliers = _find_outliers(data, params)
    if check is None:
        return replace(fit(data, params), outliers=outliers)
    absent = outliers.copy()
    absent[data.hinted_rows] = False
    if absent.any():
        weights = ~absent * (1.0 if data.weights is None else data.weights)
        data = replace(data, weights=weights)
    if data.subsample is not None:
        data = replace(data, subsample=replace(data.subsample, is_absent=check.outliers))
    result = fit(data, params)
    result.assignment.confidence[outliers] *= OUTLIER_CONFIDENCE
    return replace(result, assigner=OutlierFlagging(result.assigner, check), outliers=outliers)


def _find_outliers(data: Dataset, params: Params) -> tuple[OutlierCheck | None, Bools]:
    X, (first, weights, inverse) = data.X, data.distinct
    if data.subsample is not None:  # a rare row's copies count as they are, not as a share
        weights = np.bincount(inverse, data.subsample.own_weights).astype(np.float64)
    first, weights = first[weights > 0], weights[weights > 0]
    too_few = len(first) < max(FEWEST_ROWS, 2 * (params.n_clusters or 0))
    if too_few or X.shape[1] > MOST_COLUMNS:
        return None, np.zeros(len(X), bool)
    name = getattr(params, "metric", None)
    metric = Metric.fit(X, name) if name in ON_A_SPHERE else Metric()

    def check_of(rows: Ints) -> OutlierCheck:
        embedded = metric.embed(X[first[rows]])
        fringe, _ = Isolation(embedded, weights[rows]).fringe(np.inf)
        return OutlierCheck(metric, _with_sparse_clusters(fringe, embedded))

    rng = np.random.default_rng(0)
    seen = draw(np.ones(len(first)), _CHECKED_ROWS, rng).rows
    outliers = (check := check_of(seen)).outliers(X)
    outside = np.flatnonzero(outliers[first])
    if len(np.setdiff1d(outside, seen, assume_unique=True)):
        # What the sample has missed may be a rare cluster, which shows once it is all in view.
        added = outside[draw(np.ones(len(outside)), _CHECKED_ROWS, rng).rows]
        outliers = (check := check_of(np.union1d(seen, added))).outliers(X)
    return check, outliers


def _with_sparse_clusters(fringe: Fringe, X: Floats) -> Fringe:
    """Cover too the rows outside that lie far closer to each other than to any row inside."""
    outside, points = fringe.locate(X) == OUTLIER, as_points(seen := fringe.view(X))
    if not LEAST_CLUSTER <= outside.sum() < len(X):
        return fringe
    outliers = points.take(np.flatnonzero(outside))
    reach = NeighborIndex(outliers).nearest(LEAST_CLUSTER - 1).distances[:, -1]
    gaps = NeighborIndex(points.take(np.flatnonzero(~outside))).nearest(1, outliers).distances[:, 0]
    together = gaps > _APART * reach
    centers = np.vstack([fringe.centers, seen[outside][together]])
    return replace(fringe, centers=centers, radii=np.append(fringe.radii, 2 * reach[together]))


def fit_without_weightless(fit: Fit, data: Dataset, params: Params) -> ClusterResult:
    """`fit` is given copies of another row in their place, so that no position changes."""
    if data.weights is None:
        return fit(data, params)
    X, absent = data.X, data.weights == 0
    # Methods take weights as counts of rows, so shares of 1 must not pass for a single row.
    weights = data.weights / min(1.0, data.weights[~absent].mean())
    if not absent.any():
        return fit(data if weights is data.weights else replace(data, weights=weights), params)
    for row in data.hinted_rows[absent[data.hinted_rows]]:
        raise InputError(f"A hint names row {row}, whose sample_weight is 0.")
    sources = np.where(absent, absent.argmin(), np.arange(len(X)))
    is_pairwise = getattr(params, "metric", None) == "precomputed" and len(X) == X.shape[1]
    filled = X[np.ix_(sources, sources)] if is_pairwise else X[sources]
    result = fit(replace(data, X=filled, weights=weights), params)
    if offered := result.alternatives:
        others = Deferred(lambda: [_placed(one, absent, X[absent]) for one in offered()])
        result = replace(result, alternatives=others)
    return _placed(result, absent, X[absent])


def _placed(result: ClusterResult, absent: Bools, rows: Floats) -> ClusterResult:
    for field, values in zip(result.assignment, result.assigner.assign(rows), strict=True):
        field[absent] = values
    for name, values in result.present(*PER_ROW).items():
        values[absent] = PER_ROW[name]
    if result.memberships is not None:
        assert isinstance(result.assigner, PrototypeModel)
        result.memberships[absent] = result.assigner.memberships(rows)
    return result
