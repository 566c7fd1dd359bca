"""A sample of many rows."""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Floats, Ints

ROWS_PER_CLUSTER = 20


class Sample(NamedTuple):
    rows: Ints
    weights: Floats


def enough_for(k: int | None, size: float) -> float:
    """The size of a sample, raised to suit the number of clusters, if that is given."""
    return max(size, ROWS_PER_CLUSTER * (k or 0))


def draw(weights: Floats, size: int, rng: np.random.Generator) -> Sample:
    """All the distinct rows with their weights, or about `size` drawn in proportion to them.

    The draws are evenly spaced through the sorted rows, which varies less than independent ones.
    """
    if len(weights) <= size:
        return Sample(np.arange(len(weights)), weights)
    running = np.cumsum(weights)
    marks = (np.arange(size) + rng.random(size)) * (running[-1] / size)
    hit = np.searchsorted(running, marks).clip(max=len(weights) - 1)
    rows, counts = np.unique(hit, return_counts=True)
    return Sample(rows, counts.astype(np.float64))
