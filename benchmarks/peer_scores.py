"""The peers' mean adjusted Rand indices on each collection. Noise counts as one more group."""

import datasets
import numpy as np
import pandas as pd
import peers
from sklearn.cluster import HDBSCAN, KMeans


def one_hot(file, classes):
    """Numbers are standardised, with the mean in their gaps."""
    table = pd.read_csv(file).drop(columns="class")
    numbers = table.select_dtypes("number")
    numbers = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
    rows = pd.get_dummies(table.assign(**numbers)).to_numpy(float)
    return datasets.Dataset(file.stem, rows, [classes])


def evoc(one):
    from evoc import EVoC

    return EVoC(random_state=0).fit_predict(one.X)


COLLECTIONS = {
    "numeric": lambda data: [one.standardised() for one in datasets.numeric(data)],
    "mixed": lambda data: [one_hot(*pair) for pair in datasets.mixed(data)],
    "texts": lambda data: [one for one, _ in datasets.texts(data)],
    "suite": lambda data: list(datasets.suite(data)),
}
WAYS = {
    "k-means by silhouette": lambda one: peers.k_means(one.X),
    "HDBSCAN": lambda one: HDBSCAN(15, copy=True).fit_predict(one.X),
    "k-means, told k": lambda one: KMeans(
        int(one.references[0].max()), n_init=10, random_state=0
    ).fit_predict(one.X),
}

if __name__ == "__main__":
    arguments = datasets.parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=COLLECTIONS, default=list(COLLECTIONS))
    options = arguments.parse_args()
    for name in options.only:
        sets = COLLECTIONS[name](options.data)
        for title, way in (WAYS | {"EVoC": evoc} if name == "texts" else WAYS).items():
            mean = np.mean([one.score(way(one)) for one in sets])
            print(f"{name}, {title}: {mean:.3f}", flush=True)
