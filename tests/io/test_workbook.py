import datetime

import openpyxl
import pandas as pd
import pytest
import xlwt
from support.tables import cells_of, customers

from coterie.io.read import read_table
from coterie.io.table import Reading

CELLS = cells_of(customers(30).select("customer_id", "region", "spend"))


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    for row in CELLS:
        book.active.append(row)
    return book


def read(book, tmp_path):
    book.save(tmp_path / "t.xlsx")
    return read_table(tmp_path / "t.xlsx")


@pytest.mark.parametrize("corner", ["Z300", "XFD1048576"])
def test_sheets_are_ranked_by_their_filled_cells(book, tmp_path, corner):
    notes = book.create_sheet("Notes", 0)
    notes["A1"], notes[corner] = "Read me", "The end"
    assert cells_of(read(book, tmp_path).frame) == CELLS


def test_a_far_formatted_blank_is_nothing(book, tmp_path):
    for sheet in (book.active, book.create_sheet("Other")):
        sheet["XFD1048576"].number_format = "0.00"
    assert cells_of(read(book, tmp_path).frame) == CELLS


def test_a_merged_cell_belongs_to_each_of_its_rows(book, tmp_path):
    book.active.merge_cells("B2:B4")
    table = read(book, tmp_path)
    assert table.frame["region"][:5].to_list() == ["North"] * 4 + ["Süd"]
    assert "1 merged cell, first on row 2" in table.notes[0]


def test_formulas_without_results_are_named(book, tmp_path):
    book.active["C5"] = book.active["C9"] = "=C2*2"
    assert "2 formulas with no stored result for gaps, first in C5" in read(book, tmp_path).notes[0]


def test_times_durations_and_errors(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["worked", "starts", "ratio", "paid"])
    book.active.append([datetime.timedelta(hours=37.5), datetime.time(8, 30), "#DIV/0!", True])
    assert read(book, tmp_path).frame.row(0) == ("37:30:00", "08:30:00", "#DIV/0!", "TRUE")


def test_rows_keep_their_numbers_below_an_empty_corner(book, tmp_path):
    book.active.move_range("A1:C31", rows=3, cols=2)
    assert read(book, tmp_path).place(0) == "row 5"


def test_xls_and_ods(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for r, row in enumerate(CELLS):
        for c, cell in enumerate(row):
            sheet.write(r, c, cell)
    book.save(tmp_path / "t.xls")
    pd.DataFrame(CELLS[1:], columns=CELLS[0]).to_excel(tmp_path / "t.ods", index=False)
    for name in ("t.xls", "t.ods"):
        assert cells_of(read_table(tmp_path / name).frame) == CELLS


def test_merged_cells_in_ods(tmp_path):
    frame = pd.DataFrame({"a": [5] * 4, "b": [5] * 4, "c": [1, 2, 3, 4]})
    with pd.ExcelWriter(path := tmp_path / "t.ods") as book:
        frame.set_index(["a", "b", "c"]).assign(x=1).to_excel(book, sheet_name="Other")
        merged = frame.assign(a=list("nnss"), b=list("pqrr"), x=9).set_index(["a", "b", "c"])
        merged.to_excel(book, sheet_name="Data", startrow=2, startcol=1)
    table = read_table(path, Reading(sheet="Data"))
    assert table.frame.select("a", "b").rows() == list(zip("nnss", "pqrr", strict=True))
    assert "3 merged cells, first on row 4" in table.notes[1]
