"""One checked value for the hints that any estimator is given."""

from collections import defaultdict, deque
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from coterie.core.arrays import Bools, Ints
from coterie.core.union_find import components
from coterie.core.wording import InputError

MOST_HINTS = 1_000_000
HINT_DOUBT = 0.02  # the chance that a hint is wrong, wherever hints are weighed against rows
_SHOWN_ENDS = 6  # rows that a message shows at each end of a long chain
_PARTNER_DEPTH = 4


class Contradiction(InputError):
    """Two rows must be apart, but a chain of must-links joins them."""

    def __init__(self, apart: tuple[int, int], chain: list[tuple[int, int]]) -> None:
        self.apart, self.chain = apart, chain
        rows = [str(apart[0]), *(str(end) for _, end in chain)]
        if (hidden := len(rows) - 2 * _SHOWN_ENDS) > 0:
            rows[_SHOWN_ENDS:-_SHOWN_ENDS] = [f"({hidden} more)"]
        reason = f"must-links join {' = '.join(rows)}" if chain else "they are the same row"
        super().__init__(
            f"Hints contradict each other: rows {apart[0]} and {apart[1]} must be apart, but "
            f"{reason}. Remove one of these hints."
        )

    def __reduce__(self) -> Any:
        return Contradiction, (self.apart, self.chain)


