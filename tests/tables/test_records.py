"""Nested JSON of many shapes gives its posts and nothing else, or names that work."""

import ast
import json
import re

import pandas as pd
import pytest
from test_files import json_lines
from test_readers import pack

from rumor_keras import InputError, load_corpus
from rumor_keras.datasets.loading import load_posts
from rumor_keras.tables.options import TableOptions

A, B = "Tap water turns blue", "The library opens"


@pytest.fixture
def read(tmp_path):
    def read_json(*values, labelled=False, **options):
        text = json_lines(*values) if len(values) > 1 else json.dumps(values[0], indent=1)
        (tmp_path / "posts.json").write_text(text)
        return load_corpus(tmp_path / "posts.json", TableOptions(**options), labelled)

    return read_json


def both(make):
    return [make(number, text) for number, text in enumerate((A, B), 1)]


PLAIN = both(lambda n, text: {"id": n, "text": text})
KNOWN_TEXT = {
    "chat": {"name": "Our news", "id": 9, "messages": PLAIN},
    "titled": {"title": "A chat", "participants": [{"name": "Ann Lee"}], "log": PLAIN},
    "status": {"code": 200, "message": "all is well", "data": {"total": 2, "list": PLAIN}},
    "search": {"took": 3, "hits": {"hits": both(lambda n, t: {"_id": n, "_source": {"body": t}})}},
    "listing": {"kind": "L", "data": {"children": both(lambda n, t: {"data": {"body": t}})}},
    "graph": {"data": {"user": {"edges": both(lambda n, t: {"node": {"id": n, "text": t}})}}},
    "chatty": {"channel": {"topic": "We talk about everything that happens in town"}, "log": PLAIN},
    "paged": {"content": PLAIN, "totalPages": 1},
    "comments": {"comments": PLAIN},
    "strings": [A, B],
    "named strings": {"texts": [A, B]},
    "one column": {"text": [A, B]},
    "by id": {"a1": PLAIN[0], "b2": PLAIN[1]},
    "words": both(lambda n, text: {"id": n, "text": text.split()}),
    "runs": both(lambda n, text: {"text": [{"text": text[:4]}, {"text": text[4:]}]}),
    "marked up": both(lambda n, text: {"text": [text[:2], {"type": "b", "text": text[2:]}]}),
}
OTHER_TEXT = {
    "snippet.textDisplay": {"items": both(lambda n, t: {"id": n, "snippet": {"textDisplay": t}})},
    "post.record.text": {"feed": both(lambda n, t: {"post": {"record": {"text": t}}}), "c": "x"},
    "caption.text": both(lambda n, t: {"n": n, "data": {"headline": None, "caption": {"text": t}}}),
    "message.runs.text": both(lambda n, t: {"id": n, "message": {"runs": [{"text": t}]}}),
    "edges.node.text": both(lambda n, t: {"id": n, "edges": [{"node": {"text": t}}]}),
    "mblog.raw": {"ok": 1, "data": {"cards": both(lambda n, t: {"mblog": {"id": n, "raw": t}})}},
    "train.text": {"train": PLAIN, "test": [{"id": 3, "text": "c"}]},
    "words": both(lambda n, text: {"text": "", "words": text, "n": n}),
}


@pytest.mark.parametrize("name", KNOWN_TEXT)
def test_a_documents_one_list_is_its_table(read, name):
    assert read(KNOWN_TEXT[name]).post_texts() == [A, B]


@pytest.mark.parametrize("name", OTHER_TEXT)
def test_a_refusal_lists_names_that_work_and_the_likeliest_first(read, name):
    with pytest.raises(InputError, match="--text-column") as failure:
        read(OTHER_TEXT[name])
    names = ast.literal_eval(re.search(r"among ([^;]*)", str(failure.value))[1] + ",")
    assert names[0] == name and read(OTHER_TEXT[name], text=name).post_texts() == [A, B]
    assert all(any(read(OTHER_TEXT[name], text=other).post_texts()) for other in names)


def test_pages_on_lines_and_a_name_by_its_whole_way(read):
    pages = [{"messages": [post], "has_more": True} for post in PLAIN]
    assert read(*pages).post_texts() == read(*pages, text="messages.text").post_texts() == [A, B]


def test_pieces_in_chinese_get_no_spaces(read):
    assert read([{"id": 1, "text": ["快转", "井水", "OK", "now"]}]).post_texts() == [
        "快转井水OK now"
    ]


