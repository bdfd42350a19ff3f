"""CED (Song et al., 2018): Weibo source posts and their reposts, in separate files."""

import math
import re
from datetime import datetime
from pathlib import Path

import msgspec
import numpy as np

from rumor_keras.corpus import Corpus
from rumor_keras.datasets.builder import CorpusBuilder, Post, api_time, id_text, known
from rumor_keras.utils.archives import members

LAYOUT = re.compile(r"/(original-microblog|rumor-repost|non-rumor-repost)/([^/]+)\.json$")
_YEARLESS = re.compile(r"(\d+)月(\d+)日 (\d+):(\d+)")
_BEIJING_SECONDS = 8 * 3600


class _User(msgspec.Struct):
    followers: float | None = None


class _Source(msgspec.Struct):
    text: str
    time: float | str
    user: _User | str | None = None


class _Repost(msgspec.Struct, gc=False):
    text: str | None
    date: str
    mid: str | int | None = None
    parent: str | int | None = None
    uid: str | int | None = None


def read(path: Path) -> Corpus:
    builder = CorpusBuilder()
    for match, content in members(path, LAYOUT):
        folder, event = match.groups()
        with builder.reading("files"):
            if folder == "original-microblog":
                builder.sources[event] = _source(event, msgspec.json.decode(content, type=_Source))
            else:
                reposts = msgspec.json.decode(content, type=list[_Repost])
                builder.add_reply_columns(
                    event,
                    [repost.text or "" for repost in reposts],
                    _repost_times([repost.date for repost in reposts]),
                    [math.nan] * len(reposts),
                    [id_text(repost.mid) for repost in reposts],
                    [id_text(repost.parent) for repost in reposts],
                    [id_text(repost.uid) for repost in reposts],
                )
                builder.label(event, folder == "rumor-repost")
    return builder.build("ced")


def _source(event: str, source: _Source) -> Post:
    time = api_time(source.time) if isinstance(source.time, str) else source.time
    followers = known(source.user.followers) if isinstance(source.user, _User) else math.nan
    _, mid, user, *_ = *event.split("_", 2), "", ""  # a file is named <number>_<mid>_<uid>
    return Post(source.text, time, followers, id=mid, user=user)


def _repost_times(dates: list[str]) -> list[float]:
    yearless = [place for place, date in enumerate(dates) if "月" in date]
    times = np.array(["NaT" if "月" in date else date for date in dates], "datetime64[s]")
    if 0 < len(yearless) < len(dates):
        latest = np.nanmax(times).item()
        times[yearless] = [_first_after(dates[place], latest) for place in yearless]
    seconds = np.where(np.isnat(times), np.nan, times.astype(np.int64) - _BEIJING_SECONDS)
    return seconds.tolist()


def _first_after(date: str, latest: datetime) -> datetime | None:
    """Weibo leaves out the current year, so such a repost is newer than every dated one."""
    if fields := _YEARLESS.fullmatch(date):
        month, day, hour, minute = map(int, fields.groups())
        for year in range(latest.year, latest.year + 5):
            try:
                moment = datetime(year, month, day, hour, minute)
            except ValueError:  # 29 February
                continue
            if moment >= latest.replace(second=0):
                return moment
    return None
