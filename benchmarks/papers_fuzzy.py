"""The experiments of Li, Wang and Zhou's M-SCAPC paper, in the paper's mode."""

from typing import NamedTuple

import datasets
import numpy as np
from papers_page import labelled, panels, put_figure, put_table

from coterie import AFCC, MSCAPC, SCAPC, FuzzyCMeans, plot
from coterie.metrics import clustering_accuracy
from coterie.plot.style import COLOURS

SEEDS, PAIRS, ETA0 = range(20), 10, 4.0
STRENGTHS, HINT_COUNTS = range(1, 10), (0, 10, 20, 50, 100, 200)
MODES = ("competing", "told k", "defaults")


class Case(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    max_clusters: int
    curve_eta0: float  # the paper's strength for its curves of accuracy against hints

    @property
    def k(self):
        return int(self.y.max())

    def runs(self, method, mode="competing", eta0=ETA0, pairs=PAIRS):
        """One fit for each seed, which draws both the start and the hints."""
        # Trusted hints would add clusters until all are kept, which the paper's method does not.
        papers = {"eta0": eta0, "trust_hints": False}
        options = {
            "competing": papers | {"max_clusters": self.max_clusters, "min_size": 7},
            "told k": papers | {"n_clusters": self.k},
            "defaults": {},
        }[mode]
        return [
            method(random_state=seed, tol=1e-3, **options).fit(
                self.X, **datasets.random_hints(self.y, pairs, seed)
            )
            for seed in SEEDS
        ]

    def accuracy(self, models):
        return np.mean([clustering_accuracy(self.y, labels_of(model)) for model in models])


def labels_of(model):
    """In the paper's mode, the greatest membership: `labels_` would include our repair of hints."""
    is_default = getattr(model, "eta0", "auto") == "auto"
    return model.labels_ if is_default else model.membership_.argmax(axis=1)


def generated():
    """Three Gaussian clusters of 50 rows in 3-D, each stretched along another axis."""
    rng, y = np.random.default_rng(0), np.repeat([1, 2, 3], 50)
    return rng.normal(5 * np.eye(3)[y - 1], 0.6 + 0.9 * np.eye(3)[y % 3]), y


def reproduce(data):
    cases = {
        "Iris": Case(*labelled(data, "Iris"), 18, 4),
        "Diabetes": Case(*labelled(data, "Diabetes"), 13, 5),
        "Wine": Case(*labelled(data, "Wine"), 18, 5.5),
        "Generated": Case(*generated(), 18, 6),
    }
    against_strength(cases)
    by_iteration(cases)
    against_hints(cases)
    wine = datasets.load(data, "uci/wine").standardised().X
    accuracies(cases | {"Wine, standardised": cases["Wine"]._replace(X=wine)})


def spread(values):
    return f"{np.median(values):g} ({min(values)}-{max(values)})"


def against_strength(cases):
    figure, axes = panels(2, len(cases))
    rows = []
    for (name, case), column in zip(cases.items(), axes.T, strict=True):
        runs = [case.runs(MSCAPC, eta0=eta0) for eta0 in STRENGTHS]
        counts = np.array([[model.n_clusters_ for model in models] for models in runs])
        steps = np.array([[model.n_iter_ for model in models] for models in runs])
        rows.append([f"{name}: clusters", *map(spread, counts)])
        rows.append([f"{name}: runs with {case.k}", *(counts == case.k).sum(axis=1)])
        for ax, values, label in zip(
            column, (counts, steps), ("clusters", "iterations"), strict=True
        ):
            ax.fill_between(STRENGTHS, values.min(1), values.max(1), color=COLOURS[0], alpha=0.2)
            ax.plot(STRENGTHS, np.median(values, axis=1), ".-", color=COLOURS[0])
            ax.set(xlabel="eta0", ylabel=label, xticks=STRENGTHS, ylim=0)
        column[0].axhline(case.k, color="black", linestyle="--", linewidth=1)
        column[0].set_title(name)
    put_table("strength", ["eta0", *STRENGTHS], rows)
    put_figure("mscapc-strength", figure)


def by_iteration(cases):
    figure, axes = panels(3, len(cases), height=2)
    rows = []
    for (name, case), (alpha, beta, clusters) in zip(cases.items(), axes.T, strict=True):
        ours, theirs = case.runs(MSCAPC), case.runs(SCAPC)
        plot.convergence(ours[0], quantity="alpha", ax=alpha).set_title(name)
        plot.convergence(ours[0], quantity="beta", ax=beta)
        plot.convergence(ours[0], quantity="n_clusters", ax=clusters)
        counts = theirs[0].history_["n_clusters"]
        clusters.plot(np.arange(len(counts)) + 1, counts, ".-", color=COLOURS[1], markersize=3)
        clusters.legend(["M-SCAPC", "SCAPC"], frameon=False)
        mine, other = ([model.n_iter_ for model in models] for models in (ours, theirs))
        found = (spread([model.n_clusters_ for model in models]) for models in (ours, theirs))
        rows.append([name, spread(mine), spread(other), np.less(mine, other).sum(), *found])
    header = ["Set", "M-SCAPC's iterations", "SCAPC's", "Runs with fewer"]
    put_table("convergence", [*header, "M-SCAPC's clusters", "SCAPC's"], rows)
    put_figure("mscapc-iterations", figure)


def against_hints(cases):
    figure, (axes,) = panels(1, len(cases), height=2.8)
    rows = []
    for (name, case), ax in zip(cases.items(), axes, strict=True):
        for mode, colour in zip(MODES[:2], COLOURS, strict=False):
            runs = (case.runs(MSCAPC, mode, case.curve_eta0, pairs) for pairs in HINT_COUNTS)
            scores = [case.accuracy(models) for models in runs]
            ax.plot(HINT_COUNTS, scores, ".-", color=colour, label=mode)
            rows.append([f"{name}, {mode}", *(f"{score:.3f}" for score in scores)])
        ax.set(title=name, xlabel="hints", ylabel="accuracy", ylim=(0.3, 1.02))
    axes[0].legend(frameon=False, loc="lower right")
    put_table("hints", ["Hints", *HINT_COUNTS], rows)
    put_figure("mscapc-hints", figure)


def accuracies(cases):
    rows = []
    for name, case in cases.items():
        for mode in MODES:
            options = {} if mode == "defaults" else {"n_clusters": case.k, "m": 2}
            plain = [FuzzyCMeans(random_state=seed, **options).fit(case.X) for seed in SEEDS]
            runs = [plain, *(case.runs(method, mode) for method in (AFCC, SCAPC, MSCAPC))]
            rows.append([name, mode, *(f"{case.accuracy(models):.3f}" for models in runs)])
    put_table("accuracy", ["Set", "Mode", "FCM", "AFCC", "SCAPC", "M-SCAPC"], rows)
