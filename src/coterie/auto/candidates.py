"""Groupings worth considering, from each family of methods."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from coterie.algorithms.assignment import compacted
from coterie.algorithms.communities import merge_down
from coterie.algorithms.prototypes.ladder import descend, ward_costs
from coterie.algorithms.prototypes.mixture import TIED, Mixture, k_means, moments_of
from coterie.algorithms.prototypes.model import PrototypeModel
from coterie.algorithms.prototypes.moments import Moments, Prototypes
from coterie.algorithms.prototypes.rules import NEAREST, POSTERIOR, Rule
from coterie.algorithms.prototypes.seeding import spread_out
from coterie.algorithms.prototypes.sweep import sweep
from coterie.arrays import Floats, Ints
from coterie.auto.field import Field, Space
from coterie.distances import as_points
from coterie.neighbors import NeighborIndex

STRIDE = 0.05
_ALIKE = "oval groups of one shape"


class Fit(NamedTuple):
    """How well a Gaussian mixture describes the core, in nats for each row."""

    likelihood: float = -np.inf
    bic: float = -np.inf  # less the cost of its parameters
    icl: float = -np.inf  # and less the cost of naming each row's group
    overlap: float = 0.0  # the expected share of rows in the wrong group


@dataclass(frozen=True, eq=False)
class Candidate:
    """One way to group the rows, and how well they support it."""

    method: str  # "peaks", "mixture", "graph", or "none" for a single group
    description: str
    n_clusters: int
    evidence: float = 0.0  # log odds against the best candidate
    labels: Ints = field(default_factory=lambda: np.empty(0, np.int64), repr=False)  # of the field
    model: PrototypeModel | None = field(default=None, repr=False)
    fit: Fit = field(default=Fit(), repr=False)


def labelled(method: str, description: str, labels: Ints) -> Candidate:
    return Candidate(method, description, int(labels.max()) + 1, labels=labels)


def one_group(field: Field) -> Candidate:
    return labelled("none", "no groups", np.zeros(len(field.X), np.int64))


def _modelled(description: str, space: Space, prototypes: Prototypes, fit: Fit) -> Candidate:
    labels = space.all_tiles.assign(prototypes, Rule(NEAREST)).labels
    used = np.flatnonzero(np.bincount(labels))
    model = PrototypeModel(
        space.view, *prototypes.take(used), *Rule(POSTERIOR), np.arange(len(used))
    )
    return Candidate("mixture", description, len(used), 0.0, compacted(labels), model, fit)


def _gaussian(description: str, space: Space, kind: Mixture, moments: Moments) -> Candidate:
    prototypes, n = kind.gaussians(moments), len(space.rows)
    if not space.wants_fit:
        return _modelled(description, space, prototypes, Fit())
    shared, whole = (
        -sweep(space.tiles, prototypes, Rule(rule), False).objective / (2 * n)
        for rule in (POSTERIOR, NEAREST)
    )
    charge = kind.free_parameters(moments) * np.log(n) / (2 * n)
    overlap = 1 - space.tiles.assign(prototypes, Rule(POSTERIOR)).confidence.mean()
    return _modelled(
        description, space, prototypes, Fit(shared, shared - charge, whole - charge, float(overlap))
    )


def headroom(k: int) -> int:
    """The rung from which a ladder starts in order to reach k groups by merging."""
    return k + 2 + k // 4


def seeds(field: Field, count: int) -> Moments:
    space = field.plain
    centers = spread_out(space.rows, field.core_weights, min(count, len(space.rows)), field.rng)
    return k_means(space.tiles, centers, 10)


def _members(field: Field, centers: Floats) -> Ints:
    return compacted(field.plain.tiles.assign(Prototypes.round(centers), Rule(NEAREST)).labels)


def round_groups(field: Field, start: Moments, least: int, k: int | None) -> Iterator[Candidate]:
    """The k-means ladder. Each rung is a mixture of equal spheres."""
    space = field.plain

    def judge(moments: Moments) -> Candidate:
        variance = moments.objective / space.rows.size + 1e-12
        factors = np.tile(np.eye(space.features) / np.sqrt(variance), (len(moments.means), 1, 1))
        prototypes = Prototypes(moments.means, factors, np.zeros(len(factors)))
        return _modelled("round groups", space, prototypes, Fit())

    return descend(
        start, lambda rung: k_means(space.tiles, rung.means), ward_costs, judge, least, STRIDE, k
    )


def oval_groups(
    field: Field, start: Moments, least: int, prior: float, k: int | None
) -> Iterator[Candidate]:
    """The ladder of mixtures in which each group has a shape of its own."""
    space = field.whitened
    kind = Mixture(prior * space.features, space.ridge)

    def fit(moments: Moments) -> Moments:
        return kind.fit(space.tiles, moments, 15 if len(moments.sizes) <= 20 else 6)

    def judge(moments: Moments) -> Candidate:
        return _gaussian(_ALIKE if prior == TIED else "oval groups", space, kind, moments)

    first = moments_of(space.rows, field.core_weights, _members(field, start.means))
    return descend(first, fit, kind.merge_costs, judge, least, STRIDE, k)


def alike_groups(field: Field, rung: Candidate) -> Candidate:
    """A mixture whose groups share one shape, started from another candidate's groups."""
    space = field.whitened
    kind = Mixture(TIED, space.ridge)
    start = moments_of(space.rows, field.core_weights, compacted(rung.labels[field.core]))
    return _gaussian(_ALIKE, space, kind, kind.fit(space.tiles, start, 10))


def peak_groups(labels: Ints) -> Candidate:
    return labelled("peaks", "dense regions with valleys between them", labels)


def linked_groups(field: Field, start: Moments, least: int) -> Iterator[Candidate]:
    """The ladder of groups of close neighbours, whatever their shape."""
    points = as_points(field.plain.all_rows)
    nearest: Ints | slice = slice(None)
    if len(field.core) < len(field.X):
        nearest = NeighborIndex(points.take(field.core)).nearest(1, points).rows[:, 0]
    for labels in merge_down(field.neighbors, _members(field, start.means), least):
        yield labelled("graph", "groups of close neighbours", labels[nearest])
