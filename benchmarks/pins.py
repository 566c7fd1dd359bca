"""Check that a change which should alter no result alters none.

    python benchmarks/pins.py record pins.json    # with the code as it was
    python benchmarks/pins.py check pins.json     # with the change

Each case is a fit through the public API. Its pin is a digest of every part of its result, to the
last bit, so record and check on one machine. Further arguments pick the cases that contain them.
"""

import hashlib
import json
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import dask.array as da
import numpy as np
import polars as pl
from click.testing import CliRunner
from scipy.spatial.distance import cdist
from sklearn import datasets

import coterie
from coterie import (
    AFCC,
    MSCAPC,
    SCAPC,
    AffinityPropagation,
    AutoCluster,
    BayesianDensityPeaks,
    CompetitiveAgglomeration,
    DensityPeaks,
    FuzzyCMeans,
)
from coterie.cli import main as command_line

METHODS = ("auto", "peaks", "bayes-peaks", "affinity", "fcm", "ca", "afcc", "scapc", "mscapc")
ATTRIBUTES = """labels_ confidence_ runner_up_ n_clusters_ cluster_centers_ center_indices_
cluster_centers_indices_ density_ delta_ cutoff_ history_ membership_ covariances_ m_ n_iter_
converged_ preference_ broken_hints_ stability_ candidates_ n_rows_searched_ sample_indices_
n_features_in_ feature_names_in_""".split()  # noqa: SIM905


def digest(value):
    if isinstance(value, dict):
        value = {key: digest(item) for key, item in value.items()}
    elif isinstance(value, pl.DataFrame):
        value = value.write_csv()
    elif isinstance(value, np.ndarray | da.Array | np.generic | float):
        value = np.asarray(value).tolist()
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]


def blobs(n, d, k, seed=0, spread=1.0):
    return datasets.make_blobs(n, d, centers=k, cluster_std=spread, random_state=seed)


def with_far_cluster(n, d):
    X, y = blobs(n, d, 4, seed=3)
    X[:20], y[:20] = X[:20] / 50 + 300, 4
    return X, y


def hints_from(y, count, wrong=0):
    pairs = np.random.default_rng(1).choice(len(y), (count, 2), replace=False)
    together = (y[pairs[:, 0]] == y[pairs[:, 1]]) ^ (np.arange(count) < wrong)
    return {"must_link": pairs[together], "cannot_link": pairs[~together]}


def attributes(model):
    return {name: getattr(model, name) for name in ATTRIBUTES if hasattr(model, name)}


def fitted(model, X, **given):
    model.fit(X, **given)
    found = attributes(model)
    found |= {f"new {k}": v for k, v in model.assign(X[::7] * 1.01)._asdict().items()}
    if isinstance(model, AutoCluster):
        best = model.best_estimator_
        found |= {f"best {k}": v for k, v in attributes(best).items()} | {
            "best": type(best).__name__
        }
    return found


