"""PHEME (Zubiaga et al., 2016): one Twitter API object per file, in five or nine stories."""

import html
import re
from pathlib import Path

import msgspec

from rumor_keras.corpus import Corpus
from rumor_keras.datasets.builder import CorpusBuilder, Post, api_time, known
from rumor_keras.utils.archives import members

LAYOUT = re.compile(
    r"/([^/]+?)(?:-all-rnr-threads)?/(rumours|non-rumours)/(\d+)/"
    r"(source-tweets?|reactions)/(\d+)\.json$"
)


class _User(msgspec.Struct):
    followers_count: float | None = None


class _Tweet(msgspec.Struct):
    text: str
    created_at: str
    user: _User | None = None


def read(path: Path) -> Corpus:
    builder = CorpusBuilder()
    for match, content in members(path, LAYOUT):
        story, folder, event, kind, tweet_id = match.groups()
        builder.label(event, rumor=folder == "rumours", topic=story)
        with builder.reading("files"):
            tweet = msgspec.json.decode(content, type=_Tweet)
            text = html.unescape(tweet.text)
            followers = known(tweet.user.followers_count if tweet.user else None)
            post = Post(text, api_time(tweet.created_at), followers)
            if kind != "reactions":
                builder.sources[event] = post
            elif tweet_id == event:
                builder.skipped["replies that repeat their source"] += 1
            else:
                builder.add_replies(event, [post])
    return builder.build("pheme")
