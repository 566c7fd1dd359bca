"""Checks that a matrix holds no NaN, no infinity, and no number too large to work with."""

from typing import Any

import numpy as np

from coterie.core.arrays import Floats
from coterie.core.wording import InputError

LARGEST = 1e304  # leaves room to subtract and add up
WIDEST_RANGE = 1e100  # of the largest number to the rows' usual difference; its square must fit


def check_finite(
    X: Floats, role: str, *, names: Any = None, first_row: int = 0, advice: str = ""
) -> None:
    """Name the first bad cell. `first_row` is the position of X in a larger table."""
    with np.errstate(all="ignore"):
        if np.isfinite(X.sum()) or np.isfinite(X).all():
            return
    row, column = np.unravel_index(np.isfinite(X).argmin(), X.shape)
    value = "NaN" if np.isnan(X[row, column]) else "infinity"
    name = "" if names is None else f" ({names[column]!r})"
    place = f"row {first_row + row}, column {column}{name}"
    raise InputError(f"{role} contains {value} at {place}, counting from 0. {advice}".strip())


def check_range(X: Floats) -> None:
    """Refuse a number beside which the differences between the other rows would vanish."""
    largest = float(max(X.max(), X.min(), key=abs))
    if abs(largest) > LARGEST or abs(largest) / WIDEST_RANGE > _usual_difference(X):
        column = np.equal(X, largest).any(axis=0).argmax()
        raise InputError(
            f"Column {column}, counting from 0, contains {largest:.3g}, which is too large for the "
            "distances between rows to be worked out. Drop or replace such cells, or rescale."
        )


def _usual_difference(X: Floats) -> float:
    steps = np.abs(np.diff(X[:: 1 + len(X) // 200], axis=0)).max(axis=1)
    return float(np.median(steps[steps > 0])) if steps.any() else np.inf
