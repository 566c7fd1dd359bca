"""Small tables with known groups, and the ways in which people save them."""

import csv
import io

import numpy as np
import openpyxl
import polars as pl

HOSTILE = ["=1+1", "<script>alert(1)</script>", "'; --", "@SUM(A1)", "[bold]$x_$", "\x1b[31mred"]


def customers(n=150, seed=0):
    """Three plain groups, in which row i belongs to group i % 3."""
    rng, group = np.random.default_rng(seed), np.arange(n) % 3
    return pl.DataFrame(
        {
            "customer_id": [f"C{i:03}" for i in range(n)],
            "joined": [f"2024-{1 + i % 12:02}-{1 + i % 28:02}" for i in range(n)],
            "region": np.array(["North", "Süd", "East"])[group],
            "spend": rng.normal(np.array([1500, 4500, 7500])[group], 150).round(2),
            "weight": rng.normal(np.array([60, 90, 75])[group], 1.5).round(1),
        }
    )


def cells_of(frame):
    return [frame.columns, *(["" if c is None else str(c) for c in row] for row in frame.rows())]


def csv_text(rows, separator=",", **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, lineterminator="\n", **dialect).writerows(rows)
    return buffer.getvalue()


def save(path, rows, separator=","):
    """Write a frame or a list of rows with libraries that the product does not use for it."""
    if isinstance(rows, pl.DataFrame):
        rows = [rows.columns, *rows.rows()]
    if path.suffix != ".xlsx":
        path.write_text(csv_text(rows, separator), encoding="utf-8")
        return path
    book = openpyxl.Workbook()
    for r, row in enumerate(rows, 1):
        for c, value in enumerate(row, 1):
            cell = book.active.cell(r, c, None if value == "" else value)
            if cell.data_type == "f":
                cell.data_type = "s"
    book.save(path)
    return path


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def same_partition(a, b):
    a, b = list(a), list(b)
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))
