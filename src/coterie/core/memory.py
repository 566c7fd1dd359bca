"""How much more memory this process may take."""

from contextlib import suppress
from pathlib import Path

import psutil

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def free_bytes() -> int:
    """The machine's free memory, or less under a container's limit or one set by `ulimit`."""
    process, rooms = psutil.Process(), [psutil.virtual_memory().available]
    used = process.memory_info()
    with suppress(OSError, ValueError):  # no container, or one whose limit is "max"
        rooms.append(int(_CONTAINER_LIMIT.read_text()) - used.rss)
    if psutil.LINUX:
        for kind, taken in (psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                rooms.append(limit - taken)
    return max(0, int(min(rooms)))
