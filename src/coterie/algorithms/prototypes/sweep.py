"""One fused pass over the rows: distances, shares and moments, a tile at a time."""

from typing import NamedTuple, Protocol

import numpy as np

from coterie.algorithms.assignment import Assignment
from coterie.algorithms.prototypes.moments import (
    Moments,
    Prototypes,
    moments_from_sums,
    sums_width,
)
from coterie.algorithms.prototypes.rules import NEAREST, Rule, share
from coterie.algorithms.prototypes.view import View
from coterie.arrays import Floats, Ints
from coterie.blocks import fill_rows, map_blocks
from coterie.distances.folds import Squares, fill_totals
from coterie.jit import kernel

_DISTANCES = -1  # in place of a rule: stop at the distances
_BLOCK_WORK = 1 << 20  # multiplications that make a task worth handing to a thread


class Sweepable(Protocol):
    """Weighted rows, wherever they are held."""

    def sums(self, prototypes: Prototypes, rule: Rule, scatters: bool) -> Floats: ...


def sweep(rows: Sweepable, prototypes: Prototypes, rule: Rule, scatters: bool) -> Moments:
    return moments_from_sums(rows.sums(prototypes, rule, scatters), prototypes.centers)


class _Outputs(NamedTuple):
    """What a pass is to record. Arrays of no rows are skipped."""

    sums: Floats = np.empty((0, 0))
    shares: Floats = np.empty((0, 0))
    terms: Floats = np.empty(0)  # of the objective
    labels: Ints = np.empty(0, np.int64)
    confidence: Floats = np.empty(0)
    runner_up: Ints = np.empty(0, np.int64)


