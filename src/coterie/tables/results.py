"""The input rows with the result's columns added, and the notes that go with them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from coterie.cluster.assignment import Assignment
from coterie.core.arrays import Floats, Ints
from coterie.core.wording import counted, listed, quoted
from coterie.io.numbers import Numbers
from coterie.io.spelling import unused_name
from coterie.io.table import Marks, Sheet, Table
from coterie.io.write import Writer, table_writer, with_numbers
from coterie.preprocess.prepare import Features

GAP_FILLED = "gap filled in "
NO_VALUES = "no usable values"
UNFAMILIAR = "unlike any row seen"  # an outlier, among the fitted rows or new ones


@dataclass(frozen=True)
class Tally:
    """The number of rows: in all, in each group and with each flag."""

    n_rows: int
    sizes: Ints
    flags: Counter[str]
    histograms: Any = 0  # of the columns, as a model's baseline counts them

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.n_rows + other.n_rows,
            self.sizes + other.sizes,
            self.flags + other.flags,
            self.histograms + other.histograms,
        )

    def notes(self) -> list[str]:
        return [f"Flagged {counted(n, 'row')}: {flag}." for flag, n in self.flags.items() if n]

    def summary(self, name: str) -> dict[str, Any]:
        n_grouped = int(self.sizes.sum())
        return {
            "table": name,
            "n_rows": self.n_rows,
            "n_rows_grouped": n_grouped,
            "n_unfamiliar": self.flags[UNFAMILIAR],
            "n_clusters": len(self.sizes),
            "groups": [
                {"cluster": cluster, "size": size, "share": size / max(n_grouped, 1)}
                for cluster, size in enumerate(self.sizes.tolist())
            ],
            "notes": self.notes(),
        }


@dataclass(frozen=True)
class Results:
    """`assignment` and each `extra` column cover the usable rows. `flags` maps text to rows."""

    table: Table
    features: Features
    assignment: Assignment
    flags: dict[str, Ints]
    extra: dict[str, Any] = field(default_factory=dict)
    names: tuple[str, ...] = ()  # of the groups, if the user has given any

    def added_columns(self) -> pl.DataFrame:
        return with_names(self.placed_columns(), self.names, self.table)

    def placed_columns(self) -> pl.DataFrame:
        labels, confidence, runner_up = self.assignment
        core: dict[str, Any] = {
            "cluster": pl.Series(labels, dtype=pl.Int64).replace(-1, None),
            "confidence": np.round(confidence.astype(float), 4),
            "runner_up": pl.Series(runner_up, dtype=pl.Int64).replace(-1, None),
        }
        added, usable = pl.DataFrame(core | self.extra), self.features.usable
        if not usable.all():
            source = pl.Series(usable.cumsum() - 1).scatter(np.flatnonzero(~usable), None)
            added = added.select(pl.all().gather(source))
        return added.insert_column(len(core), _flag_column(self.flags, len(usable)))

    def filled_rows(self) -> Ints:
        rows = np.unique(np.concatenate(list(self.features.gaps.values())))
        return rows[self.features.usable[rows]]

    def frame(self) -> pl.DataFrame:
        return self.table.frame.hstack(self.added_columns())

    def rows(self) -> Any:
        """A pandas frame for a pandas input, and otherwise a Polars one."""
        added, source = self.added_columns(), self.table.pandas_source
        if source is None:
            rows = with_numbers(self.table.frame, self.numeric).hstack(added)
            return as_pandas(rows) if self.table.gives_pandas else rows
        rows = source.copy()
        for column in added:
            rows[column.name] = column.to_numpy()
            if column.dtype.is_integer() and column.has_nulls():
                rows[column.name] = rows[column.name].astype("Int64")
        return rows

    def writer(self, path: Path, sheets: Sequence[Sheet] = ()) -> Writer:
        return table_writer(self.frame(), path, self.numeric, sheets)

    def tally(self, n_clusters: int) -> Tally:
        sizes = np.bincount(self.assignment.labels + 1, minlength=n_clusters + 1)[1:]
        flags = Counter({flag: len(rows) for flag, rows in self.flags.items()})
        return Tally(self.table.frame.height, sizes, flags)

    def notes(self) -> list[str]:
        """What was skipped, filled or not understood, naming the first cells of each column."""
        table, usable = self.table, self.features.usable
        notes = [*table.notes, *gap_code_notes(self.features)]
        for name, numbers in self.features.numbers.items():
            if len(strays := numbers.strays):
                cells = table.frame[table.require(name)]
                shown = [f"{quoted(cells[int(r)])} ({table.place(r)})" for r in strays[:3]]
                notes.append(
                    f"Column {quoted(name)} has {counted(len(strays), 'cell')} with no usable "
                    f"number, taken as a gap: {', '.join(shown)}{'...' * (len(strays) > 3) or '.'}"
                )
        if n_filled := len(self.filled_rows()):
            gaps = self.features.gaps
            names = listed(quoted(name) for name, rows in gaps.items() if usable[rows].any())
            notes.append(f"Filled gaps in {counted(n_filled, 'row')}, in {names}.")
        if len(empty := np.flatnonzero(~usable)):
            first = ", ".join(map(table.place, empty[:3])) + "..." * (len(empty) > 3)
            notes.append(f"No group for {counted(len(empty), 'row')} with {NO_VALUES} ({first}).")
        if len(odd := self.flags[UNFAMILIAR]):
            what = counted(len(odd), "row")
            notes.append(f"Flagged {what} {UNFAMILIAR}, first on {table.place(odd[0])}.")
        return notes

    @property
    def numeric(self) -> Marks:
        return marks_of(self.table, self.features.numbers)


def marks_of(table: Table, numbers: Mapping[str, Numbers]) -> Marks:
    return {table.require(name): own.mark for name, own in numbers.items()}


def with_names(placed: pl.DataFrame, names: tuple[str, ...], table: Table) -> pl.DataFrame:
    """With any names of the groups after `flag`, and with no column named like the table's."""
    if names:
        named = pl.Series("cluster_name", names).gather(placed["cluster"])
        placed = placed.clone().insert_column(placed.get_column_index("flag") + 1, named)
    taken = {name.strip().casefold() for name in table.frame.columns}
    return placed.rename({name: unused_name(name, taken) for name in placed.columns})


