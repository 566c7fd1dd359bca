"""Run affinity propagation exactly, without matrices of messages."""

import math
from typing import NamedTuple

import numpy as np

from coterie.cluster.affinity.memory import require_memory
from coterie.cluster.affinity.messages import RECALL_STRIDE, update_columns, update_rows
from coterie.cluster.affinity.similarities import Similarities, in_blocks, must_be_held
from coterie.cluster.affinity.state import ColumnState, History, RowState, Winners
from coterie.core.arrays import Floats, Ints
from coterie.distances.composite import PointSet
from coterie.parallel import map_blocks

_FORGOTTEN = 1e-16  # an iteration that weighs less than this cannot change a 64-bit sum
# Rows are split into lanes by their number alone, so sums never depend on the threads.
_LANE_ROWS, _MOST_LANES = 512, 64
_SPARE_SLOTS = 12
# The history starts with all that a damping of 0.9 needs. Slower runs get more as they go on.
_FIRST_DEPTH, _ADDED_DEPTH = 11 * RECALL_STRIDE, 4 * RECALL_STRIDE
# A row's state, its share of the lanes, and its slots while they are repacked.
_BYTES_PER_ROW = 4096


class Schedule(NamedTuple):
    """Stop after `max_iter` iterations, or once the exemplars have stood for `convergence_iter`."""

    damping: float
    max_iter: int
    convergence_iter: int

    @classmethod
    def for_damping(
        cls, damping: float, max_iter: int | None = None, convergence_iter: int | None = None
    ) -> "Schedule":
        """Fill what is missing in step with the time that a damped message takes to move."""
        lag = 1 / (1 - damping)
        window = convergence_iter or max(15, round(3 * lag))
        return cls(damping, max_iter or max(200, round(40 * lag), 2 * window), window)

    @property
    def horizon(self) -> int:
        """How many iterations the history has to hold."""
        needed = min(self.max_iter, math.log(_FORGOTTEN) / math.log(self.damping))
        return math.ceil(needed / RECALL_STRIDE) * RECALL_STRIDE


class Run(NamedTuple):
    exemplars: Ints
    n_iter: int
    converged: bool
    evidence: Floats  # a(k,k) + r(k,k) of each exemplar, in rising order


def bytes_needed(points: PointSet, schedule: Schedule) -> int:
    """About the memory that `propagate` starts with. It checks again before it takes more."""
    n, depth = len(points), min(schedule.horizon, _FIRST_DEPTH)
    return n * (_BYTES_PER_ROW + 16 * depth + (9 * n if must_be_held(points) else 0))


def propagate(points: PointSet, weights: Floats, preference: Floats, schedule: Schedule) -> Run:
    """The exemplars of two or more points, under s(i,k) = -weights[i] * distance(i,k)."""
    order, source = in_blocks(points, weights)
    messages = _Messages(source, preference[order], schedule)
    unchanged, converged = 0, False
    while messages.done < schedule.max_iter and not converged:
        n_exemplars, n_changed = messages.iterate()
        unchanged = 1 if n_changed else unchanged + 1
        # As in scikit-learn, the first iteration does not count toward a stable set.
        converged = (
            n_exemplars > 0 and min(unchanged, messages.done - 1) >= schedule.convergence_iter
        )
    rows = messages.rows
    evidence = np.sort((rows.own_availability + rows.own_responsibility)[rows.is_exemplar])
    return Run(np.sort(order[rows.is_exemplar]), messages.done, converged, evidence)


class _Messages:
    """The state of a run, whose slots grow as they fill."""

    def __init__(self, source: Similarities, preference: Floats, schedule: Schedule) -> None:
        n = len(preference)
        self.source, self.damping, self.horizon = source, schedule.damping, schedule.horizon
        self.rows, self.columns = RowState.start(preference), ColumnState.start(n)
        self.winners = Winners.empty(np.full(n, _SPARE_SLOTS))
        self.history = History.start(n, min(schedule.horizon, _FIRST_DEPTH))
        n_lanes = min(-(-n // _LANE_ROWS), _MOST_LANES)
        self.lane_rows = -(-n // n_lanes)
        self.shares = np.zeros((n_lanes, len(self.columns.support)))
        self.done = 0

    def iterate(self) -> tuple[int, int]:
        """How many rows are exemplars after one more iteration, and how many changed."""
        if any(map_blocks(self._update_lane, len(self.rows.best), self.lane_rows)):
            self.winners = self.winners.repacked(_SPARE_SLOTS)
        if self.done == len(self.history.decay) < self.horizon:
            self._deepen_history(min(_ADDED_DEPTH, self.horizon - self.done))
        counts = update_columns(
            self.rows, self.columns, self.history, self.damping, self.done, self.shares
        )
        self.done += 1
        return counts

    def _deepen_history(self, added: int) -> None:
        """One array at a time, so that only one is ever held twice."""
        n = len(self.rows.best)
        require_memory(8 * n * (self.done + 2 * added), n)
        for name in History._fields:
            old = getattr(self.history, name)
            deeper = np.pad(old, [(0, 0)] * (old.ndim - 1) + [(0, added)])
            self.history = self.history._replace(**{name: deeper})

    def _update_lane(self, lane: slice) -> bool:
        state = self.source, self.rows, self.columns, self.winners, self.history
        share = self.shares[lane.start // self.lane_rows]
        return update_rows(*state, self.damping, self.done, lane.start, lane.stop, share)
