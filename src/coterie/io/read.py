"""Any supported file or data frame as a `Table`."""

import gzip
import io
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from coterie.core.wording import InputError, NoRows
from coterie.io.delimited import HEAD_BYTES, read_delimited
from coterie.io.frames import read_frame, with_pandas_notes
from coterie.io.layout import Grid, find_table
from coterie.io.limits import MAX_BYTES, check_limit, check_memory, check_shape
from coterie.io.table import Reading, Table

_LONG_BYTES = 2**26
GZIP_START = b"\x1f\x8b"
_UNSUPPORTED = (".json", ".jsonl", ".pdf", ".html", ".xml", ".numbers", ".sav", ".dta", ".rds")
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    source: Any, reading: Reading | None = None, tidy: Callable[[Grid], Grid] = lambda grid: grid
) -> Table:
    """Read a CSV file, a workbook, a Parquet file, a data frame or a 2-D array.

    `tidy` sees the cells of a CSV file or a workbook before the table is looked for in them.
    """
    reading = reading or Reading()
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        table = replace(_read_file(Path(source), reading, tidy), path=Path(source))
    else:
        table = read_frame(source)
    if table.frame.is_empty():
        raise NoRows(table.name)
    return replace(table, reading=reading)


def read_bytes(path: Path) -> bytes:
    try:
        check_limit(path.name, path.stat().st_size, MAX_BYTES, "bytes")
        check_memory(path.name, path.stat().st_size)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if not data:
        raise InputError(f"{path.name} is empty.")
    return data


def file_kind(name: str, start: bytes, end: bytes) -> Literal["parquet", "workbook", "text"]:
    """By its name, and its first and last four bytes once unpacked."""
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    if suffix in _UNSUPPORTED:
        raise InputError(f"{name}: {suffix} files cannot be read. Save it as CSV, xlsx or Parquet.")
    if suffix == ".parquet" or start == end == b"PAR1":
        return "parquet"
    is_workbook = suffix in (".xlsx", ".xlsm", ".ods") or start in _WORKBOOK_STARTS
    return "workbook" if is_workbook else "text"


def _read_file(path: Path, reading: Reading, tidy: Callable[[Grid], Grid]) -> Table:
    check_shape(path.name, *_least_shape(path, reading))
    data, name = read_bytes(path), path.name
    if data.startswith(GZIP_START):
        data = _unpacked(data, name)
    kind = file_kind(name, data[:4], data[-4:])
    if kind == "parquet":
        return _read_parquet(data, name)
    if kind == "workbook":
        from coterie.io.workbook import read_workbook

        grid = read_workbook(data, name, reading.sheet)
    else:
        grid = read_delimited(data, name, reading)
    return find_table(tidy(grid), name, reading.header)


def _least_shape(path: Path, reading: Reading) -> tuple[int, int]:
    """Half the rows that a long CSV file's start suggests. To count them all takes seconds."""
    with suppress(OSError, InputError):  # the full reading names the cause
        if (size := path.stat().st_size) > _LONG_BYTES:
            with path.open("rb") as stream:
                head = stream.read(HEAD_BYTES).rpartition(b"\n")[0]
            is_text = file_kind(path.name, head[:4], head[:4]) == "text"
            if head and is_text and not head.startswith(GZIP_START):
                widths = read_delimited(head, path.name, reading).widths
                return len(widths) * size // len(head) // 2, int(np.median(widths))
    return 0, 0


def _unpacked(data: bytes, name: str) -> bytes:
    unpacked = io.BytesIO()
    with gzip_errors(name), gzip.open(io.BytesIO(data)) as stream:
        while block := stream.read(2**24):
            unpacked.write(block)
            check_limit(name, unpacked.tell(), MAX_BYTES, "bytes or more unpacked")
            check_memory(name, unpacked.tell())
    return unpacked.getvalue()


@contextmanager
def gzip_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name} is damaged ({error}).") from None


def _read_parquet(data: bytes, name: str) -> Table:
    with parquet_errors(name):
        scan = pl.scan_parquet(io.BytesIO(data))
        check_shape(name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        notes = pl.read_parquet_metadata(io.BytesIO(data)).get("pandas")
        return with_pandas_notes(Table(scan.collect(), name), notes)


@contextmanager
def parquet_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{name} is damaged, or is not a Parquet file ({cause}).") from None
