"""Set aside the rows that would steer a fit without belonging to any large cluster."""

from dataclasses import replace

import numpy as np

from coterie.cluster.assigners.fringe import Fringe
from coterie.cluster.assignment import cluster_means, compacted
from coterie.cluster.prototypes.merge_path import descend, ward_costs
from coterie.cluster.prototypes.mixture import k_means
from coterie.cluster.prototypes.moments import Prototypes
from coterie.cluster.prototypes.seeding import spread_out
from coterie.cluster.prototypes.sweep import Tiles
from coterie.cluster.prototypes.transform import Transform, principal_axes, spreads
from coterie.cluster.sampling.distinct import distinct_rows
from coterie.cluster.sampling.rare_clusters import LEAST_ROWS
from coterie.cluster.sampling.sample import draw
from coterie.cluster.structure.variables import dequantized
from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.lazy import lazy
from coterie.distances import as_points
from coterie.distances.scales import two_valued
from coterie.neighbors import NeighborIndex
from coterie.neighbors.density import KnnDensity, estimate_density

FEWEST_ROWS = 50  # among fewer, nothing is rare
LEAST_CLUSTER, SMALL = 5, 0.04  # a small cluster's rows, and its greatest share
CLEARANCE = 1.3  # no other row lies within this many of its radii
SURPRISE = 5.0  # minus the log of the chance of so empty a shell
SPARSER = 40.0  # an outlier's surroundings are this many times as sparse as its neighbours'
MOST_OUTLIERS = 0.04  # of the rows; more are no accidents
MARGIN = 1.5  # the body reaches this many times as far as the rows that were seen in it
_CELLS, _CELL_ROWS, _AXES, _TIGHTEST = 32, 2000, 16, 0.1


def _used_columns(X: Floats) -> Bools:
    """Flags are left out beside measurements, or each rare combination would be a cluster."""
    varies, flags = np.ptp(X, axis=0) > 0, two_valued(X)
    return varies & ~(flags & (varies & ~flags).any())


