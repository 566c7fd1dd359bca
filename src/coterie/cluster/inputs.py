"""What every method is given: a `Dataset`, and its own subclass of `Params`."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from coterie.cluster.sampling.distinct import Distinct, distinct_rows
from coterie.cluster.sampling.subsample import Subsample
from coterie.core.arrays import Floats, Ints
from coterie.core.lazy import lazy
from coterie.core.parameters import check_choice, generator
from coterie.hints import Hints


class Supervision(NamedTuple):
    """Hints as a user gives them, not yet checked: pairs of row positions, and a label a row."""

    must_link: Any = None
    cannot_link: Any = None
    known_labels: Any = None


@dataclass(frozen=True)
class Dataset:
    """The rows to cluster. Only a method with the ability is given supervision."""

    X: Floats  # (n, d), or (n, n) if precomputed: finite, writable float64 in C order
    weights: Floats | None = None  # (n,), at least 0
    supervision: Supervision = field(default_factory=Supervision)
    subsample: Subsample | None = None  # of a Dask table, if X is its matrix

    @lazy
    def distinct(self) -> Distinct:
        return distinct_rows(self.X, self.weights)

    @lazy
    def hinted_rows(self) -> Ints:
        if all(given is None for given in self.supervision):
            return np.empty(0, np.int64)
        return self.hints(trusted=False).rows

    def hints(self, trusted: bool = True) -> Hints:
        check_choice("trust_hints", trusted, (True, False))
        return Hints.check(self.distinct.inverse, *self.supervision, trusted)


@dataclass(frozen=True, kw_only=True)
class Params:
    """A subclass has the parameters of its method's estimator, and checks them when it is made."""

    n_clusters: int | None = None
    random_state: Any = 0
    n_jobs: int | None = None

    def rng(self) -> np.random.Generator:
        return generator(self.random_state)

    def listing_rows(self) -> list[str]:
        """The parameters whose values name or list single rows."""
        return []

    def checks_outliers(self) -> bool:
        """Whether outliers are set aside before the method runs. A paper's form sees every row."""
        return False
