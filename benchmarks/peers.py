"""What people would use in our place. The clusterers return labels."""

import numpy as np
import skfuzzy
from genieclust import cluster_validity, compare_partitions
from scipy.optimize import linear_sum_assignment
from sklearn import cluster, metrics
from sklearn.mixture import GaussianMixture

FIT_SCRIPT = """
import sys, pandas, {library} as library
table = pandas.read_csv(sys.argv[1]).select_dtypes("number").dropna()
rows = ((table - table.mean()) / table.std()).to_numpy().copy()
labels = library.HDBSCAN().fit_predict(rows)
print(labels.max() + 1)
if sys.argv[2:]:
    table.assign(cluster=labels).to_csv(sys.argv[2], index=False)
"""
PREDICT_SCRIPT = """
import sys, joblib, pandas
table = pandas.read_csv(sys.argv[2])
table.assign(cluster=joblib.load(sys.argv[1]).predict(table)).to_csv(sys.argv[3], index=False)
"""
COMPARE_SCRIPT = """
import sys
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn import metrics
both = pd.read_csv(sys.argv[1]).merge(pd.read_csv(sys.argv[2]), on="id", validate="1:1")
a, b = both["cluster_x"], both["cluster_y"]
for score in ("rand_score", "adjusted_rand_score", "mutual_info_score", "fowlkes_mallows_score",
              "normalized_mutual_info_score", "adjusted_mutual_info_score",
              "homogeneity_completeness_v_measure", "pair_confusion_matrix"):
    print(score, getattr(metrics, score)(a, b))
table = metrics.cluster.contingency_matrix(a, b)
print(table, table[linear_sum_assignment(table, maximize=True)].sum() / len(both))
"""


def hdbscan(X):
    import fast_hdbscan

    if X.shape[1] > 50:  # there fast_hdbscan needs a further package for an approximate index
        return cluster.HDBSCAN(15, algorithm="brute", copy=True).fit_predict(X)
    return fast_hdbscan.HDBSCAN(min_cluster_size=15).fit_predict(np.ascontiguousarray(X))


def k_means(X):
    """The k from 2 to 20 with the best silhouette."""
    fits = (cluster.KMeans(k, random_state=0).fit_predict(X) for k in range(2, min(21, len(X))))
    return max(fits, key=lambda labels: metrics.silhouette_score(X, labels))


def cutoff_search(X):
    """The densities and deltas at twenty cutoffs. Choosing among them is left out."""
    import pydpc

    for fraction in np.geomspace(0.002, 0.2, 20):
        peaks = pydpc.Cluster(np.ascontiguousarray(X, float), fraction, autoplot=False)
    peaks.assign(0, np.sort(peaks.delta)[-9])
    return peaks.membership


def affinity(X):
    return cluster.AffinityPropagation(random_state=0).fit_predict(X)


def _c_means(X, k):
    return skfuzzy.cmeans(np.asarray(X, float).T, k, 2.0, error=1e-3, maxiter=200, seed=0)


def c_means(X):
    return _c_means(X, 8)[1].argmax(axis=0)


def c_means_search(X):
    """The k from 2 to 10 with the best partition coefficient, as scikit-fuzzy's manual chooses."""
    return max((_c_means(X, k) for k in range(2, 11)), key=lambda fit: fit[-1])[1].argmax(axis=0)


def pck_means(X, must_link, cannot_link):
    with np.errstate():  # importing it changes NumPy's error handling, which this puts back
        from active_semi_clustering.exceptions import EmptyClustersException
        from active_semi_clustering.semi_supervised.pairwise_constraints import PCKMeans

    must, cannot = (list(map(tuple, pairs.tolist())) for pairs in (must_link, cannot_link))
    np.random.seed(0)  # noqa: NPY002 (the peer's only seed)
    try:
        return PCKMeans(8).fit(np.asarray(X), ml=must, cl=cannot).labels_
    except EmptyClustersException:  # its time until it gave up still counts
        return np.zeros(len(X), int)


def mixture(X):
    return GaussianMixture(8, reg_covar=1e-4, random_state=0).fit_predict(X)


def _accuracy(a, b):
    table = metrics.cluster.contingency_matrix(a, b)
    return table[linear_sum_assignment(table, maximize=True)].sum() / len(a)


def _variation_of_information(a, b):
    entropies = metrics.mutual_info_score(a, a) + metrics.mutual_info_score(b, b)
    return entropies - 2 * metrics.mutual_info_score(a, b)


def _rivals(scikit_learn, genieclust=None):
    return {"scikit-learn": scikit_learn} | ({"genieclust": genieclust} if genieclust else {})


EXTERNAL = {
    "rand_score": _rivals(metrics.rand_score, compare_partitions.rand_score),
    "adjusted_rand_score": _rivals(
        metrics.adjusted_rand_score, compare_partitions.adjusted_rand_score
    ),
    "fowlkes_mallows_score": _rivals(metrics.fowlkes_mallows_score, compare_partitions.fm_score),
    "pair_confusion_matrix": _rivals(metrics.pair_confusion_matrix),
    "pair_f_score": _rivals(metrics.pair_confusion_matrix),
    "mutual_info_score": _rivals(metrics.mutual_info_score, compare_partitions.mi_score),
    "normalized_mutual_info_score": _rivals(
        metrics.normalized_mutual_info_score, compare_partitions.normalized_mi_score
    ),
    "adjusted_mutual_info_score": _rivals(
        metrics.adjusted_mutual_info_score, compare_partitions.adjusted_mi_score
    ),
    "v_measure_score": _rivals(metrics.v_measure_score),
    "variation_of_information": _rivals(_variation_of_information),
    "clustering_accuracy": _rivals(_accuracy, compare_partitions.normalized_pivoted_accuracy),
    "contingency_matrix": _rivals(
        metrics.cluster.contingency_matrix, compare_partitions.confusion_matrix
    ),
}


def _on_doubles(index):
    return lambda X, labels: index(np.ascontiguousarray(X, float), labels)


INTERNAL = {
    "silhouette_score": _rivals(
        metrics.silhouette_score, _on_doubles(cluster_validity.silhouette_index)
    ),
    "calinski_harabasz_score": _rivals(
        metrics.calinski_harabasz_score, _on_doubles(cluster_validity.calinski_harabasz_index)
    ),
    "davies_bouldin_score": _rivals(
        metrics.davies_bouldin_score, _on_doubles(cluster_validity.negated_davies_bouldin_index)
    ),
}
