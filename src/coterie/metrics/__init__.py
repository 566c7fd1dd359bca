"""Scores for groupings: against another grouping, and against the rows themselves."""

from coterie.metrics.centroids import (
    calinski_harabasz_score,
    davies_bouldin_score,
    partition_coefficient,
    xie_beni_index,
)
from coterie.metrics.comparison import (
    ContingencyTable,
    compare,
    contingency_matrix,
    contingency_table,
)
from coterie.metrics.information import (
    adjusted_mutual_info_score,
    completeness_score,
    entropy,
    homogeneity_completeness_v_measure,
    homogeneity_score,
    mutual_info_score,
    normalized_mutual_info_score,
    v_measure_score,
    variation_of_information,
)
from coterie.metrics.matching import clustering_accuracy
from coterie.metrics.pairs import (
    adjusted_rand_score,
    fowlkes_mallows_score,
    pair_confusion_matrix,
    pair_f_score,
    pair_jaccard_score,
    pair_precision_score,
    pair_recall_score,
    rand_score,
)
from coterie.metrics.permutation import PermutationTest, permutation_test
from coterie.metrics.silhouette import silhouette_samples, silhouette_score

__all__ = [
    "ContingencyTable",
    "PermutationTest",
    "adjusted_mutual_info_score",
    "adjusted_rand_score",
    "calinski_harabasz_score",
    "clustering_accuracy",
    "compare",
    "completeness_score",
    "contingency_matrix",
    "contingency_table",
    "davies_bouldin_score",
    "entropy",
    "fowlkes_mallows_score",
    "homogeneity_completeness_v_measure",
    "homogeneity_score",
    "mutual_info_score",
    "normalized_mutual_info_score",
    "pair_confusion_matrix",
    "pair_f_score",
    "pair_jaccard_score",
    "pair_precision_score",
    "pair_recall_score",
    "partition_coefficient",
    "permutation_test",
    "rand_score",
    "silhouette_samples",
    "silhouette_score",
    "v_measure_score",
    "variation_of_information",
    "xie_beni_index",
]
