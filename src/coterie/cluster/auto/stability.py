"""How well an answer comes back when the whole search is run again on slightly different rows."""

from collections.abc import Callable

import numpy as np

from coterie.cluster.assignment import compacted
from coterie.cluster.auto.data import threads_for
from coterie.cluster.sampling.distinct import Distinct
from coterie.core.arrays import Floats, Ints
from coterie.metrics.agreements import agreements
from coterie.parallel import map_tasks, thread_count

SHARE, REPEATS = 0.95, 3
MOST_ROWS = 60_000  # of a rerun, which searches only a sample of so many anyway

Rerun = Callable[[Floats, Distinct, np.random.Generator], Ints]


def stability(X: Floats, rows: Distinct, labels: Ints, rerun: Rerun) -> float | None:
    """The mean adjusted Rand index of `labels` with a few reruns, each with its own seed and rows.

    There is nothing to measure of one group, nor where every row is a group.
    """
    if not labels.any() or labels.max() + 1 == len(labels):
        return None
    # In the order of the distinct rows, so that the order of the input does not matter.
    order, copies = np.argsort(rows.inverse, kind="stable"), np.bincount(rows.inverse)

    def agreement(seed: int) -> float:
        rng = np.random.default_rng(seed)
        some = order[np.sort(rng.permutation(len(X))[: min(MOST_ROWS, int(SHARE * len(X)))])]
        kept, first, inverse, counts = np.unique(rows.inverse[some], True, True, True)
        part = Distinct(first, rows.weights[kept] * counts / copies[kept], inverse)
        again = compacted(rerun(X[some], part, rng))
        return agreements(again[None], compacted(labels[some])[None])[0, 0]

    with threads_for(X):
        # A rerun that would be left alone on one thread runs afterwards, on all of them.
        seeds, together = range(1, REPEATS + 1), REPEATS - REPEATS % min(REPEATS, thread_count())
        found = map_tasks(agreement, seeds[:together]) + list(map(agreement, seeds[together:]))
    return float(np.clip(np.mean(found), 0, 1))
