"""Fills in the page. Jinja escapes all text, and the page's policy lets it load nothing."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

import jinja2

from coterie.core.wording import caption, counted, percent, printable
from coterie.plot.style import colour
from coterie.report.pictures import method_pictures
from coterie.report.profiles import profile_bars
from coterie.report.rowmap import draw_map, shape
from coterie.tables.fit import Fit

# With the cap on points and the shortening of all text, these keep the page under 5 MB.
LIMITS = {"groups": 60, "columns": 300, "hints": 200, "notes": 50}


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
    environment.filters.update(
        caption=caption, counted=counted, percent=percent, printable=printable
    )
    environment.globals.update(colour=colour, shape=shape)
    return environment


def render(fit: Fit, summary: dict[str, Any]) -> str:
    style, script = (
        files("coterie.report").joinpath(name).read_text(encoding="utf-8")
        for name in ("page.css", "page.js")
    )
    groups = summary["groups"][: LIMITS["groups"]] if summary["n_clusters"] > 1 else []
    return (
        templates()
        .get_template("page.html")
        .render(
            summary,
            described=list(zip(groups, profile_bars(fit, groups), strict=True)),
            map=draw_map(fit),
            pictures=method_pictures(fit),
            limits=LIMITS,
            style=style,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
