"""Turns categories into a few coordinates, by multiple correspondence analysis.

One column for each value would make every combination an exact lump, which a density method
takes for a group. The axes kept here are those along which several categories vary together.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.io.limits import check_limit

_MOST_AXES = 12
_MOST_LEVELS_IN_ALL = 5_000


@dataclass(frozen=True)
class Coding:
    """`points` has a row for each key, then one for rare values, then zeros for a gap."""

    name: str
    keys: tuple[str, ...]
    points: Floats
    has_rare: bool


def blur_for(n_categories: int, agreement: float) -> float:
    """The deviation by which rows are shifted on each axis, so that near combinations run together.

    One or two categories get none: their few combinations are the only groups to be had.
    """
    if n_categories < 3:
        return 0.0
    return 0.1 if agreement else 0.2


def embed(codes: Sequence[Ints], sizes: Sequence[int]) -> tuple[list[Floats], float]:
    """Each category's points, whose sum over a row has variance 1, and their agreement.

    `sizes` counts each category's codes. The agreement is about the number of categories that
    tell the same story, and is 0 where that is no more than chance gives.
    """
    check_limit("The table", sum(sizes), _MOST_LEVELS_IN_ALL, "category values")
    starts = np.concatenate([[0], np.cumsum(sizes)])
    blocks = [slice(starts[i], starts[i + 1]) for i in range(len(sizes))]
    n_rows = len(codes[0])
    covariance = np.zeros((starts[-1], starts[-1]))
    shares = np.zeros(starts[-1])
    for a, b in combinations_with_replacement(range(len(sizes)), 2):
        pairs = (codes[a].astype(np.int64) + 1) * (sizes[b] + 1) + codes[b] + 1
        counts = np.bincount(pairs, minlength=(sizes[a] + 1) * (sizes[b] + 1))
        joint = counts.reshape(sizes[a] + 1, -1)[1:, 1:] / n_rows
        block = joint - np.outer(joint.sum(1), joint.sum(0)) / (joint.sum() or 1)
        covariance[blocks[a], blocks[b]], covariance[blocks[b], blocks[a]] = block, block.T
        if a == b:
            shares[blocks[a]] = joint.diagonal()

    # The floor keeps a rare value from lying far from everything else.
    weights = 1 / np.sqrt(np.maximum(shares, 0.05))
    strengths, axes = np.linalg.eigh(covariance * np.outer(weights, weights))
    strengths, axes = strengths[::-1], axes[:, ::-1]
    # Independent categories stay below this edge of the Marchenko-Pastur law.
    chance = (1 + np.sqrt(np.count_nonzero(shares) / n_rows)) ** 2
    n_shared = int((strengths > max(chance, 1 + (strengths[0] - 1) / 4)).sum())
    n_axes = min(n_shared, _MOST_AXES) or int((strengths > 1e-9).sum())
    axes = axes[:, :n_axes] * weights[:, None] / np.sqrt(strengths[:n_axes].sum() or 1)
    points = []
    for block_rows in blocks:
        own, share = axes[block_rows], shares[block_rows]
        points.append(np.vstack([own - share @ own / (share.sum() or 1), np.zeros(n_axes)]))
    return points, float(strengths[0]) if n_shared else 0.0
