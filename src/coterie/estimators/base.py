"""What all estimators share: checks on their input, and the attributes of a fitted one."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from coterie.algorithms.assignment import Assigner, Assignment
from coterie.arrays import Floats, Ints
from coterie.blocks import thread_limit

MOST_CLUSTERS = 10_000


class Clusterer(ClusterMixin, BaseEstimator):
    """A subclass's `fit` calls `_matrix`, works inside `thread_limit`, and ends in `_publish`."""

    n_jobs: int | None
    random_state: Any
    n_clusters: int | None

    def assign(self, X: ArrayLike) -> Assignment:
        """The cluster of each row, the confidence in it (0 to 1), and the second-best cluster."""
        check_is_fitted(self, "assigner_")
        matrix = self._matrix(X, reset=False)
        with thread_limit(self.n_jobs):
            return self.assigner_.assign(matrix)

    def predict(self, X: ArrayLike) -> Ints:
        """The cluster of each row."""
        return self.assign(X).labels

    def _matrix(self, X: ArrayLike, reset: bool = True) -> Floats:
        """X as a finite, writable float64 matrix in C order (kernels compile once for that)."""
        matrix = validate_data(
            self, X, reset=reset, dtype=np.float64, order="C", ensure_all_finite=False
        )
        check_finite(matrix, getattr(self, "feature_names_in_", None))
        return np.require(matrix, requirements=["W", "E"])

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))

    def _check_n_clusters(self, n_rows: int, n_distinct: int) -> int | None:
        if self.n_clusters is None:
            return None
        check_number("n_clusters", self.n_clusters, 1, MOST_CLUSTERS, whole=True)
        if self.n_clusters > n_distinct:
            raise ValueError(
                f"n_clusters={self.n_clusters} is more than the number of distinct rows, "
                f"{n_distinct} (n_samples={n_rows})."
            )
        return int(self.n_clusters)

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


def check_finite(X: Floats, names: Any = None) -> None:
    with np.errstate(all="ignore"):
        if np.isfinite(X.sum()) or np.isfinite(X).all():
            return
    row, column = np.unravel_index(np.isfinite(X).argmin(), X.shape)
    value = "NaN" if np.isnan(X[row, column]) else "infinity"
    name = "" if names is None else f" ({names[column]!r})"
    raise ValueError(
        f"The input contains {value} at row {row}, column {column}{name}, counting from 0. "
        "Fill or drop such cells, or use coterie.fit_table, which fills gaps."
    )


def check_number(
    name: str,
    value: Any,
    least: float,
    most: float = np.inf,
    *,
    whole: bool = False,
    above: bool = False,
) -> None:
    """Refuse all but a finite number from `least` (or just `above` it) to `most`."""
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if (
        is_number
        and np.isfinite(value)
        and least <= value <= most
        and not (above and value == least)
    ):
        return
    kind = "a whole number" if whole else "a number"
    bounds = f"above {least}" if above else f"of at least {least}"
    bounds += f" and at most {most}" if most < np.inf else ""
    raise ValueError(f"{name} must be {kind} {bounds}, not {value!r}.")


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if not isinstance(value, str | bool | None) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
