"""Fit the weights by which AutoCluster ranks its candidates, with cross-validation over tables.

The loss is the cross-entropy between the ranker's softmax and softmax(ARI / 0.05), for each table
weighted by its best ARI. All the samples of one source are held out together.
"""

import pickle
from collections import defaultdict
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import datasets
import generated
import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs

from coterie import TablePreparer
from coterie.cluster.auto import weights
from coterie.cluster.auto.candidates import Sizes
from coterie.cluster.auto.high_dim import build_panel, first_top
from coterie.cluster.auto.ranker import STEADYING
from coterie.cluster.auto.search import Search
from coterie.cluster.sampling.distinct import distinct_rows
from coterie.metrics.agreements import agreements

TEMPERATURE, RIDGE, FOLDS = 0.05, 0.5, 6
IMPORTANCE = {"numeric": 1, "mixed": 1, "embeddings": 2, "words": 1, "subsets": 0.5, "made": 0.4}
IMPORTANCE["unions"] = 0.5


class Problem(NamedTuple):
    kind: str
    source: str
    is_embedding: bool
    measures: dict
    alike: np.ndarray
    scores: np.ndarray  # each candidate's ARI with the known classes


def training_sets(data):
    """(kind, source, X, classes)."""
    for one in datasets.numeric(data):
        yield "numeric", one.name, one.standardised().X, one.references[0]
    for file, y in datasets.mixed(data):
        yield (
            "mixed",
            file.stem,
            TablePreparer(ignore=["class"], discrete=True).fit_transform(pd.read_csv(file)),
            y,
        )
    rng = np.random.default_rng(0)
    subjects = []
    for one, texts in datasets.texts(data):
        y, words = one.references[0], TablePreparer(text="text").fit_transform(texts.to_frame())
        subjects.append(one)
        for kind, X in (("embeddings", one.X), ("words", words)):
            yield kind, one.name, X, y
            for share in (0.1, 0.25, 0.5):
                classes = 1 + rng.permutation(y.max())[: max(2, round(share * y.max()))]
                rows = np.flatnonzero(np.isin(y, classes))[:2000]
                yield "subsets", one.name, X[rows], y[rows]
    for first, second in combinations(subjects, 2):
        y = np.append(first.references[0], second.references[0] + first.references[0].max())
        yield "unions", first.name, np.vstack([first.X, second.X])[::2], y[::2]
    for one in map(generated.table, range(28)):
        yield "made", one.name, one.X, one.references[0]
    for one in map(generated.questionnaire, range(12)):
        yield "made", one.name, one.X, one.references[0]
    for seed in range(24):
        k, d = rng.choice([2, 3, 4, 5, 6, 8, 12, 16]), [4, 6, 10, 20, 50, 100, 200, 400][seed % 8]
        spread = rng.uniform(0.3, 1.2) * d**0.5
        yield (
            "made",
            f"blobs{seed}",
            *make_blobs(200 + 60 * k, d, centers=k, cluster_std=spread, random_state=seed),
        )


def problem(kind, source, X, y, seed):
    rows = distinct_rows(X := np.asarray(X, float))
    search = Search(X[rows.first], rows.weights, None, np.random.default_rng(seed), "auto")
    data = search.data
    if not data.is_high_dim or not (panel := build_panel(data, Sizes(first_top(data)))):
        return None
    places = np.full(len(rows.first), -1)
    places[search.sample[data.core]] = np.arange(len(data.core))
    seen = (places := places[rows.inverse]) >= 0
    labels = np.array([one.core[places[seen]] for one in panel.candidates])
    scores = agreements(labels, y[None, seen])[:, 0]
    return Problem(
        kind, source, data.is_embedding, panel.measures, panel.alike.astype("f4"), scores
    )


def softmax(values):
    odds = np.exp(values - values.max())
    return odds / odds.sum()


def fit(problems, names):
    """By Newton's method. The ridge is on measures scaled by their spread within a table."""
    tables = [np.transpose([one.measures[name] for name in names]) for one in problems]
    spread = np.sqrt(np.mean([table.var(axis=0) for table in tables], axis=0)).clip(1e-9)
    found = np.zeros(len(names))
    for _ in range(20):
        gradient, hessian = RIDGE * found, RIDGE * np.eye(len(names))
        for one, table in zip(problems, tables, strict=True):
            weight, X = IMPORTANCE[one.kind] * one.scores.max(), table / spread
            chances = softmax(X @ found)
            X = X - chances @ X
            gradient = gradient - weight * softmax(one.scores / TEMPERATURE) @ X
            hessian = hessian + weight * (X.T * chances) @ X
        step = np.linalg.solve(hessian, gradient)
        found = found - step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-3:
            break
    return dict(zip(names, found / spread, strict=True))


def score(one, weighting):
    weighting = weighting if one.is_embedding else weighting | STEADYING
    chances = softmax(sum(weight * one.measures[name] for name, weight in weighting.items()))
    return one.scores[(one.alike @ chances).argmax()]


def cross_validate(problems, names):
    """For each kind, the scores under weights that never saw the table, and under the last."""
    sources = sorted({one.source for one in problems})
    folds = dict(
        zip(sources, np.random.default_rng(0).permutation(len(sources)) % FOLDS, strict=True)
    )
    fits = [fit([p for p in problems if folds[p.source] != fold], names) for fold in range(FOLDS)]
    whole, scores = fit(problems, names), defaultdict(list)
    for one in problems:
        scores[one.kind].append((score(one, fits[folds[one.source]]), score(one, whole)))
    return whole, scores


def main():
    arguments = datasets.parser(__doc__)
    arguments.add_argument("--write", action="store_true", help="replace the product's weights")
    arguments.add_argument("--cache", type=Path, help="a file that keeps the measured candidates")
    arguments.add_argument("--seeds", type=int, default=2, help="searches of each table")
    options = arguments.parse_args()
    if options.cache and options.cache.exists():
        problems = pickle.loads(options.cache.read_bytes())
    else:
        sets = training_sets(options.data)
        problems = [
            p for one in sets for seed in range(options.seeds) if (p := problem(*one, seed))
        ]
        if options.cache:
            options.cache.write_bytes(pickle.dumps(problems))
    text = '"""The ranker\'s weights. `benchmarks/tune.py --write` writes this file."""\n'
    for name, is_embedding in (("TABLES", False), ("EMBEDDINGS", True)):
        own = [one for one in problems if one.is_embedding == is_embedding]
        whole, scores = cross_validate(own, list(getattr(weights, name)))
        for kind, pairs in scores.items():
            held_out, seen = np.mean(pairs, axis=0)
            print(f"{name} {kind} ({len(pairs)}): {held_out:.3f} held out, {seen:.3f} seen")
        lines = "".join(f'    "{measure}": {weight:.2f},\n' for measure, weight in whole.items())
        text += f"\n{name} = {{\n{lines}}}\n"
    print(text)
    if options.write:
        Path(weights.__file__).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
