"""A table as an xlsx sheet. A cell that a sheet cannot hold exactly is written as text."""

import io
import math
import re
from collections.abc import Collection, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any, BinaryIO

import polars as pl
import xlsxwriter

from coterie.core.wording import InputError, quoted
from coterie.io.spelling import as_text
from coterie.io.table import Sheet

_CELL_CHARACTERS = 32_767
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,20})?([eE][-+]?[0-9]{1,2})?")
# Sheets count days from 1900, and take that for a leap year.
_MOMENT = re.compile(
    r"(?!1900-0[12])(19|[2-9]\d)\d\d-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d{3}0*)?)?", re.A
)
_CLOCK = re.compile(r"(\d\d|[1-9]\d{2,5}):([0-5]\d):([0-5]\d)", re.A)
_FORMATS = {
    date: "yyyy-mm-dd",
    datetime: "yyyy-mm-dd hh:mm:ss",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


class _Exact(float):
    """XlsxWriter formats a number with 16 digits, and some need 17."""

    def __format__(self, _: str) -> str:
        return repr(self).removesuffix(".0").upper()


def write_sheet(
    frame: pl.DataFrame, numeric: Collection[str], stream: BinaryIO, further: Sequence[Sheet] = ()
) -> None:
    # In memory, so that a full disk fails one plain write and leaves no scratch files behind.
    with xlsxwriter.Workbook(buffer := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        bold = book.add_format({"bold": True})
        formats = {kind: book.add_format({"num_format": code}) for kind, code in _FORMATS.items()}
        for c, column in enumerate(frame):
            sheet.write_string(0, c, column.name, bold)
            sheet.set_column(c, c, min(40, max(12, len(column.name) + 2)))
            for r, value in enumerate(_values(column, column.name in numeric), 1):
                if isinstance(value, str):
                    _check_cell(value, column.name, r)
                    sheet.write_string(r, c, value)
                elif isinstance(value, bool):
                    sheet.write_boolean(r, c, value)
                elif isinstance(value, float):
                    sheet.write_number(r, c, _Exact(value))
                elif value is not None:
                    sheet.write_datetime(r, c, value, formats[type(value)])
        for one in further:
            _write_further(book, one)
    stream.write(buffer.getbuffer())


def _write_further(book: xlsxwriter.Workbook, given: Sheet) -> None:
    sheet, percent_rows = book.add_worksheet(given.title), set(given.percent_rows)
    sheet.freeze_panes(1, 1)
    heading = book.add_format({"bold": True, "text_wrap": True, "valign": "top"})
    percent = book.add_format({"num_format": "0.0%"})
    for c, column in enumerate(given.frame):
        sheet.write_string(0, c, column.name, heading)
        sheet.set_column(c, c, 45 if column.dtype == pl.String else 18)
        for r, value in enumerate(column):
            if isinstance(value, str):
                sheet.write_string(r + 1, c, value[:_CELL_CHARACTERS])
            elif value is not None:
                is_share = r in percent_rows or column.name in given.percent_columns
                sheet.write_number(r + 1, c, value, percent if is_share else None)


def _values(column: pl.Series, numeric: bool) -> list[Any]:
    if column.dtype == pl.Boolean:
        return column.to_list()
    cells = as_text(column).to_list()
    if column.dtype.is_float():
        return [cell and (float(cell) if math.isfinite(float(cell)) else cell) for cell in cells]
    if column.dtype == pl.Time:
        cells = column.dt.to_string("%H:%M:%S%.f").to_list()
    return [cell and _typed(cell, numeric, column.dtype.is_decimal()) for cell in cells]


def _typed(text: str, numeric: bool, padded: bool) -> Any:
    """Text gets another type only if a spreadsheet would then show the same thing."""
    if _PLAIN_NUMBER.fullmatch(text):
        bare = text.rstrip("0").removesuffix(".") if padded and "." in text else text
        return (
            float(text) if numeric or bare in (f"{float(text):.15g}", repr(float(text))) else text
        )
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = map(int, clock.groups())
        if hours < 24:
            return time(hours, minutes, seconds)
        return timedelta(hours=hours, minutes=minutes, seconds=seconds)
    if _MOMENT.fullmatch(text):
        try:
            return datetime.fromisoformat(text) if " " in text else date.fromisoformat(text)
        except ValueError:
            return text
    return {"TRUE": True, "FALSE": False}.get(text, text)


def _check_cell(text: str, column: str, row: int) -> None:
    if len(text) > _CELL_CHARACTERS:
        raise InputError(
            f"Row {row} of column {quoted(column)} is too long for an xlsx cell, which holds "
            f"{_CELL_CHARACTERS:,} characters. Write CSV or Parquet."
        )
