"""Neighbours in many dimensions, for graphs that need not settle near ties exactly."""

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.jit import kernel
from coterie.parallel import map_blocks

_BLOCK_ROWS, _RUN = 128, 32


def nearest_in_single_precision(rows: Floats, k: int) -> Ints:
    """(n_rows, k): each row's nearest others, nearest first, for k < n_rows."""
    centred = rows - rows.mean(axis=0)
    centred /= np.abs(centred).max() or 1.0
    # One product gives x.y - |y|^2 / 2, which is greatest for the nearest y.
    halves = np.einsum("ij,ij->i", centred, centred) / 2
    queries = np.c_[centred, np.ones(len(rows))].astype(np.float32)
    points = np.ascontiguousarray(np.c_[centred, -halves].T, np.float32)
    found = np.empty((len(rows), k), np.int32)

    def search(block: slice) -> None:
        _keep_best(queries[block] @ points, block.start, np.empty(k, np.float32), found[block])

    map_blocks(search, len(rows), _BLOCK_ROWS)
    return found


@kernel
def _keep_best(closeness: Floats, first_row: int, best: Floats, found: Ints) -> None:
    k, n = len(best), closeness.shape[1]
    for i in range(len(closeness)):
        line, kept = closeness[i], found[i]
        line[first_row + i] = -np.inf
        for slot in range(k):
            best[slot] = -np.inf
        # Sorted rows have their neighbours close by, so the bar is high from the start.
        own_run, n_runs = (first_row + i) // _RUN, -(-n // _RUN)
        for step in range(n_runs):
            start = (own_run + step) % n_runs * _RUN
            run, bar, better = line[start : start + _RUN], best[k - 1], 0
            for j in range(len(run)):
                better += run[j] > bar
            if not better:
                continue
            for j in range(len(run)):
                slot = k - 1
                if run[j] > best[slot]:
                    while slot and best[slot - 1] < run[j]:
                        best[slot], kept[slot] = best[slot - 1], kept[slot - 1]
                        slot -= 1
                    best[slot], kept[slot] = run[j], start + j
