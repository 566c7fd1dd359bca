"""What all estimators share: checks on their input, and the attributes of a fitted one."""

from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

import coterie
from coterie.cluster.assignment import Assignment
from coterie.cluster.distributed import fit_distributed, lazy_assignment
from coterie.cluster.inputs import Dataset, Params, Supervision
from coterie.cluster.registry import METHODS
from coterie.cluster.result import ClusterResult
from coterie.core.arrays import Floats, Ints
from coterie.core.finite import check_finite, check_range
from coterie.core.parameters import check_weights, checked_weights
from coterie.core.wording import InputError
from coterie.estimators.sparse import sparse_rows
from coterie.parallel import thread_limit
from coterie.parallel.distributed import DaskBlocks, as_dask_array, is_dask
from coterie.preprocess.components import SPARSE_AXES, Components

_WIDE = 64
_FILL_GAPS = "Fill or drop such cells, or use coterie.fit_table, which fills gaps."


class Clusterer(ClusterMixin, BaseEstimator):
    """Checks the input, runs a method of the registry, and copies its result to attributes."""

    _method: ClassVar[str]
    _takes_float32: ClassVar[bool] = False
    n_jobs: int | None
    n_clusters: int | None
    n_features_in_: int

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of X. `y` is ignored. A row of weight w counts as w copies of it."""
        return self._fit(X, sample_weight=sample_weight)

    def assign(self, X: ArrayLike) -> Assignment:
        """The cluster of each row, the confidence in it (0 to 1), and the second-best cluster."""
        check_is_fitted(self, "assigner_")
        if is_dask(X):
            if hasattr(self, "components_"):
                raise InputError("A model of sparse or very wide rows cannot place a Dask table.")
            return lazy_assignment(self._blocks(X, reset=False), self.assigner_)
        matrix = self._matrix(X, reset=False)
        with thread_limit(self.n_jobs):
            return self.assigner_.assign(matrix)

    def predict(self, X: ArrayLike) -> Ints:
        """The cluster of each row."""
        return self.assign(X).labels

    def _fit(
        self, X: Any, supervision: Supervision | None = None, sample_weight: Any = None
    ) -> Self:
        method, params = METHODS[self._method], self._params()
        supervision = supervision or Supervision()
        if is_dask(X):
            self._publish_optional(components_=None)
            has_column = np.ndim(sample_weight) > 0
            table = self._blocks(X, reset=True, weights=sample_weight if has_column else None)
            weight = 1 if has_column or sample_weight is None else sample_weight
            result = fit_distributed(method, table, params, supervision, weight).on_table()
        else:
            matrix = self._matrix(X)
            weights = None if sample_weight is None else checked_weights(sample_weight, len(matrix))
            result = method.fit(Dataset(matrix, weights, supervision), self._params())
            if result.centers is not None:
                components = getattr(self, "components_", None)
                centers = components.restored(result.centers) if components else result.centers
                is_single = getattr(X, "dtype", None) == np.float32
                result = replace(
                    result, centers=centers.astype(np.float32) if is_single else centers
                )
        self._publish(result)
        self._warn(result)
        return self

    def _params(self) -> Params:
        return METHODS[self._method].params(**self.get_params(deep=False))

    def _matrix(self, X: ArrayLike, reset: bool = True) -> Floats:
        """X as a finite, writable matrix in C order (kernels compile once for that).

        Sparse rows, and more columns than the method takes, are reduced to their leading axes.
        """
        if reset:
            self._publish_optional(components_=None)
        if issparse(X):
            matrix = self._sparse_rows(X, reset)
        else:
            dtypes = [np.float64, np.float32] if self._takes_float32 else np.float64
            matrix = validate_data(
                self, X, reset=reset, dtype=dtypes, order="C", ensure_all_finite=False
            )
            matrix = _finite(matrix, getattr(self, "feature_names_in_", None))
            if reset and not self.__sklearn_tags__().input_tags.pairwise:
                check_range(matrix)
                if matrix.shape[1] > self._most_features():
                    self.components_ = Components.of(matrix)
        if components := getattr(self, "components_", None):
            return np.ascontiguousarray(components(matrix), np.float64)
        # Only wide rows save much memory as they are.
        return matrix if matrix.shape[1] >= _WIDE else matrix.astype(np.float64, copy=False)

    def _sparse_rows(self, X: Any, reset: bool) -> Any:
        matrix, metric = sparse_rows(self, X, reset), getattr(self, "metric", "euclidean")
        is_reduced = matrix.shape[1] > SPARSE_AXES if reset else hasattr(self, "components_")
        if not is_reduced and metric != "precomputed":  # no larger than its reduction would be
            return matrix.toarray().astype(np.float64, copy=False)
        if metric not in ("euclidean", "sqeuclidean", "cosine"):
            raise InputError(
                f"A sparse matrix is reduced to its leading axes, which keep Euclidean and cosine "
                f"distances but not metric={metric!r}. Give a dense one, or one of those metrics."
            )
        if reset:
            self.components_ = Components.of_sparse(matrix)
        return matrix

    def _most_features(self) -> float:
        return np.inf

    def _blocks(self, X: Any, reset: bool, weights: Any = None) -> DaskBlocks:
        """Dask's X as blocks of `_matrix`'s kind. Cells are checked when a block is used."""
        if self.__sklearn_tags__().input_tags.pairwise:
            raise ValueError("A precomputed matrix cannot be a Dask array. Give the rows instead.")
        array = as_dask_array(X)
        if array.ndim != 2:
            raise ValueError(f"X must have rows and columns, but has shape {array.shape}.")
        # A stand-in without rows lets scikit-learn check the names and the number of columns.
        header = X._meta if hasattr(X, "columns") else np.empty((0, array.shape[1]), array.dtype)
        validate_data(self, header, reset=reset, dtype=np.float64, ensure_min_samples=0)
        names = getattr(self, "feature_names_in_", None)
        extra = {} if weights is None else {"sample_weight": weights}
        return DaskBlocks.of({"X": array, **extra}).derive(partial(_checked_block, names))

    def _publish(self, result: ClusterResult) -> None:
        """Copy the result to attributes. A subclass adds those of its own method."""
        self.labels_, self.confidence_, self.runner_up_ = result.assignment
        self.n_clusters_, self.assigner_ = result.n_clusters, result.assigner
        self._publish_optional(
            cluster_centers_=result.centers,
            sample_indices_=result.sample_rows,
            outliers_=result.outliers,
        )

    def _publish_optional(self, **attributes: Any) -> None:
        """An attribute that this fit lacks must not stay from an earlier one."""
        for name, value in attributes.items():
            if value is None:
                self.__dict__.pop(name, None)
            else:
                setattr(self, name, value)

    def _warn(self, result: ClusterResult) -> None:
        """Issue the warnings that this result calls for."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = getattr(self, "metric", None) == "precomputed"
        tags.input_tags.sparse = not tags.input_tags.pairwise
        return tags


def fitted_estimator(method: str, params: Params, result: ClusterResult, n_features: int) -> Any:
    """The estimator that would have given this result."""
    estimator = getattr(coterie, METHODS[method].estimator)()
    estimator.set_params(**{k: v for k, v in vars(params).items() if k in estimator.get_params()})
    estimator.n_features_in_ = n_features
    estimator._publish(result)
    return estimator


def _checked_block(names: Any, span: slice, rows: Any, *weights: Any) -> tuple[Floats, ...]:
    rows = _finite(np.ascontiguousarray(rows, dtype=np.float64), names, span.start)
    return rows, *(_block_weights(values, span.start) for values in weights)


def _block_weights(values: Any, first_row: int) -> Floats:
    if values.ndim != 1:
        raise ValueError("sample_weight must be one number, or one for each row.")
    check_weights(weights := values.astype(np.float64), first_row)
    return weights


def _finite(matrix: Floats, names: Any, first_row: int = 0) -> Floats:
    check_finite(matrix, "The input", names=names, first_row=first_row, advice=_FILL_GAPS)
    return np.require(matrix, requirements=["W", "E"])
