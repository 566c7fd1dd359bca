"""What must hold for every estimator."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import coterie

NAMES = [
    "AffinityPropagation",
    "AutoCluster",
    "BayesianDensityPeaks",
    "DensityPeaks",
    "FuzzyCMeans",
    "CompetitiveAgglomeration",
    "AFCC",
    "SCAPC",
    "MSCAPC",
]
ESTIMATORS = [getattr(coterie, name)() for name in NAMES]
X, Y = make_blobs([60, 45, 30], centers=[[0, 0], [12, 0], [0, 12]], random_state=0)


@pytest.fixture(params=NAMES)
def model(request):
    return getattr(coterie, request.param)()


@parametrize_with_checks(ESTIMATORS)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_clusters_are_numbered_by_size_and_predict_agrees(model):
    model.fit(X)
    np.testing.assert_array_equal(model.labels_, Y)
    np.testing.assert_array_equal(model.predict(X), Y)
    np.testing.assert_array_equal(model.predict(model.cluster_centers_), [0, 1, 2])
    assert model.n_clusters_ == 3
    assert ((model.confidence_ > 0.5) & (model.confidence_ <= 1)).all()
    assert (model.runner_up_ != model.labels_).all()


@pytest.mark.parametrize("k", [1, 2, 5])
def test_n_clusters_gives_exactly_that_many(model, k):
    assert sorted(set(model.set_params(n_clusters=k).fit_predict(X))) == list(range(k))


@pytest.mark.parametrize("decimals", [0, 9])
def test_row_order_and_threads_change_nothing(model, decimals):
    rows = make_blobs(400, centers=5, cluster_std=1.5, random_state=3)[0].round(decimals)
    order = np.random.default_rng(0).permutation(len(rows))
    first, second = clone(model).fit(rows), model.set_params(n_jobs=1).fit(rows[order])
    np.testing.assert_array_equal(first.labels_[order], second.labels_)
    np.testing.assert_array_equal(first.confidence_[order], second.confidence_)


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_cell_that_is_not_finite_is_named(model, value, word):
    rows = X.copy()
    rows[17, 1] = value
    with pytest.raises(ValueError, match=f"{word} at row 17, column 1"):
        model.fit(rows)


AWKWARD = {
    "every row ten times": (np.repeat(X, 10, axis=0), np.repeat(Y, 10)),
    "three distinct rows": (
        np.repeat([[0, 0], [5, 1], [2, 9]], 100, axis=0),
        np.arange(300) // 100,
    ),
    "one distinct row": (np.ones((20, 3)), np.zeros(20)),
    "one column": (X[:, :1] + 24 * (Y[:, None] == 2), Y),
    "two rows": ([[0, 1], [4, 2]], [0, 1]),
    "two pairs": ([[0], [1], [10], [11]], [0, 0, 1, 1]),
    "a constant and a repeated column": (np.c_[X, X[:, 0], np.ones(len(X))], Y),
    "far from the origin": (X + 1.7e9, Y),
    "tiny": (X * 1e-100, Y),
    "huge": (X * 1e100, Y),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_rows_give_the_obvious_groups(model, case):
    rows, groups = AWKWARD[case]
    assert adjusted_rand_score(groups, model.fit_predict(rows)) == 1


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_pipelines_and_searches(model, frame):
    table = frame({"a": X[:, 0], "b": X[:, 1]})
    assert list(clone(model).fit(table).feature_names_in_) == ["a", "b"]
    pipeline = make_pipeline(StandardScaler(), model)
    grid = {f"{pipeline.steps[1][0]}__n_clusters": [2, 3]}
    search = GridSearchCV(pipeline, grid, scoring="adjusted_rand_score", cv=2, error_score="raise")
    assert search.fit(table, Y).best_score_ == 1


@pytest.mark.parametrize("name", ["AutoCluster", "DensityPeaks"])
@pytest.mark.parametrize("shape", [(300, 1), (500, 2), (5000, 2), (1000, 5), (400, 30)])
@pytest.mark.parametrize("law", ["random", "standard_normal"])
def test_noise_is_one_cluster(name, shape, law):
    rows = getattr(np.random.default_rng(0), law)(shape)
    assert getattr(coterie, name)().fit(rows).n_clusters_ == 1