def estimator_cases():
    moons, side = datasets.make_moons(600, noise=0.06, random_state=0)
    iris, species = datasets.load_iris(return_X_y=True)
    wine, cultivar = datasets.load_wine(return_X_y=True)
    digits = datasets.load_digits().data[:700]
    noise = np.random.default_rng(0).normal(size=(400, 6))
    many, many_y = with_far_cluster(60_000, 5)
    spread = da.from_array(many, chunks=(17_000, 5))
    gaps, rounded = cdist(iris, iris), blobs(900, 2, 5)[0].round()
    known = np.where(np.arange(len(iris)) % 9 == 0, species, None)
    weights = np.arange(len(iris)) % 4
    few_hints = hints_from(many_y, 30)
    cases = {
        "auto moons": (AutoCluster(), moons),
        "auto wine": (AutoCluster(), wine),
        "auto digits": (AutoCluster(random_state=3), digits),
        "auto noise": (AutoCluster(), noise),
        "auto rounded": (AutoCluster(), rounded),
        "auto told": (AutoCluster(5), iris),
        "auto many rows": (AutoCluster(), many),
        "auto hints": (AutoCluster(), iris, hints_from(species, 40)),
        "auto hints told": (AutoCluster(2), wine, hints_from(cultivar, 50)),
        "auto wrong hints": (AutoCluster(trust_hints=False), moons, hints_from(side, 60, 6)),
        "auto known": (AutoCluster(), iris, {"known_labels": known}),
        "auto dask": (AutoCluster(), spread),
        "auto dask hints": (AutoCluster(), spread, few_hints),
        "peaks moons": (DensityPeaks(), moons),
        "peaks halo": (DensityPeaks(4, halo=True), rounded),
        "peaks gaussian": (DensityPeaks(density="gaussian", halo=True), iris),
        "peaks by hand": (DensityPeaks(density="cutoff", cutoff=0.5, centers=[0, 60, 120]), iris),
        "peaks thresholds": (DensityPeaks(min_delta=0.9), iris),
        "peaks cosine": (DensityPeaks(metric="cosine"), digits),
        "peaks precomputed": (DensityPeaks(metric="precomputed"), gaps),
        "peaks many rows": (DensityPeaks(), many),
        "peaks dask": (DensityPeaks(metric="manhattan"), spread),
        "bayes moons": (BayesianDensityPeaks(), moons),
        "bayes silhouette": (BayesianDensityPeaks(3, objective="silhouette", n_calls=8), wine),
        "affinity blobs": (AffinityPropagation(), blobs(800, 3, 7)[0]),
        "affinity told": (AffinityPropagation(4, metric="minkowski", p=3), iris),
        "affinity median": (AffinityPropagation(preference=None, damping=0.7), wine),
        "affinity weights": (AffinityPropagation(), iris, {"sample_weight": weights}),
        "affinity similarities": (
            AffinityPropagation(preference=-9, affinity="precomputed"),
            -gaps,
        ),
        "affinity sum": (AffinityPropagation(metric={"euclidean": 1, "chebyshev": 2}), iris),
        "affinity many rows": (AffinityPropagation(), with_far_cluster(9000, 24)[0]),
        "affinity dask": (AffinityPropagation(), spread, {"sample_weight": 1 + many_y % 2}),
        "fcm wine": (FuzzyCMeans(), wine),
        "fcm told": (FuzzyCMeans(10, m=1.3, n_init=2), digits),
        "fcm init": (FuzzyCMeans(init=iris[::50]), iris),
        "fcm many rows": (FuzzyCMeans(), many),
        "fcm dask": (FuzzyCMeans(), spread),
        "ca paper": (CompetitiveAgglomeration(eta0=1.0), iris),
        "afcc hints": (AFCC(), iris, hints_from(species, 30)),
        "afcc hints told": (AFCC(6), iris, hints_from(species, 70)),
        "scapc wrong hints": (SCAPC(trust_hints=False), wine, hints_from(cultivar, 40, 4)),
        "mscapc known": (MSCAPC(), iris, {"known_labels": known}),
        "mscapc dask hints": (MSCAPC(), spread, few_hints),
    }
    return {name: partial(fitted, m, X, **dict(*given)) for name, (m, X, *given) in cases.items()}


def shoppers(n, seed=0):
    """Amounts, counts, categories and missing cells, in three groups."""
    rng, group = np.random.default_rng(seed), np.arange(n) % 3

    def category(*values):
        return np.array(values)[np.where(rng.random(n) < 0.85, group, rng.integers(0, 3, n))]

    columns = {
        "id": [f"S{i:06}" for i in range(n)],
        "spend": [f"${x:,.2f}" for x in rng.lognormal(3 + 1.5 * group, 0.3)],
        "visits": rng.poisson(np.array([4, 30, 14])[group]),
        "age": pl.Series(rng.normal(25 + 20 * group, 3)).scatter(np.arange(5, n, 41), None),
        "channel": category("app", "shop", "web"),
        "plan": pl.Series(category("free", "basic", "full")).scatter(np.arange(7, n, 53), None),
        "region": category("north", "south", "east"),
    }
    return pl.DataFrame(columns)


def hints_table(n=12):
    a, b = np.arange(n) * 5, np.arange(n) * 7 + 100
    names = {side: [f"S{i:06}" for i in rows] for side, rows in (("a", a), ("b", b))}
    return pl.DataFrame(names | {"relation": np.where(a % 3 == b % 3, "same", "different")})


