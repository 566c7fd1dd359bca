import datetime

import openpyxl
import polars as pl
import pytest
from support.tables import HOSTILE, read_csv

from coterie.core.wording import InputError
from coterie.io.read import read_table
from coterie.io.write import table_writer, write_files


def written(path, frame, numeric=()):
    write_files([(path, table_writer(frame, path, dict.fromkeys(numeric)))], [])
    return path


def test_csv_guards_formulas_and_nothing_else(tmp_path):
    run = ["=1+1", "+A1", "-2+3", "@x", " =1", "\tx"]
    harmless = ["-5", "-1.234,5", "-$3", "+3%", "-", "+", "-1e-3", "<script>", "'; --", "a=b"]
    rows = read_csv(written(tmp_path / "t.csv", pl.DataFrame({"=name": run + harmless})))
    assert [row["'=name"] for row in rows] == ["'" + cell for cell in run] + harmless


def test_a_wide_csv_is_guarded_like_a_narrow_one(tmp_path):
    cells = ["-2+3", "-5", "-.5", "--", "-1-1", " =1", "a", "é", "@x", "-5\n=1", "+3", "\r1"]
    frame = pl.DataFrame({f"c{i}": ["1", None, cell] for i, cell in enumerate(cells)})
    alone = [read_csv(written(tmp_path / "one.csv", frame[[name]]))[-1] for name in frame.columns]
    together = read_csv(written(tmp_path / "t.csv", frame))[-1]
    assert [{name: cell} for name, cell in together.items()] == alone
    assert sum(cell.startswith("'") for cell in together.values()) == 6


def test_xlsx_keeps_text_as_text(tmp_path):
    texts = [*HOSTILE[:5], "{=1+1}", "https://example.org", "00007", "1.10", "12345678901234567890"]
    path = written(tmp_path / "t.xlsx", pl.DataFrame({"=name": texts}))
    cells = openpyxl.load_workbook(path).active["A"]
    assert [(c.value, c.data_type, c.hyperlink) for c in cells] == [
        (text, "s", None) for text in ["=name", *texts]
    ]


def test_typed_formats_get_their_numbers_back(tmp_path):
    frame = pl.DataFrame({"x": ["1.50", None], "code": ["007", "8"], "day": ["2024-01-31", None]})
    sheet = openpyxl.load_workbook(written(tmp_path / "t.xlsx", frame, ["x"])).active
    assert [cell.value for cell in sheet[2]] == [1.5, "007", datetime.datetime(2024, 1, 31)]
    stored = pl.read_parquet(written(tmp_path / "t.parquet", frame, ["x"]))
    assert stored.row(0) == (1.5, "007", "2024-01-31")


def test_a_failure_leaves_every_file_as_it_was(tmp_path):
    first, second = tmp_path / "first.csv", tmp_path / "second.xlsx"
    first.write_text("old")
    frame = pl.DataFrame({"text": ["x" * 40_000]})
    with pytest.raises(InputError, match="Row 1 of column 'text' is too long"):
        write_files([(path, table_writer(frame, path)) for path in (first, second)], [])
    assert (list(tmp_path.iterdir()), first.read_text()) == ([first], "old")


def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "t.csv").touch(0o600)
    assert written(tmp_path / "t.csv", pl.DataFrame({"x": [1]})).stat().st_mode & 0o777 == 0o600


def test_a_sheet_is_never_cut_short(tmp_path):
    with pytest.raises(InputError, match="a sheet holds 1,048,575 rows"):
        written(tmp_path / "t.xlsx", pl.select(x=pl.int_range(1_048_576)))


def test_text_that_xml_cannot_hold_comes_back_from_a_sheet(tmp_path):
    texts = ["a<b>&amp;", " lead", "bell\x07", "cr\r\nlf", "_x0041_", "{}", "=1+1", "😀"]
    frame, path = pl.DataFrame({"text": texts, "n": range(len(texts))}), tmp_path / "t.xlsx"
    write_files([(path, table_writer(frame, path))], [])
    assert read_table(path).frame["text"].to_list() == texts
