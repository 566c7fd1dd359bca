"""The scores against scikit-learn and genieclust, input checks included."""

import argparse

import genieclust
import numpy as np
from sklearn import metrics as peer
from sklearn.datasets import make_blobs
from timing import header, race

from coterie import metrics


def labelings(n_rows, n_groups, skewed=False):
    """Two labelings that agree on about half of the rows."""
    random = np.random.default_rng(0)
    shares = 1 / np.arange(1, n_groups + 1) if skewed else np.ones(n_groups)
    a, b = random.choice(n_groups, (2, n_rows), p=shares / shares.sum())
    return a, np.where(random.random(n_rows) < 0.5, a, b)


def race_score(work, name, arguments, target):
    ours, theirs = getattr(metrics, name), getattr(peer, name)
    race(work, lambda: ours(*arguments), "scikit-learn", lambda: theirs(*arguments), target)


def external_scores(million):
    ari, many = "adjusted_rand_score", 10 * million
    dozen = labelings(many, 12)
    race_score(f"ARI, {many:,} rows, 12 labels", ari, dozen, 50)
    race(
        f"ARI, {many:,} rows, 12 labels",
        lambda: metrics.adjusted_rand_score(*dozen),
        "genieclust",
        lambda: genieclust.compare_partitions.adjusted_rand_score(*dozen),
        2,
    )
    race_score(f"ARI, {many:,} rows, 10,000 labels", ari, labelings(many, 10_000), 20)
    race_score("ARI, 100 rows", ari, labelings(100, 5), 50)
    pair = labelings(million, 1000)
    far_apart = np.random.default_rng(1).integers(-(2**62), 2**62, 1000)
    race_score(f"ARI, {million:,} far-apart integers", ari, [far_apart[x] for x in pair], 2)
    strings = [[f"group {label}" for label in labels] for labels in pair]
    race_score(f"ARI, {million:,} Python strings", ari, strings, 15)
    skewed = labelings(million, 1000, skewed=True)
    race_score(f"AMI, {million:,} rows, 1,000 skewed", "adjusted_mutual_info_score", skewed, 200)


def silhouettes(n_rows):
    for n_features, target in [(2, 10), (16, 5), (128, 2.5)]:
        blobs = make_blobs(n_rows, n_features, centers=10, random_state=0)
        work = f"Silhouette, {n_rows:,} rows, {n_features} features"
        race_score(work, "silhouette_score", blobs, target)


def main():
    parts = {
        "external": (external_scores, 1_000_000),
        "silhouette": (silhouettes, 20_000),
    }
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--only", choices=parts)
    arguments.add_argument("--small", action="store_true", help="only check that it runs")
    options = arguments.parse_args()
    header()
    for name, (run, n_rows) in parts.items():
        if options.only in (None, name):
            run(n_rows // 200 if options.small else n_rows)


if __name__ == "__main__":
    main()
