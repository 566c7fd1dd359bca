"""One sheet of an xlsx, xls or ods workbook, as a grid of text cells."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from xml.etree import ElementTree

import numpy as np
import polars as pl
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from coterie.core.wording import InputError, counted, listed, quoted
from coterie.io.layout import Grid
from coterie.io.limits import MAX_BYTES, MAX_SHEET_CELLS, check_limit, check_shape
from coterie.io.spelling import clock_text
from coterie.io.table import GROUPS_SHEET, PROFILE_SHEET

_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError, RuntimeError)
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>(?!</)')
_NO_RESULT = re.compile(rb"(?:</f>|<f [^>]*/>)(?:<v ?/>|<v></v>)?</c>")
_ODS, _ODS_CONTENT = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}", "content.xml"

Merged = tuple[int, int, int]  # a cell's first row, first column and last row, from 0


def read_workbook(data: bytes, name: str, wanted: str | None) -> Grid:
    try:
        book = _Book(data, name)
        title = _choose_sheet(book, wanted)
        sheet = book.load(title)
        rows = book.rows(sheet)
        notes = _fill_merged(sheet, book.merged(title), rows)
        notes += book.formula_notes(title)
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name} is damaged, or is not a workbook ({cause}).") from None
    if not rows:
        raise InputError(f"Sheet {quoted(title)} of {name} is empty.")
    if len(book.reader.sheet_names) > 1:
        notes.insert(0, f"Read sheet {quoted(title)}.")
    columns = {str(i): list(map(_text, cells)) for i, cells in enumerate(zip(*rows, strict=True))}
    cells = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
    lines = np.arange(cells.height) + (sheet.start or (0, 0))[0] + 1
    return Grid(cells, lines, np.full(cells.height, cells.width), None, tuple(notes))


class _Book:
    """Calamine's reading, and what only the XML of an xlsx or ods file tells."""

    def __init__(self, data: bytes, name: str) -> None:
        self.name, self._parts, self._is_ods = name, {}, False
        self._loaded: dict[str, CalamineSheet] = {}
        if data.startswith(b"PK"):
            self._archive = zipfile.ZipFile(io.BytesIO(data))
            size = sum(part.file_size for part in self._archive.infolist())
            check_limit(name, size, MAX_BYTES, "bytes unpacked")
            self._parts = _sheet_parts(self._archive)
            self._is_ods = _ODS_CONTENT in self._archive.namelist()
        self.reader = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def load(self, title: str) -> CalamineSheet:
        """A sheet is loaded as a full rectangle, so one far-off cell could use up the memory."""
        if title not in self._loaded:
            if cells := self._far_cells(title):
                column = max((column for column, _ in cells), key=_column_number)
                row = max(int(row) for _, row in cells)
                what = f"cells on sheet {quoted(title)}, up to {column.decode()}{row}"
                check_limit(self.name, _column_number(column) * row, MAX_SHEET_CELLS, what)
            merges = not self._is_ods
            self._loaded[title] = self.reader.get_sheet_by_name(title, load_merged_cells=merges)
        return self._loaded[title]

    def rows(self, sheet: CalamineSheet) -> list[list[Any]]:
        check_shape(self.name, sheet.height, sheet.width)
        return sheet.to_python(preserve_errors=True, empty_as_none=True)

    def merged(self, title: str) -> list[Merged]:
        if self._is_ods:  # of which Calamine does not tell
            return list(_merged_in_ods(self._archive.read(_ODS_CONTENT), title))
        ranges = self.load(title).merged_cell_ranges or ()
        return [(row, column, last) for (row, column), (last, _) in ranges]

    def n_filled(self, title: str) -> int:
        if (cells := self._far_cells(title)) is not None:
            return len(cells)
        return sum(len(row) - row.count("") for row in self.load(title).to_python())

    def formula_notes(self, title: str) -> list[str]:
        xml = self._archive.read(self._parts[title]) if title in self._parts else b""
        found = _NO_RESULT.finditer(xml) if b"</f>" in xml else ()
        starts = (xml[xml.rfind(b"<c ", 0, match.start()) : match.start()] for match in found)
        # A formula whose result is empty text has the type 'str'.
        places = [_FILLED_CELL.match(start + b"<") for start in starts if b't="str"' not in start]
        if not places:
            return []
        first = f", first in {b''.join(places[0].groups()).decode()}" if places[0] else ""
        return [
            f"Took {counted(len(places), 'formula')} with no stored result for gaps{first}. To "
            "get the results, open the workbook in a spreadsheet program and save it."
        ]

    def _far_cells(self, title: str) -> list[tuple[bytes, bytes]] | None:
        """The filled cells' places, if the sheet's extent, which counts blanks, is too large."""
        if title not in self._parts:
            return None
        with self._archive.open(self._parts[title]) as stream:
            start = stream.read(4096)
            corner = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', start)
            if not corner or _column_number(corner[1]) * int(corner[2]) <= MAX_SHEET_CELLS:
                return None
            return _FILLED_CELL.findall(start + stream.read())


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """The file within an xlsx archive that holds each sheet."""
    files, index = set(archive.namelist()), ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    if not files.issuperset(index):
        return {}
    book, links = (ElementTree.fromstring(archive.read(file)) for file in index)
    targets = {link.get("Id"): link.get("Target", "").removeprefix("/xl/") for link in links}
    parts = {
        sheet.get("name", ""): f"xl/{targets.get(value)}"
        for sheet in book.iterfind("{*}sheets/{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }
    return {title: part for title, part in parts.items() if part in files}


def _merged_in_ods(xml: bytes, title: str) -> Iterator[Merged]:
    def count(element: ElementTree.Element, what: str) -> int:
        given = element.get(f"{_ODS}number-{what}", "")
        return int(given) if given.isdecimal() else 1

    if not re.search(rb"-spanned=.(?!1\b)", xml):
        return
    row, is_wanted = 0, False
    for event, element in ElementTree.iterparse(io.BytesIO(xml), ("start", "end")):
        if event == "start" and element.tag == f"{_ODS}table":
            row, is_wanted = 0, element.get(f"{_ODS}name") == title
        elif event == "end" and element.tag == f"{_ODS}table-row":
            column = 0
            for cell in element if is_wanted else ():
                if (height := count(cell, "rows-spanned")) * count(cell, "columns-spanned") > 1:
                    yield row, column, row + height - 1
                column += count(cell, "columns-repeated")
            row += count(element, "rows-repeated")
            element.clear()


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**i for i, letter in enumerate(letters[::-1]))


def _choose_sheet(book: _Book, wanted: str | None) -> str:
    """The sheet asked for, or else the visible one with by far the most filled cells."""
    name, titles = book.name, book.reader.sheet_names
    if wanted is not None:
        for title in titles:
            if title.strip().casefold() == wanted.strip().casefold():
                return title
        raise InputError(
            f"{name} has no sheet {quoted(wanted)}, only {listed(map(quoted, titles))}."
        )
    if not titles:
        raise InputError(f"{name} is empty.")
    if len(titles) == 1:
        return titles[0]
    sizes = {
        sheet.name: book.n_filled(sheet.name)
        for sheet in book.reader.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible
        and sheet.typ == SheetTypeEnum.WorkSheet
        and (sheet.name == titles[0] or sheet.name not in (GROUPS_SHEET, PROFILE_SHEET))
    }
    tables = [title for title, size in sizes.items() if 3 * size > max(sizes.values())]
    if len(tables) > 1:
        raise InputError(
            f"{name} has tables on the sheets {listed(map(quoted, tables))}. "
            "Choose one with --sheet."
        )
    return (tables or titles)[0]


def _fill_merged(sheet: CalamineSheet, merged: list[Merged], rows: list[list[Any]]) -> list[str]:
    """A cell merged over several rows belongs to each. Across columns, it is in the first."""
    top, left = sheet.start or (0, 0)
    filled = []
    for row, column, last in merged:
        if 0 <= row - top < len(rows) and 0 <= column - left < sheet.width:
            filled.append(row + 1)
            for below in rows[row - top + 1 : last - top + 1]:
                below[column - left] = rows[row - top][column - left]
    if not filled:
        return []
    return [
        f"Found {counted(len(filled), 'merged cell')}, first on row {min(filled)}. The value of "
        "each counts for all of its rows, in its first column."
    ]


def _text(cell: Any) -> str | None:
    kind = type(cell)
    if kind is float:
        return repr(cell).removesuffix(".0")
    if kind is str or cell is None:
        return cell or None
    if kind is bool:
        return str(cell).upper()
    if kind is timedelta:
        return clock_text(cell)
    return cell.value if kind is CellError else str(cell)
