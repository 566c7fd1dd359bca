"""The automatic choice, from rows to a result."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from coterie.cluster.assignment import Assigner, cluster_means
from coterie.cluster.auto.answer import Listed, Solver, listed
from coterie.cluster.auto.choices.alternatives import alternatives, counterpart, nth_alternative
from coterie.cluster.auto.choices.sizes import Size, compare_sizes, size_range
from coterie.cluster.auto.choices.warm_start import continued
from coterie.cluster.auto.stability import stability
from coterie.cluster.inputs import Dataset, Params
from coterie.cluster.peaks.decision import densest_rows
from coterie.cluster.peaks.fit import PeaksDiagnostics, PeaksParams, peaks_result
from coterie.cluster.peaks.training_sample import TrainingSample
from coterie.cluster.result import ClusterResult, Diagnostics
from coterie.cluster.sampling.distinct import Distinct
from coterie.core.arrays import Floats
from coterie.core.lazy import Deferred
from coterie.core.parameters import check_choice, check_n_clusters, generator
from coterie.distances.scales import SCALES
from coterie.hints import Hints
from coterie.parallel import thread_limit


@dataclass(frozen=True, kw_only=True)
class AutoParams(Params):
    trust_hints: bool = True
    scale: str = "auto"
    alternative: int | None = None  # to give in place of the answer
    start: Assigner | None = None  # earlier groups, to stay near
    is_continuum: bool = False  # whether the rows are known to form one cloud


@dataclass(frozen=True)
class AutoDiagnostics(Diagnostics):
    candidates: list[Listed]  # the winner, then the best of each other size
    n_rows_searched: int
    winner: Deferred[ClusterResult]  # as its own method gives it, with that method's diagnostics
    is_continuum: bool = False  # the groups are slices of one cloud
    sizes: list[Size] = field(default_factory=list)  # if a range was given


def solver_for(
    X: Floats,
    rows: Distinct,
    n_clusters: Any,
    random_state: Any,
    scale: str = "auto",
    is_continuum: bool = False,
) -> Solver:
    check_choice("scale", scale, SCALES)
    k = check_n_clusters(n_clusters, len(X), len(rows.first))
    return Solver(X, rows, k, generator(random_state), scale, is_continuum)


def fit(data: Dataset, params: AutoParams) -> ClusterResult:
    hints = data.hints(params.trust_hints)

    def solver_of(k: int | None) -> Solver:
        known = params.is_continuum
        return solver_for(data.X, data.distinct, k, params.random_state, params.scale, known)

    def result_of(k: int | None) -> ClusterResult:
        solver = solver_of(k)
        if params.start is not None:
            pick = partial(continued, params.start)
            return auto_result(solver.led_by(pick(solver.search), pick), hints, params.n_jobs)
        offered = Deferred(
            lambda: [] if len(hints) else _alternatives(solver, hints, params.n_jobs)
        )
        return replace(auto_result(solver, hints, params.n_jobs), alternatives=offered)

    if sizes := size_range(params.n_clusters):
        check_n_clusters(sizes[-1], len(data.X), len(data.distinct.first))
        free = solver_of(None)
        found = auto_result(free, hints, params.n_jobs).diagnostics_as(AutoDiagnostics).candidates
        natural = found[0].n_clusters > 1 and not params.is_continuum
        preferred = [one.n_clusters for one in found if natural]
        result, table = compare_sizes(
            data.X, data.weights, sizes, result_of, free.search, preferred
        )
        run = replace(result.diagnostics_as(AutoDiagnostics), sizes=table)
        result = replace(result, diagnostics=run)
    else:
        result = result_of(params.n_clusters)
    return result if params.alternative is None else nth_alternative(result, params.alternative)


def _alternatives(solver: Solver, hints: Hints, n_jobs: int | None) -> list[ClusterResult]:
    with thread_limit(n_jobs):
        return [
            auto_result(
                solver.led_by(one, partial(counterpart, solver.assigner_of(one))), hints, n_jobs
            )
            for one in alternatives(solver.search)
        ]


def auto_result(solver: Solver, hints: Hints, n_jobs: int | None) -> ClusterResult:
    """The answer of a search that has been run, under these hints."""
    answer, search = solver.answer(hints), solver.search
    centers = cluster_means(solver.X, answer.assignment.labels, solver.distinct.weights_of_rows())
    result = ClusterResult(
        assignment=answer.assignment,
        assigner=answer.assigner,
        n_clusters=len(centers),
        centers=centers,
        outliers=answer.outliers,
        n_hints=len(hints),
        broken_hints=hints.broken(answer.assignment.labels),
    )
    searched, base = search.data, answer.base

    def measure_stability() -> float | None:
        if len(hints):  # a rerun without them would measure some other grouping
            return None
        with thread_limit(n_jobs):
            return stability(solver.X, solver.distinct, result.labels, solver.rerun)

    def winner_alone() -> ClusterResult:
        as_given = base.space is None and searched.lens is None and not len(hints)
        if (
            base.method != "peaks"
            or not as_given
            or len(search.sample) < len(solver.distinct.first)
        ):
            return result
        with thread_limit(n_jobs):
            training = TrainingSample(solver.X, solver.distinct, searched.density_graph)
            graph = searched.density_graph.graph
            peaks = densest_rows(graph, base.labels)
            return peaks_result(
                training, PeaksParams(), graph, base.labels, peaks, PeaksDiagnostics(None)
            )

    added = search.n_apart
    winner = replace(answer.ranked[0], n_clusters=len(centers) - added)
    diagnostics = AutoDiagnostics(
        listed([winner, *answer.ranked[1:]], added),
        len(search.sample),
        Deferred(winner_alone),
        search.is_continuum,
    )
    return replace(result, diagnostics=diagnostics, measure_stability=Deferred(measure_stability))
