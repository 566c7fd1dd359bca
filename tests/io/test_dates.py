from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie.core.wording import InputError
from coterie.io.dates import read_dates, read_durations
from coterie.io.read import read_table

EPOCH = datetime(1970, 1, 1)
STYLES = "%Y-%m-%d|%d/%m/%Y|%m/%d/%Y|%d.%m.%y|%d %b %Y|%B %d, %Y|%Y%m%d|%a, %d-%b-%y|%Y/%m/%d"
TIMED = "%Y-%m-%d %H:%M:%S|%Y-%m-%dT%H:%M:%SZ|%m/%d/%Y %I:%M %p|%d.%m.%Y, %H:%M"


def days(cells, day_first=None):
    return read_dates(read_table(pl.DataFrame({"when": cells})), "when", day_first)[0]


@given(
    st.lists(st.datetimes(datetime(1975, 1, 1), datetime(2060, 1, 1)), max_size=4),
    st.sampled_from(f"{STYLES}|{TIMED}".split("|")),
)
def test_dates_are_read_as_strptime_reads_them(moments, style):
    cells = [moment.strftime(style) for moment in (*moments, datetime(2020, 3, 25))]
    wanted = [(datetime.strptime(cell, style) - EPOCH) / timedelta(1) for cell in cells]
    np.testing.assert_allclose(days(cells).values, wanted, rtol=0, atol=1e-6)


@pytest.mark.parametrize("cell", [45_322, 20_240_131, 1_706_659_200, 1_706_659_200_000])
def test_dates_written_as_numbers(cell):
    assert days([cell]).values[0] == (datetime(2024, 1, 31) - EPOCH).days


def test_an_open_order_of_day_and_month_is_refused_unless_it_is_known():
    with pytest.raises(InputError, match="'03/04/2024' may have the day or the month first"):
        days(["03/04/2024"])
    assert days(["03/04/2024"], False).values[0] == (datetime(2024, 3, 4) - EPOCH).days


def test_only_what_is_neither_date_nor_gap_is_a_stray():
    assert days(["2024-01-31", "n/a", None, "soon", "2024-02-30"]).strays.tolist() == [3, 4]


def test_durations():
    cells = ["1:30:00", "90:00", "1h 30m", "0 days 01:30:00", "PT1H30M", "90 min", "1.5 hours"]
    assert read_durations(pl.Series(cells)).values.tolist() == [5400] * len(cells)
