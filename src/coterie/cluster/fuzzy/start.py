"""What a fuzzy fit is asked for, and where it starts."""

from dataclasses import dataclass

import numpy as np

from coterie.cluster.assignment import cluster_means, compacted
from coterie.cluster.fuzzy.choice import Chooser, crisper, fuzzifier
from coterie.cluster.fuzzy.distance import Euclidean, Mahalanobis
from coterie.cluster.fuzzy.loop import Competition, Recipe, iterate
from coterie.cluster.fuzzy.penalty import Penalty
from coterie.cluster.pilot import CLOSEST, Pilot, is_clear_cut
from coterie.cluster.prototypes.mixture import moments_of
from coterie.cluster.prototypes.moments import Prototypes
from coterie.cluster.prototypes.ridges import rounding_variances
from coterie.cluster.prototypes.seeding import spread_out
from coterie.cluster.prototypes.sweep import Tiles
from coterie.cluster.prototypes.transform import centring, principal_axes
from coterie.cluster.sampling.extreme_outliers import find_extreme_outliers
from coterie.cluster.sampling.rare_clusters import RareClusters, find_rare_clusters
from coterie.cluster.sampling.sample import draw
from coterie.cluster.structure import small_sample
from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.lazy import lazy
from coterie.distances import Coordinates, Metric, as_points
from coterie.hints import Hints
from coterie.neighbors import NeighborIndex

