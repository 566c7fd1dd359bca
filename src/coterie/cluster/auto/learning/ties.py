"""Which group each set of rows that must-links tie together is in, by a mean field."""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.jit import kernel
from coterie.hints import Hints

SHARPNESS = 7.0  # log odds for a whole unit of predicted membership
FOUNDING = 2.0  # log odds against a new group
APART_DOUBT = 0.05  # that a cannot-link is wrong
OCCUPIED = 0.3  # rows, from which a group counts as being there
MOST_ROWS = 400
_SWEEPS = 12


class Ties(NamedTuple):
    """The hinted rows that are learned from, in their sets."""

    rows: Ints  # input rows
    sets: Ints  # of each
    apart: Floats  # sets by sets: how many cannot-links lie between them

    @classmethod
    def of(cls, hints: Hints, usable: Ints) -> "Ties":
        """From these places in `hints.rows`. Of too many, those that say most are kept."""
        groups, ends = hints.groups, hints.groups[hints.ends[~hints.together]]
        if len(usable) > MOST_ROWS:
            # A row that stands alone says little without the other end of its cannot-link.
            draws = np.random.default_rng(0).random(len(groups))
            sizes = np.bincount(groups)[groups]
            keys = np.where(sizes > 2, draws / sizes, draws[groups] + (sizes == 1))
            usable = np.sort(usable[np.argsort(keys[usable], kind="stable")[:MOST_ROWS]])
        names, sets = np.unique(groups[usable], return_inverse=True)
        ends = names.searchsorted(ends[np.isin(ends, names).all(axis=1)])
        apart = np.zeros((len(names), len(names)))
        np.add.at(apart, (ends[:, 0], ends[:, 1]), 1)
        np.fill_diagonal(apart, 0)
        return cls(hints.rows[usable], sets, apart + apart.T)

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.sets)

    def shares(
        self, precision: Floats, prior: Floats, free: int, start: Floats | None = None
    ) -> Floats:
        """Sets by groups. The rows' memberships are a Gaussian process about `prior`.

        Groups from `free` on may be founded.
        """
        members, sizes = np.eye(len(self.apart))[self.sets], self.sizes
        pulls, homes = SHARPNESS * members.T @ precision, members.T @ (prior > 0) / sizes[:, None]
        # A set that has grown was told apart from the other by each of its rows, in effect.
        apart = self.apart * np.minimum(sizes[:, None], sizes)
        order = np.lexsort((-apart.sum(axis=1), -sizes))
        shares = (homes if start is None else start).copy()
        _settle(-pulls @ members, pulls @ prior, homes, apart, order, free, shares)
        return shares


@kernel
def _settle(
    pulls: Floats, field: Floats, homes: Floats, apart: Floats, order: Ints, free: int, q: Floats
) -> None:
    count = q.shape[1]
    odds, filled = np.empty(count), np.empty(count)
    for _ in range(_SWEEPS):
        for one in order:
            for k in range(count):
                q[one, k], odds[k], filled[k] = 0.0, field[one, k], homes[one, k]
            for other in range(len(q)):
                for k in range(count):
                    odds[k] += pulls[one, other] * q[other, k]
                    filled[k] += q[other, k]
                for k in range(count if apart[one, other] else 0):
                    odds[k] += apart[one, other] * np.log(1 - (1 - APART_DOUBT) * q[other, k])
            may_found, most, total = True, -np.inf, 0.0
            for k in range(count):
                if filled[k] >= OCCUPIED:
                    odds[k] += np.log(min(filled[k], 1.0))
                elif k >= free and may_found:  # empty groups are all alike, so one stands for them
                    odds[k] -= FOUNDING
                    may_found = False
                else:
                    odds[k] = -np.inf
                most = max(most, odds[k])
            for k in range(count):
                odds[k] = np.exp(odds[k] - most) if most > -np.inf else homes[one, k]
                total += odds[k]
            for k in range(count):
                q[one, k] = odds[k] / total
