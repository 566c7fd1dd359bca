"""The neighbour structures of one set of rows, built once for every way of clustering them."""

import numpy as np

from coterie.cluster.assignment import renumbered
from coterie.cluster.peaks import cut, decision
from coterie.cluster.peaks.classic import kernel_density
from coterie.cluster.peaks.merge_tree import MergeTree, grow_tree
from coterie.cluster.structure import small_sample
from coterie.cluster.structure.entropy_test import is_single_cloud
from coterie.core.arrays import Floats, Ints
from coterie.core.lazy import lazy
from coterie.distances import Coordinates, Points
from coterie.neighbors import NeighborIndex
from coterie.neighbors.density import KnnDensity, estimate_density


class DensityGraph:
    """Distinct rows with their weights."""

    def __init__(self, points: Points, weights: Floats) -> None:
        self.index = NeighborIndex(points)
        self.weights = weights

    @lazy
    def knn_density(self) -> KnnDensity:
        return estimate_density(self.index, self.weights)

    @lazy
    def graph(self) -> decision.DecisionGraph:
        """The decision graph of the neighbour density, which is 1 at the densest row."""
        log_density = self.knn_density.log_density
        density = np.exp(log_density - log_density.max())
        return decision.decision_graph(self.index, self.knn_density.neighbors, density, self._order)

    @lazy
    def tree(self) -> MergeTree:
        return grow_tree(self.knn_density, self._order, self.weights)

    @lazy
    def mst_components(self) -> Ints:
        return small_sample.mst_components(self.index.points)

    @lazy
    def _order(self) -> Ints:
        return decision.falling_order(self.knn_density.log_density)

    def classic_graph(self, cutoff: float, gaussian: bool) -> decision.DecisionGraph:
        density = kernel_density(self.index, self.weights, cutoff, gaussian)
        order = decision.falling_order(density)
        return decision.decision_graph(self.index, self.knn_density.neighbors, density, order)

    def clusters(self, k: int | None = None) -> Ints:
        """The parameter-free method's clusters, or exactly k, numbered by falling size."""
        if k is None and small_sample.are_point_masses(self.weights):
            labels: Ints = np.arange(len(self.weights))
        elif k is None:
            labels = max(self.lasting_groups(), self.mst_components, key=np.max)
        elif k == self.mst_components.max() + 1:
            labels = self.mst_components
        else:
            labels = cut.cut_into(self.tree, self.index, self.weights, k)
            if labels.max() + 1 < k:
                labels = decision.split_further(self.graph, labels, k)
        return renumbered(labels, self.weights)

    def lasting_groups(self) -> Ints:
        labels, points = cut.cut_by_excess_of_mass(self.tree), self.index.points
        # Chance alone digs a deep enough valley in about one single cloud in fifty.
        checkable = isinstance(points, Coordinates) and not self.knn_density.log_weight.any()
        doubtful = labels.any() and not cut.is_beyond_doubt(self.tree)
        if doubtful and checkable and is_single_cloud(points.rows):
            return np.zeros_like(labels)
        return labels
