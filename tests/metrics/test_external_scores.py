import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import cluster as reference
from support import textbook_scores as textbook

from coterie import metrics

AVERAGES = ["arithmetic", "geometric", "min", "max"]
AVERAGED = [metrics.normalized_mutual_info_score, metrics.adjusted_mutual_info_score]
MIRRORS = {
    "pair_precision": "pair_recall",
    "homogeneity": "completeness",
    "n_groups_a": "n_groups_b",
}
MIRRORS |= {right: left for left, right in MIRRORS.items()}
FUNCTIONS = {
    "accuracy": metrics.clustering_accuracy,
    "variation_of_information": metrics.variation_of_information,
}

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)


def labelings(most_groups=6):
    label = st.integers(0, most_groups - 1)
    rows = st.lists(st.tuples(label, label), min_size=1, max_size=40)
    return rows.map(lambda pairs: ([a for a, _ in pairs], [b for _, b in pairs]))


def test_worked_examples():
    assert metrics.adjusted_rand_score([0, 0, 0, 1, 1], [0, 0, 1, 1, 1]) == 1 / 6
    scores = metrics.compare([0, 0, 0, 1, 1, 1], [0, 0, 1, 1, 2, 2])
    assert (scores["n_rows"], scores["rand"], scores["adjusted_rand"]) == (6, 2 / 3, 8 / 33)
    assert scores["mutual_info"] == pytest.approx(0.46210, abs=5e-6)
    assert scores["normalized_mutual_info"] == pytest.approx(0.51580, abs=5e-6)
    assert scores["adjusted_mutual_info"] == pytest.approx(0.29879, abs=5e-6)


def test_pair_counts_do_not_overflow():
    i = np.arange(400_000)
    assert metrics.adjusted_rand_score(i % 2, i // 2 % 2) == -1 / 399_998


def test_adjusted_mutual_info_of_many_groups():
    i = np.arange(60_000)
    score = metrics.adjusted_mutual_info_score(i % 1500, i % 1400)
    assert score == pytest.approx(0.2805423216256586, abs=1e-13)


@pytest.mark.parametrize("labels", [[4], [0, 1], [3] * 9, range(1000), np.arange(999) % 7])
def test_a_labeling_scores_exactly_one_against_itself(labels):
    renamed = [-label for label in labels]
    scores = metrics.compare(labels, renamed)
    assert scores.pop("variation_of_information") == 0
    assert scores.pop("mutual_info") == pytest.approx(metrics.entropy(labels))
    assert {value for name, value in scores.items() if not name.startswith("n_")} == {1}
    for score in AVERAGED:
        assert {score(labels, renamed, average_method=method) for method in AVERAGES} == {1}


@pytest.mark.parametrize("method", AVERAGES)
@pytest.mark.parametrize("trivial", [[0] * 6, range(6)])
def test_a_trivial_labeling_is_no_better_than_chance(trivial, method):
    assert metrics.adjusted_mutual_info_score(trivial, list("aabbbc"), average_method=method) == 0


@pytest.mark.parametrize("method", AVERAGES)
@pytest.mark.parametrize("shape", ["nearly singletons", "nearly one group"])
def test_adjusted_mutual_info_keeps_its_digits_at_the_extremes(shape, method):
    n = 3000
    if shape == "nearly singletons":
        a, b = [0, 0, 0, *range(3, n)], [0, 0, 2, 2, *range(4, n)]
    else:
        a, b = [1, 1, 2] + [0] * (n - 3), [1, 0, 0, 1] + [0] * (n - 4)
    score = metrics.adjusted_mutual_info_score(a, b, average_method=method)
    assert score == pytest.approx(textbook.adjusted_mutual_info(a, b, method), abs=1e-13)


@quick
@given(labelings())
def test_swapping_the_labelings_mirrors_the_scores(pair):
    forward, backward = metrics.compare(*pair), metrics.compare(*reversed(pair))
    mirrored = {MIRRORS.get(name, name): value for name, value in backward.items()}
    assert forward == pytest.approx(mirrored, abs=1e-12)


@quick
@given(labelings(), st.lists(st.integers() | st.text(), min_size=6, max_size=6, unique=True))
def test_names_do_not_matter(pair, names):
    a, b = pair
    renamed = metrics.compare([names[label] for label in a], [names[-label] for label in b])
    assert renamed == pytest.approx(metrics.compare(a, b), abs=1e-12)


@quick
@given(labelings(), st.sampled_from(AVERAGES))
def test_agrees_with_scikit_learn(pair, method):
    assume(all(len(set(labels)) < len(labels) for labels in pair))
    options = {
        "contingency_matrix": {},
        "pair_confusion_matrix": {},
        "rand_score": {},
        "adjusted_rand_score": {},
        "fowlkes_mallows_score": {},
        "mutual_info_score": {},
        "normalized_mutual_info_score": {"average_method": method},
        "adjusted_mutual_info_score": {"average_method": method},
        "homogeneity_completeness_v_measure": {"beta": 2.0},
        "homogeneity_score": {},
        "completeness_score": {},
        "v_measure_score": {"beta": 0.5},
    }
    for name, keywords in options.items():
        ours, theirs = (getattr(home, name)(*pair, **keywords) for home in (metrics, reference))
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-9, err_msg=name)


