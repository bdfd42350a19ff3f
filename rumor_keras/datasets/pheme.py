"""PHEME (Zubiaga et al., 2016): one Twitter API object per file, in five or nine stories."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from rumor_keras.corpus import RUMOR_CLASSES, Corpus
from rumor_keras.datasets.builder import (
    VERACITY_CLASSES,
    CorpusBuilder,
    Post,
    api_time,
    id_text,
    known,
)
from rumor_keras.utils.archives import members

LAYOUT = re.compile(
    r"(?<!-all-rnr-threads)/(non-)?rumours/\d+/(source-tweets?|reactions)/\d+\.json$"
)
VERACITY_LAYOUT = re.compile(r"-all-rnr-threads/(non-)?rumours/\d+/")
_FILES = re.compile(
    r"/([^/]+?)(?:-all-rnr-threads)?/(rumours|non-rumours)/(\d+)/"
    r"(?:(source-tweets?|reactions)/(\d+)|(annotation|structure))\.json$"
)


class _User(msgspec.Struct):
    id: str | int | None = None
    followers_count: float | None = None


class _Tweet(msgspec.Struct):
    text: str
    created_at: str
    user: _User | None = None
    in_reply_to_status_id: str | int | None = None


class _Annotation(msgspec.Struct):
    misinformation: str | int | None = None
    true: str | int | None = None


def read(path: Path, name: str = "pheme") -> Corpus:
    """`pheme-veracity` tells false, true and unverified rumors apart."""
    veracity = name == "pheme-veracity"
    builder = CorpusBuilder(VERACITY_CLASSES if veracity else RUMOR_CLASSES)
    replies: dict[str, list[Post]] = defaultdict(list)
    parents: dict[str, dict[str, str]] = defaultdict(dict)
    for match, content in members(path, _FILES):
        story, folder, event, kind, tweet_id, about = match.groups()
        if kind and not (veracity and folder == "rumours"):
            builder.label(event, folder == "rumours", topic=story)
        with builder.reading("files"):
            if about == "structure":
                parents[event] = dict(_links(msgspec.json.decode(content, type=dict)))
            elif about:
                if veracity and folder == "rumours":
                    builder.label(event, _veracity(content), topic=story)
            elif kind != "reactions":
                builder.sources[event] = _post(tweet_id, content)
            elif tweet_id == event:
                builder.skipped["replies that repeat their source"] += 1
            else:
                replies[event].append(_post(tweet_id, content))
    for event, posts in replies.items():
        builder.add_replies(event, _in_tree(posts, parents[event]))
    return builder.build(name)


def _post(tweet_id: str, content: bytes) -> Post:
    tweet = msgspec.json.decode(content, type=_Tweet)
    user = tweet.user or _User()
    ids = map(id_text, (tweet_id, tweet.in_reply_to_status_id, user.id))
    time = api_time(tweet.created_at)
    return Post(html.unescape(tweet.text), time, known(user.followers_count), *ids)


def _veracity(content: bytes) -> int:
    note = msgspec.json.decode(content, type=_Annotation)
    flags = {"false": note.misinformation, "true": note.true, "unverified": 1}
    return VERACITY_CLASSES.index(next(name for name, flag in flags.items() if str(flag) == "1"))


def _links(tree: Any, parent: str = "") -> Iterator[tuple[str, str]]:
    for tweet, below in tree.items() if isinstance(tree, dict) else ():
        yield tweet, parent
        yield from _links(below, tweet)


def _in_tree(replies: list[Post], parents: dict[str, str]) -> list[Post]:
    """The tree also has tweets that were deleted. A reply to one goes to its nearest ancestor."""
    ids = {reply.id for reply in replies}
    for number, reply in enumerate(replies):
        parent, seen = parents.get(reply.id) or reply.parent, set()
        while parent not in ids and parent in parents and parent not in seen:
            seen.add(parent)
            parent = parents[parent]
        replies[number] = reply._replace(parent=parent)
    return replies
