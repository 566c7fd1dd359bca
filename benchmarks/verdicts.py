"""How often AutoCluster's verdicts are true: "firm", "no groups", and each row's confidence."""

from itertools import product

import datasets
import generated
import numpy as np

from coterie import AutoCluster
from coterie.explain.summary import FIRM
from coterie.metrics import adjusted_rand_score

FRESH = 10_000


def comes_back(data):
    """Three fresh fits, each with another seed, on 95% of 1,500 rows."""
    back, firm = [], []
    for one in datasets.numeric(data):
        rng = np.random.default_rng(0)
        X = one._replace(X=rng.permutation(one.X)[:1500]).standardised().X
        model, again = AutoCluster().fit(X), []
        for seed in (11, 12, 13):
            rows = rng.permutation(len(X))[: int(0.95 * len(X))]
            labels = AutoCluster(random_state=seed).fit_predict(X[rows])
            again.append(adjusted_rand_score(model.labels_[rows], labels))
        back.append(np.mean(again))
        firm.append((model.stability_ or 0) >= FIRM)
    back = np.array(back)
    print(f"The answer comes back at {back.mean():.3f}")
    print(
        f"Firm: {sum(firm)} of {len(firm)}, of which {(back[firm] < 0.8).sum()} come back under 0.8"
    )


def no_groups(data):
    clouds = [generated.cloud(FRESH + seed) for seed in range(180)]
    single = np.array([AutoCluster().fit(one.X).n_clusters_ == 1 for one in clouds])
    kinds = np.array([one.name.split("/")[0] for one in clouds])
    each = ", ".join(f"{kind} {single[kinds == kind].mean():.0%}" for kind in dict.fromkeys(kinds))
    print(f"One cloud is called one: {single.mean():.1%} ({each})")
    rng = np.random.default_rng(0)
    tiny = [rng.normal(size=(rng.integers(6, 50), rng.choice([2, 4, 8]))) for _ in range(300)]
    print(f"Of 6 to 50 rows: {np.mean([AutoCluster().fit(X).n_clusters_ == 1 for X in tiny]):.1%}")
    tables = [generated.table(FRESH + seed) for seed in range(70)]
    missed = np.mean([AutoCluster().fit(one.X).n_clusters_ == 1 for one in tables])
    print(f"Overlapping groups are called one: {missed:.1%}")


def few_rows(data):
    """A few texts of a few subjects, as embeddings; and as many rows of one wide cloud."""
    rng, subjects = np.random.default_rng(FRESH), [one for one, _ in datasets.texts(data)]
    for n in (30, 60, 100):
        found, scores, single = [], [], []
        for one, k in product(subjects, (2, 3, 4, 4, 6)):
            y = one.references[0]
            rows = rng.permutation(np.flatnonzero(np.isin(y, 1 + rng.permutation(y.max())[:k])))[:n]
            labels = AutoCluster().fit_predict(one.X[rows])
            found.append(labels.any())
            scores.append(adjusted_rand_score(y[rows], labels))
            cloud = rng.normal(size=(n, k)) @ rng.normal(size=(k, 384)) / 3
            single.append(AutoCluster().fit(cloud + rng.normal(size=(n, 384))).n_clusters_ == 1)
        print(
            f"{n} embeddings: groups found in {np.mean(found):.0%}, scoring {np.mean(scores):.2f}."
            f" One cloud is called one: {np.mean(single):.0%}"
        )


def confidence(data):
    """A row is right if it has the class that most of its cluster has."""
    stated, right = [], []
    for family in (generated.table, generated.blobs, generated.overlapping):
        for one in (family(FRESH + seed) for seed in range(28)):
            model, y = AutoCluster().fit(one.X), one.references[0]
            if model.n_clusters_ == y.max():
                usual = [np.bincount(y[model.labels_ == k]).argmax() for k in range(y.max())]
                stated.append(model.confidence_[~model.outliers_])
                right.append((np.array(usual)[model.labels_] == y)[~model.outliers_])
    stated, right = np.concatenate(stated), np.concatenate(right)
    bins = np.digitize(stated, [0.6, 0.8, 0.95])
    pairs = (f"{stated[bins == b].mean():.2f}: {right[bins == b].mean():.2f}" for b in range(4))
    print(f"Confidence, and how often such rows are right: {', '.join(pairs)}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (no_groups, few_rows, confidence, comes_back)}
    arguments = datasets.parser(__doc__)
    arguments.add_argument("--only", choices=parts)
    options = arguments.parse_args()
    for name in [options.only] if options.only else parts:
        parts[name](options.data)
