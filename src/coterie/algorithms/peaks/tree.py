"""Merge basins into a tree, those with the least evidence of being apart first."""

import heapq
from typing import NamedTuple

import numpy as np

from coterie.algorithms.assignment import compacted
from coterie.algorithms.peaks.basins import Passes, find_basins, find_passes
from coterie.algorithms.peaks.landscape import SCALE, Landscape
from coterie.arrays import Bools, Floats, Ints
from coterie.forest import find_root
from coterie.jit import inlined, kernel

# What these count beside the depth of a valley. docs/peaks.md says how they were chosen.
CONTRAST = 0.6  # a difference in mean density
GAP = 0.2  # a shortest link that is long for the sparser side
PLANE_GROWTH = 0.65  # the growth of evenly spread rows in two dimensions


class PeakTree(NamedTuple):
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


def grow_tree(land: Landscape, order: Ints, weights: Floats) -> PeakTree:
    basins = find_basins(land, order)
    lumps = _lone_lumps(land, weights)
    if lumps.any():
        basins = compacted(np.where(lumps, basins.max() + np.cumsum(lumps), basins))
    count = basins.max() + 1
    passes = find_passes(land, basins)
    passes = passes.take(np.flatnonzero((passes.ends < count - lumps.sum()).all(axis=1)))
    # One sparse row is often the saddle of several pairs; the link's length settles those ties.
    forest = np.argsort(-(passes.saddle + 0.1 * passes.span), kind="stable")
    forest = forest[: _keep_spanning(forest, passes.ends, np.arange(count))]

    peak = np.full(count, -np.inf)
    np.maximum.at(peak, basins, land.levels)
    summed = np.ones(len(basins)), land.levels, land.growth
    sums: list[Floats] = [np.bincount(basins, x).astype(np.float64) for x in summed]
    merges = len(forest)
    tree = PeakTree(
        basins,
        np.full(count + merges, -1),
        np.full(count + merges, -np.inf),
        np.append(np.bincount(basins, weights), np.zeros(merges)),
        np.empty((merges, 2), np.int64),
        np.empty(merges),
        np.empty(merges),
    )
    passes = passes.take(forest)
    _merge(passes, _Groups(peak, *sums), land.unit, np.arange(count), np.arange(count), tree)
    return tree


def _lone_lumps(land: Landscape, weights: Floats) -> Bools:
    """Rows with many copies, far from all others: clusters that no spacing of rows would show."""
    lumps = weights >= SCALE * max(1.0, float(np.median(weights)) / 2)
    if lumps.any() and land.scale:
        reach = land.lengths[land.neighbors.rows[:, 0], land.scale - 1]
        return lumps & (land.lengths[:, 0] > 4 * reach)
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
    passes: Passes, groups: _Groups, unit: float, up: Ints, nodes: Ints, tree: PeakTree
) -> None:
    ends = passes.ends
    heap = [(-np.inf, edge) for edge in range(len(ends))]
    merge = 0
    while heap:
        before, edge = heapq.heappop(heap)
        a, b = find_root(up, ends[edge, 0]), find_root(up, ends[edge, 1])
        evidence = _evidence(groups, a, b, passes.saddle[edge], passes.span[edge]) / unit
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
