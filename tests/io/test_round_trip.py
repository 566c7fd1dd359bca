"""Cells of every type come out as they went in, from each kind of input to each output."""

import datetime as dt
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.tables import read_csv, save

from coterie.io.read import read_table
from coterie.io.write import table_writer, write_files

MOMENTS = st.datetimes(dt.datetime(1700, 1, 1), dt.datetime(2200, 1, 1))
PARIS = ZoneInfo("Europe/Paris")


def as_span(text):
    hours, minutes, seconds = map(float, text.lstrip("-").split(":"))
    return dt.timedelta(hours=hours, minutes=minutes, seconds=seconds) * (-1) ** ("-" in text)


# Each type's values, its type in Arrow, and how a person reads it from text.
KINDS = {
    "whole": (st.integers(-(2**63), 2**63 - 1), pa.int64(), int),
    "real": (st.floats(allow_nan=False), pa.float64(), float),
    "money": (st.decimals(-(10**18), 10**18, places=2), pa.decimal128(22, 2), Decimal),
    "flag": (st.booleans(), pa.bool_(), lambda text: text.lower() == "true"),
    "text": (st.text('0a ,"\né.', max_size=5).map("0{}1".format), pa.string(), str),
    "day": (MOMENTS.map(dt.datetime.date), pa.date32(), lambda t: dt.date.fromisoformat(t[:10])),
    "moment": (MOMENTS, pa.timestamp("us"), dt.datetime.fromisoformat),
    "zoned": (
        st.integers(0, 20_000).map(
            lambda n: dt.datetime(1980, 1, 1, 12, tzinfo=PARIS) + dt.timedelta(n)
        ),
        pa.timestamp("us", "Europe/Paris"),
        dt.datetime.fromisoformat,
    ),
    "clock": (st.times(), pa.time64("us"), dt.time.fromisoformat),
    "span": (st.timedeltas(dt.timedelta(-99), dt.timedelta(99)), pa.duration("us"), as_span),
}
COLUMNS = st.fixed_dictionaries(
    {name: st.lists(kind[0], min_size=4, max_size=4) for name, kind in KINDS.items()}
)


def source_of(columns, kind, folder):
    table = pa.table({name: pa.array(cells, KINDS[name][1]) for name, cells in columns.items()})
    table = table.add_column(0, "id", [list("abcde")])
    if kind == "parquet":
        pq.write_table(table, folder / "in.parquet")
        return folder / "in.parquet"
    if kind == "csv":
        return save(folder / "in.csv", pl.from_arrow(table).drop("span"))
    if kind == "xlsx":
        return written(pl.from_arrow(table), folder / "in.xlsx")
    if kind == "pandas":
        return table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    if kind == "pandas on arrow":
        return table.to_pandas(types_mapper=pd.ArrowDtype)
    return table if kind == "arrow" else pl.from_arrow(table)


def written(frame, path):
    write_files([(path, table_writer(frame, path))], [])
    return path


def rows_of(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    if path.suffix == ".csv":
        return read_csv(path)
    names, *rows = openpyxl.load_workbook(path).active.values
    return [dict(zip(names, row, strict=True)) for row in rows]


def understood(name, cell):
    if cell is None or cell == "":
        return None
    if name == "span" and isinstance(cell, dt.time):
        cell = str(cell)
    return cell if isinstance(cell, dt.timedelta) else KINDS[name][2](str(cell))


@pytest.mark.parametrize(
    "kind", ["csv", "xlsx", "parquet", "pandas", "pandas on arrow", "polars", "arrow"]
)
@settings(max_examples=10)
@given(COLUMNS)
def test_cells_come_out_as_they_went_in(tmp_path_factory, kind, columns):
    folder = tmp_path_factory.mktemp("t")
    columns = {name: [*cells, None] for name, cells in columns.items()}
    frame = read_table(source_of(columns, kind, folder)).frame
    assert set(columns) - set(frame.columns) <= ({"span"} if kind == "csv" else set())
    for suffix in (".csv", ".xlsx", ".parquet"):
        rows = rows_of(written(frame, folder / f"out{suffix}"))
        for name in frame.columns[1:]:
            assert [understood(name, row[name]) for row in rows] == columns[name], (name, suffix)


def test_a_time_zone_is_kept():
    moments = pd.date_range("2024-01-31", periods=2, tz="Asia/Tokyo")
    assert read_table(pd.DataFrame({"at": moments})).frame.schema["at"].time_zone == "Asia/Tokyo"


def test_every_level_of_an_index_is_a_column(tmp_path):
    frame = pd.DataFrame({"store": [1, 1], "sku": ["a", "b"], "x": [0.5, 1.5]})
    assert read_table(frame.set_index(["store", "sku"])).frame.columns == ["store", "sku", "x"]
    assert read_table(frame[["x"]].set_axis(["p", "q"])).frame["index"].to_list() == ["p", "q"]
    frame[["x"]].set_axis(pd.RangeIndex(7, 9, name="n")).to_parquet(tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet").frame["n"].to_list() == [7, 8]


def test_sparse_pandas_columns():
    cells = {"count": [0, 3, 0], "tick": [True, False, False], "word": ["a", None, "b"]}
    frame = pd.DataFrame({name: pd.arrays.SparseArray(own) for name, own in cells.items()})
    assert read_table(frame).frame.to_dict(as_series=False) == cells


def test_a_wide_pandas_frame():
    assert read_table(pd.DataFrame(np.zeros((3, 1001)))).frame.shape == (3, 1001)
