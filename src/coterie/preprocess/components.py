"""Brings very wide or sparse rows down to their leading axes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from coterie.cluster.prototypes.transform import principal_axes
from coterie.cluster.sampling.spread import spread_rows
from coterie.core.arrays import Floats

MOST_AXES, SPARSE_AXES = 200, 128
_SAMPLE, _SPARE_AXES, _ITERATIONS = 2000, 16, 3


@dataclass(frozen=True)
class Components:
    origin: Floats  # (d,)
    axes: Floats  # (m, d), orthonormal

    @classmethod
    def of(cls, matrix: Floats) -> Self:
        """The principal components of a sample of dense rows."""
        rows = matrix[spread_rows(matrix, _SAMPLE)].astype(np.float64)
        return cls(rows.mean(axis=0), principal_axes(rows, np.ones(len(rows)), MOST_AXES)[0])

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
        if isinstance(matrix, np.ndarray):
            blocks = np.array_split(matrix, 1 + matrix.size // (1 << 24))
            return np.vstack([(block - self.origin) @ self.axes.T for block in blocks])
        return matrix @ self.axes.T - self.axes @ self.origin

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
