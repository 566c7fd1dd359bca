"""Draw figures/groups.png: what `AutoCluster()` finds in four generated sets."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import make_moons

import coterie


def rings(rng):
    radius = np.repeat([1.0, 2.5, 4.0], [200, 450, 700])
    angle = rng.uniform(0, 2 * np.pi, len(radius))
    circles = radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    return rng.normal(circles, 0.13)


def ovals(rng):
    parts = [
        (500, [0, 0], [[1.6, 0.9], [0.9, 0.8]]),
        (300, [-2, 4], [[0.9, -0.1], [-0.1, 0.3]]),
        (200, [5, -2], [[0.3, 0.0], [0.0, 1.2]]),
        (100, [4, 5], [[0.2, 0.0], [0.0, 0.2]]),
        (40, [0, -4.5], [[0.3, 0.0], [0.0, 0.1]]),
    ]
    return np.vstack([rng.multivariate_normal(mean, shape, n) for n, mean, shape in parts])


def main():
    rng = np.random.default_rng(0)
    sets = {
        "Moons": make_moons(800, noise=0.06, random_state=0)[0],
        "Rings": rings(rng),
        "Uneven ovals": ovals(rng),
        "Noise": rng.uniform(size=(800, 2)),
    }
    figure = Figure(figsize=(11, 3), layout="constrained")
    for ax, (name, X) in zip(figure.subplots(1, len(sets)), sets.items(), strict=True):
        model = coterie.AutoCluster().fit(X)
        coterie.plot.scatter(X, model.labels_, ax=ax)
        found = f"{model.n_clusters_} groups" if model.n_clusters_ > 1 else "no groups"
        ax.set_title(f"{name}: {found}")
        ax.get_legend().remove()
        ax.set_axis_off()
    figure.savefig(Path(__file__).parent / "figures" / "groups.png", dpi=130)


if __name__ == "__main__":
    main()
