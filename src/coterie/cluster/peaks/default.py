"""The clusters of the default method: the density's own, or the pilot's where those say little."""

import numpy as np

from coterie.cluster.assignment import cluster_means, compacted, renumbered
from coterie.cluster.peaks.density_graph import DensityGraph
from coterie.cluster.pilot import CLEAR_CUT, Pilot, is_clear_cut, sealed_clusters
from coterie.cluster.prototypes.moments import Prototypes
from coterie.cluster.prototypes.sweep import Tiles
from coterie.core.arrays import Floats, Ints
from coterie.distances import Coordinates

_MISPLACED = 0.1  # of the rows: with more nearer to another cluster's mean, clusters are curved


def default_clusters(density_graph: DensityGraph, k: int | None = None) -> tuple[Ints, bool]:
    """Labels by falling size, exactly k if that is given, and whether they are the pilot's."""
    own, points = density_graph.clusters(k), density_graph.index.points
    if not isinstance(points, Coordinates) or k == 1 or len(points) == 1:
        return own, False
    pilot, neighbors = Pilot(points, density_graph.weights), density_graph.knn_density.neighbors
    if not pilot.is_needed and (k or not own.any()):
        return own, False
    if k is None and pilot.is_one_curve:
        return np.zeros_like(own), pilot.is_needed
    # In few dimensions the density is the better judge, so it needs less to overrule the pilot.
    clear_cut = is_clear_cut(neighbors.rows, own, CLEAR_CUT * (1 if pilot.is_needed else 2))
    if clear_cut and (k or not pilot.is_needed or _are_curved(points.rows, own)):
        return own, False
    labels = pilot.exactly(k) if k else pilot.groups
    if labels is None or (clear_cut and own.max() >= labels.max()):
        return own, False
    if k is None:  # a rare cluster may have too little weight to be in the pilot's sample
        sealed = sealed_clusters(neighbors.rows, own, density_graph.weights)[own]
        labels = compacted(np.where(sealed, labels.max() + 1 + own, labels))
    return renumbered(labels, density_graph.weights), pilot.is_needed


def _are_curved(rows: Floats, labels: Ints) -> bool:
    nearest = Tiles(rows).nearest(Prototypes.round(cluster_means(rows, labels)))
    return bool(np.mean(nearest != labels) > _MISPLACED)
