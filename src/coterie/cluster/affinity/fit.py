"""Affinity propagation (Frey and Dueck, Science 315, 2007), from rows to a result."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from coterie.cluster.affinity.medoids import nearest_exemplars
from coterie.cluster.affinity.problem import Problem
from coterie.cluster.affinity.search import Pricing, SearchOptions, cheapest_of_each, find_exemplars
from coterie.cluster.assignment import Assignment, NearestCenter, numbering
from coterie.cluster.inputs import Dataset, Params
from coterie.cluster.result import ClusterResult, Diagnostics
from coterie.core.arrays import Floats, Ints
from coterie.core.parameters import check_choice, check_n_clusters, check_number, per_row
from coterie.core.wording import InputError

_LARGEST_TOTAL = 1e290  # leaves room for messages, which add up many such totals


@dataclass(frozen=True, kw_only=True)
class AffinityParams(Params):
    preference: ArrayLike | None = "auto"
    metric: Any = "sqeuclidean"
    p: float = 2.0
    affinity: str = "euclidean"
    damping: float | None = None
    max_iter: int | None = None
    convergence_iter: int | None = None
    refine: str = "auto"
    summarize: bool | str = "auto"
    random_state: Any = None

    def __post_init__(self) -> None:
        check_choice("affinity", self.affinity, ("euclidean", "precomputed"))
        check_choice("refine", self.refine, ("auto", "swap", "medoid", "none"))
        check_choice("summarize", self.summarize, ("auto", True, False))
        if self.affinity == "precomputed" and self.metric != "sqeuclidean":
            raise InputError(
                f"affinity='precomputed' says that X holds similarities, so metric={self.metric!r} "
                "cannot apply. For a matrix of distances, set metric='precomputed' alone."
            )
        if self.damping is not None:
            check_number("damping", self.damping, 0.5)
            if self.damping >= 1:
                raise InputError(f"damping must be below 1, not {self.damping!r}.")
        for name in ("max_iter", "convergence_iter"):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), 1, whole=True)

    @property
    def is_pairwise(self) -> bool:
        return "precomputed" in (self.metric, self.affinity)

    def listing_rows(self) -> list[str]:
        return ["preference"] if np.ndim(self.preference) else []  # type: ignore[arg-type]

    def checks_outliers(self) -> bool:
        is_default_form = isinstance(self.preference, str) or self.n_clusters is not None
        return is_default_form and isinstance(self.metric, str) and not self.is_pairwise

    def rng(self) -> np.random.Generator:
        """Only a subsample of a Dask table is random, and it must repeat without a seed too."""
        return np.random.default_rng(0) if self.random_state is None else super().rng()


@dataclass(frozen=True)
class AffinityDiagnostics(Diagnostics):
    preference: float | Floats | None
    n_iter: int
    converged: bool


def fit(data: Dataset, params: AffinityParams) -> ClusterResult:
    """Rows of weight 0 take no part, and are placed afterwards."""
    X, n_rows = data.X, len(data.X)
    if params.is_pairwise and X.shape[0] != X.shape[1]:
        raise InputError(f"A precomputed matrix must be square, not of shape {X.shape}.")
    weights = np.ones(n_rows) if data.weights is None else data.weights
    kept, matrix = np.flatnonzero(weights), X
    if len(kept) < n_rows:
        matrix = X[np.ix_(kept, kept)] if params.is_pairwise else X[kept]
    given = _checked_preference(params, matrix, n_rows)
    preference = given if isinstance(given, str) else np.broadcast_to(given, n_rows)[kept]
    if params.affinity == "precomputed":
        problem = Problem.of_similarities(matrix, weights[kept], not isinstance(given, str))
    else:
        problem = Problem.of_rows(matrix, weights[kept], params.metric, params.p)
    settings = SearchOptions(
        check_n_clusters(params.n_clusters, n_rows, len(problem.points)),
        None if params.damping is None else float(params.damping),
        params.max_iter,
        params.convergence_iter,
        None if params.refine == "auto" else params.refine,
        None if params.summarize == "auto" else bool(params.summarize),
    )
    solved = _solve(problem, weights[kept], preference, settings)
    rows = kept[solved.exemplar_rows]
    assigner, assignment = problem.assigner(solved.exemplars, rows), solved.assignment
    if len(kept) < n_rows:
        ignored = np.flatnonzero(weights == 0)
        joined = Assignment.join([assignment, assigner.assign(X[ignored])])
        assignment = joined.take(np.argsort(np.concatenate([kept, ignored])))
    used = solved.preference if isinstance(given, str) else given[()]
    return ClusterResult(
        assignment=assignment,
        assigner=assigner,
        n_clusters=len(rows),
        centers=None if params.is_pairwise else X[rows],
        center_rows=rows,
        diagnostics=AffinityDiagnostics(used, solved.n_iter, solved.converged),
    )


def _checked_preference(
    params: AffinityParams, X: Floats, n_rows: int
) -> Floats | Literal["auto", "median"]:
    given: Floats | Literal["auto", "median"] = "median"
    if isinstance(params.preference, str):
        check_choice("preference", params.preference, ("auto", None))
        given = "auto"
    elif params.preference is not None:
        given = per_row("preference", params.preference, n_rows)
    elif params.affinity == "precomputed":
        given = np.asarray(np.median(X))
    return given if params.n_clusters is None else "auto"


@dataclass(frozen=True)
class _Solution:
    assignment: Assignment  # of the input rows
    exemplars: Ints  # each cluster's exemplar among the distinct rows
    exemplar_rows: Ints  # and among the input rows
    preference: float | None  # the one that was chosen, unless it was given
    n_iter: int
    converged: bool


def _solve(
    problem: Problem,
    weights: Floats,
    preference: Floats | Literal["auto", "median"],
    settings: SearchOptions,
) -> _Solution:
    """`weights`, and `preference` if it is an array, have an entry for each input row."""
    points, (input_rows, totals, inverse) = problem.points, problem.distinct
    pricing: Pricing
    with np.errstate(over="ignore", invalid="ignore"):
        largest = points.distances(points.take(slice(1))).max() * totals.sum()
        if isinstance(preference, str):
            pricing = preference
        else:
            prices = problem.prices(preference, weights)
            largest = max(largest, np.abs(prices).max())
    if not largest < _LARGEST_TOTAL:
        raise InputError("The distances or the preference are too large to add up. Rescale them.")
    if not isinstance(preference, str):
        cheapest = cheapest_of_each(inverse, prices)
        input_rows = np.where(prices[cheapest] < prices[input_rows], cheapest, input_rows)
        pricing = prices[input_rows]

    found = find_exemplars(points, totals, pricing, settings)
    exemplars, assignment = _numbered(problem, found.exemplars)
    return _Solution(
        assignment.take(inverse),
        exemplars,
        input_rows[exemplars],
        None if found.price is None else problem.preference(found.price),
        found.n_iter,
        found.converged,
    )


def _numbered(problem: Problem, exemplars: Ints) -> tuple[Ints, Assignment]:
    """The exemplars by falling weight of their clusters, and each distinct row's assignment."""
    points, weights, own = problem.points, problem.distinct.weights, np.arange(len(exemplars))
    numbers = numbering(nearest_exemplars(points, exemplars)[0], weights)
    # A row halfway between two exemplars joins the lower number, which may change the numbers.
    # Such rows only ever move to a heavier cluster, so this ends.
    while True:
        exemplars = exemplars[np.argsort(numbers)]
        assignment = NearestCenter(points.take(exemplars)).assign_points(points)
        labels, _, runner_up = assignment
        # An exemplar leads its own cluster, even if another lies at distance 0 from it.
        displaced = exemplars[labels[exemplars] != own]
        runner_up[displaced] = labels[displaced]
        labels[exemplars] = own
        numbers = numbering(labels, weights)
        if np.array_equal(numbers, own):
            return exemplars, assignment
