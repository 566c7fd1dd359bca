"""Each local peak's basin, and the passes between basins that touch."""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.jit import kernel
from coterie.neighbors.density import KnnDensity

CLIMB = 4  # a row climbs to one of this many neighbours
LINKS = 16  # basins touch through this many


class Saddles(NamedTuple):
    ends: Ints  # pairs of basins
    saddle: Floats  # the level of the highest link between them
    span: Floats  # the level that the length of the shortest link alone implies

    def take(self, some: Ints) -> "Saddles":
        return Saddles(self.ends[some], self.saddle[some], self.span[some])


def find_basins(knn: KnnDensity, order: Ints) -> Ints:
    """Each row's basin. `order` lists the rows by falling density."""
    basins = np.full(len(order), -1)
    _climb(order, knn.neighbors.rows, min(CLIMB, knn.scale), basins)
    return basins


@kernel
def _climb(order: Ints, neighbors: Ints, reach: int, basins: Ints) -> None:
    count = 0
    for i in order:
        for slot in range(reach):
            if basins[neighbors[i, slot]] >= 0:
                basins[i] = basins[neighbors[i, slot]]
                break
        if basins[i] < 0:
            basins[i] = count
            count += 1


def find_saddles(knn: KnnDensity, basins: Ints) -> Saddles:
    count = basins.max() + 1
    # Along a line, one gap in some 100,000 would by chance be wider than LINKS rows.
    spans = np.log(knn.lengths[:, : LINKS if knn.dimension > 1.05 else None])
    spans *= -knn.dimension
    room = min(spans.size, count * count)
    keys, heights = np.empty(room, np.int64), np.empty((room, 2))
    by_basin, slots, neighbors = np.argsort(basins), np.full(count, -1), knn.neighbors.rows
    found = _best_links(
        by_basin, basins, neighbors, spans, knn.log_density, knn.log_weight, slots, keys, heights
    )
    # Each pair was seen from one side or from both.
    order = np.argsort(keys[:found])
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    ends = np.stack(np.divmod(keys[order[starts]], count), axis=1)
    return Saddles(ends, *(np.maximum.reduceat(column[order], starts) for column in heights.T))


@kernel
def _best_links(
    by_basin: Ints,
    basins: Ints,
    neighbors: Ints,
    spans: Floats,
    log_density: Floats,
    log_weight: Floats,
    slots: Ints,
    keys: Ints,
    heights: Floats,
) -> int:
    found, own, own_start = 0, -1, 0
    for i in by_basin:
        if basins[i] != own:
            own, own_start = basins[i], found
        for link in range(spans.shape[1]):
            j = neighbors[i, link]
            other = basins[j]
            if other == own:
                continue
            if slots[other] < own_start:
                slots[other], keys[found] = found, min(own, other) * len(slots) + max(own, other)
                heights[found, 0] = heights[found, 1] = -np.inf
                found += 1
            # A long link crosses a sparse region, however dense its ends are.
            slot, span = slots[other], spans[i, link] + min(log_weight[i], log_weight[j])
            heights[slot, 0] = max(heights[slot, 0], min(log_density[i], log_density[j], span))
            heights[slot, 1] = max(heights[slot, 1], span)
    return found
