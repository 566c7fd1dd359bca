"""How much better do clusters separate than they would in a shapeless cloud of the same spread?"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from coterie.cluster.affinity.cost_path import CostPath
from coterie.cluster.affinity.costs import distance_matrix
from coterie.cluster.sampling.coreset import summarize
from coterie.core.arrays import Floats, Ints
from coterie.distances import Coordinates, Metric
from coterie.distances.composite import PointSet
from coterie.distances.folds import Squares

_MOST_CLOUD_ROWS = 6000
_DETOURS_TRIED = 16
_LEAD_OVER_GAUSSIAN = 0.05
_SILHOUETTE_NOISE = 0.5  # over sqrt(rows): how far two samples' mean silhouettes tend to differ

_Cloud = tuple[Coordinates, Floats]


class ReferenceDistribution:
    """Compares clusters of these points with clusters of Gaussian and uniform clouds."""

    def __init__(self, points: PointSet, weights: Floats, n_rows: int) -> None:
        self._points, self._weights = points, weights
        self._n_rows, self.degree = min(n_rows, _MOST_CLOUD_ROWS), degree_of(points)
        distances = distance_matrix(points)
        self._lengths = (distances / (distances.max() or 1.0)) ** (1 / self.degree)

    def silhouette(self, exemplars: Ints) -> float:
        return _silhouette(self._lengths, self._weights, exemplars)

    def lead(self, real: float, count: int) -> float:
        """The `real` silhouette of `count` clusters, less that of as many in a Gaussian cloud.

        It is 0 if the lead is small, or if a uniform cloud would divide about as well.
        """
        lead = real - self._by_chance(self._gaussian, count)
        if lead < _LEAD_OVER_GAUSSIAN:
            return 0.0
        noise = _SILHOUETTE_NOISE / np.sqrt(self._n_rows)
        return lead if real - self._by_chance(self._uniform, count) >= noise else 0.0

    def _by_chance(self, cloud: _Cloud, count: int) -> float:
        points, weights = cloud
        exemplars = CostPath.trace(points, weights, [count]).exemplars[count]
        return _silhouette(distance_matrix(points) ** (1 / self.degree), weights, exemplars)

    @cached_property
    def _model(self) -> tuple[Floats, Metric]:
        """A square root of the points' covariance, and the metric to use on a cloud that has it."""
        points = self._points
        if (
            isinstance(points, Coordinates)
            and not isinstance(points.metric.fold, Squares)
            and points.rows.shape[1] <= len(points)
        ):
            # These metrics depend on the axes, so the cloud keeps them.
            covariance = np.cov(points.rows.T, aweights=self._weights, ddof=0)
            variances, axes = np.linalg.eigh(np.atleast_2d(covariance))
            return axes * np.sqrt(variances.clip(0)) @ axes.T, points.metric
        # From distances alone, so that a matrix is judged as the rows behind it would be.
        spreads = _principal_spreads(self._lengths**2, self._weights)
        return np.diag(spreads), Metric("sqeuclidean" if self.degree == 2 else "euclidean")

    @cached_property
    def _gaussian(self) -> _Cloud:
        return self._cloud(np.random.default_rng(0).standard_normal)

    @cached_property
    def _uniform(self) -> _Cloud:
        return self._cloud(partial(np.random.default_rng(0).uniform, -np.sqrt(3), np.sqrt(3)))

    def _cloud(self, draw: Callable[..., Any]) -> _Cloud:
        """A sample of unit variance, given the points' spread and summarised as they were."""
        root, metric = self._model
        rows = draw((self._n_rows, len(root))) @ root
        weights = np.full(len(rows), self._weights.sum() / len(rows))
        summary = summarize(rows, weights, len(self._weights))
        return Coordinates(metric, rows[summary.rows]), summary.weights


def degree_of(points: PointSet) -> int:
    """2 if a detour can be clearly shorter than the direct way, as with squared lengths."""
    if isinstance(points, Coordinates):
        return points.degree
    distances = distance_matrix(points)
    stops = range(0, len(distances), -(-len(distances) // _DETOURS_TRIED))
    shorter = (distances > 1.01 * (distances[:, [stop]] + distances[stop]) for stop in stops)
    return 2 if any(pairs.any() for pairs in shorter) else 1


def _principal_spreads(squares: Floats, weights: Floats) -> Floats:
    """The standard deviations along the principal axes, by classical scaling."""
    shares = weights / weights.sum()
    squares = (squares + squares.T) / 2
    means = squares @ shares
    products = (means[:, None] + means - squares - means @ shares) / 2
    variances = np.linalg.eigvalsh(products * np.sqrt(np.outer(shares, shares)))[::-1]
    # Distances that are not Euclidean add spurious axes, about as large as the negative ones.
    floor = max(-variances[-1], 1e-9 * variances[0])
    return np.sqrt(variances[: max(1, np.count_nonzero(variances > floor))])


def _silhouette(lengths: Floats, weights: Floats, exemplars: Ints) -> float:
    """The mean silhouette, with each point counted as `weight` copies."""
    rows, labels = np.arange(len(weights)), lengths[:, exemplars].argmin(axis=1)
    labels[exemplars] = np.arange(len(exemplars))
    members = np.eye(len(exemplars))[labels] * weights[:, None]
    totals, sizes = lengths @ members, members.sum(axis=0)
    own = totals[rows, labels] / np.maximum(sizes[labels] - 1, 1)
    totals[rows, labels] = np.inf
    nearest = (totals / sizes).min(axis=1)
    larger = np.maximum(own, nearest)
    counted = (sizes[labels] > 1) & (larger > 0)
    return float(weights[counted] @ ((nearest - own)[counted] / larger[counted]) / weights.sum())
