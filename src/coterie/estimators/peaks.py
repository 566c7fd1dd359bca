"""Density peaks, and the form with a tuned cutoff."""

from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from coterie.cluster.peaks.fit import PeaksDiagnostics
from coterie.cluster.result import ClusterResult
from coterie.core.arrays import Floats, Ints
from coterie.estimators.base import Clusterer


class _PeaksClusterer(Clusterer):
    def _publish(self, result: ClusterResult) -> None:
        super()._publish(result)
        found = result.diagnostics_as(PeaksDiagnostics)
        self.center_indices_, self.cutoff_ = result.center_rows, found.cutoff
        self.density_, self.delta_ = result.density, result.delta
        self._publish_optional(history_=found.trials)


class DensityPeaks(_PeaksClusterer):
    """Clusters of any shape, each around a peak of density.

    Parameters
    ----------
    n_clusters : int, optional
        Exactly this many clusters. By default the number is found.
    density : {"knn", "gaussian", "cutoff"}
        "knn" needs no parameter. The others are Rodriguez and Laio's kernels.
    cutoff : float, optional
        Their distance d_c. By default, the 2 % quantile of the distances between rows.
    centers : list of int, optional
        The positions of the rows that are to be the centres.
    min_density, min_delta : float, optional
        Take as centres the rows whose `density_` and `delta_` reach these.
    halo : bool
        Label -1 the rows that are less dense than their cluster's border.
    metric : str
        "euclidean", "sqeuclidean", "manhattan", "minkowski", "chebyshev", "cosine",
        "mahalanobis", "haversine" for latitude and longitude in degrees (distances are in km),
        or "precomputed" for a square matrix of distances.
    p : float
        The power of the "minkowski" metric.
    summarize : "auto" or False
        "auto" fits a sample of very many rows, and gives every other row the cluster of the
        nearest one in it; `sample_indices_` then lists the sample. False is exact at any size.
    random_state : int
        Seeds that sample, and the sample of pairs for the default cutoff.
    n_jobs : int, optional
        The most threads to use. By default, one for each core.

    Attributes
    ----------
    labels_, confidence_, runner_up_ : arrays with a value for each row
    outliers_ : for each row, whether the default method left it out as an outlier
    n_clusters_ : int
    cluster_centers_, center_indices_ : each cluster's centre, and its position in X
    density_, delta_ : each row's density, and its distance to the nearest denser row
    cutoff_ : the cutoff used; None for "knn"

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, _ = make_moons(400, noise=0.05, random_state=0)
    >>> DensityPeaks().fit(X).n_clusters_
    2
    """

    _method = "peaks"

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        density: str = "knn",
        cutoff: float | None = None,
        centers: ArrayLike | None = None,
        min_density: float | None = None,
        min_delta: float | None = None,
        halo: bool = False,
        metric: str = "euclidean",
        p: float = 2.0,
        summarize: bool | str = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.density = density
        self.cutoff = cutoff
        self.centers = centers
        self.min_density = min_density
        self.min_delta = min_delta
        self.halo = halo
        self.metric = metric
        self.p = p
        self.summarize = summarize
        self.random_state = random_state
        self.n_jobs = n_jobs


class BayesianDensityPeaks(_PeaksClusterer):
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

    _method = "bayes-peaks"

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
