"""Set aside the rows that would steer a fit without belonging to any large cluster."""

from dataclasses import replace

import numpy as np

from coterie.cluster.assigners.fringe import Fringe
from coterie.cluster.assignment import cluster_means, compacted
from coterie.cluster.peaks.density_graph import DensityGraph
from coterie.cluster.prototypes.mixture import k_means
from coterie.cluster.prototypes.moments import Prototypes
from coterie.cluster.prototypes.seeding import spread_out
from coterie.cluster.prototypes.sweep import Tiles
from coterie.cluster.prototypes.transform import Transform, principal_axes, spreads
from coterie.cluster.sampling.sample import draw
from coterie.cluster.structure.variables import dequantized
from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.lazy import lazy
from coterie.distances import as_points
from coterie.distances.scales import two_valued

FEWEST_ROWS = 50  # among fewer, nothing is rare
LEAST_CLUSTER, SMALL = 5, 0.04  # a small cluster's rows, and its greatest share
CLEARANCE = 1.4  # no other row lies within this many of its radii
SPARSER = 40.0  # an outlier's surroundings are this many times as sparse as its neighbours'
MARGIN = 1.5  # the body reaches this many times as far as the rows that were seen in it
_CELLS, _CELL_ROWS, _AXES, _TIGHTEST = 32, 2000, 16, 0.1


class Isolation:
    """Distinct rows (n_rows, n_columns), seen in a `view`, or else in `local_view`."""

    def __init__(self, X: Floats, weights: Floats, view: Transform | None = None) -> None:
        self.weights, self._rng = weights, np.random.default_rng(0)
        self._drawn = draw(np.ones(len(X)), _CELL_ROWS, self._rng).rows
        self.view = view or self._local_view(X[self._drawn])
        self.rows = self.view(X)
        # On a grid, each sheet of rows would stand apart from the next.
        self._smooth = self.rows if view else self.view(dequantized(X, self._rng))

    def _local_view(self, X: Floats) -> Transform:
        """Each column in units of its spread among nearby rows, which gaps do not inflate.

        Flags are left out beside measurements, or each rare combination would be a cluster.
        """
        ones, flags = np.ones(len(X)), two_valued(X)
        mean, deviations = spreads(X, ones)
        used = (deviations > 0) & ~(flags & ((deviations > 0) & ~flags).any())
        standard = Transform(mean, np.where(deviations > 0, deviations, 1.0))
        rows = standard(dequantized(X, self._rng)) * used
        cells = self._cells(rows @ principal_axes(rows, ones, _AXES)[0].T, _CELLS // 2)
        local = (rows - cluster_means(rows, cells)[cells]).std(axis=0).clip(_TIGHTEST)
        axes = principal_axes(rows / local, ones, _AXES)[0]
        return standard.onto(axes * used / local)

    def _cells(self, rows: Floats, count: int) -> Ints:
        tiles, count = Tiles(rows), max(1, min(count, len(rows) // 10))
        means = k_means(tiles, spread_out(rows, np.ones(len(rows)), count, self._rng), 4).means
        return compacted(tiles.nearest(Prototypes.round(means)))

    @lazy
    def density_graph(self) -> DensityGraph:
        return DensityGraph(as_points(self._smooth), self.weights)

    @lazy
    def sparsest(self) -> Ints:
        """The rows, from the one whose neighbours are farthest."""
        return np.argsort(-self.density_graph.knn_density.lengths[:, -1], kind="stable")

    def fringe(self, most_clusters: float) -> tuple[Fringe, Bools]:
        """The model, and which rows are in the body. Clusters are kept only up to a number."""
        centers, radii, clustered = self._small_clusters()
        if len(radii) > most_clusters:
            centers, radii = centers[:0], radii[:0]
        found = Fringe(self.view, centers, radii, len(radii))
        apart = np.zeros(len(self.rows), bool)
        for center, radius in zip(centers, radii, strict=True):
            apart |= np.linalg.norm(self.rows - center, axis=1) <= radius
        body = ~apart & (clustered | ~self._outliers())
        cover, reach = self._cover(body)
        centers, radii = np.vstack([centers, cover]), np.append(radii, reach)
        return replace(found, centers=centers, radii=radii), body

    def _outliers(self) -> Bools:
        """By a local outlier factor (Breunig and colleagues, 2000), so sparse clusters stay."""
        knn = self.density_graph.knn_density
        own = knn.lengths[:, : LEAST_CLUSTER - 1].mean(axis=1)
        around = np.sort(own[knn.neighbors.rows], axis=1)[:, knn.lengths.shape[1] // 4]
        far = own > np.maximum(around, np.median(own)) * SPARSER ** (1 / knn.dimension)
        return far & (self.weights < LEAST_CLUSTER * np.median(self.weights))

    def _small_clusters(self) -> tuple[Floats, Floats, Bools]:
        """Balls with a few rows in them and an empty shell around, and the rows that they hold."""
        rows, knn = self._smooth, self.density_graph.knn_density
        most = int(SMALL * len(rows))
        centers, radii, taken = [], [], np.zeros(len(rows), bool)
        # A cluster shows as a leap in its rows' distances, or else as a cell of its own.
        leaps = knn.lengths[:, LEAST_CLUSTER - 1 :] / knn.lengths[:, LEAST_CLUSTER - 2 : -1]
        leapers = np.argsort(-leaps.max(axis=1), kind="stable")[:_CELLS]
        sets = [
            np.append(i, knn.neighbors.rows[i, : LEAST_CLUSTER - 1 + leaps[i].argmax()])
            for i in leapers
        ]
        cells = self._cells(rows[self._drawn], _CELLS)
        small = np.flatnonzero(np.bincount(cells) <= SMALL * len(cells))
        for members in sets + [self._drawn[cells == cell] for cell in small]:
            if most < LEAST_CLUSTER or taken[members].any():
                continue
            center = rows[members].mean(axis=0)
            gaps = np.sqrt(np.einsum("ij,ij->i", rows - center, rows - center))
            near = np.sort(np.partition(gaps, most)[: most + 1])
            inner, outer = near[LEAST_CLUSTER - 1 : -1], near[LEAST_CLUSTER:]
            # Evenly scattered rows leave so wide a shell empty with a chance of about exp(-this).
            counts = np.arange(LEAST_CLUSTER, most + 1)
            surprise = counts * knn.dimension * np.log(outer / inner.clip(1e-300))
            clear = (outer > CLEARANCE * inner) & (surprise > np.log(len(rows)) + 3)
            if clear.any():
                last = np.flatnonzero(clear)[-1]
                if not taken[inside := gaps <= inner[last]].any():
                    centers.append(center)
                    radii.append((inner[last] + min(outer[last], 3 * inner[last])) / 2)
                    taken |= inside
        return np.reshape(centers, (-1, rows.shape[1])), np.array(radii), taken

    def _cover(self, body: Bools) -> tuple[Floats, Floats]:
        """Balls over the body, the fullest first."""
        rows = self.rows[body]
        some = rows[:: 1 + len(rows) // _CELL_ROWS]
        centers = cluster_means(some, self._cells(some, _CELLS))
        cells = Tiles(rows).nearest(Prototypes.round(centers))
        reach = np.zeros(len(centers))
        np.maximum.at(reach, cells, np.linalg.norm(rows - centers[cells], axis=1))
        order = np.argsort(-np.bincount(cells, minlength=len(centers)), kind="stable")
        return centers[order], MARGIN * np.maximum(reach, np.median(reach))[order]
