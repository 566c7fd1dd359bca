"""Sizes past which input is refused before it is loaded. docs/limits.md states them."""

from coterie.core.memory import free_bytes
from coterie.core.wording import InputError

MAX_BYTES = 4 * 2**30
MAX_COLUMNS = 50_000
MAX_CELLS = 500_000_000
MAX_SHEET_CELLS = 50_000_000
# What a fit of a table that is held whole takes at its peak. benchmarks/files.py measures it.
_BYTES_PER_CELL, _BYTES_PER_ROW, _COPIES_OF_FILE = 75, 300, 3
_BYTES_PER_FEATURE = 32  # in each row: the matrix, and the copies that a method makes
_NEGLIGIBLE_BYTES = 1 << 28
_WAY_OUT = (
    "`coterie fit` and `predict` read a long CSV or Parquet file in blocks, unless given --hints, "
    "--method or --weight."
)


def check_limit(name: str, size: int, limit: int, what: str) -> None:
    if size > limit:
        raise InputError(f"{name} is too large: it has {size:,} {what}; the limit is {limit:,}.")


def check_shape(name: str, rows: int, columns: int) -> None:
    check_limit(name, columns, MAX_COLUMNS, "columns")
    check_limit(name, rows * columns, MAX_CELLS, "cells")
    _require(name, rows * (_BYTES_PER_ROW + _BYTES_PER_CELL * columns), _WAY_OUT)


def check_memory(name: str, n_bytes: int) -> None:
    """For a file that is to be held whole."""
    _require(name, _COPIES_OF_FILE * n_bytes, _WAY_OUT)


def check_matrix(name: str, rows: int, features: int) -> None:
    """A category or a text makes many features of one cell, which the file's size does not show."""
    way_out = f"Its columns make {features:,} features, which --ignore would make fewer."
    _require(name, rows * (_BYTES_PER_ROW + _BYTES_PER_FEATURE * features), f"{way_out} {_WAY_OUT}")


def check_groups(name: str, rows: int, groups: int, with_memberships: bool) -> None:
    """A named method may hold a number for each row and group, and --memberships two more."""
    needed = rows * (_BYTES_PER_ROW + 8 * groups * (1 + 2 * with_memberships))
    _require(name, needed, f"Fewer than {groups:,} groups would take less. {_WAY_OUT}")


def _require(name: str, needed: int, way_out: str) -> None:
    if needed > _NEGLIGIBLE_BYTES and needed > (free := free_bytes()):
        raise InputError(
            f"{name} is too large to hold whole: that takes {needed / 2**30:,.1f} GiB of memory "
            f"or more, and {free / 2**30:,.1f} GiB is free. {way_out}"
        )
