"""The estimator that chooses the method."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

from numpy.typing import ArrayLike

from coterie.cluster.assignment import Assigner
from coterie.cluster.auto.choices.alternatives import change
from coterie.cluster.auto.fit import AutoDiagnostics
from coterie.cluster.inputs import Params
from coterie.cluster.peaks.fit import PeaksDiagnostics
from coterie.cluster.result import ClusterResult
from coterie.core.arrays import Ints
from coterie.core.lazy import Deferred
from coterie.core.parameters import MOST_FEATURES
from coterie.estimators.base import Clusterer
from coterie.estimators.hinted import HintedClusterer
from coterie.estimators.peaks import DensityPeaks
from coterie.parallel import thread_limit


class Alternative(NamedTuple):
    labels: Ints
    n_clusters: int
    description: str


class AutoCluster(HintedClusterer):
    """Builds groupings by several methods and at every size, and keeps the best supported.

    Parameters
    ----------
    n_clusters : int or (int, int), optional
        Exactly this many clusters, or the best number in this range. By default the number is
        found, and is 1 for plain noise.
    scale : {"auto", "each", "none"}
        "each" puts every column on a scale of its own, and "none" keeps them as they are. "auto"
        keeps one scale for columns that share one, such as components, spectra and pixels.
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
        `n_clusters` and `evidence`, which is 0 for the winner and lower for the rest.
    alternatives_ : list
        Up to three other groupings, best first. Each has `labels`, `n_clusters` and `description`.
        There are none with hints. On Dask, `labels` covers the rows in `sample_indices_`.
    sizes_ : list
        For a range, each size's `n_clusters`, `silhouette`, `stability`, `shares` and `change`.
    outliers_ : array of bool
        Rows far from every cluster. Each has the nearest cluster's label, and a low confidence.
    stability_ : float from 0 to 1, or None
        How much of the grouping comes back when the whole search is run again on slightly
        different rows. It is None for one cluster, and with hints.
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

    _method, _takes_float32 = "auto", True

    def __init__(
        self,
        n_clusters: Any = None,
        *,
        scale: str = "auto",
        trust_hints: bool = True,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.scale = scale
        self.trust_hints = trust_hints
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def stability_(self) -> float | None:
        """Measured when it is first read, as that takes refits."""
        return None if self._measure_stability is None else self._measure_stability()

    @property
    def alternatives_(self) -> list[Alternative]:
        """Worked out when first read, from the search that has been made."""
        return self._alternatives()

    def _most_features(self) -> float:
        return MOST_FEATURES

    def _params(self) -> Params:
        params = super()._params()
        is_reduced = hasattr(self, "components_") and self.scale == "auto"
        return replace(params, scale="none") if is_reduced else params  # type: ignore[call-arg]

    def _publish(self, result: ClusterResult) -> None:
        super()._publish(result)
        search = result.diagnostics_as(AutoDiagnostics)
        self.candidates_, self.n_rows_searched_ = search.candidates, search.n_rows_searched
        self.outliers_, self.sizes_ = result.outliers, search.sizes
        self._alternatives = Deferred(partial(_alternatives, result))
        self._measure_stability = result.measure_stability
        self.best_estimator_ = self._estimator_of(search.winner())

    def _estimator_of(self, winner: ClusterResult) -> Clusterer:
        best: Clusterer = ChosenModel(winner.assigner, n_jobs=self.n_jobs)
        if isinstance(winner.diagnostics, PeaksDiagnostics):
            best = DensityPeaks(self.n_clusters and winner.n_clusters, n_jobs=self.n_jobs)
        best._publish(winner)
        best.n_features_in_ = self.n_features_in_
        best._publish_optional(
            **{name: getattr(self, name, None) for name in ("feature_names_in_", "components_")}
        )
        return best


def _alternatives(result: ClusterResult) -> list[Alternative]:
    found = []
    for other in result.alternatives() if result.alternatives else []:
        kind = other.diagnostics_as(AutoDiagnostics).candidates[0].description
        words = f"{other.n_clusters} clusters, seen as {kind}"
        if result.sample_rows is None:
            words += f": {change(result.labels, other.labels)}"
        found.append(Alternative(other.labels, other.n_clusters, words))
    return found


class ChosenModel(Clusterer):
    """A winner that has no estimator of its own, such as a mixture. `fit` only labels rows."""

    def __init__(self, assigner: Assigner, n_jobs: int | None = None) -> None:
        self.assigner = assigner
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        with thread_limit(self.n_jobs):
            placed = self.assigner.assign(self._matrix(X, reset=not hasattr(self, "components_")))
        count = int(placed.labels.max()) + 1
        self._publish(ClusterResult(assignment=placed, assigner=self.assigner, n_clusters=count))
        return self
