"""The units in which up to three informative dimensions are searched."""

import numpy as np

from coterie.cluster.prototypes.transform import Transform
from coterie.cluster.structure.screening import CERTAIN_VALLEY, MOST_COLUMNS
from coterie.cluster.structure.valleys import valley_evidence
from coterie.core.arrays import Bools, Floats
from coterie.distances import as_points
from coterie.neighbors import NeighborIndex

BETTER_UNITS = 0.1  # nats a row
THIN_NOISE = 20.0  # each factor, and the median column, has so many times the noise's variance
_ROWS_PER_COLUMN, _ROUNDS, _LEAST_NOISE = 10, 30, 1e-6
_ROWS, _FEWEST_ROWS, _NEIGHBOR = 500, 20, 8


def choose_lens(
    standard: Transform, kept: Bools, smooth: Floats, rank: int, scale: str
) -> Transform | None:
    """What density peaks look through, or None for the rows as they were given.

    `kept` marks the columns to use, and `smooth` is some standardised rows without ties.
    """
    deviations, pick = standard.scale[kept], np.eye(len(kept))[kept]
    unit = np.hypot.reduce(deviations) or 1.0
    if scale == "each" or (
        scale == "auto" and _differ_in_units(smooth[:, kept], deviations / unit, rank)
    ):
        return standard.onto(pick)
    return None if kept.all() else Transform(standard.origin, np.full(len(kept), unit), axes=pick)


def factor_lens(standard: Transform, smooth: Floats, most: int, scale: str) -> Transform | None:
    """The few common factors of columns that hold little else but their own noise; or None.

    A curve or a shape is often measured by more columns than it has dimensions.
    """
    n, d = smooth.shape
    if n < _ROWS_PER_COLUMN * d or d > MOST_COLUMNS:
        return None
    covariance = np.cov(smooth.T) + _LEAST_NOISE * np.eye(d)
    # Even noise has eigenvalues between the bounds of Marchenko and Pastur.
    most_uneven = ((1 + np.sqrt(d / n)) / (1 - np.sqrt(d / n))) ** 2
    for rank in (rank for rank in range(1, most + 1) if (d - rank) ** 2 > d + rank):
        noise, variances, axes = _factors(covariance, rank)
        is_even = variances[rank] < most_uneven * variances[-1]
        if is_even and variances[rank - 1] > THIN_NOISE and np.median(noise) < 1 / THIN_NOISE:
            residuals = (smooth / np.sqrt(noise)) @ axes[:, rank:] @ axes[:, rank:].T
            if max(map(valley_evidence, residuals.T)) > CERTAIN_VALLEY:
                return None
            units = standard.scale / standard.scale.max() if scale == "none" else np.ones(d)
            loadings = axes[:, :rank] * (np.sqrt(noise) * units)[:, None]
            return standard.onto(np.linalg.qr(loadings)[1] @ axes[:, :rank].T / np.sqrt(noise))
    return None


def _factors(covariance: Floats, rank: int) -> tuple[Floats, Floats, Floats]:
    """Factor analysis: each column's noise, and in its units the variances along falling axes."""
    noise = 1 / np.diag(np.linalg.inv(covariance))
    for _ in range(_ROUNDS):
        variances, axes = np.linalg.eigh(covariance / np.sqrt(np.outer(noise, noise)))
        variances, axes = variances[::-1], axes[:, ::-1]
        common = noise * (axes[:, :rank] ** 2 @ (variances[:rank] - 1))
        used, noise = noise, (np.diag(covariance) - common).clip(_LEAST_NOISE)
    return used, variances, axes


def _differ_in_units(rows: Floats, stretch: Floats, rank: int) -> bool:
    """Whether neighbours pack more closely when standardised than when stretched as given.

    The kNN estimate of entropy is the same in any units, but for its bias, which grows as the
    neighbourhoods are drawn out.
    """
    if rank < 2 or stretch.max() < 2 * stretch.min():
        return False
    rows = rows[:: 1 + len(rows) // _ROWS]
    if len(rows) < _FEWEST_ROWS or len(stretch) > rank or stretch.max() > 1e3 * stretch.min():
        return bool(stretch.max() > 1e3 * stretch.min())

    def entropy(rows: Floats) -> float:
        radii = NeighborIndex(as_points(np.ascontiguousarray(rows))).nearest(_NEIGHBOR).distances
        return rank * float(np.log(radii[:, -1].clip(1e-300)).mean())

    return bool(entropy(rows * stretch) - np.log(stretch).sum() > entropy(rows) + BETTER_UNITS)
