"""Merge basins into a tree, those with the least evidence of being apart first."""

import heapq
from typing import NamedTuple

import numpy as np

from coterie.cluster.assignment import compacted
from coterie.cluster.peaks.basins import Saddles, find_basins, find_saddles
from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.jit import inlined, kernel
from coterie.core.union_find import find_root
from coterie.neighbors.density import SCALE, KnnDensity

# What these count beside the depth of a valley. docs/peaks.md says how they were chosen.
CONTRAST = 0.6  # a difference in mean density
GAP = 0.2  # a shortest link that is long for the sparser side
PLANE_GROWTH = 0.65  # the growth of evenly spread rows in two dimensions


class MergeTree(NamedTuple):
    """Nodes are the basins and then the merges, so children come before their parents."""

    basins: Ints  # of each row
    parent: Ints  # of each node; -1 for a root
    height: Floats  # the most evidence at or under each node; -inf for a basin
    size: Floats  # the weight under each node
    ends: Ints  # merges by 2: the two basins at which each merge's sides touch
    evidence: Floats  # of each merge: that its sides are different clusters
    smaller: Floats  # the weight of each merge's smaller side


class _Groups(NamedTuple):
    peak: Floats
    rows: Floats
    level_sum: Floats
    growth_sum: Floats


def grow_tree(knn: KnnDensity, order: Ints, weights: Floats) -> MergeTree:
    basins = find_basins(knn, order)
    point_masses = _lone_point_masses(knn, weights)
    if point_masses.any():
        basins = compacted(np.where(point_masses, basins.max() + np.cumsum(point_masses), basins))
    count = basins.max() + 1
    saddles = find_saddles(knn, basins)
    saddles = saddles.take(np.flatnonzero((saddles.ends < count - point_masses.sum()).all(axis=1)))
    # One sparse row is often the saddle of several pairs; the link's length settles those ties.
    forest = np.argsort(-(saddles.saddle + 0.1 * saddles.span), kind="stable")
    forest = forest[: _keep_spanning(forest, saddles.ends, np.arange(count))]

    peak = np.full(count, -np.inf)
    np.maximum.at(peak, basins, knn.log_density)
    summed = np.ones(len(basins)), knn.log_density, knn.growth
    sums: list[Floats] = [np.bincount(basins, x).astype(np.float64) for x in summed]
    merges = len(forest)
    tree = MergeTree(
        basins,
        np.full(count + merges, -1),
        np.full(count + merges, -np.inf),
        np.append(np.bincount(basins, weights), np.zeros(merges)),
        np.empty((merges, 2), np.int64),
        np.empty(merges),
        np.empty(merges),
    )
    saddles = saddles.take(forest)
    _merge(saddles, _Groups(peak, *sums), knn.unit, np.arange(count), np.arange(count), tree)
    return tree


def _lone_point_masses(knn: KnnDensity, weights: Floats) -> Bools:
    """Rows with many copies, far from all others: clusters that no spacing of rows would show."""
    point_masses = weights >= SCALE * max(1.0, float(np.median(weights)) / 2)
    if point_masses.any() and knn.scale:
        reach = knn.lengths[knn.neighbors.rows[:, 0], knn.scale - 1]
        return point_masses & (knn.lengths[:, 0] > 4 * reach)
    return np.zeros(len(weights), bool)


@kernel
def _keep_spanning(edges: Ints, ends: Ints, up: Ints) -> int:
    """Move the edges that close no cycle to the front, and count them."""
    kept = 0
    for edge in edges:
        a, b = find_root(up, ends[edge, 0]), find_root(up, ends[edge, 1])
        if a != b:
            up[a], edges[kept] = b, edge
            kept += 1
    return kept


@inlined
def _evidence(groups: _Groups, a: int, b: int, saddle: float, span: float) -> float:
    peak, rows, level_sum, growth_sum = groups
    level_a, level_b = level_sum[a] / rows[a], level_sum[b] / rows[b]
    depth = min(peak[a], peak[b]) - saddle
    total = depth + CONTRAST * abs(level_a - level_b) + GAP * (min(level_a, level_b) - span)
    # Chance makes small groups, and cuts a thin curve more easily than a broad cluster.
    support = (np.log(min(rows[a], rows[b]) + 10) / 5) ** 0.8
    thinness = (growth_sum[a] + growth_sum[b]) / (rows[a] + rows[b]) / PLANE_GROWTH
    return float(total * support / np.sqrt(max(1.0, thinness)))


@kernel
def _merge(
    saddles: Saddles, groups: _Groups, unit: float, up: Ints, nodes: Ints, tree: MergeTree
) -> None:
    ends = saddles.ends
    heap = [(-np.inf, edge) for edge in range(len(ends))]
    merge = 0
    while heap:
        before, edge = heapq.heappop(heap)
        a, b = find_root(up, ends[edge, 0]), find_root(up, ends[edge, 1])
        evidence = _evidence(groups, a, b, saddles.saddle[edge], saddles.span[edge]) / unit
        if evidence > before:
            heapq.heappush(heap, (evidence, edge))
            continue
        node, left, right = len(up) + merge, nodes[a], nodes[b]
        tree.parent[left] = tree.parent[right] = node
        tree.height[node] = max(evidence, tree.height[left], tree.height[right])
        tree.size[node] = tree.size[left] + tree.size[right]
        tree.ends[merge, 0], tree.ends[merge, 1] = ends[edge, 0], ends[edge, 1]
        tree.evidence[merge] = evidence
        tree.smaller[merge] = min(tree.size[left], tree.size[right])
        up[b], nodes[a] = a, node
        groups.rows[a] += groups.rows[b]
        groups.level_sum[a] += groups.level_sum[b]
        groups.growth_sum[a] += groups.growth_sum[b]
        groups.peak[a] = max(groups.peak[a], groups.peak[b])
        merge += 1
