"""The fuzzy family."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_array, check_is_fitted

from coterie.cluster.fuzzy.fit import fit_fuzzy
from coterie.cluster.fuzzy.penalty import Penalty
from coterie.cluster.fuzzy.start import Plan
from coterie.cluster.prototypes.model import PrototypeModel
from coterie.cluster.sampling.distinct import Distinct, distinct_rows
from coterie.cluster.sampling.subsample import Subsample
from coterie.core.arrays import Floats
from coterie.core.parameters import MOST_CLUSTERS, MOST_FEATURES, check_features, check_number
from coterie.estimators.base import Clusterer
from coterie.estimators.distributed import accepts_dask
from coterie.estimators.hinted import HintedClusterer
from coterie.hints import Hints
from coterie.parallel import thread_limit
from coterie.parallel.distributed import is_dask

MOST_SHAPED_FEATURES = 512  # where each cluster has a covariance
COLLAPSED = 1.1  # times an even share: a row's greatest share once the centres have fallen together


class _FuzzyClusterer(Clusterer):
    max_iter: int
    tol: float
    assigner_: PrototypeModel

    @accepts_dask
    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Cluster the rows of X. `y` is ignored."""
        matrix = self._matrix(X)
        rows = distinct_rows(matrix)
        return self._fit(X, matrix, rows, Hints.check(rows.inverse))

    def predict_membership(self, X: ArrayLike) -> Floats:
        """Each row's degree of membership in each cluster."""
        check_is_fitted(self, "assigner_")
        if is_dask(X):
            model, table = self.assigner_, self._blocks(X, reset=False)
            shares = table.derive(lambda _, rows: (model.memberships(rows),))
            return shares.array(0, np.float64, self.n_clusters_)
        with thread_limit(self.n_jobs):
            return self.assigner_.memberships(self._matrix(X, reset=False))

    def _plan(self, **common: Any) -> Plan:
        raise NotImplementedError

    def _fit(self, given: Any, X: Floats, rows: Distinct, hints: Hints) -> Self:
        check_number("max_iter", self.max_iter, 1, whole=True)
        check_number("tol", self.tol, 0)
        k = self._check_n_clusters(len(X), len(rows.first))
        plan = self._plan(n_clusters=k, max_iter=self.max_iter, tol=self.tol)
        if plan.init is not None and len(plan.init) > len(rows.first):
            raise ValueError(
                f"init has {len(plan.init)} centres for {len(rows.first)} distinct rows."
            )
        most_features = MOST_SHAPED_FEATURES if plan.mahalanobis else MOST_FEATURES
        check_features(type(self).__name__, X.shape[1], most_features)
        excerpt = given if isinstance(given, Subsample) else None
        with thread_limit(self.n_jobs):
            fitted = fit_fuzzy(X, rows, hints, plan, self._generator(), excerpt)
        model, assignment, memberships = fitted
        if k is not None and len(model.centers) < k:
            raise ValueError(
                f"n_clusters={k} is more than the {len(model.centers)} that can be told apart: "
                "beside the rows' whole range, their other differences vanish in rounding. "
                "Remove far-off rows, or ask for fewer clusters."
            )
        self.membership_ = memberships
        self._publish(assignment, model.assigner, model.centers)
        self.history_, self.n_iter_ = model.history, len(model.history["beta"])
        self.m_ = model.assigner.m
        if model.covariances is not None:
            self.covariances_ = model.covariances
        is_collapsed = self.confidence_.mean() < COLLAPSED / self.n_clusters_
        if is_collapsed and self.n_clusters_ > 1 and not len(hints):
            warnings.warn(
                f"The centres have collapsed to the mean: m = {self.m_:.3g} is too high for these "
                "rows. The default settings choose a safe one.",
                ConvergenceWarning,
                stacklevel=4,
            )
        return self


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
    membership_ : array of rows by clusters, each row summing to 1
    n_clusters_, cluster_centers_, m_, n_iter_
    history_ : dict of "objective", "alpha", "beta" and "n_clusters" at each iteration

    Examples
    --------
    >>> model = FuzzyCMeans(2).fit([[0.0], [1.0], [2.0], [10.0], [11.0]])
    >>> model.labels_.tolist(), model.membership_[2].round(2).tolist()
    ([0, 0, 0, 1, 1], [0.99, 0.01])
    """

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

    def _plan(self, **common: Any) -> Plan:
        check_number("n_init", self.n_init, 1, whole=True)
        m = _number_or_auto("m", self.m, 1, above=True)
        if isinstance(self.init, str):
            if self.init != "k-means++":
                raise ValueError(f'init must be "k-means++" or centres, not {self.init!r}.')
            return Plan(m=m, n_init=self.n_init, **common)
        centers = check_array(self.init, dtype=np.float64, input_name="init")
        expected = common["n_clusters"] or len(centers), self.n_features_in_
        if centers.shape != expected:
            raise ValueError(f"init must have the shape {expected}, not {centers.shape}.")
        common["n_clusters"] = len(centers)
        return Plan(m=m, init=centers, **common)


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

    _recipe: ClassVar[dict[str, Any]] = {}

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

    def _plan(self, **common: Any) -> Plan:
        check_number("tau", self.tau, 0, above=True)
        if self.max_clusters is not None:
            check_number("max_clusters", self.max_clusters, 1, MOST_CLUSTERS, whole=True)
        if self.min_size is not None:
            check_number("min_size", self.min_size, 0)
        limits: dict[str, Any] = {"max_clusters": self.max_clusters, "min_size": self.min_size}
        eta0 = _number_or_auto("eta0", self.eta0, 0)
        return Plan(eta0=eta0, tau=self.tau, **limits, **self._recipe, **common)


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

    _recipe: ClassVar[dict[str, Any]] = {"penalty": Penalty.MEMBERSHIP}


class SCAPC(_HintedCompetition):
    """Gao and Wu's method: `AFCC`, with each hint weighed by its rows' distances to the centres."""

    _recipe: ClassVar[dict[str, Any]] = {"penalty": Penalty.DISTANCE}


class MSCAPC(_HintedCompetition):
    """Li, Wang and Zhou's M-SCAPC: `SCAPC`, with a shape for each cluster, in `covariances_`."""

    _recipe: ClassVar[dict[str, Any]] = {"penalty": Penalty.DISTANCE, "mahalanobis": True}


def _number_or_auto(name: str, value: Any, least: float, above: bool = False) -> float | None:
    if isinstance(value, str) and value == "auto":
        return None
    check_number(f'{name}, if not "auto",', value, least, above=above)
    return float(value)
