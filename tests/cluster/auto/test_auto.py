import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine, make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from coterie import MSCAPC, AutoCluster, DensityPeaks, FuzzyCMeans
from coterie.cluster.prototypes.mixture import Mixture, moments_of
from coterie.cluster.prototypes.roots import inverse_roots, merged_log_volumes
from coterie.cluster.prototypes.rules import POSTERIOR, Rule
from coterie.cluster.prototypes.sweep import Tiles
from coterie.cluster.structure.screening import screen
from coterie.metrics.agreements import agreements


def crossing_gaussians():
    rng, y = np.random.default_rng(0), np.arange(2000) % 2
    return rng.normal(size=(2000, 2)) * np.array([[3, 0.3], [0.3, 3]])[y] + 2.5 * y[:, None] * [
        0,
        1,
    ], y


def moons_in_six_columns():
    X, y = make_moons(800, noise=0.05, random_state=0)
    return np.c_[X, np.random.default_rng(0).normal(size=(800, 4)) * 0.01], y


PROBLEMS = {
    "moons": (make_moons(500, noise=0.06, random_state=0), 1),
    "rings": (make_circles(800, noise=0.04, factor=0.5, random_state=0), 1),
    "moons in six columns": (moons_in_six_columns(), 1),
    "crossing Gaussians": (crossing_gaussians(), 0.7),
    "thirty rows": (make_blobs(30, centers=[[0, 0], [9, 0], [0, 9]], random_state=0), 1),
    "a hundred columns": (make_blobs(600, 100, centers=6, cluster_std=6, random_state=0), 1),
    "forty clusters": (make_blobs(2400, 12, centers=40, random_state=0), 1),
    "thirty-six small clusters": (
        make_blobs(1260, centers=4.6 * np.argwhere(np.ones((6, 6))), random_state=0),
        0.88,
    ),
    "iris": (load_iris(return_X_y=True), 0.85),
    "wine, unscaled": (load_wine(return_X_y=True), 0.85),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_one_call_suits_shapes_and_tables(name):
    (X, y), least = PROBLEMS[name]
    model = AutoCluster().fit(X)
    assert adjusted_rand_score(y, model.labels_) >= least
    np.testing.assert_array_equal(model.predict(X), model.labels_)
    np.testing.assert_array_equal(model.best_estimator_.predict(X), model.labels_)
    assert (model.runner_up_ >= 0).all()


def test_nearly_all_noise_is_one_cluster():
    rng, found = np.random.default_rng(0), []
    for features in (1, 2, 3, 4, 8, 30) * 5:
        for draw in (rng.random, rng.standard_normal):
            found.append(AutoCluster().fit(draw((rng.integers(200, 600), features))))
    assert np.mean([model.n_clusters_ == 1 for model in found]) >= 0.95
    assert found[0].candidates_[0].description == "no groups"


@pytest.mark.parametrize("method", [AutoCluster, DensityPeaks])
def test_rounded_noise_is_one_cluster(method):
    assert (
        method().fit(np.random.default_rng(0).normal(0, 10, (10_000, 2)).round()).n_clusters_ == 1
    )


def test_a_much_repeated_row_is_no_cluster_of_its_own():
    X, y = make_blobs(300, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    labels = AutoCluster().fit_predict(np.vstack([X, np.repeat(X[:4], 60, axis=0)]))
    assert adjusted_rand_score(y, labels[:300]) == 1


def test_candidates_list_the_winner_and_then_other_sizes():
    model = AutoCluster().fit(load_iris().data)
    sizes, evidence = zip(*((c.n_clusters, c.evidence) for c in model.candidates_), strict=True)
    assert sizes[0] == model.n_clusters_
    assert len(set(sizes)) == len(sizes) > 3
    assert list(evidence) == sorted(evidence, reverse=True)


def test_clear_groups_are_more_stable_than_slices_of_noise():
    clear = AutoCluster().fit(make_blobs(400, 6, centers=5, random_state=0)[0])
    sliced = AutoCluster(5).fit(np.random.default_rng(0).normal(size=(400, 6)))
    assert sliced.stability_ < 0.6 < 0.95 < clear.stability_


def test_errors_gather_among_the_least_confident_rows():
    X, y = make_blobs(3000, centers=[[0, 0], [4, 0], [0, 4]], random_state=0)
    model = AutoCluster().fit(X)
    majority = np.array([np.bincount(y[model.labels_ == k]).argmax() for k in range(3)])
    wrong = majority[model.labels_] != y
    assert wrong[np.argsort(model.confidence_)[:300]].sum() > 0.5 * wrong.sum() > 0


@pytest.mark.parametrize("seed", range(3))
def test_hints_join_and_split_whole_clusters_and_leave_the_rest(seed):
    X, y = make_blobs([150, 150, 300], centers=[[0, 0], [12, 0], [30, 0]], random_state=seed)
    y[(y == 2) & (X[:, 1] > 0)] = 3  # two halves of one blob
    first, second, lower, upper = (np.flatnonzero(y == k) for k in range(4))
    must, cannot = np.c_[first[:3], second[:3]], np.c_[lower[:20], upper[:20]]
    assert AutoCluster().fit(X).n_clusters_ == 3
    labels = AutoCluster().fit_predict(X, must_link=must, cannot_link=cannot)
    assert list(np.flatnonzero(labels == 0)) == list(np.flatnonzero(y < 2))
    assert (labels[lower[20:], None] != labels[upper[20:]]).mean() > 0.7


@pytest.mark.parametrize("method", [AutoCluster, DensityPeaks])
@pytest.mark.parametrize("features", [8, 40])
def test_a_small_far_cluster_survives_the_sample(method, features):
    X, y = make_blobs(60_000 if features == 8 else 25_000, features, centers=5, random_state=0)
    X[:20], y[:20] = X[y == 0][:20] + 80, 5
    model = method().fit(X)
    assert adjusted_rand_score(y, model.labels_) == 1
    assert (model.n_rows_searched_ if method is AutoCluster else len(model.sample_indices_)) < len(
        X
    ) / 2


def test_agreements_are_adjusted_rand_indices():
    labels = np.random.default_rng(0).integers(0, [[1], [2], [3], [9]], (4, 50))
    expected = [[adjusted_rand_score(a, b) for b in labels] for a in labels]
    np.testing.assert_allclose(agreements(labels), expected, atol=1e-12)


def test_the_mixture_is_scikit_learns_where_it_has_no_prior():
    X, y = load_iris(return_X_y=True)
    kind, tiles = Mixture(0, 0.0), Tiles(X)
    start = moments_of(X, np.ones(150), y)
    shapes = [np.cov(X[y == k].T, bias=True) for k in range(3)]
    np.testing.assert_allclose(kind.shapes(start), shapes)
    settings = {
        "weights_init": [1 / 3] * 3,
        "means_init": start.means,
        "precisions_init": np.linalg.inv(shapes),
    }
    theirs = GaussianMixture(3, reg_covar=0, max_iter=2, tol=1e9, **settings).fit(X)
    ours = tiles.memberships(kind.gaussians(kind.fit(tiles, start, 2)), Rule(POSTERIOR))
    np.testing.assert_allclose(ours, theirs.predict_proba(X), atol=1e-9)


def groups_beside_idle_columns(seed):
    rng, y = np.random.default_rng(seed), np.arange(1500) % 4
    groups = 7 * np.array([[0, 0], [1, 0], [0, 1], [3, 3]])[y] + rng.normal(size=(1500, 2))
    idle = rng.integers(18, 90, 1500), rng.poisson(5, 1500), rng.lognormal(0, 0.7, 1500)
    X = np.column_stack([groups, *idle])
    return X / X.std(axis=0), y


@pytest.mark.parametrize("seed", range(3))
def test_columns_that_hold_no_groups_neither_split_nor_blur_them(seed):
    X, y = groups_beside_idle_columns(seed)
    assert screen(X).uninformative.tolist() == [False, False, True, True, True]
    assert adjusted_rand_score(y, AutoCluster().fit_predict(X)) > 0.97


def test_gaussian_peaks_with_heavy_tails_get_borders_close_to_the_true_ones():
    rng, y = np.random.default_rng(3), np.arange(3600) % 9
    centres = 4.0 * np.argwhere(np.ones((3, 3)))
    X = centres[y] + rng.normal(size=(3600, 2)) / np.sqrt(rng.chisquare(5, (3600, 1)) / 4)
    nearest = np.linalg.norm(X[:, None] - centres, axis=2).argmin(axis=1)
    found = [adjusted_rand_score(nearest, m().fit_predict(X)) for m in (AutoCluster, DensityPeaks)]
    assert found[0] > max(0.93, found[1] + 0.03)


def test_a_column_is_informative_with_two_humps_or_a_bent_tie():
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 1000))
    humps, flags = rng.normal(size=1000) + 6 * rng.integers(2, size=1000), rng.random(1000) < 0.5
    X = np.column_stack([x, x**2 + rng.normal(size=1000) / 3, humps, flags, noise])
    assert screen(X).uninformative.tolist() == [False, False, False, True, True]
    assert not screen(rng.normal(size=(1000, 6))).uninformative.any()


