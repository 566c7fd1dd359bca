"""Fit on some of many rows, without losing a small cluster that lies far from the rest."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coterie.algorithms.assignment import Assignment
from coterie.algorithms.summary import summarize
from coterie.arrays import Floats, Ints
from coterie.blocks import map_blocks
from coterie.distances import Coordinates, Metric

SEEN = 40  # a cluster with this many rows in the sample can speak for itself
LEAST_ROWS = 12  # fewer far-off rows are outliers, not a cluster
CLEARANCE = 2.0  # no other row lies within this many of an outpost's radii
_CELLS = 64


class Sample(NamedTuple):
    rows: Ints
    weights: Floats


def draw(weights: Floats, size: int, rng: np.random.Generator) -> Sample:
    """All the distinct rows with their weights, or about `size` drawn in proportion to them.

    The draws are evenly spaced through the sorted rows, which strays less than independent ones.
    """
    if len(weights) <= size:
        return Sample(np.arange(len(weights)), weights)
    running = np.cumsum(weights)
    marks = (np.arange(size) + rng.random(size)) * (running[-1] / size)
    hit = np.searchsorted(running, marks).clip(max=len(weights) - 1)
    rows, counts = np.unique(hit, return_counts=True)
    return Sample(rows, counts.astype(np.float64))


@dataclass(frozen=True)
class Outposts:
    """Balls, each around a cluster too small to show in a sample, with nothing else near."""

    centers: Coordinates
    radii: Floats

    def none(self) -> "Outposts":
        return Outposts(self.centers.take(slice(0)), self.radii[:0])

    def locate(self, X: Floats) -> Ints:
        """The ball that each row is in, or -1."""
        if not len(self.radii) or not len(X):
            return np.full(len(X), -1)

        def look(block: slice) -> Ints:
            inside = self.centers.distances(self.centers.like(X[block])) <= self.radii[:, None]
            return np.where(inside.any(axis=0), inside.argmax(axis=0), -1)

        return np.concatenate(map_blocks(look, len(X), 4096))

    def claim(self, X: Floats, rest: Assignment, first_label: int) -> Assignment:
        """`rest`, but with the rows inside the balls in clusters of their own."""
        if not len(self.radii):
            return rest
        balls = self.locate(X)
        return Assignment(
            np.where(balls < 0, rest.labels, first_label + balls),
            np.where(balls < 0, rest.confidence, 1.0),
            np.where(balls < 0, rest.runner_up, rest.labels),
        )


def find_outposts(X: Floats, weights: Floats, sample_size: int) -> Outposts:
    """The isolated clusters among distinct rows that a sample of this size would miss."""
    metric = Metric.fit(X)
    points = Coordinates(metric, metric.embed(X))
    most = min(SEEN * len(X) // sample_size, len(X) // 10)
    centers, radii = np.empty((0, X.shape[1])), np.empty(0)
    if len(X) <= sample_size or most < LEAST_ROWS:
        return Outposts(Coordinates(metric, centers), radii)
    summary = summarize(points.rows, weights, _CELLS)
    counts = np.bincount(summary.cell_of_row)
    small = Coordinates(metric, summary.centroids[(counts <= most) & (counts >= LEAST_ROWS // 2)])

    def nearest_in(block: slice) -> Floats:
        tile = small.distances(points.take(block))
        return (
            np.partition(tile, most, axis=1)[:, : most + 1].copy() if tile.shape[1] > most else tile
        )

    parts = map_blocks(nearest_in, len(X) if len(small) else 0, max(1 << 14, 8 * most))
    for cell, gaps in enumerate(np.sort(np.hstack(parts), axis=1) if parts else []):
        gaps = gaps[LEAST_ROWS - 1 : most + 1]
        jumps = np.flatnonzero(gaps[1:] > CLEARANCE * gaps[:-1])
        center = small.take(slice(cell, cell + 1))
        known = (center.distances(Coordinates(metric, centers)) <= radii).any()
        if len(jumps) and not known:
            centers = np.vstack([centers, center.rows])
            radii = np.append(radii, gaps[jumps[0]] * (1 + CLEARANCE) / 2)
    return Outposts(Coordinates(metric, centers), radii)
