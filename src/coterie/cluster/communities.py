"""Groups of rows that are well linked among themselves in a neighbour graph."""

from collections.abc import Iterator

import numpy as np

from coterie.cluster.assignment import compacted
from coterie.core.arrays import Floats, Ints
from coterie.core.jit import kernel
from coterie.hints.pairs import Links


def link_counts(neighbors: Ints, labels: Ints) -> Floats:
    """Clusters by clusters: the links between them, counted from both ends."""
    counts = np.zeros((labels.max() + 1,) * 2)
    _count(neighbors, labels, counts)
    return counts + counts.T


@kernel
def _count(neighbors: Ints, labels: Ints, counts: Floats) -> None:
    for i in range(len(neighbors)):
        own, inside = labels[i], 0
        for slot in range(neighbors.shape[1]):
            other = labels[np.uint32(neighbors[i, slot])]
            if other == own:
                inside += 1
            else:
                counts[own, other] += 1
        counts[own, own] += inside


def cut_share(neighbors: Ints, labels: Ints) -> float:
    """The share of the links from each row to its `neighbors` that end in another cluster."""
    return _cut_links(np.ascontiguousarray(neighbors), labels) / max(1, neighbors.size)


@kernel
def _cut_links(neighbors: Ints, labels: Ints) -> int:
    count = 0
    for i in range(len(neighbors)):
        for slot in range(neighbors.shape[1]):
            count += labels[i] != labels[np.uint32(neighbors[i, slot])]
    return count


def join_attached(neighbors: Ints, labels: Ints, count: int) -> Ints:
    """Down to `count` groups: the one that sends most of its links to one other joins that one.

    Unlike modularity, this leaves a small group alone if it stands apart.
    """
    links, homes = link_counts(neighbors, labels), np.arange(labels.max() + 1)
    for _ in range(len(homes) - count):
        shares = (links + 1e-9) / (links.sum(axis=1, keepdims=True) + 1)
        is_left = homes == np.arange(len(homes))
        shares[~is_left] = shares[:, ~is_left] = -1
        np.fill_diagonal(shares, -1)
        joined, kept = np.unravel_index(shares.argmax(), shares.shape)
        links[kept] += links[joined]
        links[:, kept] += links[:, joined]
        links[joined] = links[:, joined] = 0
        homes[homes == joined] = kept
    return compacted(homes[labels])


def merge_down(neighbors: Ints, labels: Ints, least: int) -> Iterator[Ints]:
    """From many small groups: let rows change sides, join the best-linked pair, and repeat."""
    n, k = neighbors.shape
    links = Links.of(n, np.stack([np.repeat(np.arange(n), k), neighbors.ravel()], axis=1))
    while True:
        labels = labels.copy()
        _follow_links(links, labels, np.zeros((2, labels.max() + 1)))
        labels = compacted(labels)
        yield labels
        if labels.max() < least:
            return
        counts = link_counts(neighbors, labels)
        volumes = counts.sum(axis=1)
        closeness = np.triu((counts + 0.1) / volumes / volumes[:, None], 1)
        kept, joined = np.unravel_index(closeness.argmax(), closeness.shape)
        labels = compacted(np.where(labels == joined, kept, labels))


@kernel
def _follow_links(links: Links, labels: Ints, space: Floats) -> None:
    """Move each row to the group that most of its links reach, beyond what chance would give."""
    volumes, votes = space[0], space[1]
    for i in range(len(labels)):
        volumes[labels[i]] += links.starts[i + 1] - links.starts[i]
    for _ in range(8):
        moved = 0
        for i in range(len(labels)):
            partners, own = links.partners[links.starts[i] : links.starts[i + 1]], labels[i]
            foreign = 0
            for j in partners:
                foreign += labels[np.uint32(j)] != own
            if not foreign:
                continue
            for j in partners:
                votes[labels[j]] += 1
            degree = len(partners)
            volumes[own] -= degree
            best, most = own, votes[own] - degree * volumes[own] / len(links.partners)
            for j in partners:
                gain = votes[labels[j]] - degree * volumes[labels[j]] / len(links.partners)
                if gain > most:
                    best, most = labels[j], gain
            for j in partners:
                votes[labels[j]] = 0
            volumes[best] += degree
            labels[i], moved = best, moved + (best != own)
        if not moved:
            break
