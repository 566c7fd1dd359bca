"""A first grouping that tells the named methods how many clusters to seek, and where.

Above three dimensions, densities and likelihoods say little about the number of clusters, while a
graph of nearest neighbours still does. benchmarks/named.py scores the methods that use it.
"""

import numpy as np

from coterie.cluster.assignment import compacted
from coterie.cluster.communities import cut_share, merge_down
from coterie.cluster.modularity import communities, neighbor_graph
from coterie.cluster.prototypes.transform import Transform, principal_axes, spreads
from coterie.cluster.sampling.isolation import FEWEST_ROWS, SMALL, Isolation
from coterie.cluster.sampling.sample import draw
from coterie.cluster.structure.curves import is_one_curve
from coterie.cluster.structure.existence import has_groups
from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.lazy import lazy
from coterie.distances import Coordinates, Metric
from coterie.distances.folds import Squares
from coterie.metrics.agreements import agreements
from coterie.neighbors import NeighborIndex

FEW_DIMENSIONS = 3
MOST_COLUMNS = 1024  # more are projected at random onto half as many
CLEAR_CUT = 0.005  # the share of links that may leave the clusters of a clear-cut grouping
_ROWS, _AXES, _NEIGHBORS, _CUT_NEIGHBORS, CLOSEST = 5000, 48, 15, 10, 4
_RESOLUTIONS = 2 ** (np.arange(-9, 9) / 2)
_ROWS_PER_GROUP = 8
_MOST_SMALL_CLUSTERS = 3  # more are the grain of the rows, and not exceptions
_DWARFED = 0.1  # of the mean size
_WIDEST_COLUMN = 3.0  # times the typical spread, so that no unit decides alone
_GAP = 2.0  # times the usual distance between neighbours
_BULK = 0.9  # a cluster with this share of the rows leaves the others mere offshoots


