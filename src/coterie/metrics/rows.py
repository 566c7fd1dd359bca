"""Check the matrix and the labels that an internal score is given."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.finite import check_finite
from coterie.distances import METRICS, Coordinates, Metric, as_points
from coterie.distances.composite import Called, PointSet, WeightedSum
from coterie.metrics.distributed import all_names, numbered
from coterie.metrics.labels import Labels, encode, sorted_groups
from coterie.parallel.distributed import Blocks, DaskBlocks, OneBlock, is_dask

# In the scores, "haversine" is scikit-learn's, which takes radians.
_OWN_METRICS = {*METRICS, "l1", "l2", "cityblock"} - {"haversine"}
_MOST_CELLS_TO_DENSIFY = 1 << 24


def as_matrix(X: Any, role: str = "X", keep_single: bool = False, first_row: int = 0) -> Floats:
    """A finite matrix of float64, or of float32 if it is that already and `keep_single` is set."""
    try:
        matrix = np.asarray(X)
        if matrix.dtype.kind == "c":
            raise TypeError("it holds complex ones.")
        if not (keep_single and matrix.dtype == np.float32):
            matrix = matrix.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{role} must be a dense matrix of real numbers: {error}") from error
    if matrix.ndim != 2 or matrix.size == 0:
        raise ValueError(f"{role} must have rows and columns, but has shape {matrix.shape}.")
    check_finite(matrix, role, first_row=first_row)
    return matrix


def as_clusters(labels: Labels, n_rows: int) -> Ints:
    """Labels as numbers from 0. A score needs two clusters, and two rows that share one."""
    groups = sorted_groups(encode(labels))
    if len(groups.of_row) != n_rows:
        raise ValueError(f"X has {n_rows:,} rows, but there are {len(groups.of_row):,} labels.")
    _check_count(len(groups.names), n_rows)
    return groups.of_row


def labelled_blocks(X: Any, labels: Labels) -> tuple[Blocks, int]:
    """Blocks of `as_matrix` and `as_clusters`, and the number of clusters."""
    if not is_dask(X, labels):
        matrix = as_matrix(X)
        clusters = as_clusters(labels, len(matrix))
        return OneBlock(matrix, clusters), int(clusters.max()) + 1
    blocks = DaskBlocks.of({"X": X, "labels": labels})
    names = all_names(blocks, 1)
    _check_count(len(names), blocks.n_rows)

    def check(span: slice, rows: Any, own: Any) -> tuple[Floats, Ints]:
        return as_matrix(rows, first_row=span.start), numbered(own, names)

    return blocks.derive(check), len(names)


def _check_count(n_clusters: int, n_rows: int) -> None:
    if not 1 < n_clusters < n_rows:
        raise ValueError(
            f"Number of labels is {n_clusters:,}, but this score needs at least 2, and "
            f"fewer than the {n_rows:,} rows."
        )


def measured(X: Any, metric: Any, options: dict[str, Any]) -> PointSet:
    """X as points under one of our metrics, a sum of them, or anything scikit-learn accepts."""
    is_sparse = hasattr(X, "tocsr")
    if is_sparse and (metric == "precomputed" or np.prod(X.shape) <= _MOST_CELLS_TO_DENSIFY):
        X, is_sparse = X.toarray(), False
    X = X.tocsr() if is_sparse else as_matrix(X, keep_single=metric == "precomputed")
    if metric == "precomputed":
        return as_points(X, metric)
    if isinstance(metric, dict):
        return WeightedSum.fit(as_matrix(X), metric, options.get("p", 2.0))
    if metric in _OWN_METRICS and options.keys() <= {"p", "VI"} and not is_sparse:
        fitted = Metric.fit(X, metric, options.get("p", 2.0), None, options.get("VI"))
        return Coordinates(replace(fitted, unit=1.0), fitted.embed(X))  # scores ignore the unit

    from sklearn.metrics import pairwise_distances

    if metric == "seuclidean":  # or else each tile would use the variances of its own rows
        options = {"V": X.var(axis=0, ddof=1)} | options
    return Called(partial(pairwise_distances, metric=metric, **options), X)
