"""Communities of a neighbour graph at any resolution.

This is the Louvain method (Blondel and colleagues, 2008) with Reichardt and Bornholdt's resolution.
Nodes move again at each level on the way back down, as in Rotta and Noack's refinement.
"""

from typing import NamedTuple

import numpy as np

from coterie.cluster.assignment import compacted
from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.jit import kernel

_MOST_SWEEPS = 12


class Graph(NamedTuple):
    """Undirected, in compressed rows: node i has the links `starts[i]` to `starts[i + 1]`."""

    starts: Ints
    partners: Ints
    weights: Floats
    volumes: Floats  # of each node: the weight of its links, with those inside it


def neighbor_graph(neighbors: Ints) -> Graph:
    """From each row's nearest others, (n_rows, n_neighbors). Nearer ones weigh more."""
    n, k = neighbors.shape
    rows, fading = np.repeat(np.arange(n), k), np.tile(np.exp(-2 * np.arange(k) / k), n)
    ends, weights = np.append(rows, neighbors), np.tile(fading, 2)
    order, volumes = np.argsort(ends, kind="stable"), _sums(ends, weights)
    starts = np.append(0, np.cumsum(np.bincount(ends)))
    doubled = Graph(starts, np.append(neighbors, rows)[order], weights[order], volumes)
    return _contracted(doubled, np.arange(n))


def communities(graph: Graph, resolution: float, rng: np.random.Generator) -> Ints:
    """A label for each node. A higher resolution gives more, and smaller, communities."""
    n = len(graph.volumes)
    labels: Ints = np.arange(n)
    order, price = rng.permutation(n), resolution / graph.volumes.sum()

    def move() -> bool:
        spare = np.zeros((2, n)), np.empty(n + 1, np.int64), np.ones(n, bool)
        return _move_nodes(graph, order, price, labels, *spare)

    if move():
        labels = compacted(labels)
        labels = communities(_contracted(graph, labels), resolution, rng)[labels]
        move()
    return compacted(labels)


def _sums(labels: Ints, values: Floats) -> Floats:
    return np.bincount(labels, values).astype(np.float64)


def _contracted(graph: Graph, labels: Ints) -> Graph:
    """With a node for each community."""
    count, room = labels.max() + 1, len(graph.partners)
    volumes = _sums(labels, graph.volumes)
    out = Graph(np.zeros(count + 1, np.int64), np.empty(room, np.int64), np.zeros(room), volumes)
    used = _add_links(graph, np.argsort(labels, kind="stable"), labels, np.full(count, -1), out)
    return out._replace(partners=out.partners[:used], weights=out.weights[:used])


@kernel
def _add_links(graph: Graph, by_label: Ints, labels: Ints, slots: Ints, out: Graph) -> int:
    used = 0
    for i in by_label:
        own = labels[i]
        for link in range(graph.starts[i], graph.starts[i + 1]):
            other = labels[graph.partners[link]]
            if other != own:
                if slots[other] < out.starts[own]:
                    slots[other], out.partners[used] = used, other
                    used += 1
                out.weights[slots[other]] += graph.weights[link]
        out.starts[own + 1] = used
    return used


@kernel
def _move_nodes(
    graph: Graph, order: Ints, price: float, labels: Ints, sums: Floats, seen: Ints, waiting: Bools
) -> bool:
    """Move each node to the community that gains most modularity. Says whether any has moved."""
    volumes, pulls, any_moved = sums[0], sums[1], False
    for i in order:
        volumes[labels[i]] += graph.volumes[i]
    for _ in range(_MOST_SWEEPS):
        for i in order:
            if not waiting[i]:
                continue
            own, volume, count, waiting[i] = labels[i], graph.volumes[i], 0, False
            for link in range(graph.starts[i], graph.starts[i + 1]):
                other = labels[graph.partners[link]]
                seen[count] = other
                count += pulls[other] == 0
                pulls[other] += graph.weights[link]
            volumes[own] -= volume
            best, most = own, pulls[own] - price * volume * volumes[own] + 1e-12
            for other in seen[:count]:
                gain = pulls[other] - price * volume * volumes[other]
                if gain > most:
                    best, most = other, gain
                pulls[other] = 0
            volumes[best] += volume
            if best != own:
                labels[i], any_moved = best, True
                for link in range(graph.starts[i], graph.starts[i + 1]):
                    waiting[graph.partners[link]] |= labels[graph.partners[link]] != best
    return any_moved
