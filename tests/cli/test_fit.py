import os
import subprocess
import sys

import numba
import numpy as np
import openpyxl
import polars as pl
import pytest
from sklearn.datasets import load_iris
from support.commands import refusal, run, run_json
from support.tables import HOSTILE, cells_of, customers, read_csv, same_partition, save

from coterie.cli.progress import COMPILING, working
from coterie.cluster.registry import METHODS

TRUTH = np.arange(150) % 3
ADDED = ["cluster", "confidence", "runner_up", "flag"]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_returns_every_row_with_its_group(table, tmp_path, method):
    out = tmp_path / "out.csv"
    printed = run("fit", table, "-o", out, "--method", method, "--report", tmp_path / "r.html")
    rows = read_csv(out)
    assert "3 groups found in 150 rows" in printed
    assert [list(row.values())[:5] for row in rows] == cells_of(customers())[1:]
    assert list(rows[0])[5:9] == ADDED
    assert same_partition([row["cluster"] for row in rows], TRUTH)


@pytest.mark.parametrize("suffix", [".tsv", ".xlsx", ".parquet"])
def test_other_formats_and_a_second_fit(table, tmp_path, suffix):
    first, second = tmp_path / f"first{suffix}", tmp_path / "second.csv"
    run("fit", table, "-o", first)
    run("fit", first, "-o", second)
    rows = read_csv(second)
    assert list(rows[0])[5:] == ADDED + [f"{name}_2" for name in ADDED]
    assert all(row["cluster"] == row["cluster_2"] for row in rows)


def test_the_summary_says_what_was_left_out(tmp_path):
    frame = customers().with_columns(
        n=pl.int_range(150),
        site=pl.lit("HQ"),
        said=pl.format("a remark of many words, no. {}", "spend"),
    )
    path = save(tmp_path / "t.csv", frame)
    lines = {
        line.split()[0]: line for line in run("fit", path).split("Group 0")[0].splitlines() if line
    }
    reasons = {"n": "a counter", "customer_id": "id", "site": "constant", "said": "free text"}
    for name, reason in reasons.items():
        assert reason in lines[name]
        assert "left out" in lines[name]
    assert [c["name"] for c in run_json("fit", path)["columns"] if c["used"]] == ["spend", "weight"]
    assert sorted(tmp_path.iterdir()) == [path]


def test_gaps_strays_and_empty_rows_are_flagged(tmp_path):
    cells = cells_of(customers())
    cells[1][4], cells[2][4], cells[3][3:] = "NA", "about 90", ["", "?"]
    notes = run_json("fit", save(tmp_path / "t.csv", cells), "-o", tmp_path / "out.csv")["notes"]
    rows = read_csv(tmp_path / "out.csv")
    assert [row["flag"] for row in rows[:4]] == [
        "gap filled in weight",
        "not a number in weight; gap filled in weight",
        "no usable values",
        "",
    ]
    assert [row["cluster"] for row in rows[:3]] == [rows[3]["cluster"], rows[4]["cluster"], ""]
    assert "'about 90' (line 3)" in notes[0]


@pytest.mark.parametrize("method", ["auto", "peaks"])
@pytest.mark.parametrize("kind", ["uniform", "normal"])
def test_noise_has_no_groups(tmp_path, method, kind):
    points = getattr(np.random.default_rng(0), kind)(size=(400, 2))
    path = save(tmp_path / "t.csv", [["x", "y"], *points.tolist()])
    assert "no groups found" in run("fit", path, "--method", method)


def test_the_verdict_names_the_winner_and_the_alternatives(tmp_path):
    path = save(tmp_path / "iris.csv", [list("abcd"), *load_iris().data.tolist()])
    summary, printed = run_json("fit", path), run("fit", path)
    assert "chosen automatically" in printed
    assert "stability" in printed
    assert summary["n_clusters"] == 3
    assert 2 in {other["n_clusters"] for other in summary["alternatives"]}
    assert all(other["text"] in printed for other in summary["alternatives"])


def test_clusters_and_metric(table):
    assert run_json("fit", table, "--clusters", 2)["n_clusters"] == 2
    summary = run_json("fit", table, "--method", "peaks", "--metric", "minkowski", "--p", 1.5)
    assert "minkowski distance" in summary["explanation"]


def test_affinity_names_its_exemplars(table, tmp_path):
    out = tmp_path / "out.csv"
    summary = run_json("fit", table, "--method", "affinity", "--metric", "chebyshev", "-o", out)
    rows = {row["customer_id"]: row for row in read_csv(out)}
    assert all(rows[row["exemplar"]]["cluster"] == row["cluster"] for row in rows.values())
    assert {g["exemplar"] for g in summary["groups"]} == {row["exemplar"] for row in rows.values()}


