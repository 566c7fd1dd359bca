"""The five fuzzy methods, each a plan for one loop. docs/papers.md has their sources."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from coterie.cluster.fuzzy.fit import fit_fuzzy
from coterie.cluster.fuzzy.penalty import Penalty
from coterie.cluster.fuzzy.start import Plan
from coterie.cluster.inputs import Dataset, Params
from coterie.cluster.result import ClusterResult, Diagnostics
from coterie.core.arrays import Floats
from coterie.core.finite import check_finite
from coterie.core.parameters import (
    MOST_CLUSTERS,
    MOST_FEATURES,
    as_numbers,
    check_features,
    check_n_clusters,
    check_number,
)
from coterie.core.wording import InputError

MOST_SHAPED_FEATURES = 512  # where each cluster has a covariance
COLLAPSED = 1.1  # times an even share: a row's greatest share once the centres have fallen together


@dataclass(frozen=True, kw_only=True)
class FuzzyParams(Params):
    name: ClassVar[str]
    max_iter: int = 200
    tol: float = 1e-3
    trust_hints: bool = True

    def plan(self, k: int | None, n_features: int) -> Plan:
        check_number("max_iter", self.max_iter, 1, whole=True)
        check_number("tol", self.tol, 0)
        return Plan(n_clusters=k, max_iter=self.max_iter, tol=self.tol)


@dataclass(frozen=True, kw_only=True)
class FcmParams(FuzzyParams):
    name = "FuzzyCMeans"
    m: float | str = "auto"
    n_init: int = 1
    init: str | ArrayLike = "k-means++"

    def checks_outliers(self) -> bool:
        return isinstance(self.m, str) and isinstance(self.init, str)

    def plan(self, k: int | None, n_features: int) -> Plan:
        check_number("n_init", self.n_init, 1, whole=True)
        plan = replace(super().plan(k, n_features), m=_number_or_auto("m", self.m, 1, above=True))
        if isinstance(self.init, str):
            if self.init != "k-means++":
                raise InputError(f'init must be "k-means++" or centres, not {self.init!r}.')
            return replace(plan, n_init=self.n_init)
        centers = as_numbers("init", self.init)
        expected = k or max(1, len(centers) if centers.ndim else 1), n_features
        if centers.shape != expected:
            raise InputError(f"init must have the shape {expected}, not {centers.shape}.")
        check_finite(centers, "init")
        return replace(plan, init=centers, n_clusters=len(centers))


@dataclass(frozen=True, kw_only=True)
class CaParams(FuzzyParams):
    name = "CompetitiveAgglomeration"
    penalty: ClassVar[Penalty] = Penalty.ADDED
    mahalanobis: ClassVar[bool] = False
    max_clusters: int | None = None
    min_size: float | None = None
    eta0: float | str = "auto"
    tau: float = 5.0

    def checks_outliers(self) -> bool:
        return isinstance(self.eta0, str)

    def plan(self, k: int | None, n_features: int) -> Plan:
        check_number("tau", self.tau, 0, above=True)
        if self.max_clusters is not None:
            check_number("max_clusters", self.max_clusters, 1, MOST_CLUSTERS, whole=True)
        if self.min_size is not None:
            check_number("min_size", self.min_size, 0)
        return replace(
            super().plan(k, n_features),
            eta0=_number_or_auto("eta0", self.eta0, 0),
            tau=self.tau,
            max_clusters=self.max_clusters,
            min_size=self.min_size,
            penalty=self.penalty,
            mahalanobis=self.mahalanobis,
        )


class AfccParams(CaParams):
    name, penalty = "AFCC", Penalty.MEMBERSHIP


class ScapcParams(CaParams):
    name, penalty = "SCAPC", Penalty.DISTANCE


class MscapcParams(ScapcParams):
    name, mahalanobis = "MSCAPC", True


@dataclass(frozen=True)
class FuzzyDiagnostics(Diagnostics):
    m: float  # the fuzzifier
    history: dict[str, Floats]  # "objective", "alpha", "beta" and "n_clusters" at each iteration
    collapsed: bool  # whether the centres have fallen together


def fit(data: Dataset, params: FuzzyParams) -> ClusterResult:
    X, rows, hints = data.X, data.distinct, data.hints(params.trust_hints)
    k = check_n_clusters(params.n_clusters, len(X), len(rows.first))
    plan = params.plan(k, X.shape[1])
    if plan.init is not None and len(plan.init) > len(rows.first):
        raise InputError(f"init has {len(plan.init)} centres for {len(rows.first)} distinct rows.")
    check_features(
        params.name, X.shape[1], MOST_SHAPED_FEATURES if plan.mahalanobis else MOST_FEATURES
    )
    model, assignment, memberships = fit_fuzzy(data, hints, plan, params.rng())
    if k is not None and len(model.centers) < k:
        raise InputError(
            f"n_clusters={k} is more than the {len(model.centers)} that can be told apart: "
            "beside the rows' whole range, their other differences vanish in rounding. "
            "Remove far-off rows, or ask for fewer clusters."
        )
    count, sureness = len(model.centers), np.average(assignment.confidence, weights=data.weights)
    collapsed = count > 1 and not len(hints) and sureness < COLLAPSED / count
    return ClusterResult(
        assignment=assignment,
        assigner=model.assigner,
        n_clusters=count,
        centers=model.centers,
        covariances=model.covariances,
        memberships=memberships,
        n_hints=len(hints),
        broken_hints=hints.broken(assignment.labels),
        diagnostics=FuzzyDiagnostics(model.assigner.m, model.history, bool(collapsed)),
    )


def _number_or_auto(name: str, value: Any, least: float, above: bool = False) -> float | None:
    if isinstance(value, str) and value == "auto":
        return None
    check_number(f'{name}, if not "auto",', value, least, above=above)
    return float(value)