@pytest.mark.parametrize("method", [AutoCluster, DensityPeaks])
def test_a_skewed_cloud_is_one_cluster(method):
    rng = np.random.default_rng(0)
    clouds = [np.c_[rng.gamma(2, size=400), -rng.lognormal(0, 0.6, 400)] for _ in range(40)]
    assert sum(method().fit(X).n_clusters_ > 1 for X in clouds) <= 1


@pytest.mark.parametrize("model", [AutoCluster(), FuzzyCMeans(4), MSCAPC(4)], ids=repr)
def test_the_runner_up_is_the_next_cluster_however_far_off(model):
    places = np.array([0, 300, 1000, 1200])
    X, y = make_blobs(800, centers=np.outer(places, np.ones(2)), random_state=0)
    model.fit(X)
    cluster_of = model.labels_[np.unique(y, return_index=True)[1]]
    np.testing.assert_array_equal(model.runner_up_, cluster_of[np.array([1, 0, 3, 2])[y]])


@pytest.mark.parametrize("features", [1, 3, 10])
def test_roots_are_lapacks(features):
    rng = np.random.default_rng(features)
    rows, labels = rng.normal(size=(90, features)), np.arange(90) % 2
    shapes = np.array([np.atleast_2d(np.cov(rows[labels == k].T, ddof=0)) for k in (0, 1)])
    factors, log_volumes = inverse_roots(shapes)
    np.testing.assert_allclose(factors, np.linalg.inv(np.linalg.cholesky(shapes)), atol=1e-12)
    np.testing.assert_allclose(log_volumes, np.linalg.slogdet(shapes)[1])
    moments = moments_of(rows, np.ones(90), labels)
    joint = merged_log_volumes(shapes, moments.means, moments.sizes, np.array([0]), np.array([1]))
    np.testing.assert_allclose(joint, np.linalg.slogdet(np.atleast_2d(np.cov(rows.T, ddof=0)))[1])


@pytest.mark.parametrize("features", [2, 3])
def test_a_minority_to_one_side_is_not_taken_for_skew(features):
    tables = np.random.default_rng(0).normal(size=(30, 120, features))
    tables[:, :24, 0] += 5
    assert sum(AutoCluster().fit(X).n_clusters_ == 1 for X in tables) <= 2


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_a_table_gives_the_same_groups_at_any_scale(scale):
    X, _ = groups_beside_idle_columns(0)
    assert (
        adjusted_rand_score(AutoCluster().fit_predict(X), AutoCluster().fit_predict(X * scale))
        > 0.99
    )


@pytest.mark.parametrize("value", [1e9, 1e100])
def test_one_extreme_row_of_a_table_stands_alone(value):
    y = np.arange(201) % 3
    X = np.random.default_rng(0).normal(size=(201, 5)) + 8 * y[:, None]
    labels = AutoCluster().fit_predict(np.vstack([X, np.full(5, value)]))
    assert adjusted_rand_score(np.append(y, 3), labels) == 1
