"""Rows become threads by their ids and links, and a repeated row is read once."""

import pytest

from rumor_keras import InputError, load_corpus
from rumor_keras.tables.options import TableOptions


@pytest.fixture
def read(tmp_path):
    def read_rows(*rows, labelled=False, **options):
        (tmp_path / "posts.csv").write_text("\n".join(rows) + "\n")
        return load_corpus(tmp_path / "posts.csv", TableOptions(**options), labelled)

    return read_rows


def tree(corpus):
    return "".join(corpus.post_texts()), corpus.parents.tolist()


def test_links_alone_form_threads(read):
    rows = ["n,to,by,text,label", "3,2.0,u,c,", "1,,v,a,1", "8,7,u,x,0", "2,1.0,w,b,"]
    corpus = read(*rows, labelled=True, id="n", parent="to", user="by")
    assert (tree(corpus), corpus.ids.tolist()) == (("acbx", [-1, 2, 0, -1]), ["1", "8"])
    assert corpus.to_dataframe()["user_id"].tolist() == ["v", "u", "w", "u"]


def test_ids_may_start_again_in_each_thread(read):
    rows = ["1,,a", "2,1,b", "1,,x", "2,1,y", "3,2,z"]
    assert tree(read("id,parent_id,text", *rows)) == ("abxyz", [-1, 0, -1, 0, 1])
    mixed = ["k,3,2,z", "j,2,1,b", "k,2,1,y", "j,1,,a", "k,1,,x"]
    assert tree(read("event_id,id,parent_id,text", *mixed)) == ("xzyab", [-1, 2, 0, -1, 0])


def test_a_cycle_is_one_thread(read):
    assert tree(read("id,parent_id,text", "1,2,a", "2,1,b", "3,3,c")) == ("abc", [-1, 0, -1])


def test_the_post_without_a_parent_is_the_source_even_if_it_is_later(read):
    rows = ["event_id,id,parent_id,text,time", "e,2,1,b,2020-01-01", "e,1,,a,2020-01-02"]
    assert tree(read(*rows)) == ("ab", [-1, 0])


def test_a_tweet_that_answers_another_joins_it_only_if_it_cannot_stand_alone(read):
    rows = ["id,in_reply_to_status_id,text,label", "1,,a,1", "2,1,b,", "3,2,c,", "4,1,d,0"]
    assert tree(read(*rows, labelled=True)) == ("abcd", [-1, 0, 1, -1])
    assert len(read(*rows)) == 4 and len(read(*rows, parent="in_reply_to_status_id")) == 1


def test_a_rounded_parent_is_refused(read):
    with pytest.raises(InputError, match=r"line 3 is an id that lost.*--parent-column none"):
        read("id,parent_id,text", "1499114751783497701,,a", "2,1.499114751783498e+18,b")


def test_repeats_are_read_once_but_each_row_to_score_stays(read):
    rows = ["id,text,label", "1,a,1", "2,a,1", "1,a,1", "1,b,1", ",c,0", ",c,0"]
    corpus = read(*rows, labelled=True)
    assert (tree(corpus)[0], corpus.skipped) == ("aabcc", {"repeated posts": 1})
    assert len(read(*rows)) == 6
    threads = read("id,thread,text,label", "1,1,a,1", "2,1,b,", "1,1,a,", "2,1,b,", labelled=True)
    assert (tree(threads), threads.skipped) == (("ab", [-1, 0]), {"repeated posts": 2})


def test_an_event_id_that_is_empty_throughout_joins_nothing(read):
    assert read("event_id,id,text", ",7,a", ",8,b").ids.tolist() == ["7", "8"]
