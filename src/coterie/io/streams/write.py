"""A stream's rows with columns added: the file that `table_writer` would make of them all."""

import io
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

import polars as pl

from coterie.io.numbers import plainly
from coterie.io.streams.stream import Block, Stream
from coterie.io.table import Marks, Sheet
from coterie.io.write import (
    Writer,
    check_format,
    guarded,
    separator_for,
    table_writer,
    with_numbers,
    write_delimited,
)
from coterie.parallel import stream_tasks

Added = Callable[[Block], pl.DataFrame]


def stream_writer(
    stream: Stream, added: Added, path: Path, numeric: Marks, sheets: Sequence[Sheet] = ()
) -> Writer:
    check_format(path, stream.drawn.n_rows)
    if path.suffix.lower() == ".xlsx":
        return table_writer(all_rows(stream, added), path, numeric, sheets)
    if path.suffix.lower() == ".parquet":
        return partial(_write_parquet, stream, added, numeric, path.resolve().parent)
    return partial(_write_text, stream, added, separator_for(path))


def all_rows(stream: Stream, added: Added) -> pl.DataFrame:
    return pl.concat(stream_tasks(partial(_rows, added), stream.blocks))


def _rows(added: Added, block: Block) -> pl.DataFrame:
    return block.read().frame.hstack(added(block))


def _write_text(stream: Stream, added: Added, separator: str, out: BinaryIO) -> None:
    def as_text(block: Block) -> io.BytesIO:
        buffer, is_first = io.BytesIO(), block is stream.blocks[0]
        lines = None if is_first else block.written(separator)
        if lines is None or _would_be_guarded(lines, separator):
            write_delimited(_rows(added, block), separator, buffer, header=is_first)
        else:
            # Copying the lines takes a third of the time of taking them apart and joining them.
            more = (_quoted(guarded(column), separator) for column in added(block))
            rows = pl.DataFrame([lines.alias(""), *more])
            rows.write_csv(buffer, separator=separator, include_header=False, quote_style="never")
        return buffer

    for buffer in stream_tasks(as_text, stream.blocks):
        out.write(buffer.getbuffer())


def _would_be_guarded(lines: pl.Series, separator: str) -> bool:
    """A quick search passes over the lines whose only signs are those of plain numbers."""
    sign = rf"(?:^|{separator})(?:[\s=+@＝＋－＠]|-[0-9.]*[^0-9.{separator}])"  # noqa: RUF001
    cells = lines.filter(lines.str.contains(sign)).str.split(separator).explode()
    return not guarded(cells).equals(cells)


def _quoted(column: pl.Series, separator: str) -> pl.Series:
    if column.dtype != pl.String:
        return column
    needs = column.str.contains(f'[{separator}"\r\n]').fill_null(False)
    if not needs.any():
        return column
    inside = column.str.replace_all('"', '""', literal=True)
    return ('"' + inside + '"').zip_with(needs, column).alias(column.name)


def _write_parquet(
    stream: Stream, added: Added, numeric: Marks, folder: Path, out: BinaryIO
) -> None:
    """A column's type is known only after the last block, so the rows wait in scratch files."""
    texts = {n: mark for n, mark in numeric.items() if stream.drawn.frame[n].dtype == pl.String}
    with tempfile.TemporaryDirectory(prefix=".", suffix=".tmp", dir=folder) as scratch:
        parts = {block.start: Path(scratch, str(block.start)) for block in stream.blocks}

        def put_aside(block: Block) -> list[str]:
            (rows := _rows(added, block)).write_parquet(parts[block.start], compression="lz4")
            return list(map(_kind, with_numbers(rows.select(map(_named, texts)), texts)))

        kinds = zip(*stream_tasks(put_aside, stream.blocks), strict=True)
        types = {name: _common_type(set(own)) for name, own in zip(texts, kinds, strict=True)}
        scan = pl.scan_parquet(list(parts.values()), glob=False, hive_partitioning=False)
        typed = (_as_number(n, texts[n], own) for n, own in types.items() if own != pl.String)
        scan.with_columns(typed).sink_parquet(out)


def _as_number(name: str, mark: str | None, dtype: type[pl.DataType]) -> pl.Expr:
    plain = _named(name).map_batches(partial(plainly, mark=mark), pl.String, is_elementwise=True)
    return plain.cast(dtype)


def _named(name: str) -> pl.Expr:
    return pl.selectors.by_name(name).as_expr()


def _kind(column: pl.Series) -> str:
    if column.dtype == pl.Int64:
        return "long" if column.abs().gt(2**53).any() else "whole"
    return "float" if column.dtype == pl.Float64 else "text"


def _common_type(kinds: set[str]) -> type[pl.DataType]:
    """A float would round a long whole number."""
    if "text" in kinds or {"long", "float"} <= kinds:
        return pl.String
    return pl.Float64 if "float" in kinds else pl.Int64
