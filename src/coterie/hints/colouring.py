"""The exact search for labels that keep every cannot-link, where the quick one has failed."""

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.union_find import components

MOST_CHOICES = 2000  # vertices times labels in one integer program
_NODE_LIMIT = 2000  # a limit on work, unlike one on time, gives the same answer on every run


def exact_colouring(costs: Floats, ends: Ints, labels: Ints) -> Ints:
    """`labels`, with every connected set that has a clash solved afresh where that can be done."""
    labels, sets = labels.copy(), components(len(costs), ends)
    solve = _two_labels if costs.shape[1] == 2 else _integer_program
    for clashing in np.unique(sets[ends[labels[ends[:, 0]] == labels[ends[:, 1]], 0]]):
        members = np.flatnonzero(sets == clashing)
        found = solve(costs[members], np.searchsorted(members, ends[sets[ends[:, 0]] == clashing]))
        if found is not None:
            labels[members] = found
    return labels


def _two_labels(costs: Floats, ends: Ints) -> Ints | None:
    """Give each vertex a twin, and join each end to the other's twin: the sides fall apart."""
    n = len(costs)
    twin = np.array([0, n])
    sides = components(2 * n, np.vstack([ends + twin, ends + twin[::-1]]))
    if sides.max() == 0:
        return None
    return min(sides[:n], sides[n:], key=lambda labels: costs[np.arange(n), labels].sum())


def _integer_program(costs: Floats, ends: Ints) -> Ints | None:
    if costs.size > MOST_CHOICES:
        return None
    from scipy import sparse
    from scipy.optimize import Bounds, LinearConstraint, linear_sum_assignment, milp

    n, count = costs.shape
    places = np.repeat(np.arange(len(ends)), 2), ends.ravel()
    incidence = sparse.coo_array((np.ones(ends.size), places), shape=(len(ends), n))
    result = milp(
        np.zeros(costs.size),  # any solution will do: the caller then lowers its cost
        integrality=np.ones(costs.size),
        bounds=Bounds(0, 1),
        constraints=[
            LinearConstraint(sparse.kron(sparse.eye(n), np.ones((1, count))), 1, 1),
            LinearConstraint(sparse.kron(incidence, sparse.eye(count)), 0, 1),
        ],
        options={"node_limit": _NODE_LIMIT},
    )
    if result.x is None:
        return None
    labels = result.x.reshape(n, count).argmax(axis=1)
    # Any renaming of the labels keeps the hints, so take the cheapest.
    return np.asarray(linear_sum_assignment(np.eye(count)[labels].T @ costs)[1][labels])
