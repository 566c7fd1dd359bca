"""Work on blocks of rows. Results come in block order, so they never depend on the threads."""

from coterie.blocks.threads import map_blocks, map_tasks, reporting_to, thread_count, thread_limit

__all__ = ["map_blocks", "map_tasks", "reporting_to", "thread_count", "thread_limit"]
