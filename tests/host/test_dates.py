from datetime import date, timedelta

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mathmo import InputError
from mathmo.tables.dates import is_dates, parse_dates


def parsed(*cells, order=None):
    times = parse_dates(pd.Series(cells, range(2, len(cells) + 2)), "file", order).times
    return [str(time).removesuffix(" 00:00:00") for time in times]


NUMERIC = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m/%d/%y", "%d/%m/%y", "%Y%m%d"]
WORDED = ["%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%A, %B %d, %Y", "%d%b%Y"]


@settings(max_examples=25)
@given(st.dates(date(1950, 1, 1), date(2030, 1, 1)), st.sampled_from(NUMERIC + WORDED))
def test_a_month_of_days_reads_the_same_in_any_spelling(first, spelling):
    days = [first + timedelta(offset) for offset in range(35)]
    assert parsed(*(day.strftime(spelling) for day in days)) == [day.isoformat() for day in days]


@pytest.mark.parametrize(
    "cell",
    ["2021-04", "2021M04", "4/2021", "Apr 2021", "APRIL 2021", "Apr-21", "2021 Apr", "2021Q2", "Q2 2021", 202104],
)
def test_a_month_or_quarter_is_its_first_day(cell):
    assert parsed(cell) == ["2021-04-01"]


def test_an_iso_week_is_its_monday():
    assert parsed("2020-W53", "2021-W01") == ["2020-12-28", "2021-01-04"]


def test_times_of_day():
    assert parsed("1/13/2020 12:05 AM", "1/13/2020 1:05:30 PM") == ["2020-01-13 00:05:00", "2020-01-13 13:05:30"]


def test_a_change_of_clocks_repeats_no_time():
    assert parsed("2020-10-25T02:30+02:00", "2020-10-25T02:30+01:00") == ["2020-10-25 00:30:00", "2020-10-25 01:30:00"]


def test_an_ambiguous_day_and_month_are_never_guessed():
    with pytest.raises(InputError, match=r"row 3: the day and month are ambiguous.*01 February 2020 or 02 January"):
        parsed("01/01/2020", "01/02/2020")
    assert parsed("01/02/2020", order="dmy") == ["2020-02-01"]
    assert parsed("01/02/2020", order="mdy") == ["2020-01-02"]


@pytest.mark.parametrize("bad", ["2020-02-30", "soon", "2020-01-03 25:61"])
def test_a_bad_date_is_named(bad):
    with pytest.raises(InputError, match=f"row 3: '{bad}' is no date"):
        parsed("2020-01-01", bad)


def test_two_orders_in_one_column_are_refused():
    with pytest.raises(InputError, match="same form"):
        parsed("13/01/2020", "01/14/2020")


def test_an_empty_cell_stays_empty():
    assert parsed("2020-01-01", None) == ["2020-01-01", "NaT"]


def test_words_and_numbers_are_not_dates():
    assert is_dates(pd.Series(["3 May 2020", "4 May 2020"]))
    assert not any(is_dates(pd.Series(cells)) for cells in ([20200101], ["hare", "may"], ["3b", "60 weeks"], [None]))
