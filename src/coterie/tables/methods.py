"""The methods that a table can be grouped by, under their command-line names."""

import inspect
from dataclasses import dataclass
from typing import Any, NamedTuple

import coterie
from coterie.core.wording import InputError, listed, quoted


class Method(NamedTuple):
    estimator: str
    title: str


METHODS = {
    "auto": Method("AutoCluster", "automatic choice"),
    "peaks": Method("DensityPeaks", "density peaks"),
    "bayes-peaks": Method("BayesianDensityPeaks", "density peaks with a tuned cutoff"),
    "affinity": Method("AffinityPropagation", "affinity propagation"),
    "fcm": Method("FuzzyCMeans", "fuzzy c-means"),
    "ca": Method("CompetitiveAgglomeration", "competitive agglomeration"),
    "afcc": Method("AFCC", "AFCC"),
    "scapc": Method("SCAPC", "SCAPC"),
    "mscapc": Method("MSCAPC", "M-SCAPC"),
}
FUZZY_METHODS = ("fcm", "ca", "afcc", "scapc", "mscapc")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The method and what it is told. Whatever is None is left to the method."""

    method: str = "auto"
    clusters: int | None = None
    metric: str | None = None
    p: float | None = None
    hints_may_be_wrong: bool = False
    memberships: bool = False
    seed: int | None = None
    jobs: int | None = None

    @property
    def is_plain(self) -> bool:
        """Whether this is the automatic choice, with no option that it could refuse."""
        return self == Settings(clusters=self.clusters, seed=self.seed, jobs=self.jobs)

    def estimator(self, with_hints: bool = False) -> Any:
        """An unfitted estimator. An option that the method would ignore is refused."""
        if self.method not in METHODS:
            raise InputError(
                f"There is no method {quoted(self.method)}, only {listed(METHODS, 20)}."
            )
        if self.metric == "precomputed":
            raise InputError("A table holds measurements, so its metric cannot be 'precomputed'.")
        if self.p is not None and self.metric not in (None, "minkowski"):
            raise InputError("--p goes with --metric minkowski.")
        if self.memberships and self.method not in FUZZY_METHODS:
            raise InputError(f"--memberships needs a fuzzy --method: {', '.join(FUZZY_METHODS)}.")
        if self.hints_may_be_wrong and not with_hints:
            raise InputError("--hints-may-be-wrong goes with --hints.")
        metric = "minkowski" if self.p is not None else self.metric
        if metric is not None:
            self._require("metric", "--metric")
        if with_hints:
            self._require("trust_hints", "--hints")
        wanted = {
            "n_clusters": self.clusters,
            "metric": metric,
            "p": self.p,
            "trust_hints": not self.hints_may_be_wrong,
            "random_state": self.seed,
            "n_jobs": self.jobs,
        }
        given = {k: v for k, v in wanted.items() if v is not None and _takes(self.method, k)}
        return getattr(coterie, METHODS[self.method].estimator)(**given)

    def _require(self, parameter: str, option: str) -> None:
        if not _takes(self.method, parameter):
            able = ", ".join(method for method in METHODS if _takes(method, parameter))
            raise InputError(
                f"The method {self.method} does not take {option}. Give --method one of: {able}."
            )


def _takes(method: str, parameter: str) -> bool:
    return parameter in inspect.signature(getattr(coterie, METHODS[method].estimator)).parameters
