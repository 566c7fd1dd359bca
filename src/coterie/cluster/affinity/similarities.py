"""Similarities s(i,k) = -weight(i) * distance(i,k), served one block of columns at a time.

A block is a leaf of a k-d tree, so its columns lie close together and one bound covers them all.
Kernels call `fill_block` and `fill_bounds`, and are compiled once for each kind of source.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from coterie.cluster.affinity.memory import worth_holding
from coterie.core.arrays import Floats, Ints
from coterie.core.fastmath import power
from coterie.core.jit import inlined, kernel
from coterie.distances import Coordinates
from coterie.distances.composite import PointSet, as_coordinates, map_tiles
from coterie.distances.folds import Fold, add_gap
from coterie.neighbors import LEAF, build_tree

_INLINE = {"forceinline": True, "error_model": "numpy"}


class HeldSimilarities(NamedTuple):
    values: Floats  # rows by blocks by LEAF, padded with -inf
    maxima: Floats  # rows by blocks

    def fill_block(self, row: int, block: int, out: Floats) -> None:
        values = self.values
        for j in range(len(out)):
            out[j] = values[row, block, j]

    def fill_bounds(self, row: int, out: Floats) -> None:
        maxima = self.maxima
        for block in range(len(out)):
            out[block] = maxima[row, block]


class ComputedSimilarities(NamedTuple):
    """s(i,k) = scales[i] * total(i,k) ** root, where the fold gives the total."""

    fold: Fold
    root: float
    scales: Floats
    rows: Floats
    blocks: Floats  # blocks by features by LEAF
    low: Floats  # features by blocks: the corners of each block's box
    high: Floats

    def fill_block(self, row: int, block: int, out: Floats) -> None:
        rows, blocks = self.rows, self.blocks
        for f in range(rows.shape[1]):
            x = rows[row, f]
            for j in range(len(out)):
                out[j] = add_gap(self.fold, out[j] if f else 0.0, x - blocks[block, f, j])
        _totals_to_similarities(out, self.scales[row], self.root)

    def fill_bounds(self, row: int, out: Floats) -> None:
        rows, low, high = self.rows, self.low, self.high
        for f in range(rows.shape[1]):
            x = rows[row, f]
            for block in range(len(out)):
                gap = max(low[f, block] - x, x - high[f, block], 0.0)
                out[block] = add_gap(self.fold, out[block] if f else 0.0, gap)
        _totals_to_similarities(out, self.scales[row], self.root)


Similarities = HeldSimilarities | ComputedSimilarities


def fill_block(self: Similarities, row: int, block: int, out: Floats) -> None:
    """The similarities from a row to the columns of a block."""
    self.fill_block(row, block, out)


def fill_bounds(self: Similarities, row: int, out: Floats) -> None:
    """For each block, a value that no similarity from the row to that block exceeds."""
    self.fill_bounds(row, out)


@overload(fill_block, jit_options=_INLINE, strict=False)
def _fill_block_for(self: Any, row: Any, block: Any, out: Any) -> Any:
    return self.instance_class.fill_block


@overload(fill_bounds, jit_options=_INLINE, strict=False)
def _fill_bounds_for(self: Any, row: Any, out: Any) -> Any:
    return self.instance_class.fill_bounds


def must_be_held(points: PointSet) -> bool:
    """Only a power of a fold's total can be computed as it is needed."""
    if not isinstance(points, Coordinates) or points.metric.name == "haversine":
        return True
    return worth_holding(points)


def in_blocks(points: PointSet, weights: Floats) -> tuple[Ints, Similarities]:
    """An order of the points that makes compact blocks, and the similarities in that order."""
    tree = build_tree(as_coordinates(points))
    points, weights, n_blocks = points.take(tree.order), weights[tree.order], len(tree.leaves)
    if isinstance(points, Coordinates) and not must_be_held(points):
        metric = points.metric
        return tree.order, ComputedSimilarities(
            metric.fold,
            metric.degree / metric.fold.exponent,
            -weights * metric.finish(np.ones(1)),
            points.rows,
            tree.leaves,
            np.ascontiguousarray(tree.low[:n_blocks].T),
            np.ascontiguousarray(tree.high[:n_blocks].T),
        )
    values, maxima = np.empty((len(points), n_blocks, LEAF)), np.empty((len(points), n_blocks))
    map_tiles(
        lambda rows, tile: _hold(tile, weights[rows], values[rows], maxima[rows]), points, points
    )
    return tree.order, HeldSimilarities(values, maxima)


@inlined
def _totals_to_similarities(totals: Floats, scale: float, root: float) -> None:
    if root == 1:
        for j in range(len(totals)):
            totals[j] *= scale
    elif root == 0.5:
        for j in range(len(totals)):
            totals[j] = scale * math.sqrt(totals[j])
    else:
        for j in range(len(totals)):
            totals[j] = scale * power(totals[j], root)


@kernel
def _hold(distances: Floats, weights: Floats, values: Floats, maxima: Floats) -> None:
    for i in range(len(distances)):
        for block in range(values.shape[1]):
            width, most = min(LEAF, distances.shape[1] - block * LEAF), -np.inf
            for j in range(width):
                values[i, block, j] = -weights[i] * distances[i, np.uint64(block * LEAF + j)]
            for j in range(width):
                most = max(most, values[i, block, j])
            for j in range(width, LEAF):
                values[i, block, j] = -np.inf
            maxima[i, block] = most
