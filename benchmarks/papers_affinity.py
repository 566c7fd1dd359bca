"""The experiments of Wen and Xu's paper on distances in affinity propagation."""

import numpy as np
from papers_page import labelled, panels, put_figure, put_table

from coterie import AffinityPropagation, plot
from coterie.metrics import compare, contingency_table

DISTANCES = {
    "Euclidean": {"metric": "euclidean"},
    "Combined": {"metric": {"euclidean": 1, "sqeuclidean": 1}},
    "Minkowski, p = 1": {"metric": "minkowski", "p": 1},
    "Minkowski, p = 2": {"metric": "minkowski", "p": 2},
    "Minkowski, p = 3": {"metric": "minkowski", "p": 3},
    "Chebyshev": {"metric": "chebyshev"},
}
PICTURED = ("Euclidean", "Combined", "Minkowski, p = 1", "Chebyshev")
MESSAGES_ONLY = {"damping": 0.9, "convergence_iter": 50, "max_iter": 1000, "refine": "none"}
MEDIAN_MULTIPLES = np.geomspace(1, 256, 129)


def by_messages(X, distance, preference):
    return AffinityPropagation(preference=preference, **distance, **MESSAGES_ONLY).fit(X)


def scores(y, model):
    found = compare(y, model.labels_)
    return found["pair_jaccard"], found["fowlkes_mallows"]


def cell(y, model):
    jaccard, fowlkes_mallows = scores(y, model)
    return f"{jaccard:.3f} / {fowlkes_mallows:.3f} ({model.n_clusters_})"


def coloured_like(y, labels):
    """The same clusters, each under the number of the class that it is matched with."""
    table = contingency_table(y, labels)
    numbers = y.max() + np.arange(labels.max() + 1)
    numbers[table.b_groups[table.matched_cells]] = table.a_groups[table.matched_cells]
    return numbers[labels]


def reproduce(data):
    rows, best = [], {}
    for name in ("Iris", "Wine", "Ionosphere"):
        X, y = labelled(data, name)
        for title, distance in DISTANCES.items():
            median = by_messages(X, distance, None).preference_
            sweep = [by_messages(X, distance, median * times) for times in MEDIAN_MULTIPLES]
            settled = [model for model in sweep if model.converged_ and model.n_clusters_ > 1]
            best[name, title] = max(settled, key=lambda model, y=y: scores(y, model))
            told = AffinityPropagation(int(y.max()), **distance).fit(X)
            models = sweep[0], told, best[name, title]
            rows.append([name, title, *(cell(y, model) for model in models)])
    header = ["Set", "Distance", "Median preference", "Told k", "Best preference, by the labels"]
    put_table("distances", header, rows)

    X, y = labelled(data, "Iris")
    cells = [cell(y, by_messages(X, distance, -50)) for distance in DISTANCES.values()]
    put_table("iris", ["Distance", "Preference -50"], zip(DISTANCES, cells, strict=True))
    figure, (axes,) = panels(1, len(PICTURED) + 1, height=2.7, projection="3d")
    plot.scatter(X, y - 1, dimensions=3, ax=axes[0]).set_title("Species")
    for ax, title in zip(axes[1:], PICTURED, strict=True):
        plot.scatter(
            X, coloured_like(y, best["Iris", title].labels_), dimensions=3, ax=ax
        ).set_title(title)
    for ax in axes:
        ax.get_legend().remove()
        ax.set(xlabel="", ylabel="", zlabel="", xticklabels=[], yticklabels=[], zticklabels=[])
    put_figure("affinity-iris", figure)
