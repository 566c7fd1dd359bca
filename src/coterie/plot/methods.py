"""Pictures of how a method reached its answer."""

from typing import Any

import numpy as np

from coterie.plot.style import COLOURS, GREY, axes, colour, fitted, marker

_MOST_POINTS = 1500
_MOST_CANDIDATES = 8


def decision_graph(estimator: Any, *, ax: Any = None) -> Any:
    """Each row's density against its distance to a denser row. Centres lie high on both."""
    peaks = fitted(estimator, "delta_", "density-peaks estimator")
    return draw_decision_graph(peaks.density_, peaks.delta_, peaks.center_indices_, axes(ax))


def draw_decision_graph(density: Any, delta: Any, center_rows: Any, ax: Any) -> Any:
    # A sample of the crowd at the bottom, and every row that stands out from it.
    count = min(len(delta), _MOST_POINTS // 3)
    outstanding = np.argpartition(delta, -count)[-count:]
    rows = np.union1d(outstanding, np.arange(0, len(delta), len(delta) // _MOST_POINTS + 1))
    ax.scatter(density[rows], delta[rows], s=10, color=GREY, linewidths=0)
    for group, row in enumerate(center_rows[:_MOST_POINTS]):
        place = density[row], delta[row]
        ax.scatter(*place, s=60, color=colour(group), marker=marker(group))
        ax.annotate(str(group), place, xytext=(6, 3), textcoords="offset points")
    ax.set(xlabel="density", ylabel="distance to a denser row")
    return ax


def cutoff_search(estimator: Any, *, ax: Any = None) -> Any:
    """The score of each cutoff distance that was tried, and the one that was chosen."""
    search = fitted(estimator, "history_", "BayesianDensityPeaks")
    cutoffs, scores = _history(search, "cutoff", "BayesianDensityPeaks"), search.history_["score"]
    return draw_cutoff_search(cutoffs, scores, search.cutoff_, axes(ax))


def draw_cutoff_search(cutoffs: Any, scores: Any, chosen: float | None, ax: Any) -> Any:
    order = np.argsort(cutoffs)
    ax.plot(cutoffs[order], scores[order], "o-", color=COLOURS[0], linewidth=1, markersize=4)
    ax.axvline(chosen, color="black", linestyle="--", linewidth=1, label="chosen")
    ax.set(xlabel="cutoff distance", ylabel="score")
    ax.legend(frameon=False)
    return ax


def convergence(estimator: Any, *, quantity: str = "objective", ax: Any = None) -> Any:
    """A fuzzy method's `objective`, `alpha`, `beta` or `n_clusters` at each iteration."""
    values = _history(fitted(estimator, "history_", "fuzzy estimator"), quantity, "fuzzy estimator")
    return draw_convergence(values, quantity, axes(ax))


def draw_convergence(values: Any, quantity: str, ax: Any) -> Any:
    ax.plot(np.arange(1, len(values) + 1), values, ".-", color=COLOURS[0])
    ax.xaxis.get_major_locator().set_params(integer=True)
    ax.set(xlabel="iteration", ylabel=quantity.replace("n_clusters", "clusters"))
    return ax


def candidates(estimator: Any, *, ax: Any = None) -> Any:
    """The evidence for the groupings that `AutoCluster` weighed, with its choice on top."""
    return draw_candidates(fitted(estimator, "candidates_", "AutoCluster").candidates_, axes(ax))


def draw_candidates(ranked: list[Any], ax: Any) -> Any:
    found = ranked[:_MOST_CANDIDATES]
    places = range(len(found))
    colours = [COLOURS[0]] + [GREY] * (len(found) - 1)
    ax.scatter([candidate.evidence for candidate in found], places, s=60, color=colours, zorder=3)
    ax.grid(axis="y", color="#e5e5e5")
    names = [f"{c.n_clusters} by {c.method}" if c.n_clusters > 1 else "no groups" for c in found]
    ax.set_yticks(places, [f"{names[0]} (chosen)", *names[1:]])
    ax.yaxis.set_inverted(True)
    ax.set(xlabel="evidence")
    return ax


def _history(estimator: Any, key: str, needs: str) -> Any:
    if key not in estimator.history_:
        raise ValueError(f"This picture needs a {needs} whose history_ has {key!r}.")
    return np.asarray(estimator.history_[key])
