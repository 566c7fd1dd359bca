"""Reading and preparing, and `coterie compare`, beside pandas and scikit-learn; and the penguins.

    python benchmarks/tables.py [DATA] [--rows N]

DATA is a folder that holds tables/penguins.csv and tables/penguins_raw.csv.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from peers import COMPARE_SCRIPT
from sklearn.metrics import adjusted_rand_score
from timing import header, race

import coterie
from coterie.io.read import read_table
from coterie.preprocess.prepare import prepare


def customers(n, rng):
    """Ten columns: an ID, a date, a category, two counts, an amount, and floats with some gaps."""
    floats = rng.normal(size=(4, n)).round(4)
    floats[0, rng.random(n) < 0.03] = np.nan
    return pl.DataFrame(
        {
            "id": [f"C{i:07}" for i in range(n)],
            "joined": np.datetime64("2020-01-01") + rng.integers(0, 1500, n),
            "region": rng.choice(["north", "south", "east", "west"], n),
            "age": rng.integers(18, 90, n),
            "visits": rng.poisson(5, n),
            "spend": rng.lognormal(4, 1, n).round(2),
            **{f"x{i}": column for i, column in enumerate(floats)},
        }
    ).fill_nan(None)


def speed(n, folder):
    rng = np.random.default_rng(0)
    path, first, second = (folder / name for name in ("table.csv", "a.csv", "b.csv"))
    table = customers(n, rng)
    table.write_csv(path)
    labels = rng.integers(0, 12, n)
    changed = np.where(rng.random(n) < 0.2, rng.integers(0, 12, n), labels)

    def process(*arguments):
        command = [sys.executable, *arguments, first, second]
        return lambda: subprocess.run(command, check=True, capture_output=True)

    header()
    race(
        f"Read and prepare {n:,} rows of 10 columns",
        lambda: prepare(read_table(path)),
        "pandas.read_csv",
        lambda: pd.read_csv(path),
        1 / 3,
    )
    for kind, ids in {"text": table["id"], "whole-number": rng.permutation(n)}.items():
        pl.DataFrame({"id": ids, "cluster": labels}).write_csv(first)
        pl.DataFrame({"id": ids, "cluster": changed})[rng.permutation(n)].write_csv(second)
        race(
            f"`coterie compare`, {n:,} shuffled rows, {kind} IDs, whole process",
            process("-m", "coterie.cli", "compare"),
            "pandas and scikit-learn",
            process("-c", COMPARE_SCRIPT),
            3,
        )


def penguins(folder):
    print(
        "\n| Table | Rows returned | Groups | ARI | Target | Same reversed |\n" + "|---" * 6 + "|"
    )
    for name, truth, ignore in (
        ("penguins.csv", "species", ["island", "sex", "year"]),
        ("penguins_raw.csv", "Species", []),
    ):
        cells = pl.read_csv(folder / "tables" / name, infer_schema=False)
        found, backwards = (
            coterie.fit_table(rows.drop(truth), ignore=ignore) for rows in (cells, cells.reverse())
        )
        score = adjusted_rand_score(cells[truth], found.labels)
        same = np.array_equal(found.labels, backwards.labels[::-1])
        print(f"| {name} | {len(found.rows)} | {found.n_clusters} | {score:.3f} | 0.85 | {same} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--rows", type=int, default=1_000_000, help="0 leaves out the timings")
    arguments = parser.parse_args()
    if arguments.rows:
        with tempfile.TemporaryDirectory() as scratch:
            speed(arguments.rows, Path(scratch))
    if arguments.data:
        penguins(arguments.data)
