import csv
import datetime
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.tables import cells_of, csv_text, customers, save

from coterie.core.wording import InputError
from coterie.io import limits
from coterie.io.read import read_table
from coterie.io.table import Reading

HEADER, *BODY = CELLS = cells_of(customers())
TEXT = csv_text(CELLS)
SUMS = [f"{customers()[name].sum():.2f}" for name in ("spend", "weight")]
FIRST_SUMS = [f"{customers()[:8, name].sum():.2f}" for name in ("spend", "weight")]
MEANS = [f"{customers()[name].mean():.1f}" for name in ("spend", "weight")]
BLANK = [""] * 5
LAYOUTS = {
    "title": [["Customers, 2024"], [], *CELLS],
    "padded title": [["Customers", "", "", "", ""], BLANK, *CELLS],
    "export details": [["Exported", "2024-01-31"], ["Rows", "150"], [], *CELLS],
    "group names": [["Who", "", "", "What", ""], *CELLS],
    "repeated group names": [["Who", "Who", "Who", "What", "What"], *CELLS],
    "units": [HEADER, ["", "", "", "EUR", "kg"], *BODY],
    "dashes for units": [HEADER, ["", "", "", "-", "-"], *BODY],
    "totals": [*CELLS, ["Total", "", "", *SUMS]],
    "total and average": [*CELLS, ["Total", "", "", *SUMS], ["Average", "", "", *MEANS]],
    "a total without numbers": [*CELLS, ["Total", "", "", "", ""]],
    "subtotals": [*CELLS[:9], ["", "", "East Total", *FIRST_SUMS], *CELLS[9:]],
    "footnote": [*CELLS, [], ["Figures are before tax"]],
    "source": [*CELLS, ["Total", "", "", *SUMS], ["Source: the shop"]],
    "empty rows": [*CELLS[:3], BLANK, *CELLS[3:120], [], *CELLS[120:], BLANK, BLANK],
    "empty columns": [["", *row[:2], "", *row[2:], ""] for row in CELLS],
    "repeated header": [*CELLS[:110], HEADER, *CELLS[110:]],
    "padded names": [[f" {name} " for name in HEADER], *BODY],
}
SPELLINGS = {
    "semicolons": csv_text(CELLS, ";").encode(),
    "tabs": csv_text(CELLS, "\t").encode(),
    "bars": csv_text(CELLS, "|").encode(),
    "all quoted": csv_text(CELLS, quoting=csv.QUOTE_ALL).encode(),
    "spaces before quotes": csv_text(CELLS, quoting=csv.QUOTE_ALL).replace(",", ", ").encode(),
    "sep line": ("sep=;\n" + csv_text(CELLS, ";")).encode(),
    "fence": f"```csv\n{TEXT}```\n".encode(),
    "windows": TEXT.replace("\n", "\r\n").encode("cp1252"),
    "old mac": TEXT.replace("\n", "\r").encode(),
    "marked": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
}


@pytest.fixture
def read(tmp_path):
    def read(data, **reading):
        path = tmp_path / "t [1].csv"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return read_table(path, Reading(**reading))

    return read


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_finds_the_table_in_any_layout(tmp_path, layout, suffix):
    table = read_table(save(tmp_path / f"t{suffix}", LAYOUTS[layout]))
    assert cells_of(table.frame) == CELLS
    assert "C149" in LAYOUTS[layout][table.lines[-1] - 1]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_reads_any_spelling_of_csv(read, spelling):
    assert cells_of(read(SPELLINGS[spelling]).frame) == CELLS


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("cp1251", ["город", "Москва", "Новосибирск"]), ("gb18030", ["城市", "北京市", "上海市"])],
)
def test_reads_other_scripts(read, encoding, words):
    rows = [[words[0], "x"], *([words[1 + i % 2], str(i)] for i in range(40))]
    assert cells_of(read(csv_text(rows).encode(encoding)).frame) == rows


def test_the_first_accent_may_come_late(read):
    assert read("a,b\n" + "plain,1\n" * 140_000 + "José,2\n").frame[-1, 0] == "José"


def test_skipped_rows_are_named(tmp_path):
    (note,) = read_table(save(tmp_path / "t.csv", LAYOUTS["totals"])).notes
    assert f"line 152 ('Total {' '.join(SUMS)}')" in note


def test_unlabelled_sums_are_totals(read):
    rows = [[i + 0.5, 2 * i] for i in range(20)]
    assert read(csv_text([["x", "y"], *rows, [200, 380]])).frame.height == 20
    assert read(csv_text([["x", "y"], *rows, [200, 381]])).frame.height == 21


def test_a_total_may_be_less_than_the_first_rows(read):
    rows = [[7, 3]] * 1500 + [[-5, -2]] * 2000
    assert read(csv_text([["x", "y"], *rows, [500, 500]])).frame.height == 3500


@pytest.mark.parametrize(
    "row", [["Total", "2024-01-01", "East", "1", "2"], ["C999", "", "", "", ""]]
)
def test_rows_that_only_look_odd_are_kept(read, row):
    assert cells_of(read(csv_text([HEADER, row, *BODY, row])).frame) == [HEADER, row, *BODY, row]


