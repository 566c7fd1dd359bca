"""A file that is read in blocks gives what it gives when it is held whole."""

import json

import numpy as np
import openpyxl
import polars as pl
import pytest
from click.testing import CliRunner
from polars.testing import assert_frame_equal
from support.tables import save

from coterie import fit_table
from coterie.cli.__main__ import main
from coterie.metrics import adjusted_rand_score

N = 3000


def blobs(n=N):
    rng = np.random.default_rng(0)
    truth = np.sort(rng.choice(3, n, p=[0.2, 0.5, 0.3]))
    X = rng.normal(size=(n, 3)) + 12 * np.eye(3)[truth]
    ids = pl.Series("id", [f"c{i}" for i in range(n)])
    return pl.DataFrame(X.round(2), ["a", "b", "c"]).insert_column(0, ids), truth


def messy():
    frame, _ = blobs()
    days = np.random.default_rng(1).integers(0, 300, N)
    days[1234] = 400
    return frame.with_columns(
        frame["id"].scatter([700, 1900], ["=1+1", 'a,"b"\nc']),
        frame["a"].cast(pl.String).scatter([5, 2000, 2500], [None, "oops", None]),
        frame["b"].scatter(np.arange(1000, 1300), -999).scatter(2500, None),
        frame["c"].scatter(2500, None),
        seen=np.datetime64("2024-01-01") + days,
    )


def predict(*words):
    result = CliRunner().invoke(main, ["predict", *map(str, words), "--json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet"])
def test_predict_writes_the_same_file(suffix, tmp_path, request):
    messy().write_csv(path := tmp_path / "t.csv")
    names = {0: 'big, "old"', 1: "=mid", 2: "small"}
    fit_table(messy()[::3], date="seen", clusters=3, names=names, save=(model := tmp_path / "m"))
    whole = predict(model, path, "-o", before := tmp_path / f"whole.{suffix}")
    request.getfixturevalue("short_streams")
    streamed = predict(model, path, "-o", after := tmp_path / f"streamed.{suffix}")
    assert "Flagged 1 row: not a number in a, first on line 2003." in streamed["notes"]
    assert streamed | {"notes": []} == whole | {"notes": []}
    if suffix == "parquet":
        assert_frame_equal(pl.read_parquet(after), pl.read_parquet(before))
    else:
        assert after.read_bytes() == before.read_bytes()


@pytest.mark.usefixtures("short_streams")
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_fit_counts_and_writes_every_row(suffix, tmp_path):
    frame, truth = blobs()
    getattr(frame, f"write_{suffix}")(path := tmp_path / f"t.{suffix}")
    found = fit_table(path, output=tmp_path / "out.csv", names={0: "big"})
    written = pl.read_csv(tmp_path / "out.csv")
    assert found.summary["sample"]["n_rows"] < N / 2
    assert_frame_equal(written[frame.columns], frame)
    assert (written["cluster"].to_numpy() == np.array([2, 0, 1])[truth]).all()
    assert [group.size for group in found.groups] == np.bincount(found.labels).tolist()
    assert (written["cluster_name"] == "big").sum() == (truth == 1).sum()
    assert_frame_equal(found.rows[frame.columns], frame)
    for other in found.alternatives:
        assert other.summary["n_rows_grouped"] == len(other.labels) == N


@pytest.mark.usefixtures("short_streams")
def test_a_small_far_cluster_is_not_lost_to_the_sample(tmp_path, monkeypatch):
    monkeypatch.setattr("coterie.io.streams.cutting.CHUNK_BYTES", 200_000)
    monkeypatch.setattr("coterie.io.streams.stream.SAMPLE_ROWS", 3000)
    frame, truth = blobs(90_000)
    X, rare = frame[:, 1:].to_numpy(writable=True), np.arange(500, 90_000, 1500)
    X[rare], truth[rare] = 0.5 * X[:60] - 25, 3
    pl.DataFrame(X).write_csv(path := tmp_path / "t.csv")
    assert adjusted_rand_score(truth, fit_table(path).labels) == 1


def test_a_log_is_summed_up_alike(tmp_path, request, monkeypatch):
    rng = np.random.default_rng(0)
    log = messy().with_columns(
        id=pl.Series(rng.integers(0, 200, N)).scatter(17, None),
        shop=rng.choice(["web", "app", "till"], N),
    )
    log.write_csv(path := tmp_path / "log.csv")
    whole = fit_table(path, per="id", clusters=2)
    request.getfixturevalue("short_streams")
    monkeypatch.setattr("coterie.preprocess.logs.rollup.SHARE_LINES", 700)
    streamed = fit_table(path, per="id", clusters=2)
    assert_frame_equal(streamed.rows, whole.rows)
    assert streamed.summary == whole.summary
    assert streamed.model.rollup == whole.model.rollup


@pytest.mark.parametrize("holding", ["whole", "stream", "folder"])
@pytest.mark.parametrize("marks", [",.", ".,", ", "])
def test_numbers_in_any_style_are_written_as_numbers(holding, marks, tmp_path, request):
    frame = blobs(300)[0].with_columns(a=(100 * pl.col("a") + 1000).round(1), n=pl.int_range(300))
    frame = frame.with_columns(n=1000 + 7 * (pl.col("n") % 9), left_out=pl.col("n") + 0.5)
    style = str.maketrans(".,", marks)
    cells = [[name, *(f"{x:,}".translate(style) for x in rest)] for name, *rest in frame.rows()]
    (source := tmp_path / "in").mkdir()
    path = save(source / "t.csv", [frame.columns, *cells], ";")
    if holding == "stream":
        request.getfixturevalue("short_streams")
    grouping = fit_table(source if holding == "folder" else path, ignore="left_out", clusters=3)
    grouping.write(tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").worksheets[0]
    assert [row[:6] for row in sheet.iter_rows(2, values_only=True)] == frame.rows()
    if holding != "folder":
        grouping.write(tmp_path / "out.parquet")
        for rows in (grouping.rows, pl.read_parquet(tmp_path / "out.parquet")):
            assert_frame_equal(rows[:, :5], frame[:, :5])
