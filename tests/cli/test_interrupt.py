"""Ctrl-C, at the moments when it could leave a traceback or half a result."""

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
        signal.raise_signal(signal.SIGINT)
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
@pytest.mark.parametrize("moment", [WRITING, COMPILING], ids=["writing", "compiling"])
def test_ctrl_c_ends_by_the_signal_and_leaves_nothing(table, moment):
    program = f"{PRELUDE}{moment}from coterie.cli.__main__ import run; run()"
    command = [sys.executable, "-c", program, "fit", table, "-o", "out.csv", "--save", "model"]
    done = subprocess.run(command, cwd=table.parent, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (-signal.SIGINT, "")
    assert done.stderr.endswith("Stopped.\n")
    assert "Traceback" not in done.stderr
    assert list(table.parent.iterdir()) == [table]
