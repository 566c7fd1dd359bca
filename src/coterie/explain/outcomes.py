"""Columns that are shown for every group, but form none."""

import numpy as np

from coterie.core.arrays import Ints
from coterie.preprocess.columns import Column
from coterie.preprocess.encoders.base import Trait
from coterie.preprocess.encoders.categories import level_traits, share_trait
from coterie.preprocess.encoders.measurements import median_traits

_MOST_LEVELS = 5


def outcome_traits(column: Column, inside: Ints, outside: Ints) -> list[Trait]:
    """The same figures in every group, so that they can be compared. Gaps are left out."""
    if not len(outside):
        return []
    if column.numbers and column.ordered is not None:
        spread = column.ordered.std() or 1.0
        return median_traits(column, column.numbers.values, lambda x: x / spread, inside, outside)
    if not (levels := column.levels) or len(levels.keys) > _MOST_LEVELS:
        return level_traits(column, inside, outside)
    inside, outside = (rows[levels.codes[rows] >= 0] for rows in (inside, outside))
    if not len(inside) or not len(outside):
        return []
    # Of two values, the rarer one says it all.
    shown = list(enumerate(levels.labels))[len(levels.keys) == levels.n_distinct == 2 :]
    here, there = levels.codes[inside], levels.codes[outside]
    return [
        share_trait(
            column.name, "is", label, np.mean(here == k), np.mean(there == k), inside, outside
        )
        for k, label in shown
    ]
