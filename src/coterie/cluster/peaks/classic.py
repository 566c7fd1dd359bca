"""Rodriguez and Laio's densities, which count the rows within a cutoff, and their halo."""

from itertools import chain
from typing import Any

import numpy as np

from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.fastmath import exp
from coterie.core.jit import kernel
from coterie.distances import Coordinates
from coterie.neighbors import NeighborIndex
from coterie.parallel import map_blocks, map_tasks

DEFAULT_QUANTILE = 0.02
GAUSSIAN_REACH = 6.0  # in cutoffs; a row further off would add under 3e-16
_PAIRS = 200_000
_HELD_BATCHES = 16  # whose gains wait to be added in order, so that threads change no digit


def pair_distances(points: Any, rng: np.random.Generator) -> Floats:
    """The distances between distinct rows: all of them up to 2,000 rows, else a sample."""
    n = len(points)
    if n <= 2000:
        return np.asarray(points.distances(points)[np.triu(np.ones((n, n), bool), 1)])
    first = rng.integers(n, size=_PAIRS)
    second = (first + rng.integers(1, n, size=_PAIRS)) % n

    def measure(block: slice) -> Floats:
        return np.asarray(points.take(first[block]).paired(points.take(second[block])))

    return np.concatenate(map_blocks(measure, _PAIRS, 4096))


def cutoffs_at(pairs: Floats, quantiles: Floats | float) -> Floats:
    """Quantiles of the distances above 0."""
    apart = pairs[pairs > 0]
    return np.asarray(np.quantile(apart if len(apart) else [1.0], quantiles))


def kernel_density(index: NeighborIndex, weights: Floats, cutoff: float, gaussian: bool) -> Floats:
    """For each row, the other rows closer than the cutoff, or their Gaussian weights, summed."""
    points, batches = index.points, index.batches
    mutual = isinstance(points, Coordinates)  # so one distance serves both of its rows
    squared = gaussian and mutual and points.metric.ends_in_root and 1e-150 < cutoff < 1e150
    reach = cutoff * (GAUSSIAN_REACH if gaussian else 1)
    unit = cutoff**2 if squared else cutoff

    def weigh(batch: int) -> list[tuple[Ints, Floats]]:
        """(rows, what they gain) from the pairs that this batch has a row in."""
        rows = batches[batch]
        own, sums = weights[rows], np.zeros(len(rows))
        gains: list[tuple[Ints, Floats]] = [(rows, sums)]
        for others, totals in index.tiles_within(batch, reach, mutual):
            tile, back = totals if squared else points.finish(totals), np.zeros(len(others))
            if others is rows:
                np.fill_diagonal(tile, np.inf)
            elif mutual:
                gains.append((others, back))
            _add_tile(tile, own, weights[others], unit, gaussian, squared, sums, back)
        return gains

    density, tasks = (weights - 1).clip(0), range(len(batches))  # a row's own copies count too
    for first in tasks[::_HELD_BATCHES]:
        for rows, gain in chain(*map_tasks(weigh, tasks[first : first + _HELD_BATCHES])):
            density[rows] += gain
    return density


@kernel
def _add_tile(
    tile: Floats,
    row_weights: Floats,
    weights: Floats,
    cutoff: float,
    gaussian: bool,
    squared: bool,
    sums: Floats,
    back: Floats,
) -> None:
    """`sums` gets what the columns add to each row's density, and `back` the reverse."""
    inverse = 1 / cutoff
    for i in range(len(tile)):
        own, line, total = row_weights[i], tile[i], 0.0
        for j in range(len(line) if gaussian else 0):
            ratio = line[j] * inverse
            ratio = ratio if squared else ratio * ratio
            line[j] = exp(-ratio if ratio < GAUSSIAN_REACH**2 else -np.inf)
        for j in range(0 if gaussian else len(line)):
            line[j] = line[j] < cutoff
        for j in range(len(line)):
            total += weights[j] * line[j]
            back[j] += own * line[j]
        sums[i] += total


def halo_within(index: NeighborIndex, density: Floats, labels: Ints, cutoff: float) -> Bools:
    """Rows less dense than their cluster's border: its densest close pair with another cluster."""
    across = np.full(len(labels), -np.inf)

    def look_across(batch: int) -> None:
        rows = index.batches[batch]
        for others, totals in index.tiles_within(batch, cutoff):
            linked = (index.points.finish(totals) < cutoff) & (labels[rows, None] != labels[others])
            across[rows] = np.maximum(
                across[rows], np.where(linked, density[others], -np.inf).max(1)
            )

    map_tasks(look_across, range(len(index.batches)))
    return _below_border(density, labels, across)


def halo_among(neighbors: Ints, density: Floats, labels: Ints) -> Bools:
    """The same, where a close pair is a row and one of its neighbours."""
    linked = labels[neighbors] != labels[:, None]
    across = np.where(linked, density[neighbors], -np.inf).max(axis=1, initial=-np.inf)
    return _below_border(density, labels, across)


def _below_border(density: Floats, labels: Ints, densest_across: Floats) -> Bools:
    border = np.full(labels.max() + 1, -np.inf)
    np.maximum.at(border, labels, (density + densest_across) / 2)
    return density < border[labels]
