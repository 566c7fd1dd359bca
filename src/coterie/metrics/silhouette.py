"""The exact silhouette, from tiles of distances that are summed and then forgotten."""

from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.jit import kernel
from coterie.distances import Coordinates
from coterie.distances.composite import PointSet
from coterie.metrics.labels import Labels
from coterie.metrics.rows import as_clusters, labelled_blocks, measured
from coterie.parallel import map_tasks, thread_limit
from coterie.parallel.distributed import DaskBlocks, is_dask

_BLOCK_ROWS = 320  # a square tile of this side stays in a core's own cache


class _Block(NamedTuple):
    """Consecutive rows, in the order of their clusters. A run is the rows of one cluster."""

    points: PointSet
    clusters: Ints
    edges: Ints  # run r is the rows from edges[r] to edges[r + 1]
    run_clusters: Ints
    run_sizes: Ints  # the size of the run's whole cluster if the run ends it, otherwise 0
    sums: Floats  # for each row: the cluster now being summed, its own, and the best other mean


def silhouette_samples(
    X: Any, labels: Labels, *, metric: Any = "euclidean", n_jobs: int | None = None, **kwds: Any
) -> Floats:
    """For each row, how much nearer it is to its own cluster than to the next, from -1 to 1.

    `metric` is a name, a function of two rows, a dict of names and weights, or "precomputed".
    `kwds` go to the metric, such as `p` for "minkowski". A row alone in its cluster scores 0.

    >>> silhouette_samples([[0], [2], [10]], ["a", "a", "b"]).tolist()
    [0.8, 0.75, 0.0]
    """
    if is_dask(X, labels):
        return _DaskRows(X, labels, metric, kwds).silhouettes()
    points = measured(X, metric, kwds)
    with thread_limit(n_jobs):
        return _silhouettes(points, as_clusters(labels, len(points)))


def silhouette_score(
    X: Any,
    labels: Labels,
    *,
    metric: Any = "euclidean",
    sample_size: int | None = None,
    random_state: Any = None,
    n_jobs: int | None = None,
    **kwds: Any,
) -> float:
    """The mean of `silhouette_samples`.

    With `sample_size`, that many random rows are scored against all rows, which estimates the
    same mean without bias, in time linear in the rows.

    >>> round(silhouette_score([[0], [1], [10], [11]], [0, 0, 1, 1]), 3)
    0.9
    """
    if sample_size is not None and not (
        isinstance(sample_size, int | np.integer) and sample_size > 0
    ):
        raise ValueError(f"sample_size must be a whole number above 0, not {sample_size!r}.")
    if is_dask(X, labels):
        rows = _DaskRows(X, labels, metric, kwds)
        sample = _draw(rows.blocks.n_rows, sample_size, random_state)
        return float((rows.silhouettes() if sample is None else rows.sampled(sample)).mean())
    points = measured(X, metric, kwds)
    clusters = as_clusters(labels, len(points))
    sample = _draw(len(points), sample_size, random_state)
    with thread_limit(n_jobs):
        return float(_silhouettes(points, clusters, sample).mean())


def _draw(n_rows: int, size: int | None, random_state: Any) -> Ints | None:
    if size is None or size >= n_rows:
        return None
    return np.random.default_rng(random_state).choice(n_rows, size, replace=False)


class _DaskRows:
    """Each block adds its share to the scored rows' sums of distances to every cluster."""

    def __init__(self, X: Any, labels: Labels, metric: Any, options: dict[str, Any]) -> None:
        if metric == "precomputed":
            raise ValueError("A precomputed matrix cannot be scored with Dask. Give the rows.")
        # Blocks must agree on the metric, so it cannot be learned from the rows.
        for name, option in (("mahalanobis", "VI"), ("seuclidean", "V")):
            in_sum = isinstance(metric, dict) and name in metric
            if in_sum or (metric == name and option not in options):
                raise ValueError(f"With Dask, give the metric {name!r} alone, with {option}.")
        blocks, count = labelled_blocks(X, labels)
        self.blocks = cast(DaskBlocks, blocks)
        self.sizes = blocks.reduce(lambda _, rows, own: np.bincount(own, minlength=count))
        points = measured(blocks.take(np.arange(2))[0], metric, options)
        self._sums = partial(_cluster_sums, points, self.sizes)

    def silhouettes(self) -> Any:
        sizes, summed = self.sizes, self.blocks.against_all(self._sums)
        scores = summed.derive(lambda _, rows, own, sums: (_from_sums(sums, own, sizes),))
        return scores.array(0, np.float64)

    def sampled(self, sample: Ints) -> Floats:
        scored, sums = self.blocks.take(np.sort(sample)), self._sums
        totals = self.blocks.reduce(lambda _, *block: sums(scored, block))
        return _from_sums(totals, scored[1], self.sizes)


