"""`coterie fit` and `coterie predict` on a folder of Parquet files, through Dask."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Any

from coterie.cli.progress import Bar, working
from coterie.cli.summary import print_placed, print_result, print_summary
from coterie.core.wording import InputError
from coterie.explain.describe import describe_groups
from coterie.explain.summary import summarize
from coterie.grouping import report_and_model
from coterie.io.folder import Folder
from coterie.io.hints import read_hints
from coterie.io.table import take_options
from coterie.parallel import reporting_to
from coterie.preprocess.prepare import Overrides
from coterie.storage.archive import load
from coterie.tables.folder_fit import fit_folder
from coterie.tables.folder_write import Draft, check_folder_outputs, place_folder
from coterie.tables.settings import Settings


def fit(
    table: Path,
    scheduler: str | None,
    *,
    output: Path | None,
    report: Path | None,
    save: Path | None,
    hints: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    overrides, settings = take_options(Overrides, given), take_options(Settings, given)
    _refuse(given)
    folder = Folder.open(table)
    check_folder_outputs(folder, output, [report, save], [hints])
    written = None if hints is None else read_hints(hints)
    with working("Finding groups") as bar, Draft(folder, output) as draft:
        with _workers(scheduler, bar):
            fitted, tally = fit_folder(folder, overrides, settings, written, draft)
        bar.step("Describing the groups")
        summary = summarize(fitted, describe_groups(fitted), tally.notes())
        summary["n_files"] = len(folder.files)
        bar.step("Writing")
        draft.publish(report_and_model(fitted, lambda: summary, report, save))
    print_result(summary, as_json, print_summary, [output, report, save])


def predict(
    model: Path,
    table: Path,
    scheduler: str | None,
    output: Path | None,
    as_json: bool,
    same_units: bool,
    reading: dict[str, Any],
) -> None:
    _refuse(reading)
    folder, loaded = Folder.open(table), load(model)
    check_folder_outputs(folder, output, [], [model])
    with working("Placing rows") as bar, Draft(folder, output) as draft:
        with _workers(scheduler, bar):
            tally = place_folder(folder, loaded, same_units, draft)
        bar.step("Writing")
        draft.publish()
    summary = tally.summary(folder.path.name) | {"n_files": len(folder.files)}
    print_result(summary, as_json, print_placed, [output])


def _refuse(options: dict[str, Any]) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"--{name} does not go with a folder of Parquet files or --scheduler.")


@contextmanager
def _workers(scheduler: str | None, bar: Bar) -> Iterator[None]:
    """Inside, Dask computes on the scheduler's workers, or else on this machine's threads."""
    if not (find_spec("dask") and find_spec("distributed")):
        raise InputError("A folder of files needs Dask. Install coterie with its extra: [dask].")
    import dask
    from distributed import Client, KilledWorker
    from distributed.comm import CommClosedError

    if scheduler is None:
        with _showing_passes(bar):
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
def _showing_passes(bar: Bar) -> Iterator[None]:
    """The bar follows each of Dask's passes over the files, and not the steps inside its tasks."""
    from dask.callbacks import Callback

    passes = count(1)

    def begin(_: Any) -> None:
        bar.step(f"Pass {next(passes)} over the files")

    def advance(key: Any, graph: Any, state: dict[str, Any]) -> None:
        done = len(state["finished"])
        bar.report(done, done + sum(len(state[kind]) for kind in ("running", "ready", "waiting")))

    with reporting_to(lambda *_: None), Callback(start=begin, pretask=advance):
        yield
