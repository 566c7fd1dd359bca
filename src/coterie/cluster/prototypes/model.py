"""Fitted prototypes, ready to place new rows."""

from dataclasses import dataclass

import numpy as np

from coterie.cluster.assignment import Assignment
from coterie.cluster.prototypes.moments import Prototypes
from coterie.cluster.prototypes.rules import Rule
from coterie.cluster.prototypes.sweep import Tiles
from coterie.cluster.prototypes.transform import Transform
from coterie.core.arrays import Floats, Ints

_BATCH_ROWS, _BATCH_CELLS = 1 << 15, 1 << 18


@dataclass(frozen=True)
class PrototypeModel:
    """`Prototypes` and a `Rule` in `view`'s coordinates. Prototype k is cluster `numbers[k]`."""

    view: Transform
    centers: Floats
    factors: Floats
    costs: Floats
    kind: int
    m: float
    numbers: Ints

    def assign(self, X: Floats, memberships: Floats | None = None) -> Assignment:
        """`memberships`, if given, is filled in the same pass."""
        terms, order = self._terms(), np.argsort(self.numbers)

        def place(block: slice) -> Assignment:
            tiles = Tiles(X[block], view=self.view)
            if memberships is None:
                return tiles.assign(*terms).renamed(self.numbers)
            shares = np.empty((tiles.n_rows, len(order)))
            placed = tiles.assign(*terms, shares=shares)
            shares.take(order, 1, memberships[block], "clip")
            return placed.renamed(self.numbers)

        return Assignment.by_blocks(place, len(X), min(_BATCH_ROWS, 1 + _BATCH_CELLS // X.shape[1]))

    def memberships(self, X: Floats) -> Floats:
        """Rows by clusters."""
        self.assign(X, out := np.empty((len(X), len(self.numbers))))
        return out

    def _terms(self) -> tuple[Prototypes, Rule]:
        arrays = (
            np.require(a, float, ["C", "W"]) for a in (self.centers, self.factors, self.costs)
        )
        return Prototypes(*arrays), Rule(self.kind, float(self.m))
