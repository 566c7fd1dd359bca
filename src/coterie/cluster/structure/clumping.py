"""Whether a few rows in many columns lie in clumps, by a rotation test (Langsrud, 2005).

Rotating the rows at random keeps their covariance, and gives the Gaussian clouds to compare with.
Nothing is fitted, so it sees many groups among rows that are too few for a mixture.
"""

import numpy as np

from coterie.cluster.structure.dependence import FAINT, normal_scores
from coterie.cluster.structure.small_sample import MOST_ROWS
from coterie.cluster.structure.variables import dequantized
from coterie.core.arrays import Floats
from coterie.distances.scales import two_valued

FEWEST_AXES, _ROTATIONS = 5, 20
_NEIGHBORS = slice(1, 3)  # not the nearest, which may be the same thing measured twice


def clumping(X: Floats) -> float:
    """By how many standard errors distinct rows lie nearer to their neighbours than by chance.

    It is minus infinity where the test does not apply.
    """
    if len(X) > MOST_ROWS:
        return -np.inf
    rng, measured = np.random.default_rng(0), X[:, ~two_valued(X) & (np.ptp(X, axis=0) > 0)]
    if min(measured.shape) < FEWEST_AXES:
        return -np.inf
    scores = normal_scores(dequantized(measured, rng))
    variances, patterns = np.linalg.eigh(scores @ scores.T / len(X))
    if (kept := variances > FAINT**2).sum() < FEWEST_AXES:
        return -np.inf
    deviations = np.sqrt(variances[kept])

    def rotated() -> Floats:
        noise = rng.normal(size=(len(X), len(deviations)))
        return np.linalg.qr(noise - noise.mean(axis=0))[0]

    by_chance = [_nearness(rotated() * deviations) for _ in range(_ROTATIONS)]
    excess = _nearness(patterns[:, kept] * deviations) - np.mean(by_chance)
    return float(excess / (np.std(by_chance) + 1e-9))


def _nearness(rows: Floats) -> float:
    """Of their directions, so that heavy tails do not count."""
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)
    logs = np.log(np.sort(1 - rows @ rows.T, axis=1)[:, 1:].clip(1e-12))
    return float(logs.mean() - logs[:, _NEIGHBORS].mean())
