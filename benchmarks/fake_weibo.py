"""Writes a zip in `ma-weibo`'s layout and, by default, of its size. For timing only.

    python -m benchmarks.fake_weibo OUT.zip [EVENTS POSTS]

The words are drawn at random from Jieba's dictionary, so a score on them means nothing.
"""

import sys
import zipfile
from importlib import resources
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

EVENTS, POSTS = 4664, 3_805_656
_WORDS = 150_000
_EMPTY_SHARE = 0.4
# Half of the source posts give their label away. With nothing to learn, our models score nothing.
_MARKS = ("官方通报", "速速扩散")
# Real posts carry about 1 KB of fields that the reader has to skip.
_FILLER: dict[str, Any] = {
    **dict.fromkeys(("reposts_count", "comments_count", "attitudes_count", "friends_count"), 12),
    **dict.fromkeys(("statuses_count", "favourites_count", "bi_followers_count"), 345),
    **dict.fromkeys(("verified", "user_geo_enabled"), False),
    **dict.fromkeys(("geo", "picture"), None),
    **dict.fromkeys(
        ("username", "screen_name", "user_location", "verified_reason"), "某个用户名称"
    ),
    **{"province": "11", "city": "5", "gender": "f", "verified_type": -1},
    "user_created_at": 1_300_000_000,
    "user_avatar": "avatar/" + "0123456789" * 6,
    "user_description": "这里是一段个人简介。" * 9,
}


def _dictionary() -> tuple[np.ndarray, np.ndarray]:
    """The commonest words, and the cumulative share of each."""
    lines = (resources.files("jieba") / "dict.txt").read_text("utf-8").splitlines()
    entries = sorted((line.split() for line in lines), key=lambda e: -int(e[1]))[:_WORDS]
    counts = np.cumsum([int(entry[1]) for entry in entries])
    return np.array([entry[0] for entry in entries], object), counts / counts[-1]


def write_fake_weibo(path: Path, events: int = EVENTS, posts: int = POSTS, extra: int = 0) -> Path:
    """The first thread gets `extra` more posts."""
    rng, links = np.random.default_rng(0), np.random.default_rng(1)
    words, shares = _dictionary()
    weights = rng.lognormal(0, 1.3, events)
    sizes = 1 + rng.multinomial(posts - events, weights / weights.sum())
    sizes[0] += extra
    listing = []
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number, size in enumerate(sizes):
            event = 3_500_000_000_000_000 + number * 10**7
            lengths = rng.geometric(1 / 12, size) * (rng.random(size) > _EMPTY_SHARE)
            lengths[0] = 70
            drawn = words[np.searchsorted(shares, rng.random(lengths.sum()))].tolist()
            ends = np.cumsum(lengths).tolist()
            texts = ["".join(drawn[a:b]) for a, b in zip([0, *ends], ends, strict=False)]
            texts[0] += _MARKS[number % 2] * (rng.random() < 0.5)
            times = 1_340_000_000 + np.append(0, rng.lognormal(10, 2, size - 1)).astype(int)
            followers = rng.lognormal(5.3, 1.4, size).astype(int)
            # Most reposts answer the source, and most users post only once.
            parents = (np.arange(size) * links.random(size) ** 8).astype(int).tolist()
            users = (10**9 + links.integers(posts * 3 // 2, size=size)).tolist()
            thread = [
                {
                    **{"id": str(event + place), "mid": f"{event + place}", "uid": users[place]},
                    "parent": f"{event + parents[place]}" if place else None,
                    **{"t": int(times[place]), "followers_count": int(followers[place])},
                    **{"text": text, "original_text": text or "转发微博"},
                    **_FILLER,
                }
                for place, text in enumerate(texts)
            ]
            archive.writestr(f"Weibo/{event}.json", msgspec.json.encode(thread))
            ids = " ".join(post["id"] for post in thread)
            listing.append(f"eid:{event}\tlabel:{number % 2}\t{ids}\n")
        archive.writestr("Weibo.txt", "".join(listing))
    return path


if __name__ == "__main__":
    write_fake_weibo(Path(sys.argv[1]), *map(int, sys.argv[2:]))
