"""One sheet of an xlsx workbook, as a grid of text cells."""

import io
import re
import zipfile
import zlib

import fastexcel
import numpy as np
import polars as pl

from coterie.core.wording import InputError, listed, quoted
from coterie.io.layout import Grid
from coterie.io.limits import MAX_BYTES, MAX_SHEET_CELLS, check_limit, check_shape
from coterie.io.spelling import as_text


def read_workbook(data: bytes, name: str, sheet: str | None) -> Grid:
    try:
        _check_size(data, name)
        book = fastexcel.read_excel(data)
        sheet = _choose_sheet(book, name, sheet)
        text = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_polars()
        check_shape(name, *text.shape)
        exact = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float").to_polars()
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{name} is damaged, or is not an xlsx workbook ({cause}).") from None
    if text.is_empty():
        raise InputError(f"Sheet {quoted(sheet)} of {name} is empty.")
    columns = {str(i): _in_full(text[:, i], exact[:, i]) for i in range(text.width)}
    notes = (f"Read sheet {quoted(sheet)}.",) if len(book.sheet_names) > 1 else ()
    lines = np.arange(1, text.height + 1)
    return Grid(pl.DataFrame(columns), lines, np.full(text.height, text.width), None, notes)


def _check_size(data: bytes, name: str) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could use up the memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
        check_limit(name, sum(part.file_size for part in parts), MAX_BYTES, "bytes unpacked")
        for part in parts:
            with archive.open(part) as stream:
                corner = re.search(
                    rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', stream.read(4096)
                )
            if corner:
                width = sum((letter - 64) * 26**i for i, letter in enumerate(corner[1][::-1]))
                what = f"cells, up to {corner[1].decode()}{corner[2].decode()}"
                check_limit(name, width * int(corner[2]), MAX_SHEET_CELLS, what)


def _choose_sheet(book: fastexcel.ExcelReader, name: str, wanted: str | None) -> str:
    """The sheet asked for, or else the visible one that holds by far the most."""
    names = book.sheet_names
    if wanted is not None:
        for sheet in names:
            if sheet.strip().casefold() == wanted.strip().casefold():
                return sheet
        raise InputError(
            f"{name} has no sheet {quoted(wanted)}, only {listed(map(quoted, names))}."
        )
    if len(names) == 1:
        return names[0]
    sheets = (book.load_sheet(sheet, header_row=None, dtypes="string") for sheet in names)
    sizes = {s.name: s.height * s.width for s in sheets if s.visible == "visible"}
    tables = [sheet for sheet, size in sizes.items() if 3 * size > max(sizes.values())]
    if len(tables) > 1:
        raise InputError(
            f"{name} has tables on the sheets {listed(map(quoted, tables))}. "
            "Choose one with --sheet."
        )
    return (tables or names)[0]


def _in_full(text: pl.Series, exact: pl.Series) -> pl.Series:
    """Restore the decimals that fastexcel's text drops, and drop the midnight it adds to dates."""
    shortened = (text.cast(pl.Float64, strict=False) != exact).fill_null(False)
    return as_text(exact).zip_with(shortened, text).str.replace(r"^(\d+-\d+-\d+) 00:00:00$", "$1")
