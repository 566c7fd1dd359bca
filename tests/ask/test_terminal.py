import os
import select
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager

import polars as pl
import pytest
from support.commands import refusal, run
from support.tables import HOSTILE, customers, read_csv, save


def relations(hints):
    return [row["relation"] for row in read_csv(hints)]


@contextmanager
def on_a_terminal(*arguments):
    """Gives the process, and a function that presses a key and reads up to the next prompt."""
    termios = pytest.importorskip("termios")
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "coterie.cli", *map(str, arguments)]
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs)

    def press(key="", until="[q] quit"):
        seen, deadline = b"", time.monotonic() + 300
        while key and termios.tcgetattr(theirs)[3] & termios.ICANON:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        os.write(ours, key.encode())
        while until.encode() not in seen:
            if select.select([ours], [], [], 0.1)[0]:
                seen += os.read(ours, 4096)
            else:
                assert process.poll() is None, seen
                assert time.monotonic() < deadline, seen
        return seen.decode(errors="replace")

    try:
        yield process, press
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def test_a_killed_run_resumes_at_the_same_question(table, hints, tmp_path):
    with on_a_terminal("ask", table, "--hints", hints) as (process, press):
        assert "Question 1:" in press()
        for key in "sduzd":
            last = press(key)
        process.kill()
    assert relations(hints) == ["same", "different", "different"]

    seen, fitted = tmp_path / "seen.csv", tmp_path / "fitted.csv"
    with on_a_terminal("ask", table, "--hints", hints, "-o", seen) as (process, press):
        question = last[last.index("Question 4:") : last.index("[q] quit")]
        assert question in press()
        press("s")
        assert "after 4 answers" in press("\x03", until="Wrote")
        assert process.wait(60) == 0
    run("fit", table, "--hints", hints, "-o", fitted)
    assert seen.read_bytes() == fitted.read_bytes()


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--clusters", 4, "--seed", 3, "--ignore", "joined", "--no-use-categories"],
        ["--strategy", "afcc", "--hints-may-be-wrong"],
    ],
)
def test_the_printed_command_gives_the_grouping_last_seen(table, hints, tmp_path, options):
    seen, fitted, plain = (tmp_path / f"{name}.csv" for name in ("seen", "fitted", "plain"))
    replies = "same\nd\n\nunsure\ny\nundo\nn\nS\n"
    printed = run("ask", table, "--hints", hints, "-o", seen, *options, input=replies)
    assert relations(hints) == ["same", "different", "unsure", "different", "same"]
    command = next(line for line in printed.splitlines() if "coterie fit" in line)
    run(*shlex.split(command.partition("coterie ")[2]), "-o", fitted)
    run("fit", table, "-o", plain)
    assert seen.read_bytes() == fitted.read_bytes() != plain.read_bytes()


def test_rows_are_shown_as_written_and_stay_text(tmp_path, hints):
    frame = customers().with_columns(region=HOSTILE[5] + pl.col("region"))
    table = save(tmp_path / "t.csv", frame.rename({"weight": HOSTILE[4]}))
    printed = run("ask", table, "--hints", hints, input="u\n")
    (hint,) = read_csv(hints)
    a, b = (frame.row(int(hint[side][1:]), named=True) for side in "ab")
    spend = next(line.split() for line in printed.splitlines() if "spend" in line)
    assert spend[1:3] == [str(a["spend"]), str(b["spend"])]
    assert ("differs" in spend) == (a["region"] != b["region"])
    assert HOSTILE[4] in printed
    assert "\\x1b[31mred" in printed


def test_it_says_when_to_stop(tmp_path, hints):
    table = save(tmp_path / "t.csv", [["x"], [1.5], [1.7], [9.1], [9.4]])
    printed = run("ask", table, "--hints", hints, input="s\n" * 9)
    assert "Nothing is left to ask." in printed
    assert 1 <= len(relations(hints)) <= 3


def test_advice_to_stop_needs_answers(table, hints):
    advice = "you can stop"
    assert advice not in run("ask", table, "--hints", hints, input="")
    relation = ["same", "different", "different"]
    lines = [[f"C{i:03}", f"C{i + 3 + k:03}", relation[k]] for i in range(1, 60) for k in range(3)]
    save(hints, [["a", "b", "relation"], *lines])
    assert advice in run("ask", table, "--hints", hints, input="")


def test_answers_that_cannot_be_kept_are_counted(table, hints):
    hints.write_text(
        "a,b,relation\nC001,C002,different\nC002,C003,different\nC001,C003,different\n"
    )
    printed = run("ask", table, "--hints", hints, "--clusters", 2, input="u\n")
    assert "after 4 answers, with 1 given up" in printed


def test_undo_spares_the_lines_that_were_there(table, hints):
    hints.write_text(before := "a,b,relation\nC001,C004,same\n")
    assert "no answer of this run" in run("ask", table, "--hints", hints, input="d\nz\nz\n")
    assert hints.read_text() == before


def test_a_contradiction_shows_its_chain(table, hints):
    hints.write_text("a,b,relation\nC001,C002,same\n# sure\nC002,C003,same\nC001,C003,different\n")
    message = refusal("ask", table, "--hints", hints)
    assert all(part in message for part in ("hints.csv line 5", "'C002'", "(line 2)", "(line 4)"))


def test_files_that_cannot_take_answers_are_left_alone(table, hints, tmp_path):
    before = table.read_bytes()
    hints.symlink_to(table)
    assert "it is an input" in refusal("ask", table, "--hints", hints)
    other = save(tmp_path / "other.csv", [["name", "age"]])
    assert "columns a, b and relation" in refusal("ask", table, "--hints", other)
    assert "twice" in refusal("ask", table, "--hints", other, "-o", other)
    assert "must be a .csv" in refusal("ask", table, "--hints", tmp_path / "h.xlsx")
    assert (table.read_bytes(), other.read_text()) == (before, "name,age\n")


def test_an_unknown_piped_reply_ends_the_run(table, hints):
    printed = run("ask", table, "--hints", hints, input="s\nperhaps\nd\n", status=2)
    assert "Question 2" in printed
    assert relations(hints) == ["same"]


def test_the_page_needs_its_extra(table, hints, monkeypatch):
    monkeypatch.setitem(sys.modules, "flask", None)
    assert "coterie[web]" in refusal("ask", table, "--hints", hints, "--web")
