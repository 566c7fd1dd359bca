"""What the user says about the columns."""

from collections.abc import Sequence
from dataclasses import dataclass

from coterie.core.wording import InputError, listed, quoted
from coterie.distances.scales import SCALES
from coterie.io.table import Table
from coterie.preprocess.columns import Role

Names = str | Sequence[str] | None


@dataclass(frozen=True, kw_only=True)
class Overrides:
    """Roles that the user sets. `use_categories=None` uses them only where they are needed."""

    id: str | None = None
    ignore: Names = None
    measurement: Names = None
    category: Names = None
    use_categories: bool | None = None
    scale: str = "auto"

    def __post_init__(self) -> None:
        if self.scale not in SCALES:
            raise InputError(f"There is no scale {quoted(self.scale)}, only {listed(SCALES)}.")

    def roles(self, table: Table) -> dict[str, Role]:
        given: dict[str, Role] = {}
        roles = (Role.IGNORED, Role.MEASUREMENT, Role.CATEGORY, Role.ID)
        choices = (self.ignore, self.measurement, self.category, self.id)
        for role, names in zip(roles, choices, strict=True):
            for name in [names] if isinstance(names, str) else names or ():
                column = table.require(str(name))
                if given.get(column, role) != role != Role.ID:
                    raise InputError(f"Column {quoted(column)} is both {given[column]} and {role}.")
                given[column] = role
        return given
