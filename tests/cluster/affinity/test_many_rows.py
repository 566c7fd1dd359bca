import tracemalloc
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from coterie import AffinityPropagation
from coterie.cluster.affinity import search
from coterie.cluster.affinity.replay import Schedule, bytes_needed
from coterie.distances import as_points

CENTERS = [[30, 0], [0, 30], [-30, -30], [900, 900]]


@pytest.fixture
def small_summaries(monkeypatch):
    monkeypatch.setattr(search, "MOST_EXACT_ROWS", 100)
    monkeypatch.setattr(search, "SUMMARY_POINTS", 60)
    monkeypatch.setattr(search, "MOST_SUMMARY_POINTS", 240)


def test_a_million_rows_run_through_the_summary_and_five_far_ones_survive():
    X, groups = make_blobs([500_000, 300_000, 199_995, 5], centers=CENTERS, random_state=0)
    model = AffinityPropagation().fit(X)
    assert np.array_equal(model.labels_, groups)
    assert np.array_equal(model.cluster_centers_, X[model.cluster_centers_indices_])
    np.testing.assert_allclose(model.cluster_centers_[:3], CENTERS[:3], atol=0.02)


@pytest.mark.usefixtures("small_summaries")
@pytest.mark.parametrize(
    ("options", "n_found"),
    [({}, 7), ({"n_clusters": 7}, 7), ({"preference": -40_000}, 4)],
)
def test_small_clusters_that_the_summary_blurs_get_exemplars_if_worth_it(options, n_found):
    sizes = [600, 500, 400, 300, 22, 21, 20]
    X, groups = make_blobs(sizes, 200, center_box=(-2.5, 2.5), random_state=0)
    labels = AffinityPropagation(**options).fit_predict(X)
    assert labels.max() + 1 == n_found
    assert np.array_equal(labels[groups < n_found], groups[groups < n_found])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_fifty_thousand_rows_run_exactly_in_under_a_gib():
    X = np.random.default_rng(0).normal(size=(50_000, 2))
    model = AffinityPropagation(preference=-0.1, max_iter=33, refine="none", summarize=False)
    tracemalloc.start()
    model.fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # The estimate holds for this short run, and for the longest it stays under the limit.
    points = as_points(X)
    assert peak < bytes_needed(points, Schedule.for_damping(0.9, max_iter=33))
    assert bytes_needed(points, Schedule.for_damping(0.9)) < 0.7 * 2**30


@pytest.mark.parametrize("metric", ["sqeuclidean", {"euclidean": 1, "manhattan": 1}])
def test_an_exact_run_that_cannot_fit_is_refused(metric, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=2**30))
    X = np.random.default_rng(0).normal(size=(200_000, 2))
    with pytest.raises(ValueError, match=r"[\d,]{7} distinct rows needs .* 1\.0 GiB is free"):
        AffinityPropagation(metric=metric, summarize=False).fit(X)


@pytest.mark.usefixtures("small_summaries")
@pytest.mark.parametrize(
    "metric",
    ["manhattan", "precomputed", {"euclidean": 1, "sqeuclidean": 1}, lambda a, b: max(abs(a - b))],
)
def test_the_summary_serves_every_kind_of_metric(metric):
    X, groups = make_blobs([150, 100, 70, 5], centers=CENTERS, random_state=0)
    data = cdist(X, X) if metric == "precomputed" else X
    assert np.array_equal(AffinityPropagation(metric=metric).fit_predict(data), groups)
    assert len(set(AffinityPropagation(20, metric=metric).fit_predict(data))) == 20


@pytest.mark.usefixtures("small_summaries")
def test_preferred_rows_survive_the_summary():
    X, groups = make_blobs(600, centers=CENTERS[:3], random_state=0)
    favourites = np.unique(groups, return_index=True)[1]
    preference = np.full(len(X), -1e5)
    preference[favourites] = -1
    model = AffinityPropagation(preference=preference).fit(X)
    assert set(model.cluster_centers_indices_) == set(favourites)


@pytest.mark.usefixtures("small_summaries")
def test_a_summary_too_coarse_for_the_preference_grows_up_to_a_limit():
    X = np.random.default_rng(0).normal(size=(1000, 2))
    assert AffinityPropagation(preference=0).fit(X[:200]).n_clusters_ == 200
    with pytest.raises(ValueError, match="summarize=False"):
        AffinityPropagation(preference=0).fit(X)
