"""The automatic choice, from rows to a result."""

from dataclasses import dataclass, replace
from typing import Any

from coterie.cluster.assignment import cluster_means
from coterie.cluster.auto.answer import Listed, Solver, listed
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


@dataclass(frozen=True)
class AutoDiagnostics(Diagnostics):
    candidates: list[Listed]  # the winner, then the best of each other size
    n_rows_searched: int
    winner: Deferred[ClusterResult]  # as its own method gives it, with that method's diagnostics


def solver_for(
    X: Floats, rows: Distinct, n_clusters: Any, random_state: Any, scale: str = "auto"
) -> Solver:
    check_choice("scale", scale, SCALES)
    k = check_n_clusters(n_clusters, len(X), len(rows.first))
    return Solver(X, rows, k, generator(random_state), scale)


def fit(data: Dataset, params: AutoParams) -> ClusterResult:
    hints = data.hints(params.trust_hints)
    solver = solver_for(data.X, data.distinct, params.n_clusters, params.random_state, params.scale)
    return auto_result(solver, hints, params.n_jobs)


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
        listed([winner, *answer.ranked[1:]], added), len(search.sample), Deferred(winner_alone)
    )
    return replace(result, diagnostics=diagnostics, measure_stability=Deferred(measure_stability))
