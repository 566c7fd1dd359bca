"""How a row is shared among clusters, given its distance to each.

Every array is clusters by rows, so that the loops run along the rows and vectorise.
"""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Floats
from coterie.core.fastmath import exp, log, power
from coterie.core.jit import kernel, subroutine

NEAREST, POSTERIOR, FUZZY, COMPETING = range(4)  # saved models hold these numbers
_OUT_OF_REACH = 40.0  # in nats: a share this much smaller than another is lost in rounding


class Rule(NamedTuple):
    kind: int
    m: float = 2.0  # the fuzzifier


@kernel
def share(
    rule: Rule, distances: Floats, costs: Floats, shares: Floats, pulls: Floats, spare: Floats
) -> None:
    """Fill `shares` (memberships) and `pulls` (their weights in the moments).

    `costs` has a value for each cluster: it is added to the distances, or is G when COMPETING.
    Afterwards `spare[0]`, of three rows, holds each row's term of the objective.
    """
    count, width = distances.shape
    if rule.kind == COMPETING:
        _compete(distances, costs, shares, pulls, spare)
        return
    least = spare[0]
    for j in range(width):
        least[j] = np.inf
    for k in range(count):
        cost = costs[k]
        for j in range(width):
            value = max(distances[k, j], 1e-280) + cost
            shares[k, j] = value
            least[j] = value if value < least[j] else least[j]
    if rule.kind == FUZZY:
        _fuzzy(rule.m, shares, pulls, spare)
    else:
        _posterior(rule.kind == NEAREST, shares, pulls, spare)


@subroutine
def _posterior(hard: bool, shares: Floats, pulls: Floats, spare: Floats) -> None:
    """The distances are minus twice the log densities."""
    count, width = shares.shape
    least, total = spare[0], spare[1]
    for j in range(width):
        total[j] = 0.0
    for k in range(count):
        if hard:
            for j in range(width):
                shares[k, j] = 1.0 if (shares[k, j] == least[j]) & (total[j] == 0) else 0.0
                total[j] += shares[k, j]
            continue
        near = 0
        for j in range(width):
            gap = (least[j] - shares[k, j]) / 2
            shares[k, j] = gap if gap > -_OUT_OF_REACH else -800.0
            near += gap > -_OUT_OF_REACH
        for j in range(width if near else 0):
            shares[k, j] = exp(shares[k, j])
            total[j] += shares[k, j]
        for j in range(0 if near else width):
            shares[k, j] = 0.0
    for j in range(0 if hard else width):
        least[j] -= 2 * log(total[j])
        total[j] = 1 / total[j]
    for k in range(count):
        for j in range(width):
            shares[k, j] = pulls[k, j] = shares[k, j] * total[j]


@subroutine
def _fuzzy(m: float, shares: Floats, pulls: Floats, spare: Floats) -> None:
    """With r = least / distance, p = 1 / (m - 1) and s = sum of r^p: u = r^p / s.

    Then u^m = r^(p + 1) / s^m, so a whole p needs no power but one for each row.
    """
    count, width = shares.shape
    least, total, scale = spare[0], spare[1], spare[2]
    p = 1 / (m - 1)
    whole = int(p + 0.5) if abs(p - int(p + 0.5)) < 1e-9 and p < 8.5 else 0
    for j in range(width):
        total[j] = 0.0
    for k in range(count):
        for j in range(width):
            shares[k, j] = pulls[k, j] = least[j] / shares[k, j]
        for _ in range(whole - 1):
            for j in range(width):
                shares[k, j] *= pulls[k, j]
        for j in range(0 if whole else width):
            shares[k, j] = power(pulls[k, j], p)
        for j in range(width):
            total[j] += shares[k, j]
    for j in range(width):
        scale[j] = 1 / (total[j] * total[j])
    for j in range(0 if m == 2 else width):
        scale[j] = exp(-m * log(total[j]))
    for j in range(width):
        least[j] *= scale[j] * total[j]
        total[j] = 1 / total[j]
    for k in range(count):
        for j in range(width):
            pulls[k, j] *= shares[k, j] * scale[j]
            shares[k, j] *= total[j]


@subroutine
def _compete(
    distances: Floats, costs: Floats, shares: Floats, pulls: Floats, spare: Floats
) -> None:
    """Minimise the sum of u^2 D + u G over the simplex: u = max(0, L - G) / 2D.

    Each pass solves for L over the clusters still in, which can only lower it.
    """
    count, width = distances.shape
    level, above, below = spare[0], spare[1], spare[2]
    cheapest = np.inf
    for k in range(count):
        cheapest = min(cheapest, costs[k])
        for j in range(width):
            pulls[k, j] = 1 / max(distances[k, j], 1e-12)
    for j in range(width):
        level[j] = np.inf
    for _ in range(count):
        for j in range(width):
            above[j], below[j] = 2.0, 0.0
        for k in range(count):
            cost = costs[k] - cheapest
            for j in range(width):
                inverse = pulls[k, j] if cost <= level[j] else 0.0
                above[j] += cost * inverse
                below[j] += inverse
        lowered = 0
        for j in range(width):
            lowered += above[j] / below[j] < level[j]
            level[j] = min(level[j], above[j] / below[j])
        if not lowered:
            break
    for j in range(width):
        below[j] = 1e-300
    for k in range(count):
        cost = costs[k] - cheapest
        for j in range(width):
            shares[k, j] = max(level[j] - cost, 0.0) * pulls[k, j]
            below[j] += shares[k, j]
    for j in range(width):
        level[j] = 0.0
    for k in range(count):
        for j in range(width):
            shares[k, j] /= below[j]
            pulls[k, j] = shares[k, j] * shares[k, j]
            level[j] += pulls[k, j] * distances[k, j]
