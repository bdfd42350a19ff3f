"""A tweet has the same text on every route."""

import json

import pandas as pd
import pytest
from test_readers import pack, status

from rumor_keras import load_corpus
from rumor_keras.utils import archives

ESCAPED, WHOLE = "Salt &amp; onions &gt; pills, &amp;amp; so", "Salt & onions > pills, &amp; so"


def texts(data):
    return load_corpus(data, labelled=False).post_texts()


@pytest.mark.parametrize("column", ["id_str", "conversation_id", "tweet_id", "retweet_count"])
def test_an_export_is_decoded_as_a_corpus_is(tmp_path, column):
    corpus = pack(tmp_path / "c", {"s/rumours/1/source-tweet/1.json": status(1, ESCAPED)})
    frame = pd.DataFrame({"text": [ESCAPED], column: 1})
    frame.to_csv(tmp_path / "a.csv")
    frame.to_json(tmp_path / "a.json")
    for route in (corpus, frame, tmp_path / "a.csv", tmp_path / "a.json"):
        assert texts(route) == [WHOLE]
    assert texts(load_corpus(corpus).to_dataframe()) == [WHOLE]


@pytest.mark.parametrize("word", ["tweet", "post"])
def test_whole_texts_and_parents_under_old_and_new_names(tmp_path, word):
    def tweet(key, text, kind, other):
        references = [{"type": kind, "id": other}]
        return {"id": key, "conversation_id": "1", "text": text, f"referenced_{word}s": references}

    posts = [tweet("1", "RT @a: Salt…", "retweeted", "9"), tweet("2", "b", "replied_to", "1")]
    posts.append(tweet("3", "c…", "replied_to", "2") | {f"note_{word}": {"text": "cut"}})
    original = {"id": "9", "text": "Salt…", f"note_{word}": {"text": ESCAPED}}
    pack(tmp_path, {"a.json": {"data": posts, "includes": {f"{word}s": [original]}}})
    corpus = load_corpus(tmp_path / "a.json", labelled=False)
    assert (corpus.post_texts(), corpus.parents.tolist()) == ([WHOLE, "b", "cut"], [-1, 0, 1])


@pytest.mark.parametrize("name", ["x.zip", "x", "x.tar"])
def test_an_x_archive_gives_its_long_posts_and_may_hold_a_large_video(tmp_path, monkeypatch, name):
    cut = [f"{ESCAPED[:27]}… https://t.co/abc", f"@ann {ESCAPED[:27]}…", "Salt…"]
    tweets = [{"tweet": {"id_str": str(n), "full_text": text}} for n, text in enumerate(cut)]
    notes = [{"noteTweet": {"noteTweetId": "7", "core": {"text": "Salt & onions > pills, truly"}}}]
    files = {
        "data/tweets_media/1.mp4": "x" * 2000,
        "data/tweets.js": f"window.YTD.tweets.part0 = {json.dumps(tweets)}",
        "data/note-tweet.js": f"window.YTD.note_tweet.part0 = {json.dumps(notes)}",
    }
    monkeypatch.setattr(archives, "MAX_MEMBER_BYTES", 1000)
    expected = ["Salt & onions > pills, truly", "@ann Salt & onions > pills, truly", "Salt…"]
    assert texts(pack(tmp_path / name, files)) == expected
    assert texts(pack(tmp_path / "alone", files) / "data/tweets.js") == expected
