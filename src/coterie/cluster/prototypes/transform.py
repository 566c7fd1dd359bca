"""Changes of coordinates that a model learns from its rows and applies to new ones."""

from dataclasses import dataclass, replace

import numpy as np

from coterie.core.arrays import Floats
from coterie.core.jit import kernel
from coterie.parallel import fill_rows


@dataclass(frozen=True)
class Transform:
    """(x - origin) / scale; then its arcsinh, if `tamed`; then the product with `axes`, if any."""

    origin: Floats
    scale: Floats
    tamed: bool = False
    axes: Floats | None = None

    def __call__(self, X: Floats) -> Floats:
        def fill(block: slice, out: Floats) -> None:
            rows = out if self.axes is None else np.empty(X[block].shape)
            np.subtract(X[block], self.origin, out=rows)
            rows /= self.scale
            if self.tamed:
                np.arcsinh(rows, out=rows)
            if self.axes is not None:
                _project(rows, np.require(self.axes, float, ["C", "W"]), out)

        return fill_rows((len(X), X.shape[1] if self.axes is None else len(self.axes)), fill)

    def onto(self, axes: Floats) -> "Transform":
        """The same, followed by a product with these axes, one in each row."""
        return replace(self, axes=axes if self.axes is None else axes @ self.axes)

    def divided(self, unit: float) -> "Transform":
        """The same, in a unit this many times as long."""
        axes = np.eye(len(self.scale)) if self.axes is None else self.axes
        return self if unit == 1 else replace(self, axes=axes / unit)


@kernel
def _project(rows: Floats, axes: Floats, out: Floats) -> None:
    """Unlike BLAS, this gives a row the same last digits wherever it stands in the matrix."""
    for i in range(len(rows)):
        for a in range(len(axes)):
            total = 0.0
            for f in range(rows.shape[1]):
                total += rows[i, f] * axes[a, f]
            out[i, a] = total


def spreads(X: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation (exactly 0 if constant), at any scale."""
    gaps = X - X[0]
    unit = np.maximum(np.abs(gaps).max(axis=0), 1e-300)
    gaps /= unit
    mean = np.average(gaps, axis=0, weights=weights)
    variance = np.average((gaps - mean) ** 2, axis=0, weights=weights)
    return X[0] + mean * unit, np.sqrt(variance) * unit


def centring(X: Floats, weights: Floats) -> Transform:
    """The same geometry, about the mean, with a total variance of 1."""
    mean, deviations = spreads(X, weights)
    return Transform(mean, np.full(len(mean), np.hypot.reduce(deviations) or 1.0))


def principal_axes(rows: Floats, weights: Floats, most: int) -> tuple[Floats, Floats]:
    """The leading directions in which the rows vary, and the standard deviation along each."""
    centred = rows - np.average(rows, axis=0, weights=weights)
    variances, axes = np.linalg.eigh((centred.T * weights) @ centred / weights.sum())
    count = max(1, min(most, int((variances > 1e-12 * variances[-1]).sum())))
    return axes.T[::-1][:count].copy(), np.sqrt(variances[::-1][:count].clip(1e-300))
