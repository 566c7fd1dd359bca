"""Spreads counts and rounded values over the step that they stand for.

Left on their grid, the rows lie in sheets with empty space between, and a density method cuts
every real group into one piece for each number of children.
"""

from collections.abc import Sequence

import numpy as np

from coterie.core.arrays import Floats, Ints

_MOST_VALUES = 1000
_LEAST_REPEATS = 5
_LEAST_FOR_ANY_GRID = 6


def find_steps(columns: Sequence[Floats]) -> list[float]:
    """The step of each sorted column, or 0 for a column that is to stay as it is."""
    counts = list(map(count_distinct, columns))
    # Copies of a row move together, so this helps only where most rows can differ.
    combinations = np.log(counts).sum()
    return [
        _step(ordered, count) if combinations > np.log(2 * len(ordered)) else 0.0
        for ordered, count in zip(columns, counts, strict=True)
    ]


def count_distinct(ordered: Floats | Ints) -> int:
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + (len(ordered) > 0)


def _step(ordered: Floats, n_values: int) -> float:
    if not 3 <= n_values <= min(_MOST_VALUES, len(ordered) / _LEAST_REPEATS):
        return 0.0
    before = np.flatnonzero(ordered[1:] != ordered[:-1])
    rises = ordered[before + 1] - ordered[before]
    if n_values >= _LEAST_FOR_ANY_GRID:
        return float(np.median(rises))
    # A few values are a grid if they count 1, 2, 3. Values such as 10, 50, 90 are truly apart.
    return 1.0 if rises.min() == 1 else 0.0


def offsets(scaled: Floats, count: int) -> list[Floats]:
    """`count` shifts of up to a half for each row, which look random but follow from its values."""
    seed = np.zeros(len(scaled))
    for index, column in enumerate(scaled.T):
        seed += np.where(np.isnan(column), 0, column) * np.cos(index + 1.0)
    turns = (seed * (1000 * np.exp(k / count)) for k in range(count))
    return [turn - np.rint(turn) for turn in turns]
