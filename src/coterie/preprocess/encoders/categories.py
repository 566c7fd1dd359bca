"""Turns categories into a few coordinates, by multiple correspondence analysis.

One column for each value would make every combination a point mass, which a density method
takes for a group. The axes kept here are those along which several categories vary together.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Self

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.wording import percent, printable, shortened_name
from coterie.io.limits import check_limit
from coterie.io.table import Table
from coterie.preprocess.columns import Column, level_codes
from coterie.preprocess.encoders.base import Encoder, Offer, Parsed, ParsedColumns, Trait
from coterie.preprocess.jitter import offsets

_MOST_AXES = 12
_MOST_LEVELS_IN_ALL = 5_000


@dataclass(frozen=True)
class Coding:
    """`points` has a row for each key, then one for rare values, then zeros for a gap."""

    name: str
    keys: tuple[str, ...]
    points: Floats
    has_rare: bool


@dataclass(frozen=True)
class CategoryEncoder(Encoder):
    """A few features for all the categories together: the sum of each one's point for the row."""

    kind = "categories"
    codings: tuple[Coding, ...]
    blur: float  # see `blur_for`

    @classmethod
    def fit(cls, offer: Offer) -> tuple[Self, ParsedColumns] | None:
        """Beside measurements, categories count only if they are many and agree with each other.

        Otherwise any weight at all would slice each real group by sex, region and so on.
        """
        wanted, n_others = offer.overrides.use_categories, offer.n_features
        found = [(column.name, column.levels) for column in offer.columns if column.levels]
        needed = wanted or not n_others
        if not found or wanted is False or offer.discrete:
            return None
        if not needed and len(found) < max(3, 2 * n_others):
            return None
        codes = [levels.codes for _, levels in found]
        points, agreement = embed(codes, [len(levels.keys) + 1 for _, levels in found])
        if not points[0].size or not (needed or agreement > 2):
            return None
        # Together they never weigh more than the measurements do.
        weight = np.sqrt(min(len(found) / 2, n_others) or 1)
        codings = tuple(
            Coding(name, levels.keys, weight * own, bool((levels.codes == len(levels.keys)).any()))
            for (name, levels), own in zip(found, points, strict=True)
        )
        parsed = {one.name: _parsed(one, own) for one, own in zip(codings, codes, strict=True)}
        return cls(codings, float(weight * blur_for(len(found), agreement))), parsed

    @property
    def columns(self) -> list[str]:
        return [coding.name for coding in self.codings]

    @property
    def feature_names(self) -> list[str]:
        return [f"categories_{axis + 1}" for axis in range(self.codings[0].points.shape[1])]

    def parse(self, table: Table) -> ParsedColumns:
        return {
            one.name: _parsed(one, level_codes(table.frame[table.require(one.name)], one.keys))
            for one in self.codings
        }

    def encode(self, values: Sequence[Ints], earlier: Floats, out: Floats) -> None:
        for coding, codes in zip(self.codings, values, strict=True):
            out += coding.points[codes]
        if self.blur:
            from scipy.special import ndtri

            # Bell-shaped shifts, cut off at the outer hundredths.
            shifts = offsets(np.hstack([earlier, out]), out.shape[1])
            out += self.blur * ndtri(0.5 + 0.98 * np.transpose(shifts))

    def traits(
        self, column: Column, parsed: Mapping[str, Parsed], inside: Ints, outside: Ints
    ) -> list[Trait]:
        return level_traits(column, inside, outside)

    def is_consistent(self) -> bool:
        width = len(self.feature_names)
        return 0 <= self.blur < np.inf and all(
            one.points.shape == (len(one.keys) + 2, width) for one in self.codings
        )


def _parsed(coding: Coding, codes: Ints) -> Parsed:
    return parsed_codes(codes, coding.keys, coding.has_rare)


def parsed_codes(codes: Ints, keys: tuple[str, ...], has_rare: bool) -> Parsed:
    """Where the fit met no rare value, any value but the `keys` is a new one."""
    return Parsed(codes, codes < 0, None if has_rare else np.flatnonzero(codes == len(keys)))


def level_traits(column: Column, inside: Ints, outside: Ints) -> list[Trait]:
    """The value of a category that a group has most in excess, whether or not it was used."""
    levels = column.levels
    if not levels or not levels.keys:
        return []
    here, there = (
        np.bincount(levels.codes[rows] + 1, minlength=len(levels.keys) + 2)[1:-1] / len(rows)
        for rows in (inside, outside)
    )
    code = int((here - there).argmax())
    level = levels.labels[code]
    return [share_trait(column.name, "is", level, here[code], there[code], inside, outside)]


def share_trait(
    name: str, verb: str, level: str, value: float, others: float, inside: Ints, outside: Ints
) -> Trait:
    """`value` of the rows `inside` a group have this level, and `others` of those `outside` it."""
    value, others = float(value), float(others)
    shares = f"{percent(value)} (others: {percent(others)})"
    text = f"{shortened_name(name)} {verb} {printable(level, 60)} in {shares}"
    # An even split has a deviation of a half. A gap that chance could give counts for nothing.
    by_chance = value - others < 1.5 * np.sqrt(1 / len(inside) + 1 / len(outside))
    effect = 0.0 if by_chance else round(2 * (value - others), 3)
    return Trait(name, text, effect, value, others, level=level)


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
