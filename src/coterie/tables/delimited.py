"""CSV and its relatives, as a grid of text cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import chardet
import numpy as np
import polars as pl

from coterie.tables.layout import HEAD_ROWS, Grid
from coterie.tables.limits import check_shape
from coterie.tables.table import Reading
from coterie.tables.wording import InputError

# Commas come last, because they also turn up inside the numbers and text of the other kinds.
_SEPARATORS = ("\t", ";", "|", ",")
_HEAD_CHARACTERS = 2**20
_MAX_CELL_CHARACTERS = 2**24


def read_delimited(data: bytes, name: str, reading: Reading) -> Grid:
    text = _decode(data, name, reading.encoding).removeprefix("\ufeff")
    if text.endswith(("\n\n", "\r", "\r\n", "\x1a")):
        text = text.rstrip("\r\n\x1a")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if announced := re.match(r'"?sep=(.)"?\n', text, re.IGNORECASE):
        text = text[announced.end() - 1 :]
    separator = reading.separator or (announced[1] if announced else _find_separator(text))
    if len(separator.encode()) != 1 or separator in '"\n\r':
        raise InputError(f"The separator must be one plain character, not {separator!r}.")

    # The first rows may hold titles, so they go through the csv module, which takes any shape.
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_CHARACTERS))
    lines = _Lines(text)
    records = _records(lines, separator, name)
    head = list(islice(records, HEAD_ROWS))
    if not head:
        raise InputError(f"{name} is empty.")
    rest = text.encode()[len(text[: lines.offset].encode()) :]
    width = len(head[-1][1])
    n_lines = int(np.count_nonzero(np.frombuffer(rest, np.uint8)[:-1] == ord("\n"))) + 1
    check_shape(name, n_lines, width)
    body = _regular_body(rest, separator, width, lines.number + 1, n_lines)
    if body is None:
        return _grid(head + list(records), separator, name)
    top = _grid(head, separator, name)
    return Grid(
        pl.concat([top.cells, body.cells], how="diagonal"),
        np.concatenate([top.lines, body.lines]),
        np.concatenate([top.widths, body.widths]),
        separator,
    )


def find_encoding(data: bytes) -> str:
    return chardet.detect(data, max_bytes=len(data))["encoding"] or "utf-8"


def _decode(data: bytes, name: str, encoding: str | None) -> str:
    encoding = encoding or find_encoding(data)
    try:
        return data.decode(encoding)
    except LookupError:
        raise InputError(f"There is no text encoding called {encoding!r}.") from None
    except UnicodeError:
        raise InputError(
            f"{name} is not text in the encoding {encoding}. If it is a CSV file, name its "
            "encoding with --encoding. The other formats that can be read are xlsx and Parquet."
        ) from None


def _find_separator(text: str) -> str:
    """The separator that splits the most lines into one and the same number of cells."""
    unquoted = re.sub(r'"[^"]*"', "x", text[:_HEAD_CHARACTERS])
    lines = [line for line in unquoted.split("\n")[:HEAD_ROWS] if line.strip()]

    def agreement(separator: str) -> int:
        counts = Counter(line.count(separator) for line in lines if separator in line)
        return max(counts.values(), default=0)

    best = max(_SEPARATORS, key=agreement)
    # One name over cells such as 12,5 is one column with decimal commas.
    one_name = best == "," and len(lines) > 2 and "," not in lines[0]
    if one_name and all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in lines[1:]):
        return ";" if any("," in line for line in lines) else ","
    if 2 * agreement(best) >= len(lines):
        return best
    spaced_numbers = all(re.fullmatch(r" *([-+.\deE]+ +)+[-+.\deE]+ *", x) for x in lines[1:-1])
    return " " if len(lines) > 2 and spaced_numbers and "." in lines[1] else ","


class _Lines:
    """Hands out lines, and knows how far into the text it has come."""

    def __init__(self, text: str) -> None:
        self.text, self.offset, self.number, self.exhausted = text, 0, 0, False

    def __iter__(self) -> Iterator[str]:
        while self.offset < len(self.text):
            start = self.offset
            self.offset = self.text.find("\n", start) + 1 or len(self.text)
            self.number += 1
            yield self.text[start : self.offset]
        self.exhausted = True


def _records(lines: _Lines, separator: str, name: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line on which it starts."""
    start = 1
    try:
        for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            if lines.exhausted:
                raise csv.Error("a quotation mark is never closed")
            yield start, cells
            start = lines.number + 1
    except csv.Error as error:
        raise InputError(f"{name} line {start}: {error}.") from None


def _grid(records: list[tuple[int, list[str]]], separator: str, name: str) -> Grid:
    widths = np.array([len(cells) for _, cells in records])
    check_shape(name, len(records), int(widths.max()))
    columns = {
        str(i): [cells[i] or None if i < len(cells) else None for _, cells in records]
        for i in range(max(1, widths.max()))
    }
    cells = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
    return Grid(cells, np.array([line for line, _ in records]), widths, separator)


def _regular_body(data: bytes, separator: str, width: int, line: int, n_lines: int) -> Grid | None:
    """Polars' reading of the rows, or None unless each of them has exactly `width` cells."""
    quoted = b'"' in data
    if not data or not width or separator == " " or (quoted and f'{separator} "'.encode() in data):
        return None
    schema = {str(i): pl.String for i in range(width)}
    try:
        cells = pl.read_csv(data, has_header=False, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None

    def per_row(character: str) -> pl.Series:
        counts = pl.all().str.count_matches(character, literal=True)
        return cells.select(pl.sum_horizontal(counts)).to_series()

    # Polars pads a short row with gaps, so only the count of separators gives one away.
    if cells[:, -1].has_nulls():
        inside = int(per_row(separator).sum()) if quoted else 0
        if data.count(separator.encode()) - inside != (width - 1) * cells.height:
            return None
    lines = np.arange(line, line + cells.height)
    if cells.height != n_lines:
        lines[1:] += per_row("\n").cum_sum().to_numpy()[:-1]
    return Grid(cells, lines, np.full(cells.height, width), separator)
