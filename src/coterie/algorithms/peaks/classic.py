"""Rodriguez and Laio's densities, which count the rows within a cutoff, and their halo."""

from typing import Any

import numpy as np

from coterie.arrays import Bools, Floats, Ints
from coterie.blocks import map_blocks
from coterie.elementary import exp
from coterie.jit import kernel
from coterie.neighbors import NeighborIndex

DEFAULT_QUANTILE = 0.02
GAUSSIAN_REACH = 6.0  # in cutoffs; a row further off would add under 3e-16
_PAIRS, _BLOCK_ROWS = 200_000, 64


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
    order, density = index.local_order(), np.empty(len(weights))
    reach = cutoff * (GAUSSIAN_REACH if gaussian else 1)

    def sum_block(block: slice) -> None:
        rows = order[block]
        sums = weights[rows] - 1  # a row's own copies
        for others, tile in index.tiles_within(rows, reach):
            _add_tile(tile, rows, others, weights[others], cutoff, gaussian, sums)
        density[rows] = sums

    map_blocks(sum_block, len(order), _BLOCK_ROWS)
    return density


@kernel
def _add_tile(
    tile: Floats,
    rows: Ints,
    others: Ints,
    weights: Floats,
    cutoff: float,
    gaussian: bool,
    sums: Floats,
) -> None:
    inverse = 1 / cutoff
    for i in range(len(rows)):
        own, distances, total = rows[i], tile[i], 0.0
        if gaussian:
            for j in range(len(others)):
                ratio = distances[j] * inverse
                value = weights[j] * exp(-ratio * ratio)
                total += value if (ratio < GAUSSIAN_REACH) & (others[j] != own) else 0.0
        else:
            for j in range(len(others)):
                total += weights[j] * ((distances[j] < cutoff) & (others[j] != own))
        sums[i] += total


def halo_within(index: NeighborIndex, density: Floats, labels: Ints, cutoff: float) -> Bools:
    """Rows less dense than their cluster's border: its densest close pair with another cluster."""
    order, across = index.local_order(), np.full(len(labels), -np.inf)

    def look_across(block: slice) -> None:
        rows = order[block]
        for others, tile in index.tiles_within(rows, cutoff):
            linked = (tile < cutoff) & (labels[rows, None] != labels[others])
            across[rows] = np.maximum(
                across[rows], np.where(linked, density[others], -np.inf).max(1)
            )

    map_blocks(look_across, len(order), _BLOCK_ROWS)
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
