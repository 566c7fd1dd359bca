import hashlib
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Numba notices edits to a kernel's own file only, so the cache is keyed on the shared steps too.
_SOURCE = Path(__file__).parents[1] / "src" / "coterie"
_COMPILED = (file.read_bytes() for file in sorted(_SOURCE.rglob("*.py")))
_SHARED = [code for code in _COMPILED if b"@inlined" in code or b"import numba" in code]
_KEY = hashlib.sha256(b"".join(_SHARED)).hexdigest()[:12]
os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(tempfile.gettempdir(), f"coterie-tests-{_KEY}")))

settings.register_profile(
    "quick",
    max_examples=30,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture
def short_streams(monkeypatch):
    """Files of a few thousand rows are read in blocks."""
    for name, value in {
        "opening.STREAMED_BYTES": 1000,
        "cutting.CHUNK_BYTES": 2000,
        "parquet.STREAMED_CELLS": 1000,
        "parquet.BLOCK_CELLS": 1000,
        "stream.SAMPLE_ROWS": 400,
    }.items():
        monkeypatch.setattr(f"coterie.io.streams.{name}", value)
