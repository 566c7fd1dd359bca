"""What the user says about the columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from coterie.core.wording import InputError, listed, quoted
from coterie.distances.scales import SCALES
from coterie.io.table import Table
from coterie.preprocess.columns import Role

Names = str | Sequence[str] | None
Orders = Mapping[str, Sequence[str]] | None


class Given(NamedTuple):
    """A column's role, with its `levels` if it is an ordered scale, or with its `longitude`."""

    role: Role
    levels: tuple[str, ...] | None = None
    longitude: str | None = None
    reason: str = "as asked"


@dataclass(frozen=True, kw_only=True)
class Overrides:
    """Roles that the user sets. `use_categories=None` uses them only where they are needed."""

    id: str | None = None
    ignore: Names = None
    measurement: Names = None
    category: Names = None
    describe: Names = None
    date: Names = None
    ordered: Orders = None
    location: Sequence[str] | None = None
    weight: str | None = None
    per: str | None = None
    text: Names = None
    text_model: str | None = None
    use_categories: bool | None = None
    scale: str = "auto"

    def __post_init__(self) -> None:
        if self.scale not in SCALES:
            raise InputError(f"There is no scale {quoted(self.scale)}, only {listed(SCALES)}.")
        if self.per is not None and _names(self.text):
            raise InputError("--per cannot sum up texts. Give --text or --per, and not both.")
        if not isinstance(self.weight, str | None):
            raise InputError("`weight` is the name of a column. Put the weights in the table.")
        if self.location and len(set(_names(self.location))) != 2:
            raise InputError("--location takes two columns: the latitude, then the longitude.")
        if self.ordered and not isinstance(self.ordered, Mapping):
            raise InputError("`ordered` maps each column to its levels, from low to high.")

    def named(self) -> list[tuple[str, Given]]:
        """Each column under the name that the user wrote."""
        lists = {
            Role.IGNORED: self.ignore,
            Role.MEASUREMENT: self.measurement,
            Role.CATEGORY: self.category,
            Role.DESCRIBED: self.describe,
            Role.DATE: self.date,
            Role.WEIGHT: self.weight,
            Role.TEXT: self.text,
        }
        named = [(name, Given(role)) for role, names in lists.items() for name in _names(names)]
        for name, levels in (self.ordered or {}).items():
            steps = levels.split(",") if isinstance(levels, str) else map(str, levels)
            named.append((str(name), Given(Role.MEASUREMENT, tuple(x.strip() for x in steps))))
        if self.location:
            north, east = _names(self.location)
            named += [(north, Given(Role.PLACE, longitude=east)), (east, Given(Role.PLACE))]
        return named + [(name, Given(Role.ID)) for name in _names(self.id)]

    def roles(self, table: Table) -> dict[str, Given]:
        return roles_in(table, self.named())


def roles_in(table: Table, named: Sequence[tuple[str, Given]]) -> dict[str, Given]:
    """By each column's exact name. An ID may have been given another role too."""
    roles: dict[str, Given] = {}
    for name, given in named:
        column = table.require(name)
        if (other := roles.get(column, given).role) != given.role != Role.ID:
            raise InputError(f"Column {quoted(column)} is both {other} and {given.role}.")
        roles[column] = given
    return roles


def _names(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names or ()]