class Tiles:
    """Weighted rows in this process, as tiles of features by rows."""

    def __init__(
        self, rows: Floats, weights: Floats | None = None, view: View | None = None
    ) -> None:
        """With a `view`, the tiles hold the rows as seen in it."""
        see = view or np.ascontiguousarray
        self.n_rows, self.features = len(rows), see(rows[:0]).shape[1]
        count = max(1, -(-self.n_rows // (256 if self.features <= 32 else 64)))
        self.width = width = max(1, -(-self.n_rows // (32 * count))) * 32
        self.values = fill_rows(
            (count, self.features, width),
            lambda block, out: _transpose(see(rows[block.start * width : block.stop * width]), out),
        )
        self.weights = np.zeros((count, self.width))
        self.weights.ravel()[: self.n_rows] = 1 if weights is None else weights

    def sums(self, prototypes: Prototypes, rule: Rule, scatters: bool) -> Floats:
        shape = len(prototypes.centers), sums_width(self.features, scatters)

        def add_up(block: slice) -> Floats:
            out = _Outputs(sums=np.zeros(shape))
            _run(self.values, self.weights, block.start, block.stop, prototypes, rule, out)
            return out.sums

        parts = map_blocks(add_up, len(self.values), self._block_tiles(shape[0] * shape[1]))
        return sum(parts[1:], parts[0])

    def memberships(self, prototypes: Prototypes, rule: Rule) -> Floats:
        """Rows by clusters."""
        out = _Outputs(shares=np.empty((self.n_rows, len(prototypes.centers))))
        return self._record(prototypes, rule, out).shares

    def assign(self, prototypes: Prototypes, rule: Rule, **more: Floats) -> Assignment:
        """Each row's two greatest shares. Arrays given as `shares` or `terms` are filled too."""
        result = Assignment.empty(self.n_rows)
        self._record(prototypes, rule, _Outputs(**result._asdict(), **more))
        return result

    def nearest(self, prototypes: Prototypes) -> Ints:
        return self.assign(prototypes, Rule(NEAREST)).labels

    def distances(self, prototypes: Prototypes) -> Floats:
        """Rows by clusters."""
        return self.memberships(prototypes, Rule(_DISTANCES))

    def add_given(self, centers: Floats, shares: Floats, pulls: Floats, sums: Floats) -> None:
        """Add to `sums` the moments under given shares and pulls, both rows by clusters."""
        tiled = np.zeros((2, len(self.values), len(centers), self.width))
        _transpose(shares, tiled[0])
        _transpose(pulls, tiled[1])
        gaps, spare = np.empty((self.features, self.width)), np.zeros((3, self.width))
        for tile, weights, *given in zip(self.values, self.weights, *tiled, strict=True):
            _add_sums(tile, weights, centers, given[0], given[1], gaps, spare, sums)

    def _record(self, prototypes: Prototypes, rule: Rule, out: _Outputs) -> _Outputs:
        def run(block: slice) -> None:
            _run(self.values, self.weights, block.start, block.stop, prototypes, rule, out)

        work = prototypes.centers.size + prototypes.factors.size
        map_blocks(run, len(self.values), self._block_tiles(work))
        return out

    def _block_tiles(self, work_per_row: int) -> int:
        return max(1 + _BLOCK_WORK // (work_per_row * self.width), len(self.values) // 32)


@kernel
def _transpose(rows: Floats, tiles: Floats) -> None:
    width = tiles.shape[2]
    for tile in range(len(tiles)):
        for j in range(width):
            row = tile * width + j
            for f in range(rows.shape[1]):
                tiles[tile, f, j] = rows[row, f] if row < len(rows) else 0.0


@kernel
def _run(
    values: Floats,
    weights: Floats,
    first: int,
    last: int,
    prototypes: Prototypes,
    rule: Rule,
    out: _Outputs,
) -> None:
    count, (_, features, width) = len(prototypes.centers), values.shape
    space = np.empty((3 * count + features + 4, width))
    distances, shares, pulls = space[:count], space[count : 2 * count], space[2 * count : 3 * count]
    gaps, spare = space[3 * count : -4], space[-4:]
    for tile in range(first, last):
        _fill_distances(values[tile], prototypes, gaps, spare[0], distances)
        if rule.kind == _DISTANCES:
            _record_rows(distances, spare[0], tile * width, out)
            continue
        share(rule, distances, prototypes.costs, shares, pulls, spare)
        if len(out.sums):
            _add_sums(
                values[tile],
                weights[tile],
                prototypes.centers,
                shares,
                pulls,
                gaps,
                spare,
                out.sums,
            )
        _record_rows(shares, spare[0], tile * width, out)
        if len(out.labels):
            _record_leaders(shares, distances, prototypes.costs, spare, tile * width, out)


@kernel
def _fill_distances(
    tile: Floats, prototypes: Prototypes, gaps: Floats, spare: Floats, out: Floats
) -> None:
    centers, factors, _ = prototypes
    features, width = tile.shape
    for k in range(len(centers)):
        total = out[k]
        if not factors.shape[1]:
            fill_totals(Squares(2.0), centers[k], tile, total)
            continue
        for j in range(width):
            total[j] = 0.0
        for a in range(features):
            center, own = centers[k, a], factors[k, a, a]
            for j in range(width):
                gaps[a, j] = tile[a, j] - center
                spare[j] = own * gaps[a, j]
            for b in range(0, a - 2, 3):
                x, y, z = factors[k, a, b], factors[k, a, b + 1], factors[k, a, b + 2]
                first, second, third = gaps[b], gaps[b + 1], gaps[b + 2]
                for j in range(width):
                    spare[j] += x * first[j] + y * second[j] + z * third[j]
            for b in range(a - a % 3, a):
                x, first = factors[k, a, b], gaps[b]
                for j in range(width):
                    spare[j] += x * first[j]
            for j in range(width):
                total[j] += spare[j] * spare[j]


@kernel
def _add_sums(
    tile: Floats,
    weights: Floats,
    centers: Floats,
    shares: Floats,
    pulls: Floats,
    gaps: Floats,
    spare: Floats,
    sums: Floats,
) -> None:
    features, width = tile.shape
    objective, weighted = 0.0, spare[1]
    for j in range(width):
        objective += weights[j] * spare[0, j]
    sums[0, 2] += objective
    for k in range(len(centers)):
        size, mass, pull, row = 0.0, 0.0, pulls[k], sums[k]
        for j in range(width):
            pull[j] *= weights[j]
            size += shares[k, j] * weights[j]
            mass += pull[j]
        row[0] += size
        row[1] += mass
        for a in range(features if mass > 1e-30 * row[1] else 0):
            center, total, column = centers[k, a], 0.0, tile[a]
            for j in range(width):
                total += pull[j] * (column[j] - center)
            row[3 + a] += total
            if len(row) == 3 + features:
                continue
            for j in range(width):
                gaps[a, j] = column[j] - center
                weighted[j] = gaps[a, j] * pull[j]
            for b in range(a + 1):
                total, other = 0.0, gaps[b]
                for j in range(width):
                    total += weighted[j] * other[j]
                row[3 + features + a * features + b] += total
                row[3 + features + b * features + a] += total if b < a else 0.0


@kernel
def _record_rows(shares: Floats, terms: Floats, first_row: int, out: _Outputs) -> None:
    count, width = shares.shape
    for j in range(min(width, len(out.shares) - first_row)):
        for k in range(count):
            out.shares[first_row + j, k] = shares[k, j]
    for j in range(min(width, len(out.terms) - first_row)):
        out.terms[first_row + j] = terms[j]


@kernel
def _record_leaders(
    shares: Floats, distances: Floats, costs: Floats, spare: Floats, first_row: int, out: _Outputs
) -> None:
    """Clusters that get no share of a row rank by their distance from it."""
    count, width = shares.shape
    most, next_most, best, second, cheapest = spare[0], spare[1], spare[2], spare[3], 0.0
    for k in range(count):
        cheapest = min(cheapest, costs[k])
    for j in range(width):
        most[j], next_most[j], best[j], second[j] = -np.inf, -np.inf, -1.0, -1.0
    for k in range(count):
        cost = costs[k] - cheapest
        for j in range(width):
            remoteness = distances[k, j] + cost
            remoteness = remoteness if remoteness < 1e308 else 1e308
            value = shares[k, j] if shares[k, j] > 0 else -remoteness
            top, below, leader, follower = most[j], next_most[j], best[j], second[j]
            follower, below = (float(k), value) if value > below else (follower, below)
            second[j], next_most[j] = (leader, top) if value > top else (follower, below)
            best[j], most[j] = (float(k), value) if value > top else (leader, top)
    for j in range(min(width, len(out.labels) - first_row)):
        row = first_row + j
        out.labels[row], out.runner_up[row] = int(best[j]), int(second[j])
        out.confidence[row] = min(max(most[j], 0.0), 1.0)
