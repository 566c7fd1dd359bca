"""Work on blocks of rows. Results come in block order, so they never depend on the threads."""

from coterie.parallel.threads import (
    fill_rows,
    map_blocks,
    map_tasks,
    reporting_to,
    stream_tasks,
    take_rows,
    thread_count,
    thread_limit,
)

__all__ = [
    "fill_rows",
    "map_blocks",
    "map_tasks",
    "reporting_to",
    "stream_tasks",
    "take_rows",
    "thread_count",
    "thread_limit",
]
