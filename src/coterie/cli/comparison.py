"""A comparison of two groupings, for a terminal."""

from collections import Counter
from typing import Any

from coterie.cli.terminal import grid, heading, say, section, shortened
from coterie.core.wording import counted, listed, percent, printable, quoted

_MOST_GROUPS = 12
_SCORES = {
    "adjusted_rand": ("Adjusted Rand", "1 is identical and 0 is chance. Start with this one."),
    "rand": ("Rand", "Share of pairs of rows treated alike; high even by chance."),
    "accuracy": ("Accuracy", "Share of rows that agree once groups are matched one to one."),
    "adjusted_mutual_info": ("Adjusted mutual info", "1 is identical and 0 is chance."),
    "normalized_mutual_info": ("Normalised mutual info", "0 to 1; many small groups inflate it."),
    "mutual_info": ("Mutual info", "What one grouping tells about the other, in nats."),
    "variation_of_information": ("Variation of info", "A distance in nats: 0 is identical."),
    "homogeneity": ("Homogeneity", "1 if each group of B lies within one group of A."),
    "completeness": ("Completeness", "1 if each group of A lies within one group of B."),
    "v_measure": ("V-measure", "The harmonic mean of the two above."),
    "pair_precision": ("Pair precision", "Of the pairs together in B, the share together in A."),
    "pair_recall": ("Pair recall", "Of the pairs together in A, the share together in B."),
    "pair_f": ("Pair F", "The harmonic mean of pair precision and recall."),
    "fowlkes_mallows": ("Fowlkes-Mallows", "The geometric mean of pair precision and recall."),
    "pair_jaccard": ("Pair Jaccard", "Of the pairs together in either, the share in both."),
}


def print_comparison(summary: dict[str, Any]) -> None:
    n_rows, n_moved, id_column = summary["n_rows"], summary["n_moved"], summary["a"]["id_column"]
    joined = f"the ID {quoted(id_column)}" if id_column else "position"
    say(f"Compared {counted(n_rows, 'row')}, joined by {joined}.", style="bold")
    notes = []
    for key in "ab":
        side, groups = summary[key], counted(summary[f"n_groups_{key}"], "group")
        say(f"{key.upper()}: {side['table']}, column {quoted(side['column'])}, {groups}", 2)
        notes += [f"{key.upper()}: {note}" for note in side["notes"]]
        if side["n_left_out"]:
            notes.append(f"{key.upper()}: Left out {counted(side['n_left_out'], 'row')}.")
    heading("Scores")
    grid(([name, f"{summary[key]:.4f}", gloss] for key, (name, gloss) in _SCORES.items()), [1])

    matching = sorted(summary["matching"], key=lambda cell: -cell["rows"])
    _print_table(summary)
    section(
        f"Best matching: {counted(n_moved, 'row')} moved ({percent(n_moved / n_rows)})",
        shortened(
            [
                f"A {quoted(c['a'])} = B {quoted(c['b'])}: {counted(c['rows'], 'row')}"
                for c in matching
            ]
        ),
    )
    splits = [
        f"A {quoted(s['a'])} split into B {listed(map(quoted, s['b']))}" for s in summary["splits"]
    ]
    merges = [
        f"A {listed(map(quoted, m['a']))} merged into B {quoted(m['b'])}" for m in summary["merges"]
    ]
    section("Splits and merges", shortened(splits) + shortened(merges) or ["None."])
    section("Notes", notes)


def _print_table(summary: dict[str, Any]) -> None:
    cells = summary["contingency"]
    sizes: dict[str, Counter[str]] = {"a": Counter(), "b": Counter()}
    for cell in cells:
        for side, counter in sizes.items():
            counter[cell[side]] += cell["rows"]
    largest = {side: dict(counter.most_common(_MOST_GROUPS)) for side, counter in sizes.items()}
    down, across = ([g for g in summary[side]["groups"] if g in largest[side]] for side in "ab")
    cut = max(map(len, sizes.values())) > _MOST_GROUPS
    heading("Rows in each pair of groups" + (f" (the {_MOST_GROUPS} largest)" if cut else ""))
    counts = {(cell["a"], cell["b"]): cell["rows"] for cell in cells}
    rows = [[printable(a, 24), *(f"{counts.get((a, b), 0):,}" for b in across)] for a in down]
    grid([["A \\ B", *(printable(b, 16) for b in across)], *rows], range(1, len(across) + 1))
