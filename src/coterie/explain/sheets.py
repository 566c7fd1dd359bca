"""The sheets that follow the rows in a workbook."""

from collections.abc import Sequence

import polars as pl

from coterie.explain.describe import Group
from coterie.explain.profile import Line, profile_frame
from coterie.io.table import GROUPS_SHEET, PROFILE_SHEET, Sheet

_MOST_GROUPS = 1000


def summary_sheets(groups: Sequence[Group], lines: Sequence[Line]) -> list[Sheet]:
    overview = pl.DataFrame(
        {
            "cluster": [g.cluster for g in groups],
            "name": [g.name for g in groups],
            "rows": [g.size for g in groups],
            "share": [g.share for g in groups],
            "stands out": ["; ".join(trait.text for trait in g.traits) for g in groups],
            "rule": [g.rule.text if g.rule else "" for g in groups],
            "typical": [
                ", ".join(e.row for e in g.examples if e.kind == "typical") for g in groups
            ],
        }
    )
    sheets = [Sheet(GROUPS_SHEET, overview, percent_columns=["share"])]
    if len(groups) <= _MOST_GROUPS:
        rates = [at for at, line in enumerate(lines) if line.kind in ("rate", "share")]
        sheets.append(Sheet(PROFILE_SHEET, profile_frame(lines, groups), percent_rows=rates))
    return sheets
