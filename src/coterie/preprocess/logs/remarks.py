"""What reading a log's lines has shown. The remarks on a long log's blocks add up."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from coterie.core.wording import InputError, counted, quoted
from coterie.io.numbers import Numbers
from coterie.io.table import Table


class _Faults(NamedTuple):
    number: int
    first: str


@dataclass(frozen=True)
class Remarks:
    """`faults` are the cells that could not be read, by column, and under None the missing keys."""

    faults: dict[str | None, _Faults]
    filled: frozenset[str]  # the columns in which something could be read
    youngest: float  # the lines' ages in days, or NaN
    oldest: float

    @classmethod
    def of(
        cls, log: Table, keys: pl.Series, read: Mapping[str, Numbers], dated: str | None
    ) -> Self:
        faults: dict[str | None, _Faults] = {}
        if len(nameless := keys.is_null().arg_true()):
            faults[None] = _Faults(len(nameless), log.place(nameless[0]))
        for name, own in read.items():
            for row in own.strays[:1].tolist():
                cell = log.frame[log.require(name)][row]
                faults[name] = _Faults(len(own.strays), f"{quoted(cell)} ({log.place(row)})")
        filled = frozenset(name for name, own in read.items() if not np.isnan(own.values).all())
        ages = np.array([np.nan]) if dated is None else read[dated].values
        return cls(faults, filled, float(np.fmin.reduce(ages)), float(np.fmax.reduce(ages)))

    def __add__(self, later: "Remarks") -> "Remarks":
        faults = dict(self.faults)
        for name, (number, first) in later.faults.items():
            earlier = faults.get(name, _Faults(0, first))
            faults[name] = _Faults(earlier.number + number, earlier.first)
        ages = np.fmin(self.youngest, later.youngest), np.fmax(self.oldest, later.oldest)
        return Remarks(faults, self.filled | later.filled, *map(float, ages))

    @property
    def n_days(self) -> float:
        return float(np.nan_to_num(self.oldest - self.youngest))

    @property
    def days_later(self) -> float:
        """How far the latest line lies past the date from which the ages were counted."""
        return float(np.fmax(0.0, -self.youngest))

    def check(self, log: str) -> None:
        for name in self.faults:
            if name is not None and name not in self.filled:
                raise InputError(self._unread(log, name))

    def notes(self, log: str, per: str) -> list[str]:
        notes = [self._unread(log, name) for name in self.faults if name is not None]
        if nameless := self.faults.get(None):
            lines = counted(nameless.number, "line")
            notes.insert(0, f"Left out {lines} with no {quoted(per)}, first on {nameless.first}.")
        return notes

    def _unread(self, log: str, name: str) -> str:
        number, first = self.faults[name]
        return (
            f"Column {quoted(name)} of {log} has {counted(number, 'cell')} that could not be "
            f"read, such as {first}."
        )
