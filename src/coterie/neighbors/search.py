"""The compiled loops that collect each query's nearest rows."""

from typing import NamedTuple

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.distances.folds import Fold, add_gap, fill_totals
from coterie.jit import inlined, kernel
from coterie.neighbors.tree import LEAF, Tree


class Wanted(NamedTuple):
    """Query q takes row j if `ranks[j] < limits[q]` and j is not `own[q]`."""

    ranks: Ints
    limits: Ints
    own: Ints


class Found(NamedTuple):
    """For each query, the nearest rows so far, by rising total and then by position."""

    totals: Floats
    rows: Ints


@inlined
def _offer(totals: Floats, rows: Ints, query: int, wanted: Wanted, total: float, row: int) -> None:
    if wanted.ranks[row] >= wanted.limits[query] or row == wanted.own[query]:
        return
    slot = len(totals) - 1
    if total == totals[slot] and row > rows[slot]:
        return
    while slot and (
        total < totals[slot - 1] or (total == totals[slot - 1] and row < rows[slot - 1])
    ):
        totals[slot], rows[slot] = totals[slot - 1], rows[slot - 1]
        slot -= 1
    totals[slot], rows[slot] = total, row


@kernel
def offer_tile(
    tile: Floats, first_query: int, first_row: int, wanted: Wanted, found: Found
) -> None:
    for i in range(len(tile)):
        query = first_query + i
        totals, rows = found.totals[query], found.rows[query]
        for j in range(tile.shape[1]):
            if tile[i, j] <= totals[-1]:
                _offer(totals, rows, query, wanted, tile[i, j], first_row + j)


@kernel
def best_ranks(tree: Tree, ranks: Ints, out: Ints) -> None:
    """The least rank under each node."""
    for node in range(len(out)):
        left, right = tree.children[node, 0], tree.children[node, 1]
        out[node] = min(out[left], out[right]) if left >= 0 else ranks[tree.order[node * LEAF]]
        for i in range(node * LEAF, min((node + 1) * LEAF, len(ranks)) if left < 0 else 0):
            out[node] = min(out[node], ranks[tree.order[i]])


@inlined
def _between_boxes(fold: Fold, tree: Tree, node: int, queries: Tree, group: int) -> float:
    total = 0.0
    for f in range(tree.low.shape[1]):
        gap = max(
            tree.low[node, f] - queries.high[group, f], queries.low[group, f] - tree.high[node, f]
        )
        total = add_gap(fold, total, max(gap, 0.0))
    return total


@inlined
def _to_box(fold: Fold, low: Floats, high: Floats, columns: Floats, out: Floats) -> None:
    for j in range(LEAF):
        out[j] = 0.0
    for f in range(len(low)):
        least, most = low[f], high[f]
        for j in range(len(out)):
            gap = max(least - columns[f, j], columns[f, j] - most, 0.0)
            out[j] = add_gap(fold, out[j], gap)


@kernel
def search_tree(
    fold: Fold,
    tree: Tree,
    node_ranks: Ints,
    queries: Tree,
    query_rows: Floats,
    first_group: int,
    last_group: int,
    wanted: Wanted,
    found: Found,
) -> None:
    """Walk the tree once for each leaf of queries, nearer boxes first."""
    stack, gaps = np.empty(64, np.int64), np.empty(64)
    totals, to_box, reach = np.empty(LEAF), np.empty(LEAF), np.empty(LEAF)
    for group in range(first_group, last_group):
        members = queries.order[group * LEAF : (group + 1) * LEAF]
        widest, limit = np.inf, 0
        for q in range(len(members)):
            reach[q], limit = np.inf, max(limit, wanted.limits[members[q]])
        stack[0], gaps[0], depth = len(node_ranks) - 1, 0.0, 1
        while depth:
            depth -= 1
            node = stack[depth]
            if gaps[depth] > widest or node_ranks[node] >= limit:
                continue
            near, far = tree.children[node, 0], tree.children[node, 1]
            if near >= 0:
                near_gap = _between_boxes(fold, tree, near, queries, group)
                far_gap = _between_boxes(fold, tree, far, queries, group)
                if far_gap < near_gap:
                    near, far, near_gap, far_gap = far, near, far_gap, near_gap
                stack[depth], gaps[depth] = far, far_gap
                stack[depth + 1], gaps[depth + 1] = near, near_gap
                depth += 2
                continue
            _to_box(fold, tree.low[node], tree.high[node], queries.leaves[group], to_box)
            rows = tree.order[node * LEAF : (node + 1) * LEAF]
            widest = 0.0
            for q in range(len(members)):
                query = members[q]
                if to_box[q] <= reach[q] and node_ranks[node] < wanted.limits[query]:
                    fill_totals(fold, query_rows[query], tree.leaves[node], totals)
                    best, best_rows = found.totals[query], found.rows[query]
                    for j in range(len(rows)):
                        if totals[j] <= best[-1]:
                            _offer(best, best_rows, query, wanted, totals[j], rows[j])
                    reach[q] = best[-1]
                widest = max(widest, reach[q] if wanted.limits[query] > 0 else 0.0)
