"""What all estimators share: checks on their input, and the attributes of a fitted one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from coterie.cluster.assignment import Assigner, Assignment
from coterie.cluster.sampling.subsample import Subsample
from coterie.core.arrays import Floats, Ints
from coterie.core.finite import check_finite, check_range
from coterie.core.parameters import check_n_clusters, generator
from coterie.parallel import thread_limit
from coterie.parallel.distributed import DaskBlocks, as_dask_array, is_dask

_FILL_GAPS = "Fill or drop such cells, or use coterie.fit_table, which fills gaps."


class Clusterer(ClusterMixin, BaseEstimator):
    """A subclass's `fit` calls `_matrix`, works inside `thread_limit`, and ends in `_publish`."""

    n_jobs: int | None
    random_state: Any
    n_clusters: int | None

    def assign(self, X: ArrayLike) -> Assignment:
        """The cluster of each row, the confidence in it (0 to 1), and the second-best cluster."""
        check_is_fitted(self, "assigner_")
        if is_dask(X):
            assigner, table = self.assigner_, self._blocks(X, reset=False)
            return lazy_assignment(table.derive(lambda _, rows: assigner.assign(rows)))
        matrix = self._matrix(X, reset=False)
        with thread_limit(self.n_jobs):
            return self.assigner_.assign(matrix)

    def predict(self, X: ArrayLike) -> Ints:
        """The cluster of each row."""
        return self.assign(X).labels

    def _matrix(self, X: ArrayLike | Subsample, reset: bool = True) -> Floats:
        """X as a finite, writable float64 matrix in C order (kernels compile once for that)."""
        X = X.matrix if isinstance(X, Subsample) else X
        matrix = validate_data(
            self, X, reset=reset, dtype=np.float64, order="C", ensure_all_finite=False
        )
        matrix = _finite(matrix, getattr(self, "feature_names_in_", None))
        if reset and not self.__sklearn_tags__().input_tags.pairwise:
            check_range(matrix)
        return matrix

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

        def check(span: slice, rows: Any, *own: Any) -> tuple[Floats, ...]:
            rows = _finite(np.ascontiguousarray(rows, dtype=np.float64), names, span.start)
            return rows, *(_block_weights(values, span.start) for values in own)

        extra = {} if weights is None else {"sample_weight": weights}
        return DaskBlocks.of({"X": array, **extra}).derive(check)

    def _generator(self) -> np.random.Generator:
        return generator(self.random_state)

    def _check_n_clusters(self, n_rows: int, n_distinct: int) -> int | None:
        return check_n_clusters(self.n_clusters, n_rows, n_distinct)

    def _publish(self, assignment: Assignment, assigner: Assigner, centers: Floats | None) -> None:
        """Expose a fit. `assignment` covers the input rows; `centers` is None without features."""
        self.labels_, self.confidence_, self.runner_up_ = assignment
        self.n_clusters_ = int(self.labels_.max()) + 1 if centers is None else len(centers)
        self.assigner_ = assigner
        if centers is None:
            self.__dict__.pop("cluster_centers_", None)
        else:
            self.cluster_centers_ = centers

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = getattr(self, "metric", None) == "precomputed"
        return tags


def lazy_assignment(placed: DaskBlocks) -> Assignment:
    """Blocks that each hold an assignment, as one assignment of Dask arrays."""
    types = np.int64, np.float64, np.int64
    return Assignment(*(placed.array(index, dtype) for index, dtype in enumerate(types)))


def check_weights(weights: Floats, first_row: int = 0) -> None:
    wrong = ~(np.isfinite(weights) & (weights >= 0))
    if wrong.any():
        row = wrong.argmax()
        raise ValueError(
            f"sample_weight must be at least 0, but is {weights[row]} for row {first_row + row}."
        )


def _block_weights(values: Any, first_row: int) -> Floats:
    if values.ndim != 1:
        raise ValueError("sample_weight must be one number, or one for each row.")
    check_weights(weights := values.astype(np.float64), first_row)
    return weights


def _finite(matrix: Floats, names: Any, first_row: int = 0) -> Floats:
    check_finite(matrix, "The input", names=names, first_row=first_row, advice=_FILL_GAPS)
    return np.require(matrix, requirements=["W", "E"])
