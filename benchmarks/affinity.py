"""Affinity propagation: quality with no arguments, speed against scikit-learn, and memory."""

import warnings

import datasets
import numpy as np
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from timing import best_time, header, peak_mib, race, seconds

from coterie import AffinityPropagation

TEN_SETS = [
    "sipu/r15",
    "sipu/d31",
    "sipu/a1",
    "sipu/aggregation",
    "fcps/hepta",
    "fcps/tetra",
    "other/iris",
    "uci/wine",
    "wut/mk1",
    "wut/x1",
]
# rows, features, metric, p, times faster at least
RACES = [
    (4000, 2, "sqeuclidean", 2, 20),
    (4000, 16, "sqeuclidean", 2, 10),
    (300, 2, "sqeuclidean", 2, 3),
    (4000, 50, "sqeuclidean", 2, 3),
    (4000, 2, "chebyshev", 2, 3),
    (4000, 16, "chebyshev", 2, 3),
    (4000, 2, "minkowski", 1.5, 3),
    (4000, 16, "minkowski", 1.5, 3),
]
# A stable set cannot last as long as the run, so both libraries do all 100 iterations.
FIXED_SCHEDULE = {"damping": 0.9, "max_iter": 100, "convergence_iter": 100}


def quality(data, with_peer):
    print("| Set | Groups | Found | ARI | scikit-learn's ARI |\n|---|---|---|---|---|")
    ours, theirs = [], []
    for name in TEN_SETS:
        one = datasets.load(data, name)
        one = one.standardised() if name == "uci/wine" else one
        one = one._replace(references=one.references[:1])
        model, peer = AffinityPropagation().fit(one.X), cluster.AffinityPropagation(random_state=0)
        ours.append(one.score(model.labels_))
        theirs.append(one.score(peer.fit_predict(one.X)) if with_peer else np.nan)
        groups = one.references[0].max()
        print(f"| {name} | {groups} | {model.n_clusters_} | {ours[-1]:.3f} | {theirs[-1]:.3f} |")
    print(f"| Mean (target 0.88) | | | {np.mean(ours):.3f} | {np.mean(theirs):.3f} |")


def race_on_blobs(n_rows, n_features, metric, p, target):
    X, _ = make_blobs(n_rows, n_features, centers=20, random_state=0)
    S = -cdist(X, X, metric, **({"p": p} if metric == "minkowski" else {}))
    options = {"preference": np.median(S), "random_state": 0, **FIXED_SCHEDULE}
    affinity, peers_input = ("euclidean", X) if metric == "sqeuclidean" else ("precomputed", S)
    peer = cluster.AffinityPropagation(affinity=affinity, **options)
    # "medoid" does scikit-learn's work; "auto" adds a local search, as the run is cut short.
    for refine in ("medoid", "auto"):
        ours = AffinityPropagation(metric=metric, p=p, refine=refine, **options)
        work = f"{n_rows:,} rows, {n_features} features, {metric}, refine={refine}"
        race(work, lambda m=ours: m.fit(X), "scikit-learn", lambda: peer.fit(peers_input), target)


def large_fit(name, n_rows, model, target):
    grid = 12 * np.indices((5, 4)).reshape(2, -1).T
    X, groups = make_blobs(n_rows, centers=grid, random_state=0)
    memory, time = peak_mib(lambda: model.fit(X)), best_time(lambda: model.fit(X))
    score = adjusted_rand_score(groups, model.labels_)
    print(
        f"| {n_rows:,} rows, {name} | {seconds(time)} | {memory:.0f} MiB | {score:.3f} | {target} |"
    )


def main():
    arguments = datasets.parser(__doc__)
    arguments.add_argument("--only", choices=["quality", "speed", "scale"])
    arguments.add_argument("--small", action="store_true", help="only check that it runs")
    options = arguments.parse_args()
    shrink = 20 if options.small else 1
    warnings.simplefilter("ignore", ConvergenceWarning)
    if options.only in (None, "quality"):
        quality(options.data, with_peer=not options.small)
    if options.only in (None, "speed"):
        print()
        header()
        for n_rows, *rest in RACES:
            race_on_blobs(max(n_rows // shrink, 40), *rest)
    if options.only in (None, "scale"):
        print("\n| Work | Time | Peak memory | ARI | Target |\n|---|---|---|---|---|")
        large_fit("exact", 50_000 // shrink, AffinityPropagation(summarize=False), "under 1 GiB")
        large_fit("summarised", 1_000_000 // shrink, AffinityPropagation(), "runs")


if __name__ == "__main__":
    main()
