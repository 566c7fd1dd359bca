"""The summary of a grouping, for a terminal."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from coterie.cli.terminal import grid, heading, print_json, say, section, shortened
from coterie.core.wording import counted, percent, printable, quoted, told_apart

_MOST_DESCRIBED = 12
_MOST_PROFILED = 25
_SIDE_BY_SIDE = 7
_MOST_LISTED = 100


def print_result(
    summary: dict[str, Any],
    as_json: bool,
    in_words: Callable[[dict[str, Any]], None],
    written: Iterable[Path | None],
) -> None:
    if as_json:
        print_json(summary)
    else:
        in_words(summary)
        print_written(written)


def print_summary(summary: dict[str, Any]) -> None:
    say(f"{summary['table']}: {summary['verdict']}.", style="bold")
    say(summary["explanation"])
    if summary["sample"]:
        say(summary["sample"]["text"])
    _print_sizes(summary["sizes"])
    _print_columns(summary)
    groups = summary["groups"] if summary["n_clusters"] > 1 else []
    if len(groups) <= _MOST_DESCRIBED:
        for group in groups:
            _print_group(group, summary["weight"] is not None)
        _print_profile(summary["profile"], groups)
    else:
        _print_many(groups)
    others = [f"{one['alternative']}. {one['text']}" for one in summary["alternatives"]]
    section("Alternatives, which --alternative N takes", others)
    if hints := summary["hints"]:
        broken = [
            f"Broken: {quoted(h['a'])} and {quoted(h['b'])}, {h['relation']} ({h['place']})"
            for h in hints["broken"]
        ]
        section("Hints", [hints["text"], *shortened(broken)])
    section("Notes", summary["notes"])


def print_sizes(sizes: list[int]) -> None:
    grid(
        ([f"Group {k}", counted(n, "row"), percent(n / sum(sizes))] for k, n in enumerate(sizes)),
        right=[1, 2],
    )


def print_written(paths: Iterable[Path | None]) -> None:
    section("Wrote", map(str, filter(None, paths)))


def print_placed(summary: dict[str, Any]) -> None:
    say(f"{summary['table']}: placed {_rows(summary, 'n_rows_grouped')}.", style="bold")
    drift, groups = summary["drift"], summary["groups"]
    lines = [
        [f"Group {g['cluster']}", g.get("name", ""), f"{g['size']:,}", percent(g["share"])]
        for g in groups
    ]
    if drift:
        lines = [
            [*line, percent(one["then"])] for line, one in zip(lines, drift["shares"], strict=True)
        ]
        lines.insert(0, ["", "", "Rows", "Now", "Then"])
    grid(lines, right=[2, 3, 4])
    if drift:
        section("Drift", shortened(drift["changes"]) or ["No column has shifted notably."])
        if drift["columns"]:
            say("To let the groups follow, fit again with --like and this model.", 2)
    section("Notes", summary["notes"])


def _rows(summary: dict[str, Any], key: str) -> str:
    files = f" from {counted(summary['n_files'], 'file')}" if "n_files" in summary else ""
    return counted(summary[key], "row") + files


def _print_columns(summary: dict[str, Any]) -> None:
    columns = summary["columns"]
    n_used = sum(column["used"] for column in columns)
    n_rows = _rows(summary, "n_rows")
    heading(f"Read {n_rows}; used {n_used} of {counted(len(columns), 'column')}")
    shown = columns
    if len(columns) > _MOST_LISTED:
        unused = [column for column in columns if not column["used"]]
        shown = (unused + [column for column in columns if column["used"]][:5])[:_MOST_LISTED]
    names = told_apart((column["name"] for column in columns), 40)
    grid([names[c["name"]], c["role"], c["reason"], c["treatment"]] for c in shown)
    if len(columns) > len(shown):
        say(f"and {len(columns) - len(shown):,} more, which --json lists", 2)


def _print_sizes(sizes: list[dict[str, Any]]) -> None:
    if not sizes:
        return
    heading("The sizes compared")
    lines = [["Groups", "Distinct", "Steady", "Smallest", "", "From the size before"]]
    for one in sizes:
        steady = "" if one["stability"] is None else percent(one["stability"])
        figures = [str(one["n_clusters"]), f"{one['silhouette']:.2f}", steady]
        lines.append(
            [*figures, percent(min(one["shares"])), "chosen" * one["chosen"], one["change"] or ""]
        )
    grid(lines, right=range(4))
    say("Distinct is the mean silhouette, up to 1. Steady is how well the groups come back.", 2)


def _print_profile(profile: list[dict[str, Any]], groups: list[dict[str, Any]]) -> None:
    from coterie.explain.profile import most_telling

    if not groups:
        return
    heading("Profile")
    lines = most_telling(profile, _MOST_PROFILED)
    labels = told_apart((line["label"] for line in lines), 50)
    titles = [*(f"Group {group['cluster']}" for group in groups), "All rows"]
    for start in range(0, len(titles), _SIDE_BY_SIDE):
        some = slice(start, start + _SIDE_BY_SIDE)
        cells = [[labels[line["label"]], *line["shown"][some]] for line in lines]
        grid([["", *titles[some]], *cells], right=range(1, _SIDE_BY_SIDE + 1), styles=["bold"])
    if len(profile) > len(lines):
        say(f"and {len(profile) - len(lines):,} more, which --json and an xlsx output list", 2)


def _print_many(groups: list[dict[str, Any]]) -> None:
    """A line for each, as dozens of paragraphs would not be read."""
    heading("The groups, which --report and --json describe in full")
    lines = []
    for group in groups[:_MOST_LISTED]:
        typical = next((one for one in group["examples"] if one["kind"] == "typical"), None)
        example = printable(typical["text"] or typical["row"], 70) if typical else ""
        size = [f"{group['size']:,}", percent(group["share"])]
        lines.append([f"Group {group['cluster']}", *size, group["name"], example])
    grid([["", "Rows", "Share", "Name", "Typical"], *lines], right=[1, 2], styles=["bold"])
    if len(groups) > len(lines):
        say(f"and {len(groups) - len(lines):,} smaller ones", 2)


def _print_group(group: dict[str, Any], weighted: bool) -> None:
    share = percent(group["share"]) + " by weight" * weighted
    heading(f"Group {group['cluster']}: {counted(group['size'], 'row')} ({share}), {group['name']}")
    parts = {
        "Stands out": [trait["text"] for trait in group["traits"]],
        "Described": [trait["text"] for trait in group["described"]],
        "Rule": [group["rule"]["text"], group["rule"]["meaning"]] if group["rule"] else [],
    }
    for kind in ("exemplar", "typical", "borderline"):
        examples = [one for one in group["examples"] if one["kind"] == kind]
        rows = [
            one["row"]
            + f" (confidence {percent(one['confidence'])})" * (kind == "borderline")
            + (f": {one['text']}" if one["text"] else "")
            for one in examples
        ]
        has_text = any(one["text"] for one in examples)
        parts[kind.capitalize()] = rows if has_text or not rows else [", ".join(rows)]
    if lines := [
        ["" if at else title, x] for title, some in parts.items() for at, x in enumerate(some)
    ]:
        grid(lines)
