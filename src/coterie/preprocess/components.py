"""Brings very wide or sparse rows down to their leading axes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from coterie.cluster.prototypes.transform import singular_axes
from coterie.cluster.sampling.spread import spread_rows
from coterie.core.arrays import Floats
from coterie.parallel import map_tasks, thread_limit

MOST_AXES, SPARSE_AXES = 200, 128
_SAMPLE, _SPARE_AXES, _ITERATIONS = 2000, 16, 3


@dataclass(frozen=True)
class Components:
    origin: Floats  # (d,)
    axes: Floats  # (m, d), orthonormal

    @classmethod
    def of(cls, matrix: Floats) -> Self:
        """The principal components of a sample of dense rows."""
        rows = matrix[spread_rows(matrix, _SAMPLE)].astype(np.float64, copy=False)
        rows -= (origin := rows.mean(axis=0))
        with thread_limit(None):
            return cls(origin, singular_axes(rows, MOST_AXES)[0])

    @classmethod
    def of_sparse(cls, matrix: Any, count: int = SPARSE_AXES) -> Self:
        """The leading singular vectors of a SciPy matrix, by subspace iteration (Halko and
        colleagues, 2011). Nothing is centred, so that angles stay as they are.
        """
        d = matrix.shape[1]
        if d <= count:
            return cls(np.zeros(d), np.eye(d))
        basis: Floats = np.random.default_rng(0).standard_normal((d, count + _SPARE_AXES))
        for _ in range(_ITERATIONS):
            basis = _orthonormal(matrix.T @ (matrix @ basis))
        within = matrix @ basis
        mixes = np.linalg.eigh(within.T @ within)[1][:, ::-1][:, :count]
        return cls(np.zeros(d), np.ascontiguousarray((basis @ mixes).T))

    def __call__(self, matrix: Any) -> Floats:
        """For dense or sparse rows. Neither is copied whole."""
        if not isinstance(matrix, np.ndarray):
            return matrix @ self.axes.T - self.axes @ self.origin
        blocks = np.array_split(matrix, 1 + matrix.size // (1 << 20))
        return np.vstack(map_tasks(lambda block: (block - self.origin) @ self.axes.T, blocks))

    @property
    def names(self) -> list[str]:
        return [f"component_{axis + 1}" for axis in range(len(self.axes))]

    def restored(self, reduced: Floats) -> Floats:
        return reduced @ self.axes + self.origin


def _orthonormal(columns: Floats) -> Floats:
    """A basis of their span, without the directions in which they have no length."""
    squares, mixes = np.linalg.eigh(columns.T @ columns)
    kept = squares > 1e-13 * squares[-1]
    if not kept.any():
        return np.eye(len(columns), 1)
    return columns @ (mixes[:, kept] / np.sqrt(squares[kept]))
