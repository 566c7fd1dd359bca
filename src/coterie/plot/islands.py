"""A map for dozens of groups, which would lie on top of each other on any two axes.

Each group is a disc whose area follows its size, beside the groups that it is most like. A row lies
as far from the middle of its disc as its rank by distance from the group's mean.
"""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from coterie.cluster.assignment import cluster_means, compacted
from coterie.core.arrays import Floats, Ints
from coterie.plot.projection import Projection

_FEWEST_GROUPS, _MOST_GROUPS = 8, 400
_MIXED = 0.3  # the share of rows whose nearest mark on the flat map is of another group
_GAP = 0.3  # between discs, in mean radii
_STEPS, _LINKS = 300, 3


def needs_islands(flat: Floats, labels: Ints) -> bool:
    if not _FEWEST_GROUPS <= len(np.unique(labels)) <= _MOST_GROUPS:
        return False
    return bool((labels[KDTree(flat).query(flat, 2)[1][:, 1]] != labels).mean() > _MIXED)


def islands(matrix: Floats, labels: Ints) -> Floats:
    labels = compacted(labels)
    means, radii = cluster_means(matrix, labels), np.sqrt(np.bincount(labels))
    centers, places = _arranged(means, radii), np.empty((len(labels), 2))
    for group, mean in enumerate(means):
        rows = np.flatnonzero(labels == group)
        ranks = np.linalg.norm(matrix[rows] - mean, axis=1).argsort().argsort()
        # Rows that differ from the mean in the same way lie in the same direction.
        x, y = Projection.of(matrix[rows])(matrix[rows]).T
        angles = 2 * np.pi * np.arctan2(y, x).argsort().argsort() / len(rows)
        offsets = np.sqrt(ranks)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        places[rows] = centers[group] + offsets
    return places


def _arranged(means: Floats, radii: Floats) -> Floats:
    """Discs are pulled ever more weakly to their likes and the middle, and pushed apart."""
    count, room = len(means), radii[:, None] + radii + _GAP * radii.mean()
    np.fill_diagonal(room, 0)
    likes = cdist(means, means).argsort(axis=1)[:, 1 : 1 + _LINKS]
    places = Projection.of(means)(means)
    places *= np.linalg.norm(radii) / (places.std() or 1)
    places += np.random.default_rng(0).normal(size=(count, 2))
    for pull in np.linspace(0.2, -0.05, _STEPS).clip(0):
        places += pull * (places[likes].mean(axis=1) - places - places * [0.04, 0.09])
        steps = places[:, None] - places
        distances = np.linalg.norm(steps, axis=2).clip(1e-9)
        places += np.einsum("ij,ijk->ik", (room - distances).clip(0) / distances, steps) / 2
    return places
