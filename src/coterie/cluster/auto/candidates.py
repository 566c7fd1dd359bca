"""Groupings worth considering, from each family of methods."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from coterie.cluster.assignment import compacted, renumbered
from coterie.cluster.auto.data import SearchData, Space
from coterie.cluster.communities import merge_down
from coterie.cluster.prototypes.merge_path import descend, ward_costs
from coterie.cluster.prototypes.mixture import TIED, Mixture, k_means, moments_of
from coterie.cluster.prototypes.model import PrototypeModel
from coterie.cluster.prototypes.moments import Moments, Prototypes
from coterie.cluster.prototypes.rules import POSTERIOR, Rule
from coterie.cluster.prototypes.seeding import spread_out
from coterie.core.arrays import Floats, Ints
from coterie.core.lazy import lazy

STRIDE = 0.05


class Likelihood(NamedTuple):
    """How well a Gaussian mixture describes the core, in nats for each row."""

    likelihood: float = -np.inf
    bic: float = -np.inf  # less the cost of its parameters
    icl: float = -np.inf  # and less the cost of naming each row's group
    overlap: float = 0.0  # the expected share of rows in the wrong group


class Members:
    """The group of each core row. Most candidates lose before any other row needs one."""

    def __init__(self, core: Ints, label_all: Callable[[], Ints]) -> None:
        self.core, self._label_all = core, label_all

    @lazy
    def labels(self) -> Ints:
        return self._label_all()

    @lazy
    def signature(self) -> bytes:
        """The same for the same groups of the core, however they are numbered."""
        return renumbered(self.core, None).astype(np.int16).tobytes()


@dataclass(frozen=True, eq=False)
class Candidate:
    """One way to group the rows, and how well they support it."""

    method: str  # "peaks", "mixture", "graph", or "none" for a single group
    description: str
    n_clusters: int
    members: Members
    evidence: float = 0.0  # log odds against the best candidate
    model: PrototypeModel | None = None
    fit: Likelihood = Likelihood()  # noqa: RUF009 (a tuple)

    @property
    def labels(self) -> Ints:
        """Of the field's rows."""
        return self.members.labels

    @property
    def core(self) -> Ints:
        """The labels of the core's rows, without the numbers that none of them has."""
        return self.members.core


def labelled(data: SearchData, method: str, description: str, labels: Ints) -> Candidate:
    members = Members(compacted(labels[data.core]), labels.view)
    return Candidate(method, description, int(labels.max()) + 1, members)


def one_group(data: SearchData) -> Candidate:
    return labelled(data, "none", "no groups", np.zeros(len(data.X), np.int64))


def _modelled(
    description: str, space: Space, prototypes: Prototypes, core: Ints, scale: float = 1.0
) -> Candidate:
    """The mixture of the prototypes that `core` uses. Its distances are in units of `scale`."""
    prototypes = prototypes.take(np.flatnonzero(np.bincount(core)))
    members = Members(compacted(core), partial(space.label_all, prototypes))
    count, view = len(prototypes.centers), space.view.divided(scale)
    scaled = prototypes._replace(centers=prototypes.centers / scale)
    model = PrototypeModel(view, *scaled, *Rule(POSTERIOR), np.arange(count))
    return Candidate("mixture", description, count, members, model=model)


def _gaussian(space: Space, kind: Mixture, moments: Moments) -> Candidate:
    description = "oval groups of one shape" if kind.prior >= TIED else "oval groups"
    prototypes, n = kind.gaussians(moments), len(space.rows)
    if not space.wants_fit:
        return _modelled(description, space, prototypes, space.tiles.nearest(prototypes))
    terms = np.empty(n)
    labels, confidence, _ = space.tiles.assign(prototypes, Rule(POSTERIOR), terms=terms)
    likelihood = -terms @ space.weights / (2 * n)
    bic = likelihood - kind.free_parameters(moments) * np.log(n) / (2 * n)
    icl = bic + np.log(confidence) @ space.weights / n
    fit = Likelihood(likelihood, bic, icl, float(1 - confidence.mean()))
    return replace(_modelled(description, space, prototypes, labels), fit=fit)


def headroom(k: int) -> int:
    """The rung from which a ladder starts in order to reach k groups by merging."""
    return k + 2 + k // 4


def seeds(data: SearchData, count: int) -> Moments:
    space = data.principal
    centers = spread_out(space.rows, data.core_weights, min(count, len(space.rows)), data.rng)
    return k_means(space.tiles, centers, 10)


def _members(data: SearchData, centers: Floats) -> Ints:
    return compacted(data.principal.tiles.nearest(Prototypes.round(centers)))


def round_groups(
    data: SearchData, start: Moments, least: int, k: int | None
) -> Iterator[Candidate]:
    """The k-means ladder. Each rung is a mixture of equal spheres."""
    space = data.principal

    def judge(moments: Moments) -> Candidate:
        deviation = np.sqrt(moments.objective / space.rows.size + 1e-12)
        centers = Prototypes.round(moments.means)
        return _modelled("round groups", space, centers, space.tiles.nearest(centers), deviation)

    return descend(
        start, lambda rung: k_means(space.tiles, rung.means), ward_costs, judge, least, STRIDE, k
    )


def oval_groups(
    data: SearchData, start: Moments, least: int, prior: float, k: int | None
) -> Iterator[Candidate]:
    """The ladder of mixtures in which each group has a shape of its own."""
    space = data.whitened
    kind = Mixture(prior * space.features, space.ridge)

    def fit(moments: Moments) -> Moments:
        return kind.fit(space.tiles, moments, 15 if len(moments.sizes) <= 20 else 6)

    def judge(moments: Moments) -> Candidate:
        return _gaussian(space, kind, moments)

    first = moments_of(space.rows, data.core_weights, _members(data, start.means))
    return descend(first, fit, kind.merge_costs, judge, least, STRIDE, k)


def refitted(data: SearchData, groups: Candidate, prior: float) -> Candidate:
    """A mixture that starts from another candidate's groups."""
    space = data.whitened
    kind = Mixture(prior * space.features, space.ridge)
    start = moments_of(space.rows, data.core_weights, groups.core)
    return _gaussian(space, kind, kind.fit(space.tiles, start, 10))


def peak_groups(data: SearchData, labels: Ints) -> Candidate:
    return labelled(data, "peaks", "dense regions with valleys between them", labels)


def linked_groups(data: SearchData, start: Moments, least: int) -> Iterator[Candidate]:
    """The ladder of groups of close neighbours, whatever their shape."""
    for core in merge_down(data.neighbors, _members(data, start.means), least):
        members = Members(core, partial(data.extend, core))
        yield Candidate("graph", "groups of close neighbours", int(core.max()) + 1, members)
