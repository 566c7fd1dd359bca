"""The compiled loops that collect each query's nearest rows."""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.jit import inlined, kernel
from coterie.distances.folds import Fold, add_gap, fill_totals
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
def _offer(run: Floats, ids: Ints, query: int, wanted: Wanted, found: Found, close: Ints) -> float:
    """Merge a run of totals, to the rows `ids`, into a query's best. Returns its new reach.

    The close ones are listed first without a branch, which a processor could not predict.
    """
    totals, rows, ranks = found.totals, found.rows, wanted.ranks
    q, last, one = np.uint64(query), np.uint64(totals.shape[1] - 1), np.uint64(1)
    reach, count = totals[q, last], np.uint64(0)
    for j in range(len(ids)):
        close[count] = j
        count += np.uint64(run[j] <= reach)
    limit, own = wanted.limits[q], wanted.own[q]
    for place in range(count):
        total, row = run[np.uint64(close[place])], ids[np.uint64(close[place])]
        later = total > reach or (total == reach and row > rows[q, last])
        if later or row == own or ranks[np.uint64(row)] >= limit:
            continue
        slot = last
        while slot and total < totals[q, slot - one]:
            totals[q, slot], rows[q, slot] = totals[q, slot - one], rows[q, slot - one]
            slot -= one
        while slot and total == totals[q, slot - one] and row < rows[q, slot - one]:
            totals[q, slot], rows[q, slot] = total, rows[q, slot - one]
            slot -= one
        totals[q, slot], rows[q, slot] = total, row
        reach = totals[q, last]
    return float(reach)


@kernel
def offer_tile(tile: Floats, first_query: int, ids: Ints, wanted: Wanted, found: Found) -> None:
    close = np.empty(len(ids), np.int64)
    for i in range(len(tile)):
        _offer(tile[i], ids, first_query + i, wanted, found, close)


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
    stack, gaps, close = np.empty(64, np.int64), np.empty(64), np.empty(LEAF, np.int64)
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
                    reach[q] = _offer(totals, rows, query, wanted, found, close)
                widest = max(widest, reach[q] if wanted.limits[query] > 0 else 0.0)
