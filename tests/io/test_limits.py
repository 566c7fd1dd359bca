"""A table that cannot be held is refused before its memory is asked for."""

import gzip
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import coterie
from coterie.core.memory import free_bytes
from coterie.core.wording import InputError
from coterie.io.read import read_table

TOO_LARGE = "too large to hold whole"


@pytest.fixture
def free(monkeypatch):
    monkeypatch.setattr("coterie.io.limits._NEGLIGIBLE_BYTES", 0)
    return lambda n_bytes: monkeypatch.setattr("coterie.io.limits.free_bytes", lambda: n_bytes)


@pytest.fixture
def short_heads(monkeypatch):
    monkeypatch.setattr("coterie.io.read.HEAD_BYTES", 200)
    monkeypatch.setattr("coterie.io.read._LONG_BYTES", 200)


@pytest.mark.usefixtures("short_heads")
def test_a_long_file_is_refused_from_its_start(tmp_path, free, monkeypatch):
    (path := tmp_path / "t.csv").write_text("a,b\n" + "1,2\n" * 10_000)
    free(1_000_000)
    monkeypatch.delattr("coterie.io.read.read_bytes")
    with pytest.raises(InputError, match=TOO_LARGE):
        read_table(path)


@pytest.mark.usefixtures("short_heads")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gzip"])
def test_a_start_that_is_cut_anywhere_refuses_no_file_that_fits(tmp_path, free, encoding):
    text = "a,b\n" + "".join(f'{i},"x, y, z\nw"\n' for i in range(1000))
    data = gzip.compress(text.encode()) if encoding == "gzip" else text.encode(encoding)
    (path := tmp_path / "t.csv").write_bytes(data)
    free(1_000_000)
    assert read_table(path).n_rows == 1000


def test_the_features_of_categories_count(free):
    codes = np.random.default_rng(0).integers(0, 15, (4, 1000))
    frame = pl.DataFrame({f"c{i}": [chr(97 + c) * 2 for c in own] for i, own in enumerate(codes)})
    free(1_000_000)
    with pytest.raises(InputError, match=r"Its columns make \d\d features"):
        coterie.fit_table(frame, method="peaks")


def test_the_groups_of_a_named_method_count(free):
    X = np.random.default_rng(0).normal(size=(1000, 2))
    free(1_000_000)
    assert coterie.fit_table(X, method="fcm", clusters=40).n_clusters == 40
    with pytest.raises(InputError, match="Fewer than 40 groups"):
        coterie.fit_table(X, method="fcm", clusters=40, memberships=True)


def test_a_container_has_less_than_its_machine(tmp_path, monkeypatch):
    monkeypatch.setattr("coterie.core.memory._CONTAINER_LIMIT", limit := tmp_path / "memory.max")
    limit.write_text("1000\n")
    assert free_bytes() == 0
    limit.write_text("max\n")
    assert free_bytes() > 0


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_limit_on_the_process_counts():
    code = (
        "import resource; from coterie.core.memory import free_bytes;"
        "resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30)); print(free_bytes())"
    )
    assert int(subprocess.check_output([sys.executable, "-c", code])) < 2**30
