"""Prototypes, and the sums over rows from which the next ones are made."""

from typing import NamedTuple, Self

import numpy as np

from coterie.core.arrays import Bools, Floats, Ints

# The columns of raw sums. A gap for each feature starts at GAPS, and their products follow.
SIZE, MASS, OBJECTIVE, GAPS = range(4)


class Prototypes(NamedTuple):
    """The distance from x to cluster k is |factors[k] (x - centers[k])|^2."""

    centers: Floats
    factors: Floats  # lower triangular; clusters by 0 by 0 stands for the identity
    costs: Floats  # see `rules.share`

    @classmethod
    def round(cls, centers: Floats) -> Self:
        count = len(centers)
        return cls(np.ascontiguousarray(centers), np.empty((count, 0, 0)), np.zeros(count))

    def take(self, clusters: Ints | Bools) -> "Prototypes":
        return Prototypes(*(field[clusters] for field in self))


class Moments(NamedTuple):
    sizes: Floats  # the sum of each cluster's memberships
    masses: Floats  # the sum of its pulls, which weight the two below
    means: Floats
    scatters: Floats  # about the means; clusters by 0 by 0 if they were not asked for
    objective: float

    def take(self, clusters: Ints | Bools) -> "Moments":
        sizes, masses, means, scatters = (field[clusters] for field in self[:4])
        return Moments(sizes, masses, means, scatters, self.objective)

    def merged(self, a: int, b: int) -> "Moments":
        """With cluster b folded into cluster a."""
        sizes, masses, means, scatters = (field.copy() for field in self[:4])
        step, total = means[b] - means[a], max(masses[a] + masses[b], 1e-300)
        if scatters.size:
            scatters[a] += scatters[b] + np.outer(step, step) * (masses[a] * masses[b] / total)
        means[a] += step * (masses[b] / total)
        sizes[a], masses[a] = sizes[a] + sizes[b], total
        return Moments(sizes, masses, means, scatters, np.nan).take(np.arange(len(sizes)) != b)


def sums_width(features: int, scatters: bool) -> int:
    """Raw sums have a row for each cluster. The first row holds the whole objective."""
    return GAPS + features + features * features * scatters


def moments_from_sums(sums: Floats, centers: Floats) -> Moments:
    """Sums are of gaps from the old centres, where they keep more digits than sums of rows."""
    count, features = centers.shape
    masses = sums[:, MASS]
    gaps = sums[:, GAPS : GAPS + features]
    steps = gaps / np.maximum(masses, 1e-290)[:, None]
    side = features if sums.shape[1] > GAPS + features else 0
    scatters = sums[:, GAPS + features :].reshape(count, side, side)
    if side:
        scatters = scatters - gaps[:, :, None] * steps[:, None]
    return Moments(sums[:, SIZE], masses, centers + steps, scatters, float(sums[0, OBJECTIVE]))


def covariances(moments: Moments, prior: float, ridge: Floats | float, pooled: Floats) -> Floats:
    """Each cluster's covariance, as if it had `prior` more rows of the `pooled` one."""
    shrunk = (moments.scatters + prior * pooled) / (moments.masses + prior)[:, None, None]
    return shrunk + ridge * np.eye(len(pooled))


def pooled_covariance(moments: Moments) -> Floats:
    return moments.scatters.sum(axis=0) / moments.masses.sum()
