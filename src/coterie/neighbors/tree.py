"""A k-d tree whose leaves are runs of LEAF rows, laid out for vector instructions."""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.jit import inlined, kernel

LEAF = 32


class Tree(NamedTuple):
    """Node b is leaf b, which holds the rows `order[b * LEAF : (b + 1) * LEAF]`.

    The inner nodes follow the leaves, children before parents, so the root is last.
    """

    order: Ints
    leaves: Floats  # leaves by features by LEAF; the last is padded with copies of its last row
    low: Floats  # nodes by features: the corners of each node's box
    high: Floats
    children: Ints  # nodes by 2; -1 for a leaf


def build_tree(rows: Floats) -> Tree:
    n, features = rows.shape
    count = -(-n // LEAF)
    tree = Tree(
        np.arange(n),
        np.empty((count, features, LEAF)),
        np.empty((2 * count - 1, features)),
        np.empty((2 * count - 1, features)),
        np.full((2 * count - 1, 2), -1),
    )
    _split(rows, tree.order, tree.children, np.empty(n), np.empty((64, 4), np.int64))
    _fill_boxes(rows, tree)
    return tree


@kernel
def _split(rows: Floats, order: Ints, children: Ints, keys: Floats, stack: Ints) -> None:
    """Halve runs of whole leaves along their widest feature."""
    count = (len(children) + 1) // 2
    next_node = len(children)
    stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = 0, count, -1, 0
    depth = 1
    while depth:
        depth -= 1
        first, last, parent = stack[depth, 0], stack[depth, 1], stack[depth, 2]
        node = first if last - first == 1 else next_node - 1
        if parent >= 0:
            children[parent, stack[depth, 3]] = node
        if last - first == 1:
            continue
        next_node -= 1
        start, stop, middle = first * LEAF, min(last * LEAF, len(order)), (first + last + 1) // 2
        feature = _widest_feature(rows, order, start, stop)
        for i in range(start, stop):
            keys[i] = rows[order[i], feature]
        _select(keys, order, start, stop, middle * LEAF)
        for side in range(2):
            stack[depth, 0], stack[depth, 1] = (middle, last) if side else (first, middle)
            stack[depth, 2], stack[depth, 3] = node, side
            depth += 1


@inlined
def _widest_feature(rows: Floats, order: Ints, start: int, stop: int) -> int:
    """Judged on a sample, by variance, which outliers and rare values sway less than range."""
    step = 1 + (stop - start) // 64
    best, widest = 0, -1.0
    for f in range(rows.shape[1]):
        origin, total, squares, seen = rows[order[start], f], 0.0, 0.0, 0
        for i in range(start, stop, step):
            gap = rows[order[i], f] - origin
            total, squares, seen = total + gap, squares + gap * gap, seen + 1
        if squares - total * total / seen > widest:
            best, widest = f, squares - total * total / seen
    return best


@inlined
def _select(keys: Floats, order: Ints, start: int, stop: int, target: int) -> None:
    """Quickselect: afterwards, no key before `target` exceeds a key from it on."""
    state = start
    while stop - start > 1:
        state = (state * 1103515245 + 12345) & 0x7FFFFFFF
        pivot = keys[start + state % (stop - start)]
        split = _partition(keys, order, start, stop, pivot)
        if split == start:  # the pivot is the least key: set its equals aside
            split = _partition(keys, order, start, stop, np.nextafter(pivot, np.inf))
            if split >= target:
                return
        if split == target:
            return
        start, stop = (split, stop) if split < target else (start, split)


@inlined
def _partition(keys: Floats, order: Ints, start: int, stop: int, pivot: float) -> int:
    split = start
    for i in range(start, stop):
        key, row = keys[i], order[i]
        keys[i], order[i] = keys[split], order[split]
        keys[split], order[split] = key, row
        split += key < pivot
    return split


@kernel
def _fill_boxes(rows: Floats, tree: Tree) -> None:
    order, leaves, low, high, children = tree
    for node in range(len(children)):
        left, right = children[node, 0], children[node, 1]
        for f in range(rows.shape[1]):
            if left >= 0:
                low[node, f] = min(low[left, f], low[right, f])
                high[node, f] = max(high[left, f], high[right, f])
                continue
            least, most = np.inf, -np.inf
            for j in range(LEAF):
                value = rows[order[min(node * LEAF + j, len(order) - 1)], f]
                leaves[node, f, j] = value
                least, most = min(least, value), max(most, value)
            low[node, f], high[node, f] = least, most
