"""Choose the number of clusters and the preference, on a small summary of the rows."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from coterie.algorithms.affinity.chance import Yardstick
from coterie.algorithms.affinity.costs import Costs
from coterie.algorithms.affinity.medoids import nearest_exemplars
from coterie.algorithms.affinity.selection import Selection
from coterie.algorithms.summary import summarize
from coterie.arrays import Floats, Ints
from coterie.distances.composite import PointSet

PILOT_POINTS, POINTS_PER_CLUSTER = 600, 4
MOST_CLUSTERS = 120
_FINALISTS = 3
_FEWEST_TO_TEST = 30  # fewer rows than this cannot be told from chance
_LEAST_EXCESS = 0.05
# A cluster with this share of the weight means that the others are a few far-off rows.
_BULK = 0.9

NO_ROWS: Ints = np.zeros(0, np.int64)


class Pilot(NamedTuple):
    exemplars: Ints
    price: float  # of one exemplar: the negated preference at which their number is the best buy


class _Ladder(NamedTuple):
    """For each number of exemplars tried, the cheapest set found and its cost."""

    exemplars: dict[int, Ints]
    cost: dict[int, float]

    @classmethod
    def climb(
        cls, points: PointSet, weights: Floats, counts: Iterable[int], start: Ints
    ) -> "_Ladder":
        ladder, selection = cls({}, {}), Selection(Costs(points), weights, 0 * weights, start)
        for count in counts:
            if 1 <= count <= len(points):
                cost = selection.resize(count).polish(keep_count=True).cost
                if cost < ladder.cost.get(count, np.inf):
                    ladder.exemplars[count], ladder.cost[count] = selection.exemplars, cost
        return ladder

    def price(self, k: int) -> float:
        """The middle, on a log scale, of the prices at which k exemplars beat k - 1 and k + 1."""
        cost = self.cost
        high, low = max(cost.get(k - 1, 0) - cost[k], 0), max(cost[k] - cost.get(k + 1, 0), 0)
        return float(np.sqrt(high) * np.sqrt(low) or high / 2 or 2 * low or 1)

    def width(self, k: int, degree: int) -> float:
        """The ratio of the highest price at which k exemplars are best to the lowest."""
        cost = self.cost
        high = min((cost[j] - cost[k]) / (k - j) for j in cost if j < k)
        low = max(((cost[k] - cost[j]) / (j - k) for j in cost if j > k), default=0)
        if high <= 0:
            return 0.0
        # At no cost there is no lowest price. Such a set counts as a twofold range of lengths.
        return high / low if low > 0 else 2.0**degree


def run_pilot(points: PointSet, weights: Floats, n_rows: int, n_clusters: int | None) -> Pilot:
    """Good exemplars among two or more points, which stand for `n_rows` distinct rows."""
    summary = summarize(points, weights, max(PILOT_POINTS, POINTS_PER_CLUSTER * (n_clusters or 0)))
    points, weights, start = points.take(summary.rows), summary.weights, NO_ROWS
    if n_clusters is None:
        # Weights that add up to less than the rows still stand for that many rows.
        start = _natural_exemplars(points, weights * max(1, n_rows / weights.sum()), n_rows)
    k = n_clusters or len(start)
    ladder = _Ladder.climb(points, weights, [k, k + 1, k, k - 1, k], start)
    return Pilot(summary.rows[ladder.exemplars[k]], ladder.price(k))


def _natural_exemplars(points: PointSet, weights: Floats, n_rows: int) -> Ints:
    """The set whose number holds over a wide range of prices, and separates better than chance."""
    # Copies of a row say that it is a cluster only where there is little else to go by.
    evidence = weights.sum() if n_rows < _FEWEST_TO_TEST else n_rows
    top = int(max(2, min(MOST_CLUSTERS, 2 * np.sqrt(evidence), evidence / 2, len(points))))
    counts = [*range(1, top + 3), *range(top + 1, 0, -1)]
    ladder = _Ladder.climb(points, weights, counts, NO_ROWS)
    yardstick = Yardstick(points, weights, n_rows)
    widths = {k: ladder.width(k, yardstick.degree) for k in range(2, top + 1)}
    finalists = sorted((k for k in widths if widths[k] > 1), key=lambda k: -widths[k])[:_FINALISTS]
    if n_rows < _FEWEST_TO_TEST:
        return ladder.exemplars[finalists[0] if finalists else 1]

    merits = {1: 0.0}
    for k in finalists:
        if (excess := yardstick.excess(ladder.exemplars[k])) >= _LEAST_EXCESS:
            merits[k] = np.log(widths[k]) * excess
    return _with_bulk_divided(
        points, weights, n_rows, ladder.exemplars[max(merits, key=merits.__getitem__)]
    )


def _with_bulk_divided(points: PointSet, weights: Floats, n_rows: int, exemplars: Ints) -> Ints:
    """A few far-off rows dwarf all other costs, so the rest is searched again without them."""
    labels, _ = nearest_exemplars(points, exemplars)
    shares = np.bincount(labels, weights) / weights.sum()
    bulk = np.flatnonzero(labels == shares.argmax())
    n_inside = min(round(n_rows * shares.max()), n_rows - len(points) + len(bulk))
    if len(exemplars) == 1 or shares.max() < _BULK or len(bulk) < _FEWEST_TO_TEST:
        return exemplars
    inside = _natural_exemplars(points.take(bulk), weights[bulk], max(n_inside, len(bulk)))
    return np.union1d(np.delete(exemplars, shares.argmax()), bulk[inside])
