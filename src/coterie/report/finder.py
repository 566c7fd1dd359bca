"""The rows that the page can look up."""

from typing import Any

import numpy as np

from coterie.core.arrays import Ints
from coterie.tables.fit import Fit

MOST_ROWS = 100_000
_MOST_CHARACTERS = 2_000_000


def findable_rows(fit: Fit, drawn: Ints) -> dict[str, Any]:
    """Every row of the table, or past the limits only those `drawn`. Confidence is in percent."""
    n_rows = fit.prepared.table.n_rows
    rows = np.arange(len(fit.labels)) if len(fit.labels) <= MOST_ROWS else drawn
    names = fit.ids.captions(rows)
    if len(ascii("".join(names))) > _MOST_CHARACTERS:
        rows, names = drawn, fit.ids.captions(drawn)
    confidence, runner_up = np.zeros(len(fit.labels), int), np.full(len(fit.labels), -1)
    confidence[fit.rows] = np.rint(100 * fit.assignment.confidence)
    runner_up[fit.rows] = fit.assignment.runner_up
    note = f"All {n_rows:,} rows can be found here."
    if len(rows) < n_rows:
        note = (
            f"Only a sample of {len(rows):,} of the {n_rows:,} rows can be found here. "
            f"A report holds up to {MOST_ROWS:,} rows of one file, or fewer with long IDs. "
            "--output writes them all."
        )
    return {
        "note": note,
        "positions": rows,
        "rows": {
            "names": names,
            "groups": fit.labels[rows].tolist(),
            "confidence": confidence[rows].tolist(),
            "runnersUp": runner_up[rows].tolist(),
        },
    }