def test_memberships(table, tmp_path):
    run("fit", table, "--method", "fcm", "--memberships", "-o", tmp_path / "out.csv")
    rows = pl.read_csv(tmp_path / "out.csv")
    degrees = rows.select("membership_0", "membership_1", "membership_2").to_numpy()
    np.testing.assert_allclose(degrees.sum(axis=1), 1, atol=1e-5)
    assert degrees.argmax(axis=1).tolist() == rows["cluster"].to_list()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        (b"", "is empty"),
        (b"\n \n", "is empty"),
        (b"x,y\n", "no rows of data"),
        (b"x,y\n1,2\n", "only one row"),
        (b"x,y\n1,2\n3\n4,5\n", "line 3 has 1 cell"),
        (b"name,site\nAnn,HQ\nBob,HQ\nCy,HQ\n", "no usable column"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "is not text"),
    ],
)
def test_bad_tables_leave_no_output(tmp_path, content, message):
    path = tmp_path / "t.csv"
    if content is not None:
        path.write_bytes(content)
    assert message in refusal("fit", path, "-o", tmp_path / "out.csv")
    assert set(tmp_path.iterdir()) <= {path}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o absent/out.csv", "folder absent does not exist"),
        ("-o out.docx", "must end in"),
        ("-o link.csv", "it is an input"),
        ("--report customers.csv", "it is an input"),
        ("--save .", "not a file"),
        ("-o out.csv --report out.csv", "twice"),
        ("--ignore absent", "no column 'absent'"),
        ("--clusters 151", "151 groups of 150"),
        ("--metric cosine", "one of: peaks"),
        ("--method peaks --metric straight", "Unknown metric"),
        ("--method peaks --metric cosine --p 3", "--p goes with"),
        ("--memberships", "needs a fuzzy"),
        ("--encoding klingon", "no text encoding"),
    ],
)
def test_bad_options_change_nothing(table, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "link.csv").symlink_to(table)
    before = table.read_bytes()
    assert message in refusal("fit", table, *options.split())
    assert (len(list(tmp_path.iterdir())), table.read_bytes()) == (2, before)


@pytest.mark.parametrize("text", HOSTILE)
def test_hostile_names_and_cells_stay_text(tmp_path, text):
    frame = customers().with_columns(
        customer_id=text + pl.col("customer_id"), region=text + pl.col("region")
    )
    path = save(tmp_path / "t.csv", frame.rename({"spend": text}))
    printed = run("fit", path, "-o", tmp_path / "out.csv")
    shown = text.replace("\x1b", "\\x1b")
    assert all(part in printed for part in (f"high {shown}:", f"{shown}North", f"{shown}C"))
    guarded = "'" * (text[0] in "=@") + text
    first = read_csv(tmp_path / "out.csv")[0]
    assert (list(first)[3], first["customer_id"]) == (guarded, guarded + "C000")
    run("fit", path, "-o", tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert sheet["D1"].data_type == sheet["A2"].data_type == "s"


def test_demo(tmp_path):
    summary = run_json("demo", "-o", tmp_path / "demo.csv")
    assert [group["size"] for group in summary["groups"]] == pytest.approx([260, 200, 140], abs=3)
    assert len(read_csv(tmp_path / "demo.csv")) == 600


def test_a_moment_of_compiling_is_not_announced(capsys, monkeypatch):
    monkeypatch.setattr("coterie.cli.progress.NOTICEABLE_SECONDS", 600)
    with working("Working"):
        assert numba.njit(lambda: 1)() == 1
    assert tuple(capsys.readouterr()) == ("", "")


def test_compiling_is_announced_once(capsys, monkeypatch):
    monkeypatch.setattr("coterie.cli.progress.NOTICEABLE_SECONDS", 1e-6)
    kernels = [numba.njit(lambda: 1), numba.njit(lambda: 2)]
    for expected in (COMPILING + "\n", ""):
        with working("Working"):
            assert [kernel() for kernel in kernels] == [1, 2]
        assert tuple(capsys.readouterr()) == ("", expected)


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [
        ("--help", {"numba", "sklearn", "polars"}),
        ("compare t.csv --a-column a --b-column b", {"sklearn", "pandas", "matplotlib"}),
        ("fit n.csv --method mscapc --hints pairs.csv --report r.html --save m", {"sklearn"}),
        ("ask n.csv --hints h.csv", {"sklearn", "pandas", "matplotlib"}),
    ],
)
def test_light_commands_stay_light_and_survive_an_ascii_locale(tmp_path, arguments, absent):
    save(tmp_path / "t.csv", [["a", "b"], ["北", 1], ["北", 1], ["南", 2]])
    save(tmp_path / "n.csv", [["x", "y"], *np.random.default_rng(0).random((30, 2)).tolist()])
    save(tmp_path / "pairs.csv", [["a", "b", "relation"], [1, 2, "same"]])
    command = [sys.executable, "-X", "importtime", "-m", "coterie.cli", *arguments.split()]
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(
        command, cwd=tmp_path, env=ascii_only, input=b"q\n", capture_output=True, check=True
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert "click" in imported
    assert not imported & absent
