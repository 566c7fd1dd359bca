"""`coterie fit` and `coterie predict` on a folder of Parquet files, through Dask."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from coterie.cli import terminal
from coterie.cli.summary import print_columns, print_sizes, print_written
from coterie.storage import load, write_model
from coterie.tables.folder import Folder
from coterie.tables.folder_fit import fit_folder, place_fitted
from coterie.tables.folder_write import check_folder_outputs, place_folder
from coterie.tables.methods import Settings
from coterie.tables.model import Model
from coterie.tables.prepare import Overrides
from coterie.tables.summary import describe_column
from coterie.tables.table import take_options
from coterie.tables.wording import InputError, counted


def fit(
    table: Path,
    scheduler: str | None,
    *,
    output: Path | None,
    save: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    memberships = given["memberships"]
    overrides, settings = take_options(Overrides, given), take_options(Settings, given)
    _refuse(given | {"memberships": memberships or None})
    folder = Folder.open(table)
    check_folder_outputs(folder, output, [save], [])
    with terminal.working("Finding groups"), _workers(scheduler):
        fitted = fit_folder(folder, overrides, settings)
        model = Model.of(fitted)
        files = [] if save is None else [(save, partial(write_model, model))]
        place = partial(place_fitted, model)
        summary = place_folder(folder, place, model.n_clusters, output, files)
    summary["method"] = settings.method
    summary["columns"] = [describe_column(fitted, column) for column in fitted.prepared.columns]
    if as_json:
        terminal.print_json(summary)
        return
    groups = counted(model.n_clusters, "group")
    terminal.say(f"{summary['table']}: {groups} in {_extent(summary)}.", style="bold")
    print_columns(summary)
    terminal.heading("Groups")
    print_sizes(summary)
    print_written([output, save])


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
    with terminal.working("Placing rows"), _workers(scheduler):
        place = partial(loaded.place, same_units=same_units)
        summary = place_folder(folder, place, loaded.n_clusters, output)
    if as_json:
        terminal.print_json(summary)
        return
    terminal.say(f"{summary['table']}: placed {_extent(summary)}.", style="bold")
    print_sizes(summary)
    print_written([output])


def _extent(summary: dict[str, Any]) -> str:
    return f"{counted(summary['n_rows_grouped'], 'row')} from {counted(summary['n_files'], 'file')}"


def _refuse(options: dict[str, Any]) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(
                f"--{name} does not go with a folder or --scheduler. It needs a single table "
                "that fits in memory."
            )


@contextmanager
def _workers(scheduler: str | None) -> Iterator[None]:
    """Inside, Dask computes on the scheduler's workers, or else on this machine's threads."""
    if not (find_spec("dask") and find_spec("distributed")):
        raise InputError("A folder of files needs Dask. Install coterie with its extra: [dask].")
    import dask
    from distributed import Client, KilledWorker
    from distributed.comm import CommClosedError

    if scheduler is None:
        yield
        return
    try:
        # A default client that fails to connect would stay the default, and stall later work.
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from None
    try:
        with client, dask.config.set(scheduler=client):
            yield
    except (KilledWorker, CommClosedError) as error:
        raise InputError(f"The workers at {scheduler} could not finish: {error}") from None
