"""Where each trait of a group falls on a bar that runs from 0 to 100."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from coterie.core.arrays import Floats
from coterie.core.wording import printable, shortened_name
from coterie.tables.fit import Fit


class TraitBar(NamedTuple):
    text: str
    start: float
    end: float
    others: float


def profile_bars(fit: Fit, groups: list[dict[str, Any]]) -> list[list[TraitBar]]:
    """A measurement has the same bar in every group, from its 1st to its 99th percentile."""
    prepared = fit.prepared

    @cache
    def ends(name: str) -> Floats:
        values = prepared.features.numbers[name].values
        values = np.sort(values[~np.isnan(values)])
        edge = len(values) // 100
        return values[[edge, -1 - edge]]

    def bar(trait: dict[str, Any]) -> TraitBar:
        if trait["quartiles"] is None:
            places = 100 * np.array([0, trait["value"], trait["others"]])
        else:
            name = trait["column"]
            points = np.array([*trait["quartiles"], trait["others"], *ends(name)])
            *scaled, low, high = prepared.preparation.encoder_of[name].standardized(name, points)
            places = np.clip(100 * (np.array(scaled) - low) / (high - low or 1), 0, 100)
        start, end, others = places.round(1).tolist()
        text = trait["text"].replace(shortened_name(trait["column"]), printable(trait["column"]), 1)
        return TraitBar(text, min(start, 98), max(end, min(start, 98) + 2), others)

    return [[bar(trait) for trait in group["traits"]] for group in groups]
