"""Partitions and files that are empty, numbered, keyed by their folders or unlike in type."""

import dask
import dask.array as da
import dask.dataframe as dd
import pandas as pd
import polars as pl
import pytest
from support.commands import run
from support.tables import customers, same_partition

from coterie import AutoCluster, fit_table
from coterie.core.wording import InputError
from coterie.io.folder import Folder
from coterie.parallel.distributed import DaskBlocks

POINTS = customers().select("spend", "weight")


def whole(path):
    return pl.concat(piece.read().frame for piece in Folder.open(path).pieces)


def test_labels_fit_a_frame_with_empty_partitions():
    frame = dd.from_pandas(POINTS.to_pandas().assign(n=range(150)), 6)
    kept = frame.query("75 <= n < 100 or n >= 125")[["spend", "weight"]]
    rows = kept.assign(group=AutoCluster(n_clusters=3).fit(kept).labels_).compute()
    assert len(rows) == 50
    assert same_partition(rows["group"], rows.index % 3)


def test_a_key_has_one_task_however_it_is_computed():
    blocks = DaskBlocks.of({"X": da.ones((6, 2), chunks=(2, 2)) * 2})
    sums = blocks.derive(lambda _, rows: (rows.sum(1),))
    graphs = []

    def recording(graph, keys, **options):
        graphs.append(dict(graph.__dask_graph__()))
        return dask.get(graphs[-1], keys)

    with dask.config.set(scheduler=recording):
        sums.map(lambda _, values: values)
        sums.array(0, float).compute()
    first, second = graphs
    shared = first.keys() & second.keys()
    assert shared
    assert all(first[key].dependencies == second[key].dependencies for key in shared)


def test_files_are_read_in_the_order_of_their_numbers(tmp_path):
    for n in range(12):
        pl.DataFrame({"n": [n]}).write_parquet(tmp_path / f"part.{n}.parquet")
    assert whole(tmp_path)["n"].to_list() == list(range(12))


def test_keys_in_folder_names_are_columns(tmp_path):
    frame = POINTS.with_columns(year=2020 + pl.int_range(150) // 75, site=pl.lit("New York/2"))
    frame.write_parquet(tmp_path / "in", partition_by=["year", "site"])
    for file in tmp_path.rglob("*.parquet"):
        pl.read_parquet(file.read_bytes(), columns=POINTS.columns).write_parquet(file)
    run("fit", tmp_path / "in", "-o", tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").select(frame.columns).equals(frame)


def test_types_may_differ_by_a_gap(tmp_path):
    first = {"id": [2**60 + 1, 2], "x": [1, 2], "note": ["a", "b"]}
    second = {"id": [3, None], "x": [0.5, None], "note": [float("nan")] * 2}
    for name, columns in (("1.parquet", first), ("2.parquet", second)):
        pd.DataFrame(columns).to_parquet(tmp_path / name)
    rows = [(2**60 + 1, 1, "a"), (2, 2, "b"), (3, 0.5, None), (None, None, None)]
    assert whole(tmp_path).rows() == rows
    pd.DataFrame(first | {"x": ["p", "q"]}).to_parquet(tmp_path / "3.parquet")
    with pytest.raises(InputError, match=r"'x' is String in 3\.parquet, but Int64 in 1\.parquet"):
        whole(tmp_path)


@pytest.mark.usefixtures("short_streams")
def test_a_folder_of_csv_files_keeps_every_row(tmp_path):
    frame = pl.concat([POINTS] * 10).with_columns(
        id=pl.int_range(1500).cast(pl.String).str.zfill(5)
    )
    (folder := tmp_path / "in").mkdir()
    (folder / "1.csv").write_text("Sales\n\n" + frame[:1400].write_csv())
    frame[1400:].write_csv(folder / "2.csv", separator=";")
    frame.clear().write_csv(folder / "3.csv")
    assert len(Folder.open(folder).pieces) > 3
    result = run("fit", folder, "--clusters", 3, "-o", tmp_path / "out.csv")
    assert "1.csv: Skipped 1 line" in result
    rows = pl.read_csv(tmp_path / "out.csv", schema_overrides={"id": pl.String})
    assert rows.select(frame.columns).equals(frame)
    assert same_partition(rows["cluster"], pl.int_range(1500, eager=True) % 3)


def test_the_files_of_a_folder_count_days_from_one_date(tmp_path):
    days = pl.Series([0, 1, 2, 3, 300, 301, 302, 303] * 10).sort()
    old, new = (pl.DataFrame({"seen": (days + day).cast(pl.Date)}) for day in (19_000, 19_400))
    fit_table(old, date="seen", clusters=2, save=tmp_path / "model")
    (folder := tmp_path / "in").mkdir()
    new[:40].write_parquet(folder / "1.parquet")
    new[40:].write_parquet(folder / "2.parquet")
    run("predict", tmp_path / "model", folder, "-o", tmp_path / "out.csv")
    assert same_partition(pl.read_csv(tmp_path / "out.csv")["cluster"], days > 100)
