"""The map of the rows, as shapes for an SVG."""

from dataclasses import dataclass

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.wording import percent, printable
from coterie.plot.projection import Projection, rows_to_draw
from coterie.plot.style import marker
from coterie.tables.fit import Fit

_MOST_POINTS = 5_000
_MOST_NUMBERED = 60
_SIZE = np.array([640, 440])
_MARGIN = 20
_NUMBER_SIZE = 18
_SHAPES = {
    "o": "M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0",
    "s": "M-.9-.9h1.8v1.8h-1.8z",
    "^": "M0-1.2l1.2 2.1h-2.4z",
    "D": "M0-1.25l1.25 1.25l-1.25 1.25l-1.25-1.25z",
    "v": "M0 1.2l1.2-2.1h-2.4z",
    "P": "M-.4-1.2h.8v.8h.8v.8h-.8v.8h-.8v-.8h-.8v-.8h.8z",
}


@dataclass(frozen=True)
class RowMap:
    """`points` maps each group to its rows' x, y and name; `numbers` holds group, x and y."""

    points: dict[int, list[tuple[float, float, str]]]
    numbers: list[tuple[int, float, float]]
    radius: float
    caption: str


def shape(group: int) -> str:
    return _SHAPES[marker(group)]


def draw_map(fit: Fit) -> RowMap:
    drawn = rows_to_draw(fit.result.labels, _MOST_POINTS)
    groups, (places, radius, caption) = fit.result.labels[drawn], place_rows(fit, drawn)
    names = fit.ids.captions(fit.rows[drawn])
    points: dict[int, list[tuple[float, float, str]]] = {}
    for group, (x, y), name in zip(groups.tolist(), places.tolist(), names, strict=True):
        points.setdefault(group, []).append((x, y, name))
    return RowMap(dict(sorted(points.items())), group_numbers(places, groups), radius, caption)


def place_rows(fit: Fit, drawn: Ints) -> tuple[Floats, float, str]:
    """Where these rows of the matrix go, the radius of a mark, and the caption."""
    project = Projection.of(fit.matrix)
    flat = project(fit.matrix[drawn])
    if fit.matrix.shape[1] == 1:
        flat[:, 1] = np.random.default_rng(0).random(len(flat))
    radius = round(float(np.clip(90 / np.sqrt(len(drawn)), 1.8, 5)), 1)
    return _on_canvas(flat), radius, _caption(fit, project, len(drawn))


def group_numbers(places: Floats, groups: Ints) -> list[tuple[int, float, float]]:
    numbers: list[tuple[int, float, float]] = []
    found = np.unique(groups).tolist()
    for group in found[: _MOST_NUMBERED if len(found) > 1 else 0]:
        # On a row, because the middle of a curved group may lie in another one.
        own = places[groups == group]
        taken = np.reshape([place for _, *place in numbers], (-1, 1, 2))
        covers = (np.abs(own - taken).max(axis=2) < _NUMBER_SIZE).any(axis=0)
        off_middle = np.abs(own - np.median(own, axis=0)).sum(axis=1)
        x, y = own[np.lexsort((off_middle, covers))[0]].tolist()
        numbers.append((group, x, y))
    return numbers


def _on_canvas(flat: Floats) -> Floats:
    span = np.ptp(flat, axis=0)
    unit = (flat - (flat.min(axis=0) + span / 2)) / np.where(span > 0, span, 1)
    return (_SIZE / 2 + unit * (_SIZE - 2 * _MARGIN) * [1, -1]).round(1)


def _caption(fit: Fit, project: Projection, n_drawn: int) -> str:
    preparation = fit.prepared.preparation
    names = [printable(name, 60) for name in preparation.feature_names]
    axes_are_columns = preparation.feature_names == preparation.columns
    caption = "Each mark is a row, and rows that are alike lie close together."
    if axes_are_columns and len(names) == 1:
        caption += f" {names[0]} rises to the right; height only spreads the marks out."
    elif axes_are_columns and len(names) == 2:
        caption += f" {names[0]} rises to the right, and {names[1]} rises upward."
    elif project.kept < 1:
        caption += (
            f" This flat view shows {percent(project.kept)} of the variation, so groups that "
            "overlap here may be apart in other directions."
        )
    if n_drawn < fit.n_grouped:
        caption += f" A sample of {n_drawn:,} rows is drawn."
    return caption
