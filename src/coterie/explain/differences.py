"""Two rows side by side, as they were written, with what differs between them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from coterie.core.wording import printable
from coterie.io.ids import RowIds
from coterie.io.spelling import as_text, loose_keys
from coterie.preprocess.columns import Column, Role
from coterie.preprocess.prepare import Prepared

_MOST_COLUMNS = 20
_LONGEST_TEXT = 2000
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
    """All text is printable. `others` has the columns that there was no room for in `lines`."""

    names: list[str]
    lines: list[Line]
    others: list[Line]


def contrast(prepared: Prepared, rows: list[int]) -> Contrast:
    """The columns keep their order. Of many, names, notes and those that differ most lead."""
    columns = [column for column in prepared.columns if column.name != prepared.id_column]
    pair = prepared.table.frame[rows]
    lines = [_line(prepared, column, rows, pair[column.name]) for column in columns]
    ranked = sorted(
        range(len(lines)),
        key=lambda i: (columns[i].role not in (Role.TEXT, Role.ID), -lines[i].gap),
    )
    parts = ranked[:_MOST_COLUMNS], ranked[_MOST_COLUMNS:]
    names = RowIds(prepared.table, prepared.id_column).captions(rows)
    return Contrast(names, *([lines[i] for i in sorted(part)] for part in parts))


def _line(prepared: Prepared, column: Column, rows: list[int], cells: pl.Series) -> Line:
    gap = 0.0
    if numbers := prepared.features.numbers.get(column.name):
        encoder = prepared.preparation.encoder_of[column.name]
        gap = float(np.nan_to_num(np.ptp(encoder.standardized(column.name, numbers.values[rows]))))
    elif loose_keys(cells).drop_nulls().n_unique() == 2:
        gap = _DIFFERS
    a, b = (printable((cell or "").strip() or "(empty)", _LONGEST_TEXT) for cell in as_text(cells))
    return Line(printable(column.name, _LONGEST_TEXT), a, b, gap)
