"""The public benchmark sets. docs/benchmarks.md says where to get them."""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_rand_score


class Dataset(NamedTuple):
    name: str
    X: np.ndarray
    references: list  # label 0 is noise

    def score(self, labels):
        """The best ARI over the references, without the rows that they call noise."""
        return max(adjusted_rand_score(y[y > 0], labels[y > 0]) for y in self.references)

    def standardised(self):
        X = self.X[:, self.X.std(axis=0) > 0]
        return self._replace(X=(X - X.mean(axis=0)) / X.std(axis=0))


def parser(description):
    """Arguments that start with the data folder."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="the folder that holds suite/ and tables/")
    return arguments


def load(data, name):
    """One set of the suite, such as "sipu/flame"."""
    stem = Path(data) / "suite" / name
    files = sorted(stem.parent.glob(f"{stem.name}.labels*.gz"))
    X = np.loadtxt(f"{stem}.data.gz", ndmin=2)
    return Dataset(name, X, [np.loadtxt(file, dtype=int) for file in files])


def suite(data):
    """The sets of at most 10,000 rows."""
    files = sorted((Path(data) / "suite").glob("*/*.data.gz"))
    sets = (load(data, f"{file.parent.name}/{file.name.split('.')[0]}") for file in files)
    return [one for one in sets if len(one.X) <= 10_000]


def real_tables(data):
    """The eight UCI sets, Iris and the penguins' four measurements, each standardised."""
    names = sorted(file.name.split(".")[0] for file in Path(data).glob("suite/uci/*.data.gz"))
    sets = [load(data, name) for name in [*(f"uci/{name}" for name in names), "other/iris"]]
    birds = pl.read_csv(Path(data) / "tables" / "penguins.csv", null_values="NA")
    birds = birds.select("species", "^.*_(mm|g)$").drop_nulls()
    species = np.unique(birds["species"].to_numpy(), return_inverse=True)[1] + 1
    sets.append(Dataset("penguins", birds.drop("species").to_numpy().astype(float), [species]))
    return [one.standardised() for one in sets]


def random_hints(y, count, seed):
    """`must_link` and `cannot_link` for random pairs of the rows that y does not call noise."""
    rng, rows = np.random.default_rng(seed), np.flatnonzero(y > 0)
    pairs = np.array([rng.choice(rows, 2, replace=False) for _ in range(count)], int).reshape(-1, 2)
    same = y[pairs[:, 0]] == y[pairs[:, 1]]
    return {"must_link": pairs[same], "cannot_link": pairs[~same]}


def for_hints(dataset, seed=0):
    """The first reference, without its noise rows, cut to 1,500 random rows."""
    y = dataset.references[0]
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(y > 0))[:1500]
    return Dataset(dataset.name, dataset.X[rows], [y[rows]])


def numeric(data):
    """The real tables of numbers, in their own units."""
    for file in sorted(Path(data).glob("numeric/*.npz")):
        arrays = np.load(file)
        yield Dataset(file.stem, arrays["X"].astype(float), [_classes(arrays["y"])])


def mixed(data):
    """The real files of numbers and categories: each one's path and classes."""
    for file in sorted(Path(data).glob("mixed/*.csv")):
        yield file, _classes(pl.read_csv(file, infer_schema=False)["class"].fill_null(""))


def texts(data):
    """The sets of short texts: each one's embeddings, and its texts."""
    for file in sorted(Path(data).glob("texts/*.csv")):
        frame = pl.read_csv(file, infer_schema=False)
        X = np.load(file.with_suffix(".npy")).astype(np.float32)
        yield Dataset(file.stem, X, [_classes(frame["class"])]), frame["text"]


def _classes(values):
    return np.unique(np.asarray(values), return_inverse=True)[1] + 1
