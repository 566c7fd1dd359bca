"""Measurements that are not written as plain numbers.

A reader turns a column's cells into numbers, and a number back into the column's own terms. From
there on the column is scaled, imputed and described like any other. Saved models hold readers.
"""

from collections.abc import Mapping

from coterie.io.numbers import Numbers, read_numbers
from coterie.io.table import Table
from coterie.preprocess.readers.ordered import Ranks
from coterie.preprocess.readers.pivot import BlankIsZero
from coterie.preprocess.readers.time import Age, DaysBefore, Duration

__all__ = ["Age", "BlankIsZero", "DaysBefore", "Duration", "Ranks", "Reader", "read_measurements"]

Reader = Ranks | Duration | DaysBefore | Age | BlankIsZero


def read_measurements(table: Table, readers: Mapping[str, Reader | None]) -> dict[str, Numbers]:
    """Each named column by its reader, or as plain numbers if it has none."""
    found = {name: table.require(name) for name in readers}
    plain = read_numbers(table, [found[name] for name, one in readers.items() if one is None])
    return {
        name: plain[found[name]] if reader is None else reader.read(table, found[name])
        for name, reader in readers.items()
    }
