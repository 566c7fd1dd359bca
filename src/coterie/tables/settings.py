"""The options that choose a method and steer it, under their command-line names."""

from dataclasses import dataclass, replace
from typing import Any

from coterie.cluster.inputs import Params
from coterie.cluster.registry import METHODS, Ability, methods_that_can
from coterie.core.wording import InputError, listed, quoted


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The method and what it is told. Whatever is None is left to the method."""

    method: str = "auto"
    clusters: Any = None  # a number, or the bounds of a range
    alternative: int | None = None
    metric: str | None = None
    p: float | None = None
    hints_may_be_wrong: bool = False
    memberships: bool = False
    seed: int | None = None
    jobs: int | None = None

    def params(self, with_hints: bool = False, scale: str = "auto") -> Params:
        """The method's parameters. An option that the method would ignore is refused."""
        if self.method not in METHODS:
            raise InputError(
                f"There is no method {quoted(self.method)}, only {listed(METHODS, 20)}."
            )
        if self.metric == "precomputed":
            raise InputError("A table holds measurements, so its metric cannot be 'precomputed'.")
        if self.metric == "haversine":
            raise InputError(
                "A table's columns are rescaled, so its metric cannot be 'haversine'. "
                "Give the latitudes and longitudes to an estimator."
            )
        if self.p is not None and self.metric not in (None, "minkowski"):
            raise InputError("--p goes with --metric minkowski.")
        if self.memberships and not self.can(Ability.MEMBERSHIPS):
            able = ", ".join(methods_that_can(Ability.MEMBERSHIPS))
            raise InputError(f"--memberships needs a fuzzy --method: {able}.")
        if self.hints_may_be_wrong and not with_hints:
            raise InputError("--hints-may-be-wrong goes with --hints.")
        if self.has_range and self.method != "auto":
            raise InputError("A range of --clusters goes with the automatic choice of --method.")
        if self.alternative is not None and (self.method != "auto" or with_hints):
            raise InputError("--alternative goes with the automatic choice, and without --hints.")
        metric = "minkowski" if self.p is not None else self.metric
        if metric is not None:
            self._require(Ability.METRIC, "--metric")
        if with_hints:
            self._require(Ability.HINTS, "--hints")
        wanted: dict[str, Any] = {
            "n_clusters": self.clusters,
            "alternative": self.alternative,
            "metric": metric,
            "p": self.p,
            "trust_hints": False if self.hints_may_be_wrong else None,
            "random_state": self.seed,
            "n_jobs": self.jobs,
            "scale": scale if self.method == "auto" else None,
        }
        return METHODS[self.method].params(**{k: v for k, v in wanted.items() if v is not None})

    @property
    def has_range(self) -> bool:
        return isinstance(self.clusters, tuple | list)

    @property
    def for_trial(self) -> "Settings":
        """Those under which the categories are tried: one search, and its own answer."""
        return replace(self, alternative=None, clusters=None if self.has_range else self.clusters)

    @property
    def takes_discrete(self) -> bool:
        """Whether the method weighs flags by itself."""
        return self.method == "auto"

    def can(self, ability: Ability) -> bool:
        return METHODS[self.method].can(ability)

    def _require(self, ability: Ability, option: str) -> None:
        if not self.can(ability):
            able = ", ".join(methods_that_can(ability))
            raise InputError(
                f"The method {self.method} does not take {option}. Give --method one of: {able}."
            )
