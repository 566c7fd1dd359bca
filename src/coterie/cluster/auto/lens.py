"""The units in which up to three informative dimensions are searched."""

import numpy as np

from coterie.cluster.prototypes.transform import Transform
from coterie.core.arrays import Bools, Floats
from coterie.distances import as_points
from coterie.neighbors import NeighborIndex

BETTER_UNITS = 0.1  # nats a row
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
