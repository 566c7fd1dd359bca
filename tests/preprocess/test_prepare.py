import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from support.tables import customers, same_partition, save

import coterie
from coterie.core.wording import InputError
from coterie.io.read import read_table
from coterie.preprocess.overrides import Overrides
from coterie.preprocess.prepare import prepare

N = 150
RNG = np.random.default_rng(0)
ROLES = [
    ("n", RNG.permutation(N), "id"),
    ("sample", np.arange(N) % 60 + 1, "id"),
    ("OrderID", RNG.integers(0, 10**6, N), "id"),
    ("account", [f"{i * 37:05}" for i in range(N)], "id"),
    ("email", [f"p{i}@example.org" for i in range(N)], "id"),
    ("store_id", RNG.integers(1, 6, N), "category"),
    ("member", RNG.integers(0, 2, N), "category"),
    ("active", RNG.choice(["true", "FALSE"], N), "category"),
    ("country", RNG.choice(["NA", "DE"], N), "category"),
    ("site", ["HQ", "hq ", "HQ."] * 50, "constant"),
    ("rate", [2.5] * N, "constant"),
    ("said", [f"it was {i % 40} times better than I hoped" for i in range(N)], "text"),
    ("year", RNG.integers(2007, 2010, N), "date"),
    ("start", RNG.integers(45_000, 45_700, N), "date"),
    ("created_at", RNG.integers(1.6e9, 1.7e9, N), "date"),
    *(
        ("when", [style.format(1 + i % 28) for i in range(N)], "date")
        for style in (
            "{}/01/2024",
            "{}.01.2024",
            "{} Jan 2024",
            "Jan {}, 2024",
            "2024-01-{:02}T09:30Z",
        )
    ),
    ("sparse", [i / 7 if i % 5 == 0 else None for i in range(N)], "ignored"),
    ("age", RNG.integers(18, 70, N), "measurement"),
    ("income", RNG.integers(20_000, 90_000, N), "measurement"),
    ("AMOUNT_PAID", RNG.integers(0, 900, N), "measurement"),
    ("lines_of_code", RNG.integers(0, 900, N), "measurement"),
    ("userid", RNG.integers(0, 10**6, N), "id"),
    ("客户ID", RNG.integers(0, 10**6, N), "id"),
    ("rating", RNG.integers(1, 6, N), "measurement"),
    ("number_of_visits", RNG.poisson(4, N), "measurement"),
]


def prepared(frame, **overrides):
    return prepare(read_table(frame), Overrides(**overrides))


@pytest.mark.parametrize(("name", "cells", "role"), ROLES, ids=[name for name, *_ in ROLES])
def test_roles(tmp_path, name, cells, role):
    frame = customers().with_columns(pl.Series(name, cells))
    for source in (frame, save(tmp_path / "t.csv", frame)):
        result = prepared(source)
        assert result.columns[-1].role == role
        assert (name in result.preparation.columns) == (role == "measurement")
        assert result.id_column in ("customer_id", name)


def test_options_override_roles():
    frame = customers().with_columns(n=pl.int_range(N), size=pl.int_range(N) % 4)
    result = prepared(frame, id="N", ignore="Spend", category=["size"], use_categories=True)
    assert (result.id_column, result.preparation.columns) == ("n", ["weight", "region", "size"])
    assert "n" in prepared(frame, measurement="n").preparation.columns
    with pytest.raises(InputError, match="both ignored and measurement"):
        prepared(frame, ignore="n", measurement="n")
    with pytest.raises(InputError, match=r"'region' .* holds no numbers"):
        prepared(frame, measurement="region")


@given(st.integers(0, 10**6), st.booleans())
def test_the_order_of_rows_and_columns_changes_nothing(seed, use_categories):
    rng = np.random.default_rng(seed)
    frame = customers(60, seed).with_columns(
        skewed=pl.Series(rng.lognormal(0, 1.5, 60)).scatter(rng.choice(60, 8), None),
        steps=pl.Series(rng.integers(0, 4, 60)).scatter(rng.choice(60, 8), None),
    )
    order = rng.permutation(60)
    first = prepared(frame, use_categories=use_categories)
    second = prepared(frame[order, ::-1], use_categories=use_categories)
    np.testing.assert_array_equal(first.features.matrix[order], second.features.matrix)
    np.testing.assert_array_equal(
        first.preparation.apply(first.table).matrix, first.features.matrix
    )


