"""Short columns end to end. A call to Polars costs more than reading one, and a file has many."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import polars as pl

from coterie.core.arrays import Bools

_MOST_CELLS, _FEWEST_COLUMNS = 1 << 20, 8


class Stack:
    """Text columns of one length, as the one series `cells`."""

    def __init__(self, columns: Sequence[pl.Series]) -> None:
        self.names, self.cells = [column.name for column in columns], pl.concat(columns)
        self.shape = len(columns), len(columns[0])

    def any(self, test: Callable[[pl.Series], pl.Series], among: Bools | bool = True) -> Bools:
        """For each column, whether some cell passes. `among` has a line of cells for each."""
        asked, found = np.broadcast_to(among, self.shape).ravel(), np.zeros(len(self.names), bool)
        if asked.any():
            passed = test(self.cells if asked.all() else self.cells.filter(asked))
            if passed.any():
                found[np.flatnonzero(asked)[passed.arg_true()] // self.shape[1]] = True
        return found


def stacks(frame: pl.DataFrame, names: Sequence[str]) -> Iterator[Stack]:
    """Of the text columns among these; none where they are few or long, and gain nothing."""
    wanted = set(names)
    columns = [one for one in frame.get_columns() if one.name in wanted and one.dtype == pl.String]
    count = _MOST_CELLS // max(1, frame.height)
    if frame.height and min(count, len(columns)) >= _FEWEST_COLUMNS:
        for start in range(0, len(columns), count):
            yield Stack(columns[start : start + count])
