"""Synthetic threads for trying things offline: learnable, but not perfectly."""

import random
from collections.abc import Callable

from rumor_keras.corpus import Corpus
from rumor_keras.datasets.builder import CorpusBuilder, Post
from rumor_keras.datasets.sample_phrases import CHINESE, ENGLISH, Phrases

SAMPLES = {"sample": "zh", "sample-zh": "zh", "sample-en": "en"}
SAMPLE_WARNING = "synthetic sample, not a reproduction"
_NEW_YEAR_2020 = 1_577_836_800
_MAX_REPLIES, _MAX_DELAY_SECONDS, _USERS = 70, 120 * 3600, 1500
# The chance that a whole thread, a phrase of its source post or a reply reads like the other class.
_THREAD_NOISE, _PHRASE_NOISE, _REPLY_NOISE = 0.06, 0.12, 0.25
_REACTION_SHARE = 0.45  # the other replies are chatter, which both classes share


def is_sample(corpus_name: str) -> bool:
    return corpus_name in SAMPLES


def make_sample(language: str = "zh", events: int = 240, seed: int = 0) -> Corpus:
    phrases = {"zh": CHINESE, "en": ENGLISH}[language]
    # Only `random()` is promised to give the same stream in every Python version.
    draw = random.Random(seed).random
    draw_links = random.Random(f"links {seed}").random
    builder = CorpusBuilder()
    for number in range(events):
        event, rumor = f"{language}{number:05d}", number % 2 == 1
        # A few threads read wholly like the other class, so no model can score 1.
        reads_as_rumor = rumor != (draw() < _THREAD_NOISE)
        topic = _pick(list(phrases.topics), draw())
        start = _NEW_YEAR_2020 + int(draw() * 365 * 86_400)
        text = _source_text(phrases, topic, reads_as_rumor, draw)
        builder.label(event, rumor, topic)
        source = Post(text, start, int(10 ** (2 + 3 * draw())))
        count = int(_MAX_REPLIES ** draw())
        replies = [_reply(phrases, reads_as_rumor, start, draw) for _ in range(count)]
        builder.sources[event], *replies = _as_tree(event, [source, *replies], draw_links)
        builder.add_replies(event, replies)
    return builder.build(f"sample-{language}")


def _as_tree(event: str, posts: list[Post], draw: Callable[[], float]) -> list[Post]:
    """Each reply answers an earlier post, most often the source."""
    ids = [event, *(f"{event}-{number}" for number in range(1, len(posts)))]
    return [
        post._replace(
            id=ids[place],
            parent=_pick(ids[:place], draw() ** 3) if place else "",
            user=f"u{int(draw() * _USERS)}",
        )
        for place, post in enumerate(sorted(posts, key=lambda post: post.time))
    ]


def _pick(choices: list[str], uniform: float) -> str:
    return choices[int(uniform * len(choices))]


def _source_text(phrases: Phrases, topic: str, rumor: bool, draw: Callable[[], float]) -> str:
    claim = _pick(phrases.topics[topic], draw())
    return phrases.joiner.join(
        [
            _pick(phrases.openings[rumor != (draw() < _PHRASE_NOISE)], draw()),
            claim.format(_pick(phrases.places, draw()), n=2 + int(draw() * 40)),
            _pick(phrases.details, draw()),
            _pick(phrases.endings[rumor != (draw() < _PHRASE_NOISE)], draw()),
        ]
    )


def _reply(phrases: Phrases, rumor: bool, start: int, draw: Callable[[], float]) -> Post:
    reacts = draw() < _REACTION_SHARE
    choices = phrases.reactions[rumor != (draw() < _REPLY_NOISE)] if reacts else phrases.chatter
    delay = 60 + int(_MAX_DELAY_SECONDS * draw() ** 4)
    return Post(_pick(choices, draw()), start + delay, int(10 ** (1 + 2.6 * draw())))
