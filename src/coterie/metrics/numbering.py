"""Compiled passes that number distinct integers and strings in order of first appearance."""

from typing import Any

import numpy as np

from coterie.core.arrays import Ints
from coterie.core.jit import inlined, kernel
from coterie.parallel import map_blocks

# Fewer rows than this are counted sooner than a thread can be woken.
BLOCK_ROWS = 1 << 19

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def integer_range(values: Ints) -> tuple[int, int]:
    """The smallest and the largest value."""
    if len(values) <= BLOCK_ROWS:
        return _range(values)
    ranges = map_blocks(lambda rows: _range(values[rows]), len(values), BLOCK_ROWS)
    lows, highs = zip(*ranges, strict=True)
    return min(lows), max(highs)


def number_integers(keys: Ints) -> tuple[Ints, Ints]:
    """Each row's number, and the first row that has each number."""
    slots, numbers, first_rows = _workspace(len(keys))
    return numbers, first_rows[: _number_integers(keys, slots, numbers, first_rows)]


def number_texts(texts: list[Any]) -> tuple[Ints, Ints] | None:
    """As `number_integers`, or None unless all are strings without a null character."""
    # One join reads the strings several times faster than any loop over Python objects.
    try:
        joined = ("\0".join(texts) + "\0").encode("utf-8", "surrogatepass")
    except TypeError:
        return None
    letters = np.frombuffer(joined, np.uint8)
    if len(letters) - np.count_nonzero(letters) != len(texts):
        return None
    slots, numbers, first_rows = _workspace(len(texts))
    starts = np.empty(len(texts), np.uint64)
    return numbers, first_rows[: _number_texts(letters, starts, slots, numbers, first_rows)]


def _workspace(n_rows: int) -> tuple[Ints, Ints, Ints]:
    """A hash table that stays under half full. Pages that are never touched cost nothing."""
    slots = np.zeros(1 << (2 * n_rows).bit_length(), np.uint32)
    return slots, np.empty(n_rows, np.int64), np.empty(n_rows, np.int64)


@kernel
def count_groups(values: Ints, low: int, span: int) -> Ints:
    sizes = np.zeros(span, np.int64)
    for i in range(len(values)):
        sizes[np.uint64(values[i] - low)] += 1
    return sizes


@kernel
def _range(values: Ints) -> tuple[int, int]:
    low = high = values[0]
    for i in range(len(values)):
        low, high = min(low, values[i]), max(high, values[i])
    return low, high


@inlined
def _scramble(key: np.uint64) -> np.uint64:
    """Spread every bit of the key over the low bits, which pick the slot."""
    key = (key ^ (key >> np.uint64(32))) * _GOLDEN
    key = (key ^ (key >> np.uint64(29))) * _GOLDEN
    return key ^ (key >> np.uint64(32))


@kernel
def _number_integers(keys: Ints, slots: Ints, numbers: Ints, first_rows: Ints) -> int:
    """A slot holds one more than its key's number, so that 0 means free."""
    mask, one, n_distinct = np.uint64(len(slots) - 1), np.uint64(1), 0
    for row in range(len(keys)):
        slot = _scramble(np.uint64(keys[row])) & mask
        while slots[slot] and keys[first_rows[slots[slot] - one]] != keys[row]:
            slot = (slot + one) & mask
        if not slots[slot]:
            first_rows[n_distinct] = row
            n_distinct += 1
            slots[slot] = n_distinct
        numbers[row] = slots[slot] - one
    return n_distinct


@inlined
def _same_text(letters: Ints, here: np.uint64, there: np.uint64) -> bool:
    while letters[here] == letters[there] and letters[here]:
        here += np.uint64(1)
        there += np.uint64(1)
    return letters[here] == letters[there]


@kernel
def _number_texts(letters: Ints, starts: Ints, slots: Ints, numbers: Ints, first_rows: Ints) -> int:
    """`letters` holds the texts end to end, each closed by a zero."""
    mask, one, n_distinct = np.uint64(len(slots) - 1), np.uint64(1), 0
    end = np.uint64(0)
    for row in range(len(numbers)):
        start, key = end, np.uint64(0)
        while letters[end]:
            key = key * np.uint64(257) + np.uint64(letters[end])
            end += one
        end += one
        slot = _scramble(key) & mask
        while slots[slot] and not _same_text(letters, start, starts[slots[slot] - one]):
            slot = (slot + one) & mask
        if not slots[slot]:
            first_rows[n_distinct], starts[n_distinct] = row, start
            n_distinct += 1
            slots[slot] = n_distinct
        numbers[row] = slots[slot] - one
    return n_distinct
