"""The rows on which candidates are built and judged, and the coordinates they are seen in."""

from contextlib import AbstractContextManager

import numpy as np

from coterie.cluster.auto.screening import uninformative_columns
from coterie.cluster.peaks.density_graph import DensityGraph
from coterie.cluster.prototypes.moments import Prototypes
from coterie.cluster.prototypes.ridges import (
    rounding_variances,
    spread_of_copies,
    without_spikes,
)
from coterie.cluster.prototypes.sweep import Tiles
from coterie.cluster.prototypes.transform import (
    Transform,
    centring,
    principal_axes,
    spreads,
)
from coterie.cluster.sampling.sample import draw
from coterie.core.arrays import Floats, Ints
from coterie.core.lazy import lazy
from coterie.distances import as_points
from coterie.neighbors import NeighborIndex
from coterie.parallel import thread_limit

MOST_LOW_DIM = 3  # up to here, densities can be measured and shapes mean something
LOW_DIM_CORE, HIGH_DIM_CORE = 4000, 2000  # rows on which mixtures are fitted
ROUND_AXES, AXES = 48, 8  # principal axes for round groups, and for groups with a shape
LINKS = 10
FEWEST_FOR_THREADS = 500
UNINFORMATIVE_WEIGHT = (
    0.5  # of a column that can hold no groups; hints may still want a cut along it
)


class Space:
    """The field in some coordinates. `rows`, `weights` and `tiles` are the core's."""

    def __init__(self, data: "SearchData", view: Transform, ridge: Floats | float = 0.0) -> None:
        self.view, self.ridge, self._X = view, ridge, data.X
        self.rows, self.weights = view(data.X[data.core]), data.core_weights
        self.tiles = Tiles(self.rows, self.weights)
        self.features = self.rows.shape[1]
        self.wants_fit = not data.is_high_dim  # tables are judged by other measures

    @lazy
    def all_rows(self) -> Floats:
        return self.rows if len(self.rows) == len(self._X) else self.view(self._X)

    @lazy
    def _all_tiles(self) -> Tiles:
        return Tiles(self.all_rows)

    def label_all(self, prototypes: Prototypes) -> Ints:
        return self._all_tiles.nearest(prototypes)


class SearchData:
    """Distinct rows with their weights, and a core of them, whose weights have a mean of 1."""

    def __init__(self, X: Floats, weights: Floats, rng: np.random.Generator) -> None:
        self.X, self.weights, self.rng = X, weights, rng
        mean, deviations = spreads(X, weights)
        standard = Transform(mean, np.where(deviations > 0, deviations, np.inf))
        self._standard = standard
        rank = len(principal_axes(standard(X), weights, MOST_LOW_DIM + 1)[1])
        self.is_high_dim = rank > MOST_LOW_DIM
        self.votes = weights if self.is_high_dim else self._without_spikes()
        self.core, counts = draw(
            self.votes, HIGH_DIM_CORE if self.is_high_dim else LOW_DIM_CORE, rng
        )
        self.core_weights = counts / counts.mean()
        if (
            self.is_high_dim
        ):  # one scale for all columns, and tails drawn in so that no outlier steers
            self._view = Transform(np.median(X, axis=0), standard.scale, tamed=True)
            if (uninformative := uninformative_columns(standard(X[self.core]))).any():
                self._view = self._view.onto(
                    np.diag(np.where(uninformative, UNINFORMATIVE_WEIGHT, 1.0))
                )
        else:
            self._view = centring(X, weights)
        self._rows = self._view(X[self.core])
        self._axes, self._deviations = principal_axes(self._rows, self.core_weights, ROUND_AXES)
        if not self.is_high_dim and len(self._axes) < rank:  # one column dwarfs another
            self._view, self._rows = standard, standard(X[self.core])
            self._axes, self._deviations = principal_axes(self._rows, self.core_weights, rank)

    def _without_spikes(self) -> Floats:
        if np.ptp(self.weights) == 0:
            return self.weights
        return without_spikes(self.weights, self.density_graph.knn_density.neighbors.rows)

    @lazy
    def density_graph(self) -> DensityGraph:
        """Density peaks see the rows as they were given."""
        return DensityGraph(as_points(self.X), self.weights)

    @lazy
    def principal(self) -> Space:
        return Space(self, self._view.onto(self._axes))

    @lazy
    def scatter(self) -> float:
        """The squared distances from the plain core to its mean, summed."""
        return float(self._deviations @ self._deviations * len(self.core))

    @lazy
    def whitened(self) -> Space:
        axes = self._axes[:AXES] / self._deviations[:AXES, None]
        ridge = 1e-3 if self.is_high_dim else 1e-7 + axes**2 @ rounding_variances(self._rows)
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
        return nearest_others(self.principal.rows, LINKS)

    def extend(self, labels: Ints) -> Ints:
        """From labels of the core to labels of every row, which follows the nearest core row."""
        return labels if len(self.core) == len(self.X) else labels[self._nearest_in_core]

    @lazy
    def _nearest_in_core(self) -> Ints:
        points = as_points(self.principal.all_rows)
        return NeighborIndex(points.take(self.core)).nearest(1, points).rows[:, 0]


def nearest_others(rows: Floats, count: int) -> Ints:
    """A lone row is its own neighbour."""
    if len(rows) == 1:
        return np.zeros((1, 1), np.int32)
    return NeighborIndex(as_points(rows)).nearest(min(count, len(rows) - 1)).rows


def threads_for(rows: Floats) -> AbstractContextManager[None]:
    """Fits of few rows are mostly Python, in which threads only wait for each other."""
    return thread_limit(1 if len(rows) < FEWEST_FOR_THREADS else None)
