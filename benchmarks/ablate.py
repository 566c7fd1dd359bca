"""Remove each of AutoCluster's rules in turn, and print how each score changes."""

from contextlib import nullcontext
from unittest.mock import patch

import datasets
import generated
import numpy as np

from coterie import AutoCluster

FRESH = 10_000


def never(*_):
    return None


LOW_DIM_RULES = {
    "a mixture that the tree bears out": ("auto.low_dim.CONFIRMED", 2),
    "a true mixture": ("auto.low_dim._true_mixture", never),
    "a mixture among few rows": ("auto.low_dim._where_sparse", never),
    "Gaussian borders": ("auto.low_dim._as_gaussians", never),
    "one cloud by entropy": ("auto.low_dim.is_single_cloud", never),
    "one curve": ("auto.low_dim.is_one_curve", never),
    "one heavy-tailed cloud": ("auto.low_dim.t_log_likelihood", lambda _: -np.inf),
    "other units": ("auto.lens._differ_in_units", never),
    "outliers": ("sampling.isolation.SPARSER", np.inf),
}
HIGH_DIM_RULES = {
    "Gaussians that lie apart": ("auto.high_dim.APART", 0),
    "clean groups": ("auto.search.clean_groups", never),
    "fewer groups": ("auto.ranker.STEADYING", {}),
    "uninformative columns": ("structure.screening.LIKELY_TIE", -np.inf),
    "small clusters": ("auto.selection.MOST_SMALL_CLUSTERS", 0),
    "outliers": ("sampling.isolation.SPARSER", np.inf),
}


def made(family, count):
    return [family(FRESH + seed) for seed in range(count)]


def few(one):
    rows = np.random.default_rng(0).permutation(len(one.X))[:200]
    return one._replace(X=one.X[rows], references=[one.references[0][rows]])


def ablate(rules, batteries):
    print(f"\n| Without | {' | '.join(batteries)} |\n" + "|---" * (len(batteries) + 1) + "|")
    whole = None
    for name, change in {"(nothing)": None, **rules}.items():
        with patch(f"coterie.cluster.{change[0]}", change[1]) if change else nullcontext():
            scores = np.array(
                [
                    np.mean([one.score(AutoCluster(n_jobs=1).fit_predict(one.X)) for one in sets])
                    for sets in batteries.values()
                ]
            )
        cells = (
            [f"{x:.3f}" for x in scores] if whole is None else [f"{x:+.3f}" for x in scores - whole]
        )
        whole = scores if whole is None else whole
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    data = datasets.parser(__doc__).parse_args().data
    low = {name: made(getattr(generated, name), 20) for name in ("shapes", "blobs", "overlapping")}
    low |= {
        "other units": made(generated.other_units, 10),
        "one shape": made(generated.lone_shape, 28),
    }
    clouds = made(generated.cloud, 200) + made(generated.noise, 60)
    low["one cloud"] = [one for one in clouds if one.X.shape[1] <= 3]
    low["heavy tails"] = made(generated.heavy_tails, 20)
    low["few rows"] = [few(one) for one in made(generated.blobs, 60) if one.X.shape[1] == 3]
    suite = [one for one in datasets.suite(data) if one.X.shape[1] <= 3]
    ablate(LOW_DIM_RULES, {"suite": suite, **low})
    high = {
        "numeric": [one.standardised() for one in datasets.numeric(data)],
        "easy": made(generated.easy_table, 30),
        "bystanders": made(generated.bystanders, 10),
        "small group": made(generated.small_group, 10),
        "embedded shapes": made(generated.embedded_shapes, 8),
    }
    ablate(HIGH_DIM_RULES, high)
