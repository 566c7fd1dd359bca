"""What the estimators that take hints share."""

import warnings
from typing import Any

from coterie.arrays import Ints
from coterie.estimators.base import Clusterer
from coterie.estimators.checks import check_choice
from coterie.hints import Hints


class BrokenHintsWarning(UserWarning):
    """Trusted hints had to be given up, because `n_clusters` is too small for them."""


class HintedClusterer(Clusterer):
    trust_hints: bool

    def _check_hints(
        self, ranks: Ints, must_link: Any, cannot_link: Any, known_labels: Any
    ) -> Hints:
        check_choice("trust_hints", self.trust_hints, (True, False))
        return Hints.check(ranks, must_link, cannot_link, known_labels, self.trust_hints)

    def _publish_hints(self, hints: Hints) -> None:
        self.broken_hints_ = hints.broken(self.labels_)
        if self.broken_hints_ and hints.trusted:
            warnings.warn(
                f"{len(self.broken_hints_)} of {len(hints)} hints were given up to make exactly "
                f"{self.n_clusters} clusters. broken_hints_ lists them.",
                BrokenHintsWarning,
                stacklevel=4,
            )
