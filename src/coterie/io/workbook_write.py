"""A table as an xlsx sheet. A cell that a sheet cannot hold exactly is written as text."""

import io
import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any, BinaryIO
from xml.sax.saxutils import escape
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

import polars as pl
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

from coterie.core.wording import InputError, quoted
from coterie.io.numbers import plainly
from coterie.io.spelling import as_text
from coterie.io.table import Marks, Sheet
from coterie.parallel import stream_tasks

_CELL_CHARACTERS, _SHEET_COLUMNS = 32_767, 16_384
_WHOLE_NUMBER = r"0|-?[1-9][0-9]{0,14}"
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,20})?([eE][-+]?[0-9]{1,2})?")
_SWAPPED_MARKS = str.maketrans(".,", ",.")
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
_FIRST_SHEET = "xl/worksheets/sheet1.xml"
_BLOCK_CELLS = 500_000
_CELL_BYTES = 100  # at most, beside its text
_DAY_ZERO = datetime(1899, 12, 30)
# What XML cannot hold, and what would be taken for the code of such a character.
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


def write_sheet(
    frame: pl.DataFrame, numeric: Marks, stream: BinaryIO, further: Sequence[Sheet] = ()
) -> None:
    """XlsxWriter makes the workbook. It is slow at cells, so the rows are put in afterwards."""
    _check_cells(frame)
    with (
        ZipFile(_without_rows(frame, further)) as source,
        ZipFile(packed := io.BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for name in source.namelist():
            if name != _FIRST_SHEET:
                target.writestr(name, source.read(name))
                continue
            is_huge = (
                _CELL_BYTES * frame.height * frame.width + frame.estimated_size() > ZIP64_LIMIT
            )
            with target.open(name, "w", force_zip64=is_huge) as part:
                part.writelines(_with_rows(source.read(name).decode(), frame, numeric))
    # In memory, so that a full disk fails one plain write and leaves no scratch files behind.
    stream.write(packed.getbuffer())


def _without_rows(frame: pl.DataFrame, further: Sequence[Sheet]) -> io.BytesIO:
    """Below the header stands a blank cell in each of the formats."""
    with xlsxwriter.Workbook(buffer := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        bold = book.add_format({"bold": True})
        for c, name in enumerate(frame.columns):
            sheet.write_string(0, c, name, bold)
            sheet.set_column(c, c, min(40, max(12, len(name) + 2)))
        for c, code in enumerate(_FORMATS.values()):
            sheet.write_blank(1, c, None, book.add_format({"num_format": code}))
        for one in further:
            _write_further(book, one)
    return buffer


def _with_rows(sheet: str, frame: pl.DataFrame, numeric: Marks) -> Iterator[bytes]:
    start, end = sheet.index('<row r="2"'), sheet.index("</sheetData>")
    styles = dict(zip(_FORMATS, re.findall(r' s="(\d+)"', sheet[start:end]), strict=True))
    corner = xl_rowcol_to_cell(frame.height, frame.width - 1)
    top = re.sub(r' spans="[\d:]+"', "", sheet[:start])
    yield re.sub(r'(?<=<dimension ref=")[^"]+', f"A1:{corner}", top).encode()
    step = 1 + _BLOCK_CELLS // frame.width
    usual = "," if set(numeric.values()) - {None} == {","} else "."

    def rows_from(first: int) -> bytes:
        block, row = frame.slice(first, step), pl.col("row")
        cells = pl.DataFrame(
            {
                xl_col_to_name(c): _cell_endings(column, numeric, usual, styles)
                for c, column in enumerate(block)
            }
        )
        tags = [pl.format(f'<c r="{name}{{}}"{{}}', row, name) for name in cells.columns]
        whole = pl.concat_str(
            pl.format('<row r="{}">', row), *tags, pl.lit("</row>"), ignore_nulls=True
        )
        text = cells.with_row_index("row", first + 2).with_columns(row.cast(pl.String))
        return str(text.select(whole.str.join()).item()).encode()

    yield from stream_tasks(rows_from, range(0, frame.height, step))
    yield sheet[end:].encode()


def _cell_endings(
    column: pl.Series, numeric: Marks, usual: str, styles: dict[type, str]
) -> pl.Series:
    """Each cell's XML after its address. All but the plain numbers are made once for each value.

    `usual` is the decimal mark of the columns that were not read as numbers.
    """
    if column.dtype == pl.Boolean:
        text = column.cast(pl.String).str.to_uppercase()
    else:
        text = column.dt.to_string("%H:%M:%S%.f") if column.dtype == pl.Time else as_text(column)
    is_text, is_numeric = column.dtype == pl.String, column.name in numeric
    mark = (numeric.get(column.name) or usual) if is_text else "."
    plain = plainly(text, mark) if is_text and is_numeric else text
    if column.dtype.is_float():
        is_number = column.is_finite()
    else:
        digits = _PLAIN_NUMBER.pattern if is_numeric else _WHOLE_NUMBER
        is_number = plain.str.contains(f"^(?:{digits})$")
    is_number = is_number.fill_null(False)
    endings, rows = "><v>" + plain + "</v></c>", (~is_number & text.is_not_null()).arg_true()
    if not len(rows):
        return endings
    distinct, padded = (others := text.gather(rows)).unique(), column.dtype.is_decimal()
    written = [_cell_ending(_typed(cell, padded, mark), styles) for cell in distinct]
    return endings.scatter(rows, others.replace_strict(distinct, written, return_dtype=pl.String))


def _cell_ending(value: Any, styles: dict[type, str]) -> str:
    if isinstance(value, str):
        text = escape(_UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", value))
        return f' t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
    if isinstance(value, bool):
        return f' t="b"><v>{value:d}</v></c>'
    if isinstance(value, float):
        return f"><v>{repr(value).removesuffix('.0')}</v></c>"
    style = styles[type(value)]
    if isinstance(value, time):
        value = datetime.combine(_DAY_ZERO, value)
    elif type(value) is date:
        value = datetime.combine(value, time())
    days = (value if isinstance(value, timedelta) else value - _DAY_ZERO) / timedelta(days=1)
    return f' s="{style}"><v>{days!r}</v></c>'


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


def _typed(text: str, padded: bool, mark: str) -> Any:
    """Text gets another type only if a spreadsheet would then show the same thing."""
    if _PLAIN_NUMBER.fullmatch(plain := text.translate(_SWAPPED_MARKS) if mark == "," else text):
        bare = plain.rstrip("0").removesuffix(".") if padded and "." in plain else plain
        return float(plain) if bare in (f"{float(plain):.15g}", repr(float(plain))) else text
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


def _check_cells(frame: pl.DataFrame) -> None:
    if frame.width > _SHEET_COLUMNS:
        raise InputError(f"A sheet holds {_SHEET_COLUMNS:,} columns. Write CSV or Parquet.")
    for column in (one for one in frame if not one.dtype.is_numeric()):
        for row in (as_text(column).str.len_chars() > _CELL_CHARACTERS).arg_true()[:1]:
            raise InputError(
                f"Row {row + 1} of column {quoted(column.name)} is too long for an xlsx cell, "
                f"which holds {_CELL_CHARACTERS:,} characters. Write CSV or Parquet."
            )
