"""Find the small, far-off clusters that a sample of many rows would miss."""

from dataclasses import dataclass

import numpy as np

from coterie.cluster.assignment import Assignment, cluster_means, compacted
from coterie.cluster.sampling.coreset import summarize
from coterie.core.arrays import Floats, Ints
from coterie.distances import Coordinates, Metric
from coterie.distances.composite import farthest_first
from coterie.parallel import map_blocks

SEEN = 40  # a cluster with this many rows in the sample can speak for itself
LEAST_ROWS = 12  # fewer far-off rows are outliers, not a cluster
CLEARANCE = 2.0  # no other row lies within this many of a cluster's radii
NARROW_CLEARANCE = 1.5  # or this many, in many dimensions
_CELLS, _TRAVERSED_ROWS = 64, 20_000


@dataclass(frozen=True)
class RareClusters:
    """Balls, each around a cluster too small to show in a sample, with nothing else near."""

    centers: Coordinates
    radii: Floats

    def none(self) -> "RareClusters":
        return RareClusters(self.centers.take(slice(0)), self.radii[:0])

    def locate(self, X: Floats) -> Ints:
        """The ball that each row is in, or -1."""
        if not len(self.radii) or not len(X):
            return np.full(len(X), -1)

        def look(block: slice) -> Ints:
            inside = self.centers.distances(self.centers.like(X[block])) <= self.radii[:, None]
            return np.where(inside.any(axis=0), inside.argmax(axis=0), -1)

        return np.concatenate(map_blocks(look, len(X), _block_rows(self.centers)))

    def claim(self, X: Floats, rest: Assignment, first_label: int) -> Assignment:
        """Move the rows inside the balls to clusters of their own, in place."""
        if not len(self.radii):
            return rest
        balls = self.locate(X)
        rows = np.flatnonzero(balls >= 0)
        rest.runner_up[rows] = rest.labels[rows]
        rest.labels[rows], rest.confidence[rows] = first_label + balls[rows], 1.0
        return rest