def gap_code_notes(features: Features) -> list[str]:
    return [
        f"Took {code:g} in column {quoted(name)} for a gap."
        for name, numbers in features.numbers.items()
        for code in numbers.gap_codes
    ]


def as_pandas(frame: pl.DataFrame) -> Any:
    """Column by column, which needs no PyArrow."""
    import pandas as pd

    return pd.DataFrame({column.name: column.to_numpy() for column in frame})


def membership_columns(degrees: Floats) -> dict[str, Floats]:
    return {f"membership_{k}": own for k, own in enumerate(degrees.astype(float).round(6).T)}


def preparation_flags(features: Features) -> dict[str, Ints]:
    flags: dict[str, Ints] = {NO_VALUES: np.flatnonzero(~features.usable)}
    for name, rows in features.gaps.items():
        strays = features.numbers[name].strays if name in features.numbers else rows[:0]
        flags[f"not a number in {name}"] = strays
        flags[GAP_FILLED + name] = rows[features.usable[rows]]
    return flags | {f"new value in {name}": rows for name, rows in features.unseen.items()}


def _flag_column(flags: dict[str, Ints], n_rows: int) -> pl.Series:
    column = pl.repeat(None, n_rows, dtype=pl.String, eager=True).alias("flag")
    texts = pl.Series(list(flags)).gather(
        np.repeat(np.arange(len(flags)), [len(rows) for rows in flags.values()])
    )
    if texts.is_empty():
        return column
    pairs = pl.DataFrame({"row": np.concatenate(list(flags.values())), "text": texts})
    joined = pairs.group_by("row").agg(pl.col("text").str.join("; ")).sort("row")
    return column.scatter(joined["row"], joined["text"])
