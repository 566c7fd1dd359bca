"""An assigner whose clusters have taken other numbers."""

from dataclasses import dataclass, replace

from coterie.cluster.assigners.composed import Composed
from coterie.cluster.assigners.flagged import OutlierFlagging
from coterie.cluster.assignment import Assigner, Assignment
from coterie.cluster.prototypes.model import PrototypeModel
from coterie.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Renumbered:
    """`inner`'s cluster k is called `numbers[k]`."""

    inner: Assigner
    numbers: Ints

    def assign(self, X: Floats) -> Assignment:
        return self.inner.assign(X).renamed(self.numbers)


def with_numbers(assigner: Assigner, numbers: Ints) -> Assigner:
    """Prototypes are renumbered from within, so that their memberships follow."""
    if isinstance(assigner, OutlierFlagging):
        return replace(assigner, inner=with_numbers(assigner.inner, numbers))
    if isinstance(assigner, PrototypeModel | Composed):
        return replace(assigner, numbers=numbers[assigner.numbers])
    return Renumbered(assigner, numbers)
