"""Move each exemplar to the member that serves its cluster best."""

from collections.abc import Callable

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.distances import Coordinates
from coterie.distances.composite import TILE_CELLS, PointSet, map_tiles
from coterie.parallel import map_tasks

_MOST_STEPS = 10
_SETTLED = 1e-4  # a step that lowers the cost by a smaller share is the last
_MOST_TRIED_IN_FULL, _NEAR_MEAN = 64, 8

Candidates = Callable[[Ints, int], Ints]


def nearest_exemplars(points: PointSet, exemplars: Ints) -> tuple[Ints, Floats]:
    """Each row's position in `exemplars`, and its distance. An exemplar is its own."""

    def nearest(_: slice, tile: Floats) -> tuple[Ints, Floats]:
        best = tile.argmin(axis=1)
        return best, tile[np.arange(len(tile)), best]

    parts = map_tiles(nearest, points, points.take(exemplars))
    labels, distances = map(np.concatenate, zip(*parts, strict=True))
    labels[exemplars], distances[exemplars] = np.arange(len(exemplars)), 0
    return labels, distances


def medoid_step(points: PointSet, weights: Floats, prices: Floats, exemplars: Ints) -> Ints:
    """One exact step, which tries every member of each cluster."""
    labels, _ = nearest_exemplars(points, exemplars)
    return _best_members(points, weights, prices, exemplars, labels, lambda members, _: members)


def settle_on_all_rows(points: PointSet, weights: Floats, prices: Floats, exemplars: Ints) -> Ints:
    """Alternate assignment and medoid steps that try a few members each, in linear time."""

    def shortlist(members: Ints, exemplar: int) -> Ints:
        if len(members) <= _MOST_TRIED_IN_FULL:
            return members
        cluster = points.take(members)
        by_distance = np.argsort(cluster.distances(points.take(np.array([exemplar])))[:, 0])
        # Members at every scale of distance let an exemplar take long steps as well as short.
        tried = [
            by_distance[1 << np.arange(int(np.log2(len(members))))],
            [prices[members].argmin()],
        ]
        if isinstance(cluster, Coordinates):
            gaps = cluster.rows - np.average(cluster.rows, axis=0, weights=weights[members])
            tried.append(
                np.argpartition(np.einsum("ij,ij->i", gaps, gaps), _NEAR_MEAN)[:_NEAR_MEAN]
            )
        return np.union1d(members[np.concatenate(tried)], [exemplar])

    cost = np.inf
    for _ in range(_MOST_STEPS):
        labels, distances = nearest_exemplars(points, exemplars)
        before, cost = cost, (weights * distances).sum()
        if abs(before - cost) <= _SETTLED * cost:
            break
        exemplars = _best_members(points, weights, prices, exemplars, labels, shortlist)
    return exemplars


def _best_members(
    points: PointSet,
    weights: Floats,
    prices: Floats,
    exemplars: Ints,
    labels: Ints,
    candidates_of: Candidates,
) -> Ints:
    # NumPy sorts integers of up to 16 bits in linear time.
    order = np.argsort(labels.astype(np.min_scalar_type(len(exemplars))), kind="stable")
    edges = np.concatenate([[0], np.bincount(labels).cumsum()])

    def best_member(cluster: int) -> int:
        members = order[edges[cluster] : edges[cluster + 1]]
        candidates = candidates_of(members, exemplars[cluster])
        serving, totals = points.take(candidates), prices[candidates]
        step = max(32, TILE_CELLS // len(candidates))
        for start in range(0, len(members), step):
            some = members[start : start + step]
            totals += weights[some] @ points.take(some).distances(serving)
        return candidates[totals.argmin()]

    clusters = range(len(exemplars))
    # Threads would only wait for each other's Python on clusters that fit in one tile.
    if len(points) ** 2 <= TILE_CELLS * len(exemplars) ** 2:
        return np.sort([best_member(cluster) for cluster in clusters])
    return np.sort(map_tasks(best_member, clusters))
