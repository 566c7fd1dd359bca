"""Turns categories into columns of 0 and 1, for a method that decides what they weigh."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.io.table import Table
from coterie.preprocess.columns import Column, Levels, level_codes
from coterie.preprocess.encoders.base import Encoder, Offer, Parsed, ParsedColumns, Trait
from coterie.preprocess.encoders.categories import level_traits, parsed_codes

_ZEROS, _IMPUTED = -1, -2
_RARE_SHARE = 0.005


@dataclass(frozen=True)
class Indicators:
    """One category. `slots` has the feature that is 1 for each key, a rare value and a gap."""

    name: str
    keys: tuple[str, ...]
    slots: Ints
    features: tuple[str, ...]
    has_rare: bool

    @classmethod
    def of(cls, name: str, levels: Levels) -> Self:
        counts = np.bincount(levels.codes + 1, minlength=len(levels.keys) + 2)[1:]
        least = max(2, _RARE_SHARE * counts.sum())
        n_common = int((counts[:-1] >= least).sum())
        labels = [*levels.labels[:n_common], "other"]
        slots = np.append(np.minimum(np.arange(len(counts)), n_common), _ZEROS)
        if n_common > 1 and counts[n_common:].sum() < least:
            labels.pop()
            slots[n_common:] = _ZEROS
        if len(labels) == 2:
            # A flag keeps its own 1, so that columns which were one-hot already stay so.
            marked = 0 if levels.keys[:2] == ("1", "0") else 1
            if levels.n_distinct == len(levels.keys) == 2:
                labels = list(levels.labels)
            # With one feature, zeros would be the other value.
            slots = np.select([slots == marked, slots == _ZEROS], [0, _IMPUTED], _ZEROS)
            labels = [labels[marked]]
        features = tuple(f"{name}={label}" for label in labels)
        return cls(name, levels.keys, slots, features, bool(counts[-1]))


@dataclass(frozen=True)
class IndicatorEncoder(Encoder):
    """A feature for each common value, side by side; one in all for a category of two values."""

    kind = "indicators"
    is_categorical = True
    categories: tuple[Indicators, ...]

    @classmethod
    def fit(cls, offer: Offer) -> tuple[Self, ParsedColumns] | None:
        found = {c.name: c.levels for c in offer.columns if c.levels and c.levels.keys}
        if not found or not offer.discrete or offer.overrides.use_categories is False:
            return None
        categories = tuple(Indicators.of(n, found[n]) for n in sorted(found, key=_natural_order))
        parsed = {
            one.name: parsed_codes(found[one.name].codes, one.keys, one.has_rare)
            for one in categories
        }
        return cls(categories), parsed

    @property
    def columns(self) -> list[str]:
        return [one.name for one in self.categories]

    @property
    def feature_names(self) -> list[str]:
        return [feature for one in self.categories for feature in one.features]

    def parse(self, table: Table) -> ParsedColumns:
        return {
            one.name: parsed_codes(
                level_codes(table.frame[table.require(one.name)], one.keys), one.keys, one.has_rare
            )
            for one in self.categories
        }

    def encode(self, values: Sequence[Ints], earlier: Floats, out: Floats) -> None:
        start = 0
        for one, codes in zip(self.categories, values, strict=True):
            slots = one.slots[codes]
            for slot in range(len(one.features)):
                out[:, start + slot] = slots == slot
            out[slots == _IMPUTED, start] = np.nan
            start += len(one.features)

    def traits(
        self, column: Column, parsed: Mapping[str, Parsed], inside: Ints, outside: Ints
    ) -> list[Trait]:
        return level_traits(column, inside, outside)

    def is_consistent(self) -> bool:
        return all(
            one.features and one.slots.shape == (len(one.keys) + 2,) for one in self.categories
        )


def _natural_order(name: str) -> tuple[str, str]:
    """`q2` before `q10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold()), name
