"""Labels that Dask holds: each block is counted where it is, and only the counts travel."""

from typing import Any, NamedTuple

import numpy as np

from coterie.core.arrays import Ints
from coterie.metrics.labels import Groups, Names, encode, sorted_groups
from coterie.parallel.distributed import DaskBlocks


class ContingencyCells(NamedTuple):
    """`counts[c]` rows have the labels `a_names[rows[c]]` and `b_names[columns[c]]`."""

    a_names: Names
    b_names: Names
    rows: Ints
    columns: Ints
    counts: Ints


def block_groups(span: slice, labels: Any, role: str = "labels") -> Groups:
    where = f"{role}, in the block that starts at row {span.start:,},"
    return sorted_groups(encode(labels, where if span.start else role))


def merge_cells(parts: list[ContingencyCells]) -> ContingencyCells:
    """The sum of tables, each with labels of its own. ContingencyCells come out sorted."""
    a = sorted_groups(encode(np.concatenate([part.a_names[part.rows] for part in parts])))
    b = sorted_groups(encode(np.concatenate([part.b_names[part.columns] for part in parts])))
    keys, cells = np.unique(a.of_row * len(b.names) + b.of_row, return_inverse=True)
    counts = np.bincount(cells, np.concatenate([part.counts for part in parts]))
    return ContingencyCells(
        a.names, b.names, *np.divmod(keys, len(b.names)), counts.astype(np.int64)
    )


def all_names(blocks: DaskBlocks, index: int) -> Names:
    """The sorted labels in one of the blocks' arrays."""
    return blocks.reduce(
        lambda span, *arrays: block_groups(span, arrays[index]).names,
        lambda parts: sorted_groups(encode(np.concatenate(parts))).names,
    )


def numbered(labels: Any, names: Names) -> Ints:
    """The place of each label among `names`, which are sorted and hold them all."""
    return sorted_groups(encode(np.concatenate([names, labels]))).of_row[len(names) :]
