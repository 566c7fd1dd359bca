"""The neighbour structures of one set of rows, built once for every way of clustering them."""

import numpy as np

from coterie.algorithms import few
from coterie.algorithms.assignment import renumbered
from coterie.algorithms.peaks import cut, decision
from coterie.algorithms.peaks.classic import kernel_density
from coterie.algorithms.peaks.landscape import Landscape, survey
from coterie.algorithms.peaks.tree import PeakTree, grow_tree
from coterie.algorithms.plain import is_plain_cloud
from coterie.arrays import Floats, Ints
from coterie.distances import Coordinates, Points
from coterie.lazy import lazy
from coterie.neighbors import NeighborIndex


class Terrain:
    """Distinct rows with their weights."""

    def __init__(self, points: Points, weights: Floats) -> None:
        self.index = NeighborIndex(points)
        self.weights = weights

    @lazy
    def landscape(self) -> Landscape:
        return survey(self.index, self.weights)

    @lazy
    def graph(self) -> decision.DecisionGraph:
        """The decision graph of the neighbour density, which is 1 at the densest row."""
        levels = self.landscape.levels
        density = np.exp(levels - levels.max())
        return decision.decision_graph(self.index, self.landscape.neighbors, density, self._order)

    @lazy
    def tree(self) -> PeakTree:
        return grow_tree(self.landscape, self._order, self.weights)

    @lazy
    def islands(self) -> Ints:
        return few.islands(self.index.points)

    @lazy
    def _order(self) -> Ints:
        return decision.falling_order(self.landscape.levels)

    def classic_graph(self, cutoff: float, gaussian: bool) -> decision.DecisionGraph:
        density = kernel_density(self.index, self.weights, cutoff, gaussian)
        order = decision.falling_order(density)
        return decision.decision_graph(self.index, self.landscape.neighbors, density, order)

    def clusters(self, k: int | None = None) -> Ints:
        """The parameter-free method's clusters, or exactly k, numbered by falling size."""
        if k is None and few.is_few_lumps(self.weights):
            labels: Ints = np.arange(len(self.weights))
        elif k is None:
            labels = max(self._lasting_groups(), self.islands, key=np.max)
        elif k == self.islands.max() + 1:
            labels = self.islands
        else:
            labels = cut.cut_into(self.tree, self.index, self.weights, k)
            if labels.max() + 1 < k:
                labels = decision.split_further(self.graph, labels, k)
        return renumbered(labels, self.weights)

    def _lasting_groups(self) -> Ints:
        labels, points = cut.cut_by_lifetime(self.tree), self.index.points
        # Chance alone digs a deep enough valley in about one plain cloud in fifty.
        checkable = isinstance(points, Coordinates) and not self.landscape.lift.any()
        doubtful = labels.any() and not cut.is_beyond_doubt(self.tree)
        if doubtful and checkable and is_plain_cloud(points.rows):
            return np.zeros_like(labels)
        return labels
