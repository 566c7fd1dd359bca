"""Each step of the loop, against a general optimiser or a dense textbook version."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris, make_blobs

from coterie import MSCAPC, FuzzyCMeans
from coterie.cluster.fuzzy.penalty import HintedRows, Penalty
from coterie.cluster.prototypes.moments import Prototypes
from coterie.cluster.prototypes.rules import COMPETING, FUZZY, Rule
from coterie.cluster.prototypes.sweep import Tiles
from coterie.hints import Hints

RNG = np.random.default_rng(0)
ROWS, CENTERS = RNG.normal(size=(6, 3)), RNG.normal(size=(4, 3))
D = cdist(ROWS, CENTERS, "sqeuclidean")


def best_on_simplex(objective):
    sums_to_one = {"type": "eq", "fun": lambda u: u.sum() - 1}
    options = {"ftol": 1e-14, "maxiter": 500}
    bounds = [(0, 1)] * 4
    return minimize(
        objective, np.full(4, 0.25), bounds=bounds, constraints=sums_to_one, options=options
    ).x


@pytest.mark.parametrize("m", [2, 1.5, 1.7, 3])
def test_fcm_memberships_minimise_their_objective(m):
    ours = Tiles(ROWS).memberships(Prototypes.round(CENTERS), Rule(FUZZY, float(m)))
    expected = [best_on_simplex(lambda u, d=d: np.abs(u) ** m @ d) for d in D]
    np.testing.assert_allclose(ours, expected, atol=1e-5)


@pytest.mark.parametrize("beta", [0.01, 0.3])
def test_competing_memberships_minimise_their_objective(beta):
    costs = -2 * beta * np.array([3.0, 20.0, 9.0, 1.0])
    ours = Tiles(ROWS).memberships(Prototypes.round(CENTERS)._replace(costs=costs), Rule(COMPETING))
    expected = [best_on_simplex(lambda u, d=d: u**2 @ d + u @ costs) for d in D]
    np.testing.assert_allclose(ours, expected, atol=1e-5)
    assert (ours == 0).any() == (beta > 0.1)


@pytest.mark.parametrize(
    ("penalty", "m"), [(Penalty.MEMBERSHIP, 2.0), (Penalty.DISTANCE, 2.0), (Penalty.ADDED, 1.5)]
)
def test_hinted_rows_minimise_the_whole_objective_in_turn(penalty, m):
    must, cannot, alpha = [(0, 1), (1, 2), (4, 5)], [(0, 3), (2, 4)], 1.5
    costs = np.zeros(4) if penalty == Penalty.ADDED else np.array([-0.5, -1.0, -0.2, 0.0])

    def pen(U):
        Q = {
            Penalty.MEMBERSHIP: U,
            Penalty.DISTANCE: U * np.sqrt(D),
            Penalty.ADDED: np.abs(U) ** m,
        }[penalty]
        split = sum(Q[i].sum() * Q[j].sum() - Q[i] @ Q[j] for i, j in must)
        return split + sum(Q[i] @ Q[j] for i, j in cannot)

    hinted = HintedRows(ROWS, Hints.check(np.arange(6), must, cannot), penalty)
    hinted.measure(Prototypes.round(CENTERS), m)
    U = hinted.memberships.copy()
    for row in range(6):

        def objective(u, row=row):
            U[row] = u
            return (np.abs(U) ** m * D).sum() + alpha * pen(U) + u @ costs

        U[row] = best_on_simplex(objective)
    hinted.update(costs, alpha, m)
    np.testing.assert_allclose(hinted.memberships, U, atol=1e-4)
    assert hinted.value(m) == pytest.approx(pen(hinted.memberships))


def fcm_memberships(distances, m):
    return 1 / ((distances[:, :, None] / distances[:, None]) ** (1 / (m - 1))).sum(axis=2)


@pytest.mark.parametrize("m", [2, 1.7, 1.25])
def test_fcm_follows_the_textbook_from_the_same_start(m):
    X = make_blobs(700, 5, centers=4, cluster_std=3, random_state=0)[0] * 40 + 1000
    centers = start = X[:4] + 1
    for _ in range(7):
        weights = fcm_memberships(cdist(X, centers, "sqeuclidean"), m) ** m
        centers = weights.T @ X / weights.sum(axis=0)[:, None]
    model = FuzzyCMeans(init=start, m=m, max_iter=7, tol=0).fit(X)
    order = cdist(model.cluster_centers_, centers).argmin(axis=1)
    np.testing.assert_allclose(model.cluster_centers_, centers[order], rtol=1e-11)
    distances = cdist(X, centers, "sqeuclidean")
    np.testing.assert_allclose(
        model.membership_, fcm_memberships(distances, m)[:, order], atol=1e-10
    )
    assert model.n_iter_ == 7
    assert model.history_["objective"][-1] == pytest.approx((weights * distances).sum())


def test_mahalanobis_memberships_use_each_clusters_shape_at_unit_volume():
    X = load_iris().data
    model = MSCAPC(3).fit(X)
    distances = [
        cdist(X, [center], "mahalanobis", VI=np.linalg.inv(shape))[:, 0] ** 2
        * np.linalg.det(shape) ** 0.25
        for center, shape in zip(model.cluster_centers_, model.covariances_, strict=True)
    ]
    np.testing.assert_allclose(
        model.membership_, fcm_memberships(np.transpose(distances), model.m_), atol=1e-9
    )