START_ROWS, ROWS_PER_CLUSTER = 2000, 40  # the merge path sees whichever makes more
# Shapes cost the square of the axes for each row and cluster, so many rows get few axes.
SHAPED_AXES, MOST_ROWS_SHAPED_IN_FULL = 64, 10_000
PAPER_CLUSTERS, PAPER_MIN_SIZE = 18, 7.0


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What an estimator asks for. None leaves a choice to the fit."""

    mahalanobis: bool = False
    penalty: Penalty = Penalty.ADDED
    n_clusters: int | None = None
    max_clusters: int | None = None
    min_size: float | None = None
    m: float | None = None
    eta0: float | None = None
    tau: float = 5.0
    init: Floats | None = None
    n_init: int = 1
    max_iter: int = 200
    tol: float = 1e-3


class Starter:
    """The coordinates, the recipe and the start, all from a sample of the distinct rows."""

    def __init__(
        self, rows: Floats, weights: Floats, n_rows: float, plan: Plan, rng: np.random.Generator
    ) -> None:
        self._n_rows = n_rows  # of the whole table, which may have more than these
        varies = _varying_columns(rows) if plan.mahalanobis else np.ones(1, bool)
        self._outliers, near = _set_aside_outliers(rows, plan)
        rows, weights = rows[near], weights[near]
        self._rows, self._weights, self._plan, self._rng = rows, weights, plan, rng
        self._size = max(START_ROWS, ROWS_PER_CLUSTER * (plan.n_clusters or 0))
        chosen, counts = draw(weights, self._size, rng)
        self._chosen = chosen
        self.view = centring(rows[chosen], counts)
        self.shared_covariance: Floats | None = None  # along the axes that the view leaves out
        is_default = plan.eta0 is None
        if is_default and varies.sum() > SHAPED_AXES and len(rows) > MOST_ROWS_SHAPED_IN_FULL:
            self._keep_leading_axes(self.view(rows[chosen]), counts)
        elif varies.any() and not varies.all():
            self.view = self.view.onto(np.eye(len(varies))[varies])
        self._sample, self._counts = self.view(rows[chosen]), counts / counts.mean()
        self._pilot = Pilot(Coordinates(Metric(), self._sample), counts)
        self.recipe = self._recipe()

    def _keep_leading_axes(self, sample: Floats, counts: Floats) -> None:
        """And those that point to rare clusters, which add too little variance to lead."""
        leading, _ = principal_axes(sample, counts, SHAPED_AXES)
        found = self._rare_clusters.centers
        remote = self.view(np.vstack([found.rows * found.metric.unit, self._outliers]))
        axes = np.linalg.qr(np.vstack([leading, remote]).T)[0].T
        rest = (sample - sample @ axes.T @ axes) * self.view.scale
        with np.errstate(over="ignore", invalid="ignore"):
            self.shared_covariance = (rest.T * counts) @ rest / counts.sum()
        self.view = self.view.onto(np.ascontiguousarray(axes))

    @lazy
    def _rare_clusters(self) -> RareClusters:
        return find_rare_clusters(self._rows, self._weights, self._size)

    def _recipe(self) -> Recipe:
        plan, sample = self._plan, self._sample
        competition = None
        if plan.eta0 is not None and plan.n_clusters is None:
            usual = min(PAPER_MIN_SIZE, self._n_rows / 20)
            competition = Competition(
                plan.eta0, plan.tau, usual if plan.min_size is None else plan.min_size
            )
        m = 2.0  # the papers' own
        if plan.eta0 is None:
            m = plan.m or fuzzifier(sample, self._counts, plan.mahalanobis)
            if plan.m is None and plan.n_clusters is None and self._pilot.is_needed:
                m = crisper(m)
        if not plan.mahalanobis:
            return Recipe(Euclidean(), m, competition, plan.max_iter, plan.tol)
        ridge = rounding_variances(sample) + 1e-6 * sample.var(axis=0) + 1e-30
        return Recipe(Mahalanobis(ridge), m, competition, plan.max_iter, plan.tol)

    def start(self, hinted_rows: Floats, hints: Hints, least: int = 1) -> Prototypes:
        """As many prototypes as were asked for, or else at least `least`."""
        plan = self._plan
        if plan.init is not None:
            return Prototypes.round(self.view(plan.init))
        if plan.eta0 is not None and least == 1:
            return Prototypes.round(self._papers_start())
        aside = len(self._outliers)
        k = plan.n_clusters and plan.n_clusters - aside
        most = plan.max_clusters and max(1, plan.max_clusters - aside)
        start = self._chosen_start(hinted_rows, hints, k, max(1, least - aside), most)
        return _with_centers(start, self.view(self._outliers))

    def _chosen_start(
        self, hinted_rows: Floats, hints: Hints, k: int | None, least: int, most: int | None
    ) -> Prototypes:
        """k prototypes for the rows other than outliers, or else from `least` to `most`."""
        plan, labels = self._plan, self._obvious_groups(most)
        if labels is not None and labels.max() + 1 >= least and k in (None, labels.max() + 1):
            return Prototypes.round(cluster_means(self._sample, labels, self._counts))
        found = self._rare_clusters
        rare_clusters = self.view(found.centers.rows * found.centers.metric.unit)
        if k is not None and 2 * len(rare_clusters) > k:
            rare_clusters = rare_clusters[:0]
        rest = found.locate(self._rows[self._chosen]) < 0 if len(rare_clusters) else slice(None)
        sample, counts = self._sample[rest], self._counts[rest]
        chooser = Chooser(sample, counts, hinted_rows, hints, self._rng)
        if k is not None:
            labels = chooser.exactly(k - len(rare_clusters), plan.n_init).labels
        else:
            min_size = (plan.min_size or 0) * len(self._counts) / self._n_rows
            enough = (one for one in chooser.any_count(most, min_size) if one.n_clusters >= least)
            labels = (next(enough, None) or chooser.exactly(least, 1)).labels
            if (groups := self._pilot.groups) is not None:
                groups = compacted(groups[rest])
                sizes = np.bincount(groups, counts)
                allowed = least <= len(sizes) <= (most or np.inf) and sizes.min() >= min_size
                # In few dimensions a likelihood can be trusted, and sees shapes that tests miss.
                trusted = not self._pilot.is_needed and chooser.beats_one_cloud(labels)
                is_curve = self._pilot.is_one_curve and not len(hints)
                if allowed and (is_curve or (not trusted and _gives_way(chooser, labels, groups))):
                    labels = groups
        if plan.mahalanobis:
            start = self.recipe.distance.prototypes(moments_of(sample, counts, labels))
        else:
            start = Prototypes.round(cluster_means(sample, labels, counts))
        start = _with_centers(start, rare_clusters)
        ready = len(start.centers)
        count = k or max(least, min(ready, most or ready))
        return start.take(np.arange(count) % ready)  # any still missing start as twins

    def _papers_start(self) -> Floats:
        plan, sample = self._plan, self._sample
        if plan.n_clusters is not None:
            centers = spread_out(sample, self._counts, plan.n_clusters, self._rng)
        else:
            count = plan.max_clusters or min(PAPER_CLUSTERS, max(2, len(sample) // 4))
            centers = sample[self._rng.permutation(len(sample))[:count]]
        warm_up = Recipe(Euclidean(), max_iter=2, tol=0)
        return iterate(
            Tiles(sample, self._counts), warm_up, Prototypes.round(centers)
        ).moments.means

    def _obvious_groups(self, most: int | None) -> Ints | None:
        if len(self._sample) < len(self._weights) or self._plan.min_size:
            return None
        if self._plan.n_clusters is None and self._pilot.is_one_group:
            return None
        labels = small_sample.obvious_groups(
            small_sample.mst_components(as_points(self._sample)), self._weights
        )
        return None if labels is None or labels.max() >= (most or np.inf) else labels


def _gives_way(chooser: Chooser, own: Ints, pilots: Ints) -> bool:
    """The merge path's partition stands only if it is finer and clear-cut, or hints favour it."""
    if len(chooser.hints) and chooser.hint_score(own) > chooser.hint_score(pilots) + 1:
        return False
    if own.max() <= pilots.max():
        return True
    neighbors = NeighborIndex(as_points(chooser.rows)).nearest(min(CLOSEST, len(own) - 1))
    return not is_clear_cut(neighbors.rows, own)


def _varying_columns(rows: Floats) -> Bools:
    varies = (rows[:: 1 + len(rows) // START_ROWS] != rows[0]).any(axis=0)
    varies[~varies] = (rows[:, ~varies] != rows[0, ~varies]).any(axis=0)
    return varies


def _set_aside_outliers(rows: Floats, plan: Plan) -> tuple[Floats, Bools | slice]:
    """A centre for each group of outliers, and the other rows, if the plan leaves room for both."""
    outliers = find_extreme_outliers(rows)
    if plan.eta0 is None and 0 < len(outliers.radii) < (
        plan.n_clusters or plan.max_clusters or np.inf
    ):
        near = outliers.locate(rows) < 0
        if near.sum() + len(outliers.radii) >= (plan.n_clusters or 0):
            return outliers.centers.rows, near
    return rows[:0], slice(None)


def _with_centers(start: Prototypes, centers: Floats) -> Prototypes:
    """With more clusters at these centres, which take the first one's shape."""
    count = len(start.centers)
    start = start.take(np.append(np.arange(count), np.zeros(len(centers), np.int64)))
    start.centers[count:] = centers
    return start
