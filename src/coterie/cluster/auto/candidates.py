"""A grouping that is worth considering, and the interface of the families that propose them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coterie.cluster.assigners.nearest_rows import NearestRows
from coterie.cluster.assignment import compacted, renumbered
from coterie.cluster.auto.data import SearchData
from coterie.cluster.auto.space import Space
from coterie.cluster.prototypes.model import PrototypeModel
from coterie.cluster.prototypes.transform import Transform
from coterie.core.arrays import Ints
from coterie.core.lazy import lazy
from coterie.distances import as_points

MOST_SEARCHED_CLUSTERS = 250
EVERY_SIZE_UP_TO = 12

Placer = tuple[Transform | None, PrototypeModel | NearestRows]


class Likelihood(NamedTuple):
    """How well a Gaussian mixture describes the core, in nats for each row."""

    likelihood: float = -np.inf
    bic: float = -np.inf  # less the cost of its parameters
    icl: float = -np.inf  # and less the cost of naming each row's group
    overlap: float = 0.0  # the expected share of rows in the wrong group


class Members:
    """The group of each core row. Most candidates lose before any other row needs one."""

    def __init__(self, core: Ints, label_all: Callable[[], Ints]) -> None:
        self.core, self._label_all = core, label_all

    @lazy
    def labels(self) -> Ints:
        return self._label_all()

    @lazy
    def signature(self) -> bytes:
        """The same for the same groups of the core, however they are numbered."""
        return renumbered(self.core, None).astype(np.int16).tobytes()


@dataclass(frozen=True, eq=False)
class Candidate:
    """One way to group the rows, and how well they support it."""

    method: str  # "peaks", "mixture", "graph", or "none" for a single group
    description: str
    n_clusters: int
    members: Members
    family: "Family | None" = None
    space: Space | None = None  # in which it was found
    evidence: float = 0.0  # against the best candidate, on a scale of log odds
    chance: float = 0.0  # that it is the right one, where the ranker has judged it
    model: PrototypeModel | None = None
    fit: Likelihood = Likelihood()  # noqa: RUF009 (a tuple)

    @property
    def labels(self) -> Ints:
        """Of all the searched rows."""
        return self.members.labels

    @property
    def core(self) -> Ints:
        """The labels of the core's rows, without the numbers that none of them has."""
        return self.members.core


class Sizes(NamedTuple):
    """The numbers of groups that are wanted: from `top` down to `least`, and `told` for certain."""

    top: int
    least: int = 2
    told: int | None = None

    def thinned(self, space: Space, found: list[Candidate], elbow: int = 0) -> list[Candidate]:
        """Of a path from fine to coarse, every small size, and large ones some way apart
        or at the place `elbow`.

        In few dimensions, where the exact number can be seen, all are kept.
        """
        if not space.core.is_high_dim:
            return found
        kept: list[Candidate] = []
        for place, one in enumerate(found):
            k, is_wanted = one.n_clusters, place in (0, elbow) or one.n_clusters == self.told
            if is_wanted or k <= EVERY_SIZE_UP_TO or k < 0.85 * kept[-1].n_clusters:
                kept.append(one)
        return kept


class Family(ABC):
    """A kind of grouping. Register one in `families.FAMILIES` to have it judged with the rest."""

    method: str
    description: str
    table_views: tuple[str, ...] = ()  # the spaces of `SearchData` in which it searches a table
    embedding_views: tuple[str, ...] = ()

    @abstractmethod
    def candidates(self, space: Space, sizes: Sizes) -> list[Candidate]:
        """From many groups to few."""

    @abstractmethod
    def refit(self, space: Space, core: Ints) -> Candidate:
        """The grouping of this kind that is reached from these labels of the core."""

    @abstractmethod
    def around(self, space: Space, core: Ints) -> Candidate:
        """The grouping of this kind that describes these labels, with no further search."""

    def placer(self, candidate: Candidate) -> Placer:
        """What places new rows, and the view through which it sees them."""
        assert candidate.space is not None
        return by_neighbors(candidate.space, candidate.labels)


def by_neighbors(space: Space, labels: Ints) -> Placer:
    return space.view, NearestRows(as_points(space.all_rows), labels)


def labelled(data: SearchData, method: str, description: str, labels: Ints) -> Candidate:
    """A candidate of no family, from a label for every searched row."""
    members = Members(compacted(labels[data.core]), labels.view)
    return Candidate(method, description, int(labels.max()) + 1, members)


def one_group(data: SearchData) -> Candidate:
    return labelled(data, "none", "no groups", np.zeros(len(data.X), np.int64))


def peak_groups(data: SearchData, labels: Ints) -> Candidate:
    return labelled(data, "peaks", "dense regions with valleys between them", labels)


def headroom(k: int) -> int:
    """The size from which a merge path starts in order to reach k groups."""
    return k + 2 + k // 4
