import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from support.metrics_by_scipy import METRICS, problem

from coterie import DensityPeaks


def textbook(X, distances, cutoff, kernel, k):
    """(rho, delta, labels) from the full matrix."""
    n = len(X)
    terms = np.exp(-((distances / cutoff) ** 2)) * (distances < 6 * cutoff)
    terms = terms if kernel == "gaussian" else 1.0 * (distances < cutoff)
    rho = (terms * ~np.eye(n, dtype=bool)).sum(axis=1)
    order = sorted(range(n), key=lambda i: (-rho[i], *X[i]))
    delta, parent = np.full(n, distances[order[0]].max()), {}
    for rank, i in enumerate(order[1:], 1):
        parent[i] = min(order[:rank], key=lambda j: distances[i, j])
        delta[i] = distances[i, parent[i]]
    centers = [order[0], *sorted(order[1:], key=lambda i: -rho[i] * delta[i])[: k - 1]]
    labels = np.full(n, -1)
    for i in order:
        labels[i] = centers.index(i) if i in centers else labels[parent[i]]
    return rho, delta, labels


@pytest.mark.parametrize("features", [3, 25])
@pytest.mark.parametrize("kernel", ["gaussian", "cutoff"])
@pytest.mark.parametrize(("metric", "p"), METRICS)
def test_rho_and_delta_are_the_textbooks(metric, p, kernel, features):
    X = make_blobs(200, features, centers=4, random_state=1)[0]
    given, distances = problem(X, metric, p)
    cutoff = np.quantile(distances[distances > 0], 0.05) * 1.0001
    model = DensityPeaks(4, density=kernel, cutoff=cutoff, metric=metric, p=p).fit(given)
    tie_breaker = distances.sum(axis=1)[:, None] if metric == "precomputed" else X
    rho, delta, labels = textbook(tie_breaker, distances, cutoff, kernel, 4)
    np.testing.assert_allclose(model.density_, rho, rtol=1e-8)
    np.testing.assert_allclose(model.delta_, delta, rtol=1e-8)
    assert adjusted_rand_score(labels, model.labels_) == 1


def test_copies_count_towards_density():
    X = np.random.default_rng(0).integers(0, 9, (200, 2)).astype(float)
    model = DensityPeaks(3, density="cutoff", cutoff=1.5).fit(X)
    rho, delta, _ = textbook(X, cdist(X, X), 1.5, "cutoff", 3)
    np.testing.assert_array_equal(model.density_, rho)
    np.testing.assert_allclose(model.delta_, delta)


@pytest.mark.parametrize(("n", "tolerance"), [(300, 1e-12), (2500, 0.03)])
def test_the_default_cutoff_is_the_two_percent_quantile(n, tolerance):
    X = make_blobs(n, random_state=0)[0]
    cutoff = DensityPeaks(density="gaussian").fit(X).cutoff_
    assert cutoff == pytest.approx(np.quantile(pdist(X), 0.02), rel=tolerance)


def test_centres_by_choice_or_by_thresholds():
    X, y = make_blobs(300, centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    found = DensityPeaks(density="gaussian").fit(X)
    assert adjusted_rand_score(y, found.labels_) == 1
    by_thresholds = DensityPeaks(density="gaussian", min_density=2, min_delta=5).fit(X)
    np.testing.assert_array_equal(by_thresholds.labels_, found.labels_)
    without_top = [i for i in found.center_indices_ if i != found.density_.argmax()]
    chosen = DensityPeaks(density="gaussian", centers=without_top).fit(X)
    assert sorted(chosen.center_indices_) == sorted(without_top)
    assert sorted(np.bincount(chosen.labels_)) == [100, 200]


def test_the_halo_is_the_textbooks():
    X = make_blobs(300, centers=[[0, 0], [4, 0]], random_state=0)[0]
    plain, halo = (DensityPeaks(2, density="gaussian", halo=h).fit(X) for h in (False, True))
    rho, labels = plain.density_, plain.labels_
    linked = (cdist(X, X) < plain.cutoff_) & (labels[:, None] != labels)
    border = [((rho[:, None] + rho) / 2 * linked)[labels == k].max() for k in (0, 1)]
    noise = rho < np.take(border, labels)
    assert noise.any()
    np.testing.assert_array_equal(halo.labels_ == -1, noise)
    np.testing.assert_array_equal(halo.predict(X), halo.labels_)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"cutoff": 1.0}, "needs density"),
        ({"density": "gaussian", "cutoff": np.nan}, "cutoff must be"),
        ({"density": "box"}, "density must be"),
        ({"centers": [0, 50]}, "from 0 to 49"),
        ({"centers": [1, 1]}, "twice"),
        ({"centers": [1], "n_clusters": 1}, "one of"),
        ({"min_delta": 1e9}, "No row reaches"),
        ({"n_clusters": 51}, "distinct rows"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        DensityPeaks(**parameters).fit(make_blobs(50, random_state=0)[0])
