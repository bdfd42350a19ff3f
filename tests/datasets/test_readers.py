"""Each public layout, in small invented copies with the quirks of the real ones."""

import io
import json
import tarfile
import time
import zipfile
from dataclasses import fields

import pytest
from conftest import posts_of

from rumor_keras import InputError, load_corpus
from rumor_keras.corpus import RUMOR_CLASSES
from rumor_keras.datasets import ced
from rumor_keras.datasets.catalog import CATALOG
from rumor_keras.datasets.loading import reading_report
from rumor_keras.datasets.sample import make_sample
from rumor_keras.tables.options import TableOptions, flag
from rumor_keras.utils import archives

NOON = 1_372_478_400  # 2013-06-29 12:00 in Beijing
API_NOON = "Sat Jun 29 12:00:00 +0800 2013"


def pack(path, files):
    """Write `files` as a folder, zip or tar, by the ending of `path`."""
    encoded = {
        name: (value if isinstance(value, str) else json.dumps(value)).encode()
        for name, value in files.items()
    }
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in encoded.items():
                archive.writestr(name, content)
    elif ".tar" in path.suffixes:
        with tarfile.open(path, "w" if path.suffix == ".tar" else "w:gz") as archive:
            for name, content in encoded.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    else:
        for name, content in encoded.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(content)
    return path


CED = {
    "x/CED_Dataset/rumor-repost/1_a.json": [
        {"text": "后来", "date": "2013-06-29 13:00:00"},
        {"text": "隔年", "date": "01月22日 17:09"},
        {"text": "", "date": "2013-06-29 12:30:00"},
    ],
    "x/CED_Dataset/non-rumor-repost/2_b.json": [],
    "x/CED_Dataset/non-rumor-repost/._2_b.json": "junk",
    "x/CED_Dataset/non-rumor-repost/3_c.json": [{"text": "孤", "date": "2013-06-29 13:00:00"}],
    "x/CED_Dataset/original-microblog/1_a.json": {"text": "甲", "time": API_NOON, "user": "empty"},
    "x/CED_Dataset/original-microblog/2_b.json": {
        "text": "乙",
        "time": NOON,
        "user": {"followers": 7},
    },
    "x/CED_Dataset/original-microblog/3_c.json": '{"text": "cut of',
    "x/rumors_v170613.json": "{}",
}


@pytest.mark.parametrize("name", ["ced.tar.gz", "ced.zip", "unpacked"])
def test_ced(tmp_path, name):
    corpus = load_corpus(pack(tmp_path / name, CED))
    assert (corpus.ids.tolist(), corpus.labels.tolist()) == (["1_a", "2_b"], [1, 0])
    assert posts_of(corpus) == [
        ("甲", NOON, None),
        ("", NOON + 1800, None),
        ("后来", NOON + 3600, None),
        ("隔年", 1_390_381_740, None),
    ]
    assert posts_of(corpus, 1) == [("乙", NOON, 7)]
    assert corpus.skipped == {
        "events without a source post": 1,
        "posts of skipped events": 1,
        "unreadable files": 1,
    }
    assert "expected 3,387 events, found 2 events" in reading_report(corpus)
    assert "differ from the copy" in reading_report(corpus)


@pytest.mark.parametrize("zone", ["Asia/Shanghai", "America/Los_Angeles"])
def test_the_time_zone_and_the_order_of_files_change_nothing(tmp_path, monkeypatch, zone):
    table = tmp_path / "posts.csv"
    table.write_text("text,label,time\na,1,2020-03-08 02:30\nb,0,2020年3月3日 21:48\n", "utf-8")
    layouts = [CED, KWON, pheme_files("", "source-tweet"), COVID]

    def digests(prefix, step):
        copies = [dict(list(files.items())[::step]) for files in layouts]
        paths = [pack(tmp_path / f"{prefix}{n}.tar.gz", files) for n, files in enumerate(copies)]
        return [load_corpus(path).digest for path in [*paths, table]]

    here = digests("here", 1)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        there = digests("there", -1)
    time.tzset()
    assert there == here


