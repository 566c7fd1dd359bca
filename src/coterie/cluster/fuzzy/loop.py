"""The loop that every method of the family runs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coterie.cluster.fuzzy.distance import Distance
from coterie.cluster.fuzzy.penalty import HintedRows
from coterie.cluster.prototypes.moments import Moments, Prototypes, moments_from_sums
from coterie.cluster.prototypes.rules import COMPETING, FUZZY, Rule
from coterie.cluster.prototypes.sweep import Sweepable
from coterie.core.arrays import Floats


class Competition(NamedTuple):
    """Large clusters draw rows from small ones, less so as time goes on, and small ones go."""

    eta0: float
    tau: float
    min_size: float

    def beta(self, iteration: int, error: float, sizes: Floats) -> float:
        return float(self.eta0 * np.exp(-iteration / self.tau) * error / (sizes @ sizes))


@dataclass(frozen=True)
class Recipe:
    distance: Distance
    m: float = 2.0
    competition: Competition | None = None
    max_iter: int = 200
    tol: float = 1e-3  # rows are scaled to a total variance of 1

    @property
    def rule(self) -> Rule:
        return Rule(COMPETING if self.competition else FUZZY, self.m)


class Step(NamedTuple):
    objective: float
    alpha: float
    beta: float
    n_clusters: int


class Outcome(NamedTuple):
    moments: Moments
    prototypes: Prototypes
    history: list[Step]


def iterate(
    rows: Sweepable, recipe: Recipe, start: Prototypes, hinted: HintedRows | None = None
) -> Outcome:
    """Alternate memberships and prototypes. The first memberships are ordinary FCM's."""
    distance, m, competition = recipe.distance, recipe.m, recipe.competition

    def update(prototypes: Prototypes, rule: Rule, alpha: float) -> Moments:
        sums = rows.sums(prototypes, rule, distance.needs_scatters)
        if hinted is not None:
            hinted.measure(prototypes, m)
            if alpha or prototypes.costs.any():
                hinted.update(prototypes.costs, alpha, m)
            sums += hinted.sums(prototypes, m, distance.needs_scatters)
        return moments_from_sums(sums, prototypes.centers)

    prototypes, rule, alpha, beta = start, Rule(FUZZY, m), 0.0, 0.0
    history: list[Step] = []
    for iteration in range(recipe.max_iter):
        moments = update(prototypes, rule, alpha)
        count = len(moments.sizes)
        if competition and iteration and moments.sizes.min() < competition.min_size:
            kept = moments.sizes >= min(competition.min_size, moments.sizes.max())
            prototypes = prototypes.take(kept)
            moments = update(prototypes, rule, alpha)
        before, prototypes = prototypes, distance.prototypes(moments)
        error, sizes = distance.error(moments, before, prototypes), moments.sizes
        penalty = alpha * hinted.value(m) if hinted else 0.0
        history.append(Step(error + penalty - beta * float(sizes @ sizes), alpha, beta, len(sizes)))
        moved = ((prototypes.centers - before.centers) ** 2).sum(axis=1).max()
        # The first step has felt neither shapes, hints nor competition.
        warm = iteration or not (competition or hinted or distance.needs_scatters)
        if warm and len(sizes) == count and moved < recipe.tol**2:
            prototypes = prototypes._replace(costs=before.costs)
            break
        if hinted is not None:
            alpha = hinted.alpha(error, moments.masses.sum(), sizes.sum())
        if competition:
            beta = competition.beta(iteration, error, sizes)
            prototypes, rule = prototypes._replace(costs=-2 * beta * sizes), recipe.rule
    return Outcome(moments, prototypes, history)
