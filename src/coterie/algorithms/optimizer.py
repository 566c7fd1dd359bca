"""Bayesian optimisation of a costly function over a fixed list of settings."""

import math
from collections.abc import Callable

import numpy as np

from coterie.arrays import Floats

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
    fits = [_posterior(tried, values, places, length) for length in LENGTH_SCALES]
    _, mean, deviation = max(fits, key=lambda fit: fit[0])
    z = (mean - values.max()) / deviation
    below = np.array([math.erfc(-one / math.sqrt(2)) / 2 for one in z.tolist()])
    return deviation * (z * below + np.exp(-z * z / 2) / math.sqrt(2 * math.pi))


def _posterior(
    tried: Floats, values: Floats, places: Floats, length: float
) -> tuple[float, Floats, Floats]:
    """The log likelihood, less a constant, and the mean and standard deviation at each place."""
    root = np.linalg.cholesky(_matern(tried, tried, length) + NOISE * np.eye(len(tried)))
    inverse = np.linalg.inv(root)
    whitened, links = inverse @ values, inverse @ _matern(tried, places, length)
    likelihood = -whitened @ whitened / 2 - np.log(root.diagonal()).sum()
    return likelihood, whitened @ links, np.sqrt((1 - (links**2).sum(axis=0)).clip(1e-12))


def _matern(first: Floats, second: Floats, length: float) -> Floats:
    r = math.sqrt(5) * np.abs(first[:, None] - second) / length
    return (1 + r + r * r / 3) * np.exp(-r)