@pytest.mark.parametrize(
    "labels",
    [
        {"Weibo.txt": "eid:10\tlabel:1\t10 11\r\neid:20\tlabel:0\t20\r\n"},
        {"weibo_id_label.txt": "10 1\n20 0\n"},
        {"Weibo.txt": '"EID:10";"label:1"\neid:20,label:0\n'},
    ],
)
@pytest.mark.parametrize("name", ["rumdect.zip", "rumdect"])
def test_ma_weibo(tmp_path, labels, name):
    thread = [
        {"t": NOON, "text": "源", "followers_count": 5, "parent": None},
        {
            "t": NOON + 9,
            "text": "假的",
            "original_text": "假的//@某人:真的",
            "followers_count": 600,
        },
        {"t": NOON - 5, "text": "", "followers_count": 0},
    ]
    corpus = load_corpus(
        pack(tmp_path / name, {"Weibo/10.json": thread, "Weibo/30.json": thread} | labels)
    )
    assert (corpus.name, corpus.labels.tolist()) == ("ma-weibo", [1])
    assert posts_of(corpus) == [("源", NOON, 5), ("", NOON - 5, 0), ("假的", NOON + 9, 600)]
    assert corpus.skipped["events without a label"] == 1
    assert corpus.skipped["events without a source post"] == 1


def status(key, text, followers=1, **more):
    user = None if followers is None else {"followers_count": followers}
    return {"id": key, "created_at": API_NOON, "text": text, "user": user, **more}


COVID = {
    "d/same_event.txt": [["1", "2"]],
    "d/rumor/1/detail.json": status("1", '源<span><img alt=[泪] src="x" /></span>&amp;', 9),
    "d/rumor/1/reposts.json": [
        status("1", "源"),
        status("5", "假//<a href='/n/a'>@a</a>:真", None),
    ],
    "d/rumor/1/comments.json": [
        status("6", "评", 2, comments=[status("7", "再评", 3, comments=False)]),
        status("6", "评", 2),
    ],
    "d/rumor/2/detail.json": status("2", "同一谣言"),
    "d/non-rumor/3/comments.json": [status("8", "无源")],
}


def test_covid_weibo(tmp_path):
    corpus = load_corpus(pack(tmp_path / "covid.tar.gz", COVID))
    assert posts_of(corpus) == [
        ("源[泪]&", NOON, 9),
        ("评", NOON, 2),
        ("再评", NOON, 3),
        ("假", NOON, None),
    ]
    assert corpus.stories.tolist() == ["1", "1"]
    assert corpus.skipped["repeated replies"] == 1
    assert corpus.skipped["replies that repeat their source"] == 1
    assert corpus.skipped["events without a source post"] == 1


def tweet_line(
    clock, text, rest="</t> bob 120 3 9 0 0 0 <n>B</n> <ud>x</ud> <t>London</t> <l>UK</l>"
):
    return f"1 2 NULL NULL <d>2013-06-29 {clock}</d> <s>web</s> <t>{text}{rest}\r\n"


KWON = {
    "Ordered_tweets/Rumors_Yeti.txt": tweet_line("05:00:00", "two\r\nlines")
    + tweet_line("04:00:00", "a &amp; b")
    + tweet_line("06:00:00", "cut", ""),
    "Ordered_tweets/Information_Rain.txt": "stray\n" + tweet_line("04:00:00", "rain"),
}


def test_kwon(tmp_path):
    corpus = load_corpus(pack(tmp_path / "kwon.tar.gz", KWON))
    assert corpus.labels.tolist() == [0, 1] and corpus.skipped == {"unreadable lines": 1}
    assert posts_of(corpus, 1) == [
        ("a & b", NOON, 120),
        ("two\nlines", NOON + 3600, 120),
        ("cut", NOON + 7200, None),
    ]


def test_kwon_with_old_mac_line_ends(tmp_path):
    lines = (tweet_line("04:00:00", "a") + tweet_line("05:00:00", "b")).replace("\n", "")
    assert load_corpus(pack(tmp_path / "kwon", {"Rumors_Yeti.txt": lines})).post_texts() == [
        "a",
        "b",
    ]


def pheme_files(ending, source):
    return {
        f"p/storm{ending}/rumours/1/{source}/1.json": status(1, "a &amp; b", 4),
        f"p/storm{ending}/rumours/1/reactions/1.json": status(1, "a &amp; b", 4),
        f"p/storm{ending}/rumours/1/reactions/2.json": status(2, "really?", 5),
        f"p/storm{ending}/rumours/1/annotation.json": {},
        f"p/vote{ending}/non-rumours/3/{source}/3.json": status(3, "alone", 6),
    }


