"""What a person has said so far, and what follows from it."""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Ints
from coterie.hints import Hints


class Said(NamedTuple):
    first: int
    second: int
    together: bool | None  # None for "unsure"


class Knowledge:
    """A list of answers, checked. Raises `Contradiction`."""

    def __init__(self, ranks: Ints, answers: list[Said], trusted: bool = True) -> None:
        self.answers = answers
        same, apart = (
            [one[:2] for one in answers if one.together is kind] for kind in (True, False)
        )
        self.hints = Hints.check(ranks, same, apart, trusted=trusted)
        # Rows that must-links tie together share a name, which is negative so that no row has it.
        names = -1 - self.hints.groups
        self._names = dict(zip(self.hints.rows.tolist(), names.tolist(), strict=True))
        self._closed = {self._pair(i, j) for i, j, together in answers if not together}
        self.unsure = [one[:2] for one in answers if one.together is None]
        self.asked = np.unique([one[:2] for one in answers]).astype(np.int64)
        self.placed = np.unique(same + self.unsure).astype(np.int64)

    def _pair(self, i: int, j: int) -> frozenset[int]:
        return frozenset((self._names.get(i, i), self._names.get(j, j)))

    def is_open(self, i: int, j: int) -> bool:
        """Whether the answers neither imply this one nor have passed on it."""
        pair = self._pair(i, j)
        return len(pair) == 2 and pair not in self._closed

    def kept_apart_from(self, row: int) -> list[int]:
        return [
            i + j - row for i, j, together in self.answers if together is False and row in (i, j)
        ]
