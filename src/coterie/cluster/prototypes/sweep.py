"""Rows laid out in tiles, and what a pass over them can give."""

from typing import Any, Protocol

import numpy as np

from coterie.cluster.assignment import Assignment
from coterie.cluster.prototypes.moments import (
    Moments,
    Prototypes,
    moments_from_sums,
    sums_width,
)
from coterie.cluster.prototypes.passes import DISTANCES, PassBuffers, add_sums, run_pass, transpose
from coterie.cluster.prototypes.rules import NEAREST, Rule
from coterie.cluster.prototypes.transform import Transform
from coterie.core.arrays import Floats, Ints
from coterie.parallel import fill_rows, map_blocks

_WIDTH = 256  # the most rows in a tile
_HELD_SUMS = 1 << 23  # numbers in the sums of all blocks together
_BLOCK_WORK = 1 << 20  # multiplications that make a task worth handing to a thread


class Sweepable(Protocol):
    """Weighted rows, wherever they are held."""

    def sums(self, prototypes: Prototypes, rule: Rule, scatters: bool) -> Floats: ...


def sweep(rows: Sweepable, prototypes: Prototypes, rule: Rule, scatters: bool) -> Moments:
    return moments_from_sums(rows.sums(prototypes, rule, scatters), prototypes.centers)


class Tiles:
    """Weighted rows in this process, as tiles of features by rows."""

    def __init__(
        self, rows: Floats, weights: Floats | None = None, view: Transform | None = None
    ) -> None:
        """With a `view`, the tiles hold the rows as seen in it."""
        see = view or np.ascontiguousarray
        self.n_rows, self.features = len(rows), see(rows[:0]).shape[1]
        count = max(1, -(-self.n_rows // _WIDTH))
        self.width = width = max(1, -(-self.n_rows // (32 * count))) * 32
        self.values = fill_rows(
            (count, self.features, width),
            lambda block, out: transpose(see(rows[block.start * width : block.stop * width]), out),
        )
        self.weights = np.zeros((count, self.width))
        self.weights.ravel()[: self.n_rows] = 1 if weights is None else weights

    def sums(self, prototypes: Prototypes, rule: Rule, scatters: bool) -> Floats:
        shape = len(prototypes.centers), sums_width(self.features, scatters)

        def add_up(block: slice) -> Floats:
            out = PassBuffers(sums=np.zeros(shape))
            run_pass(self.values, self.weights, block.start, block.stop, prototypes, rule, out)
            return out.sums

        size, count = shape[0] * shape[1], len(self.values)
        tiles = max(self._block_tiles(size), -(-count // max(2, _HELD_SUMS // size)))
        total, *others = map_blocks(add_up, count, tiles)
        for other in others:
            total += other
        return total

    def memberships(self, prototypes: Prototypes, rule: Rule) -> Floats:
        """Rows by clusters."""
        out = PassBuffers(shares=np.empty((self.n_rows, len(prototypes.centers))))
        return self._record(prototypes, rule, out).shares

    def assign(self, prototypes: Prototypes, rule: Rule, **more: Any) -> Assignment:
        """Each row's two greatest shares. Arrays given as `shares` or `terms` are filled too."""
        result = Assignment.empty(self.n_rows)
        self._record(prototypes, rule, PassBuffers(**result._asdict(), **more))
        return result

    def nearest(self, prototypes: Prototypes) -> Ints:
        return self.assign(prototypes, Rule(NEAREST)).labels

    def distances(self, prototypes: Prototypes) -> Floats:
        """Rows by clusters."""
        return self.memberships(prototypes, Rule(DISTANCES))

    def add_given(self, centers: Floats, shares: Floats, pulls: Floats, sums: Floats) -> None:
        """Add to `sums` the moments under given shares and pulls, both rows by clusters."""
        tiled = np.zeros((2, len(self.values), len(centers), self.width))
        transpose(shares, tiled[0])
        transpose(pulls, tiled[1])
        gaps, spare = np.empty((self.features, self.width)), np.zeros((3, self.width))
        for tile, weights, *given in zip(self.values, self.weights, *tiled, strict=True):
            add_sums(tile, weights, centers, given[0], given[1], gaps, spare, sums)

    def _record(self, prototypes: Prototypes, rule: Rule, out: PassBuffers) -> PassBuffers:
        def run(block: slice) -> None:
            run_pass(self.values, self.weights, block.start, block.stop, prototypes, rule, out)

        work = prototypes.centers.size + prototypes.factors.size
        map_blocks(run, len(self.values), self._block_tiles(work))
        return out

    def _block_tiles(self, work_per_row: int) -> int:
        return max(1 + _BLOCK_WORK // (work_per_row * self.width), len(self.values) // 32)
