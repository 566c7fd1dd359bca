"""k-means and Gaussian mixtures."""

from dataclasses import dataclass

import numpy as np

from coterie.cluster.prototypes.moments import (
    Moments,
    Prototypes,
    covariances,
    pooled_covariance,
)
from coterie.cluster.prototypes.roots import inverse_roots, merged_log_volumes
from coterie.cluster.prototypes.rules import NEAREST, POSTERIOR, Rule
from coterie.cluster.prototypes.sweep import Sweepable, sweep
from coterie.core.arrays import Floats, Ints
from coterie.core.jit import kernel

TIED = 1e9  # a prior so strong that all clusters share one covariance


def k_means(rows: Sweepable, centers: Floats, iterations: int = 15) -> Moments:
    before = np.inf
    for _ in range(iterations):
        moments = sweep(rows, Prototypes.round(centers), Rule(NEAREST), False)
        moments = moments if moments.sizes.all() else moments.take(moments.sizes > 0)
        if before - moments.objective <= 1e-3 * moments.objective:
            break
        centers, before = moments.means, moments.objective
    return moments


def moments_of(rows: Floats, weights: Floats, labels: Ints) -> Moments:
    """The moments of groups that are already known. None may be empty."""
    count, features = labels.max() + 1, rows.shape[1]
    sizes, means = np.zeros(count), np.zeros((count, features))
    scatters = np.zeros((count, features, features))
    _add_groups(rows, weights, labels, sizes, means, scatters)
    return Moments(sizes, sizes, means, scatters, np.nan)


@kernel
def _add_groups(
    rows: Floats, weights: Floats, labels: Ints, sizes: Floats, means: Floats, scatters: Floats
) -> None:
    """Welford's update."""
    for i in range(len(rows)):
        k, row = labels[i], rows[i]
        sizes[k] += weights[i]
        step, mean = weights[i] / sizes[k], means[k]
        for a in range(len(row)):
            pull, line = weights[i] * (1 - step) * (row[a] - mean[a]), scatters[k, a]
            for b in range(len(row)):
                line[b] += pull * (row[b] - mean[b])
        for a in range(len(row)):
            mean[a] += step * (row[a] - mean[a])


def gaussians_from(moments: Moments, shapes: Floats) -> Prototypes:
    """Prototypes whose distance plus cost is minus twice the log of weight times density."""
    factors, log_volumes = inverse_roots(shapes)
    weights = np.maximum(moments.sizes / moments.sizes.sum(), 1e-290)
    constant = shapes.shape[1] * np.log(2 * np.pi)
    return Prototypes(moments.means, factors, log_volumes - 2 * np.log(weights) + constant)


@dataclass(frozen=True)
class Mixture:
    """A kind of Gaussian mixture: see `moments.covariances` for the two settings."""

    prior: float
    ridge: Floats | float

    def shapes(self, moments: Moments) -> Floats:
        return covariances(moments, self.prior, self.ridge, pooled_covariance(moments))

    def gaussians(self, moments: Moments) -> Prototypes:
        return gaussians_from(moments, self.shapes(moments))

    def fit(self, rows: Sweepable, moments: Moments, iterations: int = 15) -> Moments:
        """EM, until a step gains under a thousandth of a nat a row."""
        before = np.inf
        for _ in range(iterations):
            moments = sweep(rows, self.gaussians(moments), Rule(POSTERIOR), True)
            moments = moments if moments.sizes.min() > 0.5 else moments.take(moments.sizes > 0.5)
            if before - moments.objective < 2e-3 * moments.sizes.sum():
                break
            before = moments.objective
        return moments

    def merge_costs(self, moments: Moments, first: Ints, second: Ints) -> Floats:
        """Twice the log likelihood that merging each pair would lose."""
        shapes, sizes = self.shapes(moments), np.ascontiguousarray(moments.sizes)
        joint = merged_log_volumes(shapes, moments.means, sizes, first, second)
        own = sizes * inverse_roots(shapes)[1]
        return (sizes[first] + sizes[second]) * joint - own[first] - own[second]

    def free_parameters(self, moments: Moments) -> float:
        """A cluster's covariance counts as far as its own rows outweigh the prior."""
        count, features = moments.means.shape
        own = np.mean(moments.masses / (moments.masses + self.prior))
        shape = features * (features + 1) / 2
        return float(count * (1 + features) + shape * (1 + (count - 1) * own))
