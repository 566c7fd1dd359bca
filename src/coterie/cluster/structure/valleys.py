"""Whether one variable has a valley: an interval that is thinner than one on either side of it."""

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.jit import kernel

DEPTH = 0.7  # a valley has under this share of the density on either side
_QUANTILES, _WIDEST_GAPS, _LEAST_SIDE = 20, 4, 4


def valley_evidence(values: Floats) -> float:
    """The log likelihood ratio of the best valley among these values, which have no ties.

    Intervals of every width are tried, as in Dümbgen and Walther's multiscale inference about a
    density. So ten rows beyond a wide gap count, and a long tail does not.
    """
    ordered, n = np.sort(values), len(values)
    if n < 2 * _LEAST_SIDE + 2:
        return 0.0
    gaps = np.diff(ordered)[_LEAST_SIDE:-_LEAST_SIDE]
    widest = _LEAST_SIDE + np.argsort(gaps)[-_WIDEST_GAPS:]
    tail = _LEAST_SIDE * 2 ** np.arange(max(0, int(np.log2(n / _QUANTILES / _LEAST_SIDE)) + 1))
    even = np.arange(_QUANTILES + 1) * (n - 1) // _QUANTILES
    ranks = np.unique(np.concatenate([even, tail, n - 1 - tail, widest, widest + 1]))
    return _best_valley(ranks, ordered[ranks])


@kernel
def _best_valley(ranks: Ints, edges: Floats) -> float:
    best = 0.0
    for start in range(1, len(ranks) - 2):
        for stop in range(start + 1, len(ranks) - 1):
            count, width = ranks[stop] - ranks[start], DEPTH * (edges[stop] - edges[start])
            left = right = 0.0
            for i in range(start):
                side = _excess(ranks[start] - ranks[i], edges[start] - edges[i], count, width)
                left = max(left, side)
            if left > best:
                for i in range(stop + 1, len(ranks)):
                    side = _excess(ranks[i] - ranks[stop], edges[i] - edges[stop], count, width)
                    right = max(right, side)
                best = max(best, min(left, right))
    return best


@kernel
def _excess(count: int, width: float, other_count: int, other_width: float) -> float:
    """The log likelihood ratio that the first interval is denser than the other."""
    if count < _LEAST_SIDE or width <= 0 or count * other_width <= other_count * width:
        return 0.0
    pooled = (count + other_count) / (width + other_width)
    own, other = count / width / pooled, other_count / other_width / pooled
    return float(count * np.log(own) + other_count * np.log(other))
