"""Data frames and arrays as a `Table`, and what pandas notes in a Parquet file."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from coterie.core.wording import InputError
from coterie.io.spelling import NAME_JOINT, unused_name
from coterie.io.table import Table
from coterie.parallel.distributed import is_dask

_NAME = "The table"


def read_frame(source: Any) -> Table:
    if is_dask(source):
        source = source.compute()
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return Table(source.lazy().collect(), _NAME)
    if hasattr(source, "iloc"):
        if source.ndim == 2:
            return _from_pandas(source)
    elif hasattr(source, "__arrow_c_stream__") and hasattr(source, "schema"):
        notes = (getattr(source.schema, "metadata", None) or {}).get(b"pandas")
        return with_pandas_notes(Table(pl.DataFrame(source), _NAME), notes)
    matrix = np.asarray(source)
    if matrix.dtype.names and matrix.ndim == 1:
        return Table(pl.DataFrame([_series(n, matrix[n]) for n in matrix.dtype.names]), _NAME)
    if matrix.ndim != 2:
        raise InputError("Expected a path, a pandas, Polars or Arrow table, or a 2-D array.")
    columns = [_series(f"column_{i + 1}", column) for i, column in enumerate(matrix.T)]
    return Table(pl.DataFrame(columns), _NAME, has_header=False)


def with_pandas_notes(table: Table, notes: str | bytes | None) -> Table:
    """pandas keeps two things in the metadata alone: coded categories, and a named range index."""
    try:
        about, frame = json.loads(notes or "{}"), table.frame
        coded = {c["name"] for c in about.get("columns", ()) if c["pandas_type"] == "categorical"}
        rows = np.arange(frame.height)
        for index in about.get("index_columns", ()):
            if isinstance(index, dict) and index["name"] not in (None, *frame.columns):
                noted = range(index["start"], index["stop"], index["step"])
                if len(noted) == table.n_rows:
                    values = noted.start + noted.step * (table.numbers(rows) - 1)
                    frame = frame.select(pl.Series(str(index["name"]), values), pl.all())
    except (ValueError, KeyError, TypeError, AttributeError):
        return table  # The cells are whole, whatever another program left in the metadata.
    return replace(table, frame=frame, categorical=frozenset(coded))


def _from_pandas(source: Any) -> Table:
    """Column by column, which needs no PyArrow and takes columns of mixed types."""
    taken: set[str] = set()
    own = [(unused_name(_label(name), taken), column) for name, column in source.items()]
    columns = [(unused_name(name, taken), level) for name, level in _index_levels(source)] + own
    frame = pl.DataFrame([_from_pandas_column(name, column.array) for name, column in columns])
    coded = frozenset(name for name, column in columns if column.dtype.name == "category")
    return Table(frame, _NAME, pandas_source=source, categorical=coded)


def _label(name: Any) -> str:
    parts = name if isinstance(name, tuple) else (name,)
    return NAME_JOINT.join(filter(None, map(str, parts)))


def _index_levels(source: Any) -> list[tuple[str, Any]]:
    """Each level that says more than a row's position, named as `reset_index` would name it."""
    index, levels = source.index, []
    for at, name in enumerate(index.names):
        level = index.get_level_values(at)
        if name is None and index.nlevels == 1:
            levels += [] if level.dtype.kind in "iuf" else [("index", level)]
        elif name is None:
            levels.append((f"level_{at}", level))
        elif name not in source.columns or not np.array_equal(level, source[name]):
            levels.append((_label(name), level))
    return levels


def _from_pandas_column(name: str, array: Any) -> pl.Series:
    if array.dtype.name == "category":
        codes = pl.Series(array.codes).replace(-1, None)
        return _from_pandas_column(name, array.categories.array).gather(codes)
    if hasattr(array, "sp_values"):
        import pandas as pd

        array = pd.Series(array).sparse.to_dense().array
    dtype = getattr(array.dtype, "numpy_dtype", np.dtype(object))
    if hasattr(array.dtype, "pyarrow_dtype"):
        return pl.Series(name, array.__arrow_array__())
    if zone := getattr(array, "tz", None):
        moments = _series(name, array.tz_convert(None).to_numpy()).dt.replace_time_zone("UTC")
        try:
            return moments.dt.convert_time_zone(str(zone))
        except pl.exceptions.PolarsError:
            return _series(name, array.to_numpy(object, na_value=None))  # A bare offset.
    gaps = np.flatnonzero(array.isna())
    if dtype.kind in "biuf":
        values = array.to_numpy(dtype, na_value=0) if len(gaps) else array.to_numpy(dtype)
        return _series(name, values).scatter(gaps, None)
    values = array.to_numpy(copy=True)
    values[gaps] = None
    return _series(name, values)


def _series(name: str, values: Any) -> pl.Series:
    kind = values.dtype.kind
    if kind in "biuf":
        return pl.Series(name, values.astype(float if values.itemsize > 8 else values.dtype))
    if kind in "Mm":
        unit = "ns" if np.datetime_data(values.dtype)[0] == "ns" else "us"
        return pl.Series(name, values.astype(f"{kind}8[{unit}]"))
    cells = values.tolist()
    first = next((cell for cell in cells if cell is not None), None)
    kinds = set(map(type, cells)) - {type(None)}
    if len(kinds) == 1 and dict not in kinds and not getattr(first, "tzinfo", None):
        try:
            if (column := pl.Series(name, cells)).dtype != pl.Object:
                return column
        except (TypeError, ValueError, OverflowError, RuntimeError, pl.exceptions.PolarsError):
            pass  # Such as lists of mixed types, which are kept as text.
    return pl.Series(name, [None if cell is None else str(cell) for cell in cells], pl.String)
