"""Every method, under its command-line name, with what it can do.

A method's code loads on first use, so that `coterie --help` waits for neither NumPy nor Numba.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Flag, auto
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coterie.cluster.inputs import Dataset, Params
    from coterie.cluster.result import ClusterResult


class Ability(Flag):
    HINTS = auto()
    METRIC = auto()
    MEMBERSHIPS = auto()
    EXEMPLARS = auto()  # each cluster's centre is a row that stands for it


@dataclass(frozen=True)
class Method:
    title: str
    estimator: str  # the public class
    module: str  # under coterie.cluster: it holds `fit(Dataset, Params) -> ClusterResult`
    params_class: str  # in that module
    abilities: Ability
    own_weights: bool = False  # its `fit` takes weights as they are: of 0, and at any scale

    def can(self, ability: Ability) -> bool:
        return ability in self.abilities

    def params(self, **values: Any) -> Params:
        return self._load(self.params_class)(**values)

    def fit(self, data: Dataset, params: Params) -> ClusterResult:
        from coterie.cluster.absent_rows import fit_without_outliers, fit_without_weightless
        from coterie.parallel import thread_limit

        fit = self._load("fit")
        if not self.own_weights:
            fit = partial(fit_without_weightless, fit)
        with thread_limit(params.n_jobs):
            return fit_without_outliers(fit, data, params)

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
        Ability.METRIC | Ability.EXEMPLARS,
        own_weights=True,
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
