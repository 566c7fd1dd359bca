"""Plain tables get the verdict that anyone would give."""

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_blobs, make_moons
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

from coterie import AutoCluster, fit_table
from coterie.cluster.structure.valleys import valley_evidence


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def through_a_table(X):
    return fit_table(pl.DataFrame(X, orient="row"))


def bent(rng):
    along = rng.random(300)
    return np.c_[along, along**2] + rng.normal(0, 0.01, (300, 2))


def in_more_columns(X, columns, rng):
    turn = np.linalg.qr(rng.normal(size=(columns, columns)))[0][: X.shape[1]]
    return X @ turn + rng.normal(0, 0.01, (len(X), columns))


def one_growth_curve(rng):
    age = rng.random((600, 1))
    return np.hstack([age, age**2, np.sqrt(age), np.sin(3 * age)]) + rng.normal(0, 0.02, (600, 4))


CLOUDS = {
    "a curve in more columns": lambda rng: in_more_columns(bent(rng), 7, rng),
    "a curve that fills its columns": one_growth_curve,
    "a plane in more columns": lambda rng: in_more_columns(rng.random((600, 2)), 8, rng),
    "independent heavy tails": lambda rng: rng.standard_cauchy((800, 3)),
    "heavy tails": lambda rng: rng.normal(size=(800, 2)) / np.sqrt(rng.chisquare(3, (800, 1))),
    "heavy tails in many columns": lambda rng: (
        rng.normal(size=(800, 7)) / np.sqrt(rng.chisquare(3, (800, 1)))
    ),
    "a curve": bent,
    "independent flags": lambda rng: rng.integers(2, size=(600, 6)),
    "counts, many of them zero": lambda rng: (
        rng.poisson(2, (800, 5)) * rng.integers(2, size=(800, 5))
    ),
    "independent categories": lambda rng: rng.choice(["ash", "elm", "oak"], (400, 2)),
    "one rating": lambda rng: rng.integers(1, 8, (400, 1)),
    "skewed amounts": lambda rng: rng.lognormal(size=(800, 5)),
}


@pytest.mark.parametrize("name", CLOUDS)
def test_one_cloud_has_no_groups_and_no_stability(name, rng):
    grouping = through_a_table(CLOUDS[name](rng))
    assert grouping.n_clusters == 1
    assert grouping.summary["stability"] is None


def test_a_few_rows_of_noise_are_seldom_groups(rng):
    tables = [rng.normal(size=(n, 5)) for n in (8, 12, 20, 30, 40) * 8]
    assert sum(AutoCluster().fit(X).n_clusters_ > 1 for X in tables) <= 4


@pytest.mark.parametrize(("rows", "columns", "k"), [(24, 1500, 6), (40, 500, 10), (150, 300, 30)])
def test_many_small_groups_are_found_among_few_rows_of_many_columns(rows, columns, k, rng):
    y = np.arange(rows) % k
    X = 0.7 * rng.normal(size=(k, columns))[y] + rng.normal(size=(rows, columns))
    assert adjusted_rand_score(y, AutoCluster().fit_predict(X)) == 1


@pytest.mark.parametrize("skewed", [False, True])
def test_few_rows_of_many_correlated_columns_are_one_cloud(skewed, rng):
    X = rng.normal(size=(60, 3)) @ rng.normal(size=(3, 400)) / 2 + rng.normal(size=(60, 400))
    assert AutoCluster().fit(np.exp(X / 2) if skewed else X).n_clusters_ == 1


@pytest.mark.parametrize("rows", [20, 30])
def test_two_groups_among_a_few_rows_are_found_whole(rows, rng):
    y = np.arange(rows) % 2
    tables = [in_more_columns(y[:, None] * 10.0, 6, rng) for _ in range(8)]
    found = [AutoCluster().fit_predict(X + rng.normal(size=X.shape)) for X in tables]
    assert sum(adjusted_rand_score(y, labels) == 1 for labels in found) >= 7


@pytest.mark.parametrize("columns", [10, 50, 80, 300])
@pytest.mark.parametrize("factors", [0, 12])
def test_one_column_with_a_gap_is_enough(columns, factors, rng):
    y, X = np.arange(600) % 2, rng.normal(size=(600, columns))
    X[:, :-1] += rng.normal(size=(600, factors)) @ rng.normal(size=(factors, columns - 1))
    X[:, -1] += 10 * y
    assert adjusted_rand_score(y, through_a_table(X).labels) == 1


def test_a_column_with_a_gap_is_not_taken_for_the_noise_beside_one_factor(rng):
    y, copies = np.arange(600) % 2, rng.normal(size=(600, 1)) + rng.normal(0, 0.1, (600, 6))
    X = np.c_[copies, 10 * y + rng.normal(size=600)]
    assert adjusted_rand_score(y, AutoCluster().fit_predict(X)) == 1


def test_components_keep_their_scale():
    X, y = make_blobs(400, 40, centers=5, random_state=0)
    assert adjusted_rand_score(y, through_a_table(PCA(15).fit_transform(X)).labels) == 1


