"""Whether variables depend on each other at all, and whether they do so as in a single cloud."""

import math

import numpy as np

from coterie.cluster.assignment import compacted
from coterie.cluster.prototypes.merge_path import descend, ward_costs
from coterie.cluster.prototypes.mixture import TIED, Mixture, k_means, moments_of
from coterie.cluster.prototypes.moments import Prototypes
from coterie.cluster.prototypes.seeding import spread_out
from coterie.cluster.prototypes.sweep import Tiles
from coterie.cluster.prototypes.transform import principal_axes
from coterie.core.arrays import Floats, Ints

_AXES, _MOST_COMPONENTS, _BLOCK = 8, 8, 100
FAINT = 0.12
_PARAMETER_COST = 1.5  # nats: between AIC's and BIC's
_FREEDOMS = np.array([3, 4, 6, 9, 14, 25, 60, 1e4])  # of the t distributions that are tried


def dependence(X: Floats, variables: Ints) -> Floats:
    """How much each column depends on those of other `variables`, in standard errors.

    It is Pearson's chi-squared between the quarters that two columns cut the rows into: the
    strongest of a column's, or all of them together.
    """
    n, d = X.shape
    cuts = np.sort(X, axis=0)[[n // 4, n // 2, 3 * n // 4]]
    cuts = np.minimum(cuts, np.nextafter(X.max(axis=0), -np.inf))  # so that some rows lie above
    above = (X.T[:, None] > cuts.T[:, :, None]).astype(np.float64)
    above -= above.mean(axis=2, keepdims=True)
    variances, axes = np.linalg.eigh(above @ above.transpose(0, 2, 1))
    used = variances > 1e-6
    scores = (axes * (used / np.sqrt(variances.clip(1e-6)))[:, None]).transpose(0, 2, 1) @ above
    flat, others = scores.reshape(3 * d, n).astype(np.float32), variables[:, None] != variables
    squares = n * ((flat @ flat.T) ** 2).reshape(d, 3, d, 3).sum(axis=(1, 3)) * others
    freedoms = np.outer(used.sum(axis=1), used.sum(axis=1)) * others
    strongest = _in_errors(squares, freedoms).max(axis=1) - np.sqrt(np.log(d)) / 2
    return np.maximum(strongest, _in_errors(squares.sum(axis=1), freedoms.sum(axis=1)))


def _in_errors(squares: Floats, freedoms: Floats) -> Floats:
    """A chi-squared as a standard normal, by Wilson and Hilferty's cube root."""
    variance = 2 / (9 * freedoms.clip(1))
    return (np.cbrt(squares / freedoms.clip(1)) - 1 + variance) / np.sqrt(variance)


def normal_scores(X: Floats) -> Floats:
    """Each column, which has no ties, as the standard normal values of the same ranks."""
    from scipy.special import ndtri

    n, scores = len(X), np.empty(X.shape)
    np.put_along_axis(scores, X.argsort(axis=0), ndtri((np.arange(n)[:, None] + 0.5) / n), axis=0)
    return scores


def dependence_on(targets: Floats, X: Floats) -> Floats:
    """The `dependence` of each column of `X` on the targets alone, allowing for their number."""
    count, found = targets.shape[1], []
    for start in range(0, X.shape[1], _BLOCK):
        both = np.hstack([targets, X[:, start : start + _BLOCK]])
        found.append(dependence(both, np.minimum(np.arange(both.shape[1]), count))[count:])
    return np.concatenate(found) - np.sqrt(np.log(X.shape[1])) / 2


def principal_scores(X: Floats) -> Floats:
    """The leading principal components of the normal scores.

    One cloud with any margins and an elliptical copula is elliptical in them.
    """
    n, scores = len(X), normal_scores(X)
    axes, deviations = principal_axes(scores, np.ones(n), min(_AXES, 2 + n // 20))
    # Along an axis with hardly any spread, the scores' own roughness would pass for structure.
    return scores @ axes[deviations > FAINT].T


def split_evidence(principal: Floats) -> float:
    """The nats gained by the best cut across a leading axis, after naming each row's side.

    It has few parameters, so it sees two groups among rows that are too few for a mixture.
    """
    n, columns = len(principal), np.sort(principal[:, :3] - principal[:, :3].mean(axis=0), axis=0)
    below = np.arange(1, n)[:, None]
    explained = columns.cumsum(axis=0)[:-1] ** 2 / (below * (n - below)) / columns.var(axis=0)
    share = below / n
    naming = share * np.log(share) + (1 - share) * np.log(1 - share)
    gains = naming - np.log((1 - explained).clip(1e-12)) / 2
    return float(n * gains[np.abs(share[:, 0] - 0.5) < 0.35].max(initial=-np.inf))


def mixture_evidence(principal: Floats, enough: float = np.inf) -> float:
    """By how many nats a mixture beats the best t distribution, after the cost of its parameters.

    The search ends once it has found `enough`.
    """
    (n, d), ones = principal.shape, np.ones(len(principal))
    if d < 2:
        return -np.inf
    white = principal / principal.std(axis=0)
    round_tiles, white_tiles = Tiles(principal), Tiles(white)
    cloud, best = t_log_likelihood(white), -np.inf
    seeds = spread_out(
        principal, ones, min(_MOST_COMPONENTS, 2 + n // 20), np.random.default_rng(0)
    )
    path = descend(
        k_means(round_tiles, seeds),
        lambda moments: k_means(round_tiles, moments.means),
        ward_costs,
        lambda moments: compacted(round_tiles.nearest(Prototypes.round(moments.means))),
        least=2,
    )
    for labels in reversed(list(path)):
        for kind in (Mixture(TIED, 1e-3), Mixture(3 * d, 1e-3)):
            fitted = kind.fit(white_tiles, moments_of(white, ones, labels))
            added = kind.free_parameters(fitted) - 1 - d * (d + 3) / 2
            best = max(best, -fitted.objective / 2 - cloud - added * _PARAMETER_COST)
        if best >= enough:
            break
    return best


def t_log_likelihood(white: Floats) -> float:
    """That of the best spherical t distribution about the origin."""
    (n, d), freedoms = white.shape, _FREEDOMS[:, None]
    squares, scales = np.einsum("ij,ij->i", white, white), np.ones((len(freedoms), 1))
    for _ in range(4):
        weights = (freedoms + d) / (freedoms + squares / scales)
        scales = (weights @ squares / weights.sum(axis=1) / d)[:, None]
    constants = np.array([math.lgamma((f + d) / 2) - math.lgamma(f / 2) for f in _FREEDOMS])
    terms = (freedoms + d) * np.log1p(squares / scales / freedoms)
    terms += d * np.log(np.pi * freedoms * scales)
    return float((n * constants - terms.sum(axis=1) / 2).max())
