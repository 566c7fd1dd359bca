"""Scores that weigh the spread around each centre against the gaps between centres."""

from typing import Any

import numpy as np

from coterie.algorithms.assignment import cluster_means
from coterie.arrays import Floats, Ints
from coterie.distances import Coordinates, Metric
from coterie.distances.composite import map_tiles
from coterie.metrics.labels import Labels
from coterie.metrics.rows import as_clusters, as_matrix
from coterie.neighbors import NeighborIndex

_SUM_TOLERANCE = 1e-4  # wide enough for memberships that were stored in single precision


def calinski_harabasz_score(X: Any, labels: Labels) -> float:
    """Variance between the clusters over variance within them. Higher is better.

    >>> calinski_harabasz_score([[0], [2], [10], [12]], [0, 0, 1, 1])
    50.0
    """
    clusters, centers, squares = _spread(X, labels)
    sizes = np.bincount(clusters)
    between = sizes @ np.square(centers - np.average(centers, axis=0, weights=sizes)).sum(axis=1)
    if between == 0:
        return 0.0
    with np.errstate(divide="ignore"):
        return float(between * (len(clusters) - len(sizes)) / (squares.sum() * (len(sizes) - 1)))


def davies_bouldin_score(X: Any, labels: Labels) -> float:
    """The mean, over clusters, of the worst ratio of spread to separation. Lower is better.

    >>> davies_bouldin_score([[0], [2], [10], [12]], [0, 0, 1, 1])
    0.2
    """
    clusters, centers, squares = _spread(X, labels)
    radii = np.bincount(clusters, np.sqrt(squares)) / np.bincount(clusters)

    def worst_ratios(block: slice, gaps: Floats) -> Floats:
        ratios = np.full(gaps.shape, np.inf)
        np.divide(radii[block, None] + radii, gaps, out=ratios, where=gaps > 0)
        np.fill_diagonal(ratios[:, block], 0)
        return ratios.max(axis=1)

    points = Coordinates(Metric(), centers)
    return float(np.concatenate(map_tiles(worst_ratios, points, points)).mean())


def partition_coefficient(membership: Any) -> float:
    """How crisp a fuzzy grouping is: 1 / k if every row is shared equally, 1 if none is shared.

    >>> partition_coefficient([[1, 0], [0.5, 0.5]])
    0.75
    """
    shares = _as_membership(membership)
    return float(np.einsum("ij,ij->", shares, shares) / len(shares))


def xie_beni_index(X: Any, membership: Any, centers: Any = None, *, m: float = 2.0) -> float:
    """Fuzzy spread over the squared gap between the two closest centres. Lower is better.

    `membership` is rows by clusters. Without `centers`, they are the means of the rows weighted
    by membership to the power `m`, as in fuzzy c-means.

    >>> xie_beni_index([[0], [2], [10], [12]], [[1, 0], [1, 0], [0, 1], [0, 1]])
    0.01
    """
    X, shares = as_matrix(X), _as_membership(membership)
    if len(shares) != len(X) or shares.shape[1] < 2:
        raise ValueError(
            f"membership must have {len(X):,} rows, like X, and at least 2 clusters, but has "
            f"shape {shares.shape}."
        )
    if not 1 <= m < np.inf:
        raise ValueError(f"m must be a finite number of at least 1, not {m!r}.")
    weights, gaps = shares**m, X - X[0]
    if centers is None:
        totals = weights.sum(axis=0)
        if not totals.all():
            raise ValueError(f"Cluster {totals.argmin()} has no members, so it has no centre.")
        centers = weights.T @ gaps / totals[:, None]
    else:
        centers = as_matrix(centers, "centers")
        if centers.shape != (shape := (shares.shape[1], X.shape[1])):
            raise ValueError(f"centers must have shape {shape}, not {centers.shape}.")
        centers = centers - X[0]
    embed, squared = Metric.fit(gaps).embed, Metric("sqeuclidean")
    rows, middles = Coordinates(squared, embed(gaps)), Coordinates(squared, embed(centers))
    spread = sum(map_tiles(lambda block, tile: np.vdot(weights[block], tile), rows, middles))
    closest = NeighborIndex(middles).nearest(1).distances.min()
    return float(spread / (len(X) * closest)) if closest else np.inf


def _spread(X: Any, labels: Labels) -> tuple[Ints, Floats, Floats]:
    """Each row's cluster, the centres, and each row's squared distance to its centre.

    Both scores ignore offset and scale, so those are removed before they can cost digits.
    """
    X = as_matrix(X)
    clusters = as_clusters(labels, len(X))
    gaps = X - X[0]
    gaps = Metric.fit(gaps).embed(gaps)
    centers = cluster_means(gaps, clusters, np.ones(len(X)))
    gaps -= centers[clusters]
    return clusters, centers, np.einsum("ij,ij->i", gaps, gaps)


def _as_membership(membership: Any) -> Floats:
    shares = as_matrix(membership, "membership")
    wrong = (shares.min(axis=1) < 0) | (np.abs(shares.sum(axis=1) - 1) > _SUM_TOLERANCE)
    if wrong.any():
        raise ValueError(
            "membership must be rows by clusters, with shares of at least 0 that add up to 1 in "
            f"each row, but row {wrong.argmax()} is {shares[wrong.argmax()]}."
        )
    return shares
