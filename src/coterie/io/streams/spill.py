"""What is put aside between passes: in memory while it is little, and then on disk."""

import os
import tempfile
import threading
import weakref
from contextlib import suppress
from typing import IO

import polars as pl

from coterie.core.wording import InputError

_HELD_BYTES = 2**27


class Scratch:
    """Bytes that any thread may use. Its file has no name, so nothing can leave it behind."""

    def __init__(self) -> None:
        self.file = tempfile.SpooledTemporaryFile(_HELD_BYTES)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, _close, self.file)

    def append(self, data: bytes) -> int:
        """Gives its offset."""
        try:
            with self._lock:
                offset = self.file.seek(0, os.SEEK_END)
                self.file.write(data)
                self.file.flush()
        except OSError as error:
            raise InputError(
                f"Cannot write a scratch file in {tempfile.gettempdir()}: {error.strerror}. "
                "Name another folder in TMPDIR."
            ) from None
        return offset

    def read(self, offset: int, size: int) -> bytes:
        with self._lock:
            self.file.seek(offset)
            return self.file.read(size)


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # On a full disk, it tries once more to write.
        file.close()


class Spill:
    """Frames under keys."""

    def __init__(self) -> None:
        self._scratch = Scratch()
        self._spans: dict[int, list[tuple[int, int]]] = {}

    def add(self, key: int, frame: pl.DataFrame) -> None:
        data = frame.write_ipc_stream(None, compression="lz4").getvalue()
        self._spans.setdefault(key, []).append((self._scratch.append(data), len(data)))

    def keys(self) -> list[int]:
        return sorted(self._spans)

    def get(self, key: int) -> pl.DataFrame:
        """All the frames under this key, end to end."""
        return pl.concat(pl.read_ipc_stream(self._scratch.read(*at)) for at in self._spans[key])
