"""What can be measured of a grouping, whichever method made it."""

import numpy as np

from coterie.algorithms.communities import link_counts
from coterie.algorithms.prototypes.mixture import Mixture, moments_of
from coterie.arrays import Floats, Ints
from coterie.blocks import map_blocks
from coterie.jit import kernel

VALLEY = 0.45  # two groups are apart if the rows between them thin out to this share


def agreements(labels: Ints, others: Ints | None = None) -> Floats:
    """The adjusted Rand index of each grouping (a row of `labels`) with each of the `others`."""
    columns = labels if others is None else others
    both = np.empty((len(labels), len(columns)))

    def count(rows: slice) -> None:
        table = np.zeros((labels.max() + 1, columns.max() + 1), np.int32)
        _pairs_together(labels, columns, rows.start, rows.stop, others is None, table, both)

    map_blocks(count, len(labels), 1 + (1 << 21) // columns.size)
    first, second = (np.array([_pairs(row) for row in side]) for side in (labels, columns))
    n = labels.shape[1]
    chance = np.outer(first, second) / max(1, n * (n - 1) / 2)
    room = (first[:, None] + second) / 2 - chance
    return np.divide(both - chance, room, out=np.ones_like(room), where=room > 1e-9)


def _pairs(labels: Ints) -> float:
    sizes = np.bincount(labels)
    return float(sizes @ (sizes - 1)) / 2


@kernel
def _pairs_together(
    first: Ints, second: Ints, start: int, stop: int, mirrored: bool, table: Ints, out: Floats
) -> None:
    for a in range(start, stop):
        for b in range(a + 1 if mirrored else len(second)):
            total = 0
            for i in range(first.shape[1]):
                total += table[first[a, i], second[b, i]]
                table[first[a, i], second[b, i]] += 1
            for i in range(first.shape[1]):
                table[first[a, i], second[b, i]] = 0
            out[a, b] = total
            if mirrored:
                out[b, a] = total


def leaks(neighbors: Ints, labels: Ints) -> Floats:
    """For each group, the share of its links to nearest neighbours that leave it."""
    counts = link_counts(neighbors, labels)
    return 1 - counts.diagonal() / counts.sum(axis=1)


def leak(neighbors: Ints, labels: Ints) -> float:
    return float(leaks(neighbors, labels).mean())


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