@pytest.mark.parametrize(
    ("text", "names", "n_rows"),
    [
        ("1.5,2,a\n2.5,3,b\n3.5,4,a\n", ["column_1", "column_2", "column_3"], 3),
        ("NA,2\n2.5,3\n3.5,4\n", ["column_1", "column_2"], 3),
        ("a,x\nb,x\na,y\n", ["column_1", "column_2"], 3),
        ("1.5 2\n2.5  3\n3.5 4\n", ["column_1", "column_2"], 3),
        ("0,1\n2.5,3.5\n3.5,4.5\n", ["0", "1"], 2),
        ("land,2021,2022\nA,1.5,2.5\nB,3.5,4.5\n", ["land", "2021", "2022"], 2),
        (",x\n0,1.5\n1,2.5\n", ["column_1", "x"], 2),
        ("x,x,X\n1,2,3\n4,5,6\n", ["x", "x_2", "X_3"], 2),
        ("x\n1,5\n2,25\n3\n", ["x"], 3),
        ("x,y\n1.5,2.5\n,\n3.5,4.5\n", ["x", "y"], 3),
    ],
)
def test_headers(read, text, names, n_rows):
    frame = read(text).frame
    assert (frame.columns, frame.height) == (names, n_rows)


def test_options_win(read):
    assert read("1,2\n3,4\n", header=True).frame.columns == ["1", "2"]
    assert read("a,b\n3,4\n", header=False).frame.height == 2
    assert read("a:b\né:4\n".encode("cp850"), separator=":", encoding="cp850").frame.row(0) == (
        "é",
        "4",
    )


@pytest.mark.parametrize("line", [4, 130, 151])
@pytest.mark.parametrize("cells", [["C", "x", "y", "1"], ["C", "x", "y", "1", "2", "3"]])
def test_a_ragged_row_is_refused_with_its_line(read, line, cells):
    rows = [*CELLS[: line - 1], cells, *CELLS[line:]]
    with pytest.raises(InputError, match=f"line {line} has {len(cells)} cells, but line 1 has 5"):
        read(csv_text(rows))


def test_an_open_quote_does_not_swallow_rows(read):
    with pytest.raises(InputError, match="line 121: a quotation mark is never closed"):
        read(TEXT.replace("C119", '"C119'))


@given(st.lists(st.text("a,;\" \n'é", max_size=6).map("x{}x".format), min_size=1, max_size=6))
def test_cells_and_lines_survive_quoting(tmp_path_factory, texts):
    rows = [[str(i), texts[i % len(texts)], "" if i % 7 else "1.5"] for i in range(130)]
    path = save(tmp_path_factory.mktemp("t") / "t.csv", [["n", "text", "x"], *rows])
    table = read_table(path, Reading(encoding="utf-8"))
    assert cells_of(table.frame)[1:] == rows
    assert table.lines[-1] == 131 + sum(row[1].count("\n") for row in rows[:-1])


def test_a_workbook_keeps_its_digits_dates_and_text(tmp_path):
    rows = [["x", "day", "code"], [1.23456789012e-12, datetime.date(2024, 1, 31), "007"]]
    frame = read_table(save(tmp_path / "t.xlsx", rows)).frame
    assert frame.row(0) == ("1.23456789012e-12", "2024-01-31", "007")


def test_sheets(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    book.active.append(["Read me first"])
    for name, outcome in (("May", "May"), ("June", None)):
        sheet = book.create_sheet(name)
        for row in CELLS:
            sheet.append(row)
        book.save(path)
        if outcome:
            assert read_table(path).notes == ("Read sheet 'May'.",)
    with pytest.raises(InputError, match=r"'May' and 'June'.*--sheet"):
        read_table(path)
    assert read_table(path, Reading(sheet="june")).frame.height == 150


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_a_cut_file_is_refused(tmp_path, suffix):
    path = tmp_path / f"t{suffix}"
    save(path, CELLS) if suffix == ".xlsx" else customers().write_parquet(path)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match="damaged"):
        read_table(path)


def test_limits(read, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="50,001 columns; the limit is 50,000"):
        read(",".join(["1"] * 50_001))
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = 1, 2
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="up to XFD1048576"):
        read_table(tmp_path / "far.xlsx")
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", bytes(100_000))
    monkeypatch.setattr("coterie.io.workbook.MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="100,000 bytes unpacked"):
        read_table(tmp_path / "packed.xlsx")
    monkeypatch.setattr(limits, "MAX_CELLS", 100)
    with pytest.raises(InputError, match="cells; the limit is 100"):
        read(TEXT)


def test_pandas_columns_of_any_kind():
    source = pd.DataFrame(
        {
            0: pd.array([1, None], dtype="Int64"),
            "mixed": [1, "a"],
            "kind": pd.Categorical(["x", None]),
            "when": pd.to_datetime(["2024-01-31", None]),
            "x": [1.5, np.nan],
        },
        index=pd.Index(["p", "q"], name="id"),
    )
    frame = read_table(source).frame
    assert frame.columns == ["id", "0", "mixed", "kind", "when", "x"]
    assert frame.row(1) == ("q", None, "a", None, None, None)
    assert frame.schema["when"] == pl.Datetime
