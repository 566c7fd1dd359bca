"""The searched rows in one set of coordinates."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from coterie.cluster.prototypes.moments import Prototypes
from coterie.cluster.prototypes.ridges import rounding_variances, spread_of_copies
from coterie.cluster.prototypes.sweep import Tiles
from coterie.cluster.prototypes.transform import Transform, spreads
from coterie.core.arrays import Floats, Ints
from coterie.core.lazy import lazy
from coterie.distances import as_points
from coterie.neighbors import NeighborIndex
from coterie.neighbors.single_precision import nearest_in_single_precision

AXES = 8  # for groups with a shape


class Core(NamedTuple):
    """The searched rows `X`, and those among them on which candidates are built."""

    X: Floats
    rows: Ints
    weights: Floats  # with a mean of 1
    votes: Floats  # the weights before any sampling
    seed: int
    n_links: int  # from each row, in a neighbour graph
    is_high_dim: bool


class Space:
    """`rows`, `weights` and `tiles` are the core's, as seen in `view`."""

    def __init__(self, core: Core, view: Transform) -> None:
        self.core, self.view = core, view
        self.rows, self.weights = view(core.X[core.rows]), core.weights
        self.tiles = Tiles(self.rows, self.weights)
        self.features = self.rows.shape[1]
        self.ridge: Floats | float = 0.0  # added to every covariance, once whitened
        self.paths: dict[object, Any] = {}  # what families have found, for others to start from

    def rng(self) -> np.random.Generator:
        """Always the same draws, on whichever thread they are made."""
        return np.random.default_rng(self.core.seed)

    @lazy
    def all_rows(self) -> Floats:
        return self.rows if len(self.rows) == len(self.core.X) else self.view(self.core.X)

    @lazy
    def whitened(self) -> "Space":
        """The leading axes, each with a variance of 1."""
        deviations = spreads(self.rows[:, :AXES], self.weights)[1].clip(1e-150)
        view = self.view.onto(np.eye(self.features)[:AXES] / deviations[:, None])
        space = Space(self.core, view)
        space.ridge = 1e-3
        if not self.core.is_high_dim and view.axes is not None:
            unrotated = replace(view, axes=None)(self.core.X[self.core.rows])
            space.ridge = 1e-7 + np.square(view.axes) @ rounding_variances(unrotated)
        space.ridge += spread_of_copies(space.rows, self.core.votes)
        return space

    @lazy
    def neighbors(self) -> Ints:
        """Each core row's nearest others in the core."""
        return nearest_others(self.rows, self.core.n_links)

    def label_all(self, prototypes: Prototypes) -> Ints:
        return self._all_tiles.nearest(prototypes)

    def extend(self, labels: Ints) -> Ints:
        """From labels of the core to labels of every row, which follows the nearest core row."""
        return labels if len(self.rows) == len(self.core.X) else labels[self._nearest_in_core]

    @lazy
    def _all_tiles(self) -> Tiles:
        return Tiles(self.all_rows)

    @lazy
    def _nearest_in_core(self) -> Ints:
        points = as_points(self.all_rows)
        return NeighborIndex(points.take(self.core.rows)).nearest(1, points).rows[:, 0]


def nearest_others(rows: Floats, count: int) -> Ints:
    """A lone row is its own neighbour."""
    if len(rows) == 1:
        return np.zeros((1, 1), np.int32)
    count = min(count, len(rows) - 1)
    if rows.shape[1] > AXES:
        return nearest_in_single_precision(rows, count)
    return NeighborIndex(as_points(rows)).nearest(count).rows