def test_shapes_are_found_beside_noise_and_in_other_units(rng):
    X, y = make_moons(800, noise=0.05, random_state=0)
    for rows in (np.c_[X, rng.normal(size=(800, 5))], X * [1, 300], in_more_columns(X, 6, rng)):
        assert adjusted_rand_score(y, AutoCluster().fit_predict(rows)) > 0.98


@pytest.mark.parametrize(("columns", "size"), [(5, 10), (9, 25)])
def test_a_small_group_that_lies_apart_is_kept(columns, size, rng):
    y = np.append(np.arange(900) % 3, np.full(size, 3))
    X = 12 * np.eye(4, columns)[y] + rng.normal(size=(len(y), columns))
    assert adjusted_rand_score(y, AutoCluster().fit_predict(X)) == 1


def test_large_groups_are_not_merged_to_make_room_for_a_small_one(rng):
    y = np.append(np.arange(800) % 2, np.full(15, 2))
    X = np.array([0, 8, 40])[y, None] * np.eye(1, 5) + rng.normal(size=(len(y), 5))
    labels = AutoCluster(n_clusters=2).fit_predict(X)
    assert adjusted_rand_score(y[:800], labels[:800]) == 1


@pytest.mark.parametrize("seed", range(3))
def test_a_table_does_not_make_up_a_size_with_crumbs(seed):
    rng, y = np.random.default_rng(seed), np.arange(900) % 2
    X = 5 * y[:, None] + rng.standard_t(4, (900, 6))
    for k in (3, 4):
        assert np.bincount(AutoCluster(n_clusters=k).fit_predict(X)).min() >= 20


def test_a_group_for_each_row_is_not_called_firm():
    assert AutoCluster().fit([[0.0, 1.0], [5.0, 9.0]]).stability_ is None


def test_rows_that_differ_only_in_flags_make_no_small_groups(rng):
    y = np.arange(600) % 2
    measured = rng.normal(size=(600, 4)) + 8 * y[:, None]
    measured[:40:2] = measured[0]
    X = np.c_[measured, rng.integers(2, size=(600, 8))]
    assert adjusted_rand_score(y, AutoCluster().fit_predict(X)) == 1


@pytest.mark.parametrize(("k", "columns"), [(14, 8), (20, 30), (31, 12)])
def test_clean_groups_are_counted_exactly(k, columns):
    X, _ = make_blobs(50 * k, columns, centers=k, random_state=k)
    assert AutoCluster().fit(X).n_clusters_ == k


@pytest.mark.parametrize("seed", range(4))
def test_groups_that_are_flat_in_different_columns_stay_whole(seed):
    y = np.arange(150) % 3
    X = np.random.default_rng(seed).normal(80, 10, (150, 6)) * (np.arange(6) // 2 == y[:, None])
    assert adjusted_rand_score(y, through_a_table(X).labels) == 1


def test_hundreds_of_groups_are_found_beyond_the_first_sample():
    X, y = make_blobs(12_000, 8, centers=600, center_box=(-25, 25), random_state=0)
    assert adjusted_rand_score(y, AutoCluster().fit_predict(X)) > 0.98


def test_a_few_odd_rows_leave_a_cloud_whole(rng):
    X = rng.normal(size=(900, 5))
    X[:9] += 3.5
    assert len(set(AutoCluster().fit_predict(X)[9:])) == 1


@pytest.mark.parametrize("columns", [2, 6])
def test_scattered_rows_are_outliers_with_little_confidence(columns, rng):
    y = np.arange(900) % 3
    X = 10 * np.eye(3, columns)[y] + rng.normal(size=(900, columns))
    scatter = rng.uniform(25, 90, (12, columns)) * rng.choice([-1, 1], (12, columns))
    model = AutoCluster().fit(np.r_[X, scatter])
    assert model.n_clusters_ == 3
    assert adjusted_rand_score(y, model.labels_[:900]) == 1
    assert model.outliers_[900:].all()
    assert model.outliers_[:900].mean() < 0.01
    assert model.assign(scatter).confidence.max() <= 0.2


def test_stability_is_the_agreement_of_whole_searches_and_none_with_hints():
    X, _ = make_blobs(300, 5, centers=4, cluster_std=3.5, random_state=3)
    model, rng = AutoCluster(6).fit(X), np.random.default_rng(0)
    again = [
        adjusted_rand_score(
            model.labels_[rows], AutoCluster(6, random_state=seed).fit_predict(X[rows])
        )
        for seed, rows in enumerate(rng.permutation(300)[:285] for _ in range(6))
    ]
    assert model.stability_ == pytest.approx(np.mean(again), abs=0.15)
    assert model.stability_ < 0.95
    assert AutoCluster().fit(X, cannot_link=[(0, 1)]).stability_ is None


def test_a_gap_is_a_valley_and_a_long_tail_is_none(rng):
    assert valley_evidence(np.append(rng.normal(size=500), rng.normal(12, 1, 12))) > 7
    assert valley_evidence(rng.standard_cauchy(512)) < 7
