"""Cholesky roots of many small covariances, where a call to LAPACK for each would be the cost."""

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.jit import inlined, kernel


def inverse_roots(covariances: Floats) -> tuple[Floats, Floats]:
    """Factors that whiten each covariance, and the log of each one's determinant."""
    factors, log_volumes = np.zeros(covariances.shape), np.empty(len(covariances))
    _invert_roots(covariances.copy(), factors, log_volumes)
    return factors, log_volumes


def merged_log_volumes(
    covariances: Floats, means: Floats, sizes: Floats, first: Ints, second: Ints
) -> Floats:
    """The log determinant of the covariance that each pair of clusters has together."""
    out = np.empty(len(first))
    _merge_roots(covariances, means, sizes, first, second, np.empty(covariances.shape[1:]), out)
    return out


@inlined
def _take_root(matrix: Floats) -> float:
    """Replace the lower triangle with the root's, and return the log determinant."""
    log_volume = 0.0
    for a in range(len(matrix)):
        for b in range(a + 1):
            rest = matrix[a, b]
            for c in range(b):
                rest -= matrix[a, c] * matrix[b, c]
            if b < a:
                matrix[a, b] = rest / matrix[b, b]
            else:  # rounding can leave nothing of a variance that the other features explain
                rest = max(rest, 1e-15 * matrix[a, a], 1e-300)
                matrix[a, a] = np.sqrt(rest)
                log_volume += np.log(rest)
    return log_volume


@kernel
def _invert_roots(roots: Floats, factors: Floats, log_volumes: Floats) -> None:
    for k in range(len(roots)):
        root, factor = roots[k], factors[k]
        log_volumes[k] = _take_root(root)
        for a in range(len(root)):
            line = factor[a]
            line[a] = 1 / root[a, a]
            for b in range(a):
                weight, earlier = root[a, b] * line[a], factor[b]
                for c in range(b + 1):
                    line[c] -= weight * earlier[c]


@kernel
def _merge_roots(
    covariances: Floats,
    means: Floats,
    sizes: Floats,
    first: Ints,
    second: Ints,
    joint: Floats,
    out: Floats,
) -> None:
    for pair in range(len(out)):
        i, j = first[pair], second[pair]
        part = sizes[i] / (sizes[i] + sizes[j])
        for a in range(len(joint)):
            step = part * (1 - part) * (means[i, a] - means[j, a])
            for b in range(a + 1):
                within = part * covariances[i, a, b] + (1 - part) * covariances[j, a, b]
                joint[a, b] = within + step * (means[i, b] - means[j, b])
        out[pair] = _take_root(joint)
