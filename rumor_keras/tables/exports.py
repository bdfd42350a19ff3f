"""JSON as APIs, archives, crawlers and pandas write it, as one flat record per post."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from rumor_keras.errors import InputError
from rumor_keras.tables.grid import Grid, HeaderScore, Row, blocks_of

REPLY = "reply:"  # the prefix of a nested reply's fields, and also a field that marks a reply
JSON_START = re.compile(r"""\s*(\{\s*["']|\[\s*[\[{"]|window\.YTD\.|Grailbird\.)""")
_BEFORE_VALUE = re.compile(r"[\s\ufeff;]*(?:(?:window|Grailbird)\.[\w.]+ *=\s*)?")
_REPLIES = re.compile(r"(?i)(comments?|repl(y|ies)|reposts?|reactions|children|评论|转发)(_?list)?")
_NOTICES = {"delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect"}
_NOTICES |= {"warning", "errors", "meta", "friends", "timestamp_ms", "__twarc"}
_PAGES = ("data", "statuses", "results", "tweets", "weibo", "posts", "items", "articles")
Record = dict[str, Any]


def read_json(path: Path, encoding: str, score: HeaderScore) -> Grid:
    """Uses the standard parser, which accepts Python's NaN and keeps every digit of an id."""
    with path.open(encoding=encoding) as file:
        head = list(itertools.islice(filter(str.strip, file), 2))
    by_line = len(head) > 1 and bool(re.fullmatch(r"[\s\ufeff]*(\{.*\}|\[.*\])\s*", head[0]))

    def values() -> Iterator[Row]:
        decode, number = json.JSONDecoder(strict=False, parse_int=str).raw_decode, 1
        with path.open(encoding=encoding) as file:
            try:
                for number, text in enumerate(file if by_line else [file.read()], 1):
                    end = 0
                    while (start := _BEFORE_VALUE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
                        value, end = decode(text, start)
                        yield number * by_line, [value] if by_line and _is_row(value) else value
            except json.JSONDecodeError as error:
                number = number if by_line else error.lineno
                raise InputError(f"line {number} is cut off or not JSON ({error.msg})") from None

    return read_records(values, score, "line" if by_line else "record")


def read_records(values: Callable[[], Iterable[Row]], score: HeaderScore, unit: str) -> Grid:
    """`values` is called twice, as any record may bring a new column."""
    score, left_out = lru_cache(1000)(score), Counter[str]()

    def rows(counts: Counter[str]) -> Iterator[Row]:
        posts = ((n, post) for n, value in values() for post in _posts(value, score, counts))
        for count, (number, post) in enumerate(posts, 1):
            yield number or count, _flat(post)
            yield from ((number or count, _flat(r, REPLY)) for r in _replies(post, score, counts))

    try:
        names = {k: None for _, row in rows(Counter()) for k in row if type(row[k]) is not dict}
    except (TypeError, AttributeError):
        raise InputError("is laid out like no known export; give one object a post") from None
    if not (header := list(names)):
        raise InputError("is empty; give one JSON object for each post")
    blocks = blocks_of(rows(left_out), lambda record, place: record.get(header[place]))
    return Grid(header, blocks, left_out, unit=unit, keeps_rows=len(header) == 1)


def _posts(value: Any, score: HeaderScore, left_out: Counter[str]) -> Iterator[Record]:
    """The posts in a list, a page or one of pandas' forms, or else the value as one post."""
    if isinstance(value, list):
        for item in value:
            row = {str(n): c for n, c in enumerate(item, 1)} if _is_row(item) else item
            yield from _posts(row, score, left_out)
    elif not isinstance(value, dict):
        yield {"text": value}
    elif value.keys() <= _NOTICES:
        left_out["notices" if value else "empty rows"] += 1
    elif (inner := _inside(value, score)) is None:
        retweeted = [t for t in _listed(value, "referenced_tweets") if t.get("type") == "retweeted"]
        yield value | {"retweeted_status": retweeted[0]} if retweeted else value
    else:
        includes = value.get("includes") or {}  # API v2 keeps users and retweeted tweets apart
        named = {(k, x.get("id")): x for k in ("users", "tweets") for x in _listed(includes, k)}
        # A page's own fields apply to each of its posts: a label, or weibo-crawler's user.
        shared = {k: v for k, v in value.items() if k == "user" or not isinstance(v, list | dict)}
        shared = value if isinstance(inner, dict) else shared
        for post in _posts(inner, score, left_out):
            if original := named.get(("tweets", (post.get("retweeted_status") or {}).get("id"))):
                post["retweeted_status"] = original
            user = named.get(("users", post.get("author_id")))
            yield shared | ({"author": user} if user else {}) | post


def _inside(value: Record, score: HeaderScore) -> Any:
    """The posts that `value` wraps, or None if it is a post itself."""
    kinds = set(map(type, value.values()))
    if {"columns", "data"} <= value.keys() <= {"columns", "data", "index"}:
        return [dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]]
    if value.keys() == {"tweet"} and kinds == {dict}:
        return value["tweet"]
    if kinds == {list} and len(value) > 1 == len({*map(len, value.values())}) and score((*value,)):
        return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
    if kinds == {dict} and "data" not in value:
        rows = dict.fromkeys(key for column in value.values() for key in column)
        if "".join(rows).isdigit() or (len(value) > 1 and score((*value,)) > score((*rows,))):
            return [{name: column.get(row) for name, column in value.items()} for row in rows]
        if all(score((*post,)) for post in value.values()) or "".join(value).isdigit():
            return list(value.values())
    if score((*value,)):
        return None
    keys = (key for key in value if key in _PAGES or (len(value) == 1 and _listed(value, key)))
    return next((value[k] for k in keys if isinstance(value[k], list | dict)), None)


def _is_row(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(cell, dict) for cell in value)


def _listed(value: Record, key: str) -> list[Record]:
    return [x for x in value[key] if isinstance(x, dict)] if type(value.get(key)) is list else []


def _replies(post: Record, score: HeaderScore, left_out: Counter[str]) -> Iterator[Record]:
    for key, value in post.items():
        replies = value.get("data") if isinstance(value, dict) else value
        for reply in replies if isinstance(replies, list) and _REPLIES.fullmatch(key) else ():
            if not isinstance(reply, dict):  # a text, unless it is a "like" or an id
                is_text = key not in ("reactions", "children") and not str(reply).isdigit()
                reply = {"text": reply} if is_text else {}
            names = [name for name in reply if name == "comment" or score((name,))]
            if texts := [reply[name] for name in (["text"] if "text" in names else names)]:
                yield reply | {"text": max(texts, key=lambda text: len(str(text or ""))), "": True}
                yield from _replies(reply, score, left_out)
            else:
                left_out["replies without a text"] += 1


def _flat(record: Record, prefix: str = "") -> Record:
    """`pandas.json_normalize` would round the ids in a column that has a missing value."""
    flat = {}
    for key, value in record.items():
        flat[f"{prefix}{key}"] = value
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
    return flat
