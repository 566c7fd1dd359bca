"""The one check that a matrix holds no NaN and no infinity."""

from typing import Any

import numpy as np

from coterie.arrays import Floats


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
    raise ValueError(f"{role} contains {value} at {place}, counting from 0. {advice}".strip())
