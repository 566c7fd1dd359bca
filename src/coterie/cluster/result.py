"""What every method returns."""

from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np

from coterie.cluster.assigners.renumbered import with_numbers
from coterie.cluster.assignment import Assigner, Assignment
from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.lazy import Deferred

# The fields that follow the clusters' numbers, and those with a value for each row. Each of the
# latter has the value that a row gets if the fit did not see it.
PER_CLUSTER = ("centers", "center_rows", "covariances")
PER_ROW = {"density": np.nan, "delta": np.nan, "outliers": False}


@dataclass(frozen=True)
class Diagnostics:
    """How a method reached its answer. Each method has a subclass, beside its `fit`."""


Kind = TypeVar("Kind", bound=Diagnostics)


@dataclass(frozen=True, kw_only=True)
class ClusterResult:
    """A clustering of n rows of d features into k clusters, numbered from 0 by falling weight.

    What a method does not give is None. After a fit on Dask, arrays of n rows are Dask arrays.
    """

    assignment: Assignment  # three arrays of (n,)
    assigner: Assigner  # places new rows
    n_clusters: int
    centers: Floats | None = None  # (k, d); None for a precomputed matrix
    center_rows: Ints | None = None  # (k,): positions, where the centres are rows
    covariances: Floats | None = None  # (k, d, d)
    memberships: Floats | None = None  # (n, k), each row summing to 1
    density: Floats | None = None  # (n,)
    delta: Floats | None = None  # (n,): the distance to the nearest denser row
    outliers: Bools | None = None  # (n,)
    sample_rows: Ints | None = None  # the sorted positions of the rows fitted, unless all were
    n_hints: int = 0
    broken_hints: list[tuple[int, int, bool]] = field(default_factory=list)
    diagnostics: Diagnostics = Diagnostics()
    measure_stability: Deferred[float | None] | None = None
    alternatives: "Deferred[list[ClusterResult]] | None" = None  # on Dask, of the rows fitted

    @property
    def labels(self) -> Ints:
        return self.assignment.labels

    @property
    def stability(self) -> float | None:
        """How well the answer comes back on other rows, from 0 to 1. The first call refits."""
        return None if self.measure_stability is None else self.measure_stability()

    def diagnostics_as(self, kind: type[Kind]) -> Kind:
        """For a caller that knows which method ran."""
        assert isinstance(self.diagnostics, kind)
        return self.diagnostics

    def present(self, *names: str) -> dict[str, Any]:
        """Those of these fields that are not None."""
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def renumbered(self, numbers: Ints) -> Self:
        """With cluster c called `numbers[c]`."""
        order = np.argsort(numbers)
        return replace(
            self,
            assignment=self.assignment.renamed(numbers),
            assigner=with_numbers(self.assigner, numbers),
            memberships=None if self.memberships is None else self.memberships[:, order],
            **{name: values[order] for name, values in self.present(*PER_CLUSTER).items()},
        )
