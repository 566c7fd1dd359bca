"""CSV and its relatives, as a grid of text cells."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import chardet
import numpy as np
import polars as pl

from coterie.core.arrays import Ints
from coterie.core.wording import InputError
from coterie.io.layout import HEAD_ROWS, Grid
from coterie.io.limits import check_shape
from coterie.io.table import Reading

# Commas come last, because they also turn up inside the numbers and text of the other kinds.
_SEPARATORS = ("\t", ";", "|", ",")
_HEAD_BYTES = 2**20
_MAX_CELL_CHARACTERS = 2**24


def read_delimited(data: bytes, name: str, reading: Reading) -> Grid:
    data = _as_utf8(data, name, reading.encoding).removeprefix(codecs.BOM_UTF8)
    if data.endswith((b"\n\n", b"\r", b"\r\n", b"\x1a")):
        data = data.rstrip(b"\r\n\x1a")
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    text = data[:_HEAD_BYTES].decode(errors="ignore").rstrip("\n")
    if announced := re.match(r'"?sep=(.)"?\n', text, re.IGNORECASE):
        data = data[data.index(b"\n") :]
    separator = reading.separator or (announced[1] if announced else _find_separator(text))
    if len(separator.encode()) != 1 or separator in '"\n\r':
        raise InputError(f"The separator must be one plain character, not {separator!r}.")

    # The first rows may hold titles, so they go through the csv module, which takes any shape.
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_CHARACTERS))
    lines = _Lines(data)
    records = _records(lines, separator, name)
    head = list(islice(records, HEAD_ROWS))
    if not head:
        raise InputError(f"{name} is empty.")
    width, rest = len(head[-1][1]), np.frombuffer(data, np.uint8)[lines.offset : -1]
    n_lines = _count(rest, "\n") + 1
    check_shape(name, n_lines, width)
    body = _regular_body(lines, separator, width, n_lines)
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
    # ASCII bytes may still be UTF-16, which shows at once, or ISO 2022, which has escapes.
    if data.isascii() and b"\x1b" not in data:
        data = data[:_HEAD_BYTES]
    return chardet.detect(data, max_bytes=len(data))["encoding"] or "utf-8"


def _as_utf8(data: bytes, name: str, given: str | None) -> bytes:
    encoding = given or find_encoding(data)
    try:
        return data if encoding == "ascii" and not given else data.decode(encoding).encode()
    except LookupError:
        raise InputError(f"There is no text encoding called {encoding!r}.") from None
    except UnicodeError:
        raise InputError(
            f"{name} is not text in the encoding {encoding}. If it is a CSV file, name its "
            "encoding with --encoding. The other formats that can be read are xlsx and Parquet."
        ) from None


def _find_separator(text: str) -> str:
    """The separator that splits the most lines into one and the same number of cells."""
    unquoted = re.sub(r'"[^"]*"', "x", text)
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

    def __init__(self, data: bytes) -> None:
        self.data, self.offset, self.number, self.exhausted = data, 0, 0, False

    def __iter__(self) -> Iterator[str]:
        while self.offset < len(self.data):
            start = self.offset
            self.offset = self.data.find(b"\n", start) + 1 or len(self.data)
            self.number += 1
            yield self.data[start : self.offset].decode()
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


def _count(letters: Ints, character: str) -> int:
    """In pieces that stay in the cache: several times quicker than `bytes.count`."""
    pieces = (letters[start : start + 2**18] for start in range(0, len(letters), 2**18))
    return sum(int(np.count_nonzero(piece == ord(character))) for piece in pieces)


def _regular_body(read: _Lines, separator: str, width: int, n_lines: int) -> Grid | None:
    """Polars' reading of the unread rows, or None unless each has exactly `width` cells."""
    data, start, line = read.data, read.offset, read.number + 1
    quoted = data.find(b'"', start) >= 0
    spaced = separator == " " or (quoted and data.find(f'{separator} "'.encode(), start) >= 0)
    if start == len(data) or not width or spaced:
        return None
    schema = {str(i): pl.String for i in range(width)}
    try:
        cells = pl.read_csv(
            data, has_header=False, separator=separator, schema=schema, skip_lines=read.number
        )
    except pl.exceptions.PolarsError:
        return None

    def per_row(character: str) -> pl.Series:
        counts = pl.all().str.count_matches(character, literal=True)
        return cells.select(pl.sum_horizontal(counts)).to_series()

    # Polars pads a short row with gaps, so only the count of separators gives one away.
    if cells[:, -1].has_nulls():
        inside = int(per_row(separator).sum()) if quoted else 0
        if (
            _count(np.frombuffer(data, np.uint8)[start:], separator) - inside
            != (width - 1) * cells.height
        ):
            return None
    lines = np.arange(line, line + cells.height)
    if cells.height != n_lines:
        lines[1:] += per_row("\n").cum_sum().to_numpy()[:-1]
    return Grid(cells, lines, np.full(cells.height, width), separator)
