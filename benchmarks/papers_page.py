"""The papers' data sets, and the places in docs/papers.md where results go."""

import io
import re
from pathlib import Path

import datasets
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

PAGE = Path(__file__).parents[1] / "docs" / "papers.md"


def labelled(data, name):
    """X and labels from 1, as distributed: no column is rescaled."""
    files = {"Diabetes": "pima-diabetes.csv", "Ionosphere": "ionosphere.csv"}
    if name in files:
        cells = np.loadtxt(Path(data) / "tables" / files[name], str, delimiter=",")
        return cells[:, :-1].astype(float), np.unique(cells[:, -1], return_inverse=True)[1] + 1
    suite_name = {"Iris": "other/iris", "Wine": "uci/wine"}.get(name, f"sipu/{name.lower()}")
    one = datasets.load(data, suite_name)
    return one.X, one.references[0]


def put_table(name, header, rows):
    """Replace what stands between `<!-- name -->` and the next `<!-- end -->`."""
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in [header, *rows]]
    table = "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])
    page, found = re.subn(
        rf"(?s)<!-- {name} -->.*?<!-- end -->",
        lambda _: f"<!-- {name} -->\n\n{table}\n\n<!-- end -->",
        PAGE.read_text(encoding="utf-8"),
    )
    if found != 1:
        raise SystemExit(f"{PAGE} needs one place for the table {name!r}.")
    PAGE.write_text(page, encoding="utf-8")
    print(f"\n{name}\n{table}", flush=True)


def panels(rows, columns, height=2.3, **options):
    figure = Figure((11, height * rows), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, subplot_kw=options)
    for ax in axes.flat:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def put_figure(name, figure):
    """A palette keeps the file small."""
    figure.savefig(buffer := io.BytesIO(), dpi=90)
    (folder := PAGE.parent / "figures").mkdir(exist_ok=True)
    image = Image.open(buffer).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE)
    image.save(folder / f"{name}.png", optimize=True)
