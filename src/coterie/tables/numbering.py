"""Groups that keep their numbers from one answer to the next, and what an answer changed."""

from typing import NamedTuple

import numpy as np

from coterie.cluster.assignment import cluster_means
from coterie.core.arrays import Floats, Ints
from coterie.core.wording import counted

_MOST_FLOWS = 3


class NumberedGroups(NamedTuple):
    """The groups of some of the matrix's rows, of which each stands for `weights` rows."""

    rows: Ints
    labels: Ints
    weights: Floats
    is_sample: bool

    @classmethod
    def of_all(cls, labels: Ints) -> "NumberedGroups":
        return cls(np.arange(len(labels)), labels, np.ones(len(labels)), False)

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.labels, self.weights).round().astype(np.int64)

    def worded(self, n_rows: float) -> str:
        if not self.is_sample:
            return counted(round(n_rows), "row")
        return "about " + counted(round(float(f"{n_rows:.2g}")), "row")

    def renamed(self, numbers: Ints) -> "NumberedGroups":
        return self._replace(labels=numbers[self.labels])


def following(before: NumberedGroups, now: NumberedGroups) -> NumberedGroups:
    """`now`, numbered so that as many rows as can be keep their number. No number is skipped."""
    from scipy.optimize import linear_sum_assignment

    shared = _flows(before, now)[: now.labels.max() + 1].T
    square = np.pad(shared, ((0, 0), (0, len(shared) - shared.shape[1])))
    return now.renamed(linear_sum_assignment(square, maximize=True)[1])


def middle_rows(matrix: Floats, groups: NumberedGroups) -> Ints:
    """A row of the matrix from the middle of each group."""
    rows = matrix[groups.rows]
    gaps = np.abs(rows - cluster_means(rows, groups.labels)[groups.labels]).sum(axis=1)
    order = np.lexsort((gaps, groups.labels))
    return groups.rows[order[np.unique(groups.labels[order], return_index=True)[1]]]


def what_changed(before: NumberedGroups, now: NumberedGroups) -> str:
    flows = _flows(before, now)
    was, count = flows.shape
    np.fill_diagonal(flows, 0)
    if not flows.any():
        return "No row moved." if not now.is_sample else "Few rows moved, if any."
    largest = np.argsort(-flows, axis=None, kind="stable")[: np.count_nonzero(flows)]
    moves = [
        f"{now.worded(flows[a, b])} from group {a} to {'the new group ' * int(b >= was)}{b}"
        for a, b in zip(*np.unravel_index(largest[:_MOST_FLOWS], flows.shape), strict=True)
    ]
    if len(largest) > _MOST_FLOWS:
        moves.append(f"{now.worded(flows.flat[largest[_MOST_FLOWS:]].sum())} elsewhere")
    gone = f" That leaves {counted(count, 'group')}." if count < was else ""
    return f"Moved {', '.join(moves)}.{gone}"


def _flows(before: NumberedGroups, now: NumberedGroups) -> Floats:
    flows = np.zeros((before.labels.max() + 1, now.labels.max() + 1))
    np.add.at(flows, (before.labels, now.labels), now.weights)
    return flows