def find_rare_clusters(X: Floats, weights: Floats, sample_size: int) -> RareClusters:
    """The isolated clusters among distinct rows that a sample of this size would miss."""
    metric = Metric.fit(X[:: 1 + len(X) // 1000])
    most = min(SEEN * len(X) // sample_size, len(X) // 10)
    centers, radii = np.empty((0, X.shape[1])), np.empty(0)
    if len(X) <= sample_size or most < LEAST_ROWS:
        return RareClusters(Coordinates(metric, centers), radii)
    points = Coordinates(metric, metric.embed(X))
    nearest = _nearest_distances(points, *_seeds(points, weights, most), most)
    balls = [(center, _clear_radius(gaps[: most + 1])) for center, gaps in nearest]
    for center, radius in balls + _far_point_masses(points, weights):
        if radius and not (center.distances(Coordinates(metric, centers)) <= radii).any():
            centers, radii = np.vstack([centers, center.rows]), np.append(radii, radius)
    return RareClusters(Coordinates(metric, centers), radii)


def _far_point_masses(points: Coordinates, weights: Floats) -> list[tuple[Coordinates, float]]:
    """Balls around much-copied rows that lie far beyond all the rows that are not."""
    copied = weights >= LEAST_ROWS * np.median(weights[:: 1 + len(weights) // 1000])
    if not copied.any():
        return []
    others = points.take(np.flatnonzero(~copied)[:: 1 + len(points) // _TRAVERSED_ROWS])
    middle = Coordinates(points.metric, others.rows.mean(axis=0, keepdims=True))
    reach, point_masses = middle.distances(others).max(), points.take(np.flatnonzero(copied))
    far = np.flatnonzero(middle.distances(point_masses)[0] > (2 + CLEARANCE) * reach)
    return [(point_masses.take(slice(row, row + 1)), float(reach)) for row in far[:_CELLS]]


def _seeds(points: Coordinates, weights: Floats, most: int) -> tuple[Floats, Floats]:
    """The centres and spreads of cells that hold few rows."""

    def summarised(block: slice) -> tuple[Floats, Floats]:
        cells = summarize(points.rows[block], weights[block], _CELLS).cell_of_row
        return _small_cells(points.take(block), cells, most)

    found = map_blocks(summarised, len(points), max(_TRAVERSED_ROWS, -(-len(points) // 2)))
    if points.uses_products:  # a summary cuts along one feature at a time, which parts little here
        step = 1 + len(points) // _TRAVERSED_ROWS
        some = points.take(slice(None, None, step))
        found.append(_small_cells(some, _far_apart_cells(some.rows), most // step))
    centers, spreads = zip(*found, strict=True)
    return np.vstack(centers), np.concatenate(spreads)


def _far_apart_cells(X: Floats) -> Ints:
    """Cells around rows of which each is the farthest from all those before it."""
    X = (X - X.mean(axis=0)).astype(np.float32)
    norms = np.einsum("ij,ij->i", X, X)
    squares = farthest_first(lambda row: norms + norms[row] - 2 * (X @ X[row]), len(X), _CELLS // 2)
    return squares.argmin(axis=1)


def _small_cells(points: Coordinates, cells: Ints, most: int) -> tuple[Floats, Floats]:
    counts = np.bincount(cells)
    rows = np.flatnonzero(((counts <= most) & (counts >= 4))[cells])
    if not len(rows):
        return points.rows[:0], np.empty(0)
    members, cells = points.take(rows), compacted(cells[rows])
    centers = cluster_means(members.rows, cells)
    gaps = members.paired(Coordinates(points.metric, centers[cells]))
    return centers, np.bincount(cells, gaps) / np.bincount(cells)


def _nearest_distances(
    points: Coordinates, centers: Floats, spreads: Floats, most: int
) -> list[tuple[Coordinates, Floats]]:
    """Each centre that may be isolated, with its distances to the nearest points, in order."""
    seeds = Coordinates(points.metric, centers)
    some = points.take(slice(None, None, max(1, most // 50)))
    count = min(len(some), 2 * (most + 1) * len(some) // len(points))
    # An empty shell is empty in a sample too, which rules out most centres cheaply.
    sampled = np.maximum(np.sort(seeds.distances(some), axis=1)[:, :count], spreads[:, None])
    inner = np.hstack([spreads[:, None], sampled[:, :-1]])
    shells = sampled > NARROW_CLEARANCE * inner
    hopeful = np.flatnonzero(shells.any(axis=1))
    if not len(hopeful):
        return []
    seeds = seeds.take(hopeful)
    bounds = 1.001 * (sampled * shells).max(axis=1)[hopeful]

    def collect(block: slice) -> tuple[Ints, Floats]:
        tile = seeds.distances(points.take(block))
        close = np.flatnonzero(tile <= bounds[:, None])
        return close // tile.shape[1], tile.ravel()[close]

    found = map_blocks(collect, len(points), _block_rows(seeds))
    owners, gaps = map(np.concatenate, zip(*found, strict=True))
    return [(seeds.take(slice(s, s + 1)), np.sort(gaps[owners == s])) for s in range(len(seeds))]


def _block_rows(centers: Coordinates) -> int:
    return max(1024, (1 << 18) // sum(centers.rows.shape))


def _clear_radius(gaps: Floats) -> float:
    """The middle of the first wide, empty shell around a centre, or 0 if there is none.

    In many dimensions all of a cluster's rows lie at nearly one distance from its centre, so
    a narrower shell is as telling.
    """
    inner, outer = gaps[LEAST_ROWS - 1 : -1], gaps[LEAST_ROWS:]
    clear = (outer > CLEARANCE * inner) | (
        outer > np.maximum(NARROW_CLEARANCE * inner, inner + 2 * (inner - gaps[0]))
    )
    return float((inner + np.minimum(outer, 3 * inner))[clear.argmax()] / 2) if clear.any() else 0.0
