"""Any supported file or data frame as a `Table`."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from coterie.core.wording import InputError, NoRows
from coterie.io.delimited import read_delimited
from coterie.io.layout import Grid, find_table
from coterie.io.limits import MAX_BYTES, check_limit, check_shape
from coterie.io.spelling import unused_name
from coterie.io.table import Reading, Table

_UNSUPPORTED = (".xls", ".ods", ".json", ".jsonl", ".pdf", ".gz", ".html", ".xml", ".numbers")


def read_table(
    source: Any, reading: Reading | None = None, tidy: Callable[[Grid], Grid] = lambda grid: grid
) -> Table:
    """Read a CSV, TSV, xlsx or Parquet file, a pandas or Polars frame, or a 2-D array.

    `tidy` sees the cells of a CSV or xlsx file before the table is looked for in them.
    """
    reading = reading or Reading()
    if reading.decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {reading.decimal!r}.")
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        table = replace(_read_file(Path(source), reading, tidy), path=Path(source))
    else:
        table = _read_frame(source)
    if table.frame.is_empty():
        raise NoRows(table.name)
    return replace(table, decimal=reading.decimal)


def read_bytes(path: Path) -> bytes:
    try:
        check_limit(path.name, path.stat().st_size, MAX_BYTES, "bytes")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if not data:
        raise InputError(f"{path.name} is empty.")
    return data


def _read_file(path: Path, reading: Reading, tidy: Callable[[Grid], Grid]) -> Table:
    data, name, suffix = read_bytes(path), path.name, path.suffix.lower()
    if suffix in _UNSUPPORTED:
        raise InputError(f"{name}: {suffix} files cannot be read. Save it as CSV, xlsx or Parquet.")
    if suffix == ".parquet" or data[:4] == data[-4:] == b"PAR1":
        return Table(_read_parquet(data, name), name)
    if suffix in (".xlsx", ".xlsm") or data.startswith(b"PK\x03\x04"):
        from coterie.io.workbook import read_workbook

        grid = read_workbook(data, name, reading.sheet)
    else:
        grid = read_delimited(data, name, reading)
    return find_table(tidy(grid), name, reading.header)


def _read_parquet(data: bytes, name: str) -> pl.DataFrame:
    with parquet_errors(name):
        scan = pl.scan_parquet(io.BytesIO(data))
        check_shape(name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        return scan.collect()


@contextmanager
def parquet_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{name} is damaged, or is not a Parquet file ({cause}).") from None


def _read_frame(source: Any) -> Table:
    name = "The table"
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return Table(source.lazy().collect(), name)
    if hasattr(source, "iloc") and source.ndim == 2:
        return Table(_from_pandas(source), name, pandas_source=source)
    matrix = np.asarray(source)
    if matrix.ndim != 2:
        raise InputError("Expected a path, a pandas or Polars frame, or a 2-D array.")
    columns = [_from_array(f"column_{i + 1}", column) for i, column in enumerate(matrix.T)]
    return Table(pl.DataFrame(columns), name, has_header=False)


def _from_pandas(source: Any) -> pl.DataFrame:
    """Column by column, which needs no PyArrow and takes columns of mixed types."""
    columns = list(source.items())
    if source.index.name is not None and source.index.name not in source.columns:
        columns.insert(0, (source.index.name, source.index))
    taken: set[str] = set()
    return pl.DataFrame(
        _from_array(unused_name(str(name), taken), column.to_numpy()).scatter(
            np.flatnonzero(column.isna()), None
        )
        for name, column in columns
    )


def _from_array(name: str, values: Any) -> pl.Series:
    if values.dtype.kind in "biuf":
        return pl.Series(name, values.copy())
    if values.dtype.kind in "Mm":
        return pl.Series(name, values.astype(f"{values.dtype.kind}8[us]"))
    return pl.Series(name, [None if cell is None else str(cell) for cell in values], pl.String)
