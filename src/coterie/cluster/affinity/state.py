"""What the replay scheme keeps in place of Frey and Dueck's two matrices of messages.

With damping L, "damp x toward y" means x = L x + (1 - L) y, and everything starts at 0. Let m1
and m2 be the largest and second largest a(i,k) + s(i,k) in row i; the largest is the row's winner.
One iteration is:

    damp r(i,k) toward s(i,k) - m1, or toward s(i,k) - m2 for the winner
    C(k) = r(k,k) + the sum over i != k of max(0, r(i,k))
    damp a(i,k) toward min(0, C(k) - max(0, r(i,k))), and a(k,k) toward C(k) - r(k,k)

Only the diagonal and the few pairs that have ever won their row need messages of their own. With
M(i) damped toward m1, c = 1 - L^t after t iterations, and a bar for "damped toward", the rest obey:

    I1  r(i,k) = c s(i,k) - M(i)
    I2  a(i,k) = the sum over past iterations u of
                 (1 - L) L^(t-u) min(0, C(k) - max(0, c s(i,k) - M(i))), with C, c and M as at u
    I3  a(i,k) <= bar(min(0, C(k)))
    I4  a(i,k) <= bar(C(k)) - bar(c) s(i,k) + bar(M(i))

I1 and I2 follow by unrolling the damping; I3 and I4 by dropping a max or a min from I2.
"""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Bools, Floats, Ints
from coterie.neighbors import LEAF


class RowState(NamedTuple):
    preference: Floats
    own_responsibility: Floats  # r(i,i)
    own_availability: Floats  # a(i,i)
    is_exemplar: Bools
    best: Floats  # M
    damped_best: Floats  # bar(M)
    runner_up: Ints  # the column that came second last time, or at first the row itself
    runner_up_similarity: Floats

    @classmethod
    def start(cls, preference: Floats) -> "RowState":
        n = len(preference)
        own_r, own_a, best, damped_best, similarity = np.zeros((5, n))
        return cls(
            preference,
            own_r,
            own_a,
            np.zeros(n, bool),
            best,
            damped_best,
            np.arange(n),
            similarity,
        )


class ColumnState(NamedTuple):
    """Padded to whole blocks. The padding's ceiling is -inf, so it never wins."""

    support: Floats  # C
    damped_support: Floats  # bar(C)
    ceiling: Floats  # the bound I3
    block_ceiling: Floats  # its largest value in each block

    @classmethod
    def start(cls, n: int) -> "ColumnState":
        n_blocks = -(-n // LEAF)
        support, damped_support, ceiling = np.zeros((3, n_blocks * LEAF))
        ceiling[n:] = -np.inf
        return cls(support, damped_support, ceiling, np.zeros(n_blocks))


class Winners(NamedTuple):
    """The pairs off the diagonal that have ever won. I1 to I4 do not cover them.

    Row i uses the slots from `starts[i]` to `stops[i]`, and has room up to `starts[i + 1]`.
    """

    starts: Ints
    stops: Ints
    column: Ints
    similarity: Floats
    responsibility: Floats
    availability: Floats  # lags one update behind, until the row is next visited

    @classmethod
    def empty(cls, room: Ints) -> "Winners":
        starts = np.append(0, room.cumsum()).astype(np.uint32)
        n_slots = starts[-1]
        return cls(starts, starts[:-1].copy(), np.zeros(n_slots, np.int64), *np.zeros((3, n_slots)))

    def repacked(self, spare: int) -> "Winners":
        """The same pairs, with room in each row for half as many again and `spare` more."""
        used = self.stops - self.starts[:-1]
        wider = Winners.empty(used + used // 2 + spare)
        wider.stops[:] += used
        source, target = self._slots_in_use, wider._slots_in_use
        for old, new in zip(self[2:], wider[2:], strict=True):
            new[target] = old[source]
        return wider

    @property
    def _slots_in_use(self) -> Bools:
        return np.arange(len(self.column)) < np.repeat(self.stops, np.diff(self.starts))


class History(NamedTuple):
    """The terms of I2, in a ring: the oldest iteration is overwritten once it weighs nothing."""

    best: Floats  # rows by iterations: M
    support: Floats  # columns by iterations: C
    growth: Floats  # c
    decay: Floats  # (1 - L) L^(t-u), and 0 in places not yet used

    @classmethod
    def start(cls, n: int, n_iterations: int) -> "History":
        # Apart, so that each is freed as soon as a deeper one replaces it.
        best, support = np.zeros((n, n_iterations)), np.zeros((n, n_iterations))
        return cls(best, support, *np.zeros((2, n_iterations)))
