"""`coterie fit` and `coterie predict` on a folder of Parquet files, on local threads."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from sklearn.datasets import make_blobs

from coterie.cli import main
from coterie.cluster.sampling import subsample as excerpt
from coterie.io import folder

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
    assert "3 groups found in 5,999 rows" in run("fit in --method fcm -o out.csv").stdout
    assert pl.read_csv("out.csv")["cluster"].to_list() == EXPECTED


@pytest.mark.parametrize("method", ["auto", "peaks", "affinity", "fcm"])
def test_groups_are_described_from_a_sample_and_counted_in_full(method):
    summary = json.loads(run(f"fit in --method {method} --report out.html --json").stdout)
    groups, page = summary["groups"], Path("out.html").read_text()
    assert (summary["n_rows"], summary["n_rows_grouped"]) == (6000, 5999)
    assert [group["size"] for group in groups] == [2999, 2000, 1000]
    assert groups[1]["share"] == 2000 / 5999
    medians = [list(group["medians"].values()) for group in groups]
    np.testing.assert_allclose(medians, [[0, 0], [20, 0], [0, 20]], atol=0.4)
    assert groups[1]["rule"]["text"].startswith("x >= ")
    assert summary["id_column"] == "n"
    for group in groups:
        named = group["typical"] + [group["exemplar"]] * (method == "affinity")
        assert {EXPECTED[int(name)] for name in named} == {group["cluster"]}
    assert summary["sample"]["n_rows"] == 600
    assert "descriptions come from a sample of 600 rows" in page
    assert "2,999 rows" in page


def test_a_group_that_the_sample_all_but_misses_is_described():
    far = FRAME[10:40].with_columns(pl.col("n") + 5990, pl.col("x", "y") - 60)
    far.write_parquet("in/z.parquet")
    last = json.loads(run("fit in --method peaks --json").stdout)["groups"][-1]
    assert (last["size"], round(last["medians"]["x"])) == (30, -60)


def test_a_small_folder_gives_what_its_file_gives(monkeypatch):
    monkeypatch.setattr(excerpt, "SAMPLE_ROWS", 6000)
    FRAME.write_parquet("whole.parquet")
    whole, parts = (
        json.loads(run(f"fit {table} --method peaks --clusters 5 -o {out} --json").stdout)
        for table, out in [("whole.parquet", "a.parquet"), ("in", "b.parquet")]
    )
    assert parts["sample"] is None
    assert parts["groups"] == whole["groups"]
    assert pl.read_parquet("b.parquet").equals(pl.read_parquet("a.parquet"))


@pytest.mark.parametrize(("options", "first"), [("", 0), ("--ignore n", 1)])
def test_hints_name_rows_across_the_files(options, first):
    """By ID, or else by number. A file with no usable row lies between the others."""
    blank = FRAME[[7] * 5].with_columns(n=pl.int_range(6000, 6005, dtype=pl.UInt32))
    blank.write_parquet("in/blank.parquet")
    last = 5999 if first == 0 else 6005
    lines = f"a,b,relation\n{10 + first},{last},same\n{7 + first},20,unsure\n"
    Path("hints.csv").write_text(lines)
    command = f"fit in --method scapc --clusters 3 --hints hints.csv {options}"
    summary = json.loads(run(f"{command} --memberships -o out --json").stdout)
    assert [summary["hints"][key] for key in ("given", "kept", "unsure")] == [1, 1, 1]
    written = pl.read_parquet("out").filter(pl.col("n") < 6000)
    assert written["cluster"][10] == written["cluster"][5999]
    assert written["cluster"].ne_missing(pl.Series(EXPECTED)).sum() == 1
    degrees = written.select("^membership_.*$").to_numpy()
    assert np.isnan(degrees[7]).all()
    assert degrees[11:-1].argmax(axis=1).tolist() == EXPECTED[11:-1]

    for line, message in [
        (f"{last},{10 + first},different", "must be apart (hints.csv line 4)"),
        (f"{7 + first},20,same", "has no usable values"),
        ("1,9999,same", "from 1 to 6,005" if first else "no '9999' in its ID column"),
    ]:
        Path("hints.csv").write_text(lines + line)
        assert message in run(command).stderr
    assert "it is an input" in run(f"{command} -o hints.csv").stderr


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit in -o in/out.parquet", "it is in the input"),
        ("fit in/more -o in", "it exists"),
        ("fit in -o nowhere/out", "does not exist"),
        ("fit in --report in/out.html", "it is in the input"),
        ("fit in --sheet one", "--sheet does not go with a folder"),
        ("fit in --memberships -o out", "needs a fuzzy --method"),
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
