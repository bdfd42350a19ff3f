"""Downloads, from a server on loopback."""

import random
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from test_readers import CED, TWEET, pack, twitter_files

from rumor_keras import InputError, load_corpus
from rumor_keras.cli import main
from rumor_keras.datasets.catalog import CATALOG
from rumor_keras.datasets.needs import WEIBO


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """`serve(how)` points `ced` at the server, and returns the requests that it gets."""
    archive, requests = pack(tmp_path / "served.tar.gz", CED).read_bytes(), []

    both = twitter_files("twitter15") | twitter_files("twitter16")
    trees = pack(tmp_path / "trees.zip", both).read_bytes()
    filler = {"filler.txt": random.Random(0).randbytes(400_000).hex()}
    large = pack(tmp_path / "large.tar.gz", CED | filler).read_bytes()
    monkeypatch.setattr("rumor_keras.datasets.download._WAIT_SECONDS", (0, 0, 0))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            body = {"/page": b"<html>moved</html>", "/short": archive[:-40]}.get(self.path, archive)
            body = {"/trees": trees, "/stories": f"true\tE1\t{TWEET}\n".encode()}.get(
                self.path, body
            )
            if self.path in ("/flaky", "/changed"):
                return self.flaky()
            self.send_response(404 if self.path == "/missing" else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:50] if self.path == "/dropped" else body)

        def flaky(self):
            """Busy at first. Then it breaks off after a third of the file, twice."""
            if len(requests) == 1:
                return self.send_error(503)
            tag = f'"{len(requests)}"' if self.path == "/changed" else '"1"'
            resumes = self.headers.get("If-Range") == tag
            start = int(self.headers["Range"][6:-1]) if resumes else 0
            requests[-1] = start
            self.send_response(206 if resumes else 200)
            self.send_header("ETag", tag)
            self.send_header("Content-Length", str(len(large) - start))
            self.end_headers()
            self.wfile.write(large[start:][: len(large) // 3 if len(requests) < 4 else None])

        def log_message(self, *arguments):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("RUMOR_KERAS_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("RUMOR_KERAS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("RUMOR_KERAS_OFFLINE", "0")
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def point_at(how, events=2):
        url = f"http://127.0.0.1:{server.server_port}/{how}"
        entry = replace(CATALOG["ced"], downloads={"ced.tar.gz": url}, expected_events=events)
        monkeypatch.setitem(CATALOG, "ced", entry)
        if how == "closed":
            server.shutdown()
            server.server_close()
        return requests

    yield point_at
    server.shutdown()
    server.server_close()


def test_one_download_brings_both_twitter_corpora_and_their_stories(serve, monkeypatch):
    requests, entry = serve(""), CATALOG["twitter15"]
    server = CATALOG["ced"].downloads["ced.tar.gz"]
    files = {f: server + ("trees" if f == entry.file else "stories") for f in entry.downloads}
    monkeypatch.setitem(CATALOG, "twitter15", replace(entry, downloads=files, expected_events=1))
    assert load_corpus("twitter15").topics.tolist() == ["E1"]
    monkeypatch.setenv("RUMOR_KERAS_OFFLINE", "1")
    assert load_corpus("twitter16").topics.tolist() == ["E1"] and len(requests) == 3


def test_a_corpus_downloads_once(serve, tmp_path):
    requests = serve("whole")
    assert len(load_corpus("ced")) == len(load_corpus("ced")) == 2
    assert len(requests) == 1
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["ced.tar.gz"]


@pytest.mark.parametrize(
    ("how", "events"),
    [("missing", 2), ("dropped", 2), ("page", 2), ("short", 2), ("closed", 2), ("whole", 3)],
)
def test_a_failed_download_leaves_nothing_and_says_what_to_put_where(serve, tmp_path, how, events):
    serve(how, events)
    with pytest.raises(InputError) as failure:
        load_corpus("ced")
    assert f"/{how} as {tmp_path / 'data' / 'ced.tar.gz'}" in str(failure.value)
    assert not list((tmp_path / "data").iterdir())


@pytest.mark.parametrize("how", ["flaky", "changed"])
def test_a_download_is_tried_again_and_resumes_unless_the_file_changed(serve, tmp_path, how):
    requests = serve(how)
    assert len(load_corpus("ced")) == 2
    assert (tmp_path / "data/ced.tar.gz").read_bytes() == (tmp_path / "large.tar.gz").read_bytes()
    _, *starts = requests
    assert starts[0] < starts[1] < starts[2] if how == "flaky" else starts == [0, 0, 0]


def test_a_data_folder_that_cannot_be_written_sends_downloads_to_the_cache(serve, tmp_path):
    serve("whole")
    (tmp_path / "data").write_text("not a folder")
    assert len(load_corpus("ced")) == 2
    assert (tmp_path / "cache/downloads/ced.tar.gz").exists()


def test_an_experiment_takes_the_original_then_the_stand_in_then_the_sample(
    serve, tmp_path, monkeypatch
):
    requests = serve("whole")
    monkeypatch.setenv("RUMOR_KERAS_OFFLINE", "1")
    name, why = WEIBO.choose()
    assert (name, requests) == ("sample-zh", []) and "forbids downloads" in why
    monkeypatch.setenv("RUMOR_KERAS_OFFLINE", "0")
    name, why = WEIBO.choose()
    assert name == "ced" and "ma-weibo is not on this machine" in why
    pack(
        tmp_path / "data/rumdect.zip",
        {"Weibo/1.json": [{"t": 1, "text": "源"}], "Weibo.txt": "1 1"},
    )
    assert WEIBO.choose()[0] == "ma-weibo"


def test_one_command_tries_a_failed_download_once(serve, tmp_path):
    requests = serve("missing")
    with pytest.raises(SystemExit) as end:
        main(["reproduce", "table2", "figure2", "--out", str(tmp_path / "results")])
    assert (end.value.code, requests) == (0, ["/missing"])
    assert (tmp_path / "results/sample/figure2.png").exists()


def test_kwon_is_never_downloaded(serve):
    with pytest.raises(InputError, match=r"has no public download.*BFGAVZ"):
        load_corpus("kwon")
