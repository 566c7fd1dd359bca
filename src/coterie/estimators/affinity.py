"""The scikit-learn face of affinity propagation."""

import warnings
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from coterie.cluster.affinity.fit import Clustering, cluster
from coterie.cluster.affinity.problem import Problem
from coterie.cluster.affinity.search import Settings
from coterie.cluster.assignment import Assignment
from coterie.core.arrays import Floats, Ints
from coterie.core.parameters import check_choice, check_number
from coterie.estimators.base import Clusterer, check_weights
from coterie.estimators.distributed import accepts_dask
from coterie.parallel import thread_limit


class AffinityPropagation(Clusterer):
    """Clusters around exemplars, which are real rows, under any distance.

    Parameters
    ----------
    n_clusters : int, optional
        Gives exactly this many clusters, whatever the preference.
    preference : "auto", None, float or array of one value a row
        A row's similarity to itself, where similarity is negated distance. Higher values give
        more clusters. "auto" finds the number of clusters; None is the median similarity.
    metric : str, dict or callable
        A name, a weighted sum such as ``{"euclidean": 1, "sqeuclidean": 1}``, a function of two
        rows, or "precomputed" if X holds distances.
    p : float
        The exponent of the metric "minkowski".
    affinity : "euclidean" or "precomputed"
        "precomputed" means that X holds similarities, which may be asymmetric.
    damping : float from 0.5 to below 1, optional
        By default 0.9, and then 0.97 if that run does not converge and `max_iter` is not set.
    max_iter, convergence_iter : int, optional
        The most iterations, and how many the exemplars must stay the same for. By default
        40 / (1 - damping) and 3 / (1 - damping), but at least 200 and 15.
    refine : "auto", "swap", "medoid" or "none"
        What follows the messages: a local search, scikit-learn's one step to the medoids, or
        nothing. "auto" is "medoid" if you set the preference and any of the three parameters
        above and the run converges, which gives scikit-learn's partition; otherwise "swap".
    summarize : "auto" or bool
        "auto" runs on a weighted summary above 4,000 distinct rows. False is exact at any size.
    verbose : bool
        Print how the run ended.
    copy, random_state
        Accepted as in scikit-learn, without effect: X is never changed, and nothing is random.
    n_jobs : int, optional
        The most threads to use. The result does not depend on it.

    Attributes
    ----------
    labels_, confidence_, runner_up_, n_clusters_, assigner_
        As in every estimator.
    cluster_centers_indices_, cluster_centers_
        Each cluster's exemplar: its position in X and, unless X is a precomputed matrix, its row.
    preference_
        The preference that was used.
    converged_, n_iter_
        Whether the last run of messages settled, and after how many iterations it stopped.

    Examples
    --------
    >>> X = [[0], [1], [2], [20], [21]]
    >>> model = AffinityPropagation(metric="chebyshev").fit(X)
    >>> model.labels_.tolist(), model.cluster_centers_[0].tolist()
    ([0, 0, 0, 1, 1], [1.0])
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        preference: ArrayLike | None = "auto",
        metric: Any = "sqeuclidean",
        p: float = 2.0,
        affinity: str = "euclidean",
        damping: float | None = None,
        max_iter: int | None = None,
        convergence_iter: int | None = None,
        refine: str = "auto",
        summarize: bool | str = "auto",
        verbose: bool = False,
        copy: bool = True,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.preference = preference
        self.metric = metric
        self.p = p
        self.affinity = affinity
        self.damping = damping
        self.max_iter = max_iter
        self.convergence_iter = convergence_iter
        self.refine = refine
        self.summarize = summarize
        self.verbose = verbose
        self.copy = copy
        self.random_state = random_state
        self.n_jobs = n_jobs

    @accepts_dask
    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the exemplars. A row of weight w counts as w copies of it."""
        self._check_parameters()
        matrix = self._matrix(X)
        if self._is_pairwise and matrix.shape[0] != matrix.shape[1]:
            raise ValueError(f"A precomputed matrix must be square, not of shape {matrix.shape}.")
        weights = _checked_weights(sample_weight, len(matrix))
        kept = np.flatnonzero(weights)
        with thread_limit(self.n_jobs):
            problem, result = self._cluster(matrix, weights, kept)
            rows = kept[result.exemplar_rows]
            assigner, assignment = problem.assigner(result.exemplars, rows), result.assignment
            if len(kept) < len(matrix):
                ignored = np.flatnonzero(weights == 0)
                joined = Assignment.join([assignment, assigner.assign(matrix[ignored])])
                assignment = joined.take(np.argsort(np.concatenate([kept, ignored])))
        self._publish(assignment, assigner, None if self._is_pairwise else matrix[rows])
        self.cluster_centers_indices_ = rows
        self.n_iter_, self.converged_ = result.n_iter, result.converged
        self._report_ending()
        return self

    def _cluster(self, matrix: Floats, weights: Floats, kept: Ints) -> tuple[Problem, Clustering]:
        n_rows = len(matrix)
        if len(kept) < n_rows:
            matrix = matrix[np.ix_(kept, kept)] if self._is_pairwise else matrix[kept]
        given = self._checked_preference(matrix, n_rows)
        preference = given if isinstance(given, str) else np.broadcast_to(given, n_rows)[kept]
        if self.affinity == "precomputed":
            problem = Problem.of_similarities(matrix, weights[kept], not isinstance(given, str))
        else:
            problem = Problem.of_rows(matrix, weights[kept], self.metric, self.p)
        settings = Settings(
            self._check_n_clusters(n_rows, len(problem.points)),
            None if self.damping is None else float(self.damping),
            self.max_iter,
            self.convergence_iter,
            None if self.refine == "auto" else self.refine,
            None if self.summarize == "auto" else bool(self.summarize),
        )
        result = cluster(problem, weights[kept], preference, settings)
        self.preference_ = result.preference if isinstance(given, str) else given[()]
        return problem, result

    @property
    def _is_pairwise(self) -> bool:
        return "precomputed" in (self.metric, self.affinity)

    def _check_parameters(self) -> None:
        check_choice("affinity", self.affinity, ("euclidean", "precomputed"))
        check_choice("refine", self.refine, ("auto", "swap", "medoid", "none"))
        check_choice("summarize", self.summarize, ("auto", True, False))
        if self.affinity == "precomputed" and self.metric != "sqeuclidean":
            raise ValueError(
                f"affinity='precomputed' says that X holds similarities, so metric={self.metric!r} "
                "cannot apply. For a matrix of distances, set metric='precomputed' alone."
            )
        if self.damping is not None:
            check_number("damping", self.damping, 0.5)
            if self.damping >= 1:
                raise ValueError(f"damping must be below 1, not {self.damping!r}.")
        for name in ("max_iter", "convergence_iter"):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), 1, whole=True)

    def _checked_preference(self, X: Floats, n_rows: int) -> Floats | Literal["auto", "median"]:
        given: Floats | Literal["auto", "median"] = "median"
        if isinstance(self.preference, str):
            check_choice("preference", self.preference, ("auto", None))
            given = "auto"
        elif self.preference is not None:
            given = _per_row("preference", self.preference, n_rows)
        elif self.affinity == "precomputed":
            given = np.asarray(np.median(X))
        return given if self.n_clusters is None else "auto"

    def _report_ending(self) -> None:
        ending = "converged after" if self.converged_ else "did not converge in"
        message = f"Affinity propagation {ending} {self.n_iter_} iterations."
        if self.verbose:
            print(message)
        if not self.converged_:
            if self.refine in ("auto", "swap"):
                message += " The clusters come from a local search on the same objective."
            else:
                message += " The clusters may be poor: raise damping or max_iter."
            warnings.warn(message, ConvergenceWarning, stacklevel=4)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._is_pairwise
        tags.input_tags.positive_only = self.metric == "precomputed"
        return tags


def _per_row(name: str, values: ArrayLike, n_rows: int) -> Floats:
    """One finite number, or one for each row."""
    try:
        numbers = np.array(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers: {error}") from error
    if numbers.shape not in ((), (n_rows,)):
        raise ValueError(
            f"{name} must be one number, or one for each of the {n_rows:,} rows, but has shape "
            f"{numbers.shape}."
        )
    if not np.isfinite(numbers).all():
        row = np.isfinite(numbers).argmin()
        raise ValueError(f"{name} must be finite, but is {numbers.flat[row]} for row {row}.")
    return numbers


def _checked_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats:
    weights = np.full(
        n_rows, _per_row("sample_weight", 1 if sample_weight is None else sample_weight, n_rows)
    )
    check_weights(weights)
    if not weights.any():
        raise ValueError("sample_weight is zero for every row, so there is nothing to cluster.")
    return weights
