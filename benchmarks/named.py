"""The named methods with no parameters: their mean adjusted Rand index, and their false groups."""

import time
import warnings

import datasets
import generated
import numpy as np

import coterie

METHODS = ["DensityPeaks", "BayesianDensityPeaks", "AffinityPropagation", "FuzzyCMeans", "MSCAPC"]
ROWS, MOST_COLUMNS, FRESH = 1500, 500, 10_000


def numeric(data):
    """Standardised, and cut to random rows."""
    for one in datasets.numeric(data):
        if one.X.shape[1] <= MOST_COLUMNS:
            rows = np.random.default_rng(0).permutation(len(one.X))[:ROWS]
            yield datasets.Dataset(one.name, one.X[rows], [one.references[0][rows]]).standardised()


PARTS = {
    "numeric": numeric,
    "texts": lambda data: (one for one, _ in datasets.texts(data)),
    "suite": datasets.suite,
    "generated": lambda _: (generated.table(FRESH + seed) for seed in range(35)),
    "noise": lambda _: (generated.noise(FRESH + seed) for seed in range(30)),
}


def main():
    arguments = datasets.parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    arguments.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    options = arguments.parse_args()
    warnings.simplefilter("ignore")
    print("| Data | Method | ARI | One group | Over 4 times too many | CPU s |")
    print("|---|---|---|---|---|---|")
    for part in options.only:
        sets = list(PARTS[part](options.data))
        classes = np.array([one.references[0].max() for one in sets])
        for name in options.methods:
            model, start = getattr(coterie, name)(), time.process_time()
            if part == "texts" and "metric" in model.get_params():
                model.set_params(metric="cosine")
            fits = [(one.score(model.fit_predict(one.X)), model.n_clusters_) for one in sets]
            scores, counts = np.array(fits).T
            print(
                f"| {part} | {name} | {scores.mean():.3f} | {np.mean(counts == 1):.0%} "
                f"| {np.mean(counts > 4 * classes):.0%} | {time.process_time() - start:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
