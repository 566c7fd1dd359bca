"""AutoCluster on embeddings, raw text and sparse rows: quality, and speed beside EVoC."""

import resource
import time

import datasets
import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score

from coterie import AutoCluster, fit_table


def quality(sets):
    ways = {
        "embeddings": lambda one, texts: AutoCluster().fit_predict(one.X),
        "told k": lambda one, texts: AutoCluster(one.references[0].max()).fit_predict(one.X),
        "raw text": lambda one, texts: fit_table(texts.to_frame()).labels,
    }
    for name, way in ways.items():
        scores = {one.name: one.score(way(one, texts)) for one, texts in sets}
        each = ", ".join(f"{key} {value:.2f}" for key, value in scores.items())
        print(f"{name:10} {np.mean(list(scores.values())):.3f}   ({each})", flush=True)


def timed(model, X):
    start = time.perf_counter()
    labels = model.fit_predict(X)
    return time.perf_counter() - start, labels


def speed(sets, sizes):
    """Beyond the sets' own rows, more are made by adding noise to copies of them."""
    from evoc import EVoC

    rng, together = np.random.default_rng(0), np.vstack([one.X for one, _ in sets])
    classes = np.concatenate([one.references[0] + 1000 * i for i, (one, _) in enumerate(sets)])
    for model in (AutoCluster(), EVoC()):
        model.fit(together[::5])  # compiles
    ami = [
        adjusted_mutual_info_score(classes, model.fit_predict(together))
        for model in (AutoCluster(), EVoC())
    ]
    print(f"all sets together, AMI: ours {ami[0]:.3f}, EVoC {ami[1]:.3f}", flush=True)
    for size in sizes:
        X = together[rng.choice(len(together), size, replace=size > len(together))]
        if size > len(together):
            X += 0.02 * rng.standard_normal(X.shape, np.float32)
        repeats = range(3 if size <= 10_000 else 1)
        ours, theirs = (min(timed(m, X)[0] for _ in repeats) for m in (AutoCluster(), EVoC()))
        print(f"{size:7} rows: ours {ours:.2f} s, EVoC {theirs:.2f} s, {theirs / ours:.1f}x")


def sparse_rows():
    """100,000 rows of 60 words among 50,000, half of them from one of 20 topics."""
    rng, n = np.random.default_rng(0), 100_000
    topics = rng.integers(20, size=n)
    own = 500 * topics[:, None] + rng.integers(500, size=(n, 30))
    words = np.c_[own, rng.integers(50_000, size=(n, 30))]
    X = sparse.csr_array((np.ones(words.size), words.ravel(), 60 * np.arange(n + 1)), (n, 50_000))
    seconds, labels = timed(AutoCluster(), X)
    score = datasets.Dataset("", X, [topics + 1]).score(labels)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"sparse 100,000 x 50,000: {seconds:.1f} s, {peak:.2f} GiB at most, ARI {score:.2f}")


if __name__ == "__main__":
    arguments = datasets.parser(__doc__)
    arguments.add_argument("--only", choices=["sparse", "quality", "speed"])
    arguments.add_argument("--sizes", type=int, nargs="*", default=[5000, 35_000, 200_000])
    options = arguments.parse_args()
    if options.only in (None, "sparse"):  # first, while the peak of memory is its own
        sparse_rows()
    sets = list(datasets.texts(options.data))
    if options.only in (None, "quality"):
        quality(sets)
    if options.only in (None, "speed"):
        speed(sets, options.sizes)
