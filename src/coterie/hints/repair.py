"""Relabel hinted rows, as cheaply as can be found, so that their hints hold."""

import numpy as np

from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.jit import kernel
from coterie.hints.colouring import exact_colouring
from coterie.hints.pairs import HINT_DOUBT, Hints, Links

DOUBTFUL_PRICE = float(np.log((1 - HINT_DOUBT) / HINT_DOUBT))
_ROUNDS = 400
_FIRST_RISE, _GROWTH, _GROWING_ROUNDS = 0.25, 1.25, 60  # of the price of a clash that persists
_FIRM = 1e12  # a price that no memberships outweigh


def keep_hints(hints: Hints, memberships: Floats, may_add: bool) -> Ints:
    """Labels for `hints.rows`, given their memberships.

    Trusted hints are all kept if the clusters suffice. If they do not, labels beyond the last
    cluster appear, or, unless `may_add`, some cannot-links are given up.
    """
    costs = -np.log(memberships + 1e-9)
    if not hints.trusted:
        prices = np.where(hints.together, -DOUBTFUL_PRICE, DOUBTFUL_PRICE)
        return _settled(costs, hints.ends, prices, costs.argmin(axis=1))
    groups = hints.groups
    costs = np.stack([np.bincount(groups, column) for column in costs.T], axis=1)
    ends = np.sort(groups[hints.ends[~hints.together]], axis=1)
    keys, counts = np.unique(ends[:, 0] * len(costs) + ends[:, 1], return_counts=True)
    ends = np.stack(np.divmod(keys, len(costs)), axis=1)
    labels = _colour(costs, ends, counts)
    while may_add and (clashes := _clashes(labels, ends)).any():
        # Rows that all clash with each other need that many clusters, so add those at once.
        added = max(1, _clique_size(ends) - costs.shape[1], int(np.sqrt(clashes.sum())) // 32)
        costs = np.hstack([costs, np.repeat(costs.max(axis=1, keepdims=True) + 1, added, axis=1)])
        labels = _colour(costs, ends, counts)
    return labels[groups]


def fill_empty_clusters(
    hints: Hints, placed: tuple[Ints, Floats, Ints], ranks: Ints, count: int
) -> None:
    """Where hints have emptied a cluster that was asked for, move the least sure rows into it.

    `placed` has each row's label, confidence and runner-up, and changes in place.
    """
    labels, confidence, runner_up = placed
    empty = np.flatnonzero(np.bincount(labels, minlength=count) == 0)
    if not len(empty):
        return
    hints.check_room(len(labels), count)
    units = np.arange(len(labels))
    if hints.trusted:
        units[hints.rows] = len(labels) + hints.groups
    places = np.full(len(labels), -1)
    places[hints.rows] = np.arange(len(hints.rows))
    doubters = np.lexsort((places, ranks, confidence))
    leaders = doubters[np.sort(np.unique(units[doubters], return_index=True)[1])]
    for cluster in empty:
        can_leave = np.bincount(labels[leaders])[labels[leaders]] > 1
        moving = units == units[leaders[can_leave.argmax()]]
        runner_up[moving], labels[moving] = labels[moving], cluster


def _clashes(labels: Ints, ends: Ints) -> Bools:
    return labels[ends[:, 0]] == labels[ends[:, 1]]


def _colour(costs: Floats, ends: Ints, counts: Ints) -> Ints:
    """A cheap label for each vertex, different at the two ends of each edge if possible."""
    labels, links = costs.argmin(axis=1), Links.of(len(costs), ends)
    prices = np.zeros(len(ends))
    best, fewest = labels.copy(), np.inf
    may_succeed = _clique_size(ends) <= costs.shape[1]
    # Raise the price of each clash until one of its ends gives way. The cheapest moves go first.
    for round_ in range(_ROUNDS if may_succeed else _ROUNDS // 10):
        clashes = _clashes(labels, ends)
        if (broken := counts[clashes].sum()) < fewest:
            best, fewest = labels.copy(), broken
        if not broken:
            break
        prices[clashes] += _FIRST_RISE * _GROWTH ** min(round_, _GROWING_ROUNDS)
        unsettled = np.zeros(len(costs), bool)
        unsettled[ends[clashes]] = True
        _settle(costs, links, prices, labels, unsettled, np.empty(costs.shape[1]))
    if fewest and may_succeed:
        best = exact_colouring(costs, ends, best)
    return _settled(costs, ends, _FIRM * counts, best)


def _clique_size(ends: Ints) -> int:
    """The size of one clique, found greedily: a lower bound on the labels needed."""
    size = 1
    while len(ends):
        hub = np.bincount(ends.ravel()).argmax()
        partners = np.zeros(ends.max() + 1, bool)
        partners[ends[(ends == hub).any(axis=1)]] = True
        partners[hub] = False
        ends, size = ends[partners[ends].all(axis=1)], size + 1
    return size


def _settled(costs: Floats, ends: Ints, prices: Floats, labels: Ints) -> Ints:
    links, unsettled = Links.of(len(costs), ends), np.ones(len(costs), bool)
    _settle(costs, links, prices, labels, unsettled, np.empty(costs.shape[1]))
    return labels


@kernel
def _settle(
    costs: Floats, links: Links, prices: Floats, labels: Ints, unsettled: Bools, totals: Floats
) -> None:
    """Move vertices to their cheapest labels until none moves. Sharing a label costs the price."""
    moved = True
    while moved:
        moved = False
        for vertex in range(len(costs)):
            if not unsettled[vertex]:
                continue
            unsettled[vertex] = False
            first, last = links.starts[vertex], links.starts[vertex + 1]
            for label in range(len(totals)):
                totals[label] = costs[vertex, label]
            for link in range(first, last):
                totals[labels[links.partners[link]]] += prices[links.pairs[link]]
            best = labels[vertex]
            for label in range(len(totals)):
                if totals[label] < totals[best] - 1e-9 * (1 + abs(totals[best])):
                    best = label
            if best != labels[vertex]:
                labels[vertex], moved = best, True
                for link in range(first, last):
                    unsettled[links.partners[link]] = True