def test_a_label_is_reached_through_lists(read):
    tasks = [
        {"data": {"text": text}, "annotations": [{"result": [{"choices": choices}]}]}
        for text, choices in ((A, ["Fake", "Health"]), (B, ["Real"]))
    ]
    corpus = read(tasks, labelled=True, label="annotations.result.choices", rumor_labels="fake")
    assert (corpus.post_texts(), corpus.labels.tolist()) == ([A, B], [1, 0])


def test_replies_keep_their_tree_whether_they_are_nested_or_linked(read):
    def post(text, *replies):
        return {"post": {"record": {"text": text, "reply": {"root": {}}}}, "replies": [*replies]}

    blocked = {"blocked": True, "replies": [post("d")]}
    corpus = read({"thread": post("a", post("b", post("c"), blocked))}, text="post.record.text")
    assert (corpus.post_texts(), corpus.parents.tolist()) == (list("abcd"), [-1, 0, 1, 1])
    assert corpus.skipped == {"replies without a text": 1}
    assert load_corpus(corpus.to_dataframe(), labelled=False).tree_digest == corpus.tree_digest

    comments = [
        {"comment id": n, "parent": n - 1, "children": [n + 1], "content": "b", "user id": n}
        for n in range(2)
    ]
    source = {"content": "a", "time": "2020-03-03", "user id": 7}
    corpus = read({"source": source, "comment": comments}, text="source.content")
    assert (corpus.parents.tolist(), corpus.skipped) == ([-1, 0, 1], {})
    assert corpus.times[0] > 0 and corpus.to_dataframe()["user_id"].tolist() == ["7", "0", "1"]


@pytest.mark.parametrize("replies", [{"text": B}, {"7": {"text": B}}, {"data": [{"text": B}]}])
def test_replies_in_an_object(read, replies):
    assert read({"text": A, "replies": replies}).post_texts() == [A, B]


def test_a_lone_message_is_an_error_unless_it_is_asked_for(read):
    with pytest.raises(InputError, match="only errors from an API"):
        read({"message": "Unauthorized"})
    assert len(read({"message": A}, text="message")) == 1


def test_a_thread_that_was_saved_twice_is_read_once(read):
    thread = {"id": 1, "text": A, "replies": [{"id": 2, "text": B}, "no id"]}
    assert read(thread, thread).post_texts() == [A, B, "no id"]


@pytest.mark.parametrize(
    "more",
    [
        {"Comments": ["this one is fake"]},
        {"comments": [{"id": 1, "comment": "this one is fake"}]},
        {"comments": [{"text": "this one is fake", "created_by": 1}], "annotations": []},
    ],
)
def test_what_may_be_an_annotators_note_is_read_only_on_request(read, more):
    posts, key = [{"text": A} | more], next(iter(more))
    with pytest.raises(InputError, match=f"--replies-column {key}"):
        read(posts)
    assert read(posts, replies="none").post_texts() == [A]
    assert read(posts, replies=key).post_texts() == [A, "this one is fake"]
    assert len(load_posts(pd.DataFrame(posts), threads=False)) == 1


@pytest.mark.parametrize(
    "error",
    [
        {"errors": [{"message": "Rate limit exceeded", "code": 88}]},
        {"title": "Too Many Requests", "detail": "Too Many Requests", "status": 429},
        {"error": {"code": 403, "message": "No quota", "errors": [{"message": "No quota"}]}},
        {"error": "InvalidRequest", "message": "Post not found", "id": "7"},
        {"ok": 0, "msg": "请求过于频繁", "data": {"cards": []}},
        {"success": False, "message": "Log in first", "data": []},
        {"statusCode": 429, "body": "Too Many Requests"},
        {"status_code": 503, "text": "Try again later"},
    ],
)
def test_a_saved_error_is_no_post(read, tmp_path, error):
    with pytest.raises(InputError, match="holds no posts"):
        read(error)
    folder = pack(tmp_path / "pages", {"1.json": PLAIN, "2.json": error})
    for corpus in (read(PLAIN[0], error, PLAIN[1]), load_corpus(folder, labelled=False)):
        assert (corpus.post_texts(), corpus.skipped) == ([A, B], {"errors from an API": 1})


@pytest.mark.parametrize("line", [{"_meta": {"query": "tap water"}}, {"title": "Mine", "v": 2}])
def test_a_line_of_metadata_is_no_post(read, line):
    corpus = read(line, *PLAIN, {"id": 3})
    assert (corpus.post_texts(), corpus.skipped) == ([A, B, ""], {"records that are no posts": 1})
