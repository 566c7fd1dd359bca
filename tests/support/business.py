"""A log, a survey and some texts with known groups."""

import numpy as np
import pandas as pd
import polars as pl

SUBJECTS = [
    "invoice refund charged payment billing receipt overcharged card price",
    "password login locked reset account username access email signin",
    "parcel delivery courier tracking shipped late address warehouse lost",
]
COMMON = ["please", "help", "my", "the", "is", "today", "again", "thanks"]


def orders(start="2024-01-01", days=90, seed=0):
    """Sixty customers. Those with odd numbers come often and spend little."""
    rng = np.random.default_rng(seed)
    buyer = np.repeat(np.arange(60), np.where(np.arange(60) % 2, 30, 6) + rng.integers(0, 3, 60))
    moments = pd.Timestamp(start) + pd.to_timedelta(rng.integers(0, 24 * days, len(buyer)), "h")
    invoice = np.repeat(np.arange(len(buyer)), 2)
    return pd.DataFrame(
        {
            "InvoiceNo": 500_000 + invoice,
            "customer": [f"C{i}" for i in buyer[invoice]],
            "InvoiceDate": moments[invoice].astype(str),
            "Quantity": rng.integers(3, 6, len(invoice)),
            "UnitPrice": (np.where(buyer[invoice] % 2, 2, 40) + rng.random(len(invoice))).round(2),
            "channel": rng.choice(["web", "shop"], len(invoice), p=[0.3, 0.7]),
            "country": np.array(["DE", "FR", "IT"])[buyer[invoice] % 3],
        }
    )


def survey():
    """Row i belongs to group i % 3."""
    rng, group = np.random.default_rng(0), np.arange(150) % 3
    words = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
    steps = [
        rng.normal(2 * ((group + q) % 3), 0.5).round().clip(0, 4).astype(int) for q in range(6)
    ]
    return pl.DataFrame({f"q{q}": words[own] for q, own in enumerate(steps)}).with_columns(
        plan=pl.Series(np.array(["basic", "plus", "max"])[group]),
        renewed=pl.Series(rng.choice(["Yes", "No"], 150)),
        weight=pl.Series(rng.uniform(0.5, 2, 150).round(2)),
    )


def tickets(n=300, subjects=SUBJECTS, common=COMMON, space=" ", seed=0):
    rng, y = np.random.default_rng(seed), np.arange(n) % 3
    words = ([*rng.choice(subjects[k].split(), 5), *rng.choice(common, 3)] for k in y)
    return pl.DataFrame({"message": [space.join(rng.permutation(one)) for one in words]}), y
