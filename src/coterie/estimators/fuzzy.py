"""The fuzzy family."""

import math
import warnings
from typing import Any

from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from coterie.cluster.assigners.flagged import without_flagging
from coterie.cluster.distributed import lazy_memberships
from coterie.cluster.fuzzy.methods import FuzzyDiagnostics
from coterie.cluster.prototypes.model import PrototypeModel
from coterie.cluster.result import ClusterResult
from coterie.core.arrays import Floats
from coterie.core.parameters import MOST_FEATURES
from coterie.estimators.base import Clusterer
from coterie.estimators.hinted import HintedClusterer
from coterie.parallel import thread_limit
from coterie.parallel.distributed import is_dask


class _FuzzyClusterer(Clusterer):
    def predict_membership(self, X: ArrayLike) -> Floats:
        """Each row's degree of membership in each cluster."""
        check_is_fitted(self, "assigner_")
        model = without_flagging(self.assigner_)
        assert isinstance(model, PrototypeModel)
        if is_dask(X):
            return lazy_memberships(self._blocks(X, reset=False), model)
        with thread_limit(self.n_jobs):
            return model.memberships(self._matrix(X, reset=False))

    def _most_features(self) -> float:
        """Starting centres are given in the rows' own columns."""
        return MOST_FEATURES if isinstance(getattr(self, "init", ""), str) else math.inf

    def _publish(self, result: ClusterResult) -> None:
        super()._publish(result)
        run = result.diagnostics_as(FuzzyDiagnostics)
        self.membership_, self.m_ = result.memberships, run.m
        self.history_, self.n_iter_ = run.history, len(run.history["beta"])
        self._publish_optional(covariances_=result.covariances)

    def _warn(self, result: ClusterResult) -> None:
        run = result.diagnostics_as(FuzzyDiagnostics)
        if run.collapsed:
            warnings.warn(
                f"The centres have collapsed to the mean: m = {run.m:.3g} is too high for these "
                "rows. The default settings choose a safe one.",
                ConvergenceWarning,
                stacklevel=4,
            )


class FuzzyCMeans(_FuzzyClusterer):
    """Bezdek's fuzzy c-means, which can also choose the number of clusters and the fuzzifier.

    Parameters
    ----------
    n_clusters : int, optional
        Exactly this many clusters. By default the number is found.
    m : "auto" or float above 1
        The fuzzifier. "auto" is 2 in few dimensions, and lower where 2 would collapse.
    max_iter : int
    tol : float
        Stop when no centre moves more than this share of the rows' spread. 0 runs `max_iter`.
    n_init : int
        With `n_clusters`, the number of seedings to choose from.
    init : "k-means++" or array of centres
    random_state : int
    n_jobs : int, optional
        The most threads to use. By default, one for each core.

    Attributes
    ----------
    labels_, confidence_, runner_up_ : arrays with a value for each row
    outliers_ : for each row, whether the default settings left it out as an outlier
    membership_ : array of rows by clusters, each row summing to 1
    n_clusters_, cluster_centers_, m_, n_iter_
    history_ : dict of "objective", "alpha", "beta" and "n_clusters" at each iteration

    Examples
    --------
    >>> model = FuzzyCMeans(2).fit([[0.0], [1.0], [2.0], [10.0], [11.0]])
    >>> model.labels_.tolist(), model.membership_[2].round(2).tolist()
    ([0, 0, 0, 1, 1], [0.99, 0.01])
    """

    _method = "fcm"

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        m: float | str = "auto",
        max_iter: int = 200,
        tol: float = 1e-3,
        n_init: int = 1,
        init: str | ArrayLike = "k-means++",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.max_iter = max_iter
        self.tol = tol
        self.n_init = n_init
        self.init = init
        self.random_state = random_state
        self.n_jobs = n_jobs


class CompetitiveAgglomeration(_FuzzyClusterer):
    """Frigui and Krishnapuram's CA: clusters compete for rows, and those that dwindle go.

    Parameters
    ----------
    n_clusters : int, optional
        Exactly this many clusters, with no competition. By default the number is found.
    max_clusters : int, optional
        How many clusters to start from: 18 in the paper's mode. The default mode takes as many
        as it needs, up to 240.
    min_size : float, optional
        Smaller clusters are deleted: 7 in the paper's mode, and no limit in the default one.
    eta0 : "auto" or float
        A number runs the paper's competition at this strength. "auto" needs no tuning: it
        chooses among fits of every size, and without hints gives what `FuzzyCMeans` gives.
    tau : float
        The competition fades by a factor of e in this many iterations.
    max_iter, tol, random_state, n_jobs
        As in `FuzzyCMeans`, whose attributes this has too.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, _ = make_blobs(300, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    >>> CompetitiveAgglomeration().fit(X).n_clusters_
    3
    """

    _method = "ca"

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        max_clusters: int | None = None,
        min_size: float | None = None,
        eta0: float | str = "auto",
        tau: float = 5.0,
        max_iter: int = 200,
        tol: float = 1e-3,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_clusters = max_clusters
        self.min_size = min_size
        self.eta0 = eta0
        self.tau = tau
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs


class _HintedCompetition(HintedClusterer, CompetitiveAgglomeration):
    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        max_clusters: int | None = None,
        min_size: float | None = None,
        eta0: float | str = "auto",
        tau: float = 5.0,
        trust_hints: bool = True,
        max_iter: int = 200,
        tol: float = 1e-3,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            n_clusters,
            max_clusters=max_clusters,
            min_size=min_size,
            eta0=eta0,
            tau=tau,
            max_iter=max_iter,
            tol=tol,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.trust_hints = trust_hints


class AFCC(_HintedCompetition):
    """Grira, Crucianu and Boujemaa's method: `CompetitiveAgglomeration` with hints.

    It has that class's parameters, and `trust_hints`: with False, a hint that the rows speak
    strongly against is given up. `broken_hints_` lists (row, row, together) for each hint broken.

    >>> X = [[0.0], [1.0], [2.0], [10.0], [11.0], [12.0]]
    >>> AFCC(2).fit(X, must_link=[(2, 3)], cannot_link=[(0, 2)]).labels_.tolist()
    [1, 1, 0, 0, 0, 0]
    """

    _method = "afcc"


class SCAPC(_HintedCompetition):
    """Gao and Wu's method: `AFCC`, with each hint weighed by its rows' distances to the centres."""

    _method = "scapc"


class MSCAPC(_HintedCompetition):
    """Li, Wang and Zhou's M-SCAPC: `SCAPC`, with a shape for each cluster, in `covariances_`."""

    _method = "mscapc"
