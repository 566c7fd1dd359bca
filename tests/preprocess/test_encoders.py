"""A new kind of column needs one class and one registration."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
from support.tables import same_partition

import coterie
from coterie.core.wording import InputError
from coterie.preprocess import prepare
from coterie.preprocess.encoders import ENCODERS
from coterie.preprocess.encoders.base import Encoder, Parsed, Trait
from coterie.storage import schema


@dataclass(frozen=True)
class Stay(Encoder):
    """Two columns of dates as one feature: the nights between them."""

    kind = "stay"
    usual: float
    columns = ("arrival", "departure")
    feature_names = ("nights",)

    @classmethod
    def fit(cls, offer):
        parsed = cls(1.0).parse(offer.table)
        return cls(float(np.nanmean(parsed["departure"].values - parsed["arrival"].values))), parsed

    def parse(self, table):
        days = {name: table.frame[name].cast(pl.Float64).to_numpy() for name in self.columns}
        return {name: Parsed(own, np.isnan(own)) for name, own in days.items()}

    def encode(self, values, earlier, out):
        out[:, 0] = (values[1] - values[0]) / self.usual

    def traits(self, column, parsed, inside, outside):
        nights = parsed["departure"].values - parsed["arrival"].values
        own, others = (float(np.mean(nights[rows] > self.usual)) for rows in (inside, outside))
        trait = Trait(column.name, f"{own:.0%} stay long", 2 * (own - others), own, others)
        return [trait] if column.name == "departure" else []

    def check(self, table, parsed, same_units):
        if (parsed["departure"].values < parsed["arrival"].values).any():
            raise InputError("A guest leaves before arriving.")

    def is_consistent(self):
        return self.usual > 0


def test_a_new_encoder_groups_describes_checks_and_is_saved(monkeypatch, tmp_path):
    for module in (prepare, schema):
        monkeypatch.setattr(module, "ENCODERS", (Stay, *ENCODERS))
    arrival, is_long = 19_000 + 3 * np.arange(90), np.arange(90) % 3 == 0
    days = pl.DataFrame({"arrival": arrival, "departure": arrival + np.where(is_long, 14, 2)})
    table = days.cast(pl.Date)
    grouping = coterie.fit_table(table, save=tmp_path / "m", report=tmp_path / "r.html")
    assert same_partition(grouping.labels, is_long)
    assert [column["treatment"] for column in grouping.summary["columns"]] == ["used", "used"]
    assert "100% stay long" in (tmp_path / "r.html").read_text(encoding="utf-8")
    model = coterie.load(tmp_path / "m")
    assert model.predict(table)["cluster"].to_list() == grouping.labels.tolist()
    with pytest.raises(InputError, match="before arriving"):
        model.predict(table.rename({"arrival": "departure", "departure": "arrival"}))
