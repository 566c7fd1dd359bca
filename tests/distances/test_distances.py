import numpy as np
import pytest
from scipy.spatial.distance import cdist
from support.metrics_by_scipy import METRICS, problem

from coterie.core import fastmath
from coterie.core.jit import kernel
from coterie.distances import as_points


@pytest.mark.parametrize("features", [2, 3, 4, 8, 40])
@pytest.mark.parametrize(("metric", "p"), METRICS)
def test_distances_are_scipys(metric, p, features):
    X, expected = problem(np.random.default_rng(0).normal(size=(70, features)), metric, p)
    points = as_points(X, metric, p)
    np.testing.assert_allclose(points.distances(points), expected, rtol=1e-9, atol=1e-14)
    backwards = points.take(np.arange(70)[::-1])
    np.testing.assert_allclose(points.paired(backwards), expected[:, ::-1].diagonal(), rtol=1e-9)


def test_close_pairs_far_from_the_rest_keep_their_digits():
    X = np.random.default_rng(0).normal(size=(60, 40))
    X[:30] += 1.7e9
    points = as_points(X)
    np.testing.assert_allclose(points.distances(points), cdist(X, X), rtol=1e-10)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
@pytest.mark.parametrize("p", [2, 3, 500])
def test_no_scale_overflows(scale, p):
    X = np.array([[0.0, 0.0], [3.0, 4.0]])
    points = as_points(X * scale, "minkowski", p)
    assert points.distances(points)[0, 1] / scale == pytest.approx(4 * (1 + 0.75**p) ** (1 / p))


def test_a_row_of_zeros_is_at_cosine_distance_one():
    points = as_points(np.array([[0.0, 0.0], [3.0, 4.0]]), "cosine")
    np.testing.assert_allclose(points.distances(points), [[0, 1], [1, 0]])


def test_mahalanobis_ignores_constant_and_repeated_columns():
    X = np.random.default_rng(0).normal(size=(50, 2))
    points = as_points(np.c_[X, X[:, 0], np.full(50, 0.1)], "mahalanobis")
    np.testing.assert_allclose(points.distances(points), problem(X, "mahalanobis", 2)[1], atol=1e-9)


@pytest.mark.parametrize(
    ("X", "metric", "p", "message"),
    [
        (np.eye(3), "hamming", 2, "Unknown metric"),
        (np.eye(3), "minkowski", np.nan, "above 0"),
        (np.eye(3), "precomputed", 2, "similarities"),
        (np.eye(3) - 1, "precomputed", 2, "row 0, column 1"),
        (np.ones((3, 2)), "precomputed", 2, "square"),
    ],
)
def test_bad_metrics_are_refused(X, metric, p, message):
    with pytest.raises(ValueError, match=message):
        as_points(X, metric, p)


@kernel
def _exp_and_log(x, out):
    for i in range(len(x)):
        out[0, i], out[1, i] = fastmath.exp(x[i]), fastmath.log(abs(x[i]))


def test_exp_and_log_are_numpys():
    x = np.r_[np.linspace(-690, 690, 5000), np.linspace(-1, 1, 5000)]
    out = np.empty((2, len(x)))
    _exp_and_log(x, out)
    np.testing.assert_allclose(out, [np.exp(x), np.log(abs(x))], rtol=2e-15, atol=1e-300)
