"""Where each trait of a group falls on a bar that runs from 0 to 100."""

from typing import Any, NamedTuple

import numpy as np

from coterie.tables.fit import Fit


class Bar(NamedTuple):
    text: str
    start: float
    end: float
    others: float


def profile_bars(fit: Fit, groups: list[dict[str, Any]]) -> list[list[Bar]]:
    """A measurement has the same bar in every group, from its 1st to its 99th percentile."""
    scales = {scale.name: scale for scale in fit.prepared.preparation.scales}
    ordered = {column.name: column.ordered for column in fit.prepared.columns}

    def bar(trait: dict[str, Any]) -> Bar:
        values = ordered[trait["column"]]
        if values is None:
            places = 100 * np.array([0, trait["value"], trait["others"]])
        else:
            edge = len(values) // 100
            points = np.array(
                [*trait["quartiles"], trait["others"], values[edge], values[-1 - edge]]
            )
            *scaled, low, high = scales[trait["column"]].apply(points)
            places = np.clip(100 * (np.array(scaled) - low) / (high - low or 1), 0, 100)
        start, end, others = places.round(1).tolist()
        return Bar(trait["text"], min(start, 98), max(end, min(start, 98) + 2), others)

    return [[bar(trait) for trait in group["traits"]] for group in groups]
