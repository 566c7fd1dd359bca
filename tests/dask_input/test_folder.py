"""`coterie fit` and `coterie predict` on a folder of Parquet files, on local threads."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from sklearn.datasets import make_blobs

from coterie.cli import main
from coterie.tables import folder

X, TRUTH = make_blobs([3000, 2000, 1000], centers=[[0, 0], [20, 0], [0, 20]], random_state=0)
ORDER = np.argsort(TRUTH, kind="stable")  # so that no file shows all the groups
FRAME = (
    pl.DataFrame({"x": X[ORDER, 0], "y": X[ORDER, 1], "remark": "=a,\nb"})
    .with_row_index("n")
    .with_columns(pl.when(pl.col("n") != 7).then(pl.col("x", "y")))
)
EXPECTED = [None if row == 7 else label for row, label in enumerate(TRUTH[ORDER].tolist())]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, small_sample):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(folder, "PIECE_CELLS", 10_000)
    Path("in/more").mkdir(parents=True)
    FRAME[:3500].write_parquet("in/a.parquet")
    FRAME[:0].write_parquet("in/empty.parquet")
    FRAME[3500:].select("y", "n", "remark", "x").write_parquet("in/more/b.parquet")
    Path("in/_SUCCESS").touch()


def run(command):
    return CliRunner().invoke(main, command.split())


def test_fit_and_predict_write_every_row_in_order():
    summary = json.loads(run("fit in --method peaks -o out --save model --json").stdout)
    assert [group["size"] for group in summary["groups"]] == [2999, 2000, 1000]
    assert [column["name"] for column in summary["columns"] if column["used"]] == ["x", "y"]
    assert "placed 5,999 rows from 3 files" in run("predict model in -o out.parquet").stdout
    for written in map(pl.read_parquet, ["out", "out.parquet"]):
        assert written.select(FRAME.columns).equals(FRAME)
        assert written["cluster"].to_list() == EXPECTED
    assert "3 groups in 5,999 rows" in run("fit in --method fcm -o out.csv").stdout
    assert pl.read_csv("out.csv")["cluster"].to_list() == EXPECTED


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit in -o in/out.parquet", "it is in the input"),
        ("fit in/more -o in", "it exists"),
        ("fit in -o nowhere/out", "does not exist"),
        ("fit in --report out.html", "--report does not go with a folder"),
        ("fit in --method peaks --clusters 9000 -o out", "--clusters 9000"),
        ("fit in --scheduler nonsense://127.0.0.1:1", "Cannot reach a Dask scheduler"),
    ],
)
def test_refusals_leave_nothing_behind(command, message):
    result = run(command)
    assert (result.exit_code, message in result.stderr) == (2, True), result.output
    assert [path.name for path in Path().iterdir()] == ["in"]


def test_a_bad_file_is_named_and_nothing_is_written():
    assert run("fit in --method fcm --save model").exit_code == 0
    FRAME.with_columns(x=pl.lit(None, pl.Float64)).write_parquet("in/z.parquet")
    assert "'x' of z.parquet should hold numbers" in run("predict model in -o out").stderr
    assert sorted(path.name for path in Path().iterdir()) == ["in", "model"]
    FRAME.drop("y").write_parquet("in/z.parquet")
    assert "'y' is missing in z.parquet" in run("fit in").stderr
    Path("in/z.parquet").write_text("no")
    assert "z.parquet is damaged" in run("fit in").stderr
