"""One iteration of affinity propagation, by replay. `state` has the notation and I1 to I4."""

from typing import NamedTuple

import numpy as np

from coterie.cluster.affinity.similarities import Similarities, fill_block, fill_bounds
from coterie.cluster.affinity.state import ColumnState, History, RowState, Winners
from coterie.core.arrays import Floats
from coterie.core.jit import inlined, kernel
from coterie.neighbors import LEAF

RECALL_STRIDE = 32  # the history is read in whole multiples of this, which suits vector units


class _Leaders(NamedTuple):
    """The two largest values of a + s found so far in a row, and where they are."""

    first: float
    first_column: int
    first_similarity: float
    first_availability: float
    second: float
    second_column: int
    second_similarity: float


class _Clock(NamedTuple):
    damping: float
    growth: float  # c, before this iteration
    next_growth: float
    damped_growth: float  # bar(c)
    depth: int  # how much of the history is in use


@kernel
def update_rows(
    source: Similarities,
    rows: RowState,
    columns: ColumnState,
    winners: Winners,
    history: History,
    damping: float,
    done: int,
    start: int,
    stop: int,
    support: Floats,
) -> bool:
    """Send the responsibilities of some rows after `done` iterations; say if any filled its slots.

    Writes only to those rows and to `support`, their share of the next C. Each row must have a
    free slot.
    """
    faded = damping**done
    clock = _Clock(
        damping,
        1 - faded,
        1 - faded * damping,
        1 - faded - done * (1 - damping) * faded,
        min(-(-done // RECALL_STRIDE) * RECALL_STRIDE, len(history.decay)),
    )
    n_blocks = len(columns.block_ceiling)
    bounds, block = np.empty(n_blocks), np.empty(len(support) // n_blocks)
    kept = np.empty(done + 1)  # a row gains at most one winner an iteration
    for k in range(len(support)):
        support[k] = 0.0
    any_full = False
    for i in range(start, stop):
        fill_bounds(source, i, bounds)
        top = _lead_among_known(i, rows, columns, winners, history, clock)
        top = _lead_among_rest(
            i, top, source, rows, columns, winners, history, clock, bounds, block
        )
        _enrol_winner(i, top, rows, winners, clock)
        _send_responsibilities(i, top, rows, winners, damping)
        _add_support(i, source, rows, winners, clock, bounds, block, kept, support)
        any_full |= winners.stops[i] == winners.starts[i + 1]
    return any_full


@inlined
def _lead_among_known(
    i: int, rows: RowState, columns: ColumnState, winners: Winners, history: History, clock: _Clock
) -> _Leaders:
    """Step 1: the diagonal, past winners and the last runner-up set a high bar for the rest."""
    similarity, availability = rows.preference[i], rows.own_availability[i]
    top = _Leaders(similarity + availability, i, similarity, availability, -np.inf, -1, 0.0)
    for slot in range(winners.starts[i], winners.stops[i]):
        k = winners.column[slot]
        target = min(0.0, columns.support[k] - max(0.0, winners.responsibility[slot]))
        availability = _damped(winners.availability[slot], target, clock.damping)
        winners.availability[slot] = availability
        top = _challenged(top, k, winners.similarity[slot], availability)
    k, similarity = rows.runner_up[i], rows.runner_up_similarity[i]
    is_counted = _has_own_messages(i, k, winners)
    # No branch around the call: Numba would count references to every array, for every row.
    availability = _recall(i, k, similarity, history, 0 if is_counted else clock.depth)
    return _challenged(top, k, similarity, -np.inf if is_counted else availability)


@inlined
def _lead_among_rest(
    i: int,
    top: _Leaders,
    source: Similarities,
    rows: RowState,
    columns: ColumnState,
    winners: Winners,
    history: History,
    clock: _Clock,
    bounds: Floats,
    block: Floats,
) -> _Leaders:
    """Step 2: rule out whole blocks by I3 and single pairs by I3 and I4; replay those left."""
    damped_best, runner_up = rows.damped_best[i], rows.runner_up[i]
    # The row's own block goes first, as it is likeliest to raise the bar.
    for first, last in ((i // LEAF, len(bounds)), (0, i // LEAF)):
        for b in range(first, last):
            if bounds[np.uint64(b)] + columns.block_ceiling[np.uint64(b)] <= top.second:
                continue
            fill_block(source, i, b, block)
            offset, survivors = b * LEAF, 0
            for j in range(len(block)):
                most = _upper_bound(block[j], offset + j, damped_best, columns, clock)
                survivors |= int(most > top.second) << j
            while survivors:
                j = _lowest_bit(survivors)
                survivors &= survivors - 1
                k, similarity = offset + j, block[j]
                if k == runner_up or _has_own_messages(i, k, winners):
                    continue
                if _upper_bound(similarity, k, damped_best, columns, clock) > top.second:
                    availability = _recall(i, k, similarity, history, clock.depth)
                    top = _challenged(top, k, similarity, availability)
    return top


@inlined
def _enrol_winner(i: int, top: _Leaders, rows: RowState, winners: Winners, clock: _Clock) -> None:
    """Step 3: a first-time winner leaves I1 now, so it takes a slot before M changes."""
    rows.runner_up[i], rows.runner_up_similarity[i] = top.second_column, top.second_similarity
    if not _has_own_messages(i, top.first_column, winners):
        slot = winners.stops[i]
        winners.stops[i] += 1
        winners.column[slot] = top.first_column
        winners.similarity[slot] = top.first_similarity
        winners.availability[slot] = top.first_availability
        winners.responsibility[slot] = clock.growth * top.first_similarity - rows.best[i]


@inlined
def _send_responsibilities(
    i: int, top: _Leaders, rows: RowState, winners: Winners, damping: float
) -> None:
    """Step 4: by I1, updating M updates every responsibility that is not stored."""
    rows.best[i] = _damped(rows.best[i], top.first, damping)
    target = rows.preference[i] - _rival(top, i)
    rows.own_responsibility[i] = _damped(rows.own_responsibility[i], target, damping)
    for slot in range(winners.starts[i], winners.stops[i]):
        target = winners.similarity[slot] - _rival(top, winners.column[slot])
        winners.responsibility[slot] = _damped(winners.responsibility[slot], target, damping)


@inlined
def _add_support(
    i: int,
    source: Similarities,
    rows: RowState,
    winners: Winners,
    clock: _Clock,
    bounds: Floats,
    block: Floats,
    kept: Floats,
    support: Floats,
) -> None:
    """Step 5: add max(0, I1) wherever it can be positive, then overwrite it where I1 is void."""
    first_slot = winners.starts[i]
    own, best = support[i] + rows.own_responsibility[i], rows.best[i]
    for slot in range(winners.starts[i], winners.stops[i]):
        kept[slot - first_slot] = support[winners.column[slot]] + max(
            0.0, winners.responsibility[slot]
        )
    for b in range(len(bounds)):
        if clock.next_growth * bounds[b] > best:
            fill_block(source, i, b, block)
            offset = b * LEAF
            for j in range(len(block)):
                support[np.uint64(offset + j)] += max(0.0, clock.next_growth * block[j] - best)
    for slot in range(winners.starts[i], winners.stops[i]):
        support[winners.column[slot]] = kept[slot - first_slot]
    support[i] = own


@kernel
def update_columns(
    rows: RowState,
    columns: ColumnState,
    history: History,
    damping: float,
    done: int,
    shares: Floats,
) -> tuple[int, int]:
    """End an iteration. Return how many rows are exemplars, and how many changed that status."""
    now = done % len(history.decay)
    for u in range(len(history.decay)):
        history.decay[u] *= damping
    history.decay[now], history.growth[now] = 1 - damping, 1 - damping ** (done + 1)
    for lane in range(len(shares)):
        for k in range(len(columns.support)):
            columns.support[k] = (columns.support[k] if lane else 0.0) + shares[lane, k]

    n_exemplars = n_changed = 0
    for k in range(len(rows.best)):
        support, best, own = columns.support[k], rows.best[k], rows.own_responsibility[k]
        history.best[k, now], history.support[k, now] = best, support
        rows.damped_best[k] = _damped(rows.damped_best[k], best, damping)
        columns.damped_support[k] = _damped(columns.damped_support[k], support, damping)
        columns.ceiling[k] = _damped(columns.ceiling[k], min(0.0, support), damping)
        highest = columns.block_ceiling[k // LEAF] if k % LEAF else -np.inf
        columns.block_ceiling[k // LEAF] = max(highest, columns.ceiling[k])
        rows.own_availability[k] = _damped(rows.own_availability[k], support - own, damping)
        is_exemplar = rows.own_availability[k] + own > 0
        n_exemplars += is_exemplar
        n_changed += is_exemplar != rows.is_exemplar[k]
        rows.is_exemplar[k] = is_exemplar
    return n_exemplars, n_changed


@inlined
def _recall(i: int, k: int, similarity: float, history: History, depth: int) -> float:
    """a(i,k), by I2."""
    availability = 0.0
    for u in range(depth):
        responsibility = history.growth[u] * similarity - history.best[i, u]
        availability += history.decay[u] * min(
            0.0, history.support[k, u] - max(0.0, responsibility)
        )
    return availability


@inlined
def _upper_bound(
    similarity: float, k: int, damped_best: float, columns: ColumnState, clock: _Clock
) -> float:
    """The most that a(i,k) + s(i,k) can be, by I3 and I4."""
    by_support = (1 - clock.damped_growth) * similarity + columns.damped_support[np.uint64(k)]
    return min(similarity + columns.ceiling[np.uint64(k)], by_support + damped_best)


@inlined
def _challenged(top: _Leaders, k: int, similarity: float, availability: float) -> _Leaders:
    value = similarity + availability
    if value > top.first:
        return _Leaders(
            value, k, similarity, availability, top.first, top.first_column, top.first_similarity
        )
    if value > top.second:
        return _Leaders(top[0], top[1], top[2], top[3], value, k, similarity)
    return top


@inlined
def _rival(top: _Leaders, k: int) -> float:
    return top.second if k == top.first_column else top.first


@inlined
def _has_own_messages(i: int, k: int, winners: Winners) -> bool:
    found = k == i
    for slot in range(winners.starts[i], winners.stops[i]):
        found |= winners.column[slot] == k
    return found


@inlined
def _damped(old: float, target: float, damping: float) -> float:
    return damping * old + (1 - damping) * target


@inlined
def _lowest_bit(mask: int) -> int:
    """A power of two, as a float, holds its own logarithm in its exponent bits."""
    return int(np.float64(mask & -mask).view(np.int64) >> 52) - 1023
