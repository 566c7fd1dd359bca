"""`coterie fit`."""

from pathlib import Path
from typing import Any

import click

from coterie.cli import options
from coterie.cluster.registry import METHODS


@click.command()
@click.argument("table", type=options.PATH)
@options.output
@options.report
@click.option("--save", type=options.PATH, help="Write the model, for `coterie predict`.")
@options.as_json
@click.option("--method", type=click.Choice(list(METHODS)), default="auto", show_default=True)
@options.sizes
@click.option(
    "--alternative",
    type=click.IntRange(min=1),
    metavar="N",
    help="Take the Nth alternative as the answer.",
)
@click.option("--names", type=options.PATH, help="Your names, in the columns cluster and name.")
@click.option(
    "--like",
    type=options.PATH,
    metavar="MODEL",
    help="Fit afresh from saved groups, keeping their numbers and names.",
)
@click.option(
    "--metric",
    metavar="NAME",
    help="For peaks, bayes-peaks and affinity: euclidean, sqeuclidean, manhattan, minkowski, "
    "chebyshev, cosine or mahalanobis.",
)
@click.option("--p", type=float, help="The power of the Minkowski metric.")
@click.option("--hints", type=options.PATH, help="Pairs of rows, in the columns a, b and relation.")
@options.hints_may_be_wrong
@click.option("--memberships", is_flag=True, help="Add a fuzzy method's degrees to the output.")
@options.roles
@options.reading
@options.scheduler
@options.running
def fit(table: Path, **given: Any) -> None:
    """Find the groups in TABLE: a CSV, TSV, xlsx or Parquet file, or a folder of files."""
    fit_and_print(table, **given)


def fit_and_print(table: Any, as_json: bool, **given: Any) -> None:
    from coterie.cli.progress import working
    from coterie.cli.summary import print_result, print_summary

    with working("Reading") as bar:
        from coterie.pipeline import FitOptions, run_fit

        wanted = FitOptions.of(given)
        grouping = run_fit(table, wanted, bar, describe=True)
    print_result(grouping.summary, as_json, print_summary, list(wanted.outputs))
