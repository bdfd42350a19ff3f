"""Kwon et al. (2017): one text file of tweets per topic. The earliest tweet is the source."""

import html
import math
import re
from datetime import datetime
from pathlib import Path

from rumor_keras.corpus import Corpus
from rumor_keras.datasets.builder import CorpusBuilder, Post
from rumor_keras.utils.archives import members

# Other copies name the events R_... and N_... N_Airfrance is known under any suffix, so
# that a copy in another format is told which layout is read.
LAYOUT = re.compile(r"/((Rumors|Information|R|N)_[^/]+(?=\.txt$)|N_Airfrance\b)")
LAYOUT_IN_WORDS = (
    "kwon is read from one file a topic, named Rumors_<topic>.txt and Information_<topic>.txt, or "
    "R_<topic>.txt and N_<topic>.txt, with lines of `user tweet reply_to_tweet reply_to_user "
    "<d>time</d> <s>client</s> <t>text</t> screen_name followers`; save any other layout as a "
    "table with the columns event_id, text, label, time and followers"
)
# A tweet can wrap over lines, so a record runs up to the next line that starts one.
_RECORD_START = re.compile(r"(?<![^\r\n])(?=\d+\s+\d+\s+\S+\s+\S+\s+<d>)")
_RECORD = re.compile(
    r"(?:(?P<user>\d+)\s+(?P<id>\d+)\s+(?:(?P<parent>\d+)|\S+)\s+\S+\s+)?"
    r"<d>(?P<date>[^<]+)</d>.*?<t>(?P<text>.*?)(?:</t>(?:\s+\S+\s+(?P<followers>\d+)\s)?|\Z)",
    re.DOTALL,
)


def read(path: Path) -> Corpus:
    builder = CorpusBuilder()
    for match, content in members(path, LAYOUT):
        event, kind = match.groups()
        builder.label(event, kind in ("Rumors", "R"))
        listing = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        tweets = []
        for record in filter(str.strip, _RECORD_START.split(listing)):
            with builder.reading("lines"):
                tweets.append(_tweet(record))
        if tweets:
            tweets.sort(key=lambda tweet: (tweet.time, tweet.text, str(tweet.followers)))
            builder.sources[event] = tweets[0]
            builder.add_replies(event, tweets[1:])
    return builder.build("kwon")


def _tweet(record: str) -> Post:
    """A line that was cut off keeps its text; its follower count is unknown."""
    fields = _RECORD.search(record)
    if fields is None:
        raise ValueError("no tweet")
    time = datetime.fromisoformat(fields["date"] + "+00:00").timestamp()
    followers = float(fields["followers"]) if fields["followers"] else math.nan
    ids = (fields[name] or "" for name in ("id", "parent", "user"))
    return Post(html.unescape(fields["text"]).strip(), time, followers, *ids)
