"""No row is lost and no name misread, in text files as programs and people write them."""

import gzip

import numpy as np
import pandas as pd
import pytest
from support.tables import cells_of, csv_text, customers

from coterie.core.wording import InputError
from coterie.io.numbers import read_numbers
from coterie.io.read import read_table
from coterie.io.table import Reading

POINTS = customers().select("customer_id", "spend", "weight")
BODY = cells_of(POINTS)[1:]
NAMES = ["name", "a", "b"]


@pytest.fixture
def read(tmp_path):
    def read(data, name="t.csv", **reading):
        data = csv_text(data) if isinstance(data, list) else data
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return read_table(tmp_path / name, Reading(**reading))

    return read


@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize("at", [(3, 4), (3, 30), (90, 120), (110, 130), (148, 149)])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_stray_quotes_swallow_no_rows(read, separator, at, ending):
    rows = [["sku", "title", "a", "b"], *([name, "Plain shelf", a, b] for name, a, b in BODY)]
    rows[at[0] + 1][1], rows[at[1] + 1][1] = '"Classic oak shelf', 'Monitor 27"'
    text = "".join(separator.join(row) + ending for row in rows)
    assert cells_of(read(text).frame) == rows


@pytest.mark.parametrize("separator", ", ;")
@pytest.mark.parametrize("cell", ['say "hi", or "bye" now', '{"a":"b","c":"d"}'])
def test_quotes_that_are_escaped_with_a_backslash(read, separator, cell):
    rows = [["name", "said", "a"], *([name, cell, a] for name, a, _ in BODY)]
    escaped = ([f'"{name}"', '"' + said.replace('"', '\\"') + '"', a] for name, said, a in rows)
    assert cells_of(read("\n".join(map(separator.join, escaped))).frame) == rows


@pytest.mark.parametrize("title", ['"Oak" shelf', '"Oak" or "ash"', '27" by 3"', '"Never closed'])
@pytest.mark.parametrize("at", [5, 140])
def test_quotes_within_a_cell_are_text(read, title, at):
    rows = [["sku", "title", "a"], *([name, "Shelf", a] for name, a, _ in BODY)]
    rows[at][1] = title
    assert cells_of(read("\n".join(map("\t".join, rows))).frame) == rows


@pytest.mark.parametrize("note", ["Call back\nMon, Tue, or Wed", "one\r\ntwo"])
def test_a_real_line_break_stays_in_its_cell(read, note):
    rows = [["name", "a", "note"], *([name, a, note] for name, a, _ in BODY)]
    assert cells_of(read(rows).frame) == rows


def test_quotes_that_fit_neither_reading_are_refused(read):
    with pytest.raises(InputError, match=r"line 2: a quotation mark .* on line 4"):
        read('name,a\n"Oak,1\nAsh,2,3\nElm" tree,4\nFir,5\n')


def test_spaces_after_separators_are_treated_alike_on_every_line(read):
    rows = [["a", "name", "b"], *([a, name, b] for name, a, b in BODY)]
    assert cells_of(read(csv_text(rows).replace(",", ", ")).frame) == rows
    rows[5][1] = rows[140][1] = " indented"
    assert cells_of(read(rows).frame) == rows


@pytest.mark.parametrize(
    ("at", "row"),
    [
        (150, ["Average", "11.2", "48.0"]),
        (150, ["Total", "11.2", "48.0"]),
        (70, ["Subtotal", "11.2", "48.0"]),
        (0, ["First", "pending", "pending"]),
        (0, ["First", "pending", "not measured"]),
        (0, ["First", "tbd", "tbd"]),
        (0, ["Smart Key", "pending", "absent"]),
        (0, ["Ann de Vries", "not yet measured", "did not attend"]),
        (0, ["", "pending", "pending"]),
        (150, ["Source code pro", "", ""]),
    ],
)
def test_odd_records_are_kept(read, at, row):
    rows = [NAMES, *BODY[:at], row, *BODY[at:]]
    assert cells_of(read(rows).frame) == rows


def test_a_first_row_of_words_is_kept_among_numbers_alone(read):
    assert read([["a", "b"], ["pending"] * 2, *(row[1:] for row in BODY)]).frame.height == 151
    assert read([["a", "b"], ["EUR", "kg"], *(row[1:] for row in BODY)]).frame.height == 150


@pytest.mark.parametrize("mark", ".,")
def test_subtotals_go_and_a_brand_named_total_stays(read, mark):
    records = [[name, "Acme", float(a), float(b)] for name, a, b in BODY]
    records[70][:2] = "Mint Total", ""

    def total(label, rows):
        return [label, "", *np.sum([row[2:] for row in rows], axis=0).round(2).tolist()]

    rows = [["name", "brand", "a", "b"]]
    for start in (0, 50, 100):
        rows += [*records[start : start + 50], total("Subtotal", records[start : start + 50])]
    text = csv_text([*rows, total("Grand Total", records)], ";").replace(".", mark)
    assert read(text).frame["name"].to_list() == [row[0] for row in records]


