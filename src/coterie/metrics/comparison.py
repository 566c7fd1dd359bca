"""Everything about two labelings at once: the labelled table, the best matching, every score."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from coterie.core.arrays import Bools, Ints
from coterie.metrics.distributed import numbered
from coterie.metrics.information import Information
from coterie.metrics.labels import Groups, Labels, Names, ranked, sorted_groups
from coterie.metrics.matching import accuracy, best_cells
from coterie.metrics.pairs import PairCounts
from coterie.metrics.table import (
    CellCounts,
    encode_pair,
    paired_blocks,
    tabulate,
    tabulate_blocks,
    tally,
)
from coterie.parallel.distributed import is_dask

_MOST_DENSE_CELLS = 1 << 28

_PAIR_SCORES: dict[str, Callable[[PairCounts], float]] = {
    "rand": PairCounts.rand,
    "adjusted_rand": PairCounts.adjusted_rand,
    "pair_precision": PairCounts.precision,
    "pair_recall": PairCounts.recall,
    "pair_jaccard": PairCounts.jaccard,
    "pair_f": PairCounts.f_score,
    "fowlkes_mallows": PairCounts.fowlkes_mallows,
}
_INFORMATION_SCORES: dict[str, Callable[[Information], float]] = {
    "mutual_info": Information.mutual,
    "normalized_mutual_info": Information.normalized,
    "adjusted_mutual_info": Information.adjusted,
    "homogeneity": Information.homogeneity,
    "completeness": Information.completeness,
    "v_measure": Information.v_measure,
    "variation_of_information": Information.variation,
}
SCORE_NAMES = (*_PAIR_SCORES, *_INFORMATION_SCORES, "accuracy")


@dataclass(frozen=True, eq=False)
class ContingencyTable:
    """Two labelings of the same rows, crossed. Groups are numbered in the order of their labels.

    Cell `c` says that `counts[c]` rows are in group `a_groups[c]` of the first labeling and in
    group `b_groups[c]` of the second. Empty cells are left out; the rest are sorted by group.

    >>> table = contingency_table(["x", "x", "y", "y", "y"], [7, 7, 7, 3, 3])
    >>> table.a_labels.tolist(), table.b_labels.tolist(), table.to_dense().tolist()
    (['x', 'y'], [3, 7], [[0, 2], [2, 1]])
    >>> table.b_groups[table.matched_cells].tolist(), table.moved_rows().nonzero()[0].tolist()
    ([1, 0], [2])
    """

    a_labels: Names
    b_labels: Names
    a_sizes: Ints
    b_sizes: Ints
    a_of_row: Ints
    b_of_row: Ints
    a_groups: Ints
    b_groups: Ints
    counts: Ints
    _table: CellCounts

    @cached_property
    def matched_cells(self) -> Ints:
        """The cells of the best one-to-one matching. Groups that share no row are never paired."""
        return best_cells(self._table)

    def moved_rows(self) -> Bools:
        """For each row, whether its two groups are not matched with each other."""
        partners = np.full(len(self.a_labels), -1)
        partners[self.a_groups[self.matched_cells]] = self.b_groups[self.matched_cells]
        own: Any = self.a_of_row
        matched = own.map_blocks(partners.take, dtype=np.int64) if is_dask(own) else partners[own]
        return matched != self.b_of_row

    def scores(self) -> dict[str, Any]:
        """What `compare` returns, without counting the rows again."""
        return _all_scores(self._table, self.matched_cells)

    def to_dense(self) -> Ints:
        """The counts as a matrix, with a row for each group of the first labeling."""
        return _dense(self.a_groups, self.b_groups, self.counts)


def _dense(rows: Ints, columns: Ints, counts: Ints) -> Ints:
    shape = int(rows.max()) + 1, int(columns.max()) + 1
    if shape[0] * shape[1] > _MOST_DENSE_CELLS:
        raise ValueError(
            f"A dense table of {shape[0]:,} by {shape[1]:,} groups is over the limit of "
            f"{_MOST_DENSE_CELLS:,} cells. Use contingency_matrix(..., sparse=True)."
        )
    dense = np.zeros(shape, np.int64)
    dense[rows, columns] = counts
    return dense


def contingency_table(a: Labels, b: Labels) -> ContingencyTable:
    """Cross two labelings into a sparse table that keeps their labels.

    >>> contingency_table(["x", "x", "y"], [1, 2, 2]).counts.tolist()
    [1, 1, 1]
    """
    if is_dask(a, b):
        blocks = paired_blocks(a, b)
        table, *names = tabulate_blocks(blocks)
        groups = blocks.derive(lambda _, *labelings: tuple(map(numbered, labelings, names)))
        first, second = (Groups(groups.array(side, np.int64), names[side]) for side in (0, 1))
    else:
        first, second = map(sorted_groups, encode_pair(a, b))
        table = tabulate(first.of_row, second.of_row)
    rows = table.rows
    order = np.argsort(rows * len(second.names) + table.columns, kind="stable")
    table = table._replace(columns=table.columns[order], counts=table.counts[order])
    return ContingencyTable(
        a_labels=first.names,
        b_labels=second.names,
        a_sizes=table.row_sizes,
        b_sizes=table.column_sizes,
        a_of_row=first.of_row,
        b_of_row=second.of_row,
        a_groups=rows,
        b_groups=table.columns.astype(np.int64),
        counts=table.counts.astype(np.int64),
        _table=table,
    )


def contingency_matrix(
    labels_true: Labels,
    labels_pred: Labels,
    *,
    eps: float | None = None,
    sparse: bool = False,
    dtype: DTypeLike = np.int64,
) -> Any:
    """The rows in each true group (row) and predicted group (column), both in label order.

    `sparse` gives a SciPy CSR matrix. `eps` is added to every cell of a dense one.

    >>> contingency_matrix(["b", "b", "a"], [0, 1, 1]).tolist()
    [[0, 1], [1, 1]]
    """
    if eps is not None and sparse:
        raise ValueError("eps would fill every cell, so it cannot be used with sparse=True.")
    if is_dask(labels_true, labels_pred):
        table = tabulate_blocks(paired_blocks(labels_true, labels_pred))[0]
        rows, columns = table.rows, table.columns
    else:  # the cells are put in order, which spares renumbering every row
        a, b = encode_pair(labels_true, labels_pred)
        table = tally(a, b)
        rows = ranked(a, table.row_sizes)[0][table.rows]
        columns = ranked(b, table.column_sizes)[0][table.columns]
    if sparse:
        from scipy.sparse import csr_matrix

        return csr_matrix((table.counts, (rows, columns)), dtype=dtype)
    dense = _dense(rows, columns, table.counts).astype(dtype, copy=False)
    return dense if eps is None else dense + eps


def compare(a: Labels, b: Labels) -> dict[str, Any]:
    """Every external score, from one table. Scores that need a truth take it to be `a`.

    >>> scores = compare([0, 0, 0, 1, 1], ["p", "p", "q", "q", "q"])
    >>> scores["n_rows"], scores["rand"], scores["accuracy"]
    (5, 0.6, 0.8)
    """
    table = tabulate(a, b)
    return _all_scores(table, best_cells(table))


def named_score(name: str, table: CellCounts) -> float:
    """The one score that `compare` lists under this name."""
    if name in _PAIR_SCORES:
        return _PAIR_SCORES[name](PairCounts.of(table))
    if name in _INFORMATION_SCORES:
        return _INFORMATION_SCORES[name](Information.of(table))
    if name == "accuracy":
        return accuracy(table, best_cells(table))
    raise ValueError(f"score must be a function or one of {', '.join(SCORE_NAMES)}; not {name!r}.")


def _all_scores(table: CellCounts, matched_cells: Ints) -> dict[str, Any]:
    pairs, information = PairCounts.of(table), Information.of(table)
    return {
        "n_rows": table.total,
        "n_groups_a": int(np.count_nonzero(table.row_sizes)),
        "n_groups_b": int(np.count_nonzero(table.column_sizes)),
        **{name: score(pairs) for name, score in _PAIR_SCORES.items()},
        **{name: score(information) for name, score in _INFORMATION_SCORES.items()},
        "accuracy": accuracy(table, matched_cells),
    }
