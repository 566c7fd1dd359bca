import polars as pl
import pytest
from support.commands import refusal, run, run_json
from support.tables import customers, read_csv, save

from coterie.io.hints import read_hints
from coterie.io.ids import RowIds
from coterie.io.read import read_table

HEADER = ["a", "b", "relation"]


@pytest.fixture
def hints(tmp_path):
    return lambda *lines: save(tmp_path / "hints.csv", [HEADER, *map(str.split, lines)])


@pytest.mark.parametrize("method", ["auto", "mscapc"])
def test_hints_are_kept_even_against_the_data(table, hints, tmp_path, method):
    path = hints("C000 C149 same", "C001 C004 different", "C002 C003 unsure")
    printed = run("fit", table, "--method", method, "--hints", path, "-o", tmp_path / "out.csv")
    labels = [row["cluster"] for row in read_csv(tmp_path / "out.csv")]
    assert labels[0] == labels[149]
    assert labels[1] != labels[4]
    assert "Kept 2 of 2 hints. 1 marked unsure" in printed


def test_a_contradiction_shows_its_chain(tmp_path, hints):
    frame = customers()
    frame[0, "spend"] = frame[0, "weight"] = None
    table = save(tmp_path / "t.csv", frame)
    path = hints("C017 C040 same", "C005 C008 same", "C002 C040 same", "C017 C002 different")
    message = refusal("fit", table, "--method", "mscapc", "--hints", path)
    assert "must be apart (hints.csv line 5)" in message
    assert all(part in message for part in ("'C040'", "(line 2)", "(line 4)", "these 3 lines"))
    summary = run_json("fit", table, "--method", "mscapc", "--hints", path, "--hints-may-be-wrong")
    broken = {hint["place"] for hint in summary["hints"]["broken"]}
    assert broken & {f"hints.csv line {line}" for line in (2, 4, 5)}
    assert summary["hints"]["kept"] == 4 - len(broken)
    assert "line 2: 'C000' has no usable values" in refusal(
        "fit", table, "--method", "mscapc", "--hints", hints("C000 C001 same")
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("C000 C999 same", "hints.csv line 3: customers.csv has no 'C999'"),
        ("C000 C001 maybe", "hints.csv line 3: the relation is 'maybe'"),
        ("C007 C007 different", "hints.csv line 3: 'C007' cannot be apart from itself"),
    ],
)
def test_a_bad_hint_is_refused_with_its_line(table, hints, line, message):
    path = hints("C000 C003 same", line)
    assert message in refusal("fit", table, "--method", "mscapc", "--hints", path)


def test_hints_are_never_ignored_or_overwritten(table, hints):
    path = hints("C000 C003 same")
    assert "does not take --hints" in refusal("fit", table, "--method", "peaks", "--hints", path)
    assert "it is an input" in refusal("fit", table, "--hints", path, "-o", path)


def ids_of(names):
    return RowIds(read_table(pl.DataFrame({"id": names})), "id")


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_hints_as_people_save_them(tmp_path, suffix):
    rows = [["My hints"], [], ["Relation ", "B", "A", "why"], ["SAME.", " x2", "'=1+1", "twins"]]
    path = save(tmp_path / f"h{suffix}", rows, ";")
    (hint,) = read_hints(path).located(ids_of(["X1", "X2", "=1+1"]))
    assert hint[:3] == (2, 1, True)
    assert hint.place.endswith(" 4")


def test_rows_go_by_number_without_ids(hints):
    ids = RowIds(read_table(customers()), None)
    assert read_hints(hints("1 150 different")).located(ids)[0][:3] == (0, 149, False)
    with pytest.raises(ValueError, match=r"no row '0'.*from 1 to 150"):
        read_hints(hints("0 1 same")).located(ids)


def test_doubtful_ids_are_refused(hints):
    ids = ids_of(["00007", "8", "8", "9"])
    with pytest.raises(ValueError, match=r"no '7'.*It has '00007'"):
        read_hints(hints("7 9 same")).located(ids)
    with pytest.raises(ValueError, match=r"'8' is repeated .*row 2 and row 3"):
        read_hints(hints("8 9 same")).located(ids)


@pytest.mark.filterwarnings("error")
def test_hints_given_up_for_a_small_k_are_listed(table, hints):
    path = hints("C000 C001 different", "C001 C002 different", "C000 C002 different")
    printed = run("fit", table, "--method", "scapc", "--hints", path, "--clusters", 2)
    assert "Kept 2 of 3 hints" in printed
    assert printed.count("different (hints.csv line") == 1
