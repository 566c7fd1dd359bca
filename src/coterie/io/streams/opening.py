"""Decides whether a file is read as a stream."""

import codecs
import gzip
from pathlib import Path
from typing import Any

import numpy as np

from coterie.core.wording import InputError
from coterie.io.encoding import not_text
from coterie.io.read import GZIP_START, file_kind, gzip_errors
from coterie.io.streams.cutting import CHUNK_BYTES, cut
from coterie.io.streams.parquet import parquet_stream
from coterie.io.streams.spill import Scratch
from coterie.io.streams.stream import Stream
from coterie.io.streams.text import text_stream
from coterie.io.table import Reading

STREAMED_BYTES = 2**26


def open_stream(
    path: Path, reading: Reading, seed: int = 0, may_copy: bool = True
) -> Stream | None:
    """None for a file that is to be held whole, or that `read_table` will refuse.

    Packed text and UTF-16 cannot be read from the middle, so they are first copied to a scratch
    file, if `may_copy`.
    """
    if not path.is_file():
        return None
    rng = np.random.default_rng(seed)
    try:
        with path.open("rb") as stream:
            is_packed = stream.read(2) == GZIP_START
            stream.seek(max(0, path.stat().st_size - 4))
            end = stream.read()
        opener: Any = gzip.open if is_packed else open
        with gzip_errors(path.name), opener(path, "rb") as stream:
            kind = file_kind(path.name, start := stream.read(4), end)
            if kind != "text":
                return parquet_stream(path, rng) if kind == "parquet" and not is_packed else None
            stream.seek(STREAMED_BYTES)
            if not stream.read(1):
                return None
        wide = _wide_encoding(start, reading.encoding)
        if (is_packed or wide) and not may_copy:
            return None
        copy = _copied(path, opener, wide) if is_packed or wide else None
        chunks = cut(path, copy, "utf-8" if wide else reading.encoding, reading.separator)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    return text_stream(chunks, reading, rng)


def _wide_encoding(start: bytes, given: str | None) -> str | None:
    """The encoding, if it does not write a line feed as ASCII does."""
    if given is None:
        return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else None
    try:
        return None if b"\n".decode(given, "ignore") == "\n" else given
    except (LookupError, UnicodeError):
        return None  # The reader will say so.


def _copied(path: Path, opener: Any, wide: str | None) -> Scratch:
    copy = Scratch()
    source = opener(path, "rt", encoding=wide, newline="") if wide else opener(path, "rb")
    try:
        with gzip_errors(path.name), source:
            while block := source.read(CHUNK_BYTES):
                copy.append(block.encode() if wide else block)
    except UnicodeError:
        raise not_text(path.name, wide) from None
    return copy
