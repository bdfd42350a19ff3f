"""Times as people write them, to Unix seconds. One without a zone is taken as UTC."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime

from dateutil import parser

from rumor_keras.errors import InputError, require_choice
from rumor_keras.tables.values import MISSING, CellError, folded

DATE_ORDERS = ("day-first", "month-first")
_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:e\+?\d+)?")
_GROUPED_NUMBER = re.compile(r"\d{1,3}(?:([, ])\d{3}){2,}")
_COMPACT_DATE = re.compile(r"(?:19|20)\d{6}(?:\d{4}|\d{6})?")
_YEAR_LAST = re.compile(r"(\d{1,2})[/.\-](\d{1,2})[/.\-](\d{4}|\d{2})(?!\d)")
_CHINESE_DATE = re.compile(r"(\d{4}) ?年 ?(\d{1,2}) ?月 ?(\d{1,2}) ?[日号]")
_CHINESE_CLOCK = re.compile(r"(\d{1,2})[时点](?:(\d{1,2})分?)?(?:(\d{1,2})秒)?")
_HALF_DAY = re.compile(r"(上午|凌晨|早上|下午|晚上) ?([\d:]+)")
_SPREADSHEET_DAYS = (25_569, 73_050)  # 1970 to 2099, counted from 1900
_NO_TIME = re.compile(r"-1|[0/:. -]+|1900-01-00.*")  # how programs write an unknown time
_DAY_SECONDS = 86_400
_YEAR_1971 = 365 * _DAY_SECONDS  # an earlier time is a zero that was written as a date


def read_times(values: Sequence[str], date_order: str | None) -> list[tuple[float, bool]]:
    """Each time, NaN if it is unknown, and whether it has a zone."""
    texts = ["" if t in MISSING or _NO_TIME.fullmatch(t) else t for t in map(folded, values)]
    day_first = _day_first(texts, date_order)
    numbers = [float(text) for text in texts if _NUMBER.fullmatch(text)]
    in_days = all(_SPREADSHEET_DAYS[0] <= number <= _SPREADSHEET_DAYS[1] for number in numbers)
    times = []
    for value, text in zip(values, texts, strict=True):
        try:
            seconds, zoned = _seconds(text, day_first, in_days) if text else (0, False)
        except (ValueError, OverflowError):
            raise CellError(value, "is no whole date; write it like 2020-03-03 21:48") from None
        times.append((seconds if seconds >= _YEAR_1971 else math.nan, zoned))
    return times


def _day_first(texts: Sequence[str], date_order: str | None) -> bool:
    """The whole column decides: one 25/03/2020 settles 03/04/2020."""
    if date_order:
        require_choice("date order", date_order, DATE_ORDERS)
        return date_order == "day-first"
    dates = [
        (int(d[1]), int(d[2]), d[0])
        for text in texts
        if (d := _YEAR_LAST.search(text)) and not text[: d.start()][-1:].isdigit()
    ]
    day_first = next((text for first, _, text in dates if first > 12), None)
    month_first = next((text for _, second, text in dates if second > 12), None)
    if day_first and month_first:
        raise InputError(f"{day_first} is day-first but {month_first} month-first; use one order")
    unsure = next((text for first, second, text in dates if first != second), None)
    if unsure and not (day_first or month_first):
        raise InputError(f"{unsure} could be day-first or month-first; say which with --date-order")
    return bool(day_first)


def _seconds(text: str, day_first: bool, in_days: bool) -> tuple[float, bool]:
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
    moment = _moment(text.upper(), day_first)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), bool(moment.tzinfo)


def _moment(text: str, day_first: bool) -> datetime:
    if not text.isdigit():
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    text = _CHINESE_DATE.sub(r"\1-\2-\3 ", text)
    text = _CHINESE_CLOCK.sub(lambda clock: ":".join(clock.groups("0")), text)
    text = _HALF_DAY.sub(lambda h: f"{h[2]} {'PM' if h[1] in ('下午', '晚上') else 'AM'}", text)
    # dateutil follows POSIX, and would read GMT+8 as eight hours behind.
    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)", " ", text)
    # Spelled out, because dateutil treats an order only as a hint.
    order = r"\3-\2-\1" if day_first else r"\3-\1-\2"
    if (date := _YEAR_LAST.search(text)) and not text[: date.start()][-1:].isdigit():
        text = f"{date.expand(order)} {text[: date.start()]} {text[date.end() :]}"
    year_first = not re.search("[A-Z]{3}", text) or bool(date)
    # dateutil fills what is missing from `default`, so two defaults show whether anything was.
    first, second = (
        parser.parse(text, default=default, yearfirst=year_first, tzinfos=_zone)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    if first != second:
        raise ValueError("part of the date is missing")
    return first


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError("a zone name such as CST means different things in different places")
    return offset
