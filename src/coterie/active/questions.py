"""Pairs of rows whose answer is most likely to change the grouping, and by most."""

from typing import NamedTuple

import numpy as np

from coterie.active.answers import Knowledge
from coterie.cluster.auto.edits import Editing, Editor, Evidence
from coterie.core.arrays import Bools, Floats, Ints

TRIED, WEIGHED = 12, 150  # the edits that propose a question, and those that it is judged by
UNSURE_DISCOUNT = 0.3  # on a question between clusters that a person could not tell apart before
ASKED_SURENESS, LEAST_DOUBT = 0.95, 0.02  # of a row that has been asked about, and of any row
TYPICAL_ROWS = 4
OFF_CENTRE, REPEAT = 0.1, 0.3  # what these count against a typical row, beside its sureness


class Question(NamedTuple):
    first: int  # input rows
    second: int
    kind: str  # "split", "join", "move" or "border"
    worth: float  # roughly, the share of the doubt about the groups that its answer removes


class Asker:
    """Questions about one draft. They concern the editor's probe, which is `rows` of the input."""

    def __init__(self, editor: Editor, rows: Ints, draft: Editing, known: Knowledge) -> None:
        self.editor, self.rows, self.draft, self.known = editor, rows, draft, known
        self._asked = np.isin(rows, known.asked)
        self._sureness = editor.sureness[editor.probe]

    def about_structure(self, evidence: Evidence) -> Question | None:
        """Test the edits that are likely and large, each by a typical row on either side."""
        draft, panel = self.draft, self.editor.panel
        parts, labels = draft.parts, draft.labels
        worth = self._worth(evidence)
        targets = worth.argmax(axis=1)
        worth = worth[np.arange(len(worth)), targets]
        best = np.argsort(-worth, kind="stable")[: min(WEIGHED, np.count_nonzero(worth))]
        source, piece, home = (field[best, None] for field in parts[:3])
        found = None
        for part in best[:TRIED]:
            at_home, target = labels == parts.home[part], targets[part]
            inside = at_home & (panel[parts.source[part]] == parts.piece[part])
            rest = at_home & ~inside
            other = labels == target if draft.sizes[target] else rest
            pairs = zip(self._typical(inside), self._typical(other), strict=False)
            pair = next(([i, j] for i, j in pairs if self._is_open(i, j)), None)
            if pair is None:
                continue
            moves = (panel[source, pair] == piece) & (labels[pair] == home)
            after = np.where(moves, targets[best, None], labels[pair])
            flips = (after[:, 0] == after[:, 1]) != (labels[pair[0]] == labels[pair[1]])
            # Edits that overlap are not separate chances, so their worths add as errors do.
            total = float(np.linalg.norm(worth[best] * flips))
            kind = "split" if not draft.sizes[target] else "move" if rest.any() else "join"
            if found is None or total > found.worth:
                found = self._question(pair[0], pair[1], kind, total)
        return found

    def _worth(self, evidence: Evidence) -> Floats:
        """For each edit, its probability times the share of pairs of rows that it would change."""
        parts, sizes = self.draft.parts, self.draft.sizes
        changed = parts.size[:, None] * ((sizes[parts.home] - parts.size)[:, None] + sizes)
        odds = np.exp(np.minimum(self.draft.odds(evidence), 0))
        worth = changed / (sizes @ sizes + changed) * odds / (1 + odds)
        for pair in self.known.unsure:
            clusters = self.draft.labels[np.isin(self.rows, pair)]
            for a, b in (clusters, clusters[::-1]) if len(clusters) == 2 else ():
                worth[parts.home == a, b if a != b else -1] *= UNSURE_DISCOUNT
        return worth

    def about_border(self) -> Question | None:
        """The least sure row, against a typical row of its likeliest rival or its own cluster."""
        labels, neighbors = self.draft.labels, self.editor.neighbors
        sureness = ((labels[neighbors] == labels[:, None]).mean(axis=1) + self._sureness) / 2
        sureness = np.where(self._asked, np.maximum(sureness, ASKED_SURENESS), sureness)
        waiting = np.flatnonzero(~np.isin(self.rows, self.known.placed))
        for row in waiting[np.argsort(sureness[waiting], kind="stable")].tolist():
            around = labels[neighbors[row]]
            refused = labels[np.isin(self.rows, self.known.kept_apart_from(self.rows[row]))]
            rival = around[around != labels[row]][:1]
            for cluster in dict.fromkeys([*rival, labels[row], *around]):
                if cluster in refused:
                    continue
                for partner in self._typical(labels == cluster, reuse=True):
                    if self._is_open(row, partner):
                        doubt = min(0.5, 1 + LEAST_DOUBT - sureness[row])
                        worth = 2 * doubt / len(self.editor.search.data.X)
                        return self._question(row, partner, "border", worth)
        return None

    def _typical(self, members: Bools, reuse: bool = False) -> list[int]:
        """A few members, the surest and most central first. Fresh rows bring fresh evidence."""
        rows = np.flatnonzero(members)
        if not len(rows):
            return []
        gaps = self.editor.rows[rows]
        gaps -= gaps.mean(axis=0)
        squares = np.einsum("ij,ij->i", gaps, gaps)
        cost = OFF_CENTRE * squares / (squares.mean() or 1.0) - self._sureness[rows]
        cost += 0 if reuse else REPEAT * self._asked[rows]
        return list(rows[np.argsort(cost, kind="stable")[:TYPICAL_ROWS]])

    def _is_open(self, i: int, j: int) -> bool:
        return self.known.is_open(int(self.rows[i]), int(self.rows[j]))

    def _question(self, i: int, j: int, kind: str, worth: float) -> Question:
        return Question(int(self.rows[i]), int(self.rows[j]), kind, float(worth))
