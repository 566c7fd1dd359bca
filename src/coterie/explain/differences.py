"""Two rows side by side, as they were written, with what differs between them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coterie.core.wording import printable
from coterie.io.ids import RowIds
from coterie.io.spelling import as_text, loose_keys
from coterie.preprocess.columns import Column
from coterie.preprocess.prepare import Prepared

_MOST_COLUMNS = 20
_LONGEST_CELL = 80
# In standard deviations of the column.
_DIFFERS, _DIFFERS_A_LOT = 0.5, 1.0


class Line(NamedTuple):
    column: str
    a: str
    b: str
    gap: float

    @property
    def mark(self) -> str:
        if self.gap >= _DIFFERS_A_LOT:
            return "differs a lot"
        return "differs" if self.gap >= _DIFFERS else ""


@dataclass(frozen=True)
class Contrast:
    """All text is printable. `n_hidden` counts the columns that there was no room for."""

    names: list[str]
    lines: list[Line]
    n_hidden: int


def contrast(prepared: Prepared, rows: list[int]) -> Contrast:
    """The columns keep their order. Of many, those that differ most are shown."""
    columns = [column for column in prepared.columns if column.name != prepared.id_column]
    lines = [_line(prepared, column, rows) for column in columns]
    shown = sorted(sorted(range(len(lines)), key=lambda i: -lines[i].gap)[:_MOST_COLUMNS])
    names = RowIds(prepared.table, prepared.id_column).captions(rows)
    return Contrast(names, [lines[i] for i in shown], len(lines) - len(shown))


def _line(prepared: Prepared, column: Column, rows: list[int]) -> Line:
    cells, gap = prepared.table.frame[column.name].gather(rows), 0.0
    if numbers := prepared.features.numbers.get(column.name):
        encoder = prepared.preparation.encoder_of[column.name]
        gap = float(np.nan_to_num(np.ptp(encoder.standardized(column.name, numbers.values[rows]))))
    elif column.levels and loose_keys(cells).drop_nulls().n_unique() == 2:
        gap = _DIFFERS
    a, b = (printable((cell or "").strip() or "(empty)", _LONGEST_CELL) for cell in as_text(cells))
    return Line(printable(column.name, 40), a, b, gap)
