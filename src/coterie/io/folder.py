"""A folder of Parquet files as pieces, each small enough for one task to read."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import polars as pl

from coterie.cluster.sampling.subsample import draw_positions
from coterie.core.arrays import Ints
from coterie.core.wording import InputError, NoRows, quoted
from coterie.io.frames import with_pandas_notes
from coterie.io.limits import MAX_COLUMNS, check_limit
from coterie.io.read import parquet_errors
from coterie.io.table import Table
from coterie.parallel.distributed import DaskBlocks, within

PIECE_CELLS = 2_000_000


@dataclass(frozen=True)
class Piece:
    """Consecutive rows of one file, from position `first` in it and `start` in the folder.

    `keys` are the values in the names of the file's folders. `types` are the columns' types in the
    whole folder, where the file has others.
    """

    path: Path
    name: str
    first: int
    n_rows: int
    start: int
    index: int
    keys: dict[str, pl.Series]
    types: dict[str, pl.DataType]
    categorical: frozenset[str]

    def read(self) -> Table:
        with _scanning(self.path, self.name) as scan:
            frame = scan.slice(self.first, self.n_rows).collect()
        for name, dtype in self.types.items():
            column = frame[name]
            whole = column.dtype.is_float() and not dtype.is_float()
            frame = frame.with_columns((column.fill_nan(None) if whole else column).cast(dtype))
        frame = frame.hstack([key.new_from_index(0, frame.height) for key in self.keys.values()])
        lines = np.arange(self.n_rows) + self.first + 1
        return Table(frame, self.name, self.path, lines=lines, categorical=self.categorical)


@dataclass(frozen=True)
class Folder:
    """The files' rows, in the order of the files' names, with `part.2` before `part.10`."""

    path: Path
    files: list[Path]
    pieces: list[Piece]

    @classmethod
    def open(cls, path: Path) -> "Folder":
        """Only footers are read, unless types differ. A single file counts as a folder of one."""
        path = path.resolve()
        files = _list_files(path) if path.is_dir() else {path.name: path}
        schemas, lengths = {}, {}
        coded: frozenset[str] = frozenset()
        for name, file in files.items():
            with _scanning(file, name) as scan:
                schemas[name] = scan.collect_schema()
                lengths[name] = scan.select(pl.len()).collect().item()
                notes = pl.read_parquet_metadata(file).get("pandas")
            coded |= with_pandas_notes(Table(pl.DataFrame(), name), notes).categorical
        common = _common_types(files, schemas)
        keys = _folder_keys(list(files), common)
        step = PIECE_CELLS // max(len(common) + len(keys), 1)
        pieces: list[Piece] = []
        start = 0
        for at, (name, file) in enumerate(files.items()):
            own = {key.name: key.slice(at, 1) for key in keys}
            types = {c: dtype for c, dtype in common.items() if schemas[name][c] != dtype}
            for row in range(0, lengths[name], step):
                span = row, min(step, lengths[name] - row), start + row
                pieces.append(Piece(file, name, *span, len(pieces), own, types, coded))
            start += lengths[name]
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
        return DaskBlocks(numbers, sizes).derive(partial(_read_block, read, pieces))

    def map(self, work: Callable[[Piece], Any]) -> list[Any]:
        return self.blocks(work).map(lambda _, result: result)

    def map_beside(
        self, work: Callable[..., Any], arrays: Sequence[Any], sizes: list[int]
    ) -> list[Any]:
        """`work(piece, *blocks)`, for Dask arrays cut like `blocks` with these `sizes`."""
        import dask.array as da

        # One graph for all the arrays, so that the work behind them is done once.
        arrays = [array.rechunk({0: tuple(sizes)}) for array in arrays]
        indexed = chain.from_iterable((array, "ij"[: array.ndim]) for array in arrays)
        bundles = da.blockwise(_bundle, "i", *indexed, concatenate=True, meta=np.empty(0, object))
        parts = list(bundles.to_delayed(optimize_graph=False))
        pieces = {piece.start: piece for piece in self.pieces}
        table = DaskBlocks(parts, [piece.n_rows for piece in self.pieces])
        return table.map(lambda span, *own: work(pieces[span.start], *own))

    def gathered(self, frames: Sequence[pl.DataFrame], positions: Ints) -> Table:
        """One table of the rows at these positions, which `frames` hold."""
        frame = pl.concat(frame.select(frames[0].columns) for frame in frames)
        table = Table(frame, self.path.name, self.path, lines=positions + 1, n_whole=self.n_rows)
        return replace(table, positions=positions, categorical=self.pieces[0].categorical)

    def sample(self, rng: np.random.Generator) -> Table:
        """Rows from all over the folder, and at least the first of every piece."""
        starts = [piece.start for piece in self.pieces]
        positions: Ints = np.union1d(draw_positions(self.n_rows, rng), starts)

        def pick(span: slice, table: Table) -> pl.DataFrame:
            return table.frame[positions[within(positions, span)] - span.start]

        return self.gathered(self.blocks(Piece.read).map(pick), positions)


def _read_block(read: Callable[[Piece], Any], pieces: list[Piece], _: slice, index: int) -> Any:
    return (read(pieces[index]),)


def _bundle(*blocks: Any) -> tuple[Any, ...]:
    return blocks


def _list_files(folder: Path) -> dict[str, Path]:
    """Names that start with a dot or an underscore are, by custom, a writer's own notes."""
    found = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    names = [
        file.as_posix()
        for file in found
        if file.suffix.lower() == ".parquet" and not any(part[0] in "._" for part in file.parts)
    ]
    if not names:
        raise InputError(f"The folder {folder} has no .parquet files.")
    return {name: folder / name for name in sorted(names, key=_natural_order)}


