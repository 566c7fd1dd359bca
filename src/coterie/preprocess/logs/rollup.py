"""Makes one row for each entity of a log, by a recipe that a saved model keeps."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from coterie.core.wording import InputError, counted, quoted
from coterie.io.numbers import Numbers
from coterie.io.spelling import exact_keys, unused_name
from coterie.io.table import Table
from coterie.preprocess.columns import level_codes
from coterie.preprocess.readers import DaysBefore, Duration, read_measurements

# How each measure is made, from how many columns at least, and what the summary calls it.
WAYS = {
    "lines": (0, "how many lines"),
    "visits": (1, "how many different {}"),
    "days": (1, "how many days in {}"),
    "recency": (1, "days since the last {}"),
    "span": (1, "days from the first {} to the last"),
    "sum": (1, "the sum of {}"),
    "mean": (1, "the mean of {}"),
    "share": (1, "a share of the lines, by {}"),
    "same": (1, "the same in all lines"),
}
_DATED = ("days", "recency", "span")
_UNLIKE_SPANS = 1.5


@dataclass(frozen=True)
class Measure:
    """A derived column. Several `sources` are multiplied. `key` is the value whose share it is."""

    name: str
    way: str
    sources: tuple[str, ...] = ()
    key: str = ""
    reader: Duration | None = None

    @property
    def reason(self) -> str:
        return WAYS[self.way][1].format(" x ".join(self.sources))


@dataclass(frozen=True)
class Rollup:
    """`n_days` is the time that the fitted log covered."""

    per: str
    measures: tuple[Measure, ...]
    dates: DaysBefore | None = None
    n_days: float = 0.0

    def keeping(self, names: Collection[str]) -> Self:
        return replace(self, measures=tuple(one for one in self.measures if one.name in names))

    @property
    def columns(self) -> list[str]:
        """Those of the log that it reads."""
        return [self.per, *(name for one in self.measures for name in one.sources)]

    def is_consistent(self) -> bool:
        return len({self.per, *(one.name for one in self.measures)}) > len(self.measures) and all(
            one.way in WAYS
            and len(one.sources) >= WAYS[one.way][0]
            and (one.way not in _DATED or self.dates is not None)
            for one in self.measures
        )

    def apply(self, log: Table, ages: Numbers | None = None) -> tuple[Table, bool]:
        """The entities in the order of their first lines, and whether the log is as long as the
        fitted one. `ages` are the lines' days before the latest, if they have been read.
        """
        read = self._read(log, ages)
        cells = log.frame[log.require(self.per)]
        lines = {"key": exact_keys(cells), "cell": cells}
        steps = [pl.col("cell").first().alias(self.per)]
        for measure in self.measures:
            source = repr((measure.way in ("visits", "same"), measure.sources, measure.key))
            if source not in lines and measure.sources:
                lines[source] = _source(measure, log, read)
            steps.append(_summed_up(measure.way, pl.col(source)).alias(measure.name))
        key = unused_name("key", {name.casefold() for name in (self.per, *self._names)})
        frame = pl.DataFrame(lines).lazy().drop_nulls("key")
        frame = frame.group_by(pl.col("key").alias(key), maintain_order=True).agg(steps)
        entities = frame.drop(key).collect()
        if entities.is_empty():
            raise InputError(f"Column {quoted(self.per)} of {log.name} is empty.")

        notes = [
            *log.notes,
            f"Made one row for each {quoted(self.per)}: {entities.height:,} from "
            f"{counted(len(cells), 'line')}.",
        ]
        if len(nameless := lines["key"].is_null().arg_true()):
            notes.append(
                f"Left out {counted(len(nameless), 'line')} with no {quoted(self.per)}, first on "
                f"{log.place(nameless[0])}."
            )
        notes += [_unread(log, name, own) for name, own in read.items() if len(own.strays)]
        n_days = next((days_covered(read[name]) for name in self._dated), self.n_days)
        is_alike = max(n_days, self.n_days) <= _UNLIKE_SPANS * min(n_days, self.n_days) + 1
        if not is_alike:
            notes.append(
                f"This log covers {counted(round(n_days), 'day')}, but the groups were found on "
                f"{round(self.n_days):,}. Counts and sums compare only over a like stretch of time."
            )
        table = Table(entities, log.name, log.path, decimal=log.decimal, notes=tuple(notes))
        return replace(table, gives_pandas=log.pandas_source is not None), is_alike

    @property
    def _names(self) -> list[str]:
        return [one.name for one in self.measures]

    @property
    def _dated(self) -> set[str]:
        return {one.sources[0] for one in self.measures if one.way in _DATED}

    def _read(self, log: Table, ages: Numbers | None) -> dict[str, Numbers]:
        amounts = [one for one in self.measures if one.way in ("sum", "mean")]
        read = read_measurements(log, {name: one.reader for one in amounts for name in one.sources})
        for name in self._dated:
            assert self.dates
            read[name] = ages or self.dates.read(log, log.require(name))
        for name, own in read.items():
            if np.isnan(own.values).all() and len(own.strays):
                raise InputError(_unread(log, name, own))
        return read


def days_covered(ages: Numbers) -> float:
    return float(np.nan_to_num(np.fmax.reduce(ages.values) - np.fmin.reduce(ages.values)))


def _unread(log: Table, name: str, numbers: Numbers) -> str:
    row = int(numbers.strays[0])
    cell = log.frame[log.require(name)][row]
    return (
        f"Column {quoted(name)} of {log.name} has {counted(len(numbers.strays), 'cell')} that "
        f"could not be read, such as {quoted(cell)} ({log.place(row)})."
    )


def _source(measure: Measure, log: Table, read: Mapping[str, Numbers]) -> pl.Series:
    cells = log.frame[log.require(measure.sources[0])]
    if measure.way in ("visits", "same"):
        return cells
    if measure.way == "share":
        return pl.Series(level_codes(cells, (measure.key,)) == 0)
    values = np.prod([read[name].values for name in measure.sources], axis=0)
    return pl.Series(values, nan_to_null=True)


def _summed_up(way: str, source: pl.Expr) -> pl.Expr:
    """Rounded, so that the order of the lines leaves no trace."""
    match way:
        case "lines":
            return pl.len().cast(pl.Int64)
        case "visits":
            return source.drop_nulls().n_unique().cast(pl.Int64)
        case "days":
            return source.drop_nulls().floor().n_unique().cast(pl.Int64)
        case "recency":
            return source.min()
        case "span":
            return (source.max() - source.min()).round(6)
        case "same":
            return source.drop_nulls().mode().sort().first()
    return (source.sum() if way == "sum" else source.mean()).round_sig_figs(10)