def test_pheme_gzipped_under_a_bzip2_name(tmp_path):
    corpus = load_corpus(pack(tmp_path / "pheme.tar.bz2", pheme_files("", "source-tweet")))
    assert (corpus.topics.tolist(), corpus.labels.tolist()) == (["storm", "vote"], [1, 0])
    assert posts_of(corpus) == [("a & b", NOON, 4), ("really?", NOON, 5)]
    assert corpus.skipped == {"replies that repeat their source": 1}


def links(corpus):
    return corpus.to_dataframe()[["id", "parent_id", "user_id"]].fillna("").to_numpy().tolist()


def veracity_files():
    notes = {"1": {"misinformation": "1", "true": 0}, "2": {"misinformation": 0, "true": "1"}}
    notes |= {"3": {"misinformation": 0}, "4": None}
    files = {}
    for event, note in notes.items():
        thread = f"storm-all-rnr-threads/{'rumours' if note else 'non-rumours'}/{event}"
        files[f"{thread}/source-tweets/{event}.json"] = status(event, "a", user={"id": 7})
        files[f"{thread}/annotation.json"] = note or {}
    thread = "storm-all-rnr-threads/rumours/1"
    return files | {
        f"{thread}/reactions/11.json": status(11, "b", in_reply_to_status_id=1),
        f"{thread}/reactions/13.json": status(13, "c", in_reply_to_status_id=12),
        f"{thread}/structure.json": {"1": {"11": {"12": {"13": []}}}},
    }


def test_pheme_veracity_has_four_classes_and_bridges_a_deleted_tweet(tmp_path):
    corpus = load_corpus(pack(tmp_path / "v", veracity_files()))
    assert (corpus.name, corpus.labels.tolist()) == ("pheme-veracity", [1, 2, 3, 0])
    assert links(corpus)[:3] == [["1", "", "7"], ["11", "1", ""], ["13", "11", ""]]


@pytest.mark.parametrize(
    ("options", "classes", "labels"),
    [
        ({"ignore_labels": ["true"]}, ("non-rumor", "false", "unverified"), [1, 2, 0]),
        ({"rumor_labels": "false", "ignore_labels": "unverified"}, RUMOR_CLASSES, [1, 0, 0]),
        ({"rumor_labels": ["false", "true", "unverified"]}, RUMOR_CLASSES, [1, 1, 1, 0]),
    ],
)
def test_label_options_make_fewer_classes_under_another_name(tmp_path, options, classes, labels):
    corpus = load_corpus(pack(tmp_path / "v", veracity_files()), TableOptions(**options))
    assert (corpus.classes, corpus.labels.tolist()) == (classes, labels)
    assert corpus.name.startswith("pheme-veracity, ")


@pytest.mark.parametrize("option", [o.name for o in fields(TableOptions) if o.name != "multiclass"])
def test_no_option_is_dropped_for_a_whole_corpus(tmp_path, chinese, option):
    for corpus in ("sample", pack(tmp_path / "v", veracity_files())):
        with pytest.raises(InputError, match=flag(option)):
            load_corpus(corpus, TableOptions(**{option: "day-first"}))
    with pytest.raises(InputError, match=rf"TableOptions\({option}="):
        load_corpus(chinese, TableOptions(**{option: "day-first"}))


TWEET = str((NOON * 1000 - 1_288_834_974_657) << 22)


def twitter_files(folder):
    a, b, c = (str([user, TWEET, delay]) for user, delay in ("a0", "b2", "c3"))
    edges = [(b, b), (a, b), ("['ROOT', 'ROOT', '0.0']", a), (b, c), (a, c), (a, b)]
    return {
        f"{folder}/label.txt": f"unverified:{TWEET}\r\nmaybe:5\r\n",
        f"{folder}/source_tweets.txt": f'{TWEET}\t"{folder}" URL\r\n',
        f"{folder}/tree/{TWEET}.txt": "".join(f"{start}->{end}\n" for start, end in edges),
    }


def test_twitter15_takes_its_times_from_the_id_and_one_parent_for_each_node(tmp_path):
    corpus = load_corpus(pack(tmp_path / "mine", twitter_files("x")))
    assert posts_of(corpus) == [
        ('"x" URL', NOON, None),
        *(("", NOON + s, None) for s in (120, 180)),
    ]
    assert (corpus.labels.tolist(), corpus.parents.tolist()) == ([3], [-1, 0, 1])
    assert [user for *_, user in links(corpus)] == ["a", "b", "c"]
    assert corpus.skipped == {"unreadable lines": 1}
    bare = {name.removeprefix("x/"): text for name, text in twitter_files("x").items()}
    assert load_corpus(pack(tmp_path / "mine.zip", bare)).digest == corpus.digest


