"""The estimator that chooses the method."""

from typing import Any, Self

from numpy.typing import ArrayLike

from coterie.cluster.assignment import Assigner
from coterie.cluster.auto.answer import Answer, Solver
from coterie.cluster.auto.fit import AutoFit, solver_for
from coterie.cluster.peaks.decision import densest_rows
from coterie.cluster.peaks.training_sample import TrainingSample
from coterie.cluster.sampling.distinct import Distinct
from coterie.core.arrays import Floats
from coterie.estimators.base import Clusterer
from coterie.estimators.hinted import HintedClusterer
from coterie.estimators.peaks import DensityPeaks
from coterie.hints import Hints
from coterie.parallel import thread_limit


class AutoCluster(HintedClusterer):
    """Builds groupings by several methods and at every size, and keeps the best supported.

    Parameters
    ----------
    n_clusters : int, optional
        Exactly this many clusters. By default the number is found, and is 1 for plain noise.
    trust_hints : bool
        With False, a hint that the rows speak strongly against is given up.
    random_state : int
    n_jobs : int, optional
        The most threads to use. By default, one for each core.

    Attributes
    ----------
    labels_, confidence_, runner_up_ : arrays with a value for each row
    n_clusters_, cluster_centers_ : the number of clusters, and their means
    candidates_ : list
        The winner, then the best grouping of each other size. Each has `method`, `description`,
        `n_clusters` and `evidence`, its log odds against the winner.
    stability_ : float from 0 to 1
        How much of the grouping comes back when it is refitted on part of the rows.
    best_estimator_ : the winner, fitted
    broken_hints_ : list of (row, row, together)
    n_rows_searched_ : int
        The distinct rows on which the choice was made. With more, it is a sample of them.

    Examples
    --------
    >>> from sklearn.datasets import load_wine, make_moons
    >>> AutoCluster().fit(make_moons(400, noise=0.05, random_state=0)[0]).n_clusters_
    2
    >>> AutoCluster().fit(load_wine().data).n_clusters_
    3
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        trust_hints: bool = True,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.trust_hints = trust_hints
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, given: Any, X: Floats, rows: Distinct, hints: Hints) -> Self:
        return self.adopt(AutoFit(solver_for(X, rows, self.n_clusters, self.random_state), hints))

    def adopt(self, fit: AutoFit) -> Self:
        """Become the fitted estimator for a fit that was run without one."""
        self.__dict__.update(
            {name: value for name, value in vars(fit).items() if name.endswith("_")}
        )
        self.n_features_in_, self.broken_hints_ = fit.solver.X.shape[1], []
        self.best_estimator_ = self._best_estimator(fit.solver, fit.answer, len(fit.hints) > 0)
        return self

    def _best_estimator(self, solver: Solver, answer: Answer, hinted: bool) -> Clusterer:
        search, best = solver.search, answer.base
        if best.method != "peaks" or hinted or len(search.sample) < len(solver.distinct.first):
            chosen = ChosenModel(answer.assigner, n_jobs=self.n_jobs)
            chosen._publish(answer.assignment, answer.assigner, self.cluster_centers_)
            return self._lend_columns(chosen)
        peaks, density_graph = (
            DensityPeaks(self.n_clusters, n_jobs=self.n_jobs),
            search.data.density_graph,
        )
        centers = densest_rows(density_graph.graph, best.labels)
        peaks._publish_peaks(
            TrainingSample(solver.X, solver.distinct, density_graph),
            density_graph.graph,
            best.labels,
            centers,
            None,
        )
        return self._lend_columns(peaks)

    def _lend_columns(self, other: Clusterer) -> Clusterer:
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self, name):
                setattr(other, name, getattr(self, name))
        return other


class ChosenModel(Clusterer):
    """A winner that has no estimator of its own, such as a mixture. `fit` only labels rows."""

    def __init__(self, assigner: Assigner, n_jobs: int | None = None) -> None:
        self.assigner = assigner
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        with thread_limit(self.n_jobs):
            self._publish(self.assigner.assign(self._matrix(X)), self.assigner, None)
        return self
