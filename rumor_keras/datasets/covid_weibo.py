"""COVID-19 Weibo threads: a source, its reposts and its nested comments, as HTML."""

import html
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import msgspec

from rumor_keras.corpus import Corpus
from rumor_keras.datasets.builder import CorpusBuilder, Post, api_time, id_text, known
from rumor_keras.utils.archives import members

LAYOUT = re.compile(
    r"/(?:(rumor|non-rumor)/(\d+)/(detail|reposts|comments)\.json|same_event\.txt)$"
)
_EMOTICON = re.compile(r"""<img [^<>]*?alt=["']?(\[[^\]<>]*\])[^<>]*>""")
_TAG = re.compile(r"<[^<>]*>")


class _User(msgspec.Struct):
    id: str | int | None = None
    followers_count: float | None = None


class _Status(msgspec.Struct):
    id: str | int
    created_at: str
    text: str
    user: _User | None = None
    pid: str | int | None = None  # what a repost passes on, or the comment that this one is under
    comments: "list[_Status] | bool | None" = None


def read(path: Path) -> Corpus:
    builder = CorpusBuilder()
    replies: dict[str, dict[str, Post]] = defaultdict(dict)
    for match, content in members(path, LAYOUT):
        folder, event, kind = match.groups()
        with builder.reading("files"):
            if event is None:
                for threads in msgspec.json.decode(content, type=list[list[str]]):
                    builder.stories |= dict.fromkeys(threads, threads[0])
                continue
            builder.label(event, folder == "rumor")
            if kind == "detail":
                builder.sources[event] = _post(msgspec.json.decode(content, type=_Status))
                continue
            for status in _with_nested(msgspec.json.decode(content, type=list[_Status])):
                _add_reply(builder, replies[event], event, status)
    for event, posts in replies.items():
        builder.add_replies(event, list(posts.values()))
    return builder.build("covid-weibo")


def _add_reply(builder: CorpusBuilder, posts: dict[str, Post], event: str, status: _Status) -> None:
    key = str(status.id)
    if key == event:
        builder.skipped["replies that repeat their source"] += 1
        return
    post = _post(status)
    # Only a user's own words: the quoted `//@name:` chain would pass through the follower filter.
    post = post._replace(text=post.text.partition("//@")[0])
    if key in posts:
        builder.skipped["repeated replies"] += 1
    # Copies can differ in their follower count; `max` picks the same one in any order.
    posts[key] = max(post, posts.get(key, post))


def _with_nested(statuses: list[_Status]) -> Iterator[_Status]:
    for status in statuses:
        yield status
        if isinstance(status.comments, list):
            below = [msgspec.structs.replace(reply, pid=status.id) for reply in status.comments]
            yield from _with_nested(below)


def _post(status: _Status) -> Post:
    text = html.unescape(_TAG.sub("", _EMOTICON.sub(r"\1", status.text).replace("<br />", "\n")))
    followers = known(status.user.followers_count) if status.user else math.nan
    ids = status.id, status.pid, status.user.id if status.user else None
    return Post(text, api_time(status.created_at), followers, *map(id_text, ids))
