"""The mixed files beside StepMix, and confidence under gaps.

python benchmarks/business.py DATA [--only stepmix|gaps] [--every N]
"""

import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from datasets import mixed, numeric, parser
from timing import best_time, header, report, row

import coterie
from coterie.io.read import read_table


def stepmix_search(file):
    """Latent classes, 1 to 10 by BIC, on the columns that coterie takes as usable."""
    from stepmix import StepMix
    from stepmix.utils import get_mixed_descriptor

    frame = pd.read_csv(file).drop(columns="class")
    roles = coterie.TablePreparer().fit(frame).roles_
    usable = frame[[name for name in frame if roles[name] in ("measurement", "category")]]
    numbers = usable.select_dtypes("number")
    codes = usable.drop(columns=numbers.columns).apply(lambda cells: pd.factorize(cells)[0])
    table = ((numbers - numbers.mean()) / numbers.std()).join(codes.where(codes >= 0))
    kinds = {"continuous_nan": list(numbers), "categorical_nan": list(codes)}
    X, model = get_mixed_descriptor(table, **{kind: own for kind, own in kinds.items() if own})
    start = time.perf_counter()
    for k in range(1, 11):
        StepMix(k, measurement=model, random_state=0, verbose=0, progress_bar=0).fit(X).bic(X)
    return time.perf_counter() - start


def stepmix(arguments):
    warnings.simplefilter("ignore")
    files = [file for file, _ in mixed(arguments.data)][:: arguments.every]
    ours = sum(best_time(partial(coterie.fit_table, f, ignore="class"), 0, 0) for f in files)
    header()
    report(f"{len(files)} mixed files", ours, "StepMix by BIC", sum(map(stepmix_search, files)), 10)


def gaps(arguments):
    """Blank 30% of the cells in a fifth of the rows. Right is the group of the complete row."""
    rng, found = np.random.default_rng(0), []
    for one in [one for one in numeric(arguments.data) if one.X.shape[1] <= 40][:: arguments.every]:
        X = one.X[:1000]
        blank = (rng.random(X.shape) < 0.3) & (rng.random((len(X), 1)) < 0.2)
        grouping = coterie.fit_table(pl.DataFrame(np.where(blank, np.nan, X), orient="row"))
        fit = grouping.fit
        whole = fit.result.assigner.assign(
            fit.prepared.preparation.apply(read_table(pl.DataFrame(X, orient="row"))).matrix.copy()
        )
        rows = blank.any(axis=1)[fit.rows] & (grouping.n_clusters > 1)
        # Where the complete row is itself in doubt, its group is right only as often as it says.
        labels, (same, sure, second) = fit.result.labels, whole.take(fit.rows)
        right = np.where(labels == same, sure, (labels == second) * (1 - sure))
        found.append(
            np.c_[fit.assignment.confidence, fit.result.assignment.confidence, right][rows]
        )
    several, single, right = np.vstack(found).T
    print("| Stated | Rows | Mean confidence | Right | Filled once: rows | Mean | Right |")
    print("|---" * 7 + "|")
    for low, high in [(0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1)]:
        cells = []
        for stated in (several, single):
            own = (stated > low) & (stated <= high)
            cells += [
                own.sum(),
                *(f"{x[own].mean():.2f}" if own.any() else "" for x in (stated, right)),
            ]
        row(f"{low} to {high}", *cells)


if __name__ == "__main__":
    parts = {"stepmix": stepmix, "gaps": gaps}
    options = parser(__doc__.splitlines()[0])
    options.add_argument("--only", choices=list(parts))
    options.add_argument("--every", type=int, default=1, help="take only every Nth table")
    given = options.parse_args()
    for name in [given.only] if given.only else parts:
        parts[name](given)
