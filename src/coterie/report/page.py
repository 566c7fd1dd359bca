"""Fills in the page. Jinja escapes all text, and the page's policy lets it load nothing."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

import jinja2

from coterie.core.wording import counted, percent, printable
from coterie.explain.profile import most_telling
from coterie.plot.style import colour
from coterie.report.finder import findable_rows
from coterie.report.pictures import method_pictures
from coterie.report.profiles import profile_bars
from coterie.report.rowmap import draw_map, shape
from coterie.tables.fit import Fit

# With the cap on points and the shortening of all text, these keep the page under 5 MB.
LIMITS = {
    "groups": 200,
    "cards": 12,
    "profile": 40,
    "columns": 300,
    "open_columns": 60,
    "hints": 200,
    "notes": 50,
}


def templates(*packages: str) -> jinja2.Environment:
    """The templates of these packages, and the report's own."""
    loaders = [jinja2.PackageLoader(package, "") for package in (*packages, "coterie.report")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(counted=counted, percent=percent, printable=printable)
    environment.globals.update(colour=colour, shape=shape, names_by_number=_names_by_number)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def _names_by_number(groups: list[dict[str, Any]]) -> dict[int, str]:
    return {group["cluster"]: printable(group["name"]) for group in groups}


def asset(*names: str) -> str:
    """These style sheets or scripts, one after the other."""
    return "\n".join(files("coterie.report").joinpath(name).read_text("utf-8") for name in names)


def contents(fit: Fit, summary: dict[str, Any]) -> dict[str, Any]:
    """The summary, and what else the macros of the templates take."""
    groups = summary["groups"][: LIMITS["groups"]] if summary["n_clusters"] > 1 else []
    row_map, lines = draw_map(fit), most_telling(summary["profile"], LIMITS["profile"])
    return summary | {
        "described": list(zip(groups, profile_bars(fit, groups), strict=True)),
        "profiled": lines if any(line["column"] for line in lines) else [],
        "map": row_map,
        "finder": findable_rows(fit, row_map.rows),
        "limits": LIMITS,
    }


def render(fit: Fit, summary: dict[str, Any]) -> str:
    script = asset("page.js", "finder.js")
    return (
        templates()
        .get_template("page.html")
        .render(
            contents(fit, summary),
            pictures=method_pictures(fit),
            style=asset("page.css"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
