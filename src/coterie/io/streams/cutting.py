"""Cuts a text file between its rows, into chunks that can be read apart."""

import re
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import polars as pl

from coterie.core.wording import InputError
from coterie.io.delimited import (
    HEAD_BYTES,
    MAX_CELL_CHARACTERS,
    Dialect,
    count_lines,
    find_dialect,
    read_block,
    read_grid,
    with_unix_lines,
    without_ending,
)
from coterie.io.encoding import decode, encoding_notes, not_text
from coterie.io.layout import Grid
from coterie.io.streams.spill import Scratch

CHUNK_BYTES = 2**23


@dataclass(frozen=True)
class TextFile:
    """In its `encoding`, line breaks and quotation marks are the bytes that they are in ASCII."""

    path: Path
    stamp: tuple[int, int]
    copy: Scratch | None  # which is read in its stead
    dialect: Dialect
    encoding: str
    notes: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.path.name

    def read(self, offset: int, size: int) -> bytes:
        if self.copy:
            return self.copy.read(offset, size)
        try:
            with self.path.open("rb") as stream:
                stream.seek(offset)
                data = stream.read(size)
            if _stamp(self.path) != self.stamp:
                raise InputError(f"{self.name} changed while it was being read.")
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}.") from None
        return data


@dataclass(frozen=True)
class Chunk:
    file: TextFile
    offset: int
    n_bytes: int
    lines_before: int
    n_lines: int

    def data(self) -> bytes:
        """As UTF-8 with line feeds."""
        file, data = self.file, self.file.read(self.offset, self.n_bytes)
        if not data.isascii() or file.encoding.startswith("iso2022"):
            try:
                data = data.decode(file.encoding).encode()
            except UnicodeError:
                raise not_text(file.name, file.encoding) from None
        return with_unix_lines(data if self.offset else data.removeprefix(b"\xef\xbb\xbf"))

    def grid(self, data: bytes, width: int = 0) -> Grid:
        """With at least `width` columns, which is what most rows have."""
        dialect, name = self.file.dialect, self.file.name
        if self.offset:
            grid = read_block(data, dialect, name, self.lines_before, width)
        else:
            grid = read_grid(data, dialect, name)
        lacking = (pl.lit(None, pl.String).alias(str(i)) for i in range(grid.cells.width, width))
        return replace(grid, cells=grid.cells.with_columns(lacking))


def cut(
    path: Path, copy: Scratch | None, encoding: str | None, separator: str | None
) -> list[Chunk]:
    spans, offset, n_lines, notes = [], 0, 0, tuple[str, ...]()
    with nullcontext(copy.file) if copy else path.open("rb") as stream:
        stream.seek(0)
        head = with_unix_lines(stream.read(HEAD_BYTES).removeprefix(b"\xef\xbb\xbf"))
        stamp, dialect = _stamp(path), find_dialect(head, separator)
        stream.seek(0)
        for data in _whole_rows(stream, dialect):
            if not offset or (encoding is None and not _is_ascii(data)):
                text, found = decode(data, path.name, encoding)
                if encoding is None and not _is_ascii(data):
                    encoding, notes = found, encoding_notes(text, found)
            count = count_lines(with_unix_lines(data))
            spans.append((offset, len(data), n_lines, count))
            offset, n_lines = offset + len(data), n_lines + count
    file = TextFile(path, stamp, copy, dialect, encoding or "utf-8", notes)
    return [Chunk(file, *span) for span in spans]


def _is_ascii(data: bytes) -> bool:
    return data.isascii() and b"\x1b" not in data  # An escape starts Japanese in ISO 2022.


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _whole_rows(stream: IO[bytes], dialect: Dialect) -> Iterator[bytes]:
    data = stream.read(CHUNK_BYTES)
    while more := stream.read(CHUNK_BYTES):
        end = _end_of_rows(data, dialect) if more.strip(b"\r\n\x1a") else 0
        if not end and len(data) > 4 * MAX_CELL_CHARACTERS:
            end = data.rfind(b"\n") + 1 or len(data)  # The reader will say what is wrong.
        if end:
            yield data[:end]
        data = data[end:] + more
    yield without_ending(data)


def _end_of_rows(data: bytes, dialect: Dialect) -> int:
    """After the last line break outside quotes. Only at the start of a cell does a quote open."""
    limit = len(data) - data.endswith(b"\r")  # A line feed may follow.
    if b'"' not in data:
        return 1 + max(data.rfind(b"\n", 0, limit), data.rfind(b"\r", 0, limit))
    inner = rf"[^{re.escape(dialect.separator)}\r\n{' ' * dialect.padded}]"
    # Atomic groups, since a possessive repeat of a group ends wrongly before Python 3.11.5.
    quoted, stray = rf'(?<!{inner})"(?>(?:[^"]++|"")*)"', rf'(?<={inner})"'
    rows = re.compile(rf'(?:(?>(?:[^"\r\n]++|{quoted}|{stray})*)(?>\r\n?|\n))*'.encode())
    found = rows.match(data, 0, limit)
    assert found is not None
    return found.end()
