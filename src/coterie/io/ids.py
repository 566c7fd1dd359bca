"""What people call the rows: their IDs, or else their numbers from 1."""

import re
from collections.abc import Iterable
from functools import cached_property

import numpy as np
import polars as pl

from coterie.core.arrays import Bools, Ints
from coterie.core.lazy import lazy
from coterie.core.wording import InputError, listed, quoted, shortened_name
from coterie.io.spelling import exact_keys, loose_keys
from coterie.io.table import Table

_LONGEST_ID = 200


def unpadded(keys: pl.Series) -> pl.Series:
    """IDs as they might be after a spreadsheet or a typist has been at them."""
    return loose_keys(keys).str.replace(r"^0+(\d)", "$1")


class RowIds:
    def __init__(self, table: Table, column: str | None) -> None:
        self.table, self.column = table, column

    def of(self, rows: Iterable[int]) -> list[str]:
        """The ID of each row position. A row whose ID is empty goes by its place in the file."""
        rows = [int(row) for row in rows]
        if self.column is None:
            return list(map(str, self.table.numbers(np.array(rows, int))))
        keys = exact_keys(self.table.frame[self.column].gather(rows))
        return [key or self.table.place(row) for key, row in zip(keys, rows, strict=True)]

    def captions(self, rows: Iterable[int]) -> list[str]:
        """What people are shown: the ID, with the place if it is repeated, or else the place."""
        rows = [int(row) for row in rows]
        if self.column is None:
            return list(map(self.table.place, rows))
        names = [shortened_name(name, _LONGEST_ID) for name in self.of(rows)]
        return [
            f"{name} ({self.table.place(row)})" if is_unclear else name
            for name, row, is_unclear in zip(names, rows, self._is_unclear[rows], strict=True)
        ]

    @lazy
    def _is_unclear(self) -> Bools:
        keys = self._all
        unclear = keys.is_duplicated() | (keys.str.len_chars() > _LONGEST_ID)
        return (unclear & keys.is_not_null()).to_numpy()

    def unique(self, rows: list[int]) -> list[str]:
        """Names that `locate` leads back to these rows: a row with a repeated ID goes by place."""
        names = self.of(rows)
        if self.column is None:
            return names
        matches = _matches(self._all, pl.Series(names))
        return [
            name if found == [row] else self.table.place(row)
            for name, found, row in zip(names, matches, rows, strict=True)
        ]

    def shown(self, row: int) -> str:
        return self.table.place(row) if self.column is None else quoted(self.of([row])[0])

    def matching(self, names: pl.Series) -> list[list[int]]:
        """The positions of the rows that each name could mean."""
        known = self._all
        wanted = exact_keys(names)
        matches = _matches(known, wanted)
        if not all(matches):
            loose = _matches(loose_keys(known), loose_keys(wanted))
            matches = [exact or other for exact, other in zip(matches, loose, strict=True)]
        return [rows or self._at_place(name) for rows, name in zip(matches, wanted, strict=True)]

    def locate(self, names: pl.Series, places: list[str]) -> list[int]:
        """The position of each named row. `places` says where each name stands, for errors."""
        matches = self.matching(names)
        for name, rows, place in zip(exact_keys(names), matches, places, strict=True):
            if len(rows) != 1:
                raise InputError(f"{place}: {self._why_not(name, rows)}")
        return [rows[0] for rows in matches]

    def mentioned(self, names: pl.Series) -> Ints:
        """Enough of the rows for `locate` to find these names, or to say what is wrong."""
        known = self._all
        alike = unpadded(known).is_in(unpadded(names).implode())
        rows = (alike & (known.is_first_distinct() | known.is_last_distinct())).arg_true()
        placed = [row for name in exact_keys(names) for row in self._at_place(name)]
        return np.unique(np.array([*rows, *placed], int))

    def _at_place(self, name: str | None) -> list[int]:
        """The row at a place such as 'line 17', if there is one."""
        match, table = re.fullmatch(r"(?:line|row) ([1-9][0-9]{0,11})", name or ""), self.table
        if match is None:
            return []
        number = int(match[1])
        row = number - 1 if table.lines is None else int(table.lines.searchsorted(number))
        return [row] if row < table.frame.height and table.place(row) == name else []

    @cached_property
    def _all(self) -> pl.Series:
        if self.column is None:
            return pl.Series(self.table.numbers(np.arange(self.table.frame.height))).cast(pl.String)
        return exact_keys(self.table.frame[self.column])

    def _why_not(self, name: str | None, rows: list[int]) -> str:
        table = self.table
        if name is None:
            return "a row's ID is empty."
        if rows:
            places = listed(map(table.place, rows), 4)
            return (
                f"the ID {quoted(name)} is repeated in {table.name} ({places}). In its stead, "
                f"write a place, such as {quoted(table.place(rows[0]))}."
            )
        if self.column is None:
            return (
                f"there is no row {quoted(name)}. {table.name} has no ID column, so its rows go by "
                f"number, from 1 to {table.n_rows:,}. To use IDs, give --id."
            )
        message = f"{table.name} has no {quoted(name)} in its ID column {quoted(self.column)}."
        if near := _matches(unpadded(self._all), unpadded(pl.Series([name])))[0]:
            return f"{message} It has {self.shown(near[0])}; write the ID in the same way."
        return f"{message} If the IDs are in another column, give --id."


def _matches(known: pl.Series, wanted: pl.Series) -> list[list[int]]:
    rows = known.is_in(wanted.implode()).arg_true()
    found: dict[str, list[int]] = {}
    for key, row in zip(known.gather(rows), rows, strict=True):
        found.setdefault(key, []).append(row)
    return [found.get(key, []) for key in wanted]
