"""Let hints choose among the candidates, and then join and split the chosen one's clusters.

An edit sends one part of a cluster to another cluster or to a new one. It has a charge, in log
odds, for how much the rows speak against it, and is made if the hints that it mends outweigh that.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coterie.cluster.assignment import cluster_means, compacted
from coterie.cluster.auto.parts import Parts, find_parts
from coterie.cluster.auto.search import Search
from coterie.cluster.auto.space import nearest_others
from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.jit import kernel
from coterie.core.lazy import lazy
from coterie.hints import Hints
from coterie.parallel import map_tasks

# Charges, in log odds. One hint is worth 3.2, so it can split off a part that few links hold, but
# it takes two to join clusters that no links connect. One wrong hint then does little harm.
SPLIT, MOVE, JOIN = 1.5, 2.5, 4.0
CUT, PULL = 8.0, 4.0  # times the root of the share of links that an edit cuts, and that it joins
SOURCE_DOUBT, SLIVER = 0.25, 0.3  # for a part from an unlikely candidate, and for a small one
PRIOR_WEIGHT, SHAPE_PRIOR_WEIGHT = 0.5, 0.25  # of a candidate's evidence against hints
# The chance that a hint is wrong starts low, and rises with the share that no edit can mend.
LEAST_DOUBT, MOST_DOUBT, DOUBT_PER_BROKEN, ASSUMED_KEPT = 0.04, 0.3, 1.0, 5
BASES = 3  # candidates that are tried with edits, beside the one that wins without hints
PROBE_ROWS, NEIGHBORS = 1500, 6
VOTERS = 8  # the likeliest candidates, whose agreement makes a row sure
JUDGING_HINTS = 1000  # at most this many shape the clusters; all are kept in the end
MOST_EDITS = 100
_REMEMBERED_DRAFTS = 24


class Edit(NamedTuple):
    source: int  # rows that this candidate
    piece: int  # labels so,
    home: int  # and that are in this cluster,
    target: int  # go to this one

    def apply(self, labels: Ints, pieces: Ints) -> Ints:
        """A cluster that empties leaves a gap in the numbers."""
        return np.where((labels == self.home) & (pieces == self.piece), self.target, labels)


class Revision(NamedTuple):
    base: int  # a candidate
    edits: tuple[Edit, ...] = ()

    def labels(self, panel: Ints) -> Ints:
        """The result, on the rows that `panel` has each candidate's labels for."""
        labels = panel[self.base].astype(np.int64)
        for edit in self.edits:
            labels = edit.apply(labels, panel[edit.source])
        return labels


class Evidence(NamedTuple):
    """Hints as the candidates see them."""

    panel: Ints  # candidates by hinted rows
    ends: Ints
    weights: Floats  # log odds in favour of together; negative for apart

    def broken(self, labels: Ints) -> Bools:
        together = labels[..., self.ends[:, 0]] == labels[..., self.ends[:, 1]]
        return together != (self.weights > 0)

    def score(self, labels: Ints) -> Floats:
        """Minus the weight of the hints that each grouping breaks."""
        return np.asarray(self.broken(labels) @ -np.abs(self.weights))


@dataclass(frozen=True)
class Editing:
    """A revision on the probe, and every edit that could follow: parts by targets."""

    revision: Revision
    labels: Ints
    parts: Parts
    charges: Floats  # the last target is a new cluster

    @lazy
    def sizes(self) -> Floats:
        return np.bincount(self.labels, minlength=self.charges.shape[1]).astype(np.float64)

    def odds(self, evidence: Evidence) -> Floats:
        """The log odds of each edit, given the hints."""
        odds = -self.charges
        labels = self.revision.labels(evidence.panel)
        _add_hints(self.parts, evidence, labels, odds)
        return odds

    def edit(self, part: int, target: int) -> Edit:
        return Edit(
            int(self.parts.source[part]),
            int(self.parts.piece[part]),
            int(self.parts.home[part]),
            target,
        )


@kernel
def _add_hints(parts: Parts, evidence: Evidence, labels: Ints, odds: Floats) -> None:
    for part in range(len(odds)):
        pieces = evidence.panel[parts.source[part]]
        piece, home = parts.piece[part], parts.home[part]
        left_behind = 0.0
        for hint in range(len(evidence.ends)):
            a, b = evidence.ends[hint, 0], evidence.ends[hint, 1]
            has_a = labels[a] == home and pieces[a] == piece
            if has_a != (labels[b] == home and pieces[b] == piece):
                other = labels[b] if has_a else labels[a]
                odds[part, other] += evidence.weights[hint]
                left_behind += evidence.weights[hint] if other == home else 0.0
        for target in range(odds.shape[1] if left_behind else 0):
            odds[part, target] -= left_behind


