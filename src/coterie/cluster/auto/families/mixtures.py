"""k-means and Gaussian mixtures, each along a merge path."""

from dataclasses import replace
from functools import partial

import numpy as np

from coterie.cluster.assignment import cluster_means, compacted
from coterie.cluster.auto.candidates import (
    EVERY_SIZE_UP_TO,
    Candidate,
    Family,
    Likelihood,
    Members,
    Placer,
    Sizes,
)
from coterie.cluster.auto.space import Space
from coterie.cluster.prototypes.merge_path import descend, ward_costs
from coterie.cluster.prototypes.mixture import TIED, Mixture, k_means, moments_of
from coterie.cluster.prototypes.model import PrototypeModel
from coterie.cluster.prototypes.moments import Moments, Prototypes
from coterie.cluster.prototypes.rules import POSTERIOR, Rule
from coterie.cluster.prototypes.seeding import spread_out
from coterie.core.arrays import Ints

STRIDE = 0.05


def seeds(space: Space, count: int) -> Moments:
    centers = spread_out(space.rows, space.weights, min(count, len(space.rows)), space.rng())
    return k_means(space.tiles, centers, 10)


def seed_labels(space: Space, count: int) -> Ints:
    return compacted(space.tiles.nearest(Prototypes.round(seeds(space, count).means)))


def _elbow(fits: list[Moments]) -> int:
    """The place on a path after which the error leaps most: of clean groups, their number."""
    errors = np.log([one.objective + 1e-300 for one in fits])
    many = sum(len(one.sizes) > EVERY_SIZE_UP_TO for one in fits)
    rises = np.diff(errors, prepend=errors[0])[: many + 1]
    return int(np.diff(rises).argmax()) if len(rises) > 1 else 0


class _Modelled(Family):
    method = "mixture"

    def placer(self, candidate: Candidate) -> Placer:
        assert candidate.model is not None
        return None, candidate.model

    def _candidate(
        self, space: Space, prototypes: Prototypes, core: Ints, scale: float = 1.0
    ) -> Candidate:
        """The mixture of the prototypes that `core` uses. Its distances are in units of `scale`."""
        prototypes = prototypes.take(np.flatnonzero(np.bincount(core)))
        members = Members(compacted(core), partial(space.label_all, prototypes))
        count, view = len(prototypes.centers), space.view.divided(scale)
        scaled = prototypes._replace(centers=prototypes.centers / scale)
        model = PrototypeModel(view, *scaled, *Rule(POSTERIOR), np.arange(count))
        return Candidate(self.method, self.description, count, members, self, space, model=model)


class Round(_Modelled):
    """k-means, as a mixture of equal spheres."""

    description = "round groups"
    table_views = "principal", "unskewed", "ranged", "half_whitened", "directions", "measurements"

    def candidates(self, space: Space, sizes: Sizes) -> list[Candidate]:
        if (key := (self, sizes)) not in space.paths:
            path = descend(
                seeds(space, sizes.top),
                lambda moments: k_means(space.tiles, moments.means),
                ward_costs,
                lambda moments: moments,
                sizes.least,
                STRIDE,
                sizes.told,
            )
            fits = list(path)
            found = [self.of_moments(space, one) for one in fits]
            space.paths[key] = sizes.thinned(space, found, _elbow(fits))
        return space.paths[key]

    def refit(self, space: Space, core: Ints) -> Candidate:
        means = cluster_means(space.rows, core, space.weights)
        return self.of_moments(space, k_means(space.tiles, means))

    def around(self, space: Space, core: Ints) -> Candidate:
        means = cluster_means(space.rows, core, space.weights)
        moments = k_means(space.tiles, means, 1)
        return self.of_moments(space, moments._replace(means=means))

    def of_moments(self, space: Space, moments: Moments) -> Candidate:
        deviation = np.sqrt(moments.objective / space.rows.size + 1e-12)
        centers = Prototypes.round(moments.means)
        return self._candidate(space, centers, space.tiles.nearest(centers), deviation)


class Oval(_Modelled):
    """Gaussians on the leading axes. `prior` rows an axis of the common shape steady each one's."""

    description = "oval groups"
    table_views: tuple[str, ...] = "principal", "unskewed", "measurements"

    def __init__(self, prior: float) -> None:
        self.prior = prior
        if prior >= TIED:
            self.description = "oval groups of one shape"

    def candidates(self, space: Space, sizes: Sizes) -> list[Candidate]:
        white, kind = space.whitened, self._kind(space)
        path = descend(
            moments_of(white.rows, white.weights, seed_labels(space, sizes.top)),
            lambda moments: kind.fit(white.tiles, moments, 15 if len(moments.sizes) <= 20 else 6),
            kind.merge_costs,
            partial(self._judged, space),
            sizes.least,
            STRIDE,
            sizes.told,
        )
        return sizes.thinned(space, list(path))

    def refit(self, space: Space, core: Ints) -> Candidate:
        white = space.whitened
        start = moments_of(white.rows, white.weights, core)
        return self._judged(space, self._kind(space).fit(white.tiles, start, 10))

    def around(self, space: Space, core: Ints) -> Candidate:
        white = space.whitened
        return self._judged(space, moments_of(white.rows, white.weights, core))

    def _kind(self, space: Space) -> Mixture:
        return Mixture(self.prior * space.whitened.features, space.whitened.ridge)

    def _judged(self, space: Space, moments: Moments) -> Candidate:
        white, kind = space.whitened, self._kind(space)
        prototypes, n = kind.gaussians(moments), len(white.rows)
        if space.core.is_high_dim:  # tables are judged by other measures
            return self._candidate(white, prototypes, white.tiles.nearest(prototypes))
        terms = np.empty(n)
        labels, confidence, _ = white.tiles.assign(prototypes, Rule(POSTERIOR), terms=terms)
        likelihood = float(-terms @ white.weights / (2 * n))
        bic = likelihood - kind.free_parameters(moments) * np.log(n) / (2 * n)
        icl = bic + np.log(confidence) @ white.weights / n
        fit = Likelihood(likelihood, bic, icl, float(1 - confidence.mean()))
        return replace(self._candidate(white, prototypes, labels), fit=fit)


class SameOval(Oval):
    """Gaussians of one shape, each fit started from the round groups of its size."""

    table_views = "principal", "unskewed", "ranged", "half_whitened", "measurements"

    def candidates(self, space: Space, sizes: Sizes) -> list[Candidate]:
        return [self.refit(space, start.core) for start in ROUND.candidates(space, sizes)]


ROUND, OVAL, SAME_OVAL = Round(), Oval(3), SameOval(TIED)
