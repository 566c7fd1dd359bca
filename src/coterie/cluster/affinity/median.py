"""The exact median of all pairwise distances, without holding them all."""

from typing import Any

import numpy as np

from coterie.core.arrays import Floats
from coterie.distances.composite import PointSet, map_tiles

_SAMPLED_PARTNERS = 32
_STANDARD_ERRORS = 4


def median_distance(points: PointSet, weights: Floats) -> float:
    """As `numpy.median` of the full matrix, diagonal included, with rows repeated by weight.

    A sample brackets the median, and one pass keeps only the distances inside the bracket. The
    bracket widens if it misses, so the result does not depend on the sample.
    """
    sample = _sampled_distances(points, weights)
    reach, half = _STANDARD_ERRORS * 0.5 / np.sqrt(len(sample)), weights.sum() ** 2 / 2
    while True:
        low, high = np.quantile(sample, [0.5 - reach, 0.5 + reach]) if reach < 0.5 else (-1, np.inf)
        values, masses = _bracketed(points, weights, low, high)
        order = np.argsort(values)
        up_to = np.cumsum(masses[order])
        middle = values[
            order[[np.searchsorted(up_to, half), np.searchsorted(up_to, half, "right")]]
        ]
        if np.isfinite(middle).all():
            return float(middle.mean())
        reach *= 4


def _sampled_distances(points: Any, weights: Floats) -> Floats:
    random, chances = np.random.default_rng(0), weights / weights.sum()
    pairs = random.choice(len(points), (_SAMPLED_PARTNERS, 2, len(points)), p=chances)
    return np.concatenate(
        [points.take(first).paired(points.take(second)) for first, second in pairs]
    )


def _bracketed(points: PointSet, weights: Floats, low: float, high: float) -> tuple[Floats, Floats]:
    """Distances and their total weights. All under `low` count as -inf, all over `high` as inf."""

    def tally(block: slice, tile: Floats) -> tuple[Floats, Floats]:
        rows, columns = np.divmod(np.flatnonzero((tile >= low) & (tile <= high)), len(weights))
        # Ties may fill the bracket, so equal distances are merged at once.
        values, which = np.unique(tile[rows, columns], return_inverse=True)
        masses = np.bincount(which, weights[block][rows] * weights[columns])
        under = weights[block] @ (tile < low) @ weights
        over = weights[block].sum() * weights.sum() - under - masses.sum()
        return np.r_[-np.inf, values, np.inf], np.r_[under, masses, over]

    values, masses = map(np.concatenate, zip(*map_tiles(tally, points, points), strict=True))
    return values, masses