@pytest.mark.parametrize(
    "names",
    [
        ["sample", "400", "410"],
        ["sample", "400.5", "410.5"],
        ["store", "2024-01", "2024-02"],
        ["store", "18-24", "25-34"],
    ],
)
def test_numbers_as_names(read, names):
    table = read([names, *BODY])
    assert (table.frame.columns, table.frame.height) == (names, 150)
    assert "--no-header" in table.notes[0]


def test_rows_of_numbers_alone_are_a_header_only_as_a_series(read):
    rows = np.random.default_rng(0).normal(size=(60, 6)).round(3).tolist()
    assert read([list(range(400, 460, 10)), *rows]).frame.columns[0] == "400"
    assert all(read(rows[start:]).frame.height == 60 - start for start in range(40))
    assert read([["C999", "400", "410"], *BODY]).frame.height == 151


def test_a_survey_with_codes_wording_and_import_ids(read):
    head = [
        ["ResponseId", "Q1", "Q2"],
        ["Response ID", "How much do you spend?", "What do you weigh?"],
        [f'{{"ImportId":"{code}"}}' for code in ("_recordId", "QID1", "QID2")],
    ]
    for rows in (head, head[:2]):
        table = read([*rows, *BODY])
        names = ["ResponseId", "Q1: How much do you spend?", "Q2: What do you weigh?"]
        assert cells_of(table.frame) == [names, *BODY]
        assert table.find("q1") == names[1]


@pytest.mark.parametrize("n_options", [2, 8])
def test_a_survey_with_questions_above_options(read, n_options):
    options = [f"Shop {letter}" for letter in "ABCDEFGH"[:n_options]]
    head = [
        ["RespondentID", "A fan?", "Where?", *[""] * (n_options - 1)],
        ["", "Response", *options],
    ]
    body = [[str(900 + i), "Yes", *(o * (i % 3 > 0) for o in options)] for i in range(40)]
    names = ["RespondentID", "A fan?", *(f"Where?: {option}" for option in options)]
    assert cells_of(read(head + body).frame) == [names, *body]


@pytest.mark.parametrize("index", ["store", None])
def test_pandas_columns_of_two_levels(read, index):
    columns = pd.MultiIndex.from_product([["spend", "visits"], ["mean", "sum"]])
    frame = pd.DataFrame(np.arange(80).reshape(20, 4) + 0.5, columns=columns).rename_axis(index)
    table = read(frame.to_csv()).frame
    names = [index or "column_1", "spend: mean", "spend: sum", "visits: mean", "visits: sum"]
    assert (table.columns, table.height) == (names, 20)


def test_pandas_columns_of_three_levels(read):
    levels = [["spend", "visits"], ["mean", "sum"], ["north", "south"]]
    columns = pd.MultiIndex.from_product(levels, names=[None, None, "region"])
    frame = pd.DataFrame(np.arange(80).reshape(10, 8) + 0.5, columns=columns).rename_axis("store")
    table = read(frame.to_csv()).frame
    assert (table.columns, table.height) == (["store", *map(": ".join, columns)], 10)


def test_labels_below_short_names(read):
    labels = ["Respondent", "Household income", "Body weight"]
    table = read([["id", "inc", "wt"], labels, *BODY]).frame
    assert (table.columns[1], table.height) == ("inc: Household income", 150)


@pytest.mark.parametrize("separator", " \t,")
def test_r_row_names_without_a_header_cell(read, separator):
    lines = ['"a"|"b"', *(f'"{name}"|{a}|{b}' for name, a, b in BODY)]
    frame = read("\n".join(lines).replace("|", separator)).frame
    assert cells_of(frame) == [["column_1", "a", "b"], *BODY]


def test_unquoted_decimal_commas_are_not_taken_for_row_names(read):
    with pytest.raises(InputError, match="has 3 cells"):
        read("name,price\n" + "".join(f"p{i},{i},5\n" for i in range(20)))


@pytest.mark.parametrize(
    "names", ["Nr,Größe,Fläche", "id,âge,durée", "id,años,tamaño", "id,Temp °C,Area m²"]
)
def test_western_names(read, names):
    table = read(csv_text([names.split(","), *BODY]).encode("cp1252"))
    assert table.frame.columns == names.split(",")
    assert "cp1252, which gives" in table.notes[0]
    assert "--encoding" in table.notes[0]


@pytest.mark.parametrize(
    ("encoding", "cell"),
    [
        *(("cp1252", cell) for cell in ("£12", "12 £", "¥5", "3 µg", "Logroño", "naïve", "Größe")),
        ("cp1250", "Łódź Gdańsk Wrocław"),
        ("cp1254", "Eskişehir Muğla İzmir"),
        ("cp1257", "Klaipėda Šiauliai Panevėžys"),
        ("utf-8", "£12"),
        ("cp1251", "Москва"),
        ("cp932", "東京 大阪 さいたま"),
    ],
)
def test_older_encodings_are_told_apart(read, encoding, cell):
    rows = [NAMES, *([name, cell, b] for name, _, b in BODY)]
    assert cells_of(read(csv_text(rows).encode(encoding)).frame) == rows


