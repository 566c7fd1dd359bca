"""Time and peak memory of each method as the rows grow, each run in a process of its own."""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from timing import best_time, row, seconds

import coterie
from coterie import metrics

METHODS = (
    "AutoCluster",
    "DensityPeaks",
    "BayesianDensityPeaks",
    "AffinityPropagation",
    "FuzzyCMeans",
    "MSCAPC",
    "silhouette",
)
SIZES = (10_000, 100_000, 1_000_000)
FAR_ROWS = 200


def blobs(n, features, seed=0):
    """Twenty blobs, at least eight deviations apart, and a far-off cluster of 200 rows."""
    rng = np.random.default_rng(seed)
    centres = [np.zeros(features)]
    while len(centres) < 20:
        centre = rng.uniform(-1, 1, features) * (10 + 60 / features)
        if np.linalg.norm(centres - centre, axis=1).min() > 8:
            centres.append(centre)
    y = np.append(rng.integers(20, size=n - FAR_ROWS), np.full(FAR_ROWS, 20))
    X = rng.normal(size=(n, features))
    for k, centre in enumerate([*centres, np.full(features, 150.0)]):
        X[y == k] += centre
    return X, y


def embeddings(n, features, seed=0):
    """Unit vectors in single precision, around 21 directions."""
    rng = np.random.default_rng(seed)
    y = np.append(rng.integers(20, size=n - FAR_ROWS), np.full(FAR_ROWS, 20))
    X = rng.standard_normal((n, features), np.float32) * 0.7
    X += rng.standard_normal((21, features), np.float32)[y]
    return X / np.linalg.norm(X, axis=1, keepdims=True), y


def measure(method, make, n, features, settings):
    """(seconds, peak MiB of the whole process, ARI, whether the small cluster was found)."""

    def run(X, y):
        if method != "silhouette":
            return getattr(coterie, method)(**settings).fit_predict(X)
        metrics.silhouette_score(X, y, sample_size=1000, random_state=0, **settings)
        return y

    run(*make(6000, features, seed=1))
    X, y = make(n, features)
    start = time.perf_counter()
    labels = run(X, y)
    elapsed = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    found = np.array_equal(labels == labels[-1], y == 20)
    return elapsed, peak, metrics.adjusted_rand_score(y, labels), found


def cell(method, make, n, features, **settings):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        elapsed, peak, score, found = pool.submit(
            measure, method, make, n, features, settings
        ).result()
    quality = "" if method == "silhouette" else f", {score:.3f}" + ("" if found else "*")
    return f"{seconds(elapsed)}, {peak:.0f} MiB{quality}"


def growth(methods):
    row("Method", "Features", *(f"{n:,} rows" for n in SIZES))
    row(*["---"] * 5)
    for method in methods:
        for features in (2, 8, 64):
            row(method, features, *(cell(method, blobs, n, features) for n in SIZES))


def extras(methods):
    row("Method", "100,000 embeddings of 384")
    row("---", "---")
    for method in methods:
        by_metric = method == "silhouette" or "metric" in getattr(coterie, method)().get_params()
        row(
            method,
            cell(method, embeddings, 100_000, 384, **{"metric": "cosine"} if by_metric else {}),
        )
    exact = cell("DensityPeaks", blobs, 100_000, 8, summarize=False)
    print("\nDensityPeaks on 100,000 rows of 8, exact:", exact)


def threads(methods):
    """A million rows: the best time on one thread over that on two. The target is 1.6."""
    row("Method", "Features", "One thread", "Two", "Times faster", "Same labels")
    row(*["---"] * 6)
    for features, names in {8: METHODS[:-1], 64: ("AutoCluster", "AffinityPropagation")}.items():
        X = blobs(SIZES[-1], features)[0]
        for method in filter(methods.__contains__, names):
            models = [getattr(coterie, method)(n_jobs=count) for count in (1, 2)]
            one, two = (best_time(partial(model.fit, X)) for model in models)
            same = np.array_equal(*(model.labels_ for model in models))
            row(method, features, seconds(one), seconds(two), f"{one / two:.2f}", same)


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--only", choices=METHODS, nargs="+", default=METHODS)
    parts = {part.__name__: part for part in (growth, extras, threads)}
    arguments.add_argument("--part", choices=parts)
    options = arguments.parse_args()
    print("Each cell: time, peak memory, ARI. A star: the far-off cluster was not found exactly.")
    for name in [options.part] if options.part else parts:
        print()
        parts[name](options.only)
