import hashlib
import os
import tempfile
from pathlib import Path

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
