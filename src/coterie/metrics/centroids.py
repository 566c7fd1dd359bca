"""Scores that weigh the spread around each centre against the gaps between centres."""

from typing import Any, NamedTuple

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.jit import inlined_in_order, kernel
from coterie.distances import Coordinates, Metric
from coterie.distances.composite import map_tiles
from coterie.metrics.labels import Labels
from coterie.metrics.rows import as_matrix, labelled_blocks
from coterie.neighbors import NeighborIndex
from coterie.parallel.distributed import Blocks, blocks_of, is_dask

_SUM_TOLERANCE = 1e-4  # wide enough for memberships that were stored in single precision


def calinski_harabasz_score(X: Any, labels: Labels) -> float:
    """Variance between the clusters over variance within them. Higher is better.

    >>> calinski_harabasz_score([[0], [2], [10], [12]], [0, 0, 1, 1])
    50.0
    """
    sizes, centers, squares, _ = _spread(X, labels)
    between = sizes @ np.square(centers - np.average(centers, axis=0, weights=sizes)).sum(axis=1)
    if between == 0:
        return 0.0
    with np.errstate(divide="ignore"):
        return float(between * (sizes.sum() - len(sizes)) / (squares.sum() * (len(sizes) - 1)))


def davies_bouldin_score(X: Any, labels: Labels) -> float:
    """The mean, over clusters, of the worst ratio of spread to separation. Lower is better.

    >>> davies_bouldin_score([[0], [2], [10], [12]], [0, 0, 1, 1])
    0.2
    """
    sizes, centers, _, distances = _spread(X, labels)
    radii = distances / sizes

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

    def squares(span: slice, block: Any) -> float:
        shares = _as_membership(block, span.start)
        return float(np.einsum("ij,ij->", shares, shares))

    blocks = blocks_of({"membership": _sized(membership, "membership")})
    return blocks.reduce(squares) / blocks.n_rows


def xie_beni_index(X: Any, membership: Any, centers: Any = None, *, m: float = 2.0) -> float:
    """Fuzzy spread over the squared gap between the two closest centres. Lower is better.

    `membership` is rows by clusters. Without `centers`, they are the means of the rows weighted
    by membership to the power `m`, as in fuzzy c-means.

    >>> xie_beni_index([[0], [2], [10], [12]], [[1, 0], [1, 0], [0, 1], [0, 1]])
    0.01
    """
    if not 1 <= m < np.inf:
        raise ValueError(f"m must be a finite number of at least 1, not {m!r}.")

    def check(span: slice, rows: Any, block: Any) -> tuple[Floats, Floats]:
        rows, shares = as_matrix(rows, first_row=span.start), _as_membership(block, span.start)
        if len(shares) != len(rows) or shares.shape[1] < 2:
            raise ValueError(
                f"membership must have {len(rows):,} rows, like X, and at least 2 clusters, but "
                f"has shape {shares.shape}."
            )
        return rows, shares**m

    blocks = blocks_of({"X": _sized(X, "X"), "membership": _sized(membership, "membership")})
    blocks, origin, metric = _near_unit(blocks.derive(check))
    totals = blocks.reduce(lambda _, rows, weights: weights.sum(axis=0))
    if centers is None:
        if not totals.all():
            raise ValueError(f"Cluster {totals.argmin()} has no members, so it has no centre.")
        centers = blocks.reduce(lambda _, rows, weights: weights.T @ rows) / totals[:, None]
    else:
        centers = as_matrix(centers, "centers")
        if centers.shape != (shape := (len(totals), len(origin))):
            raise ValueError(f"centers must have shape {shape}, not {centers.shape}.")
        centers = metric.embed(centers - origin)
    middles = Coordinates(Metric("sqeuclidean"), centers)

    def spread(_: slice, rows: Floats, weights: Floats) -> float:
        points = middles.like(rows)
        return sum(map_tiles(lambda block, tile: np.vdot(weights[block], tile), points, middles))

    closest = NeighborIndex(middles).nearest(1).distances.min()
    return float(blocks.reduce(spread) / (blocks.n_rows * closest)) if closest else np.inf


class _Spread(NamedTuple):
    sizes: Floats
    centers: Floats
    squares: Floats  # each cluster's sum of squared distances to its centre
    distances: Floats  # and its sum of plain ones


def _spread(X: Any, labels: Labels) -> _Spread:
    blocks, count = labelled_blocks(X, labels)
    origin = blocks.take(np.zeros(1, np.int64))[0][0]

    def about(centers: Floats, factor: float) -> _Spread:
        def add_up(_: slice, rows: Floats, clusters: Ints) -> Floats:
            sums = np.zeros((count, len(origin) + 3))
            _add_gaps(rows, clusters, origin, factor, centers, sums)
            return sums

        sums = blocks.reduce(add_up)
        return _Spread(sums[:, -1], centers + sums[:, :-3] / sums[:, -1:], sums[:, -2], sums[:, -3])

    # These scores ignore offset and scale, so those are removed before they can cost digits.
    zeros, factor = np.zeros((count, len(origin))), 1.0
    rough = about(zeros, factor)
    if not 1e-100 < rough.squares.max() < 1e100:
        factor = 1 / max(_near_unit(blocks)[2].unit, 2.0**-1000)
        rough = about(zeros, factor)
    return about(rough.centers, factor)._replace(centers=rough.centers)


@kernel
def _add_gaps(
    rows: Floats, clusters: Ints, origin: Floats, factor: float, centers: Floats, sums: Floats
) -> None:
    """For each cluster: its gaps from its centre, their lengths, their squares and their number."""
    features = rows.shape[1]
    for i in range(len(rows)):
        k, square = np.uint64(clusters[i]), 0.0
        for f in range(features):
            gap = _gap(rows[i, f], origin[f], factor, centers[k, f])
            sums[k, f] += gap
            square += gap * gap
        sums[k, features] += np.sqrt(square)
        sums[k, features + 1] += square
        sums[k, features + 2] += 1


@inlined_in_order
def _gap(value: float, origin: float, factor: float, center: float) -> float:
    return (value - origin) * factor - center


def _near_unit(blocks: Blocks) -> tuple[Blocks, Floats, Metric]:
    """The rows about the first one, in a unit in which no square overflows."""
    origin = blocks.take(np.zeros(1, np.int64))[0][0]
    gaps = blocks.derive(lambda _, rows, other: (rows - origin, other))
    largest: float = gaps.reduce(lambda _, rows, other: max(rows.max(), -rows.min()), max)
    metric = Metric.fit(np.array([[largest]]))
    return gaps.derive(lambda _, rows, other: (metric.embed(rows), other)), origin, metric


def _sized(X: Any, role: str) -> Any:
    """X as it is, unless it has no length, which `as_matrix` then explains."""
    return X if is_dask(X) or (isinstance(X, np.ndarray) and X.ndim) else as_matrix(X, role)


def _as_membership(membership: Any, first_row: int) -> Floats:
    shares = as_matrix(membership, "membership", first_row=first_row)
    wrong = (shares.min(axis=1) < 0) | (np.abs(shares.sum(axis=1) - 1) > _SUM_TOLERANCE)
    if wrong.any():
        raise ValueError(
            "membership must be rows by clusters, with shares of at least 0 that add up to 1 in "
            f"each row, but row {first_row + wrong.argmax()} is {shares[wrong.argmax()]}."
        )
    return shares
