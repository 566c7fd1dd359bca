"""Choose the fuzzifier, the number of clusters and their starting centres."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coterie.cluster.assignment import cluster_means, compacted
from coterie.cluster.fuzzy.distance import Euclidean, Mahalanobis
from coterie.cluster.fuzzy.loop import Recipe, iterate
from coterie.cluster.prototypes.merge_path import descend, ward_costs
from coterie.cluster.prototypes.mixture import gaussians_from, moments_of
from coterie.cluster.prototypes.moments import Moments, Prototypes
from coterie.cluster.prototypes.ridges import (
    COPY_NEIGHBORS,
    SPIKE,
    rounding_variances,
    without_spikes,
)
from coterie.cluster.prototypes.rules import NEAREST, POSTERIOR, Rule
from coterie.cluster.prototypes.seeding import spread_out
from coterie.cluster.prototypes.sweep import Tiles, sweep
from coterie.cluster.prototypes.transform import principal_axes
from coterie.cluster.structure.dependence import t_log_likelihood
from coterie.cluster.structure.existence import MISFIT
from coterie.core.arrays import Floats, Ints
from coterie.core.lazy import lazy
from coterie.distances import as_points
from coterie.hints import HINT_DOUBT, Hints
from coterie.neighbors import NeighborIndex
from coterie.parallel import map_tasks

AXES = 12  # the merge path sees this many principal axes
SPIKY_AXES = 3  # in so few, one row's copies would make the merge path slice everything else
FIRST_TOP, HIGHEST_TOP = 30, 240
DATA_WEIGHT = 15.0  # the data count as this many rows against the hints, since no model fits them
CROWDED = 0.7  # of the top: a winner this large suggests that the merge path started too low
STRIDE, PATH_TOL = 0.03, 3e-3
HIGHEST_POWER = 20  # of p, in `fuzzifier`


def fuzzifier(rows: Floats, weights: Floats, mahalanobis: bool) -> float:
    """The largest m = 1 + 1/p, for a whole p, at which centres do not fall together.

    A mean draws the centres in unless p > 1/L - 2, where L is the largest share of the variance
    of the directions from it. Local means, and whitened directions, get half that margin:
    centres that start apart need less, and a higher p would leave little fuzziness.
    """
    grand = 1 / _leading_share(rows - np.average(rows, axis=0, weights=weights), weights)
    if mahalanobis:
        local = float(len(principal_axes(rows, weights, 2 * (HIGHEST_POWER + 1))[1]))
    else:
        seeds = spread_out(rows, weights, min(8, 1 + len(rows) // 16), np.random.default_rng(0))
        labels = compacted(Tiles(rows).nearest(Prototypes.round(seeds)))
        local = 1 / _leading_share(rows - cluster_means(rows, labels, weights)[labels], weights)
    return 1 + 1 / float(np.clip(np.ceil(max(grand - 2, local / 2 - 1)), 1, HIGHEST_POWER))


def crisper(m: float) -> float:
    """A fuzzifier with twice the margin, for groups that lie closer than the rows' spread shows."""
    return 1 + 1 / min(2 * round(1 / (m - 1)) + 2, HIGHEST_POWER)


def _leading_share(gaps: Floats, weights: Floats) -> float:
    directions = gaps / np.linalg.norm(gaps, axis=1).clip(1e-150)[:, None]
    variances = np.linalg.eigvalsh((directions.T * weights) @ directions)
    return float(variances[-1] / variances.sum()) if variances[-1] > 0 else 1.0


class ScoredPartition(NamedTuple):
    labels: Ints  # of the sampled rows
    icl: float  # for each row
    score: float

    @property
    def n_clusters(self) -> int:
        return int(self.labels.max()) + 1


