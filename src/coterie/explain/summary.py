"""The whole result as plain data, from which the terminal, --json and the report all speak."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from coterie.cluster.affinity.fit import AffinityDiagnostics
from coterie.cluster.auto.fit import AutoDiagnostics
from coterie.cluster.fuzzy.methods import FuzzyDiagnostics
from coterie.cluster.registry import METHODS
from coterie.cluster.sampling.distinct import distinct_rows
from coterie.core.wording import counted, percent
from coterie.explain.choices import describe_alternatives, describe_sizes
from coterie.explain.command import fit_command
from coterie.explain.describe import Group
from coterie.explain.profile import Line
from coterie.preprocess.columns import Column, Role
from coterie.tables.fit import Fit
from coterie.tables.settings import Settings

_SEGMENTS = 3, 6
_NEW_GROUP = 0.03  # of the rows
FIRM, FAIRLY_FIRM = 0.9, 0.7  # benchmarks/verdicts.py measures how often the first holds
_FAMILIES = {"peaks": "density peaks", "mixture": "a mixture", "graph": "a graph of neighbours"}
_LEFT_OUT = {
    Role.CATEGORY: "left out; describes groups",
    Role.DESCRIBED: "shown for every group; forms none",
    Role.WEIGHT: "says how much each row counts",
    Role.TEXT: "left out (--text to use it)",
    Role.DATE: "left out (--date to use it)",
}


def summarize(
    fit: Fit, groups: list[Group], profile: list[Line], notes: list[str]
) -> dict[str, Any]:
    table, run, stability = fit.prepared.table, fit.result.diagnostics, fit.result.stability
    candidates = run.candidates if isinstance(run, AutoDiagnostics) else []
    if isinstance(run, AffinityDiagnostics) and not run.converged:
        notes = [*notes, "The method stopped before it had settled, so the groups may be rough."]
    if isinstance(run, FuzzyDiagnostics) and run.collapsed:
        notes = [*notes, "The groups' centres have fallen together, so they hardly differ."]
    notes = [*notes, *_on_categories(fit)]
    return {
        "table": table.name,
        "n_rows": table.n_rows,
        "n_rows_grouped": fit.n_grouped,
        "id_column": fit.prepared.id_column,
        "weight": next((c.name for c in fit.prepared.columns if c.role == Role.WEIGHT), None),
        "method": fit.settings.method,
        "n_clusters": len(groups),
        "verdict": _verdict(fit, len(groups)),
        "explanation": _explanation(fit, len(groups), candidates, stability),
        "stability": None if stability is None else float(stability),
        "alternatives": describe_alternatives(fit),
        "sizes": describe_sizes(fit),
        "continuum": fit.is_continuum,
        "kept": fit.kept,
        "columns": [_describe_column(fit, column) for column in fit.prepared.columns],
        "groups": [asdict(group) for group in groups],
        "profile": [asdict(line) for line in profile],
        "sample": _sample(fit),
        "hints": _hints(fit),
        "notes": notes,
    }


def _verdict(fit: Fit, n_groups: int) -> str:
    rows = counted(fit.n_grouped, "row")
    settings, found = fit.settings, f"{counted(n_groups, 'group')} in {rows}"
    slices = ": slices of a continuum" * fit.is_continuum
    if settings.alternative is not None:
        return f"{found}, as alternative {settings.alternative}"
    if fit.kept is not None:
        return f"{found}, following the saved ones{slices}"
    if settings.has_range:
        return f"{found}, the best of {settings.clusters[0]} to {settings.clusters[1]}{slices}"
    if settings.clusters is not None:
        return f"{found}, as asked{slices}"
    return f"{n_groups if n_groups > 1 else 'no'} groups found in {rows}"


def _explanation(fit: Fit, n_groups: int, candidates: list[Any], stability: float | None) -> str:
    method = METHODS[fit.settings.method].title
    if candidates and (family := _FAMILIES.get(candidates[0].method)):
        method = f"{family}, chosen automatically, which sees {candidates[0].description}"
    metric = f", with {fit.settings.metric} distance" if fit.settings.metric else ""
    if n_groups == 1 and fit.settings.clusters is None:
        return (
            "The rows form a single cloud, with no clear division in the columns that were used. "
            + _way_to_segments(fit)
        )
    sentences = [f"Method: {method}{metric}."]
    if fit.is_continuum:
        sentences = [
            "The rows form a single cloud, so these are not natural groups: they are compact "
            "segments, and rows on either side of a border are much alike."
        ]
    if fit.kept is not None:
        sentences.append(f"{percent(fit.kept)} of the rows are where the saved model puts them.")
    if fit.n_unfamiliar > _NEW_GROUP * len(fit.rows):
        sentences.append(
            f"{fit.n_unfamiliar:,} are unlike any that it saw, and may be a new group, which only "
            "a fit without --like can find."
        )
    if stability is not None and n_groups > 1 and fit.settings.alternative is None:
        firmness = (
            "firm"
            if stability >= FIRM
            else "fairly firm"
            if stability >= FAIRLY_FIRM
            else "tentative"
        )
        what = "cut" if fit.is_continuum else "answer"
        sentences.append(f"The {what} is {firmness} (stability {percent(stability)}).")
    return " ".join(sentences)


def _way_to_segments(fit: Fit) -> str:
    """The same command with sizes that the rows allow: two distinct ones to a segment."""
    fewest, most = _SEGMENTS
    most = min(most, int(np.count_nonzero(distinct_rows(fit.matrix, fit.weights).weights)) // 2)
    if most < 2:
        return "There are too few different rows to cut it into segments."
    table, sizes = fit.prepared.table, Settings(clusters=(fewest, most) if most > fewest else most)
    command = fit_command(table.path or Path("TABLE"), table.reading, fit.prepared.overrides, sizes)
    return f"To cut it into segments, run: {command}"


def _describe_column(fit: Fit, column: Column) -> dict[str, Any]:
    if encoder := fit.prepared.preparation.encoder_of.get(column.name):
        treatment = encoder.treatment(column.name)
    elif column.name == fit.prepared.id_column:
        treatment = "left out; names the rows"
    else:
        treatment = _LEFT_OUT.get(column.role, "left out")
        if column.role == Role.DESCRIBED and column.reason != "as asked":
            treatment += " (--category to use it)"
    return {
        "name": column.name,
        "role": str(column.role),
        "reason": column.reason,
        "used": encoder is not None,
        "treatment": treatment,
    }


def _on_categories(fit: Fit) -> list[str]:
    """Why the categories were used or left out, where the user has not said."""
    prepared = fit.prepared
    encoders = prepared.preparation.encoder_of
    used = {c.name in encoders for c in prepared.columns if c.role == Role.CATEGORY}
    measured = any(c.name in encoders and c.role != Role.CATEGORY for c in prepared.columns)
    if prepared.overrides.use_categories is not None or not used or not measured:
        return []
    if any(used):
        return ["The categories help to form the groups. --no-use-categories leaves them out."]
    return [
        "The categories were left out, as they would only slice the groups or blur them. "
        "--use-categories brings them in."
    ]


def _sample(fit: Fit) -> dict[str, Any] | None:
    if len(fit.rows) == fit.n_grouped:
        return None
    rows = counted(len(fit.rows), "row")
    text = f"The groups' sizes count every row. Their descriptions come from a sample of {rows}."
    return {"n_rows": len(fit.rows), "text": text}


def _hints(fit: Fit) -> dict[str, Any] | None:
    if fit.hints is None:
        return None
    firm = [hint for hint in fit.hints if hint.together is not None]
    broken = [hint for hint in firm if not fit.is_kept(hint)]
    a, b = fit.ids.of(hint.a for hint in broken), fit.ids.of(hint.b for hint in broken)
    n_kept, n_unsure = len(firm) - len(broken), len(fit.hints) - len(firm)
    unsure = f" {n_unsure:,} marked unsure played no part." if n_unsure else ""
    return {
        "given": len(firm),
        "kept": n_kept,
        "unsure": n_unsure,
        "text": f"Kept {n_kept:,} of {counted(len(firm), 'hint')}.{unsure}",
        "broken": [
            {"a": i, "b": j, "relation": hint.relation, "place": hint.where}
            for i, j, hint in zip(a, b, broken, strict=True)
        ],
    }
