"""From the tree of basins to clusters."""

import numpy as np

from coterie.cluster.assignment import renumbered
from coterie.cluster.peaks.merge_tree import MergeTree
from coterie.core.arrays import Floats, Ints
from coterie.core.jit import kernel
from coterie.core.union_find import components
from coterie.neighbors import NeighborIndex

FLOOR, CEILING = 2.4, 10.0  # evidence that chance can give, and evidence beyond doubt
GAP_BONUS = 1.7  # where outright gaps part the rows, a valley needs more to count beside them


def cut_by_excess_of_mass(tree: MergeTree) -> Ints:
    """The disjoint nodes with the greatest total of size times lifetime."""
    roots = tree.size[tree.parent < 0]
    top = CEILING * (GAP_BONUS if roots.max() < 0.9 * roots.sum() else 1)
    return _excess_of_mass(tree, np.log(np.append(tree.height.clip(FLOOR, CEILING), top)))


def is_beyond_doubt(tree: MergeTree) -> bool:
    """Whether an outright gap, or a valley that chance could not dig, parts the rows."""
    return bool((tree.parent < 0).sum() > 1 or tree.height.max() >= CEILING)


def cut_at(tree: MergeTree, evidence: float) -> Ints:
    """The groups that stand apart with at least this much evidence."""
    return _excess_of_mass(tree, np.append(tree.height >= evidence, True).astype(np.float64))


def _excess_of_mass(tree: MergeTree, births: Floats) -> Ints:
    """A node lives from its birth to its parent's; a root, to the last of `births`."""
    worth = tree.size * (births[tree.parent] - births[:-1])
    labels = np.full(len(worth), -1)
    _keep_most_mass(tree.parent, worth, np.zeros(len(worth)), labels)
    return labels[tree.basins]


@kernel
def _keep_most_mass(parent: Ints, worth: Floats, below: Floats, labels: Ints) -> None:
    for node in range(len(parent)):
        if parent[node] >= 0:
            below[parent[node]] += max(worth[node], below[node])
    count = 0
    for node in range(len(parent) - 1, -1, -1):
        if parent[node] >= 0 and labels[parent[node]] >= 0:
            labels[node] = labels[parent[node]]
        elif worth[node] >= below[node]:
            labels[node] = count
            count += 1


def cut_into(tree: MergeTree, index: NeighborIndex, weights: Floats, k: int) -> Ints:
    """k groups, or every basin if there are fewer, by undoing the best-founded merges."""
    count = tree.basins.max() + 1
    roots = renumbered(components(count, tree.ends)[tree.basins], weights)
    bridges, gaps = _bridges(index, roots)
    ends = np.vstack([tree.ends, tree.basins[bridges]])
    top = max(CEILING, tree.evidence.max(initial=0))
    evidence = np.append(tree.evidence, top * (1 + gaps / (gaps.max(initial=0) or 1)))
    smaller = np.append(tree.smaller, np.bincount(roots, weights)[1:])
    # Someone who asks for k groups does not mean slivers, unless they stand far apart.
    merit = np.log1p(evidence.clip(0)) * np.sqrt(np.minimum(1, 4 * k * smaller / weights.sum()))
    kept = np.argsort(-merit, kind="stable")[k - 1 :]
    return components(count, ends[kept])[tree.basins]


def _bridges(index: NeighborIndex, groups: Ints) -> tuple[Ints, Floats]:
    """For each group but the first, the closest pair of rows between it and an earlier one."""
    rows = np.flatnonzero(groups)
    if not len(rows):
        return np.empty((0, 2), np.int64), np.empty(0)
    gaps, nearest = index.nearest(1, index.points.take(rows), groups, groups[rows])
    order = np.lexsort((gaps[:, 0], groups[rows]))
    best = order[np.unique(groups[rows][order], return_index=True)[1]]
    return np.stack([rows[best], nearest[best, 0]], axis=1), gaps[best, 0]
