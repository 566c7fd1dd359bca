"""Starting centres."""

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.jit import kernel
from coterie.distances.folds import Squares, fill_totals


def spread_out(rows: Floats, weights: Floats, count: int, rng: np.random.Generator) -> Floats:
    """`count` rows by greedy k-means++: of a few draws, the one that lowers the error most."""
    chosen, draws = np.empty(count, np.int64), rng.random((count, 2 + int(np.log(count))))
    columns, spare = np.ascontiguousarray(rows.T), np.empty((4, len(rows)))
    _choose(np.ascontiguousarray(rows), columns, weights, draws, spare, chosen)
    return rows[chosen]


@kernel
def _choose(
    rows: Floats, columns: Floats, weights: Floats, draws: Floats, spare: Floats, chosen: Ints
) -> None:
    n = len(rows)
    nearest, tried, best, running = spare[0], spare[1], spare[2], spare[3]
    for step in range(len(chosen)):
        total = 0.0
        for i in range(n):
            nearest[i] = best[i] if step else np.inf
            total += weights[i] * (nearest[i] if step else 1.0)
            running[i] = total
        least = np.inf
        for draw in draws[step]:
            row = 0
            for i in range(n - 1):
                row += running[i] <= draw * total
            fill_totals(Squares(2.0), rows[row], columns, tried)
            error = 0.0
            for i in range(n):
                tried[i] = tried[i] if tried[i] < nearest[i] else nearest[i]
                error += weights[i] * tried[i]
            if error < least:
                least, chosen[step] = error, row
                best, tried = tried, best
