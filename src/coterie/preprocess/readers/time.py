"""Durations, dates and years of birth as measurements."""

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Self

import numpy as np

from coterie.core.wording import InputError, amount, quoted
from coterie.io.dates import read_dates, read_durations
from coterie.io.numbers import Numbers, read_numbers
from coterie.io.spelling import clock_text
from coterie.io.table import NumberStyle, Table


@dataclass(frozen=True)
class Duration:
    treatment = "used, as a length of time"

    def read(self, table: Table, name: str) -> Numbers:
        return read_durations(table.frame[name])

    def show(self, value: float) -> str:
        return clock_text(timedelta(seconds=value)).removeprefix("00:")


@dataclass(frozen=True)
class DaysBefore:
    """Days before the fit's `latest` date, or before the table's own if that is later."""

    latest: float  # in days since 1970
    day_first: bool | None
    whole_days: bool  # over more than a week, the time of day plays no part

    @classmethod
    def of(cls, table: Table, name: str) -> tuple[Self, Numbers]:
        """The reader of this column, and what `read` would give."""
        dates, day_first = read_dates(table, name)
        if np.isnan(dates.values).all():
            raise InputError(f"Column {quoted(name)} of {table.name} holds no dates.")
        latest = float(np.nanmax(dates.values))
        reader = cls(latest, day_first, bool(latest - np.nanmin(dates.values) > 7))
        return reader, reader._before(latest, dates)

    @property
    def day(self) -> np.datetime64:
        return np.datetime64(int(self.latest // 1), "D")

    @property
    def treatment(self) -> str:
        return f"used, as days before {self.day}"

    def read(self, table: Table, name: str) -> Numbers:
        dates, _ = read_dates(table, name, self.day_first)
        # The pieces of a table must all count from one day.
        own = [table.styles.get(name, NumberStyle()).latest] if table.n_whole else dates.values
        return self._before(np.fmax.reduce(own, initial=self.latest), dates)

    def show(self, value: float) -> str:
        return f"{amount(value)} days ago"

    def _before(self, latest: float, dates: Numbers) -> Numbers:
        if self.whole_days:
            return replace(dates, values=np.floor(latest) - np.floor(dates.values))
        return replace(dates, values=(latest - dates.values).round(6))


@dataclass(frozen=True)
class Age:
    year: int

    @property
    def treatment(self) -> str:
        return f"used, as the age in {self.year} (--ignore to leave it out)"

    def read(self, table: Table, name: str) -> Numbers:
        years = read_numbers(table, [name])[name]
        return replace(years, values=self.year - years.values)

    def show(self, value: float) -> str:
        return f"{amount(value)} years old"
