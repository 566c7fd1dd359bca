import polars as pl
import pytest

from coterie.io.hints import Hint, read_hints
from coterie.io.hints_file import HintsFile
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
    assert "changed by another program" in conversation.undo()
    assert hints.read_text() == edited
    assert conversation.fit.labels[1] == conversation.fit.labels[2]
