import numpy as np
import polars as pl
import pytest
from support.commands import refusal, run
from support.tables import read_csv, save

from coterie.io.hints import Hint, read_hints
from coterie.io.hints.file import HintsFile
from coterie.io.ids import RowIds
from coterie.io.read import read_table
from coterie.preprocess.prepare import prepare
from coterie.tables.conversation import Conversation
from coterie.tables.settings import Settings

NAMES = ["X1", "X2", "=A1", "007", "a, b", "twin", "twin", None, "#8", "# 9", "東京", "Total"]
IDS = RowIds(read_table(pl.DataFrame({"id": NAMES})), "id")


def test_any_row_can_be_named_and_is_read_back(hints):
    file, written = HintsFile(hints, IDS), []
    for row in reversed(range(len(NAMES))):
        written.append((row, (row + 1) % len(NAMES), [True, False, None][row % 3]))
        file.add(Hint(*written[-1]))
        assert [hint[:3] for hint in read_hints(hints).located(IDS)] == written
    assert "\n'=A1,007," in hints.read_text(encoding="utf-8")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("above", "added", "below"),
    [
        ("a,b,relation", "\nX1,007,different\n", ""),
        ("a,b,relation\n# één, twee, drie, vier\nX1,X2,same\n# more\n", "X1,007,different\n", ""),
        (
            'Mine\r\n\r\nWhy;B;A;Relation\r\n"très\r\nsûr";X1;X2;Same\r\n',
            ";007;X1;different\r\n",
            "",
        ),
        ("a,b,relation\nX1,X2,same\n", "X1,007,different\n", "\nSource: the sales team\n"),
    ],
)
def test_the_users_own_text_survives(hints, encoding, above, added, below):
    hints.write_bytes(before := (above + below).encode(encoding))
    file = HintsFile(hints, IDS)
    file.add(Hint(0, 3, False))
    assert hints.read_bytes() == (above + added + below).encode(encoding)
    assert read_hints(hints).located(IDS)[-1][:3] == (0, 3, False)
    file.remove_last()
    assert hints.read_bytes() == before


def test_an_edit_during_the_run_is_read_and_not_overwritten(table, hints):
    conversation = Conversation(prepare(read_table(table)), Settings(), hints)
    conversation.answer("unsure")
    hints.write_text(edited := hints.read_text() + "C001,C002,same\n")
    assert "changed by another program" in conversation.undo().text
    assert hints.read_text() == edited
    assert conversation.fit.labels[1] == conversation.fit.labels[2]


def measurements():
    values = np.random.default_rng(0).normal(size=(40, 2)).round(2)
    return [[f"{x:.2f}", f"{y:.2f}"] for x, y in values]


def test_hints_find_their_rows_again_in_a_table_without_ids(tmp_path, hints):
    rows, table = measurements(), tmp_path / "t.csv"
    run("ask", save(table, [["x", "y"], *rows]), "--hints", hints, input="s\nd\ns\n")

    def cells():
        read = read_table(table)
        found = read_hints(hints).located(RowIds(read, None))
        return [[float(read.frame["x"][row]) for row in hint[:2]] for hint in found]

    before = cells()
    save(table, [["y", "x"], [9, 9], *([float(y), float(x)] for x, y in reversed(rows))])
    assert cells() == before
    del rows[int(read_csv(hints)[0]["a"]) - 1]
    message = refusal("fit", save(table, [["x", "y"], *rows]), "--hints", hints)
    assert "hints.csv line 2" in message
    assert "no longer in t.csv" in message


def test_a_file_of_bare_row_numbers_opens_and_takes_answers(tmp_path, hints):
    table = save(tmp_path / "t.csv", [["x", "y"], *measurements()])
    hints.write_text("a,b,relation\n3,17,same\n")
    run("ask", table, "--hints", hints, input="d\n")
    found = read_hints(hints).located(RowIds(read_table(table), None))
    assert [hint.together for hint in found] == [True, False]
    assert found[0][:2] == (2, 16)


@pytest.mark.parametrize("n_rows", [300, 6000])
def test_groups_keep_their_numbers_and_a_fit_gives_the_same(tmp_path, hints, n_rows):
    blob = np.repeat([0, 1, 2], np.array([4, 3, 3]) * n_rows // 10)
    X = np.random.default_rng(0).normal(size=(n_rows, 2)) + 12 * np.c_[blob, blob > 0]
    table = save(tmp_path / "t.csv", [["x", "y"], *X.round(4).tolist()])
    conversation = Conversation(prepare(read_table(table)), Settings(), hints)
    said = []
    for _ in range(12):
        a, b = blob[conversation.pair] > 0
        said.append(conversation.answer("same" if a == b else "different").text)
    assert any("from group 2 to 1. That leaves 2 groups." in text for text in said)
    run("fit", table, "--hints", hints, "-o", tmp_path / "out.csv")
    fitted = pl.read_csv(tmp_path / "out.csv")["cluster"].to_numpy()
    np.testing.assert_array_equal(fitted, blob > 0)  # though group 1 is now the larger
    np.testing.assert_array_equal(fitted[conversation.groups.rows], conversation.groups.labels)


def test_an_edit_counts_at_the_end_and_dropped_answers_are_named(table, hints, monkeypatch):
    def converse(conversation):
        conversation.answer("unsure")
        hints.write_text("a,b,relation\nC001,C002,same\nC001,C003,same\n")

    monkeypatch.setattr("coterie.cli.questions.ask_in_terminal", converse)
    printed = run("ask", table, "--hints", hints)
    assert "after 2 answers" in printed
    assert ", unsure" in printed
