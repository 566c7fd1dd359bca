"""Estimators on Dask arrays that are larger than the sample, on Dask's local threads."""

import subprocess
import sys

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.hints import Contradiction

CENTERS = [[0, 0], [20, 0], [0, 20]]
X, TRUTH = make_blobs([4010, 4000, 3990], centers=CENTERS, random_state=0)
ROWS = da.from_array(X, (5000, 1))

pytestmark = pytest.mark.usefixtures("small_sample")


@pytest.mark.parametrize(
    "name", ["DensityPeaks", "BayesianDensityPeaks", "AffinityPropagation", "MSCAPC"]
)
def test_every_row_is_labelled_by_the_sizes_in_the_whole_table(name):
    model = getattr(coterie, name)().fit(ROWS)
    assert isinstance(model.labels_, da.Array)
    assert len(model.sample_indices_) < 700
    assert (model.labels_.compute() == TRUTH).all()
    assert (model.predict(ROWS).compute() == TRUTH).all()
    assert model.predict(model.cluster_centers_).tolist() == [0, 1, 2]
    for attribute in vars(model).keys() & {"center_indices_", "cluster_centers_indices_"}:
        assert (X[getattr(model, attribute)] == model.cluster_centers_).all()


def test_chunks_do_not_change_the_result():
    one, other = (coterie.DensityPeaks(5).fit(da.from_array(X, rows)) for rows in (700, 9000))
    assert (one.sample_indices_ == other.sample_indices_).all()
    assert (one.confidence_.compute() == other.confidence_.compute()).all()
    assert (one.labels_.compute() == other.labels_.compute()).all()


def test_the_fuzzy_loop_sees_every_row():
    centers = X[[0, 1, 2]]
    model = coterie.FuzzyCMeans(init=centers, m=2, tol=0, max_iter=3).fit(ROWS)
    for _ in range(3):
        closeness = 1 / ((X[:, None] - centers) ** 2).sum(axis=2).clip(1e-200)
        pulls = (closeness / closeness.sum(axis=1, keepdims=True)) ** 2
        centers = pulls.T @ X / pulls.sum(axis=0)[:, None]
    assert np.sort(model.cluster_centers_, axis=0) == pytest.approx(np.sort(centers, axis=0))
    shares = model.membership_.compute()
    assert (shares.argmax(axis=1) == model.labels_.compute()).all()
    assert (model.predict_membership(ROWS).compute() == shares).all()


@pytest.mark.parametrize("spread", [0, 0.5])
def test_a_small_far_off_cluster_is_fetched_whole(spread):
    far = np.random.default_rng(0).normal(300, spread, (45, 2))
    model = coterie.AffinityPropagation().fit(da.from_array(np.vstack([X, far]), 5000))
    assert np.isin(np.arange(45) + len(X), model.sample_indices_).all()
    assert adjusted_rand_score(np.append(TRUTH, [3] * 45), model.labels_.compute()) == 1


def test_hints_hold_on_any_rows():
    a, b = np.flatnonzero(TRUTH == 0)[-1], np.flatnonzero(TRUTH == 1)[-1]
    model = coterie.AFCC(3).fit(ROWS, must_link=[(a, b)])
    labels = model.labels_.compute()
    assert (labels[a] == labels[b], model.broken_hints_) == (True, [])
    known = np.full(len(X), -1)
    known[[a, b]] = 7
    by_labels = coterie.AFCC(3).fit(ROWS, known_labels=da.from_array(known, 999))
    assert (by_labels.labels_.compute() == labels).all()
    with pytest.raises(Contradiction, match=f"rows {a} and {b} must be apart"):
        coterie.AFCC().fit(ROWS, must_link=[(a, b)], cannot_link=[(a, b)])


def test_weights_decide_the_numbers():
    model = coterie.AffinityPropagation(3).fit(ROWS, sample_weight=da.from_array(TRUTH + 1, 777))
    assert (model.labels_.compute() == 2 - TRUTH).all()


def test_a_dask_frame_keeps_its_column_names():
    frame = dd.from_pandas(pd.DataFrame(X, columns=["x", "y"]), npartitions=3)
    model = coterie.FuzzyCMeans(3).fit(frame)
    assert (model.predict(frame).compute() == TRUTH).all()
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[["y", "x"]])


def test_bad_input_is_named():
    holed = X.copy()
    holed[7001, 1] = np.nan
    with pytest.raises(ValueError, match="NaN at row 7001, column 1"):
        coterie.FuzzyCMeans().fit(da.from_array(holed, 5000))
    with pytest.raises(ValueError, match="precomputed"):
        coterie.DensityPeaks(metric="precomputed").fit(ROWS)
    with pytest.raises(ValueError, match="rows and columns"):
        coterie.DensityPeaks().fit(ROWS[:, 0])
    with pytest.raises(ValueError, match="names row 12000"):
        coterie.AFCC().fit(ROWS, must_link=[(0, 12_000)])


def test_dask_is_not_imported_without_need():
    code = "import sys, coterie; coterie.AFCC, coterie.metrics; sys.exit('dask' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
