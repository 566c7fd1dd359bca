"""The compiled loops behind `Selection`. A tile of costs is candidates by rows.

These are PAM's build and swap steps, with the shared sums of FastPAM (Schubert and Rousseeuw,
Information Systems 101, 2021).
"""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.jit import kernel


class SwapLinks(NamedTuple):
    """Each row's nearest two exemplars. While there is only one, the second is -1, at inf."""

    first: Ints
    second: Ints
    first_cost: Floats
    second_cost: Floats


class Offers(NamedTuple):
    """What each candidate would save if added, or if swapped for the exemplar that suits best."""

    add_savings: Floats
    swap_savings: Floats
    replaced: Ints


@kernel
def link(tile: Floats, exemplars: Ints, rows: Ints, links: SwapLinks) -> None:
    """Let these rows move their links to these exemplars."""
    first, second, first_cost, second_cost = links
    for e in range(len(exemplars)):
        for position in range(len(rows)):
            i, cost = np.uint64(rows[position]), tile[e, position]
            if cost < first_cost[i]:
                second[i], second_cost[i] = first[i], first_cost[i]
                first[i], first_cost[i] = exemplars[e], cost
            elif cost < second_cost[i]:
                second[i], second_cost[i] = exemplars[e], cost


@kernel
def weigh(
    tile: Floats,
    positions: Ints,
    candidates: Ints,
    weights: Floats,
    prices: Floats,
    exemplars: Ints,
    chosen: Bools,
    links: SwapLinks,
    offers: Offers,
) -> None:
    """One pass over the rows prices a candidate against every exemplar at once."""
    first, _, first_cost, second_cost = links
    # With no second exemplar, every row's detour goes to the candidate, and is counted there.
    fallback = second_cost if len(exemplars) > 1 else first_cost
    losses, losses_with = np.zeros(len(weights)), np.empty(len(weights))
    for i in range(len(weights)):
        losses[first[i]] += weights[i] * (fallback[i] - first_cost[i])
    for c in range(len(candidates)):
        for exemplar in exemplars:
            losses_with[exemplar] = losses[exemplar] - prices[exemplar]
        saving, position = -prices[candidates[c]], np.uint64(positions[c])
        for i in range(len(weights)):
            cost = tile[position, i]
            if cost < second_cost[i]:
                saving += weights[i] * max(first_cost[i] - cost, 0.0)
                detour = max(cost, first_cost[i]) - fallback[i]
                losses_with[np.uint64(first[i])] += weights[i] * detour
        replaced = exemplars[0]
        for exemplar in exemplars:
            if losses_with[exemplar] < losses_with[replaced]:
                replaced = exemplar
        if chosen[candidates[c]]:
            saving = -np.inf
        offers.add_savings[c], offers.swap_savings[c] = saving, saving - losses_with[replaced]
        offers.replaced[c] = replaced


@kernel
def best_of_each(clusters: Ints, savings: Floats, n_rows: int) -> Ints:
    """The position of the first largest saving in each cluster, by rising cluster."""
    best = np.full(n_rows, -1)
    for c in range(len(clusters)):
        if best[clusters[c]] < 0 or savings[c] > savings[best[clusters[c]]]:
            best[clusters[c]] = c
    return best[best >= 0]


@kernel
def saved_and_lost(
    costs: Floats, leaving: int, weights: Floats, links: SwapLinks
) -> tuple[float, float]:
    """What a newcomer saves some rows and loses others, in two sums in which nothing cancels."""
    first, _, first_cost, second_cost = links
    saved = lost = 0.0
    for i in range(len(costs)):
        after = min(costs[i], second_cost[i] if first[i] == leaving else first_cost[i])
        saved += weights[i] * max(first_cost[i] - after, 0.0)
        lost += weights[i] * max(after - first_cost[i], 0.0)
    return saved, lost