@quick
@given(labelings(most_groups=5))
def test_agrees_with_the_definitions(pair):
    tp, fp, fn, _ = textbook.pair_counts(*pair)
    assume(tp)
    assert metrics.pair_precision_score(*pair) == tp / (tp + fp)
    assert metrics.pair_recall_score(*pair) == tp / (tp + fn)
    assert metrics.pair_jaccard_score(*pair) == tp / (tp + fp + fn)
    assert metrics.pair_f_score(*pair) == 2 * tp / (2 * tp + fp + fn)
    assert metrics.clustering_accuracy(*pair) == textbook.accuracy(*pair)
    joint = metrics.entropy(list(zip(*pair, strict=True)))
    variation = joint - reference.mutual_info_score(*pair)
    assert metrics.variation_of_information(*pair) == pytest.approx(variation, abs=1e-12)


def test_compare_holds_what_each_function_returns():
    a, b = np.random.default_rng(0).integers(0, [[4], [7]], (2, 60))
    scores = metrics.compare(a, b)
    assert metrics.contingency_table(a, b).scores() == pytest.approx(scores)
    assert [scores.pop(name) for name in ("n_rows", "n_groups_a", "n_groups_b")] == [60, 4, 7]
    for name, value in scores.items():
        assert (FUNCTIONS.get(name) or getattr(metrics, f"{name}_score"))(a, b) == value


@pytest.mark.parametrize(("n_rows", "n_groups"), [(500, 200), (1_100_000, 12), (1_100_000, 3000)])
def test_dense_and_sorted_counting_agree_with_scikit_learn_in_blocks(n_rows, n_groups):
    a, b = np.random.default_rng(0).integers(-5, n_groups, (2, n_rows))
    b[::2] = a[::2]
    theirs = reference.contingency_matrix(a, b, sparse=True)
    assert (metrics.contingency_matrix(a, b, sparse=True) != theirs).nnz == 0
    expected = reference.mutual_info_score(None, None, contingency=theirs)
    assert metrics.mutual_info_score(a, b) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_matching_is_optimal_and_one_to_one(seed):
    random = np.random.default_rng(seed)
    a, b = random.integers(0, random.integers(2, 90, (2, 1)), (2, 200))
    b = np.where(random.random(200) < seed / 12, a, b)
    table = metrics.contingency_table(a, b)
    dense, cells = table.to_dense(), table.matched_cells
    best = dense[linear_sum_assignment(dense, maximize=True)].sum()
    assert table.counts[cells].sum() == best == 200 - table.moved_rows().sum()
    assert len(set(table.a_groups[cells])) == len(set(table.b_groups[cells])) == len(cells)


def test_matrix_options():
    a, b = ["b", "b", "a", "a"], [5, 9, 9, 9]
    assert metrics.contingency_matrix(a, b, eps=0.5).tolist() == [[0.5, 2.5], [1.5, 1.5]]
    assert metrics.contingency_matrix(a, b, dtype=np.float32).dtype == np.float32
    for sparse in (False, True):
        matrix = metrics.contingency_matrix(a, b, sparse=sparse)
        from_matrix = metrics.mutual_info_score(None, None, contingency=matrix)
        assert from_matrix == pytest.approx(reference.mutual_info_score(a, b))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (partial(metrics.contingency_matrix, eps=1, sparse=True), "eps"),
        (partial(metrics.adjusted_mutual_info_score, average_method="mean"), "average_method"),
        (partial(metrics.normalized_mutual_info_score, average_method="mean"), "average_method"),
        (partial(metrics.v_measure_score, beta=np.nan), "beta"),
        (partial(metrics.mutual_info_score, contingency=[[1, -1]]), "at least 0"),
        (partial(metrics.mutual_info_score, contingency=[1, 1]), "must be a matrix"),
    ],
)
def test_bad_options_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call([0, 1], [0, 1])


def test_a_huge_dense_table_is_refused_but_its_scores_are_not():
    labels = np.arange(100_000)
    with pytest.raises(ValueError, match="sparse=True"):
        metrics.contingency_matrix(labels, labels)
    assert metrics.compare(labels, labels // 2)["accuracy"] == 0.5


def test_importing_the_scores_loads_no_heavy_library():
    heavy = ["sklearn", "pandas", "polars", "scipy.sparse", "scipy.linalg", "scipy.optimize"]
    script = f"import sys, coterie.metrics; print([m for m in {heavy} if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
