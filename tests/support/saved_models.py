"""The tables behind the models in tests/storage/saved, and the new rows that each must place."""

import numpy as np
import polars as pl
from support.tables import customers


def shoppers(n, seed=0):
    """Three overlapping groups, with skew, counts, categories and missing cells."""
    rng, group = np.random.default_rng(seed), np.arange(n) % 3

    def category(*values):
        return np.array(values)[np.where(rng.random(n) < 0.85, group, rng.integers(0, 3, n))]

    return pl.DataFrame(
        {
            "spend": [f"${x:,.2f}" for x in rng.lognormal(3 + 1.5 * group, 0.4)],
            "visits": rng.poisson(np.array([4, 30, 14])[group]),
            "age": pl.Series(rng.normal(25 + 20 * group, 4)).scatter(np.arange(5, n, 11), None),
            "channel": category("app", "shop", "web"),
            "plan": pl.Series(category("free", "basic", "full")).scatter(np.arange(7, n, 13), None),
            "region": category("north", "south", "east"),
        }
    )


def with_rare_cluster(n, seed=0):
    """Its first 20 rows lie far from the three groups of the others."""
    values = np.random.default_rng(seed).normal(size=(n, 5))
    values[:, :3] += 6 * np.eye(3)[np.arange(n) % 3]
    values[:20] = values[:20] / 20 + 300
    return pl.DataFrame(values, schema=list("abcde"))


def new_rows(model_name):
    if "rare" in model_name:
        return with_rare_cluster(40, seed=5)[15:]
    if "shoppers" in model_name:
        rows = shoppers(30, seed=5)
        return rows.with_columns(rows["region"].scatter(3, "west"))
    between = customers(30, seed=5)
    return between.with_columns(pl.col("spend") + 100 * (pl.int_range(30) - 15))
