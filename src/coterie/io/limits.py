"""Sizes past which input is refused before it is loaded. docs/limits.md states them."""

import psutil

from coterie.core.wording import InputError

MAX_BYTES = 4 * 2**30
MAX_COLUMNS = 50_000
MAX_CELLS = 500_000_000
MAX_SHEET_CELLS = 50_000_000
# What a fit of a table that is held whole takes at its peak. benchmarks/files.py measures it.
_BYTES_PER_CELL, _COPIES_OF_FILE = 75, 3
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
    check_memory(name, n_cells=rows * columns)


def check_memory(name: str, n_bytes: int = 0, n_cells: int = 0) -> None:
    """For a file that is to be held whole."""
    needed = _COPIES_OF_FILE * n_bytes + _BYTES_PER_CELL * n_cells
    if needed > _NEGLIGIBLE_BYTES and needed > (free := psutil.virtual_memory().available):
        raise InputError(
            f"{name} is too large to hold whole: that takes at least {needed / 2**30:,.1f} GiB of "
            f"memory, and {free / 2**30:,.1f} GiB is free. {_WAY_OUT}"
        )