def _cluster_sums(points: Any, sizes: Ints, scored: Any, others: Any) -> Floats:
    """Clusters by scored rows. Both sets are rows with their clusters."""
    (rows, clusters), (other_rows, other_clusters) = scored, others
    order = np.argsort(other_clusters, kind="stable")
    columns = _blocks(points.like(np.array(other_rows)), other_clusters, order, sizes)
    parts = []
    for block in _blocks(points.like(np.array(rows)), clusters, np.arange(len(rows)), sizes):
        parts.append(np.zeros((len(sizes), len(block.clusters))))
        for other in columns:
            parts[-1][other.run_clusters] += _visit(block, False, other)
    return np.hstack(parts)


def _from_sums(sums: Floats, clusters: Ints, sizes: Ints) -> Floats:
    means, own = sums / sizes[:, None], (clusters, np.arange(len(clusters)))
    means[own] = np.inf
    return _scores(sums[own], means.min(axis=0), sizes[clusters] - 1)


def _scores(own: Floats, nearest: Floats, companions: Ints) -> Floats:
    """From each row's sum of distances within its cluster, and its least mean to another."""
    own = own / np.maximum(companions, 1)
    larger, scores = np.maximum(own, nearest), np.zeros(len(own))
    return np.divide(nearest - own, larger, out=scores, where=(companions > 0) & (larger > 0))


def _silhouettes(points: PointSet, clusters: Ints, sample: Ints | None = None) -> Floats:
    """The scores of the sampled rows, or of all."""
    sizes = np.bincount(clusters)
    order = np.argsort(clusters, kind="stable")
    blocks = _blocks(points, clusters, order, sizes)
    scored = blocks if sample is None else _blocks(points, clusters, sample, sizes)
    # With a symmetric distance, one tile serves both of its blocks.
    mirrored = sample is None and isinstance(points, Coordinates)
    # Every row meets the blocks in order, so its sums never depend on the threads.
    for position, block in enumerate(scored):
        others = blocks[position:] if mirrored else blocks
        run_sums = map_tasks(partial(_visit, block, mirrored), others)
        for other, sums in zip(others, run_sums, strict=True):
            _absorb(sums, other.run_clusters, other.run_sizes, block.clusters, block.sums)

    _, own, nearest = np.concatenate([block.sums for block in scored], axis=1)
    companions = sizes[np.concatenate([block.clusters for block in scored])] - 1
    scores = _scores(own, nearest, companions)
    if sample is None:
        scores[order] = scores.copy()
    return scores


def _blocks(points: PointSet, clusters: Ints, rows: Ints, sizes: Ints) -> list[_Block]:
    blocks, ends = [], sizes.cumsum()
    for start in range(0, len(rows), _BLOCK_ROWS):
        members = rows[start : start + _BLOCK_ROWS]
        own = clusters[members]
        edges = np.concatenate([[0], np.flatnonzero(own[1:] != own[:-1]) + 1, [len(own)]])
        runs = own[edges[:-1]]
        run_sizes = np.where(start + edges[1:] == ends[runs], sizes[runs], 0)
        sums = np.zeros((3, len(own)))
        sums[2] = np.inf
        blocks.append(_Block(points.take(members), own, edges, runs, run_sizes, sums))
    return blocks


def _visit(block: _Block, mirrored: bool, other: _Block) -> Floats:
    """Sum the distances from `block` to each run of `other`; if mirrored, serve `other` too."""
    points, root = block.points, False
    # The usual metric ends in a square root, which is quicker taken while summing.
    if isinstance(points, Coordinates) and points.metric.ends_in_root:
        tile, root = points.totals(cast(Coordinates, other.points)), True
    else:
        tile = points.distances(other.points)
    forward = np.empty((len(other.run_clusters), len(tile)))
    backward = np.zeros((len(block.run_clusters), tile.shape[1]))
    _sum_runs(tile, root, block.edges, other.edges, forward, backward)
    if mirrored and other is not block:
        _absorb(backward, block.run_clusters, block.run_sizes, other.clusters, other.sums)
    return forward


@kernel
def _sum_runs(
    tile: Floats, root: bool, row_edges: Ints, column_edges: Ints, forward: Floats, backward: Floats
) -> None:
    for row_run in range(len(row_edges) - 1):
        for i in range(row_edges[row_run], row_edges[row_run + 1]):
            for run in range(len(column_edges) - 1):
                total = 0.0
                for j in range(np.uint64(column_edges[run]), np.uint64(column_edges[run + 1])):
                    distance = np.sqrt(tile[i, j]) if root else tile[i, j]
                    total += distance
                    backward[row_run, j] += distance
                forward[run, i] = total


@kernel
def _absorb(
    run_sums: Floats, run_clusters: Ints, run_sizes: Ints, clusters: Ints, sums: Floats
) -> None:
    for run in range(len(run_clusters)):
        cluster, size = run_clusters[run], run_sizes[run]
        for i in range(len(clusters)):
            sums[0, i] += run_sums[run, i]
        for i in range(len(clusters) if size else 0):
            if clusters[i] == cluster:
                sums[1, i] = sums[0, i]
            else:
                sums[2, i] = min(sums[2, i], sums[0, i] / size)
            sums[0, i] = 0.0
