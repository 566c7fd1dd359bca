"""The two distances of the family, each a way to turn moments into prototypes."""

from dataclasses import dataclass

import numpy as np

from coterie.cluster.prototypes.moments import (
    Moments,
    Prototypes,
    covariances,
    pooled_covariance,
)
from coterie.cluster.prototypes.roots import inverse_roots
from coterie.core.arrays import Floats


@dataclass(frozen=True)
class Euclidean:
    needs_scatters = False

    def prototypes(self, moments: Moments) -> Prototypes:
        return Prototypes.round(moments.means)

    def error(self, moments: Moments, before: Prototypes, after: Prototypes) -> float:
        """J0 of the memberships that `before` gave, under the prototypes `after`."""
        steps = ((after.centers - before.centers) ** 2).sum(axis=1)
        return max(0.0, moments.objective - moments.masses @ steps)


@dataclass(frozen=True)
class Mahalanobis:
    """Each cluster has a shape of its own, and all have the same volume."""

    ridge: Floats  # for each feature
    needs_scatters = True

    def pooled(self, moments: Moments) -> Floats:
        """The clusters' common covariance, drawn towards its diagonal where rows are few."""
        pooled = pooled_covariance(moments)
        doubt = len(pooled) / (len(pooled) + moments.masses.sum())
        return (1 - doubt) * pooled + np.diag(doubt * pooled.diagonal() + self.ridge)

    def covariances(self, moments: Moments) -> Floats:
        pooled = self.pooled(moments)
        shapes = covariances(moments, len(pooled) + 2, 1e-3 * self.ridge, pooled)
        # A far-off row can stretch a shape until rounding errors outgrow the ridge.
        return shapes * (1 + 1e-11 * np.eye(len(pooled)))

    def prototypes(self, moments: Moments) -> Prototypes:
        factors, log_volumes = inverse_roots(self.covariances(moments))
        factors *= np.exp(log_volumes / (2 * factors.shape[1]))[:, None, None]
        return Prototypes(moments.means, factors, np.zeros(len(factors)))

    def error(self, moments: Moments, before: Prototypes, after: Prototypes) -> float:
        return max(0.0, float(np.vdot(after.factors @ moments.scatters, after.factors)))


Distance = Euclidean | Mahalanobis
