"""The whole command on long, wide and huge files, beside a pandas script; and its first run.

python benchmarks/files.py [--only long wide log huge whole xlsx first] [--old CHECKOUT]

It writes up to 10 GB under TMPDIR. `xlsx` needs `--old`, a checkout of the last release.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from timing import row, seconds

GROUPS = 5
SCRIPT = f"""
import sys
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler

table = pd.read_csv(sys.argv[1])
X = StandardScaler().fit_transform(table)
table["cluster"] = KMeans({GROUPS}, random_state=0).fit_predict(X)
table.to_csv(sys.argv[2], index=False)
"""
# What an analyst would write: recency, frequency and spending, and k-means by silhouette.
LOG_SCRIPT = """
import sys
import numpy as np, pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import StandardScaler

log = pd.read_csv(sys.argv[1], parse_dates=["InvoiceDate"])
log["amount"] = log.Quantity * log.UnitPrice
each = log.groupby("CustomerID").agg(
    lines=("amount", "size"), visits=("InvoiceNo", "nunique"), total=("amount", "sum"),
    mean=("amount", "mean"), first=("InvoiceDate", "min"), last=("InvoiceDate", "max"))
each["first"] = (each["last"] - each["first"]).dt.days
each["last"] = (log.InvoiceDate.max() - each["last"]).dt.days
each = each.join(pd.crosstab(log.CustomerID, log.Channel, normalize="index"))
X = StandardScaler().fit_transform(np.log1p(each))
found = [KMeans(k, random_state=0).fit_predict(X) for k in range(2, 9)]
each["cluster"] = max(found, key=lambda y: silhouette_score(X, y, sample_size=5000, random_state=0))
each.to_csv(sys.argv[2])
"""
# A child starts with its parent's peak of memory, so a small process starts it and reports.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 2 ** (30 if sys.platform == "darwin" else 20))
"""


class Run(NamedTuple):
    wall: float
    cpu: float
    gib: float
    messages: str

    def __str__(self):
        return f"{seconds(self.wall)} ({seconds(self.cpu)} of CPU), {self.gib:.2f} GiB"


def python(*words, cap=None, **environment):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))

    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", LAUNCHER, sys.executable, *map(str, words)],
        capture_output=True,
        text=True,
        env=os.environ | environment,
        preexec_fn=cap and limit,
    )
    if done.returncode:
        sys.exit(done.stderr)
    return Run(time.perf_counter() - start, *map(float, done.stdout.split()), done.stderr)


def coterie(*words, **more):
    return python("-m", "coterie.cli", *words, **more)


def blobs(path, n_rows, n_columns):
    rng, step = np.random.default_rng(0), 1 + 5_000_000 // n_columns
    centres = rng.normal(size=(GROUPS, n_columns)) * 4
    with path.open("wb") as stream:
        for start in range(0, n_rows, step):
            X = centres[rng.integers(0, GROUPS, min(step, n_rows - start))]
            X += rng.normal(size=X.shape)
            pl.DataFrame(X.round(3), orient="row").write_csv(stream, include_header=not start)
    return path


def customers(path, n, seed):
    """Amounts, counts, categories, dates and gaps. Each seed gives other columns."""
    rng = np.random.default_rng(seed)
    kind = rng.integers(0, 3, n)
    columns = {
        "customer_id": [f"C{i}" for i in range(n)],
        "joined": np.datetime64("2020-01-01") + rng.integers(0, 1500, n),
        "region": rng.choice(["north", "south", "east"], n),
        "plan": np.array(["free", "plus", "pro"])[(kind + (rng.random(n) < 0.1)) % 3],
        "orders": rng.poisson(np.array([2, 8, 25])[kind]),
    }
    for i in range(2 + 3 * seed):
        amounts = rng.lognormal(3 + rng.permutation(3)[kind], 0.4).round(2)
        columns[f"spend_{i}"] = np.where(rng.random(n) < 0.02, np.nan, amounts)
    pl.DataFrame(columns, nan_to_null=True).write_csv(path)
    return path


def invoice_lines(n, rng):
    """About five lines an invoice and fifty a customer, in three kinds of customer."""
    n_invoices, n_customers = n // 5, n // 50
    kind = rng.integers(0, 3, n_customers)
    appetite = np.array([1.0, 3, 9])[kind]
    buyer = rng.choice(n_customers, n_invoices, p=appetite / appetite.sum())
    moments = np.datetime64("2024-01-01", "ms") + 1000 * rng.integers(0, 365 * 86_400, n_invoices)
    invoice = np.sort(rng.integers(0, n_invoices, n))
    return pl.DataFrame(
        {
            "InvoiceNo": 500_000 + invoice,
            "CustomerID": 10_000 + buyer[invoice],
            "InvoiceDate": np.sort(moments)[invoice],
            "Quantity": 1 + rng.poisson(3, n),
            "UnitPrice": rng.lognormal(3 - kind[buyer[invoice]], 0.5).round(2),
            "Channel": rng.choice(["web", "shop", "app"], n_invoices)[invoice],
        }
    )


