"""A folder of Parquet files as pieces, each small enough for one task to read."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from coterie.cluster.sampling.subsample import draw_positions
from coterie.core.arrays import Ints
from coterie.core.wording import InputError, NoRows, quoted
from coterie.io.limits import MAX_COLUMNS, check_limit
from coterie.io.read import parquet_errors
from coterie.io.table import Table
from coterie.parallel.distributed import DaskBlocks, within

PIECE_CELLS = 2_000_000


@dataclass(frozen=True)
class Piece:
    """Consecutive rows of one file, from position `first` in it and `start` in the folder."""

    path: Path
    name: str
    first: int
    n_rows: int
    start: int
    index: int

    def read(self) -> Table:
        with _scanning(self.path, self.name) as scan:
            frame = scan.slice(self.first, self.n_rows).collect()
        return Table(frame, self.name, self.path, lines=np.arange(self.n_rows) + self.first + 1)


@dataclass(frozen=True)
class Folder:
    """The files' rows, in the order of the files' names."""

    path: Path
    files: list[Path]
    pieces: list[Piece]

    @classmethod
    def open(cls, path: Path) -> "Folder":
        """Only the files' footers are read. A single Parquet file counts as a folder of one."""
        pieces: list[Piece] = []
        path, first, start = path.resolve(), None, 0
        files = _list_files(path) if path.is_dir() else {path.name: path}
        for name, file in files.items():
            with _scanning(file, name) as scan:
                schema, n_rows = scan.collect_schema(), scan.select(pl.len()).collect().item()
            first = first or (name, schema)
            _check_same_columns(name, schema, *first)
            step = PIECE_CELLS // max(len(schema), 1)
            for row in range(0, n_rows, step):
                count = min(step, n_rows - row)
                pieces.append(Piece(file, name, row, count, start + row, len(pieces)))
            start += n_rows
        if not pieces:
            raise NoRows(path.name)
        return cls(path, list(files.values()), pieces)

    @property
    def n_rows(self) -> int:
        return self.pieces[-1].start + self.pieces[-1].n_rows

    def blocks(self, read: Callable[[Piece], Any], sizes: list[int] | None = None) -> DaskBlocks:
        """A block for each piece, holding `read(piece)`, which has `sizes` rows if not all."""
        import dask

        pieces, sizes = self.pieces, sizes or [piece.n_rows for piece in self.pieces]
        numbers = [dask.delayed(tuple, pure=False)([index]) for index in range(len(pieces))]
        return DaskBlocks(numbers, sizes).derive(lambda _, index: (read(pieces[index]),))

    def map(self, work: Callable[[Piece], Any]) -> list[Any]:
        return self.blocks(work).map(lambda _, result: result)

    def map_beside(
        self, work: Callable[..., Any], arrays: Sequence[Any], sizes: list[int]
    ) -> list[Any]:
        """`work(piece, *blocks)`, for Dask arrays cut like `blocks` with these `sizes`."""
        import dask.array as da

        # One graph for all the arrays, so that the work behind them is done once.
        indexed = chain.from_iterable((array, "ij"[: array.ndim]) for array in arrays)
        bundles = da.blockwise(_bundle, "i", *indexed, concatenate=True, meta=np.empty(0, object))
        blocks = iter(bundles.to_delayed())
        nothing = tuple(np.empty((0, *array.shape[1:]), array.dtype) for array in arrays)
        parts = [next(blocks) if size else nothing for size in sizes]
        pieces = {piece.start: piece for piece in self.pieces}
        table = DaskBlocks(parts, [piece.n_rows for piece in self.pieces])
        return table.map(lambda span, *own: work(pieces[span.start], *own))

    def gathered(self, frames: Sequence[pl.DataFrame], positions: Ints) -> Table:
        """One table of the rows at these positions, which `frames` hold."""
        frame = pl.concat(frame.select(frames[0].columns) for frame in frames)
        return Table(frame, self.path.name, self.path, lines=positions + 1, n_whole=self.n_rows)

    def sample(self, rng: np.random.Generator) -> Table:
        """Rows from all over the folder, and at least the first of every piece."""
        starts = [piece.start for piece in self.pieces]
        positions: Ints = np.union1d(draw_positions(self.n_rows, rng), starts)

        def pick(span: slice, table: Table) -> pl.DataFrame:
            return table.frame[positions[within(positions, span)] - span.start]

        return self.gathered(self.blocks(Piece.read).map(pick), positions)


def _bundle(*blocks: Any) -> tuple[Any, ...]:
    return blocks


def _list_files(folder: Path) -> dict[str, Path]:
    """Names that start with a dot or an underscore are, by custom, a writer's own notes."""
    found = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    names = sorted(
        file.as_posix()
        for file in found
        if file.suffix.lower() == ".parquet" and not any(part[0] in "._" for part in file.parts)
    )
    if not names:
        raise InputError(f"The folder {folder} has no .parquet files.")
    return {name: folder / name for name in names}


@contextmanager
def _scanning(path: Path, name: str) -> Iterator[pl.LazyFrame]:
    if not path.is_file():
        raise InputError(f"Cannot read {path}: there is no such file. Workers must see it too.")
    with parquet_errors(name):
        yield pl.scan_parquet(path, glob=False, hive_partitioning=False)


def _check_same_columns(name: str, schema: pl.Schema, first_name: str, first: pl.Schema) -> None:
    check_limit(name, len(schema), MAX_COLUMNS, "columns")
    for column in [*first, *schema]:
        here, there = (str(columns.get(column, "missing")) for columns in (schema, first))
        if here != there:
            raise InputError(
                f"Column {quoted(column)} is {here} in {name}, but {there} in {first_name}. "
                "All files must have the same columns."
            )
