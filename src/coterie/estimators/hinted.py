"""What the estimators that take hints share."""

import warnings
from typing import Any, Self

from numpy.typing import ArrayLike

from coterie.cluster.inputs import Supervision
from coterie.cluster.result import ClusterResult
from coterie.estimators.base import Clusterer


class BrokenHintsWarning(UserWarning):
    """Trusted hints had to be given up, because `n_clusters` is too small for them."""


class HintedClusterer(Clusterer):
    trust_hints: bool

    def fit(
        self,
        X: ArrayLike,
        y: Any = None,
        sample_weight: ArrayLike | None = None,
        *,
        must_link: ArrayLike | None = None,
        cannot_link: ArrayLike | None = None,
        known_labels: ArrayLike | None = None,
    ) -> Self:
        """Cluster the rows of X. `y` is ignored. A row of weight w counts as w copies of it.

        `must_link` and `cannot_link` are pairs of row positions. `known_labels` has a label for
        each row, with -1, None or NaN where it is not known.
        """
        return self._fit(X, Supervision(must_link, cannot_link, known_labels), sample_weight)

    def _publish(self, result: ClusterResult) -> None:
        super()._publish(result)
        self.broken_hints_ = result.broken_hints

    def _warn(self, result: ClusterResult) -> None:
        super()._warn(result)
        if result.broken_hints and self.trust_hints:
            warnings.warn(
                f"{len(result.broken_hints)} of {result.n_hints} hints were given up to make "
                f"exactly {self.n_clusters} clusters. broken_hints_ lists them.",
                BrokenHintsWarning,
                stacklevel=4,
            )
