"""Twitter's exports: the whole text of a cut tweet, and the text as its author wrote it."""

import html
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rumor_keras.tables.nested import Record, reach
from rumor_keras.tables.options import plain_name
from rumor_keras.tables.values import strings

REFERENCES = {"referenced_tweets", "referenced_posts"}
_ANY, _CUT, _CUT_RETWEET = "", r"^$|…|\.\.\.", r"(?s)^RT @.*(…|\.\.\.)"
# The fields that hold a truncated post's full text, best first, and how the truncated text looks.
_WHOLE_TEXT = {
    "retweeted_status.extended_tweet.full_text": _CUT_RETWEET,
    "retweeted_status.note_tweet.text": _CUT_RETWEET,
    "retweeted_status.full_text": _CUT_RETWEET,
    "retweeted_status.text": _CUT_RETWEET,
    "extended_tweet.full_text": _ANY,
    "note_tweet.text": _ANY,
    "longText.longTextContent": _ANY,
    "full_text": _CUT,
}
_TWITTERS_OWN = re.compile(
    "idstr|fulltext|conversationid|authorid|retweetcount|favoritecount|userscreenname"
    "|tweet(id|text)|(inreplyto|edithistory|publicmetrics|notetweet|referencedtweets).*"
)
_CUT_NOTE = re.compile(r"(?s)(?:@\w+ )*(.+?)\s*…(?: https://t\.co/\w+)*")
_SHORTEST_CUT = 20  # a shorter tweet ends in an ellipsis of its own
_RENAMED = re.compile("(note|referenced|^(?=posts$))post")


def whole_text_places(header: Sequence[str]) -> dict[int, str]:
    """For each column that has whole texts, best first, the pattern of a text that was cut."""
    names = list(map(_old_name, header))
    return {names.index(n): cut for w, cut in _WHOLE_TEXT.items() if (n := _old_name(w)) in names}


def is_export(header: Sequence[str]) -> bool:
    return any(_TWITTERS_OWN.fullmatch(_old_name(name)) for name in header)


def decoded(texts: pa.Array) -> pa.Array:
    """Twitter sends `&` as `&amp;`. The readers of the public corpora decode that too."""
    if not pc.any(escaped := pc.match_substring_regex(texts, r"&#?\w+;")).as_py():
        return texts
    plain = strings(map(html.unescape, texts.filter(escaped).to_pylist()))
    return pc.replace_with_mask(texts, escaped, plain)


def included(page: Record) -> dict[tuple[str, str], Record]:
    """A page of API v2 keeps users and retweeted tweets apart from its posts."""
    return {
        (_old_name(kind), str(item.get("id"))): item
        for kind in ("users", "tweets", "posts") * ("includes" in page)
        for item in reach(page, ("includes", kind))
        if type(item) is dict
    }


def linked(post: Record, others: dict[tuple[str, str], Record]) -> Record:
    """API v2's post with its author, its original and its parent, as API v1.1 has them."""
    found: Record = {}
    if author := others.get(("users", str(post.get("author_id")))):
        found["author"] = author
    for key in REFERENCES.intersection(post):
        for other in (other for other in reach(post, (key,)) if type(other) is dict):
            if other.get("type") == "retweeted":
                found["retweeted_status"] = others.get(("tweets", str(other.get("id"))), other)
            elif other.get("type") == "replied_to":
                found["in_reply_to_status_id"] = other.get("id")
    return found | post if found else post


def long_posts(values: Iterable[Any]) -> list[str]:
    """The texts in an X archive's `note-tweet.js`, sorted."""
    texts = reach(list(values), ("noteTweet", "core", "text"))
    return sorted(html.unescape(text) for text in texts if type(text) is str)


def lengthened(texts: pa.Array, notes: list[str]) -> pa.Array:
    """No id links a cut tweet to its long post, so this takes the only one that starts alike."""
    cells = texts.to_pylist()
    for row in np.flatnonzero(pc.match_substring(texts, "…")):
        if cut := _CUT_NOTE.fullmatch(cells[row]):
            place = bisect_left(notes, cut[1])
            alike = {note for note in notes[place : place + 2] if note.startswith(cut[1])}
            if len(alike) == 1 and len(cut[1]) >= _SHORTEST_CUT:
                cells[row] = cells[row][: cut.start(1)] + alike.pop()
    return strings(cells)


def _old_name(name: str) -> str:
    """X now says post for tweet."""
    return _RENAMED.sub(r"\1tweet", plain_name(name))