def test_one_archive_holds_both_twitter_corpora_and_the_stories_lie_beside(tmp_path, monkeypatch):
    monkeypatch.setenv("RUMOR_KERAS_DATA", str(tmp_path))
    files = twitter_files("twitter15") | twitter_files("twitter16")
    with pytest.raises(InputError, match="holds both twitter15 and twitter16"):
        load_corpus(pack(tmp_path / "rumdetect2017.zip", files))
    assert load_corpus(pack(tmp_path / "both", files) / "twitter16").name == "twitter16"
    assert load_corpus("twitter16").sources.post_texts() == ['"twitter16" URL']
    pack(tmp_path, {"twitter-stories/Twitter16_label_All.txt": f"false\tE1\t{TWEET}\t2\n"})
    assert [load_corpus(f"twitter{year}").topics[0] for year in (15, 16)] == ["", "E1"]


def test_the_older_corpora_keep_their_ids_parents_and_users(tmp_path):
    posts = [{"mid": "s", "uid": 1, "parent": None, "t": 1}]
    posts += [
        {"mid": m, "uid": u, "parent": p, "t": u} for m, u, p in (("a", 2, "s"), ("b", 3, "a"))
    ]
    reposts = [post | {"text": "", "date": f"2013-06-29 12:0{post['t']}:00"} for post in posts[1:]]
    lines = ["1 7 NULL NULL", "2 8 7 1", "3 9 8 2"]
    comment = status("8", "a", user={"id": 2}, comments=[status("9", "b", user={"id": 3})])
    layouts = {
        "sab": [
            {"Weibo/1.json": posts, "Weibo.txt": "eid:1\tlabel:1"},
            {
                "rumor-repost/0_s_1.json": reposts,
                "original-microblog/0_s_1.json": {"text": "", "time": NOON},
            },
        ],
        "789": [
            {"R_a.txt": "".join(f"{x} <d>2013-06-29 04:0{x[0]}:00</d> <t>a</t>\n" for x in lines)},
            {
                "rumor/7/detail.json": status("7", "", user={"id": 1}),
                "rumor/7/comments.json": [comment],
            },
        ],
    }
    for (s, a, b), copies in layouts.items():
        for number, files in enumerate(copies):
            corpus = load_corpus(pack(tmp_path / f"{s}{number}", files))
            assert links(corpus) == [[s, "", "1"], [a, s, "2"], [b, a, "3"]]


def test_a_corpus_with_an_endless_post_is_refused(tmp_path):
    with pytest.raises(InputError, match="over 50,000 characters"):
        load_corpus(pack(tmp_path / "k", {"R_a.txt": tweet_line("04:00:00", "a" * 50_001)}))


def test_constraint_keeps_its_published_split(tmp_path):
    names = CATALOG["constraint"].reader.PART_OF_FILE
    corpus = load_corpus(
        pack(tmp_path / "c", dict.fromkeys(names, 'id,tweet,label\n1,"a, b",fake\n2,NA,real\n'))
    )
    assert corpus.parts.tolist() == ["train"] * 2 + ["validation"] * 2 + ["test"] * 2
    assert len(set(corpus.ids)) == 6
    assert (corpus.post_texts()[:2], corpus.labels.tolist()[:2]) == (["a, b", "NA"], [1, 0])


def test_constraint_saved_again_by_a_spreadsheet_loses_nothing(tmp_path):
    files = dict.fromkeys(CATALOG["constraint"].reader.PART_OF_FILE, "id,tweet,label\n1,é,fake\n")
    clean = load_corpus(pack(tmp_path / "clean", files))
    again = pack(tmp_path / "again", files)
    (train,) = again.rglob("Constraint_Train.csv")
    train.write_bytes("My copy\r\nID;Tweet;Label\r\n1;é;Fake\r\n;;\r\n".encode("cp1252"))
    assert load_corpus(again).digest == clean.digest
    train.write_text("id,tweet,label\n1,a,fake\n2,b,\n")
    with pytest.raises(InputError, match=r"again: Constraint_Train\.csv: line 3 has no label"):
        load_corpus(again)


