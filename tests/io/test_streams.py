"""A stream has the same rows, lines and notes as the file read whole, or the same refusal."""

import gzip
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest

from coterie.core.wording import InputError
from coterie.io.read import read_table
from coterie.io.streams.opening import open_stream
from coterie.io.streams.stream import joined
from coterie.io.table import Reading

pytestmark = pytest.mark.usefixtures("short_streams")
N = 1500
VALUES = np.random.default_rng(0).integers(-500, 900, (N, 2))
HEADER = "name,x,y"
ROWS = [f"n{i},{x},{y}" for i, (x, y) in enumerate(VALUES)]


def total(label, rows=slice(None)):
    return ",".join([label, *map(str, VALUES[rows].sum(axis=0))])


def text(*lines, end="\n"):
    return (end.join(lines) + end).encode()


def changed(change, every=7):
    return [change(row) if i % every == every - 1 else row for i, row in enumerate(ROWS)]


def at_900(*lines):
    return text(HEADER, *ROWS[:900], *lines, *ROWS[900:])


NUMBERS = [row.split(",", 1)[1] for row in ROWS]
SUBTOTALS = [
    line
    for at in range(0, N, 100)
    for line in [*ROWS[at : at + 100], total("Subtotal", slice(at, at + 100))]
]
FILES = {
    "plain": text(HEADER, *ROWS),
    "no header": text(*NUMBERS),
    "windows": b"\xef\xbb\xbf" + text(HEADER, *ROWS, "", "", end="\r\n"),
    "old mac": text(HEADER, *ROWS, end="\r"),
    "doubled line ends": text(HEADER, *ROWS, end="\r\r\n"),
    "announced": text("sep=;", HEADER, *ROWS).replace(b",", b";"),
    "title and footnote": text("Sales", "", HEADER, *ROWS, "", "Source: the ledger"),
    "total": text(HEADER, *ROWS, total("Total")),
    "unnamed total": text(HEADER, *ROWS, total("")),
    "false total": text(HEADER, *ROWS, "Total,1,2"),
    "subtotals": text(HEADER, *SUBTOTALS, total("Grand total")),
    "repeated header": at_900(HEADER),
    "line breaks": text(HEADER, *changed(lambda row: '"a ""b""\nc\n' + row.replace(",", '",', 1))),
    "windows breaks": text(
        HEADER, *changed(lambda row: '"a\r\n' + row.replace(",", '",', 1)), end="\r\n"
    ),
    "inches": text(HEADER, *changed(lambda row: '5" ' + row, 301)),
    "unclosed quote": at_900('"a,1,2'),
    "stray quotes": at_900('"a,1,2', 'b",3,4'),
    "short row": at_900("a,1"),
    "long row": at_900("a,1,2,3"),
    "empty rows": at_900("", ",,", " ,,"),
    "rows of gaps": text("x,y", *NUMBERS[:900], ",", "", *NUMBERS[900:], ","),
    "one column": text("x", *changed(lambda _: "", 50)).replace(b",", b"").replace(b"n", b""),
    "late unnamed column": text(HEADER + ",", *(r + "," + "z" * (r == ROWS[777]) for r in ROWS)),
    "trailing separator": text(HEADER + ",", *(row + "," for row in ROWS)),
    "padded": text(HEADER, *ROWS).replace(b",", b", "),
    "late accents": at_900("Café Müller für Größe,1,2").decode().encode("cp1252"),
    "utf-16": at_900("Café,1,2").decode().encode("utf-16"),
    "packed": gzip.compress(text(HEADER, *ROWS)),
    "cut short": gzip.compress(text(HEADER, *ROWS))[:-40],
}


def assert_same(path):
    try:
        whole = read_table(path)
    except InputError as error:
        with pytest.raises(InputError, match=re.escape(str(error))):
            open_stream(path, Reading())
        return
    stream = open_stream(path, Reading())
    assert len(stream.blocks) > 2
    rows, sample = joined(list(stream.map(lambda table: table))), stream.sample
    assert rows.frame.equals(whole.frame)
    assert [rows.place(i) for i in range(whole.n_rows)] == list(
        map(whole.place, range(whole.n_rows))
    )
    assert (sample.notes, sample.n_rows) == (whole.notes, whole.n_rows)
    assert sample.frame.equals(whole.frame[sample.positions])


@pytest.mark.parametrize("kind", FILES)
def test_a_text_file(kind, tmp_path):
    (path := tmp_path / "t.csv").write_bytes(FILES[kind])
    assert_same(path)


def test_a_parquet_file_keeps_the_index_that_pandas_only_notes(tmp_path):
    frame = pd.DataFrame(VALUES, columns=["x", "y"], index=pd.RangeIndex(5, 5 + N, name="n"))
    frame.to_parquet(path := tmp_path / "t.parquet")
    assert_same(path)


def test_a_last_row_that_cannot_be_checked_is_named(tmp_path):
    (path := tmp_path / "t.csv").write_bytes(text(HEADER, *ROWS, "Median,205,198"))
    with pytest.raises(InputError, match=f"line {N + 2} is named like a statistic"):
        open_stream(path, Reading())


def test_a_file_that_changes_is_refused(tmp_path):
    (path := tmp_path / "t.csv").write_bytes(FILES["plain"])
    stream = open_stream(path, Reading())
    path.write_bytes(FILES["total"])
    with pytest.raises(InputError, match="changed while"):
        list(stream.map(lambda table: table))


def test_a_category_named_like_a_total_is_kept(tmp_path):
    frame = pl.DataFrame(VALUES, ["x", "y"]).with_columns(rating=pl.lit("Average"))
    frame.write_csv(path := tmp_path / "t.csv")
    assert read_table(path).n_rows == N


def test_a_file_is_not_held_whole_without_the_memory(tmp_path, monkeypatch):
    (path := tmp_path / "t.csv").write_bytes(FILES["plain"])
    monkeypatch.setattr("coterie.io.limits._NEGLIGIBLE_BYTES", 0)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=100_000))
    with pytest.raises(InputError, match="too large to hold whole"):
        read_table(path)
