"""The DRNN paper's own corpus (Ma et al., 2016): one JSON list of posts per event."""

import re
from pathlib import Path

import msgspec

from rumor_keras.corpus import Corpus
from rumor_keras.datasets.builder import CorpusBuilder, Post, id_text, known
from rumor_keras.utils.archives import members

LAYOUT = re.compile(r"/(?:Weibo/(\d+)\.json|Weibo\.txt|weibo_id_label\.txt)$", re.IGNORECASE)
_LABEL_LINE = re.compile(r'"?(?:eid:)?(\d+)[\s",;]+(?:label:)?([01])\b', re.IGNORECASE)


class _Post(msgspec.Struct, gc=False):
    t: float | None = None
    text: str | None = None
    original_text: str | None = None
    followers_count: float | None = None
    mid: str | int | None = None
    parent: str | int | None = None
    uid: str | int | None = None


def read(path: Path) -> Corpus:
    builder = CorpusBuilder()
    for match, content in members(path, LAYOUT):
        with builder.reading("files"):
            if event := match[1]:
                _add_event(builder, event, content)
            else:
                _add_labels(builder, content.decode("utf-8-sig"))
    return builder.build("ma-weibo")


def _add_event(builder: CorpusBuilder, event: str, content: bytes) -> None:
    posts = msgspec.json.decode(
        content.removeprefix(b"\xef\xbb\xbf"), type=list[_Post], strict=False
    )
    source, *reposts = posts
    text = source.text or source.original_text or ""
    builder.sources[event] = Post(
        text,
        known(source.t),
        known(source.followers_count),
        id_text(source.mid),
        "",
        id_text(source.uid),
    )
    # Only a user's own words: the quoted `//@name:` chain would pass through the follower filter.
    builder.add_reply_columns(
        event,
        [repost.text or "" for repost in reposts],
        [known(repost.t) for repost in reposts],
        [known(repost.followers_count) for repost in reposts],
        [id_text(repost.mid) for repost in reposts],
        [id_text(repost.parent) for repost in reposts],
        [id_text(repost.uid) for repost in reposts],
    )


def _add_labels(builder: CorpusBuilder, listing: str) -> None:
    for line in listing.splitlines():
        if fields := _LABEL_LINE.match(line.strip()):
            builder.label(fields[1], fields[2] == "1")
        elif line.strip():
            builder.skipped["unreadable label lines"] += 1
