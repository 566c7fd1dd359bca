"""Groups with empty space all round them, which no other answer may mix or outnumber."""

import numpy as np

from coterie.cluster.assignment import compacted
from coterie.cluster.auto.candidates import Candidate
from coterie.cluster.auto.measures import mean_conductance, unparted_pairs
from coterie.cluster.auto.space import nearest_others
from coterie.cluster.peaks.density_graph import DensityGraph
from coterie.cluster.sampling.isolation import Isolation
from coterie.core.arrays import Bools, Ints
from coterie.core.union_find import components

CLEAN = 0.01  # the share of a group's links that leave it
LEAP = 1.6  # from a row's farthest neighbour in its own group to the next
ROWS_PER_GROUP, MOST_ROWS = 40, 60_000
CURVED = 3.5  # up to this intrinsic dimension, groups may be bent
_LINKS = 5


def rows_for_many_groups(isolation: Isolation) -> int:
    """The sample that it takes to see the groups, if most have only a few rows in this one."""
    lengths = isolation.knn.lengths
    leaps = lengths[:, 2:] / lengths[:, 1:-1]
    if (leaps.max(axis=1) > LEAP).mean() < 0.5:
        return 0
    rows_per_group = 3 + np.median(leaps.argmax(axis=1))
    return min(MOST_ROWS, int(ROWS_PER_GROUP * len(lengths) / rows_per_group))


def clean_groups(isolation: Isolation, body: Bools, best: Candidate, k: int | None) -> Ints | None:
    """The density peaks of the `body` rows, if they are clean and `best` mixes them."""
    graph = DensityGraph(isolation.index.points, isolation.weights)
    graph.knn_density = isolation.knn  # the same, and already worked out
    neighbors = np.ascontiguousarray(isolation.knn.neighbors.rows[:, :_LINKS])
    labels = graph.lasting_groups()
    if isolation.knn.full_dimension > CURVED:  # then chance does not break the graph apart
        links = np.stack([np.repeat(np.arange(len(labels)), _LINKS), neighbors.ravel()], axis=1)
        labels = max(labels, components(len(labels), links), key=np.max)
    if not labels.any() or mean_conductance(neighbors, labels) > CLEAN:
        return None
    labels = compacted(labels[isolation.places[body]])
    if k not in (None, labels.max() + 1) or not labels.any():
        return None
    cells = np.zeros((best.n_clusters, labels.max() + 1))
    np.add.at(cells, (best.labels, labels), 1)
    if cells.sum(axis=0).max() > 0.9 * len(labels):  # a mass with crumbs
        return None
    is_curved = isolation.knn.full_dimension <= CURVED
    if cells.max(axis=1).sum() < 0.97 * len(labels):
        is_finer = cells.shape[1] > best.n_clusters
        is_chopped = is_curved and cells.shape[1] < best.n_clusters / 1.5
        return labels if is_finer or is_chopped or k else None
    if not is_curved:
        return None
    rows = isolation.rows[isolation.places[body]]
    pairs = unparted_pairs(rows, np.ones(len(rows)), nearest_others(rows, 2 * _LINKS), best.labels)
    pieces = components(best.n_clusters, pairs).max() + 1
    return labels if pieces <= min(cells.shape[1], best.n_clusters / 2) else None