@pytest.mark.parametrize("style", ["£{}", "¥{}", "{} €", "{}°", "{} °C", "{} m²", "{} µg"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_numbers_stay_numbers_whatever_sign_they_share(read, style, encoding):
    rows = [NAMES, *([name, style.format(a), b] for name, a, b in BODY)]
    table = read(csv_text(rows).encode(encoding))
    assert read_numbers(table, ["a"])["a"].values.tolist() == POINTS["spend"].to_list()


def test_wide_characters_without_a_mark_ask_for_the_encoding(read):
    data = csv_text([NAMES, *BODY]).encode("utf-16-le")
    with pytest.raises(InputError, match="--encoding"):
        read(data)
    assert read(data, encoding="utf-16-le").frame.height == 150


def test_gzip(read, monkeypatch):
    packed = gzip.compress(csv_text([NAMES, *BODY]).encode())
    assert cells_of(read(packed, "t.csv.gz").frame) == [NAMES, *BODY]
    with pytest.raises(InputError, match="damaged"):
        read(packed[:-40], "t.csv.gz")
    monkeypatch.setattr("coterie.io.read.MAX_BYTES", len(packed))
    with pytest.raises(InputError, match="unpacked"):
        read(packed, "t.csv.gz")


@pytest.mark.parametrize("label", ["", "Yhteensä"])
@pytest.mark.parametrize("at", [0, len(BODY)])
def test_a_lone_sum_at_either_end_is_a_total_whatever_its_name(read, label, at):
    total = sum(float(a) for _, a, _ in BODY)
    rows = [*BODY[:at], [label, f"{total:.2f}", ""], *BODY[at:]]
    assert cells_of(read([NAMES, *rows]).frame) == [NAMES, *BODY]
    rows[at][1] = f"{1.01 * total:.2f}"
    assert read([NAMES, *rows]).frame.height == len(rows)


def test_the_statistics_of_pandas_are_no_records(read):
    frame = POINTS.to_pandas().set_index("customer_id")
    statistics = frame.agg(["mean", "std", "min", "max", "median"]).round(2)
    assert read(pd.concat([frame, statistics]).to_csv()).frame.height == len(frame)


def test_a_rule_below_the_header_is_no_record(read):
    assert cells_of(read([NAMES, ["----", "--", "-----"], *BODY]).frame) == [NAMES, *BODY]


TEXTS = [f"Parcel {n} is late{', and very late' * (n % 7 // 3) * (n % 4)}" for n in range(150)]


@pytest.mark.parametrize("index", [range(150), [name for name, _, _ in BODY]])
def test_one_column_of_text_beside_an_unnamed_index(read, index):
    table = read(pd.Series(TEXTS, index, name="message").to_csv())
    assert table.frame["message"].to_list() == TEXTS


def test_two_levels_of_columns_beside_two_of_the_index(read):
    frame = POINTS.to_pandas().assign(shop=["North", "South"] * 75)
    summed = frame.groupby(["shop", "customer_id"]).agg({"spend": ["min", "max"], "weight": "sum"})
    table = read(summed.to_csv())
    assert table.frame.columns == ["shop", "customer_id", "spend: min", "spend: max", "weight: sum"]
    assert table.frame.height == len(summed)


@pytest.mark.parametrize("texts", [TEXTS, sorted(TEXTS * 3, key=len)])
@pytest.mark.parametrize("header", ["", "message\n"])
def test_a_text_on_each_line(read, texts, header):
    assert read(header + "\n".join(texts), "t.txt").frame[:, 0].to_list() == texts


def test_a_sentence_above_a_column_of_texts_may_be_a_question(read):
    table = read("What went wrong?\n" + "\n".join(TEXTS))
    assert table.frame["What went wrong?"].to_list() == TEXTS
    assert "--no-header" in table.notes[0]


def test_a_long_name_above_short_values_is_a_header(read):
    assert read("Name of shop\nNorth\nSouth\nEast\n", "t.txt").frame.columns == ["Name of shop"]


def test_the_header_that_numpy_writes(read, tmp_path):
    np.savetxt(tmp_path / "saved", np.ones((len(BODY), 3)), header="a b c")
    table = read((tmp_path / "saved").read_bytes(), "t.txt")
    assert (table.frame.columns, table.frame.height) == (["a", "b", "c"], len(BODY))


@pytest.mark.parametrize("n_rows", [2, 3, 150])
def test_a_rows_number_does_not_make_it_a_total(read, n_rows):
    rows = [["id", "rating"], *([str(n), ["Low", "Average", "High"][n % 3]] for n in range(n_rows))]
    assert cells_of(read(rows).frame) == rows
