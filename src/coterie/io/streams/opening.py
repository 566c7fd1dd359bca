"""Decides whether a file is read as a stream."""

import codecs
import gzip
import shutil
import tempfile
import weakref
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from coterie.core.wording import InputError
from coterie.io.encoding import not_text
from coterie.io.read import GZIP_START, file_kind, gzip_errors
from coterie.io.streams.cutting import CHUNK_BYTES, cut
from coterie.io.streams.parquet import parquet_stream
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
        if not (is_packed or wide):
            return _text_stream(path, path, reading, rng)
        return _copied_stream(path, opener, wide, reading, rng) if may_copy else None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _text_stream(
    path: Path, copy: Path, reading: Reading, rng: np.random.Generator
) -> Stream | None:
    stream = text_stream(cut(copy, path.name, reading.encoding, reading.separator), reading, rng)
    return stream and replace(stream, drawn=replace(stream.drawn, path=path))


def _wide_encoding(start: bytes, given: str | None) -> str | None:
    """The encoding, if it does not write a line feed as ASCII does."""
    if given is None:
        return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else None
    try:
        return None if b"\n".decode(given, "ignore") == "\n" else given
    except (LookupError, UnicodeError):
        return None  # The reader will say so.


def _copied_stream(
    path: Path, opener: Any, wide: str | None, reading: Reading, rng: np.random.Generator
) -> Stream | None:
    folder = tempfile.TemporaryDirectory(prefix="coterie-", ignore_cleanup_errors=True)
    copy, stream = Path(folder.name, "text"), None
    try:
        source = opener(path, "rt", encoding=wide, newline="") if wide else opener(path, "rb")
        target: Any = copy.open("w", encoding="utf-8", newline="") if wide else copy.open("wb")
        with gzip_errors(path.name), source, target:
            shutil.copyfileobj(source, target, CHUNK_BYTES)
        reading = replace(reading, encoding="utf-8") if wide else reading
        stream = _text_stream(path, copy, reading, rng)
    except UnicodeError:
        raise not_text(path.name, wide) from None
    except OSError as error:
        raise InputError(
            f"Cannot unpack {path.name} in {copy.parents[1]}: {error.strerror}. "
            "Name another folder in TMPDIR."
        ) from None
    finally:
        if stream is None:
            folder.cleanup()
        else:
            weakref.finalize(stream.blocks[0], folder.cleanup)
    return stream