class Pilot:
    """Distinct points with their weights."""

    def __init__(self, points: Coordinates, weights: Floats) -> None:
        X, self._metric, self._rng = points.rows, points.metric, np.random.default_rng(0)
        self._may_rotate = isinstance(points.metric.fold, Squares)
        if X.shape[1] > MOST_COLUMNS:
            X = X @ self._rng.standard_normal((X.shape[1], MOST_COLUMNS // 2))
        self._X = X
        self._rows, self._weights = draw(weights, _ROWS, self._rng)
        self._sample = X[self._rows]

    @lazy
    def is_needed(self) -> bool:
        """Whether the rows fill more than three dimensions, and are enough for a graph."""
        if len(self._rows) < 4 * _ROWS_PER_GROUP or self._X.shape[1] <= FEW_DIMENSIONS:
            return False
        rows = self._sample[:: 1 + len(self._rows) // 200]
        return int(np.linalg.matrix_rank(rows[1:] - rows[0], rtol=1e-6)) > FEW_DIMENSIONS

    @lazy
    def groups(self) -> Ints | None:
        """A label for each row; None where there are groups that the method can find itself."""
        places = self._small_clusters
        body = places[self._rows] < 0
        if self.is_one_group or not (
            body.all() or has_groups(self._sample[body], self._weights[body])
        ):
            labels: Ints = np.zeros(len(self._X), np.int64)
        elif self.is_needed:
            labels = self._steadiest_level()
        else:
            return None
        return compacted(np.where(places >= 0, labels.max() + 1 + places, labels))

    @lazy
    def minor_groups(self) -> Ints:
        """For each row, its group if that is a small cluster or dwarfed by the others; else -1."""
        if (groups := self.groups) is None:
            return self._small_clusters.clip(-1)
        sizes = np.bincount(groups)
        is_minor = (sizes < _DWARFED * sizes.mean())[groups] | (self._small_clusters >= 0)
        return np.where(is_minor, groups, -1)

    @lazy
    def is_one_group(self) -> bool:
        """Too few rows cannot show that, and no cloud lies on the corners of a simplex."""
        if self._weights.sum() < FEWEST_ROWS or len(self._rows) <= min(self._X.shape[1], 2) + 1:
            return False
        return not has_groups(self._sample, self._weights) or self.is_one_curve

    @lazy
    def is_one_curve(self) -> bool:
        """Chance digs clear-cut valleys in a curve, so no method's own evidence overrules this."""
        X = self._sample[:, np.ptp(self._sample, axis=0) > 0]
        # As given, any rows look like a line where one column's unit dwarfs the others.
        return X.shape[1] > 1 and is_one_curve(X) and is_one_curve(X / X.std(axis=0))

    @lazy
    def _small_clusters(self) -> Ints:
        """Each row's, or a negative number. They have too few rows to stand apart in the graph."""
        if len(self._rows) >= FEWEST_ROWS and not self.is_one_group:
            fringe, _ = Isolation(self._sample, self._weights).fringe(_MOST_SMALL_CLUSTERS)
            if fringe.n_clusters:
                places = fringe.locate(self._X)
                apart = _lie_apart(self._sample, places[self._rows])
                return np.where(np.isin(places, apart), places, -1)
        return np.full(len(self._X), -1)

    def _steadiest_level(self) -> Ints:
        """The level that agrees most with all the others, less the share of links that it cuts."""
        levels = [labels for labels in self._levels if labels.any()]
        if not levels:
            return np.zeros(len(self._X), np.int64)
        agreement = agreements(np.array(levels))
        links = self._neighbors[:, :_CUT_NEIGHBORS]
        scores = agreement.mean(axis=1) - [cut_share(links, labels) for labels in levels]
        return self._extended(levels[scores.argmax()])

    def exactly(self, k: int) -> Ints | None:
        """For each row, one of k groups, if the graph has as many."""
        for level in (labels for labels in self._levels if labels.max() + 1 >= k):
            for labels in merge_down(self._neighbors, level, k):
                if labels.max() + 1 == k:
                    return self._extended(labels)
        return None

    @lazy
    def _view(self) -> Transform:
        """Tamed tails on half-whitened principal axes, so that correlated columns count less."""
        sample, ones = self._sample, np.ones(len(self._rows))
        deviations = spreads(sample, ones)[1]
        typical = np.median(deviations[deviations > 0])
        scale = np.maximum(typical, deviations / _WIDEST_COLUMN)
        tamed = Transform(np.median(sample, axis=0), scale, tamed=True)
        axes, deviations = principal_axes(tamed(sample), ones, _AXES)
        return tamed.onto(axes / np.sqrt(deviations)[:, None])

    @lazy
    def _index(self) -> NeighborIndex:
        return NeighborIndex(self._points(self._sample))

    def _points(self, rows: Floats) -> Coordinates:
        if self._may_rotate:
            return Coordinates(Metric(), self._view(rows))
        return Coordinates(self._metric, rows)

    @lazy
    def _neighbors(self) -> Ints:
        return self._index.nearest(min(_NEIGHBORS, len(self._rows) // 4)).rows

    @lazy
    def _levels(self) -> list[Ints]:
        """The sample's communities, from coarse to fine."""
        graph, levels = neighbor_graph(self._neighbors), []
        for resolution in _RESOLUTIONS:
            labels = communities(graph, resolution, self._rng)
            if (labels.max() + 1) * _ROWS_PER_GROUP > len(labels):
                break
            levels.append(labels)
        return levels

    def _extended(self, labels: Ints) -> Ints:
        """Every row takes the label of the nearest sampled one."""
        if len(labels) == len(self._X):
            return labels
        extended = labels[self._index.nearest(1, self._points(self._X)).rows[:, 0]]
        extended[self._rows] = labels
        return extended


def _lie_apart(X: Floats, places: Ints) -> list[int]:
    """The clusters with a gap around them that is wide for them and for the other rows too."""
    metric = Metric.fit(X)
    index = NeighborIndex(points := Coordinates(metric, metric.embed(X)))
    usual = np.median(
        index.nearest(CLOSEST + 1, points.take(slice(None, None, 8))).distances[:, -1]
    )
    apart = []
    for cluster in np.unique(places[places >= 0]).tolist():
        distances = points.take(np.flatnonzero(inside := places == cluster)).distances(points)
        links = np.sort(distances[:, inside], axis=1)[:, :2].max(axis=1)
        gaps = distances[:, ~inside].min(axis=1, initial=np.inf)
        if np.median(gaps) > _GAP * max(usual, np.median(links)):
            apart.append(cluster)
    return apart


def is_clear_cut(neighbors: Ints, labels: Ints, most_cut: float = CLEAR_CUT) -> bool:
    """Whether these clusters part the bulk of the rows along gaps. No pilot can better those."""
    parts_the_bulk = np.bincount(labels).max() < _BULK * len(labels)
    return bool(parts_the_bulk and cut_share(neighbors[:, :CLOSEST], labels) <= most_cut)


def sealed_clusters(neighbors: Ints, labels: Ints, weights: Floats) -> Bools:
    """For each cluster, whether it is small and no link to a row's closest neighbours leaves it."""
    leaving = (labels[neighbors[:, :CLOSEST]] != labels[:, None]).any(axis=1)
    is_small = np.bincount(labels, weights) <= SMALL * weights.sum()
    return is_small & (np.bincount(labels, leaving) == 0)
