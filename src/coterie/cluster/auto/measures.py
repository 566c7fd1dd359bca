"""What can be measured of a grouping, whichever method made it."""

from typing import Any

import numpy as np

from coterie.cluster.communities import cut_share, link_counts
from coterie.cluster.prototypes.mixture import Mixture, moments_of
from coterie.core.arrays import Floats, Ints
from coterie.core.jit import kernel
from coterie.parallel import map_blocks

VALLEY = 0.45  # two groups are apart if the rows between them thin out to this share


def agreements(labels: Ints, others: Ints | None = None) -> Floats:
    """The adjusted Rand index of each grouping (a row of `labels`) with each of the `others`."""
    columns = labels if others is None else others
    both = np.empty((len(labels), len(columns)))
    sides = labels.astype(np.uint32), columns.astype(np.uint32)
    counts = labels.max(axis=1) + 1, columns.max(axis=1) + 1

    def count(rows: slice) -> None:
        table = np.zeros(counts[0].max() * counts[1].max(), np.uint32)
        _pairs_together(*sides, *counts, rows.start, rows.stop, others is None, table, both)

    map_blocks(count, len(labels), 1 + (1 << 21) // columns.size)
    first = both.diagonal() if others is None else np.array([_pairs(row) for row in labels])
    second = first if others is None else np.array([_pairs(row) for row in others])
    n = labels.shape[1]
    chance = np.outer(first, second) / max(1, n * (n - 1) / 2)
    room = (first[:, None] + second) / 2 - chance
    return np.divide(both - chance, room, out=np.ones_like(room), where=room > 1e-9)


def _pairs(labels: Ints) -> float:
    sizes = np.bincount(labels)
    return float(sizes @ (sizes - 1)) / 2


@kernel
def _pairs_together(
    first: Any,
    second: Any,
    heights: Ints,
    widths: Ints,
    start: int,
    stop: int,
    mirrored: bool,
    table: Any,
    out: Floats,
) -> None:
    """Labels are unsigned, which spares a test for negative positions on each row."""
    for a in range(start, stop):
        for b in range(a + 1 if mirrored else len(second)):
            width, total = np.uint64(widths[b]), np.int64(0)
            for i in range(first.shape[1]):
                table[first[a, i] * width + second[b, i]] += 1
            for cell in range(heights[a] * widths[b]):
                total += np.int64(table[cell]) ** 2
                table[cell] = 0
            out[a, b] = (total - first.shape[1]) / 2
            if mirrored:
                out[b, a] = out[a, b]


def cut_shares(neighbors: Ints, labels: Ints) -> Floats:
    """The `cut_share` of each grouping, which is a row of `labels`."""
    return np.array([cut_share(neighbors, row) for row in labels])


def conductances(neighbors: Ints, labels: Ints) -> Floats:
    """For each group, the share of its links to nearest neighbours that leave it."""
    counts = link_counts(neighbors, labels)
    return 1 - counts.diagonal() / counts.sum(axis=1)


def mean_conductance(neighbors: Ints, labels: Ints) -> float:
    return float(conductances(neighbors, labels).mean())


def unparted_pairs(rows: Floats, weights: Floats, neighbors: Ints, labels: Ints) -> Ints:
    """The pairs of groups that touch with no valley between them.

    Rows are counted along the line that best tells the two apart, from one mean to the other.
    """
    moments = moments_of(rows, weights, labels)
    shapes, means = Mixture(rows.shape[1], 1e-7).shapes(moments), moments.means
    members = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    stops, joins = np.array([0, 0.3, 0.4, 0.5, 0.6, 0.7, 1])[:, None], []
    for a, b in np.argwhere(np.triu(link_counts(neighbors, labels), 1)):
        step, both = means[b] - means[a], np.append(members[a], members[b])
        axis = np.linalg.solve(shapes[a] + shapes[b], step)
        places = (rows[both] - means[a]) @ axis / max(step @ axis, 1e-12)
        counts = 1 + (np.abs(places - stops) < 0.15) @ weights[both]
        low, high = counts[1:-1].min(), min(counts[0], counts[-1])
        if low > VALLEY * high or high - low < 1.5 * np.sqrt(high + low):  # shallow, or chance
            joins.append((a, b))
    return np.array(joins, np.int64).reshape(-1, 2)
