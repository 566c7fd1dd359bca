"""A long CSV file as a stream.

One pass makes an excerpt: both ends of the file, a sample, and every row that may be no record. The
table is found in the excerpt just as in a whole file, and the blocks leave out what it left out.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from coterie.cluster.sampling.subsample import draw_positions
from coterie.core.arrays import Floats, Ints
from coterie.core.wording import InputError
from coterie.io.heading import Head, find_heading
from coterie.io.layout import (
    HEAD_ROWS,
    Grid,
    empty_rows,
    empty_rows_notes,
    find_head,
    find_layout,
    header_rows,
    rows_equal_to,
)
from coterie.io.numbers import likely_numbers
from coterie.io.streams.cutting import Chunk
from coterie.io.streams.stream import Stream, compact, sample_size, some_rows
from coterie.io.table import Reading, Table
from coterie.io.totals import is_named_as_statistic, labelled_rows, run_sums
from coterie.parallel import stream_tasks

_FOOT_ROWS = 12


@dataclass(frozen=True)
class TextBlock:
    """The rows of a chunk, less the `skipped` ones. A plain one has no quotes and skips nothing."""

    chunk: Chunk
    start: int
    n_rows: int
    skipped: Ints
    is_plain: bool
    width: int
    used: list[int]
    blank: Table  # what all the blocks have in common

    def read(self, numeric: Collection[str] = ()) -> Table:
        data, names = self.chunk.data(), self.blank.frame.columns
        if self.is_plain:
            schema = {name: pl.Float64 if name in numeric else pl.String for name in names}
            separator = self.chunk.file.dialect.separator
            with suppress(pl.exceptions.PolarsError):  # Some cell is no plain number.
                frame = pl.read_csv(data, has_header=False, separator=separator, schema=schema)
                return self._table(frame, 1 + self.chunk.lines_before + np.arange(self.n_rows))
        grid = self.chunk.grid(data, self.width)
        keep = np.ones(len(grid.lines), bool)
        keep[self.skipped] = False
        cells = (
            pl.col(str(i)) if i < grid.cells.width else pl.lit(None, pl.String) for i in self.used
        )
        named = (cell.alias(name) for cell, name in zip(cells, names, strict=True))
        return self._table(grid.cells.select(named).filter(keep), grid.lines[keep])

    def written(self, separator: str) -> pl.Series | None:
        if not self.is_plain or separator != self.chunk.file.dialect.separator:
            return None
        whole = pl.read_csv(
            self.chunk.data(),
            has_header=False,
            separator='"',  # which a plain block does not hold
            quote_char=None,
            schema={"line": pl.String},
        )
        return whole.to_series()

    def _table(self, frame: pl.DataFrame, lines: Ints) -> Table:
        positions = self.start + np.arange(self.n_rows)
        return replace(self.blank, frame=frame, lines=lines, positions=positions)


class _Findings(NamedTuple):
    """Of one chunk. `rows` are those of the `excerpt`, and `gaps` the empty rows."""

    n_rows: int
    excerpt: Grid
    rows: Ints
    gaps: Ints
    gap_widths: Ints
    is_plain: bool


@dataclass(frozen=True)
class _Survey:
    """What to look for in each chunk. Most rows have `width` cells."""

    head: Head
    headers: list[tuple[str | None, ...]]
    width: int
    drawn_lines: Ints

    def look(self, chunk: Chunk) -> _Findings:
        data, dialect = chunk.data(), chunk.file.dialect
        grid = chunk.grid(data, self.width)
        cells, empty = grid.cells, empty_rows(grid.cells)
        start = 0 if chunk.offset else self.head.positions[-1]
        wanted = np.isin(grid.lines, self.drawn_lines)
        wanted[labelled_rows(cells, self.head, start)] = True
        for header in self.headers:
            wanted[rows_equal_to(cells, header)] = True
        wanted &= ~empty
        if not chunk.offset:
            wanted[: start + HEAD_ROWS] = True
        # Any chunk may be the last that has records.
        filled = np.flatnonzero(~empty)
        wanted[filled[-_FOOT_ROWS:][0] if len(filled) else len(wanted) :] = True
        # One record of each length, and one with a cell in each column that seemed unused.
        records = np.flatnonzero(~wanted & ~empty)
        if (grid.widths != self.width).any():
            wanted[records[np.unique(grid.widths[records], return_index=True)[1]]] = True
        for i in set(range(cells.width)).difference(self.head.used):
            wanted[records[~empty_rows(cells[:, [i]])[records]][:1]] = True

        rows = np.flatnonzero(wanted)
        excerpt = Grid(compact(cells[rows]), grid.lines[rows], grid.widths[rows], grid.separator)
        is_regular = bool((grid.widths == self.width).all()) and not empty.any()
        # Polars would take these first bytes for a byte order mark, or for packed data.
        is_bare = b'"' not in data and not data.startswith((b"\xef", b"x"))
        is_plain = is_regular and is_bare and not dialect.padded
        gaps = np.flatnonzero(empty).astype(np.int32)
        gap_widths = grid.widths[gaps].astype(np.int32)
        return _Findings(cells.height, excerpt, rows, gaps, gap_widths, is_plain)


def text_stream(
    chunks: Sequence[Chunk], reading: Reading, rng: np.random.Generator
) -> Stream | None:
    """None if the rows are so few that a sample would take most of them."""
    file = chunks[0].file
    top = chunks[0].grid(chunks[0].data())
    n_lines, width = sum(chunk.n_lines for chunk in chunks), int(np.bincount(top.widths).argmax())
    n_drawn = sample_size(top.cells.width) * chunks[0].n_lines // top.cells.height
    if n_lines <= 2 * n_drawn:
        return None
    head = find_head(top.cells, empty_rows(top.cells), file.name)
    headers = list(map(top.cells.row, header_rows(head, find_heading(head, reading.header))))
    width = max(width, head.used[-1] + 1)
    survey = _Survey(head, headers, width, 1 + draw_positions(n_lines, rng, n_drawn))
    del top
    found = list(stream_tasks(survey.look, chunks))
    firsts = np.cumsum([0, *(one.n_rows for one in found)])
    rows = np.concatenate([one.rows + first for one, first in zip(found, firsts, strict=False)])
    excerpt = Grid(
        pl.concat([one.excerpt.cells for one in found], how="diagonal", rechunk=True),
        np.concatenate([one.excerpt.lines for one in found]),
        np.concatenate([one.excerpt.widths for one in found]),
        file.dialect.separator,
        file.notes,
    )
    omitted = partial(_omitted_sums, chunks, found, width, rows)
    layout = find_layout(excerpt, file.name, reading.header, omitted)
    table, kept = layout.table, rows[layout.keep]
    _refuse_statistics(table, head)

    gaps = np.concatenate([one.gaps + first for one, first in zip(found, firsts, strict=False)])
    between = (gaps > kept[0]) & (gaps < kept[-1])
    too_short = np.concatenate([one.gap_widths for one in found]) < layout.gap_width
    skipped = np.union1d(rows[~layout.keep], gaps[too_short | ~between])
    n_rows, blocks = int(firsts[-1]) - len(skipped), []
    table = replace(table, path=file.path, reading=reading, n_whole=n_rows)
    blank = replace(table, frame=table.frame.clear(), lines=None, notes=())
    bounds, is_whole = skipped.searchsorted(firsts), layout.used == list(range(width))
    for at, (chunk, one) in enumerate(zip(chunks, found, strict=True)):
        own = (skipped[bounds[at] : bounds[at + 1]] - firsts[at]).astype(np.int32)
        span = int(firsts[at] - bounds[at]), one.n_rows - len(own)
        is_plain = one.is_plain and is_whole and not len(own)
        if span[1]:
            blocks.append(TextBlock(chunk, *span, own, is_plain, width, layout.used, blank))

    notes = (*table.notes, *empty_rows_notes(int((between & too_short).sum())))
    table = replace(table, positions=kept - skipped.searchsorted(kept), notes=notes)
    is_drawn = np.isin(excerpt.lines[layout.keep], survey.drawn_lines)
    is_drawn[[0, -1]] = True
    return Stream(blocks, some_rows(table, np.flatnonzero(is_drawn)))


def _omitted_sums(
    chunks: Sequence[Chunk],
    found: Sequence[_Findings],
    width: int,
    rows: Ints,
    columns: list[int],
    cuts: Ints,
) -> Floats:
    """Takes another pass, so only a file with something like a total pays for it."""
    cuts, firsts = rows[cuts], np.cumsum([0, *(one.n_rows for one in found)])
    bounds = cuts.searchsorted(firsts)

    def add_up(at: int) -> Floats:
        cells = chunks[at].grid(chunks[at].data(), max(width, columns[-1] + 1)).cells
        values = np.column_stack([likely_numbers(cells[:, i]) for i in columns])
        values[found[at].rows] = np.nan
        return run_sums(values, cuts[bounds[at] : bounds[at + 1]] - firsts[at])

    sums = np.zeros((len(cuts) + 1, 2, len(columns)))
    for at, own in enumerate(stream_tasks(add_up, range(len(chunks)))):
        sums[bounds[at] : bounds[at + 1] + 1] += own
    return sums


def _refuse_statistics(table: Table, head: Head) -> None:
    """Sums and means add up over the chunks, so they have been checked. The others do not."""
    last = table.frame.height - 1
    if len(head.typed) > 1 and is_named_as_statistic(table.frame.row(last)):
        names = table.frame[:, 0]
        if (names == names[last]).sum() == 1:
            raise InputError(
                f"{table.name} {table.place(last)} is named like a statistic of the rows above, "
                "which cannot be checked in so long a file. Remove the line, or if it is a record, "
                "move it up."
            )
