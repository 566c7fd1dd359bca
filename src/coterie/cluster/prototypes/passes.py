"""The compiled pass over tiles of rows: distances, shares and moments, fused.

A loop such as `for j in range(width if wanted else 0)` stands for an `if` around it.
"""

from typing import NamedTuple

import numpy as np

from coterie.cluster.prototypes.moments import GAPS, MASS, OBJECTIVE, SIZE, Prototypes
from coterie.cluster.prototypes.rules import Rule, share
from coterie.core.arrays import Floats, Ints
from coterie.core.jit import kernel, subroutine
from coterie.distances.folds import Squares, fill_totals

DISTANCES = -1  # in place of a rule: stop at the distances


class PassBuffers(NamedTuple):
    """What a pass is to record. Arrays of no rows are skipped."""

    sums: Floats = np.empty((0, 0))
    shares: Floats = np.empty((0, 0))
    terms: Floats = np.empty(0)  # of the objective
    labels: Ints = np.empty(0, np.int64)
    confidence: Floats = np.empty(0)
    runner_up: Ints = np.empty(0, np.int64)


@kernel
def transpose(rows: Floats, tiles: Floats) -> None:
    width = tiles.shape[2]
    for tile in range(len(tiles)):
        for j in range(width):
            row = tile * width + j
            for f in range(rows.shape[1]):
                tiles[tile, f, j] = rows[row, f] if row < len(rows) else 0.0


@kernel
def run_pass(
    values: Floats,
    weights: Floats,
    first: int,
    last: int,
    prototypes: Prototypes,
    rule: Rule,
    out: PassBuffers,
) -> None:
    count, (_, features, width) = len(prototypes.centers), values.shape
    space = np.empty((3 * count + features + 4, width))
    distances, shares, pulls = space[:count], space[count : 2 * count], space[2 * count : 3 * count]
    gaps, spare = space[3 * count : -4], space[-4:]
    for tile in range(first, last):
        _fill_distances(values[tile], prototypes, gaps, spare[0], distances)
        if rule.kind == DISTANCES:
            _record_rows(distances, spare[0], tile * width, out)
            continue
        share(rule, distances, prototypes.costs, shares, pulls, spare)
        if len(out.sums):
            add_sums(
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


@subroutine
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
def add_sums(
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
    objective = 0.0
    for j in range(width):
        objective += weights[j] * spare[0, j]
    sums[0, OBJECTIVE] += objective
    for k in range(len(centers)):
        size, mass, pull, row = 0.0, 0.0, pulls[k], sums[k]
        for j in range(width):
            pull[j] *= weights[j]
            size += shares[k, j] * weights[j]
            mass += pull[j]
        row[SIZE] += size
        row[MASS] += mass
        if not mass > 1e-30 * row[MASS]:
            continue
        for a in range(features):
            center, total, column = centers[k, a], 0.0, tile[a]
            for j in range(width):
                total += pull[j] * (column[j] - center)
            row[GAPS + a] += total
        if len(row) > GAPS + features:
            _add_products(tile, centers[k], pull, gaps, row[GAPS + features :])


@subroutine
def _add_products(tile: Floats, center: Floats, pull: Floats, gaps: Floats, out: Floats) -> None:
    """Add to the flat scatter `out`, in blocks of 2 by 4 cells that share their loads."""
    (features, width), last = tile.shape, len(tile) - 1
    for j in range(width):
        pull[j] = np.sqrt(pull[j])
    for a in range(features):
        for j in range(width):
            gaps[a, j] = (tile[a, j] - center[a]) * pull[j]
    for top in range(0, features, 2):
        x, y = gaps[top], gaps[min(top + 1, last)]
        for left in range(0, top + 2, 4):
            p, q = gaps[left], gaps[min(left + 1, last)]
            r, s = gaps[min(left + 2, last)], gaps[min(left + 3, last)]
            xp = xq = xr = xs = yp = yq = yr = ys = 0.0
            for j in range(width):
                xp, xq = xp + x[j] * p[j], xq + x[j] * q[j]
                xr, xs = xr + x[j] * r[j], xs + x[j] * s[j]
                yp, yq = yp + y[j] * p[j], yq + y[j] * q[j]
                yr, ys = yr + y[j] * r[j], ys + y[j] * s[j]
            totals = (xp, xq, xr, xs, yp, yq, yr, ys)
            for place in range(8):
                a, b = top + place // 4, left + place % 4
                if b <= a <= last:
                    out[a * features + b] += totals[place]
                    out[b * features + a] = out[a * features + b]


@subroutine
def _record_rows(shares: Floats, terms: Floats, first_row: int, out: PassBuffers) -> None:
    count, width = shares.shape
    for j in range(min(width, len(out.shares) - first_row)):
        for k in range(count):
            out.shares[first_row + j, k] = shares[k, j]
    for j in range(min(width, len(out.terms) - first_row)):
        out.terms[first_row + j] = terms[j]


@subroutine
def _record_leaders(
    shares: Floats,
    distances: Floats,
    costs: Floats,
    spare: Floats,
    first_row: int,
    out: PassBuffers,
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