def grouped(table, **options):
    with tempfile.TemporaryDirectory() as folder:
        report, model = Path(folder, "report.html"), Path(folder, "model.coterie")
        grouping = coterie.fit_table(table, report=report, save=model, **options)
        return {
            "rows": grouping.rows,
            "summary": json.dumps(grouping.summary, sort_keys=True),
            "report": report.read_text(encoding="utf-8"),
            "predicted": coterie.load(model).predict(table[::3]),
            **attributes(grouping.estimator),
        }


def run(*arguments, replies=None):
    result = CliRunner().invoke(command_line, list(map(str, arguments)), input=replies)
    assert result.exit_code == 0, (result.output, result.exception)
    return result.stdout


def grouped_folder(n_rows, *options, hinted=False):
    with tempfile.TemporaryDirectory() as place:
        folder, model, output = (Path(place, name) for name in ("in", "m", "out.parquet"))
        folder.mkdir()
        for index, part in enumerate(shoppers(n_rows).iter_slices(n_rows // 3)):
            part.write_parquet(folder / f"{index}.parquet")
        if hinted:
            hints_table().write_csv(hints := Path(place, "hints.csv"))
            options = (*options, "--hints", hints)
        summary = json.loads(run("fit", folder, "--json", "-o", output, "--save", model, *options))
        rows = pl.read_parquet(output).drop("exemplar", strict=False)
        placed = json.loads(run("predict", model, folder, "--json", "-o", output))
        return summary | {"rows": rows, "placed": placed, "predicted": pl.read_parquet(output)}


def asked(strategy):
    X, y = datasets.load_wine(return_X_y=True)
    session = coterie.ActiveSession(X, strategy=strategy)
    for _ in range(12):
        i, j = session.ask()
        session.tell(i, j, y[i] == y[j])
    return session.assignment_._asdict() | {"answers": session.answers_}


def asked_in_terminal():
    with tempfile.TemporaryDirectory() as place:
        table, hints, output = (Path(place, name) for name in ("t.csv", "h.csv", "out.csv"))
        shoppers(300).write_csv(table)
        shown = run("ask", table, "--hints", hints, "-o", output, replies="s\nd\nu\ns\nz\nq\n")
        return {"shown": shown.split("The answers are in")[0], "rows": pl.read_csv(output)}


def prepared(table, **options):
    preparer = coterie.TablePreparer(**options).fit(table)
    return {"matrix": preparer.transform(table), "names": preparer.get_feature_names_out()}


def table_cases():
    table = shoppers(600)
    categories = table.select("id", "channel", "plan", "region")
    return {f"table {method}": partial(grouped, table, method=method) for method in METHODS} | {
        "table with categories": partial(grouped, table, use_categories=True),
        "table of categories": partial(grouped, categories),
        "table of two columns": partial(grouped, table.select("age", "visits"), clusters=4, seed=2),
        "table hints": partial(grouped, table, hints=hints_table(), hints_may_be_wrong=True),
        "table memberships": partial(grouped, table, method="mscapc", memberships=True),
        "table metric": partial(grouped, table, method="affinity", p=1.5, clusters=5),
        "preparer": partial(prepared, shoppers(40_000), use_categories=True),
        "folder auto": partial(grouped_folder, 60_000),
        "folder hints": partial(grouped_folder, 3000, "--use-categories", hinted=True),
        "folder fcm": partial(grouped_folder, 60_000, "--method", "fcm", "--memberships"),
        "folder affinity": partial(grouped_folder, 3000, "--method", "affinity"),
        "questions explore": partial(asked, "explore"),
        "questions afcc": partial(asked, "afcc"),
        "questions in a terminal": asked_in_terminal,
    }


def main(action, path, *wanted):
    warnings.simplefilter("ignore")
    cases = estimator_cases() | table_cases()
    names = [name for name in cases if not wanted or any(word in name for word in wanted)]
    pins = {name: {part: digest(v) for part, v in cases[name]().items()} for name in names}
    if action == "record":
        Path(path).write_text(json.dumps(pins, indent=1))
        return print(f"Recorded {len(pins)} cases.")
    recorded, n_changed = json.loads(Path(path).read_text()), 0
    for name, now in pins.items():
        if parts := sorted({part for part, _ in now.items() ^ recorded[name].items()}):
            n_changed += 1
            print(f"{name}: {', '.join(parts)}")
    print(f"{len(pins) - n_changed} of {len(pins)} cases are equal.")
    return int(n_changed > 0)


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in ("record", "check"):
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
