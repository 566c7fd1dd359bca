"""Sizes past which input is refused before it is loaded. docs/limits.md states them."""

from coterie.core.wording import InputError

MAX_BYTES = 4 * 2**30
MAX_COLUMNS = 50_000
MAX_CELLS = 500_000_000
MAX_SHEET_CELLS = 50_000_000


def check_limit(name: str, size: int, limit: int, what: str) -> None:
    if size > limit:
        raise InputError(f"{name} is too large: it has {size:,} {what}; the limit is {limit:,}.")


def check_shape(name: str, rows: int, columns: int) -> None:
    check_limit(name, columns, MAX_COLUMNS, "columns")
    check_limit(name, rows * columns, MAX_CELLS, "cells")
