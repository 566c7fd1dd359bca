import re
import shlex

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_iris
from support.commands import refusal, run, run_json
from support.tables import customers, same_partition, save

import coterie
from coterie.io.read import read_table
from coterie.preprocess.encoders.base import Parsed
from coterie.tables.drift import Baseline


def shoppers(seed, n=600):
    """One cloud, with a count, a column that is mostly zero, and a category."""
    rng = np.random.default_rng(seed)
    size = rng.normal(size=n)
    return pl.DataFrame(
        {
            "spend": np.exp(5 + size + 0.5 * rng.normal(size=n)).round(2),
            "visits": rng.poisson(np.exp(2 + 0.5 * size)),
            "refund": (rng.random(n) < 0.25) * rng.gamma(6, 5, n),
            "shop": rng.choice(["a", "b", "c"], n),
        }
    )


def drift(model, frame):
    return model.summarize(model.place(read_table(frame), same_units=True))["drift"]


def test_drift_is_rare_between_samples_and_names_what_has_changed():
    model = coterie.fit_table(shoppers(0), clusters=1, use_categories=True).model
    assert sum(bool(drift(model, shoppers(seed))["columns"]) for seed in range(1, 41)) <= 2
    for name in ("spend", "visits", "refund"):
        found = drift(model, shoppers(1).with_columns(pl.col(name) * 2))
        assert found["columns"] == [name]
        assert "is higher" in found["changes"][0]
    assert drift(model, shoppers(1).with_columns(pl.col("shop").replace("a", "z")))["columns"] == [
        "shop"
    ]
    assert drift(model, shoppers(1, n=1))["columns"] == []


def test_predict_shows_shares_then_and_now_for_a_file_and_a_folder(tmp_path):
    grouping = coterie.fit_table(customers(), save=(model := tmp_path / "m"))
    later = customers(300, 1).filter(pl.col("region") != "East")
    (folder := tmp_path / "parts").mkdir()
    for index, part in enumerate(later.iter_slices(100)):
        part.write_parquet(folder / f"{index}.parquet")
    table = save(tmp_path / "t.csv", later)
    found = run_json("predict", model, table)["drift"]
    assert found["shares"][grouping.labels[2]] == {
        "cluster": grouping.labels[2],
        "then": 1 / 3,
        "now": 0,
    }
    assert "spend" in found["columns"]
    assert run_json("predict", model, folder)["drift"] == found
    assert "Column 'spend' is lower" in run("predict", model, table)


def test_like_keeps_numbers_and_names_when_sizes_change_and_a_group_goes(tmp_path):
    old = coterie.fit_table(customers(), names={0: "A", 1: "B", 2: "C"}, save=tmp_path / "m")
    later = customers(300, 1).with_columns(
        pl.col("spend") + 100, extra=np.random.default_rng(0).random(300)
    )
    expected = old.predict(later)["cluster"].to_numpy()
    keep = (expected == 2) | ((expected == 1) & (np.arange(300) < 150))
    new = coterie.fit_table(
        later.filter(keep), like=tmp_path / "m", save=tmp_path / "m2", report=tmp_path / "r.html"
    )
    np.testing.assert_array_equal(new.labels, expected[keep])
    assert [(group.cluster, group.name) for group in new.groups] == [(1, "B"), (2, "C")]
    placed = coterie.load(tmp_path / "m2").predict(later.filter(keep).drop("extra"))
    assert placed["cluster_name"].equals(new.rows["cluster_name"])


@pytest.mark.parametrize(("n_rows", "sizes"), [(3, None), (5, "2"), (9, "3-4"), (30, "3-6")])
def test_the_command_for_segments_works(tmp_path, n_rows, sizes):
    rows = [["shop", "x", "skipped"], *([f"s{i}", i + 0.5, i % 2] for i in range(n_rows))]
    log = save(tmp_path / "t.csv", [*rows, *rows[1:]], ":")
    options = "--separator", ":", "--per", "shop", "--ignore", "skipped"
    advice, _, command = run_json("fit", log, *options)["explanation"].partition("run: coterie ")
    if sizes is None:
        assert not command
        assert "too few different rows" in advice
    else:
        assert command.endswith(f"--clusters {sizes}")
        assert run_json(*shlex.split(command))["n_rows"] == n_rows