@dataclass
class Chooser:
    """Merge paths over a sample, whose weights have a mean of 1."""

    rows: Floats
    weights: Floats
    hinted_rows: Floats
    hints: Hints
    rng: np.random.Generator

    def __post_init__(self) -> None:
        axes, deviations = principal_axes(self.rows, self.weights, AXES)
        self._sizes = self.weights
        if len(axes) <= SPIKY_AXES and self.weights.max() > SPIKE * self.weights.min():
            index = NeighborIndex(as_points(self.rows))
            neighbors = index.nearest(min(COPY_NEIGHBORS, len(self.rows) - 1)).rows
            votes = without_spikes(self.weights, neighbors)
            self.weights = votes / votes.mean()
        self._projected, self._hinted = self.rows @ axes.T, Tiles(self.hinted_rows @ axes.T)
        self._ridge = axes**2 @ rounding_variances(self.rows) + 1e-6 * deviations**2 + 1e-100

    @lazy
    def _tiles(self) -> Tiles:
        return Tiles(self._projected, self.weights)

    def any_count(self, most: int | None, min_size: float) -> list[ScoredPartition]:
        """Partitions, best first. The path starts higher for as long as its top is what wins."""
        ceiling = min(most or HIGHEST_TOP, len(self.rows), max(2, len(self.rows) // 8))
        top = min(FIRST_TOP, ceiling)
        levels: list[ScoredPartition] = []
        while True:
            for level in self._judge_all(self._merge_path(top, top // 3 if levels else 1)):
                if (
                    level.n_clusters == 1
                    or np.bincount(level.labels, self._sizes).min() >= min_size
                ):
                    levels.append(level)
            levels.sort(key=lambda level: -level.score)
            if levels[0].n_clusters < CROWDED * top or top == ceiling:
                return levels
            top = min(2 * top, ceiling)

    def exactly(self, k: int, tries: int) -> ScoredPartition:
        """Merging down from too many centres mends the faults of any one seeding."""
        top = min(k + 2 + k // 2, len(self.rows))
        levels = self._judge_all([self._merge_path(top, k)[-1] for _ in range(tries)])
        return max(levels, key=lambda level: (level.n_clusters, level.score))

    def beats_one_cloud(self, labels: Ints) -> bool:
        """Whether the partition's ICL clearly passes the likelihood of one heavy-tailed cloud."""
        centred = self._projected - self._projected.mean(axis=0)
        deviations = centred.std(axis=0).clip(1e-150)
        cloud = t_log_likelihood(centred / deviations) / len(labels) - np.log(deviations).sum()
        return bool(self._judge(labels).icl > cloud + MISFIT)

    def hint_score(self, labels: Ints) -> float:
        """The log likelihood of the hints under a partition."""
        level = self._judge(labels)
        return level.score - DATA_WEIGHT * level.icl

    def _merge_path(self, top: int, least: int) -> list[Floats]:
        """The centres of each level."""
        m = fuzzifier(self._projected, self.weights, mahalanobis=False)
        round_ = Recipe(Euclidean(), m, max_iter=20, tol=PATH_TOL)

        def fit(moments: Moments) -> Moments:
            return iterate(self._tiles, round_, Prototypes.round(moments.means)).moments

        seeds = Prototypes.round(spread_out(self._projected, self.weights, top, self.rng))
        start = sweep(self._tiles, seeds, Rule(NEAREST), False)
        return list(descend(start, fit, ward_costs, lambda level: level.means, least, STRIDE))

    def _judge_all(self, starts: list[Floats]) -> list[ScoredPartition]:
        """Two levels for each set of centres: with round clusters, and with shaped ones."""
        m = fuzzifier(self._projected, self.weights, mahalanobis=True)
        shaped = Recipe(Mahalanobis(self._ridge), m, max_iter=15, tol=PATH_TOL)

        def both_distances(centers: Floats) -> list[ScoredPartition]:
            spherical = Prototypes.round(centers)
            found = spherical, iterate(self._tiles, shaped, spherical).prototypes
            return [self._judge(self._tiles.nearest(one)) for one in found]

        return [level for pair in map_tasks(both_distances, starts) for level in pair]

    def _judge(self, labels: Ints) -> ScoredPartition:
        """The best ICL of three mixtures with these members, and that one's fit to the hints."""
        labels = compacted(labels)
        moments = moments_of(self._projected, self.weights, labels)
        family = Mahalanobis(self._ridge)
        (count, d), n = moments.means.shape, len(labels)
        pooled, shape = family.pooled(moments), d * (d + 1) / 2
        models = [
            (np.tile(np.eye(d) * pooled.trace() / d, (count, 1, 1)), 1),
            (np.tile(pooled, (count, 1, 1)), shape),
            (family.covariances(moments) + np.diag(self._ridge), count * shape),
        ]
        icl = -np.inf
        for shapes, free in models:
            gaussians = gaussians_from(moments, shapes)
            fit = -sweep(self._tiles, gaussians, Rule(NEAREST), False).objective / 2
            if (value := (fit - (free + count * (d + 1)) * np.log(n) / 2) / n) > icl:
                icl, best = value, gaussians
        return ScoredPartition(labels, icl, DATA_WEIGHT * icl + self._hint_score(best))

    def _hint_score(self, gaussians: Prototypes) -> float:
        if not len(self.hints):
            return 0.0
        shares = self._hinted.memberships(gaussians, Rule(POSTERIOR))[self.hints.ends.T]
        same = np.einsum("ij,ij->i", *shares)
        agreed = np.where(self.hints.together, same, 1 - same)
        return float(np.log(HINT_DOUBT + (1 - 2 * HINT_DOUBT) * agreed).sum())