def _weighed(plain: Evidence, doubt: float) -> Evidence:
    return plain._replace(weights=2 * np.arctanh((1 - 2 * doubt) * plain.weights))


class Editor:
    """Works on a probe: a share of the search's core, with a neighbour graph of its own."""

    def __init__(self, search: Search) -> None:
        self.search, data = search, search.data
        # The single group comes first, so that whole clusters are its parts.
        self.candidates = sorted(search.widened, key=lambda one: one.n_clusters > 1)
        self.evidence = np.array([one.evidence for one in self.candidates])
        self.all_labels = np.array(map_tasks(lambda one: one.labels, self.candidates), np.int16)
        count = min(PROBE_ROWS, len(data.core))
        drawn = np.random.default_rng(0).permutation(len(data.core))[:count]
        self.probe = data.core[np.sort(drawn)]
        self.panel = self.panel_at(self.probe)
        self.rows = data.principal.all_rows[self.probe]
        self.neighbors = nearest_others(self.rows, NEIGHBORS)
        self._drafts: dict[Revision, Editing] = {}
        around = nearest_others(data.principal.all_rows, NEIGHBORS)
        self.sureness = self._sureness(around)
        everywhere = data.principal.all_rows
        self._reach = np.linalg.norm(everywhere - everywhere[around[:, :3][:, -1]], axis=1)

    def searched_labels(self, revision: Revision) -> Ints:
        return compacted(revision.labels(self.all_labels))

    def panel_at(self, rows: Ints) -> Ints:
        return self.all_labels.take(rows, axis=1)

    def _sureness(self, neighbors: Ints) -> Floats:
        """For each row of the field, how often likely candidates put its neighbours with it."""
        data = self.search.data
        likely = 1 + np.argsort(-self.evidence[1:], kind="stable")[:VOTERS]
        if not len(likely):
            return np.ones(len(data.X))
        agree = [
            (labels[neighbors] == labels[:, None]).mean(axis=1)
            for labels in self.all_labels[likely]
        ]
        return np.average(agree, axis=0, weights=np.exp(self.evidence[likely] / 2))

    def judge(self, hints: Hints, X: Floats) -> tuple[Evidence, Editing]:
        """Revise, see how many plain hints are still broken, and revise again."""
        plain = self._plainness(hints, X)
        draft = self.revise(evidence := _weighed(plain, LEAST_DOUBT))
        says = (evidence.weights / np.log(1 / LEAST_DOUBT - 1)) ** 2
        broken = evidence.broken(draft.revision.labels(evidence.panel)) @ says
        if broken:
            doubt = LEAST_DOUBT + DOUBT_PER_BROKEN * broken / (says.sum() + ASSUMED_KEPT)
            draft = self.revise(evidence := _weighed(plain, min(doubt, MOST_DOUBT)))
        return evidence, draft

    def _plainness(self, hints: Hints, X: Floats) -> Evidence:
        """With weights of at most 1. A hint on a border says little about whole clusters, and one
        in a rare cluster says nothing.
        """
        hints = hints.some(JUDGING_HINTS)
        rows, ends, together = (
            self.search.nearest_searched(X[hints.rows]),
            hints.ends,
            hints.together,
        )
        inside = (~self.search.is_apart(X[hints.rows]))[ends].all(axis=1)
        ends, together = ends[inside], together[inside]
        # Neighbours mostly belong together wherever the borders run, so that is no news.
        first, second = self.search.data.principal.all_rows[rows[ends.T]]
        close = np.linalg.norm(first - second, axis=1) <= self._reach[rows[ends]].sum(axis=1)
        weights = (self.sureness[rows][ends].prod(axis=1) * ~(close & together)).clip(5e-4)
        return Evidence(self.panel_at(rows), ends, np.where(together, weights, -weights))

    @lazy
    def prior(self) -> Floats:
        """The log odds of each candidate, as they count against hints."""
        prior = PRIOR_WEIGHT * self.evidence
        if self.search.data.is_high_dim:
            return prior
        counts = np.array([one.n_clusters for one in self.candidates])
        # One group keeps every must-link, so a single hint must not be able to buy it.
        prior = np.where(counts > 1, SHAPE_PRIOR_WEIGHT * self.evidence, prior)
        # Any fine grouping keeps cannot-links, so its further clusters cost what splits would.
        return prior - SPLIT * (counts - self.search.ranked[0].n_clusters).clip(0)

    @lazy
    def _allowed_prior(self) -> Floats:
        allowed = [self.search.k in (None, one.n_clusters) for one in self.candidates]
        return np.where(allowed, self.prior, -np.inf)

    @property
    def unhinted(self) -> int:
        return int(self._allowed_prior.argmax())

    def n_labels(self, revision: Revision) -> int:
        targets = (edit.target + 1 for edit in revision.edits)
        return max([self.candidates[revision.base].n_clusters, *targets])

    def revise(self, evidence: Evidence) -> Editing:
        """The best of a few likely candidates, each after the edits that the hints pay for."""
        prior = self._allowed_prior
        scores = prior + evidence.score(evidence.panel)
        unhinted, leaders = self.unhinted, np.argsort(-scores, kind="stable")[:BASES]
        best, most = self.draft(Revision(unhinted)), -np.inf
        for base in dict.fromkeys([unhinted, *leaders.tolist()]):
            if prior[base] > most:  # else not even keeping every hint could make it win
                draft, gained = self._improve(Revision(base), evidence)
                if scores[base] + gained > most:
                    best, most = draft, scores[base] + gained
        return best

    def _improve(self, revision: Revision, evidence: Evidence) -> tuple[Editing, float]:
        draft, gained = self.draft(revision), 0.0
        while len(draft.revision.edits) < MOST_EDITS:
            odds = draft.odds(evidence)
            part, target = np.unravel_index(odds.argmax(), odds.shape)
            if odds[part, target] <= 0:
                break
            gained += odds[part, target]
            edits = (*draft.revision.edits, draft.edit(int(part), int(target)))
            draft = self.draft(Revision(revision.base, edits))
        return draft, gained

    def draft(self, revision: Revision) -> Editing:
        if revision in self._drafts:
            self._drafts[revision] = self._drafts.pop(revision)
        else:
            labels = revision.labels(self.panel)
            parts = find_parts(self.panel, labels, self.neighbors, self.n_labels(revision) + 1)
            self._drafts[revision] = Editing(revision, labels, parts, self._charges(labels, parts))
            if len(self._drafts) > _REMEMBERED_DRAFTS:
                del self._drafts[next(iter(self._drafts))]
        return self._drafts[revision]

    def _charges(self, labels: Ints, parts: Parts) -> Floats:
        each, links_per_row = np.arange(len(parts.size)), 2 * max(1, self.neighbors.shape[1])
        sizes = np.bincount(labels, minlength=parts.links.shape[1]).astype(np.float64)
        rest = sizes[parts.home] - parts.size
        whole = rest == 0
        smaller = np.minimum(parts.size, rest).clip(1)
        cut = np.sqrt(parts.links[each, parts.home] / (links_per_row * smaller))
        smaller_joined = np.minimum(parts.size[:, None], sizes).clip(1)
        pull = np.sqrt(parts.links / (links_per_row * smaller_joined))
        doubt = np.minimum(-self.evidence[parts.source], 10)
        sliver = np.log(sizes[parts.home] / smaller)
        parting = np.where(whole, 0, CUT * cut + SOURCE_DOUBT * doubt + SLIVER * sliver)
        charges = (parting + np.where(whole, JOIN, MOVE))[:, None] - PULL * pull
        charges += self._remoteness(labels, sizes)[parts.home] * (parts.links == 0)
        charges[:, sizes == 0] = np.inf
        charges[:, -1] = np.where(whole, np.inf, SPLIT + parting)
        charges[each, parts.home] = np.inf
        if self.search.k is not None:
            charges[whole] = charges[:, -1] = np.inf
        return np.maximum(charges, 1 + 0.01 * charges)

    def _remoteness(self, labels: Ints, sizes: Floats) -> Floats:
        """Clusters by clusters: the log of the second's rank by distance from the first."""
        used = np.flatnonzero(sizes)
        means = cluster_means(self.rows, compacted(labels))
        ranks = ((means[:, None] - means) ** 2).sum(axis=2).argsort(axis=1).argsort(axis=1)
        out = np.zeros((len(sizes), len(sizes)))
        out[np.ix_(used, used)] = np.log(ranks.clip(1))
        return out
