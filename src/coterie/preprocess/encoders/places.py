"""Latitude and longitude as one place on a globe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.wording import InputError, amount, printable, quoted, rounded
from coterie.io.table import Table
from coterie.preprocess.columns import Column
from coterie.preprocess.encoders.base import Encoder, Offer, Parsed, ParsedColumns, Trait
from coterie.preprocess.readers import read_measurements

_EARTH_KM = 6371.0
_FLAT_WITHIN = np.radians(45)  # of the centre: a map then stretches no distance by more than 11%


@dataclass(frozen=True)
class Place:
    """`axes` point east, north and up at the rows' centre. All features share `spread`."""

    latitude: str
    longitude: str
    axes: Floats
    is_flat: bool
    spread: float

    @classmethod
    def of(cls, latitude: str, longitude: str, parsed: ParsedColumns) -> Self:
        points = _on_globe(parsed[latitude].values, parsed[longitude].values)
        points = points[~np.isnan(points).any(axis=1)]
        if not len(points):
            raise InputError(f"No row has both {quoted(latitude)} and {quoted(longitude)}.")
        points = points[np.argsort(points @ np.cos([1.0, 2.0, 3.0]))]  # so that sums are the same
        north, east = _degrees(points.mean(axis=0))
        axes = _on_globe(np.array([0, north + 90, north]), np.array([east + 90, east, east]))
        is_flat = bool((points @ axes[2]).min() > np.cos(_FLAT_WITHIN))
        spread = np.sqrt(cls(latitude, longitude, axes, is_flat, 1.0)(points).var(axis=0).sum() / 2)
        return cls(latitude, longitude, axes, is_flat, float(spread) or 1.0)

    @property
    def features(self) -> list[str]:
        sides = ("east", "north") if self.is_flat else ("east", "north", "up")
        return [f"{self.latitude}_{self.longitude}_{side}" for side in sides]

    def __call__(self, points: Floats) -> Floats:
        """A map that keeps distances and bearings from the centre, or else the globe itself."""
        local = points @ self.axes.T
        if self.is_flat:
            aside = np.hypot(local[:, 0], local[:, 1]).clip(1e-300)
            local = local[:, :2] * (np.arctan2(aside, local[:, 2]) / aside)[:, None]
        return local / self.spread


@dataclass(frozen=True)
class PlaceEncoder(Encoder):
    """A kilometre is the same in every direction, and across the date line."""

    kind = "places"
    places: tuple[Place, ...]

    @classmethod
    def fit(cls, offer: Offer) -> tuple[Self, ParsedColumns] | None:
        pairs = [(column.name, column.longitude) for column in offer.columns if column.longitude]
        if not pairs:
            return None
        parsed = _parse(offer.table, pairs)
        return cls(tuple(Place.of(*pair, parsed) for pair in pairs)), parsed

    @property
    def columns(self) -> list[str]:
        return [name for one in self.places for name in (one.latitude, one.longitude)]

    @property
    def feature_names(self) -> list[str]:
        return [name for one in self.places for name in one.features]

    def parse(self, table: Table) -> ParsedColumns:
        return _parse(table, [(one.latitude, one.longitude) for one in self.places])

    def encode(self, values: Sequence[Floats], earlier: Floats, out: Floats) -> None:
        pairs = zip(self.places, values[::2], values[1::2], strict=True)
        out[:] = np.hstack([place(_on_globe(north, east)) for place, north, east in pairs])

    def traits(
        self, column: Column, parsed: Mapping[str, Parsed], inside: Ints, outside: Ints
    ) -> list[Trait]:
        if not column.longitude:
            return []
        north, east = parsed[column.name].values, parsed[column.longitude].values
        own, rest = (_on_globe(north[rows], east[rows]) for rows in (inside, outside))
        own, rest = (points[~np.isnan(points).any(axis=1)] for points in (own, rest))
        if not len(own) or not len(rest):
            return []
        middle = _degrees(np.median(own, axis=0))
        centre = _on_globe(*np.reshape(middle, (2, 1)))[0]
        near, far = (_EARTH_KM * np.arccos((one @ centre).clip(-1, 1)) for one in (own, rest))
        radius = rounded(*[max(float(np.median(near)), 0.01)] * 2)
        share, others = float((near <= radius).mean()), float((far <= radius).mean())
        text = (
            f"{printable(column.name, 30)}, {printable(column.longitude, 30)} near "
            f"{middle[0]:.3f}, {middle[1]:.3f}: half within {amount(radius, 'km')}"
        )
        return [Trait(column.name, text, round(5 * (share - others), 3), share, others)]

    def is_consistent(self) -> bool:
        return all(one.axes.shape == (3, 3) and 0 < one.spread < np.inf for one in self.places)

    @property
    def has_one_scale(self) -> bool:
        return True

    def treatment(self, name: str) -> str:
        return "used, as a place on the globe (--measurement takes plain numbers)"

    def standardized(self, name: str, values: Floats) -> Floats:
        return np.radians(values) / self.places[self.columns.index(name) // 2].spread


def _parse(table: Table, pairs: Sequence[tuple[str, str]]) -> ParsedColumns:
    limits = {name: most for pair in pairs for name, most in zip(pair, (90, 360), strict=True)}
    read = read_measurements(table, dict.fromkeys(limits))
    for name, most in limits.items():
        for row in np.flatnonzero(np.abs(read[name].values) > most)[:1].tolist():
            raise InputError(
                f"{table.name} {table.place(row)}, column {quoted(name)}: "
                f"{read[name].values[row]:g} is no {'latitude' if most == 90 else 'longitude'} "
                "in degrees."
            )
    return {
        name: Parsed(own.values, np.isnan(own.values), numbers=own) for name, own in read.items()
    }


def _on_globe(latitude: Floats, longitude: Floats) -> Floats:
    north, east = np.radians(latitude), np.radians(longitude)
    points = [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north) + 0 * east]
    return np.column_stack(points)


def _degrees(point: Floats) -> tuple[float, float]:
    x, y, z = point
    return float(np.degrees(np.arctan2(z, np.hypot(x, y)))), float(np.degrees(np.arctan2(y, x)))
