"""Every method, under its command-line name, with what it can do.

A method's code loads on first use, so that `coterie --help` waits for neither NumPy nor Numba.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Flag, auto
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coterie.cluster.inputs import Dataset, Params
    from coterie.cluster.result import ClusterResult


class Ability(Flag):
    HINTS = auto()
    METRIC = auto()
    WEIGHTS = auto()
    MEMBERSHIPS = auto()
    EXEMPLARS = auto()  # each cluster's centre is a row that stands for it


@dataclass(frozen=True)
class Method:
    title: str
    estimator: str  # the public class
    module: str  # under coterie.cluster: it holds `fit(Dataset, Params) -> ClusterResult`
    params_class: str  # in that module
    abilities: Ability

    def can(self, ability: Ability) -> bool:
        return ability in self.abilities

    def params(self, **values: Any) -> Params:
        return self._load(self.params_class)(**values)

    def fit(self, data: Dataset, params: Params) -> ClusterResult:
        from coterie.parallel import thread_limit

        with thread_limit(params.n_jobs):
            return self._load("fit")(data, params)

    def _load(self, name: str) -> Any:
        return resolve_name(f"coterie.cluster.{self.module}:{name}")


_HINTED_FUZZY = Ability.MEMBERSHIPS | Ability.HINTS

METHODS = {
    "auto": Method("automatic choice", "AutoCluster", "auto.fit", "AutoParams", Ability.HINTS),
    "peaks": Method("density peaks", "DensityPeaks", "peaks.fit", "PeaksParams", Ability.METRIC),
    "bayes-peaks": Method(
        "density peaks with a tuned cutoff",
        "BayesianDensityPeaks",
        "peaks.bayes",
        "BayesParams",
        Ability.METRIC,
    ),
    "affinity": Method(
        "affinity propagation",
        "AffinityPropagation",
        "affinity.fit",
        "AffinityParams",
        Ability.METRIC | Ability.WEIGHTS | Ability.EXEMPLARS,
    ),
    "fcm": Method(
        "fuzzy c-means", "FuzzyCMeans", "fuzzy.methods", "FcmParams", Ability.MEMBERSHIPS
    ),
    "ca": Method(
        "competitive agglomeration",
        "CompetitiveAgglomeration",
        "fuzzy.methods",
        "CaParams",
        Ability.MEMBERSHIPS,
    ),
    "afcc": Method("AFCC", "AFCC", "fuzzy.methods", "AfccParams", _HINTED_FUZZY),
    "scapc": Method("SCAPC", "SCAPC", "fuzzy.methods", "ScapcParams", _HINTED_FUZZY),
    "mscapc": Method("M-SCAPC", "MSCAPC", "fuzzy.methods", "MscapcParams", _HINTED_FUZZY),
}


def methods_that_can(ability: Ability) -> list[str]:
    return [name for name, method in METHODS.items() if method.can(ability)]
