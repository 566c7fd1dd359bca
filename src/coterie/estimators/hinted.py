"""What the estimators that take hints share."""

import warnings
from collections.abc import Callable
from typing import Any, Self

from numpy.typing import ArrayLike

from coterie.cluster.sampling.distinct import Distinct, distinct_rows
from coterie.core.arrays import Floats
from coterie.core.parameters import check_choice
from coterie.estimators.base import Clusterer
from coterie.estimators.distributed import accepts_dask
from coterie.hints import Hints
from coterie.parallel import thread_limit


class BrokenHintsWarning(UserWarning):
    """Trusted hints had to be given up, because `n_clusters` is too small for them."""


class HintedClusterer(Clusterer):
    trust_hints: bool
    _fit: Callable[[Any, Floats, Distinct, Hints], Any]  # takes X as given, and as a matrix

    @accepts_dask
    def fit(
        self,
        X: ArrayLike,
        y: Any = None,
        *,
        must_link: ArrayLike | None = None,
        cannot_link: ArrayLike | None = None,
        known_labels: ArrayLike | None = None,
    ) -> Self:
        """Cluster the rows of X. `y` is ignored.

        `must_link` and `cannot_link` are pairs of row positions. `known_labels` has a label for
        each row, with -1, None or NaN where it is not known.
        """
        check_choice("trust_hints", self.trust_hints, (True, False))
        matrix = self._matrix(X)
        with thread_limit(self.n_jobs):
            rows = distinct_rows(matrix)
            hints = Hints.check(
                rows.inverse, must_link, cannot_link, known_labels, self.trust_hints
            )
            self._fit(X, matrix, rows, hints)
        self._publish_hints(hints)
        return self

    def _publish_hints(self, hints: Hints) -> None:
        self.broken_hints_ = hints.broken(self.labels_)
        if self.broken_hints_ and hints.trusted:
            warnings.warn(
                f"{len(self.broken_hints_)} of {len(hints)} hints were given up to make exactly "
                f"{self.n_clusters} clusters. broken_hints_ lists them.",
                BrokenHintsWarning,
                stacklevel=4,
            )
