"""What the rest of the program asks of a kind of column."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

from coterie.core.arrays import Bools, Floats, Ints
from coterie.io.numbers import Numbers
from coterie.io.table import Table
from coterie.preprocess.columns import Column
from coterie.preprocess.overrides import Overrides


class Parsed(NamedTuple):
    """One column of n rows, as its encoder has read it."""

    values: Any  # n values of the encoder's own kind, which can be sliced by rows
    missing: Bools  # (n,): a row that is missing in every column gets no group
    unseen: Ints | None = None  # the rows whose value the fit never met, which are flagged
    numbers: Numbers | None = None  # if the cells are numbers: they get medians and notes


ParsedColumns = dict[str, Parsed]  # under the names that the columns had in the fit


class Offer(NamedTuple):
    """What an encoder may fit itself to."""

    table: Table
    columns: list[Column]  # those not yet taken, by name, so that their order settles no tie
    overrides: Overrides
    n_features: int  # that earlier encoders make, each with a variance of about 1
    discrete: bool  # whether the method weighs flags by itself


@dataclass(frozen=True)
class Trait:
    """A column in which a group differs from the other rows, by about `effect` deviations.

    For a measurement, `value` and `others` are medians, and `quartiles` bound the group's middle
    half. Otherwise they are the shares of rows that have the value `level`.
    """

    column: str
    text: str
    effect: float
    value: float
    others: float
    quartiles: tuple[float, float] | None = None
    level: str | None = None


class Encoder(ABC):
    """Turns one or more columns into features, describes groups by them, and checks new rows.

    A subclass is a frozen dataclass, and a saved model holds its fields: None, booleans, numbers,
    strings, arrays and tuples of these. They must reveal no ID and no value that only one row has.
    """

    kind: ClassVar[str]  # its name in a saved model
    is_categorical: ClassVar[bool] = False  # its features are flags, which a fit may do without
    is_embedding: ClassVar[bool] = False  # its features mean something only together, on one scale

    @classmethod
    @abstractmethod
    def fit(cls, offer: Offer) -> tuple[Self, ParsedColumns] | None:
        """An encoder of the columns that it takes, and what `parse` would give; or None."""

    @property
    @abstractmethod
    def columns(self) -> list[str]:
        """The columns that it reads."""

    @property
    @abstractmethod
    def feature_names(self) -> list[str]:
        """A name for each feature that it makes."""

    @abstractmethod
    def parse(self, table: Table) -> ParsedColumns:
        """Read `columns` from any table that has them. `table.require` gives their names there."""

    @abstractmethod
    def encode(self, values: Sequence[Any], earlier: Floats, out: Floats) -> None:
        """Fill `out`, zeros of (m, its features), from m rows of each column's parsed values.

        A row's features must not depend on the other rows. Those left as NaN are imputed.
        `earlier` holds what earlier encoders made of these rows.
        """

    @abstractmethod
    def traits(
        self, column: Column, parsed: Mapping[str, Parsed], inside: Ints, outside: Ints
    ) -> list[Trait]:
        """How the rows `inside` a group differ in one of `columns` from rows `outside` it."""

    @abstractmethod
    def is_consistent(self) -> bool:
        """Whether the fields, as read from a file, have shapes and values that `encode` can use."""

    def check(self, table: Table, parsed: Mapping[str, Parsed], same_units: bool) -> None:  # noqa: B027
        """Raise `InputError` if these new rows cannot mean what the fitted ones did."""

    @property
    def has_one_scale(self) -> bool:
        """Whether its features are in one unit, which a method must not scale away."""
        return False

    def treatment(self, name: str) -> str:
        """What the summary says was done with this column."""
        return "used"

    def standardized(self, name: str, values: Floats) -> Floats:
        """Values of a column that has `numbers`, in deviations. They place a trait on its bar."""
        return values
