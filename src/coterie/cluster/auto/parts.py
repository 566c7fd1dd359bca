"""The pieces into which the candidates cut the clusters of a grouping."""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.jit import kernel


class Parts(NamedTuple):
    """Part p is the rows of cluster `home[p]` that candidate `source[p]` labels `piece[p]`."""

    source: Ints
    piece: Ints
    home: Ints
    size: Floats
    links: Floats  # parts by clusters: links from the part to rows outside it


def find_parts(panel: Ints, labels: Ints, neighbors: Ints, count: int) -> Parts:
    """Each distinct part once, credited to the first candidate (row of `panel`) that has it."""
    room = int(np.minimum((panel.max(axis=1) + 1.0) * count, len(labels)).sum())
    names, sizes, marks = np.empty((room, 3), np.int64), np.zeros(room), np.zeros(room, np.int64)
    keys = np.random.default_rng(0).integers(1 << 50, size=len(labels))
    slots = np.full((panel.max() + 1, count), -1)
    found = _list_parts(panel, labels, keys, slots, names, sizes, marks)
    kept = np.sort(np.unique(marks[:found], return_index=True)[1])
    source, piece, home = names[kept].T.copy()
    parts = Parts(source, piece, home, sizes[kept], np.zeros((len(kept), count)))
    slots.fill(-1)
    _count_links(panel, labels, neighbors, slots, parts)
    return parts


@kernel
def _list_parts(
    panel: Ints, labels: Ints, keys: Ints, slots: Ints, names: Ints, sizes: Floats, marks: Ints
) -> int:
    """A part's mark is the sum of its rows' random keys, so equal parts have equal marks."""
    found = 0
    for source in range(len(panel)):
        first = found
        for i in range(len(labels)):
            piece, home = panel[source, i], labels[i]
            if slots[piece, home] < first:
                slots[piece, home] = found
                names[found, 0], names[found, 1], names[found, 2] = source, piece, home
                found += 1
            sizes[slots[piece, home]] += 1
            marks[slots[piece, home]] += keys[i]
    return found


@kernel
def _count_links(panel: Ints, labels: Ints, neighbors: Ints, slots: Ints, parts: Parts) -> None:
    first = 0
    while first < len(parts.source):
        last, pieces = first, panel[parts.source[first]]
        while last < len(parts.source) and parts.source[last] == parts.source[first]:
            slots[parts.piece[last], parts.home[last]] = last
            last += 1
        for i in range(len(labels)):
            own = slots[pieces[i], labels[i]]
            for j in neighbors[i]:
                if pieces[j] != pieces[i] or labels[j] != labels[i]:
                    if own >= first:
                        parts.links[own, labels[j]] += 1
                    if slots[pieces[j], labels[j]] >= first:
                        parts.links[slots[pieces[j], labels[j]], labels[i]] += 1
        first = last
