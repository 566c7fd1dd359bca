"""What a user gets without tuning anything."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from support.metrics_by_scipy import METRICS, problem
from support.textbook_affinity import neighboring_sets, net_similarity

from coterie import AffinityPropagation
from coterie.cluster.affinity import costs, search, selection
from coterie.cluster.affinity.rare_exemplars import rare_exemplars
from coterie.cluster.affinity.replay import propagate
from coterie.distances import as_points
from coterie.metrics import adjusted_rand_score

may_not_converge = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

# Groups are numbered by falling size, as clusters are.
X, GROUPS = make_blobs([50, 40, 30], centers=[[20, 0], [0, 20], [-20, -20]], random_state=0)
SQUARES = cdist(X, X, "sqeuclidean")


@pytest.mark.parametrize(("metric", "p"), METRICS)
def test_every_metric_finds_the_groups_and_gives_exactly_k(metric, p):
    data, distances = problem(X, metric, p)
    model = AffinityPropagation(metric=metric, p=p).fit(data)
    assert model.converged_
    assert np.array_equal(model.labels_, GROUPS)
    model.set_params(n_clusters=7).fit(data)
    assert model.n_clusters_ == len(set(model.labels_)) == 7
    ranked = distances[:, model.cluster_centers_indices_].argsort(axis=1)
    assert np.array_equal(model.labels_, ranked[:, 0])
    assert np.array_equal(model.runner_up_, ranked[:, 1])
    assert np.array_equal(model.predict(data), model.labels_)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (X, {"metric": {"euclidean": 1, "sqeuclidean": 1}}),
        (X, {"metric": lambda a, b: abs(a[0] - b[0]) + abs(a[1] - b[1])}),
        (SQUARES, {"metric": "precomputed"}),
        (-SQUARES, {"affinity": "precomputed"}),
        (np.exp(-SQUARES / 200), {"affinity": "precomputed"}),
        (7 - SQUARES * np.linspace(1, 2, len(X)), {"affinity": "precomputed"}),
        (X + 1.7e9, {}),
        (X * 1e200, {}),
        (X * 1e-200, {}),
    ],
)
def test_every_form_of_input_gives_the_same_groups(data, options):
    model = AffinityPropagation(**options).fit(data)
    assert np.array_equal(model.labels_, GROUPS)
    assert np.array_equal(model.predict(data[::3]), GROUPS[::3])
    assert np.all(model.confidence_ > 0.5)
    assert hasattr(model, "cluster_centers_") == (data.shape[1] == 2)
    assert model.set_params(n_clusters=5).fit(data).n_clusters_ == 5


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"preference": None},
        {"preference": -20},
        *({"preference": None, "damping": damping} for damping in (0.5, 0.9, 0.95)),
    ],
)
def test_four_points_are_two_pairs_for_every_seed(options):
    for seed in range(20):
        model = AffinityPropagation(random_state=seed, **options)
        assert model.fit_predict([[0], [1], [10], [11]]).tolist() == [0, 0, 1, 1]
        assert model.converged_


@may_not_converge
@pytest.mark.parametrize("preference", -np.geomspace(100, 20_000, 12))
def test_three_blobs_at_any_preference_that_favours_three(preference):
    assert np.array_equal(AffinityPropagation(preference=preference).fit_predict(X), GROUPS)


def test_the_chosen_preference_reproduces_the_clusters():
    chosen = AffinityPropagation().fit(X).preference_
    assert np.array_equal(AffinityPropagation(preference=chosen).fit_predict(X), GROUPS)


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ([[3, 4]], [0]),
        ([[3, 4]] * 5, [0] * 5),
        ([[0], [1]], [0, 1]),
        ([[0, 0]] * 20 + [[5, 5]] * 30 + [[10, 0]] * 40, [2] * 20 + [1] * 30 + [0] * 40),
        (np.repeat(X, 50, axis=0), np.repeat(GROUPS, 50)),
        (np.round(X), GROUPS),
        (X[:, :1], GROUPS),
    ],
    ids=["one row", "all equal", "two rows", "three distinct", "repeated", "rounded", "one column"],
)
def test_degenerate_tables_give_the_obvious_groups(rows, labels):
    assert np.array_equal(AffinityPropagation().fit_predict(rows), labels)


@pytest.mark.parametrize("metric", ["sqeuclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("draw", ["normal", "uniform"])
def test_a_shapeless_cloud_is_one_cluster(draw, metric):
    cloud = getattr(np.random.default_rng(1), draw)(size=(400, 2))
    assert AffinityPropagation(metric=metric).fit(cloud).n_clusters_ == 1


def test_a_lattice_is_not_many_small_clusters():
    assert AffinityPropagation(metric="manhattan").fit(np.arange(100)[:, None]).n_clusters_ == 1


def test_a_far_off_row_does_not_hide_the_groups():
    model = AffinityPropagation().fit(np.vstack([X, [1e6, 1e6]]))
    assert adjusted_rand_score(model.labels_[:-1], GROUPS) == 1
    assert model.n_clusters_ == 3
    assert np.flatnonzero(model.outliers_).tolist() == [len(X)]


@pytest.mark.parametrize("metric", ["sqeuclidean", "cosine", "manhattan", "precomputed"])
def test_a_small_distinct_cluster_in_many_columns_is_found(metric):
    rows, groups = make_blobs([700, 500, 15], 100, center_box=(-2.5, 2.5), random_state=0)
    data = cdist(rows, rows) if metric == "precomputed" else rows
    assert np.array_equal(AffinityPropagation(metric=metric).fit_predict(data), groups)


def overlooked(rows, exemplars):
    return rare_exemplars(as_points(rows, "sqeuclidean"), np.ones(len(rows)), exemplars)


def test_only_a_lump_that_lies_beyond_the_others_was_overlooked():
    centers = np.vstack([np.eye(12), np.full(12, -1.0)])
    rows = np.repeat(centers, 40, axis=0) + np.random.default_rng(0).normal(0, 0.01, (520, 12))
    assert (overlooked(rows, np.array([0])) // 40).tolist() == [12]


def test_patches_of_scattered_rows_seldom_pass_for_overlooked_clusters():
    groups, exemplars = np.repeat(X, 20, axis=0), 20 * np.unique(GROUPS, return_index=True)[1]
    scatters = np.random.default_rng(0).uniform(-60, 60, (100, 200, 2))
    assert sum(len(overlooked(np.vstack([groups, rows]), exemplars)) for rows in scatters) <= 20


def test_many_small_clusters_are_found():
    rows, groups = make_blobs(750, 6, centers=150, center_box=(-50, 50), random_state=0)
    assert adjusted_rand_score(groups, AffinityPropagation().fit_predict(rows)) == 1


@may_not_converge
@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=40),
    st.sampled_from(["sqeuclidean", "manhattan", "chebyshev", "cosine"]),
    st.randoms(use_true_random=False),
)
def test_tied_rows_in_any_order_get_the_same_numbered_groups(rows, metric, random):
    rows, order = np.array(rows), random.sample(range(len(rows)), len(rows))
    model, shuffled = (AffinityPropagation(metric=metric).fit(r) for r in (rows, rows[order]))
    assert np.array_equal(model.labels_[order], shuffled.labels_)
    assert np.array_equal(model.cluster_centers_, shuffled.cluster_centers_)
    assert np.array_equal(model.predict(rows), model.labels_)
    assert np.all(np.diff(np.bincount(model.labels_)) <= 0)


@may_not_converge
@given(st.integers(1, 25), st.sampled_from(["auto", "swap", "medoid", "none"]))
def test_n_clusters_is_exact_on_a_grid_whatever_the_refinement(k, refine):
    grid = np.indices((5, 5)).reshape(2, -1).T
    model = AffinityPropagation(k, preference=-1e9, metric="chebyshev", refine=refine).fit(grid)
    assert model.labels_[model.cluster_centers_indices_].tolist() == list(range(k))


def test_the_number_of_threads_changes_nothing():
    rows = np.random.default_rng(0).normal(size=(1300, 2))
    one, two = (AffinityPropagation(preference=-30, n_jobs=n).fit(rows) for n in (1, 2))
    assert one.n_iter_ == two.n_iter_
    assert np.array_equal(one.cluster_centers_indices_, two.cluster_centers_indices_)


@pytest.mark.parametrize("preference", ["auto", None, -30])
@pytest.mark.parametrize("metric", ["sqeuclidean", "precomputed"])
def test_weights_are_copies_and_weightless_rows_play_no_part(metric, preference):
    copies = np.random.default_rng(0).integers(0, 4, len(X))
    rows = np.repeat(np.arange(len(X)), copies)
    data, copied = (X, X[rows]) if metric != "precomputed" else (SQUARES, SQUARES[rows][:, rows])
    options = {"metric": metric, "preference": preference}
    weighted = AffinityPropagation(**options).fit(data, sample_weight=copies)
    repeated = AffinityPropagation(**options).fit(copied)
    assert np.array_equal(
        weighted.cluster_centers_indices_, rows[repeated.cluster_centers_indices_]
    )
    assert np.array_equal(weighted.labels_, SQUARES[:, weighted.cluster_centers_indices_].argmin(1))


def test_the_preferred_copy_of_a_row_is_the_exemplar():
    model = AffinityPropagation(preference=[-90, -90, -90, -1]).fit([[0], [1], [2], [2]])
    assert model.cluster_centers_indices_.tolist() == [3]


def test_equal_rows_of_an_asymmetric_matrix_stay_separate_candidates():
    distances = [[0, 0, 9, 9], [0, 0, 9, 9], [9, 1, 0, 9], [9, 1, 9, 0]]
    model = AffinityPropagation(1, metric="precomputed").fit(distances)
    assert model.cluster_centers_indices_.tolist() == [1]


@may_not_converge
@given(st.integers(2, 25), st.booleans(), st.integers(0, 999))
def test_no_single_move_improves_a_polished_set(n_rows, held, seed):
    random = np.random.default_rng(seed)
    S, preference = -random.random((n_rows, n_rows)), -random.uniform(0.1, 2, n_rows)
    model = AffinityPropagation(preference=preference, affinity="precomputed", max_iter=3)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(costs, "worth_holding", lambda points: held)
        patch.setattr(selection, "_MOST_WITHOUT_SHORTLIST", 10)
        exemplars = model.fit(S).cluster_centers_indices_
    rivals = [net_similarity(S, preference, other) for other in neighboring_sets(exemplars, n_rows)]
    assert net_similarity(S, preference, exemplars) >= max(rivals) - 1e-8


@pytest.mark.parametrize("refine", ["auto", "medoid", "none"])
def test_a_run_that_is_cut_short_says_so_and_still_labels_every_row(refine):
    with pytest.warns(ConvergenceWarning, match="did not converge in 2 iterations"):
        model = AffinityPropagation(preference=-500, max_iter=2, refine=refine).fit(X)
    assert (model.converged_, model.n_iter_, model.labels_.min()) == (False, 2, 0)
    assert refine != "auto" or np.array_equal(model.labels_, GROUPS)


def test_a_failed_run_restarts_with_more_damping(monkeypatch):
    dampings = []

    def never_converges(points, weights, preference, schedule):
        dampings.append(schedule.damping)
        return propagate(points, weights, preference, schedule)._replace(converged=False)

    monkeypatch.setattr(search, "propagate", never_converges)
    with pytest.warns(ConvergenceWarning):
        assert np.array_equal(AffinityPropagation(preference=-500).fit_predict(X), GROUPS)
    assert dampings == [0.9, 0.97]


@pytest.mark.parametrize(
    ("options", "weights", "message"),
    [
        ({"damping": 1}, None, "damping must be below 1"),
        ({"damping": np.nan}, None, "damping"),
        ({"max_iter": 0}, None, "max_iter"),
        ({"convergence_iter": 2.5}, None, "convergence_iter"),
        ({"preference": "median"}, None, "preference"),
        ({"preference": [-1, -2]}, None, "each of the 3 rows"),
        ({"preference": [-1, np.nan, -1]}, None, "nan for row 1"),
        ({"preference": -1e308}, None, "too large"),
        ({"n_clusters": 4}, None, "distinct rows"),
        ({"refine": "all"}, None, "refine"),
        ({"summarize": "yes"}, None, "summarize"),
        ({"metric": "nonsense"}, None, "Unknown metric"),
        ({"metric": "minkowski", "p": 0}, None, "above 0"),
        ({"metric": {"euclidean": -1}}, None, "weight of 'euclidean'"),
        ({"metric": {}}, None, "at least one weight"),
        ({"metric": lambda a, b: np.nan}, None, "gave nan for the rows"),
        ({"metric": "precomputed"}, None, "square"),
        ({"affinity": "precomputed"}, None, "square"),
        ({"affinity": "precomputed", "metric": "precomputed"}, None, "holds similarities"),
        ({}, [1, -1, 1], "-1.0 for row 1"),
        ({}, [0, 0, 0], "zero for every row"),
    ],
)
def test_bad_options_are_named(options, weights, message):
    with pytest.raises(ValueError, match=message):
        AffinityPropagation(**options).fit([[0, 0], [1, 1], [5, 5]], sample_weight=weights)


def test_a_gap_is_an_error_with_its_place():
    with pytest.raises(ValueError, match="NaN at row 1, column 0"):
        AffinityPropagation().fit([[0, 0], [np.nan, 1]])
