"""Changes of coordinates that a model learns from its rows and applies to new ones."""

from dataclasses import dataclass, replace

import numpy as np

from coterie.core.arrays import Floats
from coterie.core.jit import kernel
from coterie.parallel import fill_rows

_NARROW = 256  # up to so many columns, all the axes are found


@dataclass(frozen=True)
class Transform:
    """(x - origin) / scale; then its arcsinh, if `tamed`; then the product with `axes`, if any.

    With a `length`, each row is finally stretched to it, so that only its direction counts.
    """

    origin: Floats
    scale: Floats
    tamed: bool = False
    axes: Floats | None = None
    length: float = 0.0

    def __call__(self, X: Floats) -> Floats:
        def fill(block: slice, out: Floats) -> None:
            rows = out if self.axes is None else np.empty(X[block].shape)
            np.subtract(X[block], self.origin, out=rows)
            rows /= self.scale
            if self.tamed:
                np.arcsinh(rows, out=rows)
            if self.axes is not None:
                _project(rows, np.require(self.axes, float, ["C", "W"]), out)
            if self.length:
                out *= self.length / np.linalg.norm(out, axis=1, keepdims=True).clip(1e-300)

        return fill_rows((len(X), X.shape[1] if self.axes is None else len(self.axes)), fill)

    def onto(self, axes: Floats) -> "Transform":
        """The same, followed by a product with these axes, one in each row."""
        return replace(self, axes=axes if self.axes is None else axes @ self.axes)

    def divided(self, unit: float) -> "Transform":
        """The same, in a unit this many times as long."""
        if self.length:
            return replace(self, length=self.length / unit)
        axes = np.eye(len(self.scale)) if self.axes is None else self.axes
        return self if unit == 1 else replace(self, axes=axes / unit)


@kernel
def _project(rows: Floats, axes: Floats, out: Floats) -> None:
    """Unlike BLAS, this gives a row the same last digits wherever it stands in the matrix."""
    last = len(rows) - 1
    for i in range(0, len(rows), 4):  # four rows at a time share each load of an axis
        j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        first, second, third, fourth = rows[i], rows[j], rows[k], rows[m]
        for a in range(len(axes)):
            axis, one, two, three, four = axes[a], 0.0, 0.0, 0.0, 0.0
            for f in range(len(axis)):
                one += first[f] * axis[f]
                two += second[f] * axis[f]
                three += third[f] * axis[f]
                four += fourth[f] * axis[f]
            out[i, a], out[j, a], out[k, a], out[m, a] = one, two, three, four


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
    """The leading directions in which the rows vary, and the standard deviation along each.

    For (n, d) rows they are (at most `most`, d) and (at most `most`,).
    """
    centred = rows - np.average(rows, axis=0, weights=weights)
    centred *= np.sqrt(weights / weights.sum())[:, None]
    return singular_axes(centred, most)


def singular_axes(centred: Floats, most: int) -> tuple[Floats, Floats]:
    """The leading right singular vectors, one in each row, and their singular values."""
    basis = _leading_span(centred, most)
    within = centred if basis is None else _product(centred, basis)
    variances, axes = np.linalg.eigh(within.T @ within)
    count = max(1, min(most, int((variances > 1e-12 * variances[-1]).sum())))
    axes = axes.T[::-1][:count]
    axes = axes.copy() if basis is None else axes @ basis.T
    return axes, np.sqrt(variances[::-1][:count].clip(1e-300))


def _leading_span(centred: Floats, most: int) -> Floats | None:
    """Orthonormal columns that hold the leading axes of wide rows, by subspace iteration."""
    (n, d), size = centred.shape, most + 16
    if d <= max(4 * size, _NARROW):
        return None
    if n <= 2 * size:
        return np.linalg.qr(centred.T)[0]
    single = np.empty_like(centred, np.float32)  # enough for a span
    np.divide(centred, max(centred.max(), -centred.min()) or 1.0, out=single)
    basis = single[np.linspace(0, n - 1, size).astype(int)].T
    for _ in range(2):
        basis = np.linalg.qr(_product(single.T, _product(single, basis)))[0]
    return np.linalg.qr(_product(single.T, _product(single, basis)).astype(np.float64))[0]


def _product(left: Floats, right: Floats) -> Floats:
    """On our threads. Those of BLAS spin as they wait, which on a busy machine takes seconds."""
    shape = len(left), right.shape[1]
    return fill_rows(shape, lambda rows, out: np.matmul(left[rows], right, out), left.dtype)
