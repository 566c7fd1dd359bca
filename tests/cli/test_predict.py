import numpy as np
import polars as pl
import pytest
from support.commands import refusal, run, run_json
from support.tables import customers, read_csv, save

import coterie

NEW = customers(120, seed=1)


@pytest.fixture(scope="module")
def grouping():
    return coterie.fit_table(customers())


@pytest.fixture
def predict(grouping, tmp_path):
    grouping.save(tmp_path / "m.coterie")

    def arguments(rows, name="new.csv"):
        path = save(tmp_path / name, rows)
        return "predict", tmp_path / "m.coterie", path, "-o", tmp_path / "out.csv"

    return arguments


@pytest.mark.parametrize("name", ["new.csv", "new.xlsx"])
@pytest.mark.parametrize("n_rows", [1, 120])
def test_columns_match_by_name(grouping, predict, tmp_path, name, n_rows):
    spend = pl.col("spend").cast(pl.String).str.replace(".", ",", literal=True)
    rows = NEW.head(n_rows).select(
        pl.col("weight").alias("Weight "), SPEND=spend, other=pl.lit("x")
    )
    assert f"placed {n_rows} row" in run(*predict(rows, name))
    placed = read_csv(tmp_path / "out.csv")
    assert [int(row["cluster"]) for row in placed] == grouping.labels[:n_rows].tolist()
    assert not any(row["flag"] for row in placed)


def test_odd_rows_are_flagged(predict, tmp_path):
    rows = NEW.clone()
    rows[0, "weight"], rows[1, "spend"] = 90, 1e6
    rows[2, "spend"] = rows[3, "spend"] = rows[3, "weight"] = None
    assert run_json(*predict(rows))["n_unfamiliar"] == 2
    flags = [row["flag"] for row in read_csv(tmp_path / "out.csv")[:5]]
    assert flags == [*["unlike any row seen"] * 2, "gap filled in spend", "no usable values", ""]


@pytest.mark.parametrize("factor", [1000, 2.2, 1 / 1000])
def test_a_change_of_unit_is_refused(predict, tmp_path, factor):
    arguments = predict(NEW.with_columns(pl.col("weight") * factor))
    assert "'weight' of new.csv seems to have changed its unit" in refusal(*arguments)
    assert not (tmp_path / "out.csv").exists()
    assert run_json(*arguments, "--same-units")["n_unfamiliar"] == 120


def test_a_batch_from_one_group_is_no_change_of_unit(predict):
    sizes = [group["size"] for group in run_json(*predict(NEW.filter(region="North")))["groups"]]
    assert sorted(sizes) == [0, 0, 40]


def test_skewed_amounts_and_currencies_are_checked_too():
    amounts = np.random.default_rng(0).lognormal(4, 1.5, 300)
    grouping = coterie.fit_table(pl.DataFrame({"paid": [f"${x:.2f}" for x in amounts]}))
    with pytest.raises(ValueError, match="changed its unit"):
        grouping.predict(pl.DataFrame({"paid": amounts * 100}))
    with pytest.raises(ValueError, match=r"in '€', but was in '\$'"):
        grouping.predict(pl.DataFrame({"paid": ["€50"]}))


def test_a_missing_column_is_refused(predict):
    assert "found with: 'weight'" in refusal(*predict(NEW.drop("weight")))
    assert "but has nothing" in refusal(*predict(NEW.with_columns(weight=None)))
    assert "such as 'North' (line 2)" in refusal(*predict(NEW.with_columns(weight="region")))


def test_a_new_category_is_flagged():
    grouping = coterie.fit_table(customers(), use_categories=True)
    rows = grouping.predict(NEW.head(2).with_columns(region=pl.Series([" NORTH", "West"])))
    assert rows["flag"][0] is None
    assert "new value in region" in rows["flag"][1]
