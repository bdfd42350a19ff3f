"""Times as people write them, to Unix seconds. One without a zone is taken as UTC."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta

from dateutil import parser

from rumor_keras.errors import InputError
from rumor_keras.tables.options import DATE_ORDERS
from rumor_keras.tables.values import MISSING, CellError, folded

_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:e\+?\d+)?")
_GROUPED_NUMBER = re.compile(r"\d{1,3}(?:([, ])\d{3}){2,}")
_COMPACT_DATE = re.compile(r"(?:19|20)\d{6}(?:\d{4}|\d{6})?")
_SHORT_DATE = re.compile(r"(?<![\d:./-])(\d{1,2})([/.-])(\d{1,2}|[A-Z]{3})\2(\d{4}|\d\d?)(?!\d)")
_YEAR_MONTH_DAY = dict(zip(DATE_ORDERS, [(4, 3, 1), (4, 1, 3), (1, 3, 4)], strict=True))
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_CHINESE_DATE = re.compile(r"(\d{4}|\d\d) ?年 ?(\d{1,2}) ?月 ?(\d{1,2}) ?[日号號]")
_CHINESE_CLOCK = re.compile(r"(\d{1,2})[时時点點](?:(\d{1,2})分?|整|钟)?(?:(\d{1,2})秒)?")
# The first of the twelve hours that a word can mean. 晚上12:30 is half past midnight.
_DAY_PARTS = {"凌晨 清晨 早晨 早上 上午": 0, "中午 正午": 6, "下午 傍晚": 12}
_DAY_PARTS |= {"晚上 晚间 夜里 夜间 夜晚 深夜 半夜 午夜 晚": 17}
_FIRST_HOUR = {word: hour for words, hour in _DAY_PARTS.items() for word in words.split()}
_DAY_PART = re.compile(rf"({'|'.join(_FIRST_HOUR)}) ?(\d{{1,2}})(?=:)")
# A weekday in Chinese, and the zone's name that JavaScript writes after the offset.
_NEEDLESS = re.compile(r"\(?(?:星期|周|週|礼拜)[一二三四五六日天]\)?|(?<=[+-]\d{4}) ?\(.*\)$")
_SPREADSHEET_DAYS = (25_569, 73_050)  # 1970 to 2099, counted from 1900
_NO_TIME = re.compile(r"-1|[0/:. -]+|1900-01-00.*")  # how programs write an unknown time
_DAY_SECONDS = 86_400
_YEAR_1971 = 365 * _DAY_SECONDS  # an earlier time is a zero that was written as a date


def read_times(values: Sequence[str], date_order: str | None) -> list[tuple[float, bool]]:
    """Each time, NaN if it is unknown, and whether it has a zone."""
    texts = ["" if t in MISSING or _NO_TIME.fullmatch(t) else t for t in map(folded, values)]
    order = date_order or _date_order(texts)
    numbers = [float(text) for text in texts if _NUMBER.fullmatch(text)]
    in_days = all(_SPREADSHEET_DAYS[0] <= number <= _SPREADSHEET_DAYS[1] for number in numbers)
    times = []
    for value, text in zip(values, texts, strict=True):
        try:
            seconds, zoned = _seconds(text, order, in_days) if text else (0, False)
        except (ValueError, OverflowError):
            raise CellError(value, "is no whole date; write it like 2020-03-03 21:48") from None
        times.append((seconds if seconds >= _YEAR_1971 else math.nan, zoned))
    return times


def _date_order(texts: Sequence[str]) -> str:
    """The whole column decides: one 25/03/2020 settles 03/04/2020."""
    found = {d[0]: d for text in texts if (d := _SHORT_DATE.search(text.upper()))}
    # A spreadsheet's 14-Jul-13 has the day first.
    numeric = [short for short in found.values() if short[3].isdigit()]
    dates = {order: [_date(short, order) for short in numeric] for order in DATE_ORDERS}
    readings = [[dates[order][n] for order in DATE_ORDERS] for n in range(len(numeric))]
    real = [n for n, reading in enumerate(readings) if any(reading)]  # others are refused by line
    if not (fitting := [order for order in DATE_ORDERS if all(dates[order][n] for n in real)]):
        misfits = (numeric[next(n for n in real if not dates[o][n])][0] for o in DATE_ORDERS[:2])
        shown = " and ".join(dict.fromkeys(misfits))
        raise InputError(f"{shown} and the other dates fit no single order; use one order")
    for n in real:
        if len({dates[order][n] for order in fitting}) > 1:
            raise InputError(
                f"{numeric[n][0]} could be {' or '.join(fitting)}; pass "
                + " or ".join(f"--date-order {order}" for order in fitting)
            )
    return fitting[0]


def _date(short: re.Match[str], order: str) -> date | None:
    if order == "month-first" and short[3] in _MONTHS:
        order = "day-first"
    year, month, day = short.group(*_YEAR_MONTH_DAY[order])
    if order == "year-first" and len(year) == 1:  # as in 4/3/20
        return None
    try:
        number = _MONTHS.index(month) + 1 if month in _MONTHS else int(month)
        return date(_whole_year(year), number, int(day))
    except ValueError:
        return None


def _whole_year(year: str) -> int:
    return int(year) if len(year) == 4 else 1970 + (int(year) - 70) % 100


def _seconds(text: str, order: str, in_days: bool) -> tuple[float, bool]:
    if grouped := _GROUPED_NUMBER.fullmatch(text):
        text = text.replace(grouped[1], "")
    if _NUMBER.fullmatch(text) and not _COMPACT_DATE.fullmatch(text):
        if re.fullmatch(r"\d(\.\d{1,7})?e\+\d\d", text):
            raise ValueError("a spreadsheet rounded it")
        number = float(text)
        if in_days:
            return round((number - _SPREADSHEET_DAYS[0]) * _DAY_SECONDS), False
        # Milli-, micro- or nanoseconds: in seconds, 1e11 would be the year 5138.
        return number / next((unit for unit in (1e9, 1e6, 1e3) if number >= unit * 1e8), 1), True
    moment = _moment(text.upper(), order)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), bool(moment.tzinfo)


def _moment(text: str, order: str) -> datetime:
    if not text.isdigit():
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    text = _NEEDLESS.sub(" ", text).replace("点半", "点30").replace("點半", "點30")
    text = _CHINESE_DATE.sub(lambda d: f"{_whole_year(d[1])}-{d[2]}-{d[3]} ", text)
    text = _CHINESE_CLOCK.sub(lambda clock: ":".join(clock.groups("0")), text)
    hour = 0
    if part := _DAY_PART.search(text):
        first, hour = _FIRST_HOUR[part[1]], int(part[2])
        hour = hour if hour > 12 else first + (hour - first) % 12
        text = text.replace(part[0], " 0")
    # dateutil follows POSIX, and would read GMT+8 as eight hours behind.
    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)", " ", text)
    # Spelled out, because dateutil treats an order only as a hint.
    if short := _SHORT_DATE.search(text):
        if not (day := _date(short, order)):
            raise ValueError("no such day")
        text = f"{day} {text[: short.start()]} {text[short.end() :]}"
    year_first = not re.search("[A-Z]{3}", text) or bool(short)
    # dateutil fills what is missing from `default`, so two defaults show whether anything was.
    moment, other = (
        parser.parse(text, default=default, yearfirst=year_first, tzinfos=_zone)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    if moment != other:
        raise ValueError("part of the date is missing")
    return moment + timedelta(hours=hour)


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError("a zone name such as CST means different things in different places")
    return offset
