"""What can be measured of a grouping, whichever method made it."""

import numpy as np

from coterie.cluster.communities import cut_share, link_counts
from coterie.cluster.prototypes.mixture import Mixture, moments_of
from coterie.core.arrays import Floats, Ints

VALLEY = 0.45  # two groups are apart if the rows between them thin out to this share


def cut_shares(neighbors: Ints, labels: Ints) -> Floats:
    """The `cut_share` of each grouping, which is a row of `labels`."""
    return np.array([cut_share(neighbors, row) for row in labels])


def conductances(neighbors: Ints, labels: Ints) -> Floats:
    """For each group, the share of its links to nearest neighbours that leave it."""
    counts = link_counts(neighbors, labels)
    return 1 - counts.diagonal() / counts.sum(axis=1)


def mean_conductance(neighbors: Ints, labels: Ints) -> float:
    return float(conductances(neighbors, labels).mean())


def unparted_pairs(rows: Floats, weights: Floats, neighbors: Ints, labels: Ints) -> Ints:
    """The pairs of groups that touch with no valley between them.

    Rows are counted along the line that best tells the two apart, from one mean to the other.
    """
    moments = moments_of(rows, weights, labels)
    shapes, means = Mixture(rows.shape[1], 1e-7).shapes(moments), moments.means
    members = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    stops, joins = np.array([0, 0.3, 0.4, 0.5, 0.6, 0.7, 1])[:, None], []
    for a, b in np.argwhere(np.triu(link_counts(neighbors, labels), 1)):
        step, both = means[b] - means[a], np.append(members[a], members[b])
        axis = np.linalg.solve(shapes[a] + shapes[b], step)
        places = (rows[both] - means[a]) @ axis / max(step @ axis, 1e-12)
        counts = 1 + (np.abs(places - stops) < 0.15) @ weights[both]
        low, high = counts[1:-1].min(), min(counts[0], counts[-1])
        if low > VALLEY * high or high - low < 1.5 * np.sqrt(high + low):  # shallow, or chance
            joins.append((a, b))
    return np.array(joins, np.int64).reshape(-1, 2)
