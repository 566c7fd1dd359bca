import numpy as np
import pandas as pd
import polars as pl
import pytest

from coterie import metrics

GROUPS = [2, 0, 1, 1, 2, 2, 0, 2]


def named(*names):
    return [names[group] for group in GROUPS]


WORDS = named("", "NA", "né")
KINDS = {
    "list": GROUPS,
    "tuple": tuple(GROUPS),
    "negative": np.array(named(-3, -2, 0), np.int8),
    "int8 extremes": np.array(named(-128, 0, 127), np.int8),
    "int32 extremes": np.array(named(-(2**31), 0, 2**31 - 1), np.int32),
    "int64 extremes": np.array(named(-(2**63), 0, 2**63 - 1)),
    "int64 top": np.array(named(2**63 - 3, 2**63 - 2, 2**63 - 1)),
    "uint64": np.array(named(0, 2**64 - 2, 2**64 - 1), np.uint64),
    "big-endian": np.array(GROUPS, ">i8"),
    "strided": np.repeat(GROUPS, 2)[::2],
    "beyond 64 bits": named(-1, 2**70, 2**70 + 1),
    "beyond floats": named(-1, 2**63, 2**63 + 1),
    "floats": np.array(named(-1.5, 0.25, 1e300)),
    "dates": np.array(named("2001-01-01", "2001-01-02", "2020-01-01"), "datetime64[D]"),
    "strings": WORDS,
    "prefixes": named("a", "ab", "abc"),
    "null characters": named("a", "a\0", "a\0b"),
    "look-alike numbers": named("01", "1.1", "1.10"),
    "mixed types": named(1, 2, "1"),
    "tuples": named((0, 1), (0, 2), (1, 0)),
    "string array": np.array(WORDS),
    "object array": np.array(WORDS, object),
    "bytes": np.array(named(b"a", b"b", b"c")),
    "pandas integers": pd.Series(GROUPS, index=range(8, 0, -1)),
    "pandas nullable": pd.Series(GROUPS, dtype="Int64"),
    "pandas strings": pd.Series(WORDS),
    "pandas index": pd.Index(WORDS),
    "pandas categorical": pd.Categorical(WORDS, categories=["unused", "né", "", "NA"]),
    "polars integers": pl.Series(GROUPS),
    "polars wide integers": pl.Series(named(0, 2**70, 2**70 + 1), dtype=pl.Int128),
    "polars strings": pl.Series(WORDS),
    "polars categorical": pl.Series(WORDS, dtype=pl.Categorical),
    "polars enum": pl.Series(WORDS, dtype=pl.Enum(["unused", "né", "", "NA"])),
}


@pytest.mark.parametrize("labels", KINDS.values(), ids=KINDS)
def test_every_kind_of_label_gives_the_same_table(labels):
    table = metrics.contingency_table(labels, GROUPS)
    assert table.to_dense().tolist() == [[2, 0, 0], [0, 2, 0], [0, 0, 4]]
    assert list(table.a_labels[table.a_of_row]) == list(labels)
    assert metrics.adjusted_rand_score(GROUPS, labels) == 1


def test_booleans_and_signed_zeros():
    assert metrics.rand_score(np.array([True, False, True]), np.array([0.0, 1.0, -0.0])) == 1


@pytest.mark.parametrize("rename", [lambda x: x << 40, lambda x: [f"group {i}" for i in x]])
def test_many_hashed_labels_stay_distinct(rename):
    labels = np.random.default_rng(0).integers(0, 20_000, 30_000)
    assert metrics.variation_of_information(rename(labels), labels) == 0


@pytest.mark.parametrize(
    "labels",
    [
        [1, None, 2],
        ["a", None, "b"],
        ["a", float("nan"), "b"],
        [1, pd.NA, 2],
        np.array([1, np.nan, 2]),
        np.array(["2020", "NaT", "2021"], "datetime64[Y]"),
        np.ma.array([1, 2, 3], mask=[False, True, False]),
        pd.Series(["a", None, "b"]),
        pd.Series([1, None, 2], dtype="Int64"),
        pd.Series(["a", None, "b"], dtype="category"),
        pl.Series(["a", None, "b"]),
        pl.Series([1.0, float("nan"), 2.0]),
    ],
)
def test_a_missing_label_is_an_error_that_names_its_row(labels):
    with pytest.raises(ValueError, match=r"second labeling has missing labels: 1 of 3.* row 1"):
        metrics.adjusted_rand_score([0, 1, 2], labels)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 1, 2], "first has 3 labels and the second has 2"),
        ([], "no rows"),
        (np.array([], int), "no rows"),
        (np.zeros((2, 1)), r"shape \(2, 1\)"),
        (pd.DataFrame({"a": [0, 1]}), r"shape \(2, 1\)"),
        (pl.DataFrame({"a": [0, 1]}), r"shape \(2, 1\)"),
        ([[0], [1]], "one label per row"),
        ([0, [1]], "one label per row"),
        ("ab", "is a str"),
        ({0, 1}, "is a set"),
        (None, "is a NoneType"),
    ],
)
def test_what_is_not_a_labeling_is_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        metrics.compare(labels, [0, 1])
