"""Writes outputs whole or not at all, never over an input, and with text kept as text."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, compress
from pathlib import Path
from typing import BinaryIO

import polars as pl

from coterie.core.wording import InputError
from coterie.io.numbers import plainly
from coterie.io.spelling import FORMULA_START, as_text
from coterie.io.stacks import Stack, stacks
from coterie.io.table import Marks, Sheet
from coterie.parallel import map_tasks

Writer = Callable[[BinaryIO], object]

_SHEET_ROWS = 1_048_575
# A signed number in any style, a duration or bare signs: nothing that a spreadsheet would run.
_HARMLESS = (
    r"^ *(?:[-+] ?\p{Sc}?[\d.,][\d.,'\s]*(?:[eE][-+]?\d+)? ?[%\p{Sc}]?"
    r"|-\d+:\d\d:\d\d(?:\.\d+)?|-[Ii]nf|[-+]+) *$"
)


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work is done, what could not be written or would destroy something."""
    sources = [path for path in inputs if path and path.exists()]
    seen = set()
    for path in filter(None, outputs):
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {path}: the folder {path.parent} does not exist.")
        if path.exists() and not path.is_file():
            raise InputError(f"Cannot write {path}: it is not a file.")
        if path.exists() and any(map(path.samefile, sources)):
            raise InputError(f"Cannot write {path}: it is an input. Choose another name.")
        if path.resolve() in seen:
            raise InputError(f"Cannot write {path} twice. Give each output its own name.")
        seen.add(path.resolve())


def write_files(files: Sequence[tuple[Path, Writer]], inputs: Iterable[Path | None]) -> None:
    """No file takes its place until all of them have been written."""
    check_outputs([path for path, _ in files], inputs)
    drafts = {path: draft_beside(path) for path, _ in files}
    try:
        for path, writer in files:
            with writing(path), drafts[path].open("xb") as stream:
                if path.exists():
                    shutil.copymode(path, drafts[path])
                writer(stream)
        for path, draft in drafts.items():
            with writing(path):
                os.replace(draft, path.resolve())
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def draft_beside(path: Path) -> Path:
    return path.resolve().with_name(f".{uuid.uuid4().hex}.tmp")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
    except pl.exceptions.ComputeError as error:  # how Polars reports a full disk
        raise InputError(f"Cannot write {path}: {str(error).splitlines()[0]}.") from None


def check_format(path: Path | None, n_rows: int = 0) -> None:
    if path is None:
        return
    if path.suffix.lower() not in (".csv", ".tsv", ".parquet", ".xlsx"):
        raise InputError(
            f"Cannot write {path}: its name must end in .csv, .tsv, .parquet or .xlsx."
        )
    if path.suffix.lower() == ".xlsx" and n_rows > _SHEET_ROWS:
        raise InputError(f"Cannot write {path}: a sheet holds {_SHEET_ROWS:,} rows. Use .csv.")


def table_writer(
    frame: pl.DataFrame, path: Path, numeric: Marks | None = None, sheets: Sequence[Sheet] = ()
) -> Writer:
    """In formats with types, the `numeric` columns that were read as text become numbers again."""
    check_format(path, frame.height)
    suffix, numeric = path.suffix.lower(), numeric or {}
    if suffix == ".parquet":
        return lambda stream: with_numbers(frame, numeric).write_parquet(stream)
    if suffix == ".xlsx":
        from coterie.io.workbook_write import write_sheet

        return lambda stream: write_sheet(frame, numeric, stream, sheets)
    return lambda stream: write_delimited(frame, separator_for(path), stream)


def separator_for(path: Path) -> str:
    return "\t" if path.suffix.lower() == ".tsv" else ","


def with_numbers(frame: pl.DataFrame, numeric: Marks) -> pl.DataFrame:
    """Give a number type to each of these text columns in which every cell is a bare number."""
    typed = []
    for column in (plainly(frame[n], numeric[n]) for n in numeric if frame[n].dtype == pl.String):
        numbers = column.cast(pl.Int64, strict=False)
        if numbers.null_count() > column.null_count():
            numbers = column.cast(pl.Float64, strict=False)
            # A float would round a longer whole number.
            if numbers.abs().gt(2**53).any() and column.str.contains(r"^-?\d{16}").any():
                continue
        if numbers.null_count() == column.null_count():
            typed.append(numbers)
    return frame.with_columns(typed)


def guarded(column: pl.Series) -> pl.Series:
    """Text that a spreadsheet would run gets a leading apostrophe."""
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Date, pl.Datetime, pl.Time):
        return column
    text = as_text(column)
    if not (runs := _would_run(text)).any():
        return text
    return ("'" + text).zip_with(runs.fill_null(False), text).alias(column.name)


def _would_run(text: pl.Series) -> pl.Series:
    runs = text.str.contains("^" + FORMULA_START)
    return runs & ~text.str.contains(_HARMLESS) if runs.any() else runs


def _safe_columns(stack: Stack) -> Iterable[str]:
    """One search clears plain numbers and words. The columns that it leaves get the full test."""
    doubtful = stack.any(lambda text: ~text.str.contains(r"^(?:[0-9A-Za-z]|-[0-9.]+$)"))
    return compress(stack.names, ~stack.any(_would_run, doubtful[:, None]))


def write_delimited(
    frame: pl.DataFrame, separator: str, stream: BinaryIO, header: bool = True
) -> None:
    names = pl.DataFrame([guarded(pl.Series(frame.columns)).to_list()], orient="row")
    safe = set(chain(*map_tasks(_safe_columns, list(stacks(frame, frame.columns)))))
    rows = pl.DataFrame([column if column.name in safe else guarded(column) for column in frame])
    for part in (names, rows) if header else (rows,):
        part.write_csv(stream, separator=separator, include_header=False)
