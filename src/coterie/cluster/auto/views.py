"""The coordinates in which a table is searched. No one scaling suits all tables."""

import numpy as np

from coterie.cluster.prototypes.transform import Transform
from coterie.core.arrays import Bools, Floats

SKEWED = 1.0
_BEYOND_RANGE = 0.005  # of the rows, at each end
_LINEAR = 1e4  # deviations: in a unit this long, arcsinh changes nothing


def tamed(X: Floats, standard: Transform, flags: Bools) -> tuple[Transform, Floats]:
    """Standardised, with the tails drawn in. Each view comes with a weight for each column."""
    view = Transform(np.median(X, axis=0), standard.scale, tamed=True)
    return view, np.where(flags, 1.2 / _ranges(view(X)), 1.0)


def unskewed(
    X: Floats, standard: Transform, flags: Bools, least: float = SKEWED
) -> tuple[Transform, Floats]:
    """Standardised, after the logarithm of each column that has a long upper tail."""
    skewed = ((standard(X) ** 3).mean(axis=0) > least) & ~flags
    origin, scale = np.where(skewed, X.min(axis=0), standard.origin), _LINEAR * standard.scale
    for column in np.flatnonzero(skewed):
        above = X[:, column] - origin[column]
        scale[column] = np.quantile(above[above > 0], 0.25) if above.any() else 1.0
    view = Transform(origin, scale, tamed=True)
    rows = view(X)
    deviations = rows.std(axis=0)
    return view, 1 / np.where(flags | (deviations == 0), _ranges(rows), deviations)


def ranged(X: Floats, standard: Transform) -> tuple[Transform, Floats]:
    """Each column over its range, so that one with two humps outweighs one with long tails."""
    low, high = np.quantile(X, [_BEYOND_RANGE, 1 - _BEYOND_RANGE], axis=0)
    return standard, standard.scale / np.where(high > low, high - low, _ranges(X))


def _ranges(rows: Floats) -> Floats:
    ranges = np.ptp(rows, axis=0)
    return np.where(ranges > 0, ranges, np.inf)