class Links(NamedTuple):
    """Vertex v's links are `starts[v] : starts[v + 1]` of the other two arrays."""

    starts: Ints
    partners: Ints
    pairs: Ints  # which pair each link comes from

    @classmethod
    def of(cls, count: int, ends: Ints) -> "Links":
        order = np.argsort(ends.ravel(), kind="stable")
        starts = np.append(0, np.cumsum(np.bincount(ends.ravel(), minlength=count)))
        return cls(starts, ends.ravel()[order ^ 1], order // 2)


@dataclass(frozen=True)
class Hints:
    """Hints in an order that depends neither on how they were listed nor on the rows' order."""

    rows: Ints  # the input rows that hints name
    ends: Ints  # hints by 2: positions in `rows`
    together: Bools
    trusted: bool = True

    @classmethod
    def check(
        cls,
        ranks: Ints,
        must_link: Any = None,
        cannot_link: Any = None,
        known_labels: Any = None,
        trusted: bool = True,
    ) -> "Hints":
        """`ranks` gives each input row's place in an order of its own, such as `Distinct`'s."""
        n = len(ranks)
        same, apart = _from_labels(known_labels, ranks)
        same = np.vstack([_pairs("must_link", must_link, n), same])
        apart = np.vstack([_pairs("cannot_link", cannot_link, n), apart])
        if len(same) + len(apart) > MOST_HINTS:
            raise InputError(
                f"There are {len(same) + len(apart):,} hints, and the limit is {MOST_HINTS:,}. "
                "To say that many rows belong together, give known_labels or a chain of pairs."
            )
        pairs, together = np.vstack([same, apart]), np.arange(len(same) + len(apart)) < len(same)
        named, ends = np.unique(pairs, return_inverse=True)
        ends = ends.reshape(-1, 2)
        kept = _distinct_hints(ends, together)
        order = _row_order(ranks[named], ends[kept], together[kept])
        ends = np.argsort(order)[ends]
        kept = _distinct_hints(ends, together)
        hints = cls(named[order], ends[kept], together[kept], trusted)
        hints._refuse_contradictions()
        return hints

    def __len__(self) -> int:
        return len(self.ends)

    @cached_property
    def groups(self) -> Ints:
        """For each of `rows`, the set of rows to which must-links tie it."""
        return components(len(self.rows), self.ends[self.together])

    def most_clusters(self, n_rows: int) -> int:
        """How many sets of rows the must-links leave, if they are trusted."""
        tied = len(self.rows) - len(np.unique(self.groups)) if self.trusted else 0
        return n_rows - tied

    def check_room(self, n_rows: int, n_clusters: int) -> None:
        if (most := self.most_clusters(n_rows)) < n_clusters:
            raise InputError(
                f"n_clusters={n_clusters} is more than the must-links allow: they tie the rows "
                f"into {most}."
            )

    def kept_by(self, labels: Ints) -> Bools:
        """Which hints these labels, one for each of `rows`, agree with."""
        return (labels[self.ends[:, 0]] == labels[self.ends[:, 1]]) == self.together

    def broken(self, labels: Ints) -> list[tuple[int, int, bool]]:
        """(row, row, together) for each hint that the labels of all rows go against."""
        lost = ~self.kept_by(labels[self.rows])
        pairs = zip(self.rows[self.ends[lost]].tolist(), self.together[lost].tolist(), strict=True)
        return sorted((i, j, together) for (i, j), together in pairs)

    def some(self, most: int) -> "Hints":
        """At most this many of them, evenly spread."""
        if len(self) <= most:
            return self
        kept = np.linspace(0, len(self) - 1, most).astype(np.int64)
        named, ends = np.unique(self.ends[kept], return_inverse=True)
        return Hints(self.rows[named], ends.reshape(-1, 2), self.together[kept], self.trusted)

    def _refuse_contradictions(self) -> None:
        groups = self.groups if self.trusted else np.arange(len(self.rows))
        clashes = ~self.together & (groups[self.ends[:, 0]] == groups[self.ends[:, 1]])
        if clashes.any():
            start, goal = self.rows[self.ends[clashes.argmax()]].tolist()
            path = _shortest_path(self.rows[self.ends[self.together]].tolist(), start, goal)
            raise Contradiction((start, goal), list(pairwise(path)))


def _distinct_hints(ends: Ints, together: Bools) -> Ints:
    """Each hint once, in the order of its ends, unless it only ties a row to itself."""
    keys = (ends.min(axis=1) * (ends.max(initial=0) + 1) + ends.max(axis=1)) * 2 + together
    kept = np.unique(keys, return_index=True)[1]
    return kept[(ends[kept, 0] != ends[kept, 1]) | ~together[kept]]


def _row_order(ranks: Ints, ends: Ints, together: Bools) -> Ints:
    """Rows by rank. Copies share one, so they go by their partners, their partners', and so on."""
    kinds = np.unique(ranks, return_inverse=True)[1]
    for _ in range(_PARTNER_DEPTH):
        if kinds.max(initial=-1) + 1 == len(kinds):
            break
        # Sums of random marks differ where the partners do, whatever order they come in.
        marks = np.random.default_rng(0).integers(1, 1 << 32, size=(len(kinds), 2))
        heard = marks[kinds[ends[:, ::-1]], together[:, None].astype(np.int64)]
        sums = np.unique(np.bincount(ends.ravel(), heard.ravel(), len(kinds)), return_inverse=True)
        kinds = np.unique(kinds * len(kinds) + sums[1], return_inverse=True)[1]
    return np.argsort(kinds, kind="stable")


def _pairs(name: str, given: Any, n: int) -> Ints:
    if given is None or (hasattr(given, "__len__") and len(given) == 0):
        return np.empty((0, 2), np.int64)
    try:
        pairs = np.asarray(given if hasattr(given, "__array__") else list(given))
    except (TypeError, ValueError):
        pairs = np.empty(1)
    if pairs.size == 0:
        return np.empty((0, 2), np.int64)
    whole = pairs.dtype.kind in "iu" or (pairs.dtype.kind == "f" and (pairs == pairs.round()).all())
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not whole:
        raise InputError(f"{name} must be a list of pairs of row positions, such as [(0, 5)].")
    outside = (pairs < 0) | (pairs >= n)
    if outside.any():
        place = outside.any(axis=1).argmax()
        raise InputError(
            f"{name}[{place}] names row {pairs[outside][0]}, but the rows run from 0 to {n - 1}."
        )
    return pairs.astype(np.int64)


def _from_labels(labels: Any, ranks: Ints) -> tuple[Ints, Ints]:
    """Must-links along each class, and cannot-links between the classes' first rows."""
    if labels is None:
        return np.empty((0, 2), np.int64), np.empty((0, 2), np.int64)
    column = np.asarray(labels, dtype=object)
    if column.ndim != 1:
        raise InputError(
            f"known_labels must have one label for each row, but has the shape {column.shape}."
        )
    values = column.tolist()
    if len(values) != len(ranks):
        raise InputError(f"known_labels has {len(values)} values for {len(ranks)} rows.")
    classes = defaultdict(list)
    for row in np.argsort(ranks, kind="stable").tolist():
        if not is_unknown(values[row]):
            classes[values[row]].append(row)
    if len(classes) ** 2 > 2 * MOST_HINTS:
        raise InputError(f"known_labels has {len(classes):,} classes. Is it an ID or an amount?")
    same = [pair for rows in classes.values() for pair in pairwise(rows)]
    firsts = np.array([rows[0] for rows in classes.values()], np.int64)
    apart = firsts[np.stack(np.triu_indices(len(firsts), 1), axis=1)]
    return np.array(same, np.int64).reshape(-1, 2), apart


def is_unknown(label: Any) -> bool:
    # NaN differs from itself, and pandas' NA is neither equal nor unequal to itself.
    is_itself = label == label
    return not isinstance(is_itself, bool | np.bool_) or not is_itself or label in (None, -1, "")


def _shortest_path(pairs: list[list[int]], start: int, goal: int) -> list[int]:
    partners = defaultdict(list)
    for a, b in pairs:
        partners[a].append(b)
        partners[b].append(a)
    towards_goal, waiting = {goal: goal}, deque([goal])
    while start not in towards_goal:
        row = waiting.popleft()
        for partner in partners[row]:
            if partner not in towards_goal:
                towards_goal[partner] = row
                waiting.append(partner)
    path = [start]
    while path[-1] != goal:
        path.append(towards_goal[path[-1]])
    return path
