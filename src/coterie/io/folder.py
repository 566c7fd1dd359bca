"""A folder of Parquet or CSV files as pieces, each small enough for one task to read."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import polars as pl

from coterie.cluster.sampling.subsample import draw_positions
from coterie.core.arrays import Ints
from coterie.core.wording import InputError, NoRows, quoted
from coterie.io.frames import with_pandas_notes
from coterie.io.limits import MAX_COLUMNS, check_limit
from coterie.io.read import parquet_errors, read_table
from coterie.io.streams.opening import open_stream
from coterie.io.table import Reading, Table
from coterie.parallel.distributed import DaskBlocks, within

PIECE_CELLS = 2_000_000
_MOST_NOTES = 10


_TEXT_ENDINGS = (".csv", ".tsv", ".csv.gz", ".tsv.gz")


class _Stretch(NamedTuple):
    """Consecutive rows of one file. `read` pickles, so that a worker can call it."""

    n_rows: int
    read: Callable[[], Table]


class _Contents(NamedTuple):
    """Of all the files, by their names. `blank` has their columns and what else they share."""

    stretches: dict[str, list[_Stretch]]
    blank: Table


@dataclass(frozen=True)
class Piece:
    """Consecutive rows of one file, from position `start` in the folder.

    `keys` are the values in the names of the file's folders.
    """

    name: str
    stretch: _Stretch
    start: int
    index: int
    n_whole: int
    keys: list[pl.Series]

    @property
    def n_rows(self) -> int:
        return self.stretch.n_rows

    def read(self) -> Table:
        table = self.stretch.read()
        if table.frame.height != self.n_rows:
            raise InputError(f"{self.name} changed while it was being read.")
        keys = [key.new_from_index(0, self.n_rows) for key in self.keys]
        return replace(table, frame=table.frame.hstack(keys), name=self.name, n_whole=self.n_whole)


@dataclass(frozen=True)
class Folder:
    """The files' rows, in the order of the files' names, with `part.2` before `part.10`."""

    path: Path
    files: list[Path]
    pieces: list[Piece]
    blank: Table

    @classmethod
    def open(cls, path: Path, reading: Reading | None = None) -> "Folder":
        """A single file counts as a folder of one."""
        path, reading = path.resolve(), reading or Reading()
        files = _list_files(path) if path.is_dir() else {path.name: path}
        is_text = next(iter(files)).lower().endswith(_TEXT_ENDINGS)
        stretches, blank = (_text_contents if is_text else _parquet_contents)(files, reading)
        keys, pieces, start = _folder_keys(list(files), blank.frame.columns), list[Piece](), 0
        n_whole = sum(one.n_rows for one in chain.from_iterable(stretches.values()))
        for at, name in enumerate(files):
            own = [key.slice(at, 1) for key in keys]
            for stretch in stretches[name]:
                pieces.append(Piece(name, stretch, start, len(pieces), n_whole, own))
                start += stretch.n_rows
        if not pieces:
            raise NoRows(path.name)
        return cls(path, list(files.values()), pieces, replace(blank, name=path.name, path=path))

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
        return replace(
            self.blank, frame=frame, lines=positions + 1, n_whole=self.n_rows, positions=positions
        )

    def sample(self, rng: np.random.Generator) -> Table:
        """Rows from all over the folder, and at least the first of every piece."""
        starts = [piece.start for piece in self.pieces]
        positions: Ints = np.union1d(draw_positions(self.n_rows, rng), starts)

        def pick(span: slice, table: Table) -> pl.DataFrame:
            return table.frame[positions[within(positions, span)] - span.start]

        return self.gathered(self.blocks(Piece.read).map(pick), positions)


def _parquet_contents(files: dict[str, Path], reading: Reading) -> _Contents:
    """Only footers are read, unless types differ."""
    for option, value in vars(reading).items():
        if value is not None:
            raise InputError(
                f"--{option} does not go with a folder of Parquet files or --scheduler."
            )
    schemas, lengths = {}, {}
    coded: frozenset[str] = frozenset()
    for name, file in files.items():
        with _scanning(file, name) as scan:
            schemas[name] = scan.collect_schema()
            lengths[name] = scan.select(pl.len()).collect().item()
            notes = pl.read_parquet_metadata(file).get("pandas")
        coded |= with_pandas_notes(Table(pl.DataFrame(), name), notes).categorical
    common = _common_types(files, schemas)
    step, stretches = PIECE_CELLS // max(len(common), 1), {}
    for name, file in files.items():
        types = {c: dtype for c, dtype in common.items() if schemas[name][c] != dtype}
        read = partial(_read_parquet, Table(pl.DataFrame(), name, file, categorical=coded), types)
        spans = [(row, min(step, lengths[name] - row)) for row in range(0, lengths[name], step)]
        stretches[name] = [_Stretch(n_rows, partial(read, row, n_rows)) for row, n_rows in spans]
    return _Contents(stretches, Table(pl.DataFrame(schema=common), "", categorical=coded))


def _read_parquet(blank: Table, types: dict[str, pl.DataType], first: int, n_rows: int) -> Table:
    """`types` are the columns' types in the whole folder, where the file has others."""
    assert blank.path is not None
    with _scanning(blank.path, blank.name) as scan:
        frame = scan.slice(first, n_rows).collect()
    for name, dtype in types.items():
        column = frame[name]
        whole = column.dtype.is_float() and not dtype.is_float()
        frame = frame.with_columns((column.fill_nan(None) if whole else column).cast(dtype))
    return replace(blank, frame=frame, lines=np.arange(frame.height) + first + 1)


def _text_contents(files: dict[str, Path], reading: Reading) -> _Contents:
    """Each file is read here once, to find its table and to count its rows."""

    def look(file: Path) -> tuple[list[_Stretch], pl.Schema | None, tuple[str, ...]]:
        if stream := open_stream(file, reading, may_copy=False):
            table, own = stream.drawn, [_Stretch(one.n_rows, one.read) for one in stream.blocks]
            return own, table.frame.schema, table.notes
        try:
            table = read_table(file, reading)
        except NoRows:
            return [], None, ()
        whole = _Stretch(table.n_rows, partial(read_table, file, reading))
        return [whole], table.frame.schema, table.notes

    found = dict(zip(files, map(look, files.values()), strict=True))
    schemas = {name: schema for name, (_, schema, _) in found.items() if schema is not None}
    common = _common_types({name: files[name] for name in schemas}, schemas) if schemas else {}
    notes = [f"{name}: {note}" for name, (*_, own) in found.items() for note in own]
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"Reading the files gave {len(notes):,} such notes in all."]
    blank = Table(pl.DataFrame(schema=common), "", reading=reading, notes=tuple(notes))
    return _Contents({name: own for name, (own, *_) in found.items()}, blank)


def _read_block(read: Callable[[Piece], Any], pieces: list[Piece], _: slice, index: int) -> Any:
    return (read(pieces[index]),)


def _bundle(*blocks: Any) -> tuple[Any, ...]:
    return blocks


def _list_files(folder: Path) -> dict[str, Path]:
    """Names that start with a dot or an underscore are, by custom, a writer's own notes."""
    found = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    visible = [file.as_posix() for file in found if not any(part[0] in "._" for part in file.parts)]
    names = [name for name in visible if name.lower().endswith(".parquet")]
    names = names or [name for name in visible if name.lower().endswith(_TEXT_ENDINGS)]
    if not names:
        raise InputError(f"The folder {folder} has no .parquet files, and no .csv or .tsv files.")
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
