"""Where the work on a folder runs: on a Dask cluster, or on this machine's threads."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import count
from typing import Any

from coterie.core.wording import InputError
from coterie.parallel import reporting_to
from coterie.tables.progress import Progress


@contextmanager
def workers(scheduler: str | None, progress: Progress) -> Iterator[None]:
    """Inside, Dask computes on the scheduler's workers, or else on this machine's threads."""
    if not (find_spec("dask") and find_spec("distributed")):
        raise InputError("A folder of files needs Dask. Install coterie with its extra: [dask].")
    import dask
    from distributed import Client, KilledWorker
    from distributed.comm import CommClosedError

    if scheduler is None:
        with _showing_passes(progress):
            yield
        return
    try:
        # A default client that fails to connect would stay the default, and stall later work.
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from None
    try:
        with client, dask.config.set(scheduler=client):
            try:
                yield
            except KeyboardInterrupt:
                # Closing the client would log a traceback for each wait that it abandons.
                logging.getLogger("asyncio").disabled = True
                raise
    except (KilledWorker, CommClosedError) as error:
        raise InputError(f"The workers at {scheduler} could not finish: {error}") from None


@contextmanager
def _showing_passes(progress: Progress) -> Iterator[None]:
    """Follow each of Dask's passes over the files, and not the steps inside its tasks."""
    from dask.callbacks import Callback

    passes = count(1)

    def begin(_: Any) -> None:
        progress.step(f"Pass {next(passes)} over the files")

    def advance(key: Any, graph: Any, state: dict[str, Any]) -> None:
        done = len(state["finished"])
        progress.report(
            done, done + sum(len(state[kind]) for kind in ("running", "ready", "waiting"))
        )

    with reporting_to(lambda *_: None), Callback(start=begin, pretask=advance):
        yield
