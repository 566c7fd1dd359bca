"""The cells of a pivot table, which are blank where there was nothing to add up."""

from dataclasses import dataclass, replace

import numpy as np

from coterie.core.wording import amount
from coterie.io.numbers import Numbers, read_numbers
from coterie.io.table import Table


@dataclass(frozen=True)
class BlankIsZero:
    unit: str
    treatment = "used, with blanks as 0 (--measurement takes them for gaps)"

    def read(self, table: Table, name: str) -> Numbers:
        return self.filled(read_numbers(table, [name])[name])

    def filled(self, numbers: Numbers) -> Numbers:
        values = np.nan_to_num(numbers.values)
        values[numbers.strays] = np.nan
        return replace(numbers, values=values)

    def show(self, value: float) -> str:
        return amount(value, self.unit)
