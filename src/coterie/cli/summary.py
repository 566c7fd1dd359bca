"""The summary of a grouping, for a terminal."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from coterie.cli.terminal import grid, heading, print_json, say, section, shortened
from coterie.core.wording import caption, counted, percent, quoted, shortened_name

_MOST_DESCRIBED = 20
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
    section("Also plausible", (other["text"] for other in summary["alternatives"]))
    _print_columns(summary)
    groups = summary["groups"] if summary["n_clusters"] > 1 else []
    for group in groups[:_MOST_DESCRIBED]:
        _print_group(group, summary["id_column"], summary["weight"] is not None)
    smaller = [
        f"Group {g['cluster']}: {counted(g['size'], 'row')}" for g in groups[_MOST_DESCRIBED:]
    ]
    section("Smaller groups, which --json describes", shortened(smaller))
    if hints := summary["hints"]:
        broken = [
            f"Broken: {quoted(h['a'])} and {quoted(h['b'])}, {h['relation']} ({h['place']})"
            for h in hints["broken"]
        ]
        section("Hints", [hints["text"], *shortened(broken)])
    section("Notes", summary["notes"])


def print_written(paths: Iterable[Path | None]) -> None:
    section("Wrote", map(str, filter(None, paths)))


def print_placed(summary: dict[str, Any]) -> None:
    say(f"{summary['table']}: placed {_rows(summary, 'n_rows_grouped')}.", style="bold")
    sizes = [
        [f"Group {g['cluster']}", f"{g['size']:,}", percent(g["share"])] for g in summary["groups"]
    ]
    grid(sizes, right=[1, 2])
    section("Notes", summary["notes"])


def _rows(summary: dict[str, Any], key: str) -> str:
    files = f" from {counted(summary['n_files'], 'file')}" if "n_files" in summary else ""
    return counted(summary[key], "row") + files


def _print_columns(summary: dict[str, Any]) -> None:
    columns = summary["columns"]
    n_used = sum(column["used"] for column in columns)
    n_rows = _rows(summary, "n_rows")
    heading(f"Read {n_rows}; used {n_used} of {counted(len(columns), 'column')}")
    if len(columns) > _MOST_LISTED:
        columns = sorted(columns, key=lambda column: column["used"])
    shown = columns[:_MOST_LISTED]
    grid([shortened_name(c["name"], 40), c["role"], c["reason"], c["treatment"]] for c in shown)
    if len(columns) > len(shown):
        say(f"and {len(columns) - len(shown):,} more, which --json lists", 2)


def _print_group(group: dict[str, Any], id_column: str | None, weighted: bool) -> None:
    share = percent(group["share"]) + " by weight" * weighted
    heading(f"Group {group['cluster']}: {counted(group['size'], 'row')} ({share})")
    traits = [trait["text"] for trait in group["traits"]]
    lines = [["" if index else "Stands out", text] for index, text in enumerate(traits)]
    lines += [["" if at else "Described", one["text"]] for at, one in enumerate(group["described"])]
    if rule := group["rule"]:
        lines.append(["Rule", rule["text"]])
        lines.append(["", rule["meaning"]])
    exemplar = [group["exemplar"]] if group["exemplar"] else []
    examples = {
        "Exemplar": exemplar,
        "Typical": group["typical"],
        "Borderline": group["borderline"],
    }
    for title, rows in examples.items():
        if rows:
            lines.append([title, ", ".join(caption(row, id_column) for row in rows)])
    grid(lines)
