"""The rows on which candidates are built and judged, and the coordinates they are seen in."""

from contextlib import AbstractContextManager

import numpy as np

from coterie.algorithms.peaks.terrain import Terrain
from coterie.algorithms.prototypes.moments import Prototypes
from coterie.algorithms.prototypes.ridges import (
    rounding_variances,
    spread_of_copies,
    without_spikes,
)
from coterie.algorithms.prototypes.sweep import Tiles
from coterie.algorithms.prototypes.view import (
    View,
    centred_view,
    principal_axes,
    spreads,
)
from coterie.algorithms.sample import draw
from coterie.arrays import Floats, Ints
from coterie.auto.idle import idle_columns
from coterie.blocks import thread_limit
from coterie.distances import as_points
from coterie.lazy import lazy
from coterie.neighbors import NeighborIndex

MOST_SHAPE_DIMENSIONS = 3  # up to here, densities can be measured and shapes mean something
SHAPE_CORE, TABLE_CORE = 4000, 2000  # rows on which mixtures are fitted
TABLE_AXES, AXES = 48, 8  # principal axes for round groups, and for groups with a shape
LINKS = 10
FEWEST_FOR_THREADS = 500
IDLE_WEIGHT = 0.5  # of a column that can hold no groups; hints may still want a cut along it


class Space:
    """The field in some coordinates. `rows`, `weights` and `tiles` are the core's."""

    def __init__(self, field: "Field", view: View, ridge: Floats | float = 0.0) -> None:
        self.view, self.ridge, self._X = view, ridge, field.X
        self.rows, self.weights = view(field.X[field.core]), field.core_weights
        self.tiles = Tiles(self.rows, self.weights)
        self.features = self.rows.shape[1]
        self.wants_fit = not field.is_table  # tables are judged by other measures

    @lazy
    def all_rows(self) -> Floats:
        return self.rows if len(self.rows) == len(self._X) else self.view(self._X)

    @lazy
    def _all_tiles(self) -> Tiles:
        return Tiles(self.all_rows)

    def label_field(self, prototypes: Prototypes) -> Ints:
        return self._all_tiles.nearest(prototypes)


class Field:
    """Distinct rows with their weights, and a core of them, whose weights have a mean of 1."""

    def __init__(self, X: Floats, weights: Floats, rng: np.random.Generator) -> None:
        self.X, self.weights, self.rng = X, weights, rng
        mean, deviations = spreads(X, weights)
        standard = View(mean, np.where(deviations > 0, deviations, np.inf))
        self._standard = standard
        rank = len(principal_axes(standard(X), weights, MOST_SHAPE_DIMENSIONS + 1)[1])
        self.is_table = rank > MOST_SHAPE_DIMENSIONS
        self.votes = weights if self.is_table else self._without_spikes()
        self.core, counts = draw(self.votes, TABLE_CORE if self.is_table else SHAPE_CORE, rng)
        self.core_weights = counts / counts.mean()
        if self.is_table:  # one scale for all columns, and tails drawn in so that no outlier steers
            self._view = View(np.median(X, axis=0), standard.scale, tamed=True)
            if (idle := idle_columns(standard(X[self.core]))).any():
                self._view = self._view.onto(np.diag(np.where(idle, IDLE_WEIGHT, 1.0)))
        else:
            self._view = centred_view(X, weights)
        self._rows = self._view(X[self.core])
        self._axes, self._deviations = principal_axes(self._rows, self.core_weights, TABLE_AXES)
        if not self.is_table and len(self._axes) < rank:  # one column dwarfs another
            self._view, self._rows = standard, standard(X[self.core])
            self._axes, self._deviations = principal_axes(self._rows, self.core_weights, rank)

    def _without_spikes(self) -> Floats:
        if np.ptp(self.weights) == 0:
            return self.weights
        return without_spikes(self.weights, self.terrain.landscape.neighbors.rows)

    @lazy
    def terrain(self) -> Terrain:
        """Density peaks see the rows as they were given."""
        return Terrain(as_points(self.X), self.weights)

    @lazy
    def plain(self) -> Space:
        return Space(self, self._view.onto(self._axes))

    @lazy
    def scatter(self) -> float:
        """The squared distances from the plain core to its mean, summed."""
        return float(self._deviations @ self._deviations * len(self.core))

    @lazy
    def whitened(self) -> Space:
        axes = self._axes[:AXES] / self._deviations[:AXES, None]
        ridge = 1e-3 if self.is_table else 1e-7 + axes**2 @ rounding_variances(self._rows)
        space = Space(self, self._view.onto(axes), ridge)
        space.ridge += spread_of_copies(space.rows, self.votes[self.core])
        return space

    @lazy
    def linear(self) -> Space:
        """Leading axes, whitened, with the tails left as they are: a Gaussian stays Gaussian."""
        axes, deviations = self._standard_axes
        return Space(self, self._standard.onto(axes / deviations[:, None]), 1e-3)

    @lazy
    def is_correlated(self) -> bool:
        """Whether the leading axis holds more variance than independent columns could give it."""
        leading = self._standard_axes[1][0]
        return bool(leading > 1 + (np.sqrt(self.X.shape[1]) + 3) / np.sqrt(len(self.core)))

    @lazy
    def _standard_axes(self) -> tuple[Floats, Floats]:
        return principal_axes(self._standard(self.X[self.core]), self.core_weights, AXES)

    @lazy
    def neighbors(self) -> Ints:
        """Each core row's nearest others in the core."""
        return nearest_others(self.plain.rows, LINKS)

    def extend(self, labels: Ints) -> Ints:
        """From labels of the core to labels of every row, which follows the nearest core row."""
        return labels if len(self.core) == len(self.X) else labels[self._nearest_in_core]

    @lazy
    def _nearest_in_core(self) -> Ints:
        points = as_points(self.plain.all_rows)
        return NeighborIndex(points.take(self.core)).nearest(1, points).rows[:, 0]


def nearest_others(rows: Floats, count: int) -> Ints:
    """A lone row is its own neighbour."""
    if len(rows) == 1:
        return np.zeros((1, 1), np.int32)
    return NeighborIndex(as_points(rows)).nearest(min(count, len(rows) - 1)).rows


def threads_for(rows: Floats) -> AbstractContextManager[None]:
    """Fits of few rows are mostly Python, in which threads only wait for each other."""
    return thread_limit(1 if len(rows) < FEWEST_FOR_THREADS else None)
