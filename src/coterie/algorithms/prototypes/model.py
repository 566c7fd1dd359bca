"""Fitted prototypes, ready to place new rows."""

from dataclasses import dataclass

import numpy as np

from coterie.algorithms.assignment import Assignment
from coterie.algorithms.prototypes.moments import Prototypes
from coterie.algorithms.prototypes.rules import Rule
from coterie.algorithms.prototypes.sweep import Tiles
from coterie.algorithms.prototypes.view import View
from coterie.arrays import Floats, Ints
from coterie.blocks import map_blocks

_BATCH_ROWS = 1 << 13


@dataclass(frozen=True)
class PrototypeModel:
    """`Prototypes` and a `Rule` in `view`'s coordinates. Prototype k is cluster `numbers[k]`."""

    view: View
    centers: Floats
    factors: Floats
    costs: Floats
    kind: int
    m: float
    numbers: Ints

    def assign(self, X: Floats) -> Assignment:
        def place(block: slice) -> Assignment:
            return Tiles(self.view(X[block])).assign(*self._terms()).renamed(self.numbers)

        return Assignment.join(map_blocks(place, len(X), _BATCH_ROWS))

    def memberships(self, X: Floats) -> Floats:
        """Rows by clusters."""
        out, (prototypes, rule) = np.empty((len(X), len(self.numbers))), self._terms()
        prototypes = prototypes.take(np.argsort(self.numbers))

        def fill(block: slice) -> None:
            out[block] = Tiles(self.view(X[block])).memberships(prototypes, rule)

        map_blocks(fill, len(X), _BATCH_ROWS)
        return out

    def _terms(self) -> tuple[Prototypes, Rule]:
        arrays = (
            np.require(a, float, ["C", "W"]) for a in (self.centers, self.factors, self.costs)
        )
        return Prototypes(*arrays), Rule(self.kind, float(self.m))
