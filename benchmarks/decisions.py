"""Alternatives, segments from month to month, `--like`, and drift.

    python benchmarks/decisions.py DATA [alternatives] [segments] [drift]

DATA holds `numeric/` and `business/`, as docs/benchmarks.md describes.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

import coterie
from coterie.io.read import read_table

DRIFT_FILES = ("mall", "marketing", "country", "wholesale", "telco", "rfm", "bfi")
SPLITS = 50


def alternatives(data: Path) -> None:
    scores = []
    for path in sorted((data / "numeric").glob("*.npz")):
        table = np.load(path)
        auto = coterie.AutoCluster().fit(scale(table["X"].astype(float)))
        offered = [auto.labels_, *(other.labels for other in auto.alternatives_)]
        each = [adjusted_rand_score(table["y"], labels) for labels in offered]
        scores.append((each[0], max(each), len(each) - 1))
    answer, best, count = np.mean(scores, axis=0)
    print(f"The answer: {answer:.3f}. The best on offer: {best:.3f}. Alternatives: {count:.1f}.")


def segments(data: Path) -> None:
    for months in (("rfm_oct", "rfm_nov"), ("rfm_nov", "rfm")):
        before, after = (data / "business" / f"{name}.csv" for name in months)
        figures = []
        for k in (3, 4, 5):
            old = coterie.fit_table(before, clusters=k)
            placed = old.predict(after)["cluster"].to_numpy()
            fresh = coterie.fit_table(after, clusters=k)
            like = coterie.fit_table(after, like=old.model)
            both = old.rows.join(like.rows, on="CustomerID")
            stayed = (both["cluster"] == both["cluster_right"]).mean()
            kept = (like.labels == placed).mean()
            figures.append((adjusted_rand_score(placed, fresh.labels), kept, stayed))
        print(" to ".join(months) + ", for 3, 4 and 5 groups:")
        titles = "ARI with a fresh fit", "--like, as the model", "--like, as a month before"
        for title, own in zip(titles, np.transpose(figures), strict=True):
            print(f"  {title}: {own.round(3)}, mean {own.mean():.3f}")


def drift(data: Path) -> None:
    alarms, misses, n_doubled = [], [], 0
    for name in DRIFT_FILES:
        frame = read_table(data / "business" / f"{name}.csv").frame
        for seed in range(SPLITS):
            rows = frame.sample(fraction=1.0, shuffle=True, seed=seed)
            first, second = rows[: len(rows) // 2], rows[len(rows) // 2 :]
            model = coterie.fit_table(first, clusters=1, use_categories=True).model

            def shifted(table: pl.DataFrame, model=model) -> list[str]:
                placed = model.place(read_table(table), same_units=True)
                return model.summarize(placed)["drift"]["columns"]

            alarms.append(bool(shifted(second)))
            for column in model.preparation.columns if seed < 2 else []:
                numbers = second[column].cast(pl.Float64, strict=False)
                if numbers.null_count() < len(second) / 2 and numbers.n_unique() > 3:
                    n_doubled += 1
                    if column not in shifted(second.with_columns(2 * numbers)):
                        misses.append(f"{name}: {column}")
    print(f"Drift between random halves: {sum(alarms)} of {len(alarms)}.")
    print(f"A doubled column is named: {n_doubled - len(misses)} of {n_doubled}. Missed: {misses}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (alternatives, segments, drift)}
    for wanted in sys.argv[2:] or parts:
        parts[wanted](Path(sys.argv[1]))
