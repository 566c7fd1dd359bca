"""Every metric is a Minkowski distance between embedded rows, raised to a power and scaled."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from coterie.core.arrays import Floats
from coterie.core.wording import InputError
from coterie.distances.folds import Fold, minkowski_fold
from coterie.parallel import fill_rows

# name: (Minkowski's p, the power of that distance, its factor)
DEFINITIONS = {
    "euclidean": (2.0, 1, 1.0),
    "sqeuclidean": (2.0, 2, 1.0),
    "manhattan": (1.0, 1, 1.0),
    "minkowski": (np.nan, 1, 1.0),
    "chebyshev": (np.inf, 1, 1.0),
    "cosine": (2.0, 2, 0.5),
    "mahalanobis": (2.0, 1, 1.0),
    "haversine": (2.0, 1, 0.5),  # half a chord of the unit sphere, which `finish` bends to an arc
}
ON_A_SPHERE = ("cosine", "haversine")
EARTH_RADIUS = 6371.0088  # the mean, in kilometres
_ALIASES = {"l1": "manhattan", "cityblock": "manhattan", "l2": "euclidean"}
METRICS = (*DEFINITIONS, "precomputed")


@dataclass(frozen=True)
class Metric:
    """A distance, with whatever it has learned from the fitted rows."""

    name: str = "euclidean"
    p: float = 2.0
    unit: float = 1.0  # rows are divided by this power of two, so that no total overflows
    origin: Floats | None = None
    whitening: Floats | None = None

    @classmethod
    def fit(
        cls,
        X: Floats,
        name: str = "euclidean",
        p: float = 2.0,
        weights: Floats | None = None,
        inverse_covariance: Floats | None = None,
    ) -> "Metric":
        """The metric of this name for the rows X. Only "minkowski" reads `p`."""
        if not isinstance(name, str) or (name := _ALIASES.get(name, name)) not in DEFINITIONS:
            raise InputError(f"Unknown metric {name!r}. Choose one of: {', '.join(METRICS)}.")
        if name != "minkowski":
            p = 2.0
        elif not isinstance(p, Real) or not p > 0:
            raise InputError(f"Minkowski's p must be a number above 0, not {p!r}.")
        elif p == np.inf:
            name, p = "chebyshev", 2.0
        if name in ON_A_SPHERE:
            return cls(name)
        unit = _unit_for(X)
        if name != "mahalanobis":
            return cls(name, float(p), unit)
        origin = np.average(X, axis=0, weights=weights)
        if inverse_covariance is None:
            return cls(name, 2.0, 1.0, origin, _whitening((X - origin) / unit, weights) / unit)
        values, axes = np.linalg.eigh(inverse_covariance)
        return cls(name, 2.0, 1.0, origin, axes * np.sqrt(values.clip(0)))

    @property
    def fold(self) -> Fold:
        return minkowski_fold(self.p if self.name == "minkowski" else DEFINITIONS[self.name][0])

    @property
    def degree(self) -> int:
        """Distances are lengths to this power: 2 for squared Euclidean and cosine, else 1."""
        return DEFINITIONS[self.name][1]

    @property
    def ends_in_root(self) -> bool:
        """Whether `finish` is a square root and nothing more."""
        return self.degree / self.fold.exponent == 0.5 and self._factor == 1

    def embed(self, X: Floats) -> Floats:
        """The coordinates that the fold works on. A row's do not depend on the other rows."""
        X = np.ascontiguousarray(X, dtype=np.float64)
        if self.name == "cosine":
            out = fill_rows((len(X), X.shape[1] + 1), lambda rows, out: _directions(X[rows], out))
            if self.whitening is None:
                return out
            X = out[:, :-1]
        if self.name == "haversine":
            return _on_the_globe(X)
        if self.whitening is not None and self.origin is not None:
            return np.ascontiguousarray(np.einsum("ij,jk->ik", X - self.origin, self.whitening))
        return X if self.unit == 1 else X / self.unit

    def finish(self, totals: Floats) -> Floats:
        """Turn a fold's totals into distances, in place."""
        if (exponent := self.degree / self.fold.exponent) != 1:
            totals **= exponent
        if self._factor != 1:
            totals *= self._factor
        if self.name == "haversine":
            np.arcsin(totals.clip(max=1), out=totals, where=np.isfinite(totals))
            totals *= 2 * EARTH_RADIUS
        return totals

    @property
    def _factor(self) -> float:
        return float(DEFINITIONS[self.name][2] * np.float64(self.unit) ** self.degree)


def _unit_for(X: Floats) -> float:
    largest = max(float(X.max()), -float(X.min()))
    return 1.0 if largest == 0 or 1e-15 < largest < 1e15 else 2.0 ** np.floor(np.log2(largest))


def _directions(X: Floats, out: Floats) -> None:
    """Unit vectors. Rows of zeros get an axis of their own, at distance 1 from all others."""
    largest = np.maximum(X.max(axis=1), -X.min(axis=1))
    np.divide(X, np.where(largest > 0, largest, 1)[:, None], out=out[:, :-1])
    out[:, -1] = largest == 0
    out /= np.sqrt(np.einsum("ij,ij->i", out, out))[:, None]


def _on_the_globe(X: Floats) -> Floats:
    """Unit vectors, from latitudes and longitudes in degrees."""
    wanted = "The haversine distance takes two columns, latitude and longitude in degrees"
    if X.shape[1] != 2:
        raise InputError(f"{wanted}, but there are {X.shape[1]}.")
    for name, values, most in ("latitude", X[:, 0], 90), ("longitude", X[:, 1], 360):
        if len(wrong := values[np.abs(values) > most]):
            raise InputError(f"{wanted}, but one {name} is {wrong[0]:g}.")
    latitude, longitude = np.radians(X.T)
    ring = np.cos(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


def _whitening(centred: Floats, weights: Floats | None) -> Floats:
    """A root of the inverse covariance, without the directions in which nothing varies."""
    weights = np.ones(len(centred)) if weights is None else weights
    total = weights.sum()
    covariance = (centred.T * weights) @ centred / (total - 1 if total > 1 else total)
    varies = (np.ptp(centred, axis=0) > 0) & (np.diag(covariance) > 0)
    spread = np.where(varies, np.sqrt(np.diag(covariance)), np.inf)
    values, axes = np.linalg.eigh(covariance / spread / spread[:, None])
    kept = values > 1e-12 * values[-1]
    if not kept.any():
        return np.zeros((centred.shape[1], 1))
    return axes[:, kept] / np.sqrt(values[kept]) / spread[:, None]
