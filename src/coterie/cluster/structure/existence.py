"""One account of whether there are groups, for any method and any number of columns.

One cloud may have any skew, tails, counts or correlations. There are groups if a column has a
valley, if a flag goes with other columns, if the columns depend on each other in a way that no
single elliptical cloud explains, or if a few rows in many columns lie in clumps.
"""

import numpy as np

from coterie.cluster.sampling.sample import draw
from coterie.cluster.structure.clumping import clumping
from coterie.cluster.structure.dependence import (
    dependence_on,
    mixture_evidence,
    principal_scores,
    split_evidence,
)
from coterie.cluster.structure.screening import (
    CERTAIN_TIE,
    CERTAIN_VALLEY,
    LIKELY_TIE,
    Screening,
    screen,
)
from coterie.cluster.structure.small_sample import has_tight_groups
from coterie.core.arrays import Bools, Floats

TESTED_ROWS = 2000
# What one cloud can gain from a mixture, in nats: by chance, and for each row by misfit.
CHANCE, MISFIT = 3.5, 0.02
# And from one cut, which gains most by chance among few rows.
LUCKY_SPLIT, ROWS_PER_NAT = 7.5, 12
LUCKY_CLUMPING = 6.0  # standard errors, which heavy tails and counts seldom pass
DECISIVE = 6.0  # nats, beyond which the tests stop
_FEW_LEVELS, _MOSTLY = 30, 0.9


def tested_rows(X: Floats, weights: Floats) -> Floats:
    """A sample of distinct rows. Copies count only on a coarse grid, where chance makes them."""
    rows, counts = draw(weights, TESTED_ROWS, np.random.default_rng(0))
    X = X[rows]
    if np.ptp(counts) == 0:
        return X
    levels = np.count_nonzero(np.diff(np.sort(X, axis=0), axis=0), axis=0).max() + 1
    if levels > max(_FEW_LEVELS, len(X) / 4):
        return X
    counts = counts / counts.min()
    total = min(TESTED_ROWS, int(counts.sum()))
    return X[np.searchsorted(np.cumsum(counts), (np.arange(total) + 0.5) * counts.sum() / total)]


def group_evidence(X: Floats, screening: Screening) -> float:
    """By how much the strongest sign of groups passes what one cloud can show; about nats."""
    evidence = max(
        screening.valleys.max() - CERTAIN_VALLEY,
        2 * (screening.ties[screening.flags].max(initial=0) - CERTAIN_TIE),
    )
    if evidence < DECISIVE and not screening.flags.all():
        evidence = max(evidence, _joint_evidence(screening.smooth[:, ~screening.flags]))
    if evidence < DECISIVE:
        evidence = DECISIVE if has_tight_groups(X) else max(evidence, clumping(X) - LUCKY_CLUMPING)
    return float(evidence)


def _joint_evidence(smooth: Floats) -> float:
    principal = principal_scores(smooth)
    allowance = CHANCE + MISFIT * len(principal)
    mixed = mixture_evidence(principal, allowance + DECISIVE) - allowance
    lucky_split = max(1.0, LUCKY_SPLIT - len(principal) / ROWS_PER_NAT)
    return max(mixed, split_evidence(principal) - lucky_split)


def bystanders(screening: Screening) -> Bools:
    """Measurements so many that they would drown a valley in another, though they are one cloud
    among themselves and unrelated to it.
    """
    parted, smooth = screening.valleys >= CERTAIN_VALLEY + DECISIVE, screening.smooth
    others = ~screening.flags & (screening.valleys < CERTAIN_VALLEY)
    if parted.any() and others.mean() >= _MOSTLY:
        others[others] = dependence_on(smooth[:, parted], smooth[:, others]) < LIKELY_TIE
        if others.mean() >= _MOSTLY and _joint_evidence(smooth[:, others]) < 0:
            return others
    return np.zeros_like(others)


def has_groups(X: Floats, weights: Floats) -> bool:
    """For distinct rows (n_rows, n_columns) with their weights."""
    tested = tested_rows(X, weights)
    tested = tested[:, np.ptp(tested, axis=0) > 0]
    return tested.size > 0 and group_evidence(X, screen(tested)) > 0
