"""The method's own pictures, as images to embed. They hold none of the user's text."""

import base64
import io
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from coterie import plot
from coterie.plot.projection import rows_to_draw
from coterie.tables.fit import Fit

_SILHOUETTE_ROWS = 3_000
_MOST_GROUPS_DRAWN = 200


class Picture(NamedTuple):
    title: str
    caption: str
    source: str


# The attribute that an estimator needs for a picture; its title; how to read it; what draws it.
_PICTURES: list[tuple[str, str, str, Callable[..., Any]]] = [
    (
        "candidates_",
        "Groupings that were weighed",
        "Further right means more evidence. Dots that nearly line up are a close call.",
        plot.candidates,
    ),
    (
        "delta_",
        "Density peaks",
        "The centre of a group is a crowded row that lies far from any more crowded one.",
        plot.decision_graph,
    ),
    (
        "membership_",
        "Degrees of membership",
        "Each thin slice is a row. A slice of one colour belongs clearly to one group.",
        plot.memberships,
    ),
]
_HISTORIES = {
    "cutoff": (
        "Search for the cutoff",
        "Each dot is a distance that was tried.",
        plot.cutoff_search,
    ),
    "objective": ("Convergence", "The method stops when the curve levels off.", plot.convergence),
}


def method_pictures(fit: Fit) -> list[Picture]:
    estimator = fit.estimator
    chosen = getattr(estimator, "best_estimator_", estimator)
    wanted = [
        (title, caption, partial(draw, estimator))
        for attribute, title, caption, draw in _PICTURES
        if hasattr(estimator, attribute) or hasattr(chosen, attribute)
    ]
    wanted += [
        (title, caption, partial(draw, estimator))
        for key, (title, caption, draw) in _HISTORIES.items()
        if key in getattr(estimator, "history_", {})
    ]
    rows = rows_to_draw(estimator.labels_, _SILHOUETTE_ROWS)
    labels = estimator.labels_[rows]
    if 1 < len(np.unique(labels)) < min(len(rows), _MOST_GROUPS_DRAWN):
        caption = (
            "Near 1, a row is much closer to its own group than to the next. Near 0 it lies "
            "between groups. Long or curved groups score low even when they are distinct."
        )
        wanted.append(
            ("How well rows fit", caption, partial(plot.silhouettes, fit.matrix[rows], labels))
        )
    return [Picture(title, caption, _image(draw)) for title, caption, draw in wanted]


def _image(draw: Callable[..., Any]) -> str:
    figure, buffer = Figure(figsize=(4.6, 3.2), layout="constrained"), io.BytesIO()
    draw(ax=figure.add_subplot())
    with matplotlib.rc_context({"svg.hashsalt": "coterie"}):
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()
