"""One automatic fit. It needs no scikit-learn, which takes longer to import than most fits."""

from dataclasses import replace
from typing import Any

from coterie.cluster.assignment import cluster_means
from coterie.cluster.auto.answer import Solver, listed
from coterie.cluster.auto.stability import stability
from coterie.cluster.sampling.distinct import Distinct
from coterie.core.arrays import Floats
from coterie.core.parameters import check_features, check_n_clusters, generator
from coterie.hints import Hints


def solver_for(X: Floats, rows: Distinct, n_clusters: Any, random_state: Any) -> Solver:
    check_features("The automatic choice", X.shape[1])
    k = check_n_clusters(n_clusters, len(X), len(rows.first))
    return Solver(X, rows, k, generator(random_state))


class AutoFit:
    """The attributes that end in an underscore are `AutoCluster`'s."""

    def __init__(self, solver: Solver, hints: Hints) -> None:
        self.solver, self.hints, self.answer = solver, hints, solver.answer(hints)
        search, ranked = solver.search, self.answer.ranked
        self.labels_, self.confidence_, self.runner_up_ = self.answer.assignment
        self.assigner_ = self.answer.assigner
        self.cluster_centers_ = cluster_means(solver.X, self.labels_)
        self.n_clusters_ = len(self.cluster_centers_)
        self.stability_ = stability(search.data, self.answer.base, search.ranked)
        added = len(search.rare_clusters.radii)
        winner = replace(ranked[0], n_clusters=self.n_clusters_ - added)
        self.candidates_ = listed([winner, *ranked[1:]], added)
        self.n_rows_searched_ = len(search.sample)
