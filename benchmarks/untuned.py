"""Every estimator, score and command beside its fastest peer, on shapes that had no part in tuning.

Each cell has our time, and how many times faster that is than the peer. The target is 2.
"""

import argparse
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import peers
from datasets import random_hints
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, make_blobs
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import best_time, row, seconds

import coterie
from coterie import metrics

TARGET = 2
SLOW_PEER_ROWS = 3000


def shapes():
    """The rows and their true groups, under a title."""

    def blobs(n, features, centers, seed):
        return make_blobs(n, features, centers=centers, center_box=(-50, 50), random_state=seed)

    single, repeated, frame = blobs(20_000, 6, 8, 2), blobs(500, 4, 5, 4), blobs(20_000, 5, 8, 5)
    return {
        "150 x 4": load_iris(return_X_y=True),
        "2,000 x 200": blobs(2000, 200, 8, 1),
        "20,000 x 6, float32": (single[0].astype(np.float32), single[1]),
        "20,000 x 3, 150 clusters": blobs(20_000, 3, 150, 3),
        "20,000 x 4, 500 distinct": tuple(np.concatenate([part] * 40) for part in repeated),
        "20,000 x 5, data frame": (pd.DataFrame(frame[0]), frame[1]),
    }


def table(titles, lines):
    """`lines` holds (name, the peer's name, [(our time, the peer's)])."""
    row("Work", "Peer", *titles)
    row(*["---"] * (2 + len(titles)))
    for name, peer, times in lines:
        cells = [(ours, theirs / ours) for ours, theirs in times]
        marks = [f"{x:.3g}x" if x >= TARGET else f"**{x:.2g}x**" for _, x in cells]
        row(name, peer, *(f"{seconds(t)}, {x}" for (t, _), x in zip(cells, marks, strict=True)))


def estimators():
    # (ours, whether it gets hints, the peer's name, the peer, the most rows)
    races = [
        (coterie.DensityPeaks(), False, "HDBSCAN", peers.hdbscan, None),
        (coterie.AutoCluster(), False, "HDBSCAN", peers.hdbscan, None),
        (coterie.AutoCluster(), False, "k-means by silhouette", peers.k_means, SLOW_PEER_ROWS),
        (coterie.BayesianDensityPeaks(), False, "pydpc", peers.cutoff_search, SLOW_PEER_ROWS),
        (coterie.AffinityPropagation(), False, "scikit-learn", peers.affinity, SLOW_PEER_ROWS),
        (coterie.FuzzyCMeans(8), False, "scikit-fuzzy", peers.c_means, None),
        (coterie.CompetitiveAgglomeration(), False, "scikit-fuzzy", peers.c_means_search, None),
        (coterie.AFCC(8), True, "PCKMeans", peers.pck_means, SLOW_PEER_ROWS),
        (coterie.SCAPC(8), True, "PCKMeans", peers.pck_means, SLOW_PEER_ROWS),
        (coterie.MSCAPC(8), False, "GaussianMixture", peers.mixture, None),
    ]
    inputs, losses = shapes(), []

    def times(model, hinted, name, peer, most):
        for title, (X, y) in inputs.items():
            X, y = X[:most], y[:most]
            hints = random_hints(y + 1, 20, seed=0) if hinted else {}
            ours = best_time(partial(model.fit, X, **hints))
            theirs = best_time(partial(peer, X, **hints), patience=2)
            if theirs < TARGET * ours:
                scores = [
                    f"{metrics.adjusted_rand_score(y, labels):.2f}"
                    for labels in (model.labels_, peer(X, **hints))
                ]
                losses.append(f"{model}, {title}: ARI {scores[0]}; {name} {scores[1]}")
            yield ours, theirs

    table(
        inputs,
        ((f"`{one[0]}`" + "†" * bool(one[4]), one[2], times(*one)) for one in races),
    )
    print("", f"† On the first {SLOW_PEER_ROWS:,} rows.", *losses, sep="\n")


def against_fastest(name, arguments, rivals):
    fastest = min(best_time(partial(rival, *arguments), 0.1, patience=0.3) for rival in rivals)
    return best_time(partial(getattr(metrics, name), *arguments), 0.1), fastest


