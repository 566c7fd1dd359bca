"""The scikit-learn face of affinity propagation."""

import warnings
from typing import Any

from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from coterie.cluster.affinity.fit import AffinityDiagnostics, AffinityParams
from coterie.cluster.inputs import Params
from coterie.cluster.result import ClusterResult
from coterie.estimators.base import Clusterer

_NO_EFFECT = ("verbose", "copy")  # on the result


class AffinityPropagation(Clusterer):
    """Clusters around exemplars, which are real rows, under any distance.

    Parameters
    ----------
    n_clusters : int, optional
        Gives exactly this many clusters, whatever the preference.
    preference : "auto", None, float or array of one value a row
        A row's similarity to itself, where similarity is negated distance. Higher values give
        more clusters. "auto" finds the number of clusters; None is the median similarity.
    metric : str, dict or callable
        A name, a weighted sum such as ``{"euclidean": 1, "sqeuclidean": 1}``, a function of two
        rows, or "precomputed" if X holds distances.
    p : float
        The exponent of the metric "minkowski".
    affinity : "euclidean" or "precomputed"
        "precomputed" means that X holds similarities, which may be asymmetric.
    damping : float from 0.5 to below 1, optional
        By default 0.9, and then 0.97 if that run does not converge and `max_iter` is not set.
    max_iter, convergence_iter : int, optional
        The most iterations, and how many the exemplars must stay the same for. By default
        40 / (1 - damping) and 3 / (1 - damping), but at least 200 and 15.
    refine : "auto", "swap", "medoid" or "none"
        What follows the messages: a local search, scikit-learn's one step to the medoids, or
        nothing. "auto" is "medoid" if you set the preference and any of the three parameters
        above and the run converges, which gives scikit-learn's partition; otherwise "swap".
    summarize : "auto" or bool
        "auto" runs on a weighted summary above 4,000 distinct rows. False is exact at any size.
    verbose : bool
        Print how the run ended.
    copy, random_state
        Accepted as in scikit-learn, without effect: X is never changed, and nothing is random.
    n_jobs : int, optional
        The most threads to use. The result does not depend on it.

    Attributes
    ----------
    labels_, confidence_, runner_up_, n_clusters_, assigner_
        As in every estimator.
    cluster_centers_indices_, cluster_centers_
        Each cluster's exemplar: its position in X and, unless X is a precomputed matrix, its row.
    outliers_
        For each row, whether it was left out as an outlier. Not set under your own preference.
    preference_
        The preference that was used.
    converged_, n_iter_
        Whether the last run of messages settled, and after how many iterations it stopped.

    Examples
    --------
    >>> X = [[0], [1], [2], [20], [21]]
    >>> model = AffinityPropagation(metric="chebyshev").fit(X)
    >>> model.labels_.tolist(), model.cluster_centers_[0].tolist()
    ([0, 0, 0, 1, 1], [1.0])
    """

    _method = "affinity"

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        preference: ArrayLike | None = "auto",
        metric: Any = "sqeuclidean",
        p: float = 2.0,
        affinity: str = "euclidean",
        damping: float | None = None,
        max_iter: int | None = None,
        convergence_iter: int | None = None,
        refine: str = "auto",
        summarize: bool | str = "auto",
        verbose: bool = False,
        copy: bool = True,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.preference = preference
        self.metric = metric
        self.p = p
        self.affinity = affinity
        self.damping = damping
        self.max_iter = max_iter
        self.convergence_iter = convergence_iter
        self.refine = refine
        self.summarize = summarize
        self.verbose = verbose
        self.copy = copy
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _params(self) -> Params:
        return AffinityParams(**{k: v for k, v in self.get_params().items() if k not in _NO_EFFECT})

    def _publish(self, result: ClusterResult) -> None:
        super()._publish(result)
        run = result.diagnostics_as(AffinityDiagnostics)
        self.cluster_centers_indices_, self.preference_ = result.center_rows, run.preference
        self.n_iter_, self.converged_ = run.n_iter, run.converged

    def _warn(self, result: ClusterResult) -> None:
        run = result.diagnostics_as(AffinityDiagnostics)
        ending = "converged after" if run.converged else "did not converge in"
        message = f"Affinity propagation {ending} {run.n_iter} iterations."
        if self.verbose:
            print(message)
        if not run.converged:
            if self.refine in ("auto", "swap"):
                message += " The clusters come from a local search on the same objective."
            else:
                message += " The clusters may be poor: raise damping or max_iter."
            warnings.warn(message, ConvergenceWarning, stacklevel=4)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = "precomputed" in (self.metric, self.affinity)
        tags.input_tags.positive_only = self.metric == "precomputed"
        return tags
