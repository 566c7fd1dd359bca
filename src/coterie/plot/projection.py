"""A flat map of rows that have any number of features."""

from dataclasses import dataclass

import numpy as np

from coterie.cluster.prototypes.transform import principal_axes
from coterie.cluster.sampling.spread import spread_rows
from coterie.core.arrays import Floats, Ints

_SAMPLE = 20_000


@dataclass(frozen=True)
class Projection:
    """The principal axes, or the features themselves where they are few enough.

    `kept` is the share of the variance that shows on the map.
    """

    origin: Floats
    axes: Floats
    kept: float

    @classmethod
    def of(cls, matrix: Floats, dimensions: int = 2) -> "Projection":
        n_features = matrix.shape[1]
        if n_features <= dimensions:
            return cls(np.zeros(n_features), np.eye(n_features, dimensions), 1.0)
        sample = matrix[spread_rows(matrix, _SAMPLE)]
        found, deviations = principal_axes(sample, np.ones(len(sample)), dimensions)
        axes = np.pad(found.T, ((0, 0), (0, dimensions - len(found))))
        axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(dimensions)])
        kept = (deviations**2).sum() / (sample.var(axis=0).sum() or 1)
        return cls(sample.mean(axis=0), axes, round(float(kept), 9))

    def __call__(self, matrix: Floats) -> Floats:
        return (matrix - self.origin) @ self.axes


def rows_to_draw(labels: Ints, most: int) -> Ints:
    """At most about `most` rows, in which small groups still show."""
    if len(labels) <= most:
        return np.arange(len(labels))
    _, group, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    quota = 0.8 * most * sizes / len(labels) + 0.2 * most / len(sizes)
    return np.flatnonzero(np.random.default_rng(0).random(len(labels)) < (quota / sizes)[group])
