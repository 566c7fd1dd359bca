"""An invented table of customers, with the untidiness of a real one."""

import numpy as np
import polars as pl

# Rows; then the mean and deviation of age, of visits a month, and of the log of a basket's value.
_KINDS = {
    "app": (260, (26, 3.5), (14, 2.0), (2.6, 0.25)),
    "shop": (200, (44, 4.5), (6, 1.3), (4.4, 0.25)),
    "web": (140, (66, 4.5), (2.5, 0.7), (3.1, 0.25)),
}


def demo_table() -> pl.DataFrame:
    rng = np.random.default_rng(0)
    parts = []
    for channel, (n, age, visits, basket) in _KINDS.items():
        columns = {
            "age": rng.normal(*age, n).round().astype(int),
            "visits_per_month": rng.normal(*visits, n).round(1),
            "basket": [f"${value:,.2f}" for value in rng.lognormal(*basket, n)],
            "channel": np.where(rng.random(n) < 0.75, channel, rng.choice(list(_KINDS), n)),
        }
        parts.append(pl.DataFrame(columns))
    rows = pl.concat(parts)
    n = rows.height
    return rows[rng.permutation(n)].select(
        pl.Series("customer_id", [f"C{number:04}" for number in range(1, n + 1)]),
        pl.Series("joined", np.datetime64("2021-01-01") + rng.integers(0, 1400, n)),
        pl.when(pl.Series(rng.random(n) > 0.02)).then("age"),
        pl.exclude("age"),
        country=pl.lit("US"),
    )
