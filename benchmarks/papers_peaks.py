"""The experiments of Wu, Zhu, Liu and Zhang's paper on BO-DPC."""

from papers_page import labelled, panels, put_figure, put_table

from coterie import BayesianDensityPeaks, DensityPeaks, plot
from coterie.metrics import pair_f_score, silhouette_score

# The paper's gains over plain density peaks, in per cent: silhouette, and pairwise F.
GAINS = {"Aggregation": (1.7, 3.3), "Flame": (1.3, 1.9), "Jain": (4.5, 2.2), "Spiral": (3.3, 3.8)}


def methods(k, density):
    return {
        "plain": DensityPeaks(k, density=density),
        "tuned for silhouette": BayesianDensityPeaks(k, density=density, objective="silhouette"),
        "tuned for leak": BayesianDensityPeaks(k, density=density),
    }


def reproduce(data):
    figure, axes = panels(3, len(GAINS), height=2.2)
    silhouettes, pair_scores = [], []
    for (name, gains), column in zip(GAINS.items(), axes.T, strict=True):
        X, y = labelled(data, name)
        for density in ("gaussian", "cutoff"):
            models = {title: one.fit(X) for title, one in methods(int(y.max()), density).items()}
            labels = [model.labels_ for model in models.values()]
            silhouettes.append(
                row(name, density, gains[0], [silhouette_score(X, z) for z in labels])
            )
            pair_scores.append(row(name, density, gains[1], [pair_f_score(y, z) for z in labels]))
            if density == "gaussian":
                draw(column, name, X, models)
    header = ["Set", "Kernel", "Plain", "Tuned for silhouette", "Gain", "The paper's gain"]
    put_table("silhouette", [*header, "Tuned for leak"], silhouettes)
    put_table("pairs", [*header, "Tuned for leak"], pair_scores)
    put_figure("peaks-shapes", figure)


def row(name, density, claimed, scores):
    """Gains are differences, in hundredths: a ratio means nothing for a silhouette near 0."""
    plain, tuned, leak = (f"{score:.3f}" for score in scores)
    return [
        name,
        density,
        plain,
        tuned,
        f"{100 * (scores[1] - scores[0]):+.1f}",
        f"+{claimed}",
        leak,
    ]


def draw(axes, name, X, models):
    for ax, (title, model) in zip(axes, models.items(), strict=True):
        plot.scatter(X, model.labels_, centers=model.cluster_centers_, ax=ax).get_legend().remove()
        ax.set(xlabel="", ylabel="", xticks=[], yticks=[])
        ax.set_title(f"{name}, {title}", fontsize=10)
