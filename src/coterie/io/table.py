"""A table as it was read: its cells, and where each row came from."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import polars as pl

from coterie.core.arrays import Ints
from coterie.core.lazy import lazy
from coterie.core.wording import InputError, listed, quoted
from coterie.io.spelling import NAME_JOINT, name_key

Options = TypeVar("Options")

# The sheets that are written after the rows, and passed over when those are read back.
GROUPS_SHEET, PROFILE_SHEET = "Group summary", "Group profile"


def take_options(kind: type[Options], given: dict[str, Any]) -> Options:
    """Build a dataclass of options from its own keywords, which are removed from `given`."""
    names = [one.name for one in fields(kind) if one.name in given]  # type: ignore[arg-type]
    return kind(**{name: given.pop(name) for name in names})


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What the user says about a file. Whatever is None is worked out from the file."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    header: bool | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")


class Sheet(NamedTuple):
    """A further sheet of a workbook. Its text stays text."""

    title: str
    frame: pl.DataFrame
    percent_columns: Collection[str] = ()
    percent_rows: Collection[int] = ()


@dataclass(frozen=True)
class NumberStyle:
    """What some rows of a column might not show: how it writes numbers, and its latest date."""

    mark: str | None = None
    gap_codes: tuple[float, ...] = ()
    latest: float = float("-inf")


# The columns that were read as numbers, each with its decimal mark if that is known.
Marks = Mapping[str, str | None]


@dataclass(frozen=True)
class Table:
    """Cells of CSV and xlsx files are text. Those of Parquet files and frames keep their types.

    Rows taken from a larger table have its length in `n_whole`, and their `positions` in it.
    They read numbers in its `styles`. If it is a stream, `whole(work)` gives `work` of each block.
    `categorical` names the columns that pandas marks as categories.
    """

    frame: pl.DataFrame
    name: str
    path: Path | None = None
    lines: Ints | None = None
    separator: str | None = None
    reading: Reading = field(default_factory=Reading)
    has_header: bool = True
    notes: tuple[str, ...] = ()
    pandas_source: Any = None
    n_whole: int | None = None
    positions: Ints | None = None
    styles: Mapping[str, NumberStyle] = field(default_factory=dict)
    whole: Callable[[Callable[["Table"], Any]], Iterator[Any]] | None = None
    categorical: frozenset[str] = frozenset()
    gives_pandas: bool = False  # its rows were derived from a pandas frame's

    @property
    def n_rows(self) -> int:
        return self.n_whole or self.frame.height

    @property
    def decimal(self) -> str | None:
        return self.reading.decimal

    @lazy
    def _names(self) -> frozenset[str]:
        return frozenset(self.frame.columns)

    def numbers(self, rows: Ints) -> Ints:
        """The number from 1 of the row at each of these positions."""
        return 1 + (rows if self.positions is None else self.positions[rows])

    def place(self, row: int) -> str:
        """Where a person finds the row at this position."""
        if self.lines is None:
            return f"row {row + 1}"
        return f"{'line' if self.separator else 'row'} {self.lines[row]}"

    def find(self, name: str) -> str | None:
        """The column with this name, whatever its letter case, spacing and punctuation.

        A name from a header of several rows also goes by its first part, or by its last.
        """
        if name in self._names:
            return name
        key = name_key(name)
        matches = [column for column in self.frame.columns if name_key(column) == key]
        for part in (0, -1):
            joined = (column for column in self.frame.columns if NAME_JOINT in column)
            matches = matches or [c for c in joined if name_key(c.split(NAME_JOINT)[part]) == key]
        if len(matches) > 1:
            choices = listed(map(quoted, matches))
            raise InputError(f"In {self.name}, {quoted(name)} could mean {choices}. Rename one.")
        return matches[0] if matches else None

    def require(self, name: str) -> str:
        found = self.find(name)
        if found is None:
            raise InputError(f"{self.name} has no column {quoted(name)}. {self.list_columns()}")
        return found

    def list_columns(self) -> str:
        return f"Its columns are {listed(map(quoted, self.frame.columns), 20)}."
