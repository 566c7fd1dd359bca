"""Density peaks with a cutoff tuned by Bayesian optimisation."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from coterie.cluster.peaks.training_sample import TrainingSample
from coterie.cluster.peaks.tuning import tightness, tune
from coterie.core.arrays import Floats, Ints
from coterie.core.parameters import check_choice, check_number
from coterie.estimators.distributed import accepts_dask
from coterie.estimators.peaks import PeaksClusterer
from coterie.metrics import silhouette_score
from coterie.parallel import thread_limit

EXACT_ROWS = 10_000  # each trial takes time in proportion to the square of this


class BayesianDensityPeaks(PeaksClusterer):
    """Classic density peaks, with the cutoff that scores best (BO-DPC).

    Parameters
    ----------
    n_clusters : int, optional
        Exactly this many clusters. By default, as many as `DensityPeaks()` finds.
    density : {"gaussian", "cutoff"}
    objective : "leak", "silhouette" or callable
        "leak" seeks clusters that few nearest-neighbour links leave. "silhouette" is the paper's,
        and suits round clusters only. A callable takes (X, labels); higher is better.
    n_calls : int
        The number of cutoffs to try.
    halo, metric, p, summarize, random_state, n_jobs
        As in `DensityPeaks`, whose attributes this has too.

    Attributes
    ----------
    cutoff_ : the best cutoff
    history_ : dict of the "cutoff" and the "score" of each trial, in order

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, _ = make_moons(400, noise=0.05, random_state=0)
    >>> model = BayesianDensityPeaks().fit(X)
    >>> model.n_clusters_, len(model.history_["score"])
    (2, 20)
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        density: str = "gaussian",
        objective: str | Callable[[Floats, Ints], float] = "leak",
        n_calls: int = 20,
        halo: bool = False,
        metric: str = "euclidean",
        p: float = 2.0,
        summarize: bool | str = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.density = density
        self.objective = objective
        self.n_calls = n_calls
        self.halo = halo
        self.metric = metric
        self.p = p
        self.summarize = summarize
        self.random_state = random_state
        self.n_jobs = n_jobs

    @accepts_dask
    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Cluster the rows of X. `y` is ignored."""
        check_choice("density", self.density, ("gaussian", "cutoff"))
        check_number("n_calls", self.n_calls, 1, whole=True)
        if not callable(self.objective):
            check_choice("objective", self.objective, ("leak", "silhouette"))
        matrix = self._matrix(X)
        with thread_limit(self.n_jobs):
            training = self._training_sample(matrix, EXACT_ROWS)
            best, self.history_ = tune(
                training.density_graph,
                self._pair_distances(training.density_graph),
                self.n_clusters or training.density_graph.clusters().max() + 1,
                self.density == "gaussian",
                lambda labels: self._score(training, labels),
                self.n_calls,
            )
            self._publish_peaks(training, best.graph, best.labels, best.centers, best.cutoff)
        return self

    def _score(self, training: TrainingSample, labels: Ints) -> float:
        if self.objective == "leak":
            return tightness(training.density_graph, labels)
        X, rows, _, sample = training
        X, labels = (X, labels[rows.inverse]) if sample is None else (X[rows.first[sample]], labels)
        if callable(self.objective):
            score = float(self.objective(X, labels))
            if not np.isfinite(score):
                raise ValueError(f"The objective must return a finite number, not {score}.")
            return score
        if not 0 < labels.max() < len(X) - 1:
            return 0.0
        options: dict[str, Any] = {"p": self.p} if self.metric == "minkowski" else {}
        return silhouette_score(X, labels, metric=self.metric, **options)
