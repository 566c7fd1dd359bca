"""Fit many clusters, merge the cheapest pair, fit again, and so on down."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from coterie.cluster.prototypes.moments import Moments
from coterie.core.arrays import Floats, Ints

Scored = TypeVar("Scored")
MergeCosts = Callable[[Moments, Ints, Ints], Floats]

EVERY_RUNG_BELOW = 24  # above it, a step may merge several pairs


def descend(
    start: Moments,
    fit: Callable[[Moments], Moments],
    merge_costs: MergeCosts,
    score: Callable[[Moments], Scored],
    least: int = 1,
    stride: float = 0.0,
    stop_at: int | None = None,
) -> Iterator[Scored]:
    """Score each level down to `least` clusters. High levels are `stride` of their count apart.

    No stride passes over the level `stop_at`.
    """
    moments = start
    while True:
        moments = fit(moments)
        yield score(moments)
        count = len(moments.sizes)
        if count <= least:
            return
        skipped = int(stride * count) if count > EVERY_RUNG_BELOW else 0
        floor = stop_at if stop_at is not None and least < stop_at < count else least
        moments = _merge_cheapest(moments, merge_costs, min(1 + skipped, count - floor))


def _merge_cheapest(moments: Moments, merge_costs: MergeCosts, merges: int) -> Moments:
    count = len(moments.sizes)
    first, second = (ends.copy() for ends in np.nonzero(~np.tri(count, dtype=bool)))
    costs, limit = np.full((count, count), np.inf), np.inf
    costs[first, second] = merge_costs(moments, first, second)
    places = np.arange(count)  # in `costs`, of the clusters that are left
    for left in reversed(range(merges)):
        i, j = divmod(int(costs.argmin()), count)
        if costs[i, j] > limit:  # a jump: the level before it is the one that matters
            break
        a, b, limit = int(places.searchsorted(i)), int(places.searchsorted(j)), 2 * abs(costs[i, j])
        moments = moments.merged(a, b)
        if left:
            places, costs[j], costs[:, j] = places[places != j], np.inf, np.inf
            others = np.flatnonzero(places != i)
            first, second = np.minimum(others, a), np.maximum(others, a)
            costs[places[first], places[second]] = merge_costs(moments, first, second)
    return moments


def ward_costs(moments: Moments, first: Ints, second: Ints) -> Floats:
    """The squared error that merging each pair would add."""
    steps, sizes = moments.means[first] - moments.means[second], moments.sizes + 1e-290
    return np.einsum("ij,ij->i", steps, steps) / (1 / sizes[first] + 1 / sizes[second])
