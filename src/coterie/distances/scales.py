"""What kind of scale the columns of a matrix are on."""

import numpy as np

from coterie.core.arrays import Bools, Floats

SCALES = ("auto", "each", "none")
_FEWEST_CHANNELS, _FEWEST_COMPONENTS = 16, 3
_GLANCED_ROWS, _GLANCED_COLUMNS = 2000, 200


def two_valued(X: Floats) -> Bools:
    """The columns that hold exactly two values: flags, and the levels of one-hot categories."""
    low, high = X.min(axis=0), X.max(axis=0)
    return (low < high) & np.logical_or(np.equal(X, low), np.equal(X, high)).all(axis=0)


def share_a_scale(X: Floats) -> bool:
    """Whether the columns of (n_rows, n_columns) are in one unit, so that their spreads count.

    Principal components are centred and uncorrelated. Pixels, spectra and embeddings are many
    columns that cover much the same range.
    """
    X = X[:: 1 + len(X) // _GLANCED_ROWS, :: 1 + X.shape[1] // _GLANCED_COLUMNS]
    X = X[:, np.ptp(X, axis=0) > 0]
    if X.shape[1] < _FEWEST_COMPONENTS or two_valued(X).mean() > 0.1:
        return False
    X = X / np.abs(X).max()
    deviations = X.std(axis=0)
    if deviations.max() < 1.15 * deviations.min():  # standardised, so no unit is left to keep
        return False
    return are_components(X) or _are_channels(X)


def are_components(X: Floats) -> bool:
    """Whether these columns, of which none is constant, are centred and uncorrelated."""
    deviations, chance = X.std(axis=0), 4 / np.sqrt(max(len(X), 400))
    if deviations.min() < 1e-3 * deviations.max():
        return False
    ties = np.abs(np.corrcoef(X.T) - np.eye(X.shape[1]))
    return bool((np.abs(X.mean(axis=0)) < chance * deviations).all() and ties.max() < chance / 2)


def _are_channels(X: Floats) -> bool:
    if X.shape[1] < _FEWEST_CHANNELS:
        return False
    low, high = X.min(axis=0), X.max(axis=0)
    usual = np.median(high - low)
    alike = (high - low > usual / 2) & (low < np.median(high)) & (high > np.median(low))
    return bool(alike.mean() >= 0.75 and (high - low).max() < 2.5 * usual)
