import numpy as np
import pandas as pd
import polars as pl
import pytest
from support.tables import customers, same_partition

import coterie

ADDED = ["cluster", "confidence", "runner_up", "flag"]


@pytest.fixture(scope="module")
def grouping():
    return coterie.fit_table(customers())


def test_rows_are_the_input_plus_the_result(grouping):
    assert grouping.rows.drop(ADDED).equals(customers())
    assert same_partition(grouping.rows["cluster"], np.arange(150) % 3)
    assert grouping.rows["confidence"].is_between(0, 1).all()


def test_reversing_the_rows_changes_no_label_and_no_description(grouping):
    backwards = coterie.fit_table(customers().reverse())
    assert backwards.labels[::-1].tolist() == grouping.labels.tolist()
    assert backwards.groups == grouping.groups


def test_pandas_in_gives_pandas_out():
    source = customers().to_pandas().set_index("customer_id")
    source.loc["C004", ["spend", "weight"]] = np.nan
    result = coterie.fit_table(source)
    pd.testing.assert_frame_equal(result.rows.drop(columns=ADDED), source)
    assert result.rows["cluster"].isna().tolist() == [i == 4 for i in range(150)]
    assert result.summary["id_column"] == "customer_id"


def test_groups_are_described_in_the_users_units(grouping):
    for group in grouping.groups:
        rows = grouping.rows.filter(cluster=group.cluster)
        others = grouping.rows.filter(pl.col("cluster") != group.cluster)
        assert group.size == rows.height
        assert group.medians == pytest.approx({c: rows[c].median() for c in ("spend", "weight")})
        assert set(group.typical + group.borderline) <= set(rows["customer_id"])
        assert (len(group.typical), group.borderline) == (3, [])  # no row is in doubt
        assert {trait.level for trait in group.traits} - {None} == {rows["region"][0]}
        for trait in (t for t in group.traits if t.level is None):
            if trait.text.startswith("middling"):
                assert others[trait.column].min() < trait.value < others[trait.column].max()
                continue
            assert trait.others == pytest.approx(others[trait.column].median())
            assert trait.text.startswith("high" if trait.value > trait.others else "low")


@pytest.mark.parametrize("spread", [1, 3])
def test_a_rule_has_the_precision_that_it_states(spread):
    corners = [(x, y) for x in (0, 12, 24) for y in (0, 12, 24)]
    points = np.random.default_rng(0).normal(np.repeat(corners, 60, axis=0), spread)
    result = coterie.fit_table(pd.DataFrame(points, columns=["x", "y"]), method="peaks", clusters=9)
    for group in result.groups:
        picked = result.rows.query(group.rule.text)["cluster"] == group.cluster
        assert group.rule.precision == pytest.approx(picked.mean())
        assert group.rule.recall == pytest.approx(picked.sum() / group.size)
        assert min(group.rule.precision, group.rule.recall) > (0.97 if spread == 1 else 0.7)


@pytest.mark.parametrize(
    ("columns", "truth"),
    [
        ({"x": [1.5, 9.5]}, None),
        ({"x": [1.5, 9.5] * 30}, [0, 1] * 30),
        ({"x": [0, 5, 10] * 30, "y": [3, 9, 4] * 30}, [0, 1, 2] * 30),
        ({"kind": ["cat", "dog"] * 30}, [0, 1] * 30),
    ],
)
def test_tiny_and_repetitive_tables(tmp_path, columns, truth):
    frame = pl.DataFrame(columns)
    result = coterie.fit_table(frame, report=tmp_path / "r.html")
    assert result.predict(frame)["cluster"].to_list() == result.labels.tolist()
    assert truth is None or same_partition(result.labels, truth)


def test_bad_calls():
    with pytest.raises(TypeError, match="argument 'n_clusters'"):
        coterie.fit_table(customers(), n_clusters=3)
    with pytest.raises(ValueError, match="no method 'kmeans'"):
        coterie.fit_table(customers(), method="kmeans")
    with pytest.raises(ValueError, match="Expected a path"):
        coterie.fit_table([1, 2, 3])


def test_a_rule_on_counts_cuts_at_a_whole_number():
    frame = pl.DataFrame({"visits": [1, 2, 2, 2, 2, 3, 3, 3, 3, 4]})
    rules = {group.rule.text for group in coterie.fit_table(frame, clusters=2).groups}
    assert rules == {"visits < 3", "visits >= 3"}


@pytest.mark.parametrize("method", ["auto", "fcm"])
def test_a_fit_and_its_model_flag_the_same_outliers(method):
    X = np.random.default_rng(0).normal(size=(600, 2)) + 8 * (np.arange(600) % 2)[:, None]
    X[:3] = [[-15, 20], [25, -12], [-14, -16]]
    grouping = coterie.fit_table(X, method=method)
    fitted, placed = (
        (rows["flag"] == "unlike any row seen").arg_true().to_list()
        for rows in (grouping.rows, grouping.predict(X))
    )
    assert fitted == placed
    assert fitted[:3] == [0, 1, 2]
    assert grouping.summary["n_unfamiliar"] == len(fitted) < 12


def test_no_stability_is_stated_where_there_is_none():
    cloud = coterie.fit_table(np.random.default_rng(0).normal(size=(200, 2)))
    hints = pd.DataFrame({"a": ["C000"], "b": ["C003"], "relation": ["same"]})
    for grouping in (cloud, coterie.fit_table(customers(), hints=hints)):
        assert grouping.summary["stability"] is None
        assert "stability" not in grouping.summary["explanation"]