class Isolation:
    """Distinct rows (n_rows, n_columns), each of which is one of the `rows` seen in `view`.

    `places` says which: rows that differ only in flags count as copies, and are no tight cluster.
    """

    def __init__(self, X: Floats, weights: Floats) -> None:
        self.places: Ints = np.arange(len(X))
        used = _used_columns(X)
        if not used.all() and used.any():
            seen = distinct_rows(np.ascontiguousarray(X[:, used]), weights)
            if FEWEST_ROWS <= len(seen.first) < len(X):
                X, weights, self.places = X[seen.first], seen.weights, seen.inverse
        self.weights, self._rng = weights, np.random.default_rng(0)
        self._drawn = draw(np.ones(len(X)), _CELL_ROWS, self._rng).rows
        self.view = self._local_view(X[self._drawn])
        self.rows = self.view(X)
        # On a grid, each sheet of rows would stand apart from the next.
        self._smooth = self.view(dequantized(X, self._rng))

    def _local_view(self, X: Floats) -> Transform:
        """Each column in units of its spread among nearby rows, which gaps do not inflate."""
        ones, used = np.ones(len(X)), _used_columns(X)
        mean, deviations = spreads(X, ones)
        standard = Transform(mean, np.where(deviations > 0, deviations, 1.0))
        rows = standard(dequantized(X, self._rng)) * used
        cells = self._parted_cells(rows, rows @ principal_axes(rows, ones, _AXES)[0].T)
        residuals = np.abs(rows - cluster_means(rows, cells)[cells])
        local = (1.25 * residuals.mean(axis=0)).clip(_TIGHTEST)  # 1 for a standard Gaussian
        axes = principal_axes(rows / local, ones, _AXES)[0]
        return standard.onto(axes * used / local)

    def _parted_cells(self, rows: Floats, projected: Floats) -> Ints:
        """The k-means cells that most shrink the columns, after the cost of naming each row's."""
        tiles, squares = Tiles(projected), np.square(rows).mean(axis=0)

        def gain(cells: Ints) -> float:
            shares = np.bincount(cells) / len(cells)
            within = squares - shares @ np.square(cluster_means(rows, cells))
            return float(shares @ np.log(shares) - np.log(within.clip(_TIGHTEST**2)).sum() / 2)

        path = descend(
            k_means(tiles, cluster_means(projected, self._cells(projected, _CELLS // 3)), 1),
            lambda moments: k_means(tiles, moments.means, 1),
            ward_costs,
            lambda moments: compacted(tiles.nearest(Prototypes.round(moments.means))),
        )
        return max(path, key=gain)

    def _cells(self, rows: Floats, count: int) -> Ints:
        tiles, count = Tiles(rows), max(1, min(count, len(rows) // 10))
        means = k_means(tiles, spread_out(rows, np.ones(len(rows)), count, self._rng), 4).means
        return compacted(tiles.nearest(Prototypes.round(means)))

    @lazy
    def index(self) -> NeighborIndex:
        return NeighborIndex(as_points(self._smooth))

    @lazy
    def knn(self) -> KnnDensity:
        return estimate_density(self.index, self.weights)

    @lazy
    def sparsest(self) -> Ints:
        """The rows, from the one whose neighbours are farthest."""
        return np.argsort(-self.knn.lengths[self.places, -1], kind="stable")

    def fringe(self, most_clusters: float) -> tuple[Fringe, Bools]:
        """The model, and which rows are in the body. Clusters are kept only up to a number."""
        centers, radii = self.rows[:0], self.weights[:0]
        if most_clusters and SMALL * len(self.rows) >= LEAST_CLUSTER:
            centers, radii = self._small_clusters()
        inside = np.linalg.norm(self.rows - centers[:, None], axis=2) <= radii[:, None]
        # Among many rows, a handful together are odd ones and no cluster.
        is_cluster = inside.sum(axis=1) >= min(LEAST_ROWS, len(self.rows) / 200)
        if is_cluster.sum() > most_clusters:
            inside, is_cluster = inside & False, is_cluster & False
        centers, radii, apart = centers[is_cluster], radii[is_cluster], inside.any(axis=0)
        found = Fringe(self.view, centers, radii, len(radii))
        body = ~apart & ~self._outliers()
        cover, reach = self._cover(body)
        centers, radii = np.vstack([centers, cover]), np.append(radii, reach)
        return replace(found, centers=centers, radii=radii), body[self.places]

    def _outliers(self) -> Bools:
        """By a local outlier factor (Breunig and colleagues, 2000), so sparse clusters stay."""
        knn = self.knn
        own = knn.lengths[:, : LEAST_CLUSTER - 1].mean(axis=1)
        around = np.sort(own[knn.neighbors.rows], axis=1)[:, knn.lengths.shape[1] // 4]
        ratios = own / np.maximum(around, np.median(own))
        least = max(SPARSER ** (1 / knn.dimension), np.quantile(ratios, 1 - MOST_OUTLIERS))
        return (ratios > least) & (self.weights < LEAST_CLUSTER * np.median(self.weights))

    def _small_clusters(self) -> tuple[Floats, Floats]:
        """Balls with a few rows in them and an empty shell around."""
        rows, knn = self._smooth, self.knn
        centers, radii, taken = [], [], np.zeros(len(rows), bool)
        # A cluster shows as a leap in its rows' distances, or else as a cell of its own.
        leaps = knn.lengths[:, LEAST_CLUSTER - 1 :] / knn.lengths[:, LEAST_CLUSTER - 2 : -1]
        starts = [
            np.append(i, knn.neighbors.rows[i, : LEAST_CLUSTER - 1 + leaps[i].argmax()])
            for i in np.argsort(-leaps.max(axis=1), kind="stable")[: _CELLS // 2]
        ]
        cells = self._cells(rows[self._drawn], _CELLS)
        small = np.flatnonzero(np.bincount(cells) <= SMALL * len(cells))
        for members in starts + [self._drawn[cells == cell] for cell in small]:
            if not taken[members].any() and (ball := self._clear_ball(members)):
                center, radius, members = ball
                if not taken[members].any():
                    centers.append(center)
                    radii.append(radius)
                    taken[members] = True
        return np.reshape(centers, (-1, rows.shape[1])), np.array(radii)

    def _clear_ball(self, members: Ints) -> tuple[Floats, float, Ints] | None:
        """The centre, radius and rows of the isolated cluster that these rows lead to, if any."""
        rows, most = self._smooth, int(SMALL * len(self._smooth))
        counts = np.arange(LEAST_CLUSTER, most + 1)
        dimension = min(self.knn.full_dimension, rows.shape[1])
        for least_ratio in (np.sqrt(CLEARANCE), CLEARANCE):  # the first round centres the ball
            center = rows[members].mean(axis=0)
            squares = self._squares - 2 * (rows @ center) + center @ center
            near = np.argpartition(squares, most)[: most + 1]
            near = near[np.argsort(squares[near], kind="stable")]
            gaps = np.sqrt(squares[near].clip(1e-24))
            ratios = gaps[counts] / gaps[counts - 1]
            if not (ratios > least_ratio).any():
                return None
            # Minus the log of how many such shells evenly scattered rows would leave.
            surprise = dimension * ((counts - 1) * np.log(ratios) - np.log(counts))
            best = np.where(ratios > least_ratio, surprise, -np.inf).argmax()
            members = near[: counts[best]]
        inner, ratio = gaps[counts[best] - 1], min(ratios[best], 3)
        is_clear = surprise[best] > np.log(len(rows)) + SURPRISE
        return (center, inner * (1 + ratio) / 2, members) if is_clear else None

    @lazy
    def _squares(self) -> Floats:
        return np.einsum("ij,ij->i", self._smooth, self._smooth)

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
