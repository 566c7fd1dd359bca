"""Columns as the tests for structure need them: without ties, and with one-hot levels together."""

import numpy as np

from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.jit import kernel

_WIDE_GAP = 3.0  # times the steps beside it: such a gap is real, and no effect of rounding


def dequantized(X: Floats, rng: np.random.Generator) -> Floats:
    """Each value of (n_rows, n_columns) moved at random within the cell that it was rounded to.

    Otherwise the space between any two levels of a count or a rating would be a valley.
    """
    columns = np.ascontiguousarray(X.T)
    out = rng.random(columns.shape)
    _spread(columns, columns.argsort(axis=1), np.empty(len(X)), out)
    return out.T


@kernel
def _spread(columns: Floats, orders: Ints, levels: Floats, out: Floats) -> None:
    """`out` comes with a uniform draw for each value."""
    for c in range(len(columns)):
        values, count = columns[c], 0
        for i in orders[c]:
            if not count or values[i] != levels[count - 1]:
                levels[count] = values[i]
                count += 1
        level = 0
        for i in orders[c]:
            level += values[i] != levels[level]
            below, above = _step(levels, count, level - 1), _step(levels, count, level)
            out[c, i] = values[i] - below / 2 + out[c, i] * (below + above) / 2


@kernel
def _step(levels: Floats, count: int, place: int) -> float:
    """From this level to the next, or the larger step beside it if that is a real gap."""
    if count < 2:
        return 1.0
    place = min(max(place, 0), count - 2)
    own = levels[place + 1] - levels[place]
    before = levels[place] - levels[place - 1] if place else 0.0
    after = levels[place + 2] - levels[place + 1] if place + 2 < count else 0.0
    beside = max(before, after)
    return float(beside if 0 < _WIDE_GAP * beside < own else own)


def variable_numbers(X: Floats, flags: Bools) -> Ints:
    """A number for each column. Adjacent `flags` that never hold together share one."""
    numbers, taken, number = np.empty(X.shape[1], np.int64), None, -1
    for column, is_flag in enumerate(flags):
        holds = X[:, column] > X[:, column].min() if is_flag else None
        if holds is not None and taken is not None and not (taken & holds).any():
            taken = taken | holds
        else:
            taken, number = holds, number + 1
        numbers[column] = number
    return numbers