def beside(work, ours, theirs, target):
    row(work, ours, theirs, f"{theirs.wall / ours.wall:.2f} times faster", target)


def long(scratch, given):
    path, out, model = scratch / "t.csv", scratch / "out.csv", scratch / "model"
    runs = {}
    for n in (1_000_000, 10_000_000):
        coterie("fit", blobs(path, n, 10), "--save", model)  # compiles
        runs[n] = coterie("fit", path, "-o", out)
    theirs = python("-c", SCRIPT, path, out)
    beside("`fit`, 10,000,000 x 10", runs[n], theirs, "4 times, in 2 GiB")
    ratio = f"Ten times the rows take {runs[n].wall / runs[n // 10].wall:.1f} times as long"
    row("`fit`, 1,000,000 x 10", runs[n // 10], "", ratio, "At most 11")
    row("`predict`, 10,000,000 x 10", coterie("predict", model, path, "-o", out), "", "", "")


def wide(scratch, given):
    path, out = blobs(scratch / "t.csv", 2000, 3000), scratch / "out.csv"
    pairs = [(coterie("fit", path, "-o", out), python("-c", SCRIPT, path, out)) for _ in range(3)]
    ours, theirs = map(min, zip(*pairs, strict=True))
    beside("`fit`, 2,000 x 3,000", ours, theirs, "Twice, in 1 GiB")


def log(scratch, given):
    path, out = scratch / "t.csv", scratch / "out.csv"
    lines = invoice_lines(1_000_000, np.random.default_rng(0))
    lines.write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S")
    ours = min(coterie("fit", path, "--per", "CustomerID", "-o", out) for _ in range(3))
    theirs = min(python("-c", LOG_SCRIPT, path, out) for _ in range(3))
    beside("`fit --per`, 1,000,000 lines", ours, theirs, "Twice")


def huge(scratch, given):
    path = blobs(scratch / "t.csv", 70_000_000, 10)
    ours = coterie("fit", path, "-o", scratch / "out.csv", cap=3 * 2**30)
    row(f"`fit`, {path.stat().st_size / 2**30:.1f} GiB", ours, "", "", "Capped at 3 GiB")


def whole(scratch, given):
    """What io/limits.py assumes of a table that is held whole."""
    n, out = 2_000_000, scratch / "out.csv"
    for width, method, *more in (10, "peaks"), (2, "fcm"), (2, "fcm", "--memberships"):
        path = blobs(scratch / "t.csv", n, width)
        ours = coterie("fit", path, "--method", method, *more, "-o", out)
        each = (ours.gib * 2**30 - 3 * path.stat().st_size) / n
        work = f"`fit --method {' '.join([method, *more])}`, {n:,} x {width}"
        row(work, ours, "", f"3 copies, and {each:.0f} B a row", f"About {300 + 75 * width}")


def xlsx(scratch, given):
    """Less the time of the same run without an output."""
    path, taken = blobs(scratch / "t.csv", 200_000, 25), []
    for code in [{}] + [{"PYTHONPATH": str(Path(old, "src"))} for old in given.old]:
        bare = min(coterie("fit", path, **code) for _ in range(2))
        full = coterie("fit", path, "-o", scratch / "out.xlsx", **code)
        taken.append(full._replace(wall=full.wall - bare.wall, cpu=full.cpu - bare.cpu))
    beside("Writing 200,000 x 25 to xlsx", taken[0], taken[-1], "Twice the last release")


def first(scratch, given):
    cache = {"NUMBA_CACHE_DIR": str(scratch / "cache")}
    files = [customers(scratch / f"{i}.csv", n, i) for i, n in enumerate([3000, 400, 30_000])]
    cold, warm = (coterie("fit", files[0], "-o", scratch / "out.csv", **cache) for _ in range(2))
    longer = f"{seconds(cold.wall - warm.wall)} longer ({seconds(cold.cpu - warm.cpu)} of CPU)"
    row("The first run", cold, "", longer, "Under 15 s")
    notices = sum("Compiling" in coterie("fit", file, **cache).messages for file in files[1:])
    row("Two other files", "", "", f"{notices} notices of compiling", "")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (long, wide, log, huge, whole, xlsx, first)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--old", nargs=1, default=[], metavar="CHECKOUT")
    arguments = parser.parse_args()
    print("| Work | Ours | The peer | Result | Target |\n|---|---|---|---|---|")
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder), arguments)
