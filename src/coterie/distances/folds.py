"""How the gaps along each feature add up to a total that orders pairs as their distance does.

A kernel takes a fold as an argument and calls `add_gap`; Numba then compiles and caches one
version of it for each kind of fold.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from coterie.core.arrays import Floats
from coterie.core.fastmath import power
from coterie.core.jit import inlined, kernel


class Squares(NamedTuple):
    exponent: float = 2.0

    def add(self, total: float, gap: float) -> float:
        return total + gap * gap


class Absolutes(NamedTuple):
    exponent: float = 1.0

    def add(self, total: float, gap: float) -> float:
        return total + abs(gap)


class Largest(NamedTuple):
    exponent: float = 1.0

    def add(self, total: float, gap: float) -> float:
        return max(total, abs(gap))


class Powers(NamedTuple):
    exponent: float

    def add(self, total: float, gap: float) -> float:
        return total + power(abs(gap), self.exponent)


class SteepPowers(NamedTuple):
    """Keeps the distance itself as the total, since high powers of a gap would overflow."""

    p: float
    exponent: float = 1.0

    def add(self, total: float, gap: float) -> float:
        low, high = min(total, abs(gap)), max(total, abs(gap), 1e-300)
        return max(total, abs(gap)) * power(1 + power(low / high, self.p), 1 / self.p)


# For each of them, the total is the Minkowski distance to the power `exponent`.
Fold = Squares | Absolutes | Largest | Powers | SteepPowers


_PLAIN_FOLDS: dict[float, Fold] = {1: Absolutes(), 2: Squares(), np.inf: Largest()}


def minkowski_fold(p: float) -> Fold:
    """The quickest fold for this p."""
    return _PLAIN_FOLDS.get(p) or (Powers(float(p)) if p <= 8 else SteepPowers(float(p)))


def add_gap(self: Fold, total: float, gap: float) -> float:
    return self.add(total, gap)


@overload(add_gap, jit_options={"forceinline": True, "error_model": "numpy"}, strict=False)
def _add_gap_for(self: Any, total: Any, gap: Any) -> Any:
    return self.instance_class.add


@inlined
def fill_totals(fold: Fold, row: Floats, columns: Floats, out: Floats) -> None:
    """Totals from one row to each of the points that `columns` holds, features by points."""
    features, width = columns.shape
    for j in range(width):
        out[j] = add_gap(fold, 0.0, row[0] - columns[0, j])
    # Three features a pass, so that the totals are loaded and stored less often.
    for f in range(1, features - 2, 3):
        x, y, z = row[f], row[f + 1], row[f + 2]
        for j in range(width):
            total = add_gap(fold, out[j], x - columns[f, j])
            total = add_gap(fold, total, y - columns[f + 1, j])
            out[j] = add_gap(fold, total, z - columns[f + 2, j])
    for f in range(features - (features - 1) % 3, features):
        x = row[f]
        for j in range(width):
            out[j] = add_gap(fold, out[j], x - columns[f, j])


@kernel
def fill_tile(fold: Fold, rows: Floats, columns: Floats, out: Floats) -> None:
    for i in range(len(rows)):
        fill_totals(fold, rows[i], columns, out[i])


@kernel
def fill_pairs(fold: Fold, first: Floats, second: Floats, out: Floats) -> None:
    for i in range(len(first)):
        total = 0.0
        for f in range(first.shape[1]):
            total = add_gap(fold, total, first[i, f] - second[i, f])
        out[i] = total
