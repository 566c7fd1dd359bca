"""M-SCAPC's accuracy on Iris, and its gain from hints on the real tables beside MPCKMeans."""

import warnings

import numpy as np
from datasets import for_hints, parser, random_hints, real_tables
from sklearn.datasets import load_iris

from coterie import MSCAPC, FuzzyCMeans
from coterie.metrics import clustering_accuracy

SEEDS = 3


def mpck_means(table, hints, seed):
    np.random.seed(seed)  # noqa: NPY002 (the peer's only seed)
    must, cannot = ([tuple(pair) for pair in pairs.tolist()] for pairs in hints.values())
    with warnings.catch_warnings(), np.errstate():
        # Importing it changes NumPy's error handling, which `errstate` puts back.
        from active_semi_clustering.semi_supervised.pairwise_constraints import MPCKMeans

        np.seterr(all="ignore")
        warnings.simplefilter("ignore")
        model = MPCKMeans(n_clusters=len(set(table.references[0])))
        return table.score(model.fit(table.X, ml=must, cl=cannot).labels_)


def peer_score(table, hints, seed):
    """None where the peer raises, as it does on an empty cluster."""
    try:
        return mpck_means(table, hints, seed)
    except Exception:
        return None


def distance_from_scikit_fuzzy(X, m):
    """The largest difference between centres, 29 iterations after the same first ones."""
    import skfuzzy

    shares = np.random.default_rng(0).dirichlet(np.full(3, 0.1), len(X)).T
    start = shares**m @ X / (shares**m).sum(axis=1, keepdims=True)
    theirs = skfuzzy.cmeans(X.T, 3, m, error=0, maxiter=30, init=shares)[0]
    ours = FuzzyCMeans(init=start, m=m, max_iter=29, tol=0).fit(X).cluster_centers_
    return np.abs(np.sort(ours, axis=0) - np.sort(theirs, axis=0)).max()


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--no-peer", action="store_true", help="MPCKMeans takes many minutes")
    options = arguments.parse_args()
    X, y = load_iris(return_X_y=True)
    for m in (2, 1.7):
        print(f"FCM at m = {m}: within {distance_from_scikit_fuzzy(X, m):.0e} of scikit-fuzzy")
    for count, target in ((0, 0.93), (100, 0.97)):
        fits = (
            MSCAPC(3, random_state=s).fit(X, **random_hints(y + 1, count, s)) for s in range(20)
        )
        accuracy = np.mean([clustering_accuracy(y, fit.labels_) for fit in fits])
        print(f"Iris, told k, {count} hints: accuracy {accuracy:.3f} (target {target})")
    tables = [for_hints(table) for table in real_tables(options.data)]
    for count in (0, 25, 100):
        runs = [
            (t, random_hints(t.references[0], count, s), s) for t in tables for s in range(SEEDS)
        ]
        ours = np.array([t.score(MSCAPC().fit(t.X, **hints).labels_) for t, hints, _ in runs])
        print(f"Real tables, {count} hints: MSCAPC() {ours.mean():.3f}", flush=True)
        if count and not options.no_peer:
            theirs = np.array([peer_score(*run) for run in runs], float)
            ran = ~np.isnan(theirs)
            print(
                f"  on the {ran.sum()} of {len(ran)} runs that MPCKMeans, told k, finished: "
                f"{theirs[ran].mean():.3f} against our {ours[ran].mean():.3f}"
            )


if __name__ == "__main__":
    main()
