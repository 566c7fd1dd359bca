"""The rows on which candidates are built and judged, and the views in which they are seen."""

from contextlib import AbstractContextManager
from dataclasses import replace

import numpy as np

from coterie.cluster.auto import views
from coterie.cluster.auto.lens import choose_lens, factor_lens
from coterie.cluster.auto.space import AXES, Core, Space, nearest_others
from coterie.cluster.peaks.density_graph import DensityGraph
from coterie.cluster.prototypes.ridges import without_spikes
from coterie.cluster.prototypes.transform import Transform, centring, principal_axes, spreads
from coterie.cluster.sampling.sample import draw
from coterie.cluster.structure.existence import bystanders, tested_rows
from coterie.cluster.structure.screening import Screening, screen
from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.lazy import lazy
from coterie.distances import as_points
from coterie.distances.scales import are_components, share_a_scale, two_valued
from coterie.parallel import thread_limit

MOST_LOW_DIM = 3  # up to here, densities can be measured and shapes mean something
LOW_DIM_CORE, HIGH_DIM_CORE = 4000, 2000  # rows on which mixtures are fitted
TABLE_AXES, EMBEDDING_AXES = 48, 96
# An embedding has at least so many measurements, and under this share of them on `AXES` axes.
EMBEDDING_COLUMNS, EMBEDDING_SHARE = 64, 0.6
LINKS, EMBEDDING_LINKS = 10, 15
FEWEST_FOR_THREADS = 500
UNINFORMATIVE_WEIGHT = 0.3  # of a column that holds no groups; hints may still want a cut along it
_GLANCED_ROWS, _SPARSE = 500, 0.05  # as sparse as counts of words
_BEYOND_CHANCE, _COMPONENT_ROWS = 1.1, 5000
FLAG_BLUR = 1.5  # times the step between its two values


