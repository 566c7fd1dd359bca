"""The ways in which two rows can be alike, as kernels, and how much each explains some labels."""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.jit import kernel

# The prior variance of each kernel of `kernels`, and then of the noise.
VARIANCES = np.array([1.0, 0.7, 0.3, 0.5, 0.5, 0.35])
MOST_COLUMNS = 32
_ROUNDS = 4


class Rows(NamedTuple):
    """Some rows, in each of the forms that a kernel reads."""

    votes: Ints  # the labels that the leading candidates give them: candidates by rows
    axes: Floats  # half-whitened, with a total variance of 1
    columns: Floats  # standardised

    def take(self, rows: Ints) -> "Rows":
        return Rows(self.votes.take(rows, axis=1), self.axes[rows], self.columns[rows])


class Relevance(NamedTuple):
    """The columns that tell the groups apart, with weights whose squares sum to 1."""

    columns: Ints
    weights: Floats

    @classmethod
    def of(cls, columns: Floats, shares: Floats) -> "Relevance":
        """By the ratio of variance between the groups to that within, shrunk for few rows."""
        gaps = columns - columns.mean(axis=0)
        between = ((shares.T @ gaps) ** 2 / (shares.sum(axis=0)[:, None] + 1)).sum(axis=0)
        ratios = between / ((gaps**2).sum(axis=0) + 2 - between) + 1e-5
        best = np.argsort(-ratios, kind="stable")[:MOST_COLUMNS]
        return cls(best, (ratios[best] / np.linalg.norm(ratios[best])).astype(np.float32))

    def view(self, rows: Rows) -> Floats:
        return rows.columns[:, self.columns] * self.weights


def kernels(a: Rows, b: Rows, relevance: Relevance | None = None) -> list[Floats]:
    """The share of candidates that put two rows together; then a linear and a Gaussian kernel on
    the axes; then, if they are known, the same on the relevant columns.
    """
    together = np.zeros((len(a.axes), len(b.axes)), np.float32)
    _count_votes(a.votes, b.votes, together)
    found = [together / len(a.votes), *_linear_and_gaussian(a.axes, b.axes, 1.0)]
    if relevance is not None:
        found += _linear_and_gaussian(relevance.view(a), relevance.view(b), 0.5)
    return found


def mixed(parts: list[Floats], variances: Floats = VARIANCES) -> Floats:
    return np.asarray(sum(float(v) * part for v, part in zip(variances, parts, strict=False)))


def own_variances(rows: Rows) -> Floats:
    """The diagonal of `mixed(kernels(rows, rows))`."""
    return VARIANCES[0] + VARIANCES[1] * (rows.axes**2).sum(axis=1) + VARIANCES[2]


def fitted_variances(parts: list[Floats], targets: Floats, prior: Floats) -> Floats:
    """MacKay's updates towards the greatest marginal likelihood, with one row's worth of prior."""
    stack, variances = np.array([*parts, np.eye(len(targets))]), prior
    targets = targets - targets.mean(axis=0)
    for _ in range(_ROUNDS):
        precision = np.linalg.inv(np.tensordot(variances, stack, 1) + 1)
        duals = precision @ targets
        used = (
            np.tensordot(stack, duals @ duals.T) * len(targets) / (np.vdot(duals, targets) + 1e-9)
        )
        spent = np.tensordot(stack, precision)
        variances = (variances**2 * used + prior) / (variances * spent + 1)
    return variances


def _linear_and_gaussian(a: Floats, b: Floats, sharpness: float) -> list[Floats]:
    products = a @ b.T
    squares = (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * products
    return [products, np.exp(-sharpness * squares.clip(0, 40))]


@kernel
def _count_votes(a: Ints, b: Ints, out: Floats) -> None:
    for i in range(a.shape[1]):
        for voter in range(len(a)):
            own = a[voter, i]
            for j in range(b.shape[1]):
                out[i, j] += np.float32(b[voter, j] == own)
