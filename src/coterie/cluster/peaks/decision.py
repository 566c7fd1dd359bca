"""The decision graph (density against distance to a denser row), and clusters drawn from it."""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.union_find import components
from coterie.neighbors import NeighborIndex, Neighbors


class DecisionGraph(NamedTuple):
    density: Floats
    order: Ints  # rows by falling density
    parent: Ints  # the nearest row that comes earlier in that order; -1 for the first
    delta: Floats  # the distance to it; for the first row, its greatest distance to any


def falling_order(density: Floats) -> Ints:
    return np.argsort(-density, kind="stable")


def decision_graph(
    index: NeighborIndex, neighbors: Neighbors, density: Floats, order: Ints
) -> DecisionGraph:
    """Most rows have a denser row among their known neighbours; the rest need a search."""
    n, points = len(density), index.points
    ranks = np.empty(n, np.int64)
    ranks[order] = np.arange(n)
    parent, delta, lost = np.full(n, -1), np.zeros(n), order[1:]
    for reach in (3, None) if n > 1 else ():  # the first few settle most rows
        denser = ranks[neighbors.rows[lost, :reach]] < ranks[lost, None]
        settled = denser.any(axis=1)
        found, slots, lost = lost[settled], denser[settled].argmax(axis=1), lost[~settled]
        parent[found], delta[found] = (
            neighbors.rows[found, slots],
            neighbors.distances[found, slots],
        )
    if len(lost):
        distances, rows = index.nearest(1, points.take(lost), ranks, ranks[lost])
        parent[lost], delta[lost] = rows[:, 0], distances[:, 0]
    delta[order[0]] = points.take(order[:1]).distances(points).max()
    return DecisionGraph(density, order, parent, delta)


def by_prominence(graph: DecisionGraph) -> Ints:
    """Rows by falling density times delta, the densest first."""
    rest = graph.order[1:]
    product = graph.density[rest] * graph.delta[rest]
    return np.append(graph.order[0], rest[np.lexsort((-graph.delta[rest], -product))])


def follow_parents(graph: DecisionGraph, index: NeighborIndex, centers: Ints) -> Ints:
    """Each row takes its parent's cluster, up to a centre."""
    parent, top = graph.parent.copy(), graph.order[:1]
    if top[0] not in centers:
        parent[top] = centers[index.points.take(top).distances(index.points.take(centers)).argmin()]
    parent[centers] = centers
    return _trees(parent)


def split_further(graph: DecisionGraph, labels: Ints, k: int) -> Ints:
    """Make k clusters out of fewer, by adding the most prominent rows as centres."""
    centers = densest_rows(graph, labels)
    rows = by_prominence(graph)
    added = rows[~np.isin(rows, centers)][: k - len(centers)]
    parent = np.where(labels[graph.parent] == labels, graph.parent, centers[labels])
    parent[centers], parent[added] = centers, added
    return _trees(parent)


def _trees(parent: Ints) -> Ints:
    return components(len(parent), np.stack([np.arange(len(parent)), parent], axis=1))


def densest_rows(graph: DecisionGraph, labels: Ints) -> Ints:
    """The densest row of each cluster."""
    ranks = np.full(labels.max() + 1, len(labels))
    np.minimum.at(ranks, labels[graph.order], np.arange(len(labels)))
    return graph.order[ranks]