def test_a_corpus_is_parsed_once_until_its_file_or_its_cache_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("RUMOR_KERAS_CACHE", str(tmp_path / "cache"))
    reads, read = [], ced.read
    monkeypatch.setattr(ced, "read", lambda path: reads.append(path) or read(path))
    path = pack(tmp_path / "ced.zip", CED)
    assert load_corpus(path).digest == load_corpus(path).digest and len(reads) == 1
    (stored,) = (tmp_path / "cache/corpora").iterdir()
    stored.unlink()
    stored.write_bytes(b"damaged")
    assert len(load_corpus(path)) == 2 and len(reads) == 2
    pack(path, {name: value for name, value in CED.items() if "2_b" not in name})
    assert len(load_corpus(path)) == 1


@pytest.mark.parametrize("name", ["ced.tar.gz", "ced.zip", "ced.tar"])
@pytest.mark.parametrize("kept", [0.2, 0.6, 0.99])
def test_a_cut_off_archive_is_refused(tmp_path, name, kept):
    path = pack(tmp_path / name, CED)
    content = path.read_bytes().rstrip(b"\0") if name == "ced.tar" else path.read_bytes()
    path.write_bytes(content[: int(len(content) * kept)])
    with pytest.raises(InputError, match="cut off or damaged"):
        load_corpus(path)


@pytest.mark.parametrize("name", ["ced.tar.gz", "ced.zip"])
def test_archives_are_limited_in_size_and_never_unpacked(tmp_path, monkeypatch, name):
    folder = tmp_path / "inner"
    folder.mkdir()
    path = pack(folder / name, CED | {"../escaped.json": "{}"})
    monkeypatch.chdir(folder)
    assert len(load_corpus(path)) == 2
    assert sorted(tmp_path.rglob("*")) == [folder, path]
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 100)
    path.touch()  # or the cache would answer
    with pytest.raises(InputError, match="more than the limit"):
        load_corpus(path)


def test_an_unknown_layout_or_name_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no table and no known corpus"):
        load_corpus(pack(tmp_path / "other.zip", {"a.png": "", "b.png": ""}))
    with pytest.raises(InputError, match="no such file, folder or corpus"):
        load_corpus("cde")


def test_the_sample_is_seeded_and_has_every_column(chinese):
    assert make_sample("zh").digest == chinese.digest != make_sample("zh", seed=1).digest
    assert len(set(chinese.topics)) == 5 and chinese.hours.max() > 96
    assert chinese.followers.min() < 80 and chinese.followers.max() > 700
    assert chinese.parents.max() > 0 and chinese.user_codes.min() >= 0


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("ced", (3387, 1538, 1_278_567)),
        ("covid-weibo", (554, 407, 40_291)),
        ("pheme", (5802, 1972, 103_212 - 772)),
        ("constraint", (10_700, 5100, 10_700)),
        ("pheme-veracity", (6425, 638, 104_582)),
        ("twitter15", (1490, 370, 599_196)),
        ("twitter16", (818, 205, 347_828)),
    ],
)
def test_real_corpora_are_read_whole(real_corpus, name, counts):
    corpus = real_corpus(name)
    assert (len(corpus), (corpus.labels == 1).sum(), len(corpus.text_ids)) == counts
    assert corpus.digest == CATALOG[name].digest


def test_a_null_count_or_time_costs_only_that_value(tmp_path):
    thread = [{"t": NOON, "text": "源", "followers_count": None}, {"t": None, "text": "转"}]
    files = {"Weibo/10.json": thread, "Weibo.txt": "eid:10\tlabel:1\t10\n"}
    corpus = load_corpus(pack(tmp_path / "rumdect", files))
    assert (corpus.post_texts(), corpus.skipped) == (["源", "转"], {})
    nameless = {
        name: tweet | {"user": None} for name, tweet in pheme_files("", "source-tweet").items()
    }
    assert len(load_corpus(pack(tmp_path / "pheme", nameless)).text_ids) == 3


def test_a_copy_that_differs_is_told_what_the_reference_lacks(tmp_path):
    assert "which lacks comments.json" in reading_report(load_corpus(pack(tmp_path / "c", COVID)))


def test_kwon_under_its_short_names_and_in_a_layout_that_is_not_read(tmp_path):
    files = dict.fromkeys(("N_Rain.txt", "R_Yeti.txt"), tweet_line("04:00:00", "a"))
    assert load_corpus(pack(tmp_path / "short", files)).labels.tolist() == [0, 1]
    with pytest.raises(InputError, match=r"R_<topic>\.txt.*<d>time</d>"):
        load_corpus(pack(tmp_path / "other", {"N_Airfrance.json": [{"text": "a"}]}))
