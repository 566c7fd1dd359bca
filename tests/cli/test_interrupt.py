"""Ctrl-C, `kill` and a full disk, where they could leave a traceback or half a result."""

import os
import signal
import subprocess
import sys

import pytest

PRELUDE = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)

def interrupting(function):
    def call(*arguments):
        result = function(*arguments)
        signal.raise_signal(ENDING)
        return result
    return call
"""
WRITING = """
from coterie import grouping
grouping.write_model = interrupting(grouping.write_model)
"""
COMPILING = """
import time
import numba
from llvmlite.binding import ExecutionEngine
from coterie import pipeline

def compile_and_work(*_, **__):
    ExecutionEngine._find_module_ptr = interrupting(ExecutionEngine._find_module_ptr)
    numba.njit(lambda: 1)()
    time.sleep(10)

pipeline.run_fit = compile_and_work
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("moment", "ending"),
    [(WRITING, signal.SIGINT), (COMPILING, signal.SIGINT), (WRITING, signal.SIGTERM)],
    ids=["writing", "compiling", "killed"],
)
def test_a_signal_ends_the_run_and_leaves_nothing(table, moment, ending):
    program = f"ENDING = {int(ending)}{PRELUDE}{moment}from coterie.cli.__main__ import run; run()"
    command = [sys.executable, "-c", program, "fit", table, "-o", "out.csv", "--save", "model"]
    done = subprocess.run(command, cwd=table.parent, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (-ending, "")
    assert done.stderr.endswith("Stopped.\n")
    assert "Traceback" not in done.stderr
    assert list(table.parent.iterdir()) == [table]


FULL_DISK = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
"""
WRITE_EACH_FORMAT = """
from pathlib import Path
import polars as pl
from coterie.core.wording import InputError
from coterie.io.write import table_writer, write_files

for path in map(Path, ["t.csv", "t.parquet", "t.xlsx"]):
    try:
        write_files([(path, table_writer(pl.select(x=pl.int_range(9000) ** 2), path))], [])
    except InputError as error:
        print(str(error).partition(":")[0])
"""


def python(program, folder, **variables):
    command, environment = [sys.executable, "-B", "-c", program], os.environ | variables
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits")
def test_a_full_disk_is_a_message_and_leaves_nothing(tmp_path):
    printed = python(FULL_DISK + WRITE_EACH_FORMAT, tmp_path, TMPDIR=str(tmp_path))
    assert printed == [f"Cannot write t.{suffix}" for suffix in ("csv", "parquet", "xlsx")]
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits")
def test_a_full_or_emptied_cache_only_costs_time(tmp_path):
    source = "from coterie.core.jit import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"
    (tmp_path / "twice.py").write_text(source)
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    program = "from twice import double; print(double(2), len(double.stats.cache_hits))"
    assert python(FULL_DISK + program, tmp_path, **cache) == ["4 0"]
    assert python(program, tmp_path, **cache) == ["4 0"]
    for file in tmp_path.rglob("*.nb?"):
        file.write_bytes(b"")
    assert python(program, tmp_path, **cache) + python(program, tmp_path, **cache) == ["4 0", "4 1"]
