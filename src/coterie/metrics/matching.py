"""Pair the groups of two labelings one to one, so that as many rows as possible agree."""

import numpy as np

from coterie.core.arrays import Bools, Ints
from coterie.metrics.labels import Labels
from coterie.metrics.table import CellCounts, tabulate


def best_cells(table: CellCounts) -> Ints:
    """The positions in the table of a heaviest set of cells that share no row and no column."""
    rows, columns, counts = table.rows, table.columns, table.counts
    # A cell that outweighs the best other cells of its row and its column together can replace
    # both in any matching. For groupings that are alike, this settles nearly everything.
    first_in_row, row_rival = _leaders(rows, counts, len(table.row_sizes))
    first_in_column, column_rival = _leaders(columns, counts, len(table.column_sizes))
    safe = counts >= row_rival[rows] + column_rival[columns]
    settled = np.flatnonzero(first_in_row & first_in_column & safe)
    if len(settled) == min(len(row_rival), len(column_rival)):
        return settled
    taken = np.isin(rows, rows[settled]) | np.isin(columns, columns[settled])
    rest = np.flatnonzero(~taken)
    if len(rest) == 0:
        return settled
    chosen = rest[_solve_assignment(rows[rest], columns[rest], counts[rest])]
    return np.sort(np.concatenate([settled, chosen]))


def accuracy(table: CellCounts, matched_cells: Ints) -> float:
    """The share of rows that lie in the matched cells."""
    return int(table.counts[matched_cells].sum()) / table.total


def _leaders(lines: Ints, counts: Ints, n_lines: int) -> tuple[Bools, Ints]:
    """Mark one largest cell in each line, and give the largest of that line's other counts."""
    largest, rival = np.zeros((2, n_lines), counts.dtype)
    np.maximum.at(largest, lines, counts)
    tied = np.flatnonzero(counts == largest[lines])
    leader = np.zeros(n_lines, np.int64)
    np.maximum.at(leader, lines[tied], tied)
    leads = leader[lines] == np.arange(len(lines))
    np.maximum.at(rival, lines[~leads], counts[~leads])
    return leads, rival


def _solve_assignment(rows: Ints, columns: Ints, counts: Ints) -> Bools:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    rows, columns = (np.unique(lines, return_inverse=True)[1] for lines in (rows, columns))
    if rows.max() > columns.max():
        rows, columns = columns, rows
    height, width = rows.max() + 1, columns.max() + 1
    # The solver must match every row, so each gets a spare column that means "no partner".
    spare = np.arange(height)
    gains = np.concatenate([counts + 1.0, np.ones(height)])
    graph = csr_array((gains, (np.r_[rows, spare], np.r_[columns, width + spare])))
    _, partners = min_weight_full_bipartite_matching(graph, maximize=True)
    return partners[rows] == columns


def clustering_accuracy(labels_true: Labels, labels_pred: Labels) -> float:
    """The share of rows that agree under the best one-to-one matching of groups.

    >>> clustering_accuracy([0, 0, 1, 1], ["y", "y", "y", "x"])
    0.75
    """
    table = tabulate(labels_true, labels_pred)
    return accuracy(table, best_cells(table))