def external_scores():
    def pair(n, groups):
        random = np.random.default_rng(n + groups)
        a, b = random.integers(groups, size=(2, n))
        return a, np.where(random.random(n) < 0.6, a, b)

    inputs = {
        "150 rows": pair(150, 3),
        "500,000, 7 groups, int32": [side.astype(np.int32) for side in pair(500_000, 7)],
        "50,000, 300 groups": pair(50_000, 300),
        "100,000, pandas text": [pd.Series(side).astype(str) for side in pair(100_000, 30)],
    }

    def times(name, rivals):
        for labels in inputs.values():
            numeric = isinstance(labels[0], np.ndarray)  # genieclust takes no text
            yield against_fastest(name, labels, rivals if numeric else rivals[:1])

    table(inputs, ((f"`{name}`", *line) for name, *line in _lines(peers.EXTERNAL, times)))


def internal_scores():
    inputs = shapes()

    def times(name, rivals):
        most = 5000 if name.startswith("silhouette") else None
        return (against_fastest(name, (X[:most], y[:most]), rivals) for X, y in inputs.values())

    table(inputs, ((f"`{name}`", *line) for name, *line in _lines(peers.INTERNAL, times)))


def _lines(scores, times):
    for name, rivals in scores.items():
        yield name, ", ".join(rivals), times(name, list(rivals.values()))


def commands():
    """Whole processes, each of which reads a CSV file and, but for `compare`, writes one."""
    large = make_blobs(200_000, 5, centers=8, center_box=(-50, 50), random_state=6)
    inputs = dict(list(shapes().items())[:5]) | {"200,000 x 5": large}
    times = {name: [] for name in ("fit", "ask", "predict", "compare")}
    for X, y in inputs.values():
        with tempfile.TemporaryDirectory() as folder:
            for name, pair in _time_commands(Path(folder), X, y).items():
                times[name].append(pair)
    names = ["pandas, HDBSCAN"] * 2 + ["pandas, joblib, KMeans", "pandas, scikit-learn"]
    table(inputs, zip((f"`coterie {name}`" for name in times), names, times.values(), strict=True))


def _time_commands(folder, X, y):
    def process(*arguments):
        command = [sys.executable, *arguments]
        run = partial(subprocess.run, command, cwd=folder, input=b"q\n", capture_output=True)
        return best_time(partial(run, check=True), patience=3)

    rows = pd.DataFrame(X).add_prefix("x")
    rows.to_csv(folder / "rows.csv", index=False, float_format="%.6g")
    ids = [f"R{i}" for i in range(len(y))]
    pd.DataFrame({"id": ids, "cluster": y}).to_csv(folder / "a.csv", index=False)
    pd.DataFrame({"id": ids, "cluster": y // 2})[::-1].to_csv(folder / "b.csv", index=False)
    k_means = make_pipeline(StandardScaler(), KMeans(len(set(y)), random_state=0))
    joblib.dump(k_means.fit(rows.astype(float)), folder / "model.joblib")

    ours, written = partial(process, "-m", "coterie.cli"), ("rows.csv", "-o", "out.csv")
    # fast_hdbscan compiles in every process, which pays only for many rows.
    library = "fast_hdbscan" if len(X) > 50_000 else "sklearn.cluster"
    hdbscan = process("-c", peers.FIT_SCRIPT.format(library=library), "rows.csv", "out.csv")
    return {
        "fit": (ours("fit", *written, "--save", "model.coterie"), hdbscan),
        "ask": (ours("ask", *written, "--hints", "hints.csv"), hdbscan),
        "predict": (
            ours("predict", "model.coterie", *written),
            process("-c", peers.PREDICT_SCRIPT, "model.joblib", "rows.csv", "out.csv"),
        ),
        "compare": (
            ours("compare", "a.csv", "b.csv"),
            process("-c", peers.COMPARE_SCRIPT, "a.csv", "b.csv"),
        ),
    }


if __name__ == "__main__":
    parts = {one.__name__: one for one in (estimators, external_scores, internal_scores, commands)}
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--only", choices=parts, nargs="+", default=parts)
    warnings.simplefilter("ignore")
    for part in arguments.parse_args().only:
        parts[part]()
        print()
