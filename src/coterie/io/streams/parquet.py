"""A long Parquet file as a stream."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from coterie.cluster.sampling.subsample import draw_positions
from coterie.io.frames import with_pandas_notes
from coterie.io.limits import MAX_COLUMNS, check_limit
from coterie.io.read import parquet_errors
from coterie.io.streams.stream import Stream, joined, sample_size, take
from coterie.io.table import Table

STREAMED_CELLS = 10_000_000
BLOCK_CELLS = 2_000_000


@dataclass(frozen=True)
class ParquetBlock:
    path: Path
    start: int
    n_rows: int
    n_whole: int
    pandas_notes: str | None

    def read(self, numeric: Collection[str] = ()) -> Table:
        with parquet_errors(self.path.name):
            frame = _scan(self.path).slice(self.start, self.n_rows).collect()
        rows = self.start + np.arange(self.n_rows)
        table = Table(
            frame, self.path.name, self.path, lines=rows + 1, n_whole=self.n_whole, positions=rows
        )
        return with_pandas_notes(table, self.pandas_notes)

    def written(self, separator: str) -> None:
        return None


def parquet_stream(path: Path, rng: np.random.Generator) -> Stream | None:
    """None if it is short enough to hold whole."""
    with parquet_errors(path.name):
        scan, notes = _scan(path), pl.read_parquet_metadata(path).get("pandas")
        n_rows, n_columns = scan.select(pl.len()).collect().item(), len(scan.collect_schema())
        check_limit(path.name, n_columns, MAX_COLUMNS, "columns")
        width = _cells_in_a_row(scan.head(100).collect())
    if n_rows * width <= STREAMED_CELLS or n_rows <= 2 * sample_size(width):
        return None
    step = max(1, BLOCK_CELLS // width)
    blocks = [
        ParquetBlock(path, start, min(step, n_rows - start), n_rows, notes)
        for start in range(0, n_rows, step)
    ]
    positions = np.union1d(draw_positions(n_rows, rng, sample_size(width)), [0, n_rows - 1])
    return Stream(blocks, joined(take(blocks, positions)))


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)


def _cells_in_a_row(top: pl.DataFrame) -> int:
    """A vector or a long text counts by its size."""
    return max(1, top.width, int(top.estimated_size() / 16 / max(1, top.height)))
