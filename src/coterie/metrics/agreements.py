"""The adjusted Rand indices of many groupings of the same rows, all at once."""

from typing import Any

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.jit import kernel
from coterie.parallel import map_blocks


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