def _natural_order(name: str) -> tuple[list[Any], str]:
    parts = re.split(r"([0-9]+)", name)
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], name


def _folder_keys(names: list[str], taken: Collection[str]) -> list[pl.Series]:
    """A column, with a value for each file, for each key in folders such as `year=2020`."""
    pairs = (re.findall(r"([^/=]+)=([^/]*)/", name) for name in names)
    found = [{unquote(key): unquote(value) for key, value in own} for own in pairs]
    columns = []
    for key in dict.fromkeys(key for own in found for key in own if key not in taken):
        text = pl.Series(key, [own.get(key) for own in found], pl.String)
        text = text.replace("__HIVE_DEFAULT_PARTITION__", None)
        numbers = text.cast(pl.Int64, strict=False)
        columns.append(numbers if numbers.cast(pl.String).equals(text) else text)
    return columns


@contextmanager
def _scanning(path: Path, name: str) -> Iterator[pl.LazyFrame]:
    if not path.is_file():
        raise InputError(f"Cannot read {path}: there is no such file. Workers must see it too.")
    with parquet_errors(name):
        yield pl.scan_parquet(path, glob=False, hive_partitioning=False)


def _common_types(files: dict[str, Path], schemas: dict[str, pl.Schema]) -> dict[str, pl.DataType]:
    """Each column's type in the whole folder."""
    first = next(iter(files))
    check_limit(first, len(schemas[first]), MAX_COLUMNS, "columns")
    common, differing = dict(schemas[first]), set()
    for name, schema in schemas.items():
        for column in [*common, *schema] if schema != schemas[first] else ():
            if column not in schema or column not in common:
                raise _mismatch(column, {n: schemas[n].get(column) for n in (first, name)})
            if schema[column] != common[column]:
                differing.add(column)
    for column in sorted(differing):
        common[column] = _common_type(column, files, {n: s[column] for n, s in schemas.items()})
    return common


def _common_type(column: str, files: dict[str, Path], types: dict[str, pl.DataType]) -> pl.DataType:
    """A gap makes pandas write whole numbers as floats, and a column of gaps as any type."""
    needed = {}
    for name, dtype in types.items():
        cells = pl.nth(0).fill_nan(None) if dtype.is_float() else pl.nth(0)
        whole = (
            (cells == cells.cast(pl.Int64, strict=False)).sum() if dtype.is_float() else pl.lit(0)
        )
        with _scanning(files[name], name) as scan:
            counts = scan.select(pl.selectors.by_name(column)).select(
                filled=cells.count(), whole=whole
            )
            n_filled, n_whole = counts.collect().row(0)
        if n_filled:
            needed[name] = pl.Int64() if n_whole == n_filled else dtype
    needed = needed or dict([next(iter(types.items()))])
    first = next(iter(needed))
    for name, dtype in needed.items():
        if _kind(dtype) != _kind(needed[first]):
            raise _mismatch(column, {n: types[n] for n in (first, name)})
    empty = (pl.DataFrame(schema={column: dtype}) for dtype in needed.values())
    return pl.concat(empty, how="vertical_relaxed").dtypes[0]


def _kind(dtype: pl.DataType) -> object:
    if isinstance(dtype, pl.Datetime):
        return pl.Datetime("us", dtype.time_zone)
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return "text"
    return "number" if dtype.is_numeric() else dtype


def _mismatch(column: str, types: dict[str, pl.DataType | None]) -> InputError:
    there, here = (f"{dtype or 'missing'} in {name}" for name, dtype in types.items())
    return InputError(
        f"Column {quoted(column)} is {here}, but {there}. All files must have the same columns."
    )
