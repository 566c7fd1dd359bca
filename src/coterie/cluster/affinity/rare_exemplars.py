"""Find the small, distinct clusters that were left without an exemplar.

In many columns a summary scatters such a cluster over other clusters' cells, and an exemplar for
it saves no more than one that splits a large cluster, so no price sets it apart. What does is its
margin: its rows much prefer one of their own to their exemplar, and hardly any row is undecided.
Unlike `rare_clusters`, this needs only distances, so it serves matrices and functions too.
"""

from collections.abc import Iterator

import numpy as np

from coterie.cluster.affinity.medoids import nearest_exemplars
from coterie.cluster.affinity.reference import degree_of
from coterie.cluster.sampling.rare_clusters import LEAST_ROWS
from coterie.core.arrays import Bools, Floats, Ints
from coterie.distances.composite import PointSet, map_tiles

_FEWEST_ROWS = 200  # below this, a cluster of `LEAST_ROWS` is large enough for `select_k`
_SEEDS, _WITNESSES, _MOST_TRIED = 256, 2048, 64
_MARGIN = 1.2  # in lengths: a row is undecided between two exemplars within this ratio
_REACH = 1.25  # in radii of the cluster: rows farther off, such as outliers, have no say
_MOST_UNDECIDED = 0.1  # for each decided row
_TAIL = 2.0  # past their ninth decile, ratios run on this many times its gap from their median
_BEYOND, _MOST_AS_FAR = 1.3, 0.1  # it lies this many times as far out as all but this share


def rare_exemplars(points: PointSet, weights: Floats, exemplars: Ints) -> Ints:
    """One row of each distinct cluster that holds none of these exemplars."""
    added: list[int] = []
    if len(points) >= _FEWEST_ROWS:
        labels, distances = nearest_exemplars(points, exemplars)
        usual = np.bincount(labels, distances) / np.bincount(labels)
        misfits = distances / np.where(usual > 0, usual, 1)[labels]
        # Once some are served, the rest stand out more.
        while more := list(_serve(points, weights, labels, distances, misfits)):
            added += more
    return np.array(added, np.int64)


def _serve(
    points: PointSet, weights: Floats, labels: Ints, distances: Floats, misfits: Floats
) -> Iterator[int]:
    """Try some badly served rows as exemplars. Yield those that pass, and clear their `misfits`."""
    seeds, witnesses = _worst_served(misfits)
    degree = degree_of(points.take(seeds))
    tile = points.take(witnesses).distances(points.take(seeds))
    decided, hopeful = _verdicts(tile, distances[witnesses, None], degree)
    for _ in range(_MOST_TRIED):
        hopeful &= misfits[seeds] > 0
        if not hopeful.any():
            break
        best = (decided.sum(axis=0) * hopeful).argmax()
        hopeful &= ~decided[decided[:, best]].any(axis=0)  # the other seeds of that cluster
        # The witnesses are only a sample, so all rows are asked again.
        seed = points.take(seeds[[best]])
        offered = np.concatenate(map_tiles(lambda _, column: column[:, 0], points, seed))
        offered[seeds[best]] = 0
        members, is_distinct = _verdicts(offered, distances, degree)
        if (
            is_distinct
            and _has_an_edge((offered[members] / distances[members]) ** (1 / degree))
            and _lies_beyond(members, labels, distances, weights, _BEYOND**degree)
        ):
            misfits[members] = 0
            yield seeds[best]


def _worst_served(misfits: Floats) -> tuple[Ints, Ints]:
    """A few rows and many, both ever denser among those that are far out for their cluster."""
    order = np.argsort(misfits)[::-1]
    seeds, witnesses = (
        order[np.unique(np.geomspace(1, len(order), count).astype(np.int64)) - 1]
        for count in (_SEEDS, _WITNESSES)
    )
    return seeds, witnesses


def _verdicts(offered: Floats, distances: Floats, degree: int) -> tuple[Bools, Bools]:
    """The rows that clearly prefer each offer, and whether they make a distinct cluster."""
    margin = _MARGIN**degree
    decided = margin * offered < distances
    reach = _REACH**degree * (offered * decided).max(axis=0)
    undecided = ~decided & (offered <= np.minimum(margin * distances, reach))
    size = decided.sum(axis=0)
    return decided, (size >= LEAST_ROWS) & (undecided.sum(axis=0) <= _MOST_UNDECIDED * size)


def _has_an_edge(ratios: Floats) -> bool:
    """A patch of scattered rows thins out all the way to a tie, and may end early by chance."""
    middle, high = np.quantile(ratios, [0.5, 0.9])
    return bool(high + _TAIL * (high - middle) < 1)


def _lies_beyond(
    members: Bools, labels: Ints, distances: Floats, weights: Floats, factor: float
) -> bool:
    """One of many knots within a cluster is distinct too, but `select_k` chose to keep it there."""
    others = (labels == np.bincount(labels[members]).argmax()) & ~members
    as_far = others & (factor * distances > np.median(distances[members]))
    return bool(weights[as_far].sum() <= _MOST_AS_FAR * weights[others].sum())
