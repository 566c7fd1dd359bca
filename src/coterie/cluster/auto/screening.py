"""Find the columns that can hold no groups: those with one hump and no tie to any other column."""

import numpy as np

from coterie.cluster.prototypes.ridges import rounding_variances
from coterie.core.arrays import Bools, Floats

MOST_COLUMNS = 100  # among more, groups may show only in many faint ties together
BINS, DIP = 16, 0.7  # a valley is a bin with at most this share of a bin on either side
LIKELY, CERTAIN = 3.0, 5.0  # standard errors


def uninformative_columns(X: Floats) -> Bools:
    """None is idle unless some other column is certain not to be."""
    if X.shape[1] > MOST_COLUMNS:
        return np.zeros(X.shape[1], bool)
    signs = np.maximum(_valleys(X), _ties(X))
    return (signs < LIKELY) & (signs.max() >= CERTAIN)


def _valleys(X: Floats) -> Floats:
    """How many standard errors deep each column's deepest valley is."""
    steps, ranges = np.sqrt(12 * rounding_variances(X)), np.ptp(X, axis=0)
    # Rounded values are spread over their step, or every step would be a valley.
    places = X - X.min(axis=0) + steps * np.random.default_rng(0).random((len(X), 1))
    bins = (places * (BINS / (ranges + steps).clip(1e-300))).astype(np.int64).clip(max=BINS - 1)
    counts = np.array([np.bincount(column, minlength=BINS) for column in bins.T])
    left = np.maximum.accumulate(counts, axis=1)
    sides = np.minimum(left, np.maximum.accumulate(counts[:, ::-1], axis=1)[:, ::-1])
    depths = (sides - counts) / np.sqrt(sides + counts + 1) * (counts <= DIP * sides)
    is_two_valued = (ranges > 0) & (ranges < 1.5 * steps)
    return np.maximum(depths.max(axis=1), LIKELY * is_two_valued)


def _ties(X: Floats) -> Floats:
    """Each column's ties to the others, the strongest or all together, in standard errors.

    A tie is Pearson's chi-squared between the quarters that two columns cut the rows into.
    """
    n, d = X.shape
    cuts = np.sort(X, axis=0)[[n // 4, n // 2, 3 * n // 4]]
    cuts = np.minimum(cuts, np.nextafter(X.max(axis=0), -np.inf))  # so that some rows lie above
    above = (X.T[:, None] > cuts.T[:, :, None]).astype(np.float64)
    above -= above.mean(axis=2, keepdims=True)
    variances, axes = np.linalg.eigh(above @ above.transpose(0, 2, 1))
    used = variances > 1e-6
    scores = (axes * (used / np.sqrt(variances.clip(1e-6)))[:, None]).transpose(0, 2, 1) @ above
    flat, others = scores.reshape(3 * d, n), 1 - np.eye(d)
    squares = n * ((flat @ flat.T) ** 2).reshape(d, 3, d, 3).sum(axis=(1, 3)) * others
    freedoms = np.outer(used.sum(axis=1), used.sum(axis=1)) * others
    strongest = _in_errors(squares, freedoms).max(axis=1) - np.sqrt(np.log(d)) / 2
    return np.maximum(strongest, _in_errors(squares.sum(axis=1), freedoms.sum(axis=1)))


def _in_errors(squares: Floats, freedoms: Floats) -> Floats:
    """A chi-squared as a standard normal, by Wilson and Hilferty's cube root."""
    variance = 2 / (9 * freedoms.clip(1))
    return (np.cbrt(squares / freedoms.clip(1)) - 1 + variance) / np.sqrt(variance)
