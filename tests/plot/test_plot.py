import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_score
from support.tables import HOSTILE

import coterie
from coterie import plot

X, TRUTH = make_blobs([50, 40, 30], centers=[[0, 0], [12, 0], [0, 12]], random_state=0)


@pytest.fixture
def ax():
    return Figure().add_subplot()


def test_scatter_draws_each_group_and_its_exemplar(ax):
    *groups, stars = plot.scatter(X, TRUTH, exemplars=[4, 7], ax=ax).collections
    for group, marks in enumerate(groups):
        np.testing.assert_allclose(marks.get_offsets(), X[group == TRUTH])
    np.testing.assert_allclose(stars.get_offsets(), X[[4, 7]])


def test_scatter_keeps_distances_when_it_projects_a_plane(ax):
    plane = np.linalg.qr(np.random.default_rng(0).normal(size=(5, 2)))[0].T
    drawn = plot.scatter(X @ plane, np.zeros(120, int), ax=ax).collections[0].get_offsets()
    np.testing.assert_allclose(np.hypot(*(drawn - drawn[0]).T), np.hypot(*(X - X[0]).T), atol=1e-9)


def test_scatter_in_three_dimensions():
    ax = Figure().add_subplot(projection="3d")
    plot.scatter(np.c_[X, X], TRUTH, centers=np.zeros((3, 4)), dimensions=3, ax=ax)
    assert (len(ax.collections), ax.get_zlabel()) == (4, "principal axis 3")


def test_decision_graph_marks_the_centres(ax):
    peaks = coterie.DensityPeaks().fit(X)
    marks = [c.get_offsets()[0] for c in plot.decision_graph(peaks, ax=ax).collections[1:]]
    np.testing.assert_allclose(marks, np.c_[peaks.density_, peaks.delta_][peaks.center_indices_])


def test_cutoff_search_shows_every_trial(ax):
    search = coterie.BayesianDensityPeaks().fit(X)
    trials, chosen = plot.cutoff_search(search, ax=ax).lines
    assert list(trials.get_xdata()) == sorted(search.history_["cutoff"])
    assert chosen.get_xdata()[0] == search.cutoff_


def test_candidates_show_their_evidence(ax):
    auto = coterie.AutoCluster().fit(X)
    drawn = plot.candidates(auto, ax=ax).collections[0].get_offsets()[:, 0]
    assert drawn.tolist() == [candidate.evidence for candidate in auto.candidates_[:8]]
    assert ax.get_yticklabels()[0].get_text().startswith("3 by")


def test_fuzzy_pictures(ax):
    fuzzy = coterie.FuzzyCMeans(n_clusters=3).fit(X)
    curve = plot.convergence(fuzzy, ax=ax).lines[0]
    np.testing.assert_array_equal(curve.get_ydata(), fuzzy.history_["objective"])
    assert plot.memberships(fuzzy, ax=Figure().add_subplot()).get_xticks().tolist() == [25, 70, 105]
    with pytest.raises(ValueError, match="needs a fitted density-peaks"):
        plot.decision_graph(fuzzy, ax=ax)


def test_silhouettes_mark_their_mean(ax):
    mean = plot.silhouettes(X, TRUTH, metric="manhattan", ax=ax).lines[0].get_ydata()[0]
    assert mean == pytest.approx(silhouette_score(X, TRUTH, metric="manhattan"))


def test_contingency_counts(ax):
    plot.contingency(list("xxxyy"), [0, 0, 1, 1, 1], ax=ax)
    assert [text.get_text() for text in ax.texts] == ["2", "1", "0", "2"]


@pytest.mark.parametrize("text", [*HOSTILE[:2], r"$\unknown{$", "_hidden"])
def test_names_and_labels_stay_text(text):
    figure, labels = Figure(), np.where(TRUTH == 0, text, "other")
    rows, table, bars = figure.subplots(3)
    plot.scatter(pd.DataFrame(X, columns=[text, "y"]), labels, ax=rows)
    plot.contingency(labels, TRUTH, ax=table)
    plot.silhouettes(X, labels, ax=bars)
    figure.savefig(picture := io.StringIO(), format="svg")
    assert "<script" not in picture.getvalue()
    shown = [rows.xaxis.label, rows.get_legend().get_texts()[0]]
    shown += [table.get_yticklabels()[0], bars.get_xticklabels()[0]]
    assert [(label.get_text(), label.get_parse_math()) for label in shown] == [(text, False)] * 4
