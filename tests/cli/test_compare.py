import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from support.commands import refusal, run, run_json
from support.tables import read_csv, save

IDS = [f"r{i}" for i in range(6)]
A, B = list("xxxyyy"), list("ppqqrr")


@pytest.fixture
def file(tmp_path):
    def file(name, **columns):
        return save(tmp_path / name, [list(columns), *zip(*columns.values(), strict=True)])

    return file


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_the_worked_example_joined_by_id(file, suffix):
    first = file("a.csv", id=IDS, cluster=A, confidence=[1] * 6)
    order = [3, 0, 5, 1, 4, 2]
    second = file(f"b{suffix}", segment=[B[i] for i in order], ID=[IDS[i] for i in order])
    scores = run_json("compare", first, second)
    expected = {"n_rows": 6, "rand": 2 / 3, "adjusted_rand": 8 / 33, "mutual_info": 0.46210}
    expected |= {"normalized_mutual_info": 0.51580, "adjusted_mutual_info": 0.29879}
    assert {key: scores[key] for key in expected} == pytest.approx(expected, abs=1e-5)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 3)), min_size=2), st.randoms())
def test_agrees_with_scikit_learn_in_any_order(tmp_path_factory, pairs, random):
    folder, (a, b) = tmp_path_factory.mktemp("t"), zip(*pairs, strict=True)
    shuffled = random.sample(list(enumerate(b)), len(b))
    first = save(folder / "a.csv", [["id", "label"], *enumerate(a)])
    scores = run_json("compare", first, save(folder / "b.csv", [["id", "label"], *shuffled]))
    assert scores["adjusted_rand"] == pytest.approx(metrics.adjusted_rand_score(a, b), abs=1e-9)


def test_matching_splits_merges_and_moved_rows(file, tmp_path):
    ids = [f"r{i}" for i in range(12)]
    path = file("t.csv", id=ids, old=list("aaaaaabbbbcc"), new=list("111122333333"))
    arguments = ["compare", path, "--a-column", "old", "--b-column", "new"]
    printed = run(*arguments, "--moved", tmp_path / "moved.csv")
    assert "A 'a' split into B '1' and '2'" in printed
    assert "A 'b' and 'c' merged into B '3'" in printed
    assert ["a", "4", "2", "0"] in [line.split() for line in printed.splitlines()]
    assert [row["id"] for row in read_csv(tmp_path / "moved.csv")] == ["r4", "r5", "r10", "r11"]
    matching = run_json(*arguments)["matching"]
    assert matching == [{"a": "a", "b": "1", "rows": 4}, {"a": "b", "b": "3", "rows": 4}]


@pytest.mark.parametrize("options", [[], ["--skip-missing"]])
def test_padded_ids_show_both_spellings(file, options):
    first = file("a.csv", id=["00007", "00008", "12345"], cluster=A[:3])
    second = file("b.csv", id=["7", "8", "12345"], cluster=A[:3])
    assert "'00007' in a.csv and '7' in b.csv" in refusal("compare", first, second, *options)


def test_repeated_ids_are_named(file):
    path = file("a.csv", id=["r1", "r2", "r1", "r3", "r3", "r4"], cluster=A)
    assert "'r1', 'r3' (the first on line 2 and line 4)" in refusal("compare", path, path)
    assert run_json("compare", path, path, "--by-position")["adjusted_rand"] == 1


@pytest.mark.parametrize(
    ("ids", "labels", "message"),
    [
        (IDS[:4], A[:4], "b.csv lacks 2 rows of a.csv ('r4', 'r5')"),
        (IDS, [*A[:4], "", " "], "2 rows with an empty label in column 'cluster', first on line 6"),
        ([*IDS[:4], "", ""], A, "2 rows with no ID"),
    ],
)
def test_missing_rows_are_counted_and_can_be_skipped(file, ids, labels, message):
    files = file("a.csv", id=IDS, cluster=A), file("b.csv", id=ids, cluster=labels)
    error = refusal("compare", *files)
    assert message in error
    assert "--skip-missing" in error
    scores = run_json("compare", *files, "--skip-missing")
    assert (scores["n_rows"], scores["a"]["n_left_out"]) == (4, 2)


def test_no_common_row_is_no_score(file):
    files = file("a.csv", id=IDS, cluster=A), file("b.csv", id=list("abcdef"), cluster=A)
    assert "no row with a group in both" in refusal("compare", *files, "--skip-missing")


def test_odd_labels_are_ordinary_groups(file):
    first = file("a.csv", id=IDS, cluster=["NA", "NA", "1.1", "1.1", "1.10", "1.10"])
    scores = run_json("compare", first, file("b.csv", id=IDS, cluster=B))
    assert (scores["n_groups_a"], scores["adjusted_rand"]) == (3, 1)


def test_labels_that_differ_by_case_need_a_decision(file):
    files = file("a.csv", id=IDS, cluster=list("xXxyyy")), file("b.csv", id=IDS, cluster=A)
    assert "'X' and 'x'" in refusal("compare", *files)
    assert run_json("compare", *files, "--spellings", "merge")["n_groups_a"] == 2
    assert run_json("compare", *files, "--spellings", "keep")["n_groups_a"] == 3


def test_ids_match_with_or_without_their_apostrophe(file):
    first = file("a.csv", id=[f"={i}" for i in IDS], cluster=["\x1b[2J"] * 3 + ["[red]"] * 3)
    printed = run("compare", first, file("b.csv", id=[f"'={i}" for i in IDS], cluster=A))
    assert "6 rows, joined by the ID 'id'" in printed
    assert "'\\x1b[2J' = B 'x'" in printed
    assert "'[red]' = B 'y'" in printed


def test_joins_by_position_only_when_it_is_safe(file):
    sizes = [1.5, 2.5, 3.5, 4.5, 5.5, 6.5]
    first = file("a.csv", size=sizes, cluster=A)
    assert run_json("compare", first, file("b.csv", label=B))["joined_by"] == "position"
    assert "has 6 rows and b.csv has 5" in refusal("compare", first, file("b.csv", label=B[:5]))
    assert "1 row with an empty" in refusal("compare", first, file("b.csv", k=[1, 1, "", 2, 2, 2]))
    turned = file("b.csv", size=sizes[::-1], cluster=B)
    assert "may not be in the same order" in refusal("compare", first, turned)


def test_unclear_columns_are_asked_for(file):
    first, second = file("a.csv", id=IDS, x=A, y=B), file("b.csv", person=IDS, cluster=B)
    assert "--id and --b-id" in refusal("compare", first, second)
    named = ["compare", first, second, "--id", "id", "--b-id", "person"]
    assert "with --a-column" in refusal(*named)
    assert run_json(*named, "--a-column", "y")["adjusted_rand"] == 1
    assert "Give a second file" in refusal("compare", first)
