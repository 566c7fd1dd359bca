"""Brings a table with more features than any method takes down to its principal components."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from coterie.cluster.sampling.spread import spread_rows
from coterie.core.arrays import Floats

_MOST_AXES = 200
_SAMPLE = 2000


@dataclass(frozen=True)
class Components:
    origin: Floats  # (d,)
    axes: Floats  # (m, d), orthonormal

    @classmethod
    def of(cls, matrix: Floats) -> Self:
        """Through the products of rows, of which there are fewer than columns."""
        rows = matrix[spread_rows(matrix, _SAMPLE)]
        origin = rows.mean(axis=0)
        rows -= origin
        strengths, mixes = np.linalg.eigh(rows @ rows.T)
        count = int(np.clip((strengths > 1e-9 * strengths[-1]).sum(), 1, _MOST_AXES))
        leading = slice(-1, -1 - count, -1)
        return cls(origin, (mixes[:, leading] / np.sqrt(strengths[leading].clip(1e-300))).T @ rows)

    def __call__(self, matrix: Floats) -> Floats:
        return (matrix - self.origin) @ self.axes.T
