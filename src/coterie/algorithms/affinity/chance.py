"""How much better do clusters separate than they would in a shapeless cloud of the same spread?"""

from functools import cached_property

import numpy as np

from coterie.algorithms.affinity.costs import Costs, distance_matrix
from coterie.algorithms.affinity.selection import Selection
from coterie.algorithms.summary import summarize
from coterie.arrays import Floats, Ints
from coterie.distances import Coordinates, Metric
from coterie.distances.composite import PointSet

_MOST_CLOUD_ROWS = 6000
_DETOURS_TRIED = 16


class Yardstick:
    """Works from distances alone, so a matrix is judged as the rows behind it would be."""

    def __init__(self, points: PointSet, weights: Floats, n_rows: int) -> None:
        self._distances, self._weights, self._n_rows = distance_matrix(points), weights, n_rows
        self._distances /= self._distances.max() or 1.0
        self.degree = points.degree if isinstance(points, Coordinates) else _degree(self._distances)

    def excess(self, exemplars: Ints) -> float:
        """The silhouette of these clusters, less that of as many clusters in the cloud."""
        cloud, weights = self._cloud
        selection = Selection(Costs(cloud), weights, 0 * weights, np.zeros(0, np.int64))
        by_chance = selection.resize(len(exemplars)).polish(keep_count=True).exemplars
        real = _silhouette(self._distances ** (1 / self.degree), self._weights, exemplars)
        return real - _silhouette(distance_matrix(cloud) ** (1 / self.degree), weights, by_chance)

    @cached_property
    def _cloud(self) -> tuple[Coordinates, Floats]:
        """A Gaussian sample with the points' principal spreads, summarised as they were."""
        spreads = _principal_spreads(self._distances ** (2 / self.degree), self._weights)
        n = min(self._n_rows, _MOST_CLOUD_ROWS)
        rows = np.random.default_rng(0).normal(size=(n, len(spreads))) * spreads
        summary = summarize(rows, np.full(n, self._weights.sum() / n), len(self._weights))
        metric = Metric("sqeuclidean" if self.degree == 2 else "euclidean")
        return Coordinates(metric, rows[summary.rows]), summary.weights


def _degree(distances: Floats) -> int:
    """2 if a detour can be clearly shorter than the direct way, as with squared lengths."""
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
