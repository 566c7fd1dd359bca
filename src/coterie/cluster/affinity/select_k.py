"""Choose the number of clusters and the preference, on a small summary of the rows.

Each number of exemplars is the best buy over some range of prices. A natural number holds over a
wide range, and its clusters separate better than they would by chance.

The comparison with reference clouds is close to the gap statistic (Tibshirani, Walther and Hastie,
JRSS B 63, 2001).
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from coterie.cluster.affinity.cost_path import CostPath
from coterie.cluster.affinity.medoids import nearest_exemplars
from coterie.cluster.affinity.reference import ReferenceDistribution
from coterie.cluster.affinity.selection import NO_ROWS
from coterie.cluster.pilot import Pilot
from coterie.cluster.sampling.coreset import summarize
from coterie.core.arrays import Floats, Ints
from coterie.distances.composite import PointSet

POINTS_PER_CLUSTER = 4
_POINTS, _MOST_CLUSTERS = 600, 120  # of the full search
_FINE_POINTS = 2000  # of the quick search for more clusters than that
_FINALISTS = 3
_FEWEST_TO_TEST = 30  # fewer rows than this cannot be told from chance
_CLEAR_WIDTH = 2.0  # in lengths: a number that holds over this range of scales is convincing
_SAME_SILHOUETTE = 0.01
_BULK = 0.9  # a cluster with this share of the weight means that the others are far-off rows


class SelectedK(NamedTuple):
    exemplars: Ints
    price: float  # of one exemplar: the negated preference at which their number is the best buy


class _Choice(NamedTuple):
    exemplars: Ints
    # If it is not convincing: how many clusters were tried, and the width that would convince.
    doubt: tuple[int, float] | None = None


def select_k(
    points: PointSet,
    weights: Floats,
    n_rows: int,
    n_clusters: int | None,
    pilot: Pilot | None,
) -> SelectedK:
    """Good exemplars among two or more points, which stand for `n_rows` distinct rows."""
    summary = summarize(points, weights, max(_POINTS, POINTS_PER_CLUSTER * (n_clusters or 0)))
    start = NO_ROWS
    if n_clusters is None:
        # Weights that add up to less than the rows still stand for that many rows.
        scale = max(1, n_rows / weights.sum())
        start, doubt = _choose(points.take(summary.rows), scale * summary.weights, n_rows)
        if doubt is not None:
            fine = summarize(points, weights, _FINE_POINTS)
            many = _many_small_clusters(
                points.take(fine.rows), scale * fine.weights, n_rows, *doubt
            )
            if len(many):
                summary, start, doubt = fine, many, None
        convinces = doubt is None and len(start) * POINTS_PER_CLUSTER <= n_rows
        if pilot is not None and pilot.groups is not None:
            # Its small clusters save too little to earn an exemplar here, and get theirs later.
            count = len(np.unique(pilot.groups[pilot.minor_groups < 0]))
            if pilot.is_one_curve or not (convinces and len(start) >= count):
                return select_k(points, weights, n_rows, count, None)
    k = n_clusters or len(start)
    around = [k, k + 1, k, k - 1, k]
    path = CostPath.trace(points.take(summary.rows), summary.weights, around, start)
    return SelectedK(summary.rows[path.exemplars[k]], path.price(k))


def _choose(points: PointSet, weights: Floats, n_rows: int) -> _Choice:
    # Copies of a row say that it is a cluster only where there is little else to go by.
    evidence = weights.sum() if n_rows < _FEWEST_TO_TEST else n_rows
    top = int(max(2, min(_MOST_CLUSTERS, 2 * np.sqrt(evidence), evidence / 2, len(points))))
    path = CostPath.trace(points, weights, [*range(1, top + 3), *range(top + 1, 0, -1)])
    reference = ReferenceDistribution(points, weights, n_rows)
    clear = _CLEAR_WIDTH**reference.degree
    widths = path.widths(range(2, top + 1), at_no_cost=clear)
    finalists = list(widths)[:_FINALISTS]
    if n_rows < _FEWEST_TO_TEST:
        return _Choice(path.exemplars[finalists[0] if finalists else 1])

    k = _best_finalist({k: widths[k] for k in finalists}, path, reference, clear)
    exemplars = path.exemplars[k]
    labels, _ = nearest_exemplars(points, exemplars)
    shares = np.bincount(labels, weights) / weights.sum()
    bulk = np.flatnonzero(labels == shares.argmax())
    if k == 1 or shares.max() < _BULK or len(bulk) < _FEWEST_TO_TEST:
        return _Choice(exemplars, None if widths.get(k, 1) >= clear else (top, clear))

    # A few far-off rows dwarf all other costs, so the rest is searched again without them.
    n_inside = min(round(n_rows * shares.max()), n_rows - len(points) + len(bulk))
    inside, doubt = _choose(points.take(bulk), weights[bulk], max(n_inside, len(bulk)))
    return _Choice(np.union1d(np.delete(exemplars, shares.argmax()), bulk[inside]), doubt)


def _best_finalist(
    widths: dict[int, float], path: CostPath, reference: ReferenceDistribution, clear: float
) -> int:
    """The best by width and lead over chance, or 1 if none has a lead."""
    silhouettes = {k: reference.silhouette(path.exemplars[k]) for k in widths}
    lead = cache(lambda k: reference.lead(silhouettes[k], k))
    best, most = 1, 0.0
    for k, width in widths.items():
        # A lead is slow to find, and is at most the silhouette.
        if np.log(width) * silhouettes[k] > most and np.log(width) * lead(k) > most:
            best, most = k, np.log(width) * lead(k)
    if best == 1:
        return 1
    # More clusters that convince, and separate as well, have set small far-off ones apart.
    needed = silhouettes[best] - _SAME_SILHOUETTE
    finer = [k for k in widths if k > best and widths[k] >= clear and silhouettes[k] >= needed]
    return max(filter(lead, finer), default=best)


def _many_small_clusters(
    points: PointSet, weights: Floats, n_rows: int, tried: int, clear: float
) -> Ints:
    """A convincing set of more than `tried` exemplars, if dropping them one by one meets any."""
    most = len(points) // 3  # fewer points to a cluster may lie close together by chance
    if most <= tried:
        return NO_ROWS
    counts = range(most + 2, tried - 2, -1)
    path = CostPath.trace(points, weights, counts, np.arange(len(points)), swap=False)
    widths = path.widths(range(tried + 1, most + 1), at_no_cost=clear)
    k = next(iter(widths), 0)
    if not k or widths[k] < clear:
        return NO_ROWS
    reference, exemplars = ReferenceDistribution(points, weights, n_rows), path.exemplars[k]
    return exemplars if reference.lead(reference.silhouette(exemplars), k) else NO_ROWS
