"""Each estimator beside its fastest peer, at equal threads, with the peak memory of both."""

import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from datasets import parser, random_hints, suite
from peers import FIT_SCRIPT, hdbscan, k_means
from sklearn.datasets import make_blobs
from sklearn.mixture import GaussianMixture
from timing import best_time, header, peak_mib, race, report, seconds

import coterie
from coterie.parallel import thread_count


def blobs(n, features, centers=20, seed=0):
    return make_blobs(n, features, centers=centers, center_box=(-50, 50), random_state=seed)


def peaks(_):
    import pydpc

    small, large = blobs(10_000, 2)[0], blobs(200_000, 2)[0]
    rows = [
        ("Classic Gaussian peaks, 10,000 x 2", small, {"density": "gaussian"}, "pydpc", 20),
        ("DensityPeaks, 200,000 x 2", large, {}, "fast_hdbscan", 4),
    ]
    peers = {"pydpc": lambda X: pydpc.Cluster(X, autoplot=False), "fast_hdbscan": hdbscan}
    notes = []
    for work, X, settings, peer, target in rows:

        def ours(X=X, settings=settings):
            return coterie.DensityPeaks(**settings).fit(X)

        def theirs(X=X, peer=peer):
            return peers[peer](X)

        race(work, ours, peer, theirs, target)
        notes.append(
            f"Peak memory, {work}: {peak_mib(ours):.0f} MiB; {peer} {peak_mib(theirs):.0f} MiB"
        )
    return notes


def fuzzy(_):
    import skfuzzy

    X, y = make_blobs(200_000, 8, centers=10, cluster_std=2, random_state=0)
    for m, target in ((2.0, 10), (1.7, 3)):
        race(
            f"FCM, 200,000 x 8, 10 clusters, 40 iterations, m = {m}",
            lambda m=m: coterie.FuzzyCMeans(10, m=m, max_iter=40, tol=0).fit(X),
            "scikit-fuzzy",
            lambda m=m: skfuzzy.cmeans(X.T, 10, m, error=0, maxiter=41, seed=0),
            target,
        )

    def per_iteration(model):
        short, long = (best_time(lambda n=n: model(n).fit(X)) for n in (2, 22))
        return (long - short) / 20

    ours = per_iteration(lambda n: coterie.MSCAPC(10, max_iter=n, tol=0))
    theirs = per_iteration(
        lambda n: GaussianMixture(10, max_iter=n, tol=0, init_params="k-means++")
    )
    report("One Mahalanobis iteration of the same", ours, "GaussianMixture", theirs, 6)
    X, hints = X[:100_000], random_hints(y[:100_000] + 1, 10_000, seed=0)
    notes = []
    for model in (coterie.AFCC(), coterie.MSCAPC(), coterie.AutoCluster()):
        plain, hinted = (best_time(lambda h=h, m=model: m.fit(X, **h)) for h in ({}, hints))
        notes.append(
            f"{model}: 10,000 hints on 100,000 rows "
            f"take {hinted / plain:.2f} times {seconds(plain)} (target 2)"
        )
    return notes


def auto(data):
    X = blobs(200_000, 2)[0]
    race(
        "AutoCluster, 200,000 x 2",
        lambda: coterie.AutoCluster().fit(X),
        "fast_hdbscan",
        lambda: hdbscan(X),
        4,
    )


def auto_on_the_suite(data):
    sets = suite(data)
    ours = best_time(lambda: [coterie.AutoCluster().fit(one.X) for one in sets])
    start = time.perf_counter()
    for one in sets:
        k_means(one.X)
    theirs = time.perf_counter() - start
    report("AutoCluster, the suite", ours, "k-means by silhouette", theirs, 2)


def questions(_):
    notes = []
    for features in (2, 8):
        X, y = blobs(100_000, features)
        first = best_time(lambda X=X: coterie.ActiveSession(X).labels_)
        session, times = coterie.ActiveSession(X), []
        for _ in range(50):
            i, j = session.ask()
            start = time.perf_counter()
            session.tell(i, j, y[i] == y[j])
            session.ask()
            times.append(time.perf_counter() - start)
        notes.append(
            f"Next question, 100,000 x {features}: {seconds(np.mean(times))}, "
            f"1/{first / np.mean(times):.0f} of the first fit (target 1/20)"
        )
    return notes


def question_page(_):
    from coterie.pipeline import FitOptions
    from coterie.web import Exploration, listen

    notes = []
    for features in (2, 8):
        X, y = blobs(100_000, features)
        with tempfile.TemporaryDirectory() as folder:
            table = Path(folder) / "table.csv"
            pl.DataFrame(X, orient="row").write_csv(table)
            first = best_time(lambda table=table: coterie.fit_table(table))
            options = FitOptions.of({"hints": Path(folder) / "hints.csv"})
            exploration = Exploration(table, options, asking=True)
            talk, (server, address) = exploration.conversation(), listen(exploration, asking=True)
            client, times = server.app.test_client(), []
            client.get(address)
            for _ in range(50):
                reply = {
                    "turn": talk.turn,
                    "reply": "different" if np.ptp(y[talk.pair]) else "same",
                }
                start = time.perf_counter()
                client.post(address.replace("?", "reply?"), data=reply, follow_redirects=True)
                times.append(time.perf_counter() - start)
            server.server_close()
        notes.append(
            f"Next page, 100,000 x {features}: {seconds(np.median(times))}, "
            f"1/{first / np.median(times):.0f} of the first fit (target 1/20)"
        )
    return notes


def command_line(data):
    def run(*arguments):
        return lambda: subprocess.run(
            [sys.executable, *arguments, data / "tables" / "penguins.csv"],
            check=True,
            capture_output=True,
        )

    race(
        "`coterie fit penguins.csv`, whole process",
        run("-m", "coterie.cli", "fit"),
        "pandas and HDBSCAN",
        run("-c", FIT_SCRIPT.format(library="sklearn.cluster")),
        1,
    )


def main():
    parts = {
        part.__name__: part
        for part in (peaks, fuzzy, auto, auto_on_the_suite, questions, question_page, command_line)
    }
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=parts, nargs="+")
    options = arguments.parse_args()
    warnings.simplefilter("ignore")
    print(f"Threads: {thread_count()}\n")
    header()
    notes = [note for name in options.only or parts for note in parts[name](options.data) or ()]
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
