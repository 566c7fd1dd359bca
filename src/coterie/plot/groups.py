"""Pictures of rows and their groups, whichever method found them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from coterie import metrics
from coterie.plot.projection import Projection, rows_to_draw
from coterie.plot.style import axes, colour, fitted, literally, marker, short

_MOST_POINTS = 20_000
_MOST_NAMED = 20
_CHARACTERS_ACROSS = 36


def scatter(
    X: ArrayLike,
    labels: ArrayLike,
    *,
    centers: ArrayLike | None = None,
    exemplars: ArrayLike | None = None,
    dimensions: int = 2,
    ax: Any = None,
) -> Any:
    """The rows in 2 or 3 dimensions, on their principal axes if they have more features.

    `centers` holds coordinates, and `exemplars` holds row positions. Many rows are sampled.
    """
    if dimensions not in (2, 3):
        raise ValueError(f"dimensions must be 2 or 3, not {dimensions!r}.")
    matrix, (names, groups) = np.asarray(X, dtype=float), _numbered(labels)
    if matrix.ndim != 2 or len(matrix) != len(groups) or not np.isfinite(matrix).all():
        raise ValueError("X must be a matrix of finite numbers, with a row for each label.")
    ax = axes(ax, "3d" if dimensions == 3 else None)
    project, rows = Projection.of(matrix, dimensions), rows_to_draw(groups, _MOST_POINTS)
    points, drawn = project(matrix[rows]), groups[rows]
    size = float(np.clip(8000 / len(rows), 3, 24))
    for group in np.unique(drawn):
        look = {"color": colour(group), "marker": marker(group), "linewidths": float(group < 0)}
        ax.scatter(*points[drawn == group].T, s=size, alpha=0.8, **look)
    handles, texts = (
        list(ax.collections[-len(np.unique(drawn)) :]),
        [names[g] for g in np.unique(drawn)],
    )
    chosen = None if exemplars is None else matrix[np.asarray(exemplars)]
    for name, places, shape in (("centre", centers, "X"), ("exemplar", chosen, "*")):
        if places is not None:
            look = {"color": "black", "marker": shape, "edgecolors": "white", "zorder": 3}
            handles.append(ax.scatter(*project(np.asarray(places, float)).T, s=160, **look))
            texts.append(name)
    if len(texts) <= _MOST_NAMED:
        legend = ax.legend(
            handles,
            texts,
            loc="upper left",
            bbox_to_anchor=(1.02 if dimensions == 2 else 1.2, 1),
            frameon=False,
        )
        for text in legend.get_texts():
            text.set(**literally())
    titles = short(getattr(X, "columns", [f"feature {i + 1}" for i in range(matrix.shape[1])]))
    if len(titles) > dimensions:
        titles = [f"principal axis {i + 1}" for i in range(dimensions)]
    for axis, title in zip("xyz", titles, strict=False):
        getattr(ax, f"set_{axis}label")(title, **literally())
    return ax


def _numbered(labels: ArrayLike) -> tuple[dict[int, str], Any]:
    """Whole numbers keep their value, so that a group has the same colour in every picture."""
    values = np.asarray(labels)
    distinct, codes = np.unique(values, return_inverse=True)
    if values.dtype.kind in "iu":
        return {int(g): "noise" if g < 0 else str(g) for g in distinct}, values
    return dict(enumerate(short(distinct))), codes


def memberships(estimator: Any, *, ax: Any = None) -> Any:
    """A fuzzy method's degrees of membership, stacked, with each group's surest rows first."""
    return draw_memberships(
        fitted(estimator, "membership_", "fuzzy estimator").membership_, axes(ax)
    )


def draw_memberships(degrees: Any, ax: Any) -> Any:
    order = np.lexsort((-degrees.max(axis=1), degrees.argmax(axis=1)))
    at = np.linspace(0, len(order) - 1, min(len(order), 400)).astype(int)
    n_groups = degrees.shape[1]
    colours = [colour(group) for group in range(n_groups)]
    ax.stackplot(at, degrees[order[at]].T, colors=colours, step="mid", linewidth=0)
    sizes = np.bincount(degrees.argmax(axis=1), minlength=n_groups)
    _name_groups(ax, sizes.cumsum() - sizes / 2, list(map(str, range(n_groups))), len(order))
    ax.set(xlabel="rows, by group", ylabel="membership", ylim=(0, 1))
    ax.margins(x=0)
    return ax


def silhouettes(X: ArrayLike, labels: ArrayLike, *, ax: Any = None, **distance: Any) -> Any:
    """Each row's silhouette, by group, and their mean. `metric` and `p` choose the distance."""
    values = metrics.silhouette_samples(X, _numbered(labels)[1], **distance)
    return draw_silhouettes(values, labels, axes(ax))


def draw_silhouettes(values: Any, labels: ArrayLike, ax: Any) -> Any:
    (names, groups), start, middles = _numbered(labels), 0.0, []
    for group in names:
        own = np.sort(values[groups == group])[::-1]
        at = np.linspace(0, len(own), min(len(own), 200) + 1).astype(int)
        ax.stairs(own[at[:-1]], start + at, fill=True, color=colour(group))
        middles.append(start + len(own) / 2)
        start += len(own) + len(values) / (10 * len(names))
    ax.axhline(values.mean(), color="black", linestyle="--", linewidth=1)
    _name_groups(ax, middles, list(names.values()), start)
    ax.set(xlabel="rows, by group", ylabel=f"silhouette (mean {values.mean():.2f})")
    return ax


def _name_groups(ax: Any, middles: Any, names: list[str], width: float) -> None:
    """A name that would run into the one before it is left out."""
    places, shown, end = [], [], -np.inf
    for middle, name in zip(middles, names, strict=True):
        half = min(len(name) + 1, 8) * width / _CHARACTERS_ACROSS / 2
        if middle - half >= end:
            places.append(middle)
            shown.append(name)
            end = middle + half
    ax.set_xticks(places, shown, **literally())


def contingency(a: Any, b: Any, *, ax: Any = None) -> Any:
    """The number of rows in each pair of groups, with `a` down the side."""
    table, ax = metrics.contingency_table(a, b), axes(ax)
    counts = table.to_dense()
    ax.imshow(counts, cmap="Blues", aspect="auto", vmin=0)
    if max(counts.shape) <= _MOST_NAMED:
        ax.set_yticks(range(counts.shape[0]), short(table.a_labels), **literally())
        ax.set_xticks(range(counts.shape[1]), short(table.b_labels, 14), **literally())
        for (i, j), count in np.ndenumerate(counts):
            ink = "white" if count > 0.6 * counts.max() else "black"
            ax.text(j, i, f"{count:,}", ha="center", va="center", color=ink)
    ax.set(ylabel="groups of the first labeling", xlabel="groups of the second labeling")
    return ax
