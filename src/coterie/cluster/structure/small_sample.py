"""Groups among rows that are too few for a density."""

import math
from typing import Any

import numpy as np

from coterie.cluster.structure.variables import variable_numbers
from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.jit import kernel
from coterie.core.union_find import components
from coterie.distances.scales import two_valued

MOST_POINT_MASSES, MOST_ROWS = 12, 300
SURPRISE = 7.0  # minus the log of the chance of so wide a gap among evenly scattered rows
_FEW_ROWS, _MANY_COLUMNS, _LEAST_TIGHT_ROWS = 50, 4, 4
STRANGERS = 0.1  # among a row's nearest, as many as its group has; a share of the most possible


def are_point_masses(weights: Floats) -> bool:
    """So few distinct rows, so often repeated, that each is a group."""
    return len(weights) <= 2 or (
        len(weights) <= MOST_POINT_MASSES and float(np.median(weights)) >= 3
    )


def is_a_grid(X: Floats, weights: Floats) -> bool:
    """Whether these distinct rows are every combination of a few even steps, much repeated."""
    steps = [np.diff(np.unique(column)) for column in X.T]
    if not are_point_masses(weights) or any(len(s) and s.max() > 2.5 * s.min() for s in steps):
        return False
    flags = two_valued(X)
    variables = variable_numbers(X, flags)
    levels = [len(np.unique(X[:, variables == one], axis=0)) for one in np.unique(variables)]
    is_one_category = flags.any() and sum(count > 1 for count in levels) == 1
    return len(X) > 3 and not is_one_category and math.prod(levels) == len(X)


def obvious_groups(mst_components: Ints, weights: Floats) -> Ints | None:
    """Point masses, or spanning-tree components too small to hold clusters; else None."""
    if are_point_masses(weights):
        return np.arange(len(weights))
    return (
        mst_components
        if mst_components.any() and len(mst_components) < 16 * (mst_components.max() + 1)
        else None
    )


def mst_components(points: Any) -> Ints:
    """Groups of two rows or more with gaps between them far wider than any within; or one group.

    The j-th longest link of a spanning tree of n random rows is r times the next with a chance
    of about exp(-j (r - 1) ln(n / j)).
    """
    n = len(points)
    if not 4 <= n <= MOST_ROWS:
        return np.zeros(n, np.int64)
    links, lengths = _spanning_tree(points.distances(points) ** (1 / points.degree))
    order = np.argsort(-lengths, kind="stable")
    lengths = lengths[order].clip(1e-9 * lengths.max() or 1.0)
    # With more groups than this, they would be near-copies of rows.
    cuts = np.arange(1, min(n // 2, int(1.5 * np.sqrt(n)) + 1))
    surprise = cuts * (lengths[cuts - 1] / lengths[cuts] - 1) * np.log(n / cuts)
    for cut in cuts[np.argsort(-surprise)][: (surprise >= SURPRISE).sum()]:
        labels = components(n, links[order[cut:]])
        if np.bincount(labels).min() >= 2:
            return labels
    return np.zeros(n, np.int64)


def tight_groups(rows: Floats) -> Ints:
    """Groups whose rows are nearer to each other than to all others; or one group.

    In many dimensions the gap round a group is narrow beside its width, but chance leaves none.
    """
    n, squares = len(rows), np.einsum("ij,ij->i", rows, rows)
    distances = squares[:, None] + squares - 2 * rows @ rows.T
    links, lengths = _spanning_tree(distances)
    links, ranks = links[np.argsort(-lengths, kind="stable")], distances.argsort().argsort()
    best: Ints = np.zeros(n, np.int64)
    fewest = STRANGERS
    for count in range(2, n // 3 + 1):
        labels = components(n, links[count - 1 :])
        if (sizes := np.bincount(labels)[labels]).min() < 3:
            break
        strangers = ((ranks < sizes[:, None]) & (labels[:, None] != labels)).sum(axis=1)
        if (share := (strangers / np.minimum(sizes - 1, n - sizes)).mean()) <= fewest:
            best, fewest = labels, share
    return best


def has_tight_groups(X: Floats) -> bool:
    """Among rows too few for any other test, chance makes tight threes, and nothing larger."""
    if len(X) > _FEW_ROWS:
        return False
    X = X[:, np.ptp(X, axis=0) > 0]
    if (~two_valued(X)).sum() < _MANY_COLUMNS:
        return False
    labels = tight_groups((X - X.mean(axis=0)) / X.std(axis=0))
    return bool(labels.any() and np.bincount(labels).min() >= _LEAST_TIGHT_ROWS)


def _spanning_tree(distances: Floats) -> tuple[Ints, Floats]:
    n = len(distances)
    nearest, gaps = np.zeros(n, np.int64), np.full(n, np.inf)
    _prim(distances, nearest, gaps, np.ones(n, bool))
    return np.stack([np.arange(1, n), nearest[1:]], axis=1), gaps[1:]


@kernel
def _prim(distances: Floats, nearest: Ints, gaps: Floats, outside: Bools) -> None:
    row = 0
    for _ in range(len(gaps) - 1):
        outside[row], best = False, -1
        for j in range(len(gaps)):
            if outside[j]:
                if distances[row, j] < gaps[j]:
                    nearest[j], gaps[j] = row, distances[row, j]
                if best < 0 or gaps[j] < gaps[best]:
                    best = j
        row = best
