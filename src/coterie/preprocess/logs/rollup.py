"""Makes one row for each entity of a log, by a recipe that a saved model keeps."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Self

import numpy as np
import polars as pl

from coterie.core.wording import InputError, counted, quoted
from coterie.io.numbers import Numbers
from coterie.io.spelling import exact_keys, unused_name
from coterie.io.streams.spill import Spill
from coterie.io.table import Table
from coterie.parallel import stream_tasks
from coterie.preprocess.columns import level_codes
from coterie.preprocess.logs.remarks import Remarks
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
SHARE_LINES = 1_000_000


@dataclass(frozen=True)
class Measure:
    """A derived column. Several `sources` are multiplied. `key` is the value whose share it is."""

    name: str
    way: str
    sources: tuple[str, ...] = ()
    key: str = ""
    reader: Duration | None = None

    @property
    def source(self) -> str:
        """A name for what it needs of each line, which other measures may share."""
        return repr((self.way in ("visits", "same"), self.sources, self.key))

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

    def apply(self, log: Table) -> tuple[Table, bool]:
        """The entities in the order of their first lines, and whether the log is as long as the
        fitted one.
        """
        return self._table(log, *self._summed(log, None))

    def fitted(self, log: Table, ages: Numbers | None) -> tuple[Self, Table]:
        """With this log's stretch of time. `ages` are its lines' days before the latest."""
        entities, remarks = self._summed(log, ages)
        dates = self.dates and replace(self.dates, latest=self.dates.latest + remarks.days_later)
        own = replace(self, dates=dates, n_days=remarks.n_days)
        return own, own._table(log, entities, remarks)[0]

    def _summed(self, log: Table, ages: Numbers | None) -> tuple[pl.DataFrame, Remarks]:
        if log.whole is None:
            lines, remarks = self._lines(log, ages)
            return self._entities(lines, remarks), remarks
        # A long log is dealt out by entity, so that each share can be summed up on its own.
        styles = {log.require(name): own.style for name, own in self._read(log, None).items()}
        spill, n_shares = Spill(), 1 + log.n_rows // SHARE_LINES

        def deal(block: Table) -> Remarks:
            lines, remarks = self._lines(replace(block, styles=styles), None)
            lines = lines.with_columns(share=pl.col("key").hash() % n_shares)
            for (share,), own in lines.partition_by("share", as_dict=True).items():
                spill.add(share, own)
            return remarks

        def sum_up(share: int) -> pl.DataFrame:
            return self._entities(spill.get(share).sort("position"), remarks)

        remarks = reduce(add, log.whole(deal))
        return pl.concat(stream_tasks(sum_up, spill.keys())), remarks

    def _lines(self, log: Table, ages: Numbers | None) -> tuple[pl.DataFrame, Remarks]:
        """What the measures need of each line."""
        read, cells = self._read(log, ages), log.frame[log.require(self.per)]
        keys = exact_keys(cells)
        lines = {"key": keys, "cell": cells, "position": log.numbers(np.arange(len(cells)))}
        shares = [one for one in self.measures if one.way == "share"]
        for name in {one.sources[0] for one in shares}:
            own = [one for one in shares if one.sources[0] == name]
            codes = level_codes(log.frame[log.require(name)], tuple(one.key for one in own))
            lines |= {one.source: pl.Series(codes == code) for code, one in enumerate(own)}
        for measure in self.measures:
            if measure.sources and measure.source not in lines:
                lines[measure.source] = _source(measure, log, read)
        return pl.DataFrame(lines), Remarks.of(log, keys, read, next(iter(self._dated), None))

    def _entities(self, lines: pl.DataFrame, remarks: Remarks) -> pl.DataFrame:
        """Each with the position of its first line, in the last column."""
        taken = {name.casefold() for name in (self.per, *self._names)}
        key, first = unused_name("key", taken), unused_name("position", taken)
        steps = [pl.col("cell").first().alias(self.per)]
        steps += [_summed_up(one.way, pl.col(one.source)).alias(one.name) for one in self.measures]
        ages = {one.source for one in self.measures if one.way in _DATED}
        frame = lines.lazy().drop_nulls("key")
        frame = frame.with_columns(pl.col(source) + remarks.days_later for source in ages)
        groups = frame.group_by(pl.col("key").alias(key))
        return groups.agg(*steps, pl.col("position").first().alias(first)).drop(key).collect()

    def _table(self, log: Table, entities: pl.DataFrame, remarks: Remarks) -> tuple[Table, bool]:
        remarks.check(log.name)
        if entities.is_empty():
            raise InputError(f"Column {quoted(self.per)} of {log.name} is empty.")
        entities = entities.sort(pl.last())[:, :-1]
        notes = [
            *log.notes,
            f"Made one row for each {quoted(self.per)}: {entities.height:,} from "
            f"{counted(log.n_rows, 'line')}.",
            *remarks.notes(log.name, self.per),
        ]
        n_days = remarks.n_days if self._dated else self.n_days
        is_alike = max(n_days, self.n_days) <= _UNLIKE_SPANS * min(n_days, self.n_days) + 1
        if not is_alike:
            notes.append(
                f"This log covers {counted(round(n_days), 'day')}, but the groups were found on "
                f"{round(self.n_days):,}. Counts and sums compare only over a like stretch of time."
            )
        table = Table(entities, log.name, log.path, reading=log.reading, notes=tuple(notes))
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
        return read


def _source(measure: Measure, log: Table, read: Mapping[str, Numbers]) -> pl.Series:
    if measure.way in ("visits", "same"):
        return log.frame[log.require(measure.sources[0])]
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
    total = source.sum().round_sig_figs(10)
    # Of the rounded sum, as a mean often ends on a 5 that the order of adding would tip.
    return total if way == "sum" else (total / source.count()).fill_nan(None).round_sig_figs(10)
