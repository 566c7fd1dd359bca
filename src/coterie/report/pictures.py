"""The method's own pictures, as images to embed. They hold none of the user's text."""

import base64
import io
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from coterie import metrics
from coterie.cluster.auto.fit import AutoDiagnostics
from coterie.cluster.fuzzy.methods import FuzzyDiagnostics
from coterie.cluster.peaks.fit import PeaksDiagnostics
from coterie.cluster.result import ClusterResult
from coterie.plot import methods
from coterie.plot.groups import draw_memberships, draw_silhouettes
from coterie.plot.projection import rows_to_draw
from coterie.plot.style import axes
from coterie.tables.fit import Fit

_SILHOUETTE_ROWS = 3_000
_MOST_GROUPS_DRAWN = 200


class Picture(NamedTuple):
    title: str
    caption: str
    source: str


def _of_method(result: ClusterResult) -> Iterator[tuple[str, str, Callable[..., Any]]]:
    """The title of each picture that has something to show, how to read it, and what draws it."""
    run, peaks = result.diagnostics, result
    if isinstance(run, AutoDiagnostics):
        if len(run.candidates) > 2 and not run.is_continuum:
            yield (
                "Groupings that were weighed",
                "The best grouping of each size. The further left a dot lies from the chosen one, "
                "the less the rows speak for it. Dots that nearly line up are a close call.",
                partial(methods.draw_candidates, run.candidates),
            )
        # The winner's own picture is of use only if it gives the groups the same numbers.
        if np.array_equal(run.winner().labels, result.labels):
            peaks = run.winner()
    if peaks.delta is not None:
        yield (
            "Density peaks",
            "Each dot is a row. A group's centre is a crowded row that lies far from any more "
            "crowded one, so clear centres stand alone at the top.",
            partial(methods.draw_decision_graph, peaks.density, peaks.delta, peaks.center_rows),
        )
    if isinstance(run, PeaksDiagnostics) and (trials := run.trials) and _varies(trials["score"]):
        yield (
            "Search for the cutoff",
            "The cutoff is the distance within which rows count as neighbours. Each dot is one "
            "that was tried, with a score for the groups that it gave. The dashed one was kept.",
            partial(methods.draw_cutoff_search, trials["cutoff"], trials["score"], run.cutoff),
        )
    if isinstance(run, FuzzyDiagnostics) and not run.collapsed:
        yield (
            "Degrees of membership",
            "Each thin slice is a row. A slice of one colour belongs clearly to one group, and "
            "one of several colours lies between groups.",
            partial(draw_memberships, result.memberships),
        )
        if _varies(objective := run.history["objective"]):
            yield (
                "Convergence",
                "The objective measures how far rows lie from their groups' centres. The method "
                "moves the centres step by step, and stops when the curve levels off.",
                partial(methods.draw_convergence, objective, "objective"),
            )


def _varies(values: Any) -> bool:
    finite = np.asarray(values)[np.isfinite(values)]
    return len(finite) > 2 and bool(np.ptp(finite) > 0.01 * np.abs(finite).max())


def method_pictures(fit: Fit) -> list[Picture]:
    if fit.result.n_clusters == 1:
        return []
    wanted = list(_of_method(fit.result))
    rows = rows_to_draw(fit.result.labels, _SILHOUETTE_ROWS)
    labels = fit.result.labels[rows]
    if 1 < len(np.unique(labels)) < min(len(rows), _MOST_GROUPS_DRAWN):
        metric, p = fit.settings.metric, fit.settings.p
        distance: dict[str, Any] = (
            {"metric": metric or "euclidean"} if p is None else {"metric": "minkowski", "p": p}
        )
        values = metrics.silhouette_samples(fit.matrix[rows], labels, **distance)
        caption = (
            "Near 1, a row is much closer to its own group than to the next. Near 0 it lies "
            "between groups. Long or curved groups score low even when they are distinct. "
            f"The mean is {values.mean():.2f}, by {distance['metric']} distance."
        )
        wanted.append(("How well rows fit", caption, partial(draw_silhouettes, values, labels)))
    return [Picture(title, caption, _image(draw)) for title, caption, draw in wanted]


def _image(draw: Callable[..., Any]) -> str:
    figure, buffer = Figure(figsize=(4.6, 3.2), layout="constrained"), io.BytesIO()
    draw(ax=axes(figure.add_subplot()))
    with matplotlib.rc_context({"svg.hashsalt": "coterie"}):
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()
