"""Bayesian optimisation of a costly function over a fixed list of settings."""

import math
from collections.abc import Callable

import numpy as np

from coterie.core.arrays import Floats

LENGTH_SCALES = (0.03, 0.1, 0.3)  # as shares of the list; the likeliest is used at each step
NOISE = 1e-3


def maximize(
    function: Callable[[int], float], count: int, first: list[int], n_calls: int
) -> dict[int, float]:
    """Try the `first` settings of `range(count)`, then those of most expected improvement.

    Returns the value of each setting tried, in order. None is tried twice.
    """
    values = {setting: function(setting) for setting in list(dict.fromkeys(first))[:n_calls]}
    places = np.linspace(0, 1, count)
    while len(values) < min(n_calls, count):
        tried = list(values)
        gains = expected_improvement(places[tried], np.array(list(values.values())), places)
        gains[tried] = -np.inf
        setting = int(gains.argmax())
        values[setting] = function(setting)
    return values


def expected_improvement(tried: Floats, values: Floats, places: Floats) -> Floats:
    """Under a Gaussian process with a Matern 5/2 kernel, on standardised values."""
    values = (values - values.mean()) / (values.std() or 1.0)
    # One process for each length scale, along the first axis.
    links = _matern(tried[:, None] - np.append(tried, places))
    roots = np.linalg.cholesky(links[:, :, : len(tried)] + NOISE * np.eye(len(tried)))
    inverses = np.linalg.inv(roots)
    whitened = inverses @ values
    best = ((whitened**2).sum(axis=1) / 2 + np.log(roots.diagonal(0, 1, 2)).sum(axis=1)).argmin()
    links = inverses[best] @ links[best, :, len(tried) :]
    deviation = np.sqrt((1 - (links**2).sum(axis=0)).clip(1e-12))
    z = (whitened[best] @ links - values.max()) / deviation
    below = np.array(list(map(math.erfc, (z / -math.sqrt(2)).tolist()))) / 2
    return deviation * (z * below + np.exp(-z * z / 2) / math.sqrt(2 * math.pi))


def _matern(gaps: Floats) -> Floats:
    r = np.multiply.outer(math.sqrt(5) / np.array(LENGTH_SCALES), np.abs(gaps))
    return (1 + r + r * r / 3) * np.exp(-r)
