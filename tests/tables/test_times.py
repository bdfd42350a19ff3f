from datetime import date

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumor_keras import InputError
from rumor_keras.tables.times import read_times

FORMS = {"day-first": "{d}/{m}/{y:02}", "month-first": "{m}-{d:02}-{y:02}"}
FORMS |= {"year-first": "{y:02}.{m}.{d}"}


def moments(values, order=None):
    return [str(pd.Timestamp(seconds, unit="s")) for seconds, _ in read_times(values, order)]


@pytest.mark.parametrize("order", FORMS)
@given(st.lists(st.dates(date(2000, 1, 1), date(2035, 1, 1)), min_size=1, max_size=4))
def test_short_dates_are_read_rightly_or_refused_with_the_right_order(order, days):
    values = [FORMS[order].format(y=x.year % 100, m=x.month, d=x.day) + " 9:05" for x in days]
    try:
        found = moments(values)
    except InputError as error:
        assert f"--date-order {order}" in str(error)
        found = moments(values, order)
    assert found == [f"{day} 09:05:00" for day in days]


@pytest.mark.parametrize(
    ("clock", "expected"),
    [
        *(("凌晨12:30", "03 00:30"), ("凌晨3点", "03 03:00"), ("上午 09:05:00", "03 09:05")),
        *(("中午11:30", "03 11:30"), ("中午12:30", "03 12:30"), ("中午1点半", "03 13:30")),
        *(("下午12:30", "03 12:30"), ("下午13:30", "03 13:30"), ("傍晚6時05分", "03 18:05")),
        *(("星期二 晚上8:00", "03 20:00"), ("晚上12:30", "04 00:30"), ("深夜1:10", "04 01:10")),
    ],
)
def test_chinese_times_of_day(clock, expected):
    for day in ("2020年3月3日", "20年3月3日", "2020/3/3 "):
        assert moments([day + clock]) == [f"2020-03-{expected}:00"]


@pytest.mark.parametrize(
    "text",
    [
        "Wed Mar 04 2020 05:48:00 GMT+0800 (China Standard Time)",
        "Wed Mar 04 2020 05:48:00 GMT+0800 (中国标准时间)",
        "Tue Mar 03 2020 16:48:00 GMT-0500 (EST)",
        "03-Mar-20 21:48",
        "21:48 03/03/2020",
    ],
)
def test_times_as_programs_write_them(text):
    assert moments([text]) == ["2020-03-03 21:48:00"]