def test_segments_follow_the_saved_ones(tmp_path):
    table = save(tmp_path / "t.csv", shoppers(0).select("spend", "visits"))
    assert f"coterie fit {table} --clusters 3-6" in run("fit", table)
    summary = run_json("fit", table, "--clusters", "3-4", "--save", tmp_path / "m")
    assert summary["verdict"].endswith("slices of a continuum")
    assert [size["n_clusters"] for size in summary["sizes"]] == [3, 4]
    new = coterie.fit_table(shoppers(1), like=tmp_path / "m")
    placed = coterie.load(tmp_path / "m").predict(shoppers(1))["cluster"].to_numpy()
    assert 0.8 < new.summary["kept"] == (new.labels == placed).mean() < 1
    assert [group.name for group in new.groups] == [group["name"] for group in summary["groups"]]
    assert "give no --clusters" in refusal("fit", table, "--like", tmp_path / "m", "--clusters", 3)
    assert "it is an input" in refusal(
        "fit", table, "--like", tmp_path / "m", "--save", tmp_path / "m"
    )


def test_an_alternative_is_taken_and_saved(tmp_path):
    X = load_iris().data
    first = coterie.fit_table(X).alternatives[0]
    taken = coterie.fit_table(X, alternative=1, save=tmp_path / "m")
    np.testing.assert_array_equal(taken.labels, first.labels)
    assert taken.summary["verdict"].endswith("as alternative 1")
    assert same_partition(coterie.load(tmp_path / "m").predict(X)["cluster"], taken.labels)
    with pytest.raises(ValueError, match="no alternative 4"):
        coterie.fit_table(X, alternative=4)


def test_like_refuses_another_unit_and_speaks_of_a_new_group(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "model.coterie"
    old = 30 + 12 * np.eye(3, 2)[np.arange(240) % 3] + rng.normal(size=(240, 2))
    coterie.fit_table(pl.DataFrame(old, orient="row"), save=path)
    with pytest.raises(ValueError, match=r"changed its unit.*fit without --like"):
        coterie.fit_table(pl.DataFrame(old * [100, 1], orient="row"), like=path)
    grown = np.vstack([old, 55 + rng.normal(size=(60, 2))])
    summary = coterie.fit_table(pl.DataFrame(grown, orient="row"), like=path).summary
    assert re.search("6[0-3] are unlike any that it saw", summary["explanation"])
    assert summary["stability"] is None


def test_drift_between_small_samples_is_rare_and_a_wider_spread_shows():
    rng = np.random.default_rng(0)

    def sample(factor=1):
        columns = {"profit": factor * rng.normal(size=80), "age": rng.normal(40, 10, 80).round()}
        columns["price"] = rng.lognormal(size=80).round(1)
        return {name: Parsed(values, np.isnan(values)) for name, values in columns.items()}

    def changes(factor):
        baseline = Baseline.of(sample(), np.ones(1))
        return baseline.drift(baseline.count(sample(factor)), np.ones(1))["changes"]

    assert sum(bool(changes(1)) for _ in range(600)) < 30
    found = [change for _ in range(50) for change in changes(2) if "profit" in change]
    assert len(found) >= 47
    assert "Column 'profit' is more spread out." in found


def test_a_column_that_moves_without_its_relatives_shows_in_few_rows():
    def sample(seed):
        rng = np.random.default_rng(seed)
        logs = 2 * rng.normal(size=(80, 1)) + 0.4 * rng.normal(size=(80, 3))
        return pl.DataFrame(np.exp(logs), ["income", "spend", "savings"])

    named = []
    for seed in range(20):
        model = coterie.fit_table(sample(seed), clusters=1).model
        named.append(drift(model, sample(100 + seed).with_columns(pl.col("spend") * 2))["columns"])
    assert named.count(["spend"]) >= 14
