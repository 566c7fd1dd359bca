import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie.core.wording import InputError
from coterie.io.numbers import read_numbers
from coterie.io.table import Reading, Table

NAN = np.nan


def parse(cells, separator=",", decimal=None, beside=None):
    columns = {"x": cells} | ({"y": beside} if beside else {})
    table = Table(
        pl.DataFrame(columns), "t.csv", separator=separator, reading=Reading(decimal=decimal)
    )
    return read_numbers(table, columns)["x"]


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (["1", " 2.5 ", "1E+03", "+.5"], [1, 2.5, 1000, 0.5], ""),
        (["1,234.5", "12", "1,234"], [1234.5, 12, 1234], ""),
        (["1.234,5", "12,5", "1.234"], [1234.5, 12.5, 1234], ""),
        (["1\u00a0234,5", "1\u202f000", "\u22123,5"], [1234.5, 1000, -3.5], ""),
        (["1'234.50", "12,34,567.5"], [1234.5, 1234567.5], ""),
        (["$1,200", "-$5", "($3.50)", "$(2)", "7"], [1200, -5, -3.5, -2, 7], "$"),
        (["12,5 €", "1.000 €"], [12.5, 1000], "€"),
        ([" $1,200.50 ", " $-   ", "$ -"], [1200.5, 0, 0], "$"),
        (["12,5 €", " -   € "], [12.5, 0], "€"),
        (["1 day", "1 day", "3 days"], [1, 1, 3], "days"),
        (["< 1 year", "2 years", "10+ years"], [0.5, 2, 10], "years"),
        (["1", ":", "#NV", "Not available"], [1, NAN, NAN, NAN], ""),
        (["12%", "7.5 %"], [12, 7.5], "%"),
        (["12 kg", "3kg"], [12, 3], "kg"),
        (["\uff11\uff12\uff0e\uff15", "3"], [12.5, 3], ""),
        (["1", "NA", "n/a", "?", "-", "#DIV/0!", "NaN", None], [1] + [NAN] * 7, ""),
    ],
)
def test_styles(cells, values, unit):
    numbers = parse(cells)
    np.testing.assert_array_equal(numbers.values, values)
    assert (numbers.unit, numbers.strays.tolist()) == (unit, [])


@pytest.mark.parametrize(
    "stray", ["about 1.7", "inf", "1e999", "12,5", "5%", "3 lb", "~2", "1.2.3"]
)
def test_a_cell_in_no_common_style_is_a_stray(stray):
    numbers = parse(["1.5", stray, "2.5"])
    np.testing.assert_array_equal(numbers.values, [1.5, NAN, 2.5])
    assert numbers.strays.tolist() == [1]


def test_another_currency_is_a_stray():
    assert parse(["$1", "$2", "€3"]).strays.tolist() == [2]


def test_a_late_decimal_is_kept():
    assert parse(["1"] * 5000 + ["2.5"]).values[-1] == 2.5


@pytest.mark.parametrize("cell", ["1,234", "1.234"])
def test_a_doubtful_mark_follows_the_table_or_is_refused(cell):
    cells = ["950", cell]
    with pytest.raises(InputError, match=f"row 2, column 'x': '{cell}'.*--decimal"):
        parse(cells, ";")
    for mark in ".,":
        expected = 1.234 if mark in cell else 1234
        assert parse(cells, ";", decimal=mark).values[1] == expected
        assert parse(cells, ";", beside=[f"1{mark}5", "2"]).values[1] == expected


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1), st.sampled_from([",.", ".,", " ,", "'."])
)
def test_formatted_amounts_come_back(cents, marks):
    cells = [f"{c / 100:,.2f}".translate(str.maketrans(",.", marks)) for c in cents]
    assert parse(cells, ";").values.tolist() == [c / 100 for c in cents]


@pytest.mark.parametrize(
    ("code", "is_gap"), [(-999, True), (99999, True), (999, False), (-998, False)]
)
def test_a_far_code_of_nines_is_a_gap(code, is_gap):
    numbers = parse([str(code), *map(str, range(0, 400, 20))])
    assert np.isnan(numbers.values).tolist() == [is_gap] + [False] * 20
    assert numbers.gap_codes == (code,) * is_gap


CELLS = [None, "7", "007", "-0", "1.5", "0.125", "1.250", "01.5", "1e3", "NaN", "2,5", "x", "-999"]


@given(st.lists(st.tuples(*[st.sampled_from(CELLS)] * 2), min_size=8, max_size=8))
def test_many_columns_at_once_are_read_as_each_is_alone(pairs):
    frame = pl.DataFrame(
        [pl.Series(str(i), [a] * 70 + [b], pl.String) for i, (a, b) in enumerate(pairs)]
    )
    table = Table(frame, "t.csv", separator=",", reading=Reading(decimal="."))
    for name, found in read_numbers(table, frame.columns).items():
        alone = read_numbers(table, [name])[name]
        np.testing.assert_array_equal(found.values, alone.values)
        assert (found.zero_padded, list(found.strays)) == (alone.zero_padded, list(alone.strays))