def test_units_do_not_matter():
    frame = customers().with_columns(skewed=pl.Series(RNG.lognormal(0, 1.5, N)))
    rescaled = frame.with_columns(pl.col("skewed") * 1e6, pl.col("weight") / 1000)
    np.testing.assert_allclose(
        prepared(frame).features.matrix, prepared(rescaled).features.matrix, atol=1e-9
    )


def test_skewed_amounts_are_compressed_before_scaling():
    rng, truth = np.random.default_rng(1), np.arange(600) % 3
    spending = np.exp(2.5 * truth[:, None] + rng.normal(0, 0.5, (600, 3)))
    standardised = (spending - spending.mean(0)) / spending.std(0)
    ours, plain = (
        adjusted_rand_score(truth, KMeans(3, random_state=0).fit_predict(matrix))
        for matrix in (prepared(spending).features.matrix, standardised)
    )
    assert plain < 0.6
    assert ours > 0.97


def test_an_outlier_does_not_flatten_its_column():
    frame = customers()
    frame[0, "weight"] = 1e9
    weights = prepared(frame).features.matrix[:, 1]
    assert weights[1:].std() > 0.8
    assert weights[0] < 30


def test_a_gap_is_filled_from_the_rows_own_group():
    frame = customers().with_columns(pl.when(pl.int_range(N) >= 12).then("weight"))
    weights = prepared(frame).features.matrix[:, 1]
    np.testing.assert_allclose(
        weights[:12], np.tile(weights[12:].reshape(-1, 3).mean(0), 4), atol=0.35
    )


def test_categories_do_not_drown_measurements():
    noise = {f"c{i}": RNG.choice(["a", "b", "c"], N) for i in range(6)}
    frame = customers().with_columns(**{k: pl.Series(v) for k, v in noise.items()})
    assert same_partition(coterie.fit_table(frame).labels, np.arange(N) % 3)


@pytest.mark.parametrize("n_measurements", [0, 1])
def test_categories_alone_give_groups(n_measurements):
    scores, truth = [], np.arange(450) % 3
    for rng in map(np.random.default_rng, range(5)):
        answers = np.where(rng.random((8, 450)) < 0.85, truth, rng.integers(0, 3, (8, 450)))
        columns = {f"q{i}": np.array(list("abc"))[(a + i) % 3] for i, a in enumerate(answers)}
        columns |= {f"x{i}": rng.normal(size=450) for i in range(n_measurements)}
        scores.append(adjusted_rand_score(truth, coterie.fit_table(pl.DataFrame(columns)).labels))
    assert np.median(scores) > 0.95
    assert min(scores) > 0.5


def test_unrelated_categories_give_no_groups():
    answers = np.random.default_rng(0).choice(list("abc"), (400, 6))
    assert coterie.fit_table(pl.DataFrame(answers)).n_clusters == 1


def test_the_preparer_is_a_transformer():
    frame = customers().to_pandas()
    pipeline = make_pipeline(coterie.TablePreparer(ignore=["joined"]), KMeans(3, random_state=0))
    labels = clone(pipeline).fit(frame).predict(customers(seed=1).to_pandas())
    assert same_partition(labels, np.arange(N) % 3)
    preparer = coterie.TablePreparer().set_output(transform="pandas")
    assert list(preparer.fit_transform(frame).columns) == ["spend", "weight"]
    assert preparer.roles_["region"] == "category"


def test_a_count_does_not_slice_the_groups():
    rng, truth = np.random.default_rng(0), np.arange(600) % 3
    x, y = rng.normal([8 * truth, 8 * (truth == 1)])
    frame = pl.DataFrame({"x": x, "y": y, "children": rng.binomial(4, 0.4, 600)})
    grouping = coterie.fit_table(pl.concat([frame, frame.head(30)]), method="peaks")
    assert same_partition(grouping.labels, np.arange(630) % 3)
    np.testing.assert_array_equal(grouping.fit.matrix[:30], grouping.fit.matrix[600:])


def test_categories_that_go_together_but_only_slice_the_groups_stay_out():
    sex = np.array(["f", "m"])[np.arange(N) % 2]
    frame = customers().with_columns(sex=pl.Series(sex), title=pl.Series(np.char.add("M", sex)))
    grouping = coterie.fit_table(frame)
    assert same_partition(grouping.labels, np.arange(N) % 3)
    assert grouping.model.preparation.columns == ["spend", "weight"]
