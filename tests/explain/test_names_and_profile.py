import re

import numpy as np
import openpyxl
import polars as pl
import pytest
from support.commands import refusal, run, run_json
from support.tables import HOSTILE, customers, read_csv, save

import coterie
from coterie.explain.names import distinct_names
from coterie.io.read import read_table
from coterie.preprocess.columns import find_levels


def test_names_come_from_traits_and_only_the_users_are_written():
    grouping = coterie.fit_table(customers())
    assert "low spend" in grouping.groups[grouping.labels[0]].name
    assert "cluster_name" not in grouping.rows.columns
    named = grouping.named({1: "Loyal"})
    names = [group.name for group in named.groups]
    assert names == [grouping.groups[0].name, "Loyal", grouping.groups[2].name]
    assert named.rows["cluster_name"].to_list() == [names[k] for k in named.labels]
    assert named.predict(customers())["cluster_name"].equals(named.rows["cluster_name"])


def test_no_two_names_are_alike():
    parts = {0: ["a", "b", "c"], 1: ["a", "b", "d"], 2: ["e"], 3: ["e"], 4: ["f"], 5: []}
    parts = {k: dict.fromkeys(own) for k, own in parts.items()}
    names = distinct_names(parts, ["", "", "", "", "", "F"], has_text=False)
    assert [names[k] for k in parts] == ["a, c", "a, d", "e (2)", "e (3)", "f (4)", "F"]


def test_the_same_phrases_in_another_order_are_no_other_name():
    parts = {0: {"a": "1", "b": "5"}, 1: {"b": "9", "a": "1"}, 2: {"c": None, "d": None}}
    names = distinct_names(parts | {3: {"d": None, "c": None}}, [], has_text=False)
    assert list(names.values()) == ["a, b (about 5)", "b (about 9), a", "c, d (2)", "d, c (3)"]


def test_groups_that_differ_in_degree_are_named_by_it():
    age = np.repeat([20, 30, 70, 80], [30, 30, 150, 150]) + np.linspace(-1, 1, 360)[::-1] % 0.1
    names = {g.name for g in coterie.fit_table(pl.DataFrame({"age": age}), clusters=4).groups}
    assert {re.sub(r"\.\d+", "", name) for name in names} >= {
        "low age (about 20)",
        "low age (about 30)",
    }


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[0, "A"], [1, "a"]], "line 3: the name 'a' is taken"),
        ([[0, "A"], ["0.0", "B"]], "line 3: group 0 is named twice"),
        ([[0, "A"], ["x", "B"]], "line 3: 'x' is not the number"),
        ([[7, "A"]], "groups run from 0 to 2"),
    ],
)
def test_bad_names_are_refused(tmp_path, rows, message):
    names = save(tmp_path / "n.csv", [["cluster", "name"], *rows])
    assert message in refusal("fit", save(tmp_path / "t.csv", customers()), "--names", names)


def test_the_profile_agrees_with_a_group_by():
    frame = customers().with_columns(churn=np.where(np.arange(150) % 4, "no", "yes"))
    frame = frame.with_columns(w=1 + np.arange(150) % 2)
    grouping = coterie.fit_table(frame.to_pandas(), ignore="w")
    profile, rows = grouping.profile, grouping.rows.groupby("cluster")
    assert list(profile) == [*(group.name for group in grouping.groups), "All rows"]
    np.testing.assert_allclose(profile.loc["spend (median)"][:3], rows.spend.median())
    np.testing.assert_allclose(
        profile.loc["churn: yes"], [*rows.churn.agg(lambda c: (c == "yes").mean()), 38 / 150]
    )
    total = rows.spend.sum() / frame["spend"].sum()
    np.testing.assert_allclose(profile.loc["spend (share of total)"][:3], total)
    assert "weight (share of total)" not in profile.index


def test_a_workbook_has_the_profile_as_text_and_reads_back(tmp_path):
    table = save(tmp_path / "t.csv", customers(9).rename({"spend": "=spend"}))
    names = save(tmp_path / "n.csv", [["cluster", "name"], *enumerate(HOSTILE[:3])])
    run("fit", table, "--clusters", 3, "--names", names, "-o", out := tmp_path / "out.xlsx")
    book = openpyxl.load_workbook(out)
    assert book.sheetnames[1:] == ["Group summary", "Group profile"]
    assert [cell.value for cell in book["Group profile"][1]][1:4] == HOSTILE[:3]
    assert all(cell.data_type != "f" for sheet in book for row in sheet for cell in row)
    assert read_table(out).frame["customer_id"].equals(customers(9)["customer_id"])
    run("fit", table, "--clusters", 3, "--names", names, "-o", tmp_path / "out.csv")
    assert "'=1+1" in {row["cluster_name"] for row in read_csv(tmp_path / "out.csv")}


def test_groups_of_texts_are_named_by_their_words_and_quoted(tmp_path):
    rng = np.random.default_rng(0)
    topics = (
        "card lost stolen blocked pin",
        "refund money back order return",
        "app login crash phone update",
    )
    texts = [
        "please help with my " + " ".join(rng.choice(topics[i % 3].split(), 6)) for i in range(150)
    ]
    table = save(tmp_path / "t.csv", pl.DataFrame({"ticket": texts}))
    options = "fit", table, "--text", "ticket", "--clusters", 3
    printed = run(*options, "--report", tmp_path / "r.html")
    for group in run_json(*options)["groups"]:
        assert any(set(group["name"].split(", ")) <= set(topic.split()) for topic in topics)
        assert (text := group["examples"][0]["text"]) in texts
        assert text in printed
        assert text in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(("other", "is_value"), [("male", False), ("NO", False), ("EU", True)])
def test_na_is_a_gap_except_among_codes_of_places(other, is_value):
    assert ("NA" in find_levels(pl.Series(["NA", other] * 3)).labels) == is_value