class SearchData:
    """Distinct rows with their weights, and a core of them, whose weights have a mean of 1.

    There are three kinds. Rows are *low-dimensional* if their informative columns span at most
    three dimensions; an *embedding* if they spread over very many; and otherwise a *table*.
    """

    def __init__(
        self, X: Floats, weights: Floats, seed: int, scale: str, is_embedding: bool
    ) -> None:
        self.X, self.weights, self._scale, self.is_embedding = X, weights, scale, is_embedding
        mean, deviations = spreads(X, weights)
        self._varies, self.flags = deviations > 0, two_valued(X)
        self._standard = Transform(mean, np.where(self._varies, deviations, 1.0))
        self.kept, leading = self._informative_columns()
        self.is_high_dim = len(leading) > MOST_LOW_DIM
        self.lens, self.votes = None, weights
        if not self.is_high_dim and self.kept.any():
            smooth = self.screening.smooth
            self.lens = choose_lens(self._standard, self.kept, smooth, len(leading), scale)
        elif self.is_high_dim and not is_embedding and not self.flags.any():
            self.lens = factor_lens(self._standard, self.screening.smooth, MOST_LOW_DIM, scale)
            self.is_high_dim = self.lens is None
        if not self.is_high_dim and self.kept.any() and np.ptp(weights) > 0:
            self.votes = without_spikes(weights, self.density_graph.knn_density.neighbors.rows)
        size = len(X) if self.is_embedding else HIGH_DIM_CORE if self.is_high_dim else LOW_DIM_CORE
        self.core, counts = draw(self.votes, size, np.random.default_rng(seed))
        self.core_weights = counts / counts.mean()
        links = EMBEDDING_LINKS if self.is_embedding else LINKS
        links = int(np.clip(len(self.core) // 20, LINKS // 2, links)) if self.is_high_dim else links
        votes = self.votes[self.core]
        self._core = Core(X, self.core, self.core_weights, votes, seed, links, self.is_high_dim)

    @lazy
    def screening(self) -> Screening:
        if self.is_embedding:  # no single column of it means much, but a leading axis may
            return screen(tested_rows(self.principal.rows[:, : 2 * AXES], self.core_weights))
        return screen(self._standard(tested_rows(self.X, self.weights)))

    def _informative_columns(self) -> tuple[Bools, Floats]:
        """The columns that count in full, and the deviations along the leading axes searched."""
        if self.is_embedding:
            return self._varies, np.ones(AXES)
        leading = self._leading_deviations(self._varies)
        if len(leading) <= MOST_LOW_DIM:
            return self._varies, leading
        kept = self._varies & ~self.screening.uninformative & ~bystanders(self.screening)
        if (kept != self._varies).any() and not self.flags[kept].any():
            fewer = self._leading_deviations(kept)
            return kept, fewer if len(fewer) <= MOST_LOW_DIM else leading
        return kept, leading

    def _leading_deviations(self, columns: Bools) -> Floats:
        some = slice(None, None, 1 + len(self.X) // 1000 if self.X.shape[1] > AXES else 1)
        return principal_axes(self._standard(self.X[some]) * columns, self.weights[some], AXES)[1]

    @lazy
    def density_graph(self) -> DensityGraph:
        return DensityGraph(as_points(self.lens(self.X) if self.lens else self.X), self.weights)

    @lazy
    def shares_scale(self) -> bool:
        return self._scale == "none" or (self._scale == "auto" and share_a_scale(self.X))

    @lazy
    def measured_share(self) -> float:
        """How much of the table is informative measurements. Some three flags make one category."""
        measured = int((self.kept & ~self.flags).sum())
        return float(measured / max(measured + self.flags.sum() / 3, 1e-9))

    def seen_in(self, view: Transform) -> Space:
        return Space(self._core, view)

    def space(self, name: str) -> Space | None:
        """One of the views below, or None where it would show nothing new."""
        return getattr(self, name)

    @lazy
    def principal(self) -> Space:
        """The main view. As in the others, its axes are the principal ones."""
        if not self.is_high_dim:
            view = self.lens or centring(self.X, self.weights)
            return self.seen_in(view.onto(self._axes(view(self.X[self.core]))))
        if self.shares_scale:
            return self._rotated(centring(self.X, self.weights), np.ones(self.X.shape[1]))
        return self._rotated(*self._tamed)

    @lazy
    def all_columns(self) -> Space | None:
        """Standardised, where the main view leaves columns out."""
        axes = None if self.lens is None else self.lens.axes
        if axes is None or len(axes) == self._varies.sum():
            return None
        return self._rotated(self._standard, np.ones(self.X.shape[1]))

    @lazy
    def unskewed(self) -> Space:
        if self.shares_scale:
            return self.principal
        return self._rotated(*views.unskewed(self.X[self.core], self._standard, self.flags))

    @lazy
    def ranged(self) -> Space:
        if self.shares_scale:
            return self.principal
        return self._rotated(*views.ranged(self.X[self.core], self._standard))

    @lazy
    def half_whitened(self) -> Space:
        """Between the main view and its whitening: one strong factor counts for less."""
        main = self.principal
        return self.seen_in(main.view.onto(np.diag(main.rows.std(axis=0).clip(1e-150) ** -0.5)))

    @lazy
    def directions(self) -> Space:
        """Rows at unit length about the centre, so that distances are those of the cosine."""
        return self._at_unit_length(self.principal)

    @lazy
    def half_whitened_directions(self) -> Space:
        return self._at_unit_length(self.half_whitened)

    @lazy
    def measurements(self) -> Space | None:
        """Without the flags, which may only slice the groups that measurements show."""
        if not 0 < self.measured_share < 1 or self.shares_scale:
            return None
        view, weights = self._tamed
        return self._rotated(view, weights * ~self.flags)

    @lazy
    def blurred_neighbors(self) -> Ints:
        """In the half-whitened view, with each flag spread out so that alone it parts nothing."""
        if not self.flags.any():
            return self.half_whitened.neighbors
        X = self.X[self.core]
        shifts = (self.principal.rng().random(X.shape) - 0.5) * self.flags
        rows = self.half_whitened.view(X + FLAG_BLUR * shifts * np.ptp(X, axis=0))
        return nearest_others(rows, self._core.n_links)

    @lazy
    def _tamed(self) -> tuple[Transform, Floats]:
        return views.tamed(self.X[self.core], self._standard, self.flags)

    def _at_unit_length(self, space: Space) -> Space:
        return self.seen_in(replace(space.view, origin=self._standard.origin, length=1.0))

    def _rotated(self, view: Transform, weights: Floats) -> Space:
        weights = weights * np.where(self.kept, 1.0, UNINFORMATIVE_WEIGHT) * self._varies
        return self.seen_in(view.onto(self._axes(view(self.X[self.core]) * weights) * weights))

    def _axes(self, rows: Floats) -> Floats:
        most = EMBEDDING_AXES if self.is_embedding else TABLE_AXES
        return principal_axes(rows, self.core_weights, most)[0]


def is_embedding(rows: Floats) -> bool:
    """Whether the rows spread over very many measurements or rare flags, along many axes."""
    X = rows[:: 1 + len(rows) // _GLANCED_ROWS].astype(np.float64)
    if X.shape[1] < EMBEDDING_COLUMNS or len(X) <= 2 * AXES:
        return False
    ones = np.ones(len(X))
    (mean, deviations), flags = spreads(X, ones), two_valued(X)
    varies = deviations > 0
    is_sparse = varies.sum() >= 2 * EMBEDDING_COLUMNS and (X.min(axis=0) != X).mean() < _SPARSE
    if not is_sparse and (varies & ~flags).sum() < max(EMBEDDING_COLUMNS - AXES, flags.sum()):
        return False
    leading = principal_axes((X - mean)[:, varies] / deviations[varies], ones, AXES)[1]
    if leading @ leading >= EMBEDDING_SHARE * varies.sum():
        return False
    # Where a few columns hold all the groups, the rest stay under Marchenko and Pastur's bound.
    # So do principal components, whose spreads already say which matter.
    are_related = leading[0] > _BEYOND_CHANCE * (1 + np.sqrt(varies.sum() / len(X)))
    if (
        is_sparse
        or are_related
        or are_components(rows[:: 1 + len(rows) // _COMPONENT_ROWS, varies])
    ):
        return True
    return not bystanders(screen(X[:, varies])).any()


def threads_for(rows: Floats) -> AbstractContextManager[None]:
    """Fits of few rows are mostly Python, in which threads only wait for each other."""
    return thread_limit(1 if len(rows) < FEWEST_FOR_THREADS else None)
