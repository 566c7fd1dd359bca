"""Frames that are put aside between passes: in memory while they are few, and then on disk."""

import tempfile
import threading
import weakref
from collections import defaultdict

import polars as pl

from coterie.core.wording import InputError

_HELD_BYTES = 2**27


class Spill:
    """Any thread may add to it. Its scratch file has no name, so nothing can leave it behind."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_HELD_BYTES)  # noqa: SIM115
        self._spans: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def add(self, key: int, frame: pl.DataFrame) -> None:
        data = frame.write_ipc_stream(None, compression="lz4").getvalue()
        try:
            with self._lock:
                self._spans[key].append((self._file.seek(0, 2), len(data)))
                self._file.write(data)
                self._file.flush()
        except OSError as error:
            raise InputError(
                f"Cannot write a scratch file in {tempfile.gettempdir()}: {error.strerror}. "
                "Name another folder in TMPDIR."
            ) from None

    def keys(self) -> list[int]:
        return sorted(self._spans)

    def get(self, key: int) -> pl.DataFrame:
        """All the frames under this key, end to end."""
        return pl.concat(pl.read_ipc_stream(self._read(*span)) for span in self._spans[key])

    def _read(self, offset: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(offset)
            return self._file.read(size)
