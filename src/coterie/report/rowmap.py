"""The map of the rows, as shapes for an SVG."""

from dataclasses import dataclass

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.wording import percent, printable
from coterie.plot.islands import islands, needs_islands
from coterie.plot.projection import Projection, rows_to_draw
from coterie.plot.style import marker
from coterie.tables.fit import Fit

_MOST_POINTS = 5_000
_MOST_NUMBERED = 200
_WIDEST_STACK = 55
_SIZE = np.array([640, 440])
_MARGIN = 20
_NUMBER_SIZE = 18
_ISLANDS = (
    "Each mark is a row. So many groups would overlap on any two axes, so each is drawn as an "
    "island beside those that it is most like, with its typical rows in the middle. The gaps "
    "between islands are drawn, not measured."
)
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
    rows: Ints  # of the table, that are drawn


def shape(group: int) -> str:
    return _SHAPES[marker(group)]


def draw_map(fit: Fit) -> RowMap:
    drawn = rows_to_draw(fit.result.labels, _MOST_POINTS)
    groups, (places, radius, caption) = fit.result.labels[drawn], place_rows(fit, drawn)
    names = fit.ids.captions(fit.rows[drawn])
    points: dict[int, list[tuple[float, float, str]]] = {}
    for group, (x, y), name in zip(groups.tolist(), places.tolist(), names, strict=True):
        points.setdefault(group, []).append((x, y, name))
    numbers = group_numbers(places, groups)
    return RowMap(dict(sorted(points.items())), numbers, radius, caption, fit.rows[drawn])


def place_rows(fit: Fit, drawn: Ints) -> tuple[Floats, float, str]:
    """Where these rows of the matrix go, the radius of a mark, and the caption."""
    project = Projection.of(fit.matrix)
    flat = project(fit.matrix[drawn])
    if fit.matrix.shape[1] == 1:
        flat[:, 1] = np.random.default_rng(0).random(len(flat))
    radius = round(float(np.clip(90 / np.sqrt(len(drawn)), 1.8, 5)), 1)
    if project.kept < 1 and needs_islands(flat, groups := fit.result.labels[drawn]):
        places, caption = _on_canvas(islands(fit.matrix[drawn], groups), is_square=True), _ISLANDS
    else:
        spread = _unstacked(flat, radius)
        places = (_on_canvas(flat, _MARGIN + np.abs(spread).max()) + spread).round(1)
        caption = _caption(fit, project)
        caption += " Identical rows are spread around their spot." * bool(spread.any())
    if len(drawn) < fit.n_grouped:
        caption += f" A sample of {len(drawn):,} rows is drawn."
    return places, radius, caption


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


def _on_canvas(flat: Floats, margin: float = _MARGIN, is_square: bool = False) -> Floats:
    """`is_square` keeps one scale for both axes."""
    span = np.ptp(flat, axis=0)
    scale = (_SIZE - 2 * margin) / np.where(span > 0, span, 1)
    centred = flat - (flat.min(axis=0) + span / 2)
    return (_SIZE / 2 + centred * (scale.min() if is_square else scale) * [1, -1]).round(1)


def _unstacked(flat: Floats, radius: float) -> Floats:
    """Shifts that lay rows of one spot out like a sunflower's seeds, so that area shows number."""
    _, spot, counts = np.unique(flat.round(9), axis=0, return_inverse=True, return_counts=True)
    order, ranks = np.argsort(spot, kind="stable"), np.empty(len(flat))
    ranks[order] = np.arange(len(flat)) - (counts.cumsum() - counts)[spot[order]]
    reach = np.sqrt(ranks) * min(radius, _WIDEST_STACK / np.sqrt(counts.max()))
    angles = ranks * np.pi * (3 - np.sqrt(5))
    return reach[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


def _caption(fit: Fit, project: Projection) -> str:
    preparation = fit.prepared.preparation
    names = [printable(name) for name in preparation.feature_names]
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
    return caption
