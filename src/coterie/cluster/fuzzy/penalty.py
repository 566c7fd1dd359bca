"""The hint term. Hinted rows take their memberships in turn, each seeing its partners' newest."""

from enum import IntEnum

import numpy as np

from coterie.cluster.prototypes.moments import OBJECTIVE, Prototypes, sums_width
from coterie.cluster.prototypes.rules import COMPETING, FUZZY, Rule, share
from coterie.cluster.prototypes.sweep import Tiles
from coterie.core.arrays import Bools, Floats
from coterie.core.jit import kernel
from coterie.hints.pairs import Hints, Links

ADDED_WEIGHT = 4.0  # a broken hint costs as much as this many average rows


class Penalty(IntEnum):
    """What Q is, in Pen(Q): the amount of a row that a cluster holds."""

    MEMBERSHIP = 0  # u, as in AFCC
    DISTANCE = 1  # u sqrt(D), as in SCAPC and M-SCAPC
    ADDED = 2  # u^m, whose update is FCM's with a longer distance, for any m


class HintedRows:
    """The hinted rows and their memberships. Other rows are swept apart from them."""

    def __init__(self, rows: Floats, hints: Hints, penalty: Penalty) -> None:
        self.hints, self.penalty = hints, penalty
        self._tiles, self._links = Tiles(rows), Links.of(len(rows), hints.ends)
        self.memberships: Floats = np.empty((len(rows), 0))
        self._distances: Floats = self.memberships

    def measure(self, prototypes: Prototypes, m: float) -> None:
        """Take the distances to new prototypes. If clusters have gone, start from FCM's shares."""
        self._distances = self._tiles.distances(prototypes)
        if self.memberships.shape != self._distances.shape:
            unweighted = prototypes._replace(costs=np.zeros(len(prototypes.costs)))
            self.memberships = self._tiles.memberships(unweighted, Rule(FUZZY, m))

    def alpha(self, error: float, mass: float, n_rows: float) -> float:
        """The weight at which breaking every hint would cost about as much as the data term."""
        if self.penalty == Penalty.ADDED:
            return ADDED_WEIGHT * error / mass
        if self.penalty == Penalty.MEMBERSHIP:
            return n_rows / len(self.hints) * error / mass
        totals = self._amounts(2.0).sum(axis=1)[self.hints.ends]
        return error / max(float(totals[:, 0] @ totals[:, 1]), 1e-12 * error, 1e-300)

    def update(self, costs: Floats, alpha: float, m: float) -> None:
        count = len(costs)
        rule = Rule(FUZZY, m) if self.penalty == Penalty.ADDED else Rule(COMPETING)
        scale = np.sqrt(self._distances) if self.penalty == Penalty.DISTANCE else np.empty((0, 0))
        _update_in_turn(
            rule,
            self._distances,
            scale,
            costs,
            alpha,
            self._links,
            self.hints.together,
            self._amounts(m),
            self.memberships,
            np.empty((4 * count + 3, 1)),
        )

    def value(self, m: float) -> float:
        """Pen(Q)."""
        first, second = self._amounts(m)[self.hints.ends.T]
        shared = np.einsum("ij,ij->i", first, second)
        split = first.sum(axis=1) * second.sum(axis=1) - shared
        return float(np.where(self.hints.together, split, shared).sum())

    def sums(self, prototypes: Prototypes, m: float, scatters: bool) -> Floats:
        pulls = self.memberships**m
        sums = np.zeros((len(prototypes.centers), sums_width(self._tiles.features, scatters)))
        self._tiles.add_given(prototypes.centers, self.memberships, pulls, sums)
        sums[0, OBJECTIVE] = np.vdot(pulls, self._distances)
        return sums

    def _amounts(self, m: float) -> Floats:
        if self.penalty == Penalty.DISTANCE:
            return self.memberships * np.sqrt(self._distances)
        return self.memberships ** (m if self.penalty == Penalty.ADDED else 1.0)


@kernel
def _update_in_turn(
    rule: Rule,
    distances: Floats,
    scale: Floats,
    costs: Floats,
    alpha: float,
    links: Links,
    together: Bools,
    amounts: Floats,
    memberships: Floats,
    space: Floats,
) -> None:
    count = len(costs)
    own, shares, pulls = space[:count], space[count : 2 * count], space[2 * count : 3 * count]
    pressure = space[3 * count : 4 * count].reshape(count)
    for i in range(len(distances)):
        for k in range(count):
            own[k, 0], pressure[k] = distances[i, k], 0.0
        for link in range(links.starts[i], links.starts[i + 1]):
            partner, total = amounts[links.partners[link]], 0.0
            for k in range(count):
                total += partner[k]
            for k in range(count):
                pressure[k] += total - partner[k] if together[links.pairs[link]] else partner[k]
        for k in range(count):
            weight = alpha * scale[i, k] if len(scale) else alpha
            pressure[k] = costs[k] + weight * max(pressure[k], 0.0)
        share(rule, own, pressure, shares, pulls, space[4 * count :])
        for k in range(count):
            memberships[i, k] = shares[k, 0]
            amount = pulls[k, 0] if rule.kind == FUZZY else shares[k, 0]
            amounts[i, k] = amount * scale[i, k] if len(scale) else amount
