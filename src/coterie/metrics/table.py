"""Count the sparse contingency table that every external score is read from."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Ints
from coterie.core.jit import kernel
from coterie.metrics.distributed import ContingencyCells, block_groups, merge_cells
from coterie.metrics.labels import Codes, Labels, Names, encode
from coterie.metrics.numbering import BLOCK_ROWS, count_groups
from coterie.parallel import map_blocks, map_tasks
from coterie.parallel.distributed import DaskBlocks, is_dask

# Beyond this many cells a dense table leaves the cache, and sorting the rows is quicker.
_MOST_DENSE_CELLS = 1 << 21
_MOST_BLOCKS = 8
_MOST_ROWS = np.iinfo(np.int32).max
_ROLES = "The first labeling", "The second labeling"


class CellCounts(NamedTuple):
    """The cells that are not empty, row after row. Rows and columns may have size 0."""

    starts: Ints
    columns: Ints
    counts: Ints
    row_sizes: Ints
    column_sizes: Ints
    total: int

    @property
    def rows(self) -> Ints:
        """The row of each cell."""
        return np.repeat(np.arange(len(self.row_sizes)), np.diff(self.starts))

    @property
    def is_one_to_one(self) -> bool:
        """Whether the two labelings differ in their names alone."""
        n_groups = np.count_nonzero(self.row_sizes), np.count_nonzero(self.column_sizes)
        return len(self.counts) == min(n_groups)


def encode_pair(labels_true: Labels, labels_pred: Labels) -> tuple[Codes, Codes]:
    """Check and number two labelings of the same rows."""
    both = (labels_true, labels_pred)
    if isinstance(labels_true, list) and len(labels_true) > 100_000:
        # One list is numbered, without the GIL, while the other is being read.
        a, b = map_tasks(lambda side: encode(both[side], _ROLES[side]), (0, 1))
    else:
        a, b = map(encode, both, _ROLES)
    if len(a.values) != len(b.values):
        raise ValueError(
            f"The labelings must cover the same rows, but the first has {len(a.values):,} labels "
            f"and the second has {len(b.values):,}."
        )
    _check_length(len(a.values))
    return a, b


def _check_length(n_rows: int) -> None:
    if n_rows > _MOST_ROWS:
        raise ValueError(f"At most {_MOST_ROWS:,} rows can be compared, not {n_rows:,}.")


def tabulate(labels_true: Labels, labels_pred: Labels) -> CellCounts:
    """The table of two labelings, with their groups in no particular order."""
    if is_dask(labels_true, labels_pred):
        return tabulate_blocks(paired_blocks(labels_true, labels_pred))[0]
    return tally(*encode_pair(labels_true, labels_pred))


def paired_blocks(labels_true: Labels, labels_pred: Labels) -> DaskBlocks:
    blocks = DaskBlocks.of({"the first labeling": labels_true, "the second labeling": labels_pred})
    _check_length(blocks.n_rows)
    return blocks


def tabulate_blocks(blocks: DaskBlocks) -> tuple[CellCounts, Names, Names]:
    """The exact table of two Dask labelings, and the sorted labels of its rows and columns."""
    a_names, b_names, rows, columns, counts = blocks.reduce(_cells_of_block, merge_cells)
    return from_matrix(counts, rows, columns), a_names, b_names


def _cells_of_block(span: slice, *labelings: Labels) -> ContingencyCells:
    a, b = (block_groups(span, *given) for given in zip(labelings, _ROLES, strict=True))
    table = tabulate(a.of_row, b.of_row)
    return merge_cells(
        [ContingencyCells(a.names, b.names, table.rows, table.columns, table.counts)]
    )


def tally(a: Codes, b: Codes) -> CellCounts:
    """The table of two numbered labelings, in time and memory linear in the rows."""
    n_rows, n_cells = len(a.values), a.span * b.span
    if n_cells > min(4 * n_rows + 1024, _MOST_DENSE_CELLS):
        return _tally_by_sorting(a, b)
    if n_rows <= BLOCK_ROWS:
        dense = _count_cells(a.values, a.low, a.span, b.values, b.low, b.span)
    else:

        def count_block(rows: slice) -> Ints:
            return _count_cells(a.values[rows], a.low, a.span, b.values[rows], b.low, b.span)

        dense = reduce(np.add, map_blocks(count_block, n_rows, _block_rows(n_rows, n_cells)))
    return CellCounts(*_compress(dense), n_rows)


def from_matrix(counts: Ints, rows: Ints, columns: Ints) -> CellCounts:
    """The table that has the given positive cells, which are listed row after row."""
    starts = np.concatenate([[0], np.cumsum(np.bincount(rows))])
    row_sizes, column_sizes = (
        np.bincount(lines, counts).astype(counts.dtype) for lines in (rows, columns)
    )
    return CellCounts(starts, columns, counts, row_sizes, column_sizes, counts.sum().item())


def _block_rows(n_rows: int, n_counters: int) -> int:
    """Each block has its own counters, so it needs enough rows to be worth them."""
    return max(BLOCK_ROWS, n_counters, -(-n_rows // _MOST_BLOCKS))


def _tally_by_sorting(a: Codes, b: Codes) -> CellCounts:
    n_rows = len(a.values)
    block_rows = _block_rows(n_rows, a.span)
    sizes = np.array(
        map_blocks(lambda rows: count_groups(a.values[rows], a.low, a.span), n_rows, block_rows)
    )
    row_sizes = sizes.sum(axis=0)
    # Within a group of `a`, each block writes after the blocks before it.
    cursors = (row_sizes.cumsum() - row_sizes + sizes.cumsum(axis=0) - sizes).astype(np.uint32)
    columns, counts = np.empty(n_rows, np.uint32), np.empty(n_rows, np.int32)

    def sort_block(rows: slice) -> None:
        own_cursors = cursors[rows.start // block_rows]
        _scatter(a.values[rows], a.low, b.values[rows], b.low, own_cursors, columns)

    map_blocks(sort_block, n_rows, block_rows)
    starts, column_sizes = _merge_repeats(columns, counts, row_sizes, b.span)
    n_cells = starts[-1]
    return CellCounts(starts, columns[:n_cells], counts[:n_cells], row_sizes, column_sizes, n_rows)


@kernel
def _count_cells(a: Ints, low_a: int, span_a: int, b: Ints, low_b: int, span_b: int) -> Ints:
    dense = np.zeros((span_a, span_b), np.int32)
    for i in range(len(a)):
        dense[np.uint64(a[i] - low_a), np.uint64(b[i] - low_b)] += 1
    return dense


@kernel
def _compress(dense: Ints) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    height, width = dense.shape
    starts = np.zeros(height + 1, np.int64)
    row_sizes, column_sizes = np.zeros(height, np.int64), np.zeros(width, np.int64)
    columns, counts = np.empty(dense.size, np.uint32), np.empty(dense.size, np.int32)
    n_cells = 0
    for row in range(height):
        for column in range(width):
            count = dense[row, column]
            row_sizes[row] += count
            column_sizes[column] += count
            columns[n_cells], counts[n_cells] = column, count
            n_cells += count > 0
        starts[row + 1] = n_cells
    return starts, columns[:n_cells], counts[:n_cells], row_sizes, column_sizes


@kernel
def _scatter(a: Ints, low_a: int, b: Ints, low_b: int, cursors: Ints, columns: Ints) -> None:
    for i in range(len(a)):
        row = np.uint64(a[i] - low_a)
        columns[cursors[row]] = b[i] - low_b
        cursors[row] += 1


@kernel
def _merge_repeats(columns: Ints, counts: Ints, row_sizes: Ints, width: int) -> tuple[Ints, Ints]:
    """Shrink each row's run of columns, in place, to its distinct columns and their counts."""
    starts = np.zeros(len(row_sizes) + 1, np.int64)
    column_sizes, repeats = np.zeros(width, np.int64), np.zeros(width, np.int32)
    first, n_cells = 0, np.uint64(0)
    for row in range(len(row_sizes)):
        run = columns[first : first + row_sizes[row]]
        first += row_sizes[row]
        for i in range(len(run)):
            repeats[run[i]] += 1
        for i in range(len(run)):
            column = run[i]
            count, repeats[column] = repeats[column], 0
            column_sizes[column] += count
            columns[n_cells], counts[n_cells] = column, count
            n_cells += np.uint64(count > 0)
        starts[row + 1] = n_cells
    return starts, column_sizes
