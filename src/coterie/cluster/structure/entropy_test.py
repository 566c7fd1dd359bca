"""Could the rows be a single cloud, Gaussian, skewed or uniform?"""

import math
from typing import Any

import numpy as np

from coterie.cluster.prototypes.mixture import TIED, Mixture, moments_of
from coterie.cluster.prototypes.sweep import Tiles
from coterie.core.arrays import Floats
from coterie.distances import Metric, as_points
from coterie.neighbors import NeighborIndex

MOST_TESTED_FEATURES = 3  # beyond this, neighbours do not measure entropy well enough
_GAUSSIAN_ENTROPY = math.log(2 * math.pi * math.e) / 2  # of one column with a variance of 1
_NEIGHBOR = 4
_DIGAMMA = 1 + 1 / 2 + 1 / 3 - np.euler_gamma  # at _NEIGHBOR


def is_single_cloud(X: Floats) -> bool:
    """Whether these distinct rows have the entropy of a Gaussian, or of their bounding box.

    Those are the most that their covariance and their range allow, and any grouping lowers it.
    The rows' own is Kozachenko and Leonenko's estimate. The Gaussian may be that of their logs.
    """
    X = X[:, np.ptp(X, axis=0) > 0]
    n, d = X.shape
    if not 1 <= d <= MOST_TESTED_FEATURES or n <= 10 * _NEIGHBOR:
        return False
    boxed = np.ascontiguousarray((X - X.min(axis=0)) / np.ptp(X, axis=0))
    gaussian = d * _GAUSSIAN_ENTROPY
    if _has_entropy(as_points(boxed), 0.0) or _has_entropy(as_points(X, "mahalanobis"), gaussian):
        return True
    logs = _unskewed(boxed)
    return _has_entropy(as_points(logs, "mahalanobis"), gaussian) and not _has_minority(boxed, logs)


def _has_entropy(points: Any, most: float) -> bool:
    n, d = points.rows.shape
    radii = NeighborIndex(points).nearest(_NEIGHBOR).distances[:, -1].clip(1e-300)
    ball = d / 2 * math.log(math.pi) - math.lgamma(d / 2 + 1)
    entropy = math.log(n - 1) - _DIGAMMA + ball + d * np.log(radii).mean()
    return bool(entropy > most - (1 + d) / math.sqrt(n) / 2)  # about two standard errors


def _unskewed(boxed: Floats) -> Floats:
    """Each column's log, after the shift that puts its median midway between its outer deciles."""
    low, middle, high = np.quantile(boxed, [0.1, 0.5, 0.9], axis=0)
    flipped = middle - low > high - middle
    low, middle, high = np.where(flipped, [1 - high, 1 - middle, 1 - low], [low, middle, high])
    shift = (middle**2 - low * high) / np.maximum(low + high - 2 * middle, 1e-9)
    return np.log(np.where(flipped, 1 - boxed, boxed) + np.maximum(shift, low / 2 + 1e-9))


def _has_minority(boxed: Floats, logs: Floats) -> bool:
    """A small group to one side looks like skew. But then two Gaussians fit better."""
    (n, d), weights = boxed.shape, np.ones(len(boxed))
    volume = np.linalg.slogdet(np.atleast_2d(np.cov(logs.T, ddof=0)))[1]
    skewed = -logs.sum() - n * (volume / 2 + d * _GAUSSIAN_ENTROPY)
    white = Metric.fit(boxed, "mahalanobis").embed(boxed)
    outwards = white @ (np.einsum("ij,ij->i", white, white) @ white)
    labels = (outwards.argsort().argsort() >= 0.85 * n).astype(np.int64)
    pair = Mixture(TIED, 1e-12).fit(Tiles(boxed), moments_of(boxed, weights, labels))
    return bool(-pair.objective / 2 > skewed)
