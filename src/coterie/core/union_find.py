"""Union-find."""

import numpy as np

from coterie.core.arrays import Ints
from coterie.core.jit import inlined, kernel


@inlined
def find_root(up: Ints, i: int) -> int:
    while up[i] != i:
        up[i] = up[up[i]]
        i = up[i]
    return i


def components(count: int, edges: Ints) -> Ints:
    """Each vertex's connected component, numbered in the order of their first vertices."""
    labels = np.empty(count, np.int64)
    _label(np.ascontiguousarray(edges, np.int64), np.arange(count), labels)
    return labels


@kernel
def _label(edges: Ints, up: Ints, labels: Ints) -> None:
    for edge in range(len(edges)):
        a, b = find_root(up, edges[edge, 0]), find_root(up, edges[edge, 1])
        up[max(a, b)] = min(a, b)
    count = 0
    for i in range(len(up)):
        root = find_root(up, i)
        labels[i] = count if root == i else labels[root]
        count += root == i
