import numpy as np
import pytest
from scipy.stats import norm
from sklearn.datasets import make_blobs, make_moons
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics import silhouette_score
from sklearn.neighbors import NearestNeighbors

from coterie import BayesianDensityPeaks, DensityPeaks
from coterie.cluster.peaks.optimizer import expected_improvement, maximize

MOONS = make_moons(300, noise=0.09, random_state=1)[0]


def test_expected_improvement_is_that_of_scikit_learns_gaussian_process():
    tried, places = np.array([0, 0.2, 0.5, 0.55, 0.8, 1]), np.linspace(0, 1, 41)
    values = np.sin(4 * tried)
    values = (values - values.mean()) / values.std()
    kernels = (Matern(length, nu=2.5) for length in (0.03, 0.1, 0.3))
    fits = (
        GaussianProcessRegressor(k, alpha=1e-3, optimizer=None).fit(tried[:, None], values)
        for k in kernels
    )
    likeliest = max(fits, key=lambda fit: fit.log_marginal_likelihood_value_)
    mean, deviation = likeliest.predict(places[:, None], return_std=True)
    z = (mean - values.max()) / deviation
    expected = deviation * (z * norm.cdf(z) + norm.pdf(z))
    np.testing.assert_allclose(expected_improvement(tried, values, places), expected, atol=1e-10)


def test_the_optimiser_finds_a_smooth_peak_without_repeating_itself():
    values = maximize(lambda setting: -((setting - 137) ** 2), 200, [0, 100, 199], 15)
    assert len(values) == 15
    assert abs(max(values, key=values.get) - 137) <= 1


def test_the_result_is_classic_density_peaks_at_the_cutoff_that_leaks_least():
    model = BayesianDensityPeaks(2).fit(MOONS)
    history = model.history_
    assert model.cutoff_ == history["cutoff"][history["score"].argmax()]
    classic = DensityPeaks(2, density="gaussian", cutoff=model.cutoff_).fit_predict(MOONS)
    np.testing.assert_array_equal(model.labels_, classic)
    leaving = (
        classic[NearestNeighbors(n_neighbors=5).fit(MOONS).kneighbors()[1]] != classic[:, None]
    )
    assert history["score"].max() == pytest.approx(
        -np.mean([leaving[classic == k].mean() for k in (0, 1)])
    )


@pytest.mark.parametrize("seed", range(4))
def test_tuning_for_silhouette_never_loses_to_the_usual_cutoff(seed):
    X = make_blobs(250, centers=5, cluster_std=2, random_state=seed)[0]
    tuned = BayesianDensityPeaks(5, objective="silhouette").fit(X)
    usual = DensityPeaks(5, density="gaussian").fit(X)
    assert tuned.history_["cutoff"][0] == pytest.approx(usual.cutoff_)
    assert silhouette_score(X, tuned.labels_) >= silhouette_score(X, usual.labels_)


def test_a_users_own_objective():
    def balance(X, labels):
        return np.bincount(labels).min() / len(X)

    model = BayesianDensityPeaks(2, objective=balance, n_calls=8).fit(MOONS)
    assert len(model.history_["score"]) == 8
    assert balance(MOONS, model.labels_) == model.history_["score"].max()
