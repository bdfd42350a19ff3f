"""What a user can say about a table, and the column names that need no saying."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from rumor_keras.errors import InputError

# Best name first, in the form that `plain_name` gives.
USUAL_NAMES = {
    "text": (
        "text fulltext tweettext tweet content post posttext message body statement claim sentence "
        "文本 内容 微博内容 正文 微博正文 文本内容 headline title 标题"
    ),
    "label": (
        "label labels target isrumor isrumour isfake class rumor rumour fake 标签 是否谣言 类别"
    ),
    "event_id": "eventid threadid conversationid eid thread 事件id 事件编号",
    "time": (
        "time createdat timestamp datetime postedat created publishedat date "
        "时间 发布时间 日期 发布日期"
    ),
    "followers": (
        "followers followerscount followercount userfollowerscount userfollowers 粉丝数 粉丝"
    ),
    "topic": "topic story 话题 主题",
    # These name lone posts in the output, but never join rows into threads.
    "post_id": "id idstr tweetid postid mid 编号 序号",
}


@dataclass(frozen=True)
class TableOptions:
    """Column names, where they are not the usual ones (`none` ignores a column), and readings.

    Args:
        rumor_labels: The label values that mean rumor; all others mean non-rumor.
        date_order: `day-first` or `month-first`, for dates such as 03/04/2020.
        encoding: A text file's encoding, where it is told wrongly.
    """

    text: str | None = None
    label: str | None = None
    event_id: str | None = None
    time: str | None = None
    followers: str | None = None
    topic: str | None = None
    rumor_labels: Sequence[str] = ()
    date_order: str | None = None
    encoding: str | None = None


def plain_name(name: object) -> str:
    """Without case, spaces or punctuation, so that `Event ID` is `event_id`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", str(name)).casefold())


def find_columns(header: Sequence[str], options: TableOptions) -> dict[str, int]:
    """The place in `header` of each role that has a column."""
    names = [plain_name(name) for name in header]
    chosen = {role: getattr(options, role, None) for role in USUAL_NAMES}
    taken = {plain_name(name) for name in chosen.values() if name}
    places = {}
    for role, usual in USUAL_NAMES.items():
        asked = chosen[role]
        wanted = [plain_name(asked)] if asked else [n for n in usual.split() if n not in taken]
        if found := next((name for name in wanted if name in names), None):
            places[role] = names.index(found)
    return places


def require_columns(
    header: Sequence[str], options: TableOptions, needed: Sequence[str]
) -> dict[str, int]:
    places = find_columns(header, options)
    for role in USUAL_NAMES:
        asked = getattr(options, role, None)
        if role not in places and (role in needed or asked not in (None, "none")):
            shown = ", ".join(repr(name[:30]) for name in header[:12])
            raise InputError(
                f"no {repr(asked) if asked else role} column among {shown}; "
                f"name it with --{role.replace('_', '-')}-column"
            )
        if (
            role in places
            and sum(plain_name(n) == plain_name(header[places[role]]) for n in header) > 1
        ):
            raise InputError(f"two columns are named {header[places[role]]!r}; rename one")
    return places
