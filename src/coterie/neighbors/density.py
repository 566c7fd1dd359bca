"""Log density, from each row's distances to its nearest neighbours."""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.neighbors.index import NeighborIndex, Neighbors

SCALE = 12  # neighbours that make a density; twice as many show how it changes with the radius
MOST_DIMENSIONS = 3.0  # above this, columns of noise would deepen every chance valley


class KnnDensity(NamedTuple):
    neighbors: Neighbors
    lengths: Floats  # the neighbours' distances, without any square that the metric takes
    scale: int  # SCALE, or less among few rows
    full_dimension: float  # that the rows fill
    dimension: float  # the same, up to MOST_DIMENSIONS
    log_density: Floats  # log density
    log_weight: Floats  # the part of a row's level that copies account for
    growth: Floats  # how fast the radius grows with the count; it is high along thin curves
    unit: float  # the size of a chance difference between levels


def estimate_density(index: NeighborIndex, weights: Floats) -> KnnDensity:
    """The kNN density of distinct rows."""
    n = len(weights)
    if n == 1:
        nobody, flat = Neighbors(np.empty((1, 0)), np.empty((1, 0), np.int32)), np.zeros(1)
        return KnnDensity(nobody, nobody.distances, 0, 1.0, 1.0, flat, flat, flat, 1.0)
    scale = min(SCALE, max(1, n // 8))
    neighbors = index.nearest(min(2 * SCALE, n - 1))
    lengths = neighbors.distances if index.points.degree == 1 else np.sqrt(neighbors.distances)
    if lengths[:, 0].min() == 0:  # distinct rows can still coincide, as under the cosine
        lengths = np.maximum(lengths, 1e-9 * lengths.max() or 1.0)

    def log_radius(k: int) -> Floats:
        return np.log(np.einsum("ij->i", lengths[:, :k]) / k)

    growth = log_radius(2 * scale) - log_radius(max(1, scale // 2))
    dimension = _dimension(lengths[:: 1 + n // 20_000, : max(scale, 3)])
    # Evenly spaced rows fluctuate less than random ones, and more rows hold deeper chance valleys.
    noise = 1.48 * dimension * np.median(np.abs(growth - np.median(growth)))
    log_weight = _log_weight(weights, neighbors.rows)
    # Even spacing proves nothing among few rows, and on a grid the counts have noise of their own.
    least = (
        0.1
        if log_weight.std() < 0.1
        else np.sqrt(weights.sum() / (weights @ weights)).clip(0.1, 0.35)
    )
    noise = np.clip(noise, least if scale > SCALE // 2 else 0.35, 0.5)
    unit = (np.log(max(n, 100)) / 7) ** 1.8 * (noise / 0.35) ** 0.85 / np.sqrt(scale)
    capped = min(dimension, MOST_DIMENSIONS)
    log_density = log_weight - capped * log_radius(scale)
    return KnnDensity(
        neighbors, lengths, scale, dimension, capped, log_density, log_weight, growth, float(unit)
    )


def _dimension(lengths: Floats) -> float:
    """The maximum-likelihood estimate of the dimension that the rows fill."""
    gaps = np.log(lengths[:, -1:] / lengths[:, :-1])
    return 1 / float(np.clip(gaps.mean() if gaps.size else 1.0, 1e-3, 1.0))


def _log_weight(weights: Floats, neighbors: Ints) -> Floats:
    """Log weights, as far as neighbouring rows share them.

    On rounded data the copies carry the density, and vary smoothly. Rows that were merely
    repeated carry none, and each would pass for a peak.
    """
    own = np.log(weights / weights.min())
    around = own[neighbors[:, :4]].mean(axis=1) if own.any() else own
    if around.std() < 1e-9:
        return np.zeros(len(own))
    return max(0.0, float(np.corrcoef(own, around)[0, 1])) * (own + around) / 2
