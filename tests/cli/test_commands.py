"""The commands on a user's own table, as a new user would try them."""

import csv
import io
import json
import random

import numpy as np
import pandas as pd
import pytest
from conftest import python, threads
from tiny_encoder import write_encoder

from rumor_keras import Detector
from rumor_keras.detector.explanation import without_words

POST = "紧急扩散，北港地铁全线停运，现场围了不少人，马上就删！"
HOSTILE = ["=1+1", "@SUM(A1)", "<script>alert(1)</script>", r"$x$ \input{secret}", ""]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("language", ["zh", "en"])
def test_a_200_row_csv_goes_through_train_evaluate_predict_and_explain(
    cli, tmp_path, chinese, english, language
):
    posts = (chinese if language == "zh" else english).sources.take(np.arange(200))
    names = np.array(["非谣言", "谣言"] if language == "zh" else ["real", "fake"])
    table, model = tmp_path / "posts.csv", tmp_path / "model"
    columns, encoding = (
        (["文本", "标签"], "gb18030") if language == "zh" else (["Tweet", "Label"], "utf-8")
    )
    frame = pd.DataFrame(dict(zip(columns, [posts.post_texts(), names[posts.labels]], strict=True)))
    frame.to_csv(table, index=False, encoding=encoding)

    scores = json.loads(cli("train", table, "--out", model, "--json"))
    assert (scores["model"], scores["language"], scores["split"]) == (
        "rdnn-plus",
        language,
        "grouped",
    )
    assert scores["accuracy"] > scores["baselines"]["majority"]["accuracy"] + 0.15
    assert (scores["events"], scores["training_events"], scores["beats_majority"]) == (
        40,
        200,
        True,
    )
    assert "--overwrite" in cli("train", table, "--out", model, fails=True)

    evaluated = json.loads(cli("evaluate", model, table, "--json"))
    assert evaluated["seen_in_training"] == scores["training_events"]
    assert "was in the training data" in cli("evaluate", model, table)
    predicted = rows_of(cli("predict", model, table))
    assert [row["event_id"] for row in predicted] == [str(n) for n in range(1, 201)]
    right = (np.array([row["label"] for row in predicted]) == "rumor") == posts.labels
    assert right.mean() == pytest.approx(evaluated["accuracy"])

    shown = cli("explain", model, table, "--event", "2", "--html", tmp_path / "why.html")
    probability = f"probability {float(predicted[1]['probability']):.3f}"
    assert probability in shown and probability in (tmp_path / "why.html").read_text("utf-8")


@pytest.mark.parametrize("model", ["auto", "rdnn"])
def test_several_classes_go_through_train_evaluate_predict_and_explain(
    cli, tmp_path, english, model
):
    table, folder = tmp_path / "posts.csv", tmp_path / "model"
    frame = pd.DataFrame({"text": english.sources.post_texts(), "label": english.topics})
    frame.to_csv(table, index=False)
    assert "--multiclass" in cli("train", table, "--out", folder, fails=True)
    small = ["--set", "vectors=glove", "--set", "batch_size=8", "--epochs", 3] * (model == "rdnn")
    shown = cli("train", table, "--multiclass", "--model", model, "--out", folder, *small)
    assert "Macro-F1" in shown and "F1 by class: food" in shown and "no better" not in shown

    frame[frame["label"] != "food"].to_csv(table, index=False)  # a test file may lack a class
    scores = json.loads(cli("evaluate", folder, table, "--json", "--out", tmp_path / "report"))
    assert scores["accuracy"] > 0.9 and scores["f1_by_class"]["food"] == 0
    assert "Predicted storm" in cli("evaluate", folder, table)
    (row,) = rows_of(cli("predict", folder, "--text", post := frame["text"][0]))
    assert list(row)[3:] == [f"probability_{name}" for name in sorted(set(english.topics))]
    assert row["label"] == english.topics[0]
    assert row["probability"] == row[f"probability_{row['label']}"]
    assert f"{float(row['probability']):.3f} of {row['label']}" in cli(
        "explain", folder, "--text", post
    )
    assert "two classes" in cli("predict", folder, table, "--threshold", 0.3, fails=True)


def test_a_named_split_saves_the_model_that_was_scored(cli, tmp_path):
    scores = json.loads(
        cli("train", "sample-en", "--out", tmp_path, "--split", "grouped", "--json")
    )
    assert scores["events"] + scores["training_events"] == 240
    assert (
        len(Detector.load(tmp_path).fitted.held_out["similar posts"].labels)
        == scores["training_events"]
    )


def test_offline_train_says_once_that_it_has_no_encoder_and_later_what_it_learned(
    english, tmp_path
):
    labels = np.random.default_rng(0).permutation(english.labels)
    frame = pd.DataFrame({"text": english.sources.post_texts(), "label": labels})
    frame.to_csv(tmp_path / "noise.csv", index=False)
    done = python("-m", "rumor_keras", "train", "noise.csv", "--out", "model", cwd=tmp_path)
    assert done.stderr.count("Using the n-grams alone") == 1
    assert "n-grams alone" in done.stdout.splitlines()[0]
    assert "no better than the majority class" in done.stdout and "all 240 events" in done.stdout


def test_train_names_its_encoder_and_evaluate_counts_posts_that_it_cannot_judge(cli, tmp_path):
    encoder = f"encoder={write_encoder(tmp_path / 'tiny')}"
    shown = cli("train", "sample-en", "--out", tmp_path / "model", "--set", encoder)
    assert "the encoder tiny" in shown.splitlines()[0] and "no better" not in shown
    assert "Unknown: 240 of 240" in cli("evaluate", tmp_path / "model", "sample-zh")


@pytest.fixture(scope="module")
def thread_model(trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    trained("drnn-plus").save(folder)
    return folder


def test_train_on_the_sample_says_so_and_runs_exactly_n_epochs(cli, tmp_path):
    arguments = ["--model", "cnn", "--epochs", 3, "--split", "topic", "--set", "widths=[2]"]
    shown = cli("train", "sample-en", "--out", tmp_path, *arguments, "--set", "embedding_dim=8")
    assert "synthetic sample" in shown and "240 held-out events" in shown and "TF-IDF SVM" in shown
    assert "Mean macro-F1 over the topics that were left out" in shown
    detector = Detector.load(tmp_path)
    assert len(detector.history["loss"]) == 3 and list(detector.settings["widths"]) == [2]


def test_predict_keeps_input_order_and_cuts_at_the_deadline(cli, thread_model, tmp_path):
    content = "event_id,text,time\nb,已经辟谣了,2020-01-01 09:00\n"
    content += "a,,2020-01-05\nb,北港地铁停运,2020-01-01\n"
    (tmp_path / "threads.csv").write_text(content, "utf-8")
    whole = rows_of(cli("predict", thread_model, tmp_path / "threads.csv"))
    early = rows_of(cli("predict", thread_model, tmp_path / "threads.csv", "--hours", 4))
    (alone,) = rows_of(cli("predict", thread_model, "--text", "北港地铁停运"))
    assert [row["event_id"] for row in whole] == ["b", "a"]
    assert float(early[0]["probability"]) == pytest.approx(float(alone["probability"]), abs=1e-5)
    assert float(whole[0]["probability"]) > float(early[0]["probability"])


def test_standard_input_and_a_quiet_start(thread_model):
    done = python(
        "-m", "rumor_keras", "predict", thread_model, "-", stdin=f"{POST}\n\n{POST}\n", LC_ALL="C"
    )
    assert len(rows_of(done.stdout)) == 3
    assert done.stderr.splitlines() == [
        "Read standard input",
        "  Columns: text = the whole line or file",
        "  Rows: 3 read, 1 empty posts; left out nothing",
        "Unknown: 1 of 3 events are empty, too long, or unlike the training posts, so their "
        "probabilities mean little. explain gives the reason for each.",
    ]


def test_users_text_stays_text_in_predictions_and_pages(cli, thread_model, tmp_path):
    events = [f"{text} id" for text in HOSTILE]
    pd.DataFrame({"event_id": events * 2, "text": HOSTILE * 2}).to_csv(
        tmp_path / "t.csv", index=False
    )
    ids = [row["event_id"] for row in rows_of(cli("predict", thread_model, tmp_path / "t.csv"))]
    assert ids[:3] == ["'=1+1 id", "'@SUM(A1) id", events[2]]
    cli("explain", thread_model, tmp_path / "t.csv", "--html", tmp_path / "why.html")
    page = (tmp_path / "why.html").read_text("utf-8")
    assert "<script" not in page and "&lt;script&gt;alert(1)" in page and "<polyline" in page


@pytest.mark.parametrize("name", ["rdnn-plus", "drnn-plus"])
def test_removing_the_top_words_moves_the_score_more_than_random_words(
    trained, name, english, chinese
):
    detector, rng = trained(name), random.Random(0)
    texts = (english if name == "rdnn-plus" else chinese).sources.post_texts()[200:230]
    explained = detector.explain(texts)
    assert ["".join(piece.text for piece in item.source) for item in explained] == texts

    def movement(choose):
        cut = [
            without_words(text, {word.text for word in choose(item.words)})
            for text, item in zip(texts, explained, strict=True)
        ]
        return np.abs(detector.log_odds(cut) - detector.log_odds(texts)).mean()

    assert movement(lambda words: words[:2]) > 1.5 * movement(lambda words: rng.sample(words, 2))


def test_a_threads_explanation_names_the_telling_reply_and_follows_its_growth(trained):
    replies = ["看看", "路过", "已经辟谣了", "关注"]
    event = threads(
        [("北港地铁停运", 0, 1), *((text, 3600 * n, 1) for n, text in enumerate(replies, 1))]
    )
    detector = trained("drnn-plus")
    (item,) = detector.explain(event)
    assert item.replies[0].text == "已经辟谣了" and item.replies[0].effect > 0
    assert [moment.replies for moment in item.growth] == [0, 1, 2, 3, 4]
    for moment in item.growth:
        assert moment.probability == pytest.approx(
            detector.predict(event, moment.hours)[0], abs=1e-5
        )


def test_data_and_audit(cli):
    shown = json.loads(cli("data", "show", "sample", "--json"))
    assert (shown["events"], shown["rumors"], shown["posts"]) == (240, 120, 4021)
    assert "ma-weibo" in cli("data", "list")
    assert json.loads(cli("audit", "sample", "--json"))["shortcuts"] == []
    assert "thread size" in cli("audit", "sample")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("data fetch ced", "forbids downloads"),
        ("reproduce table4 --data ced", "ced.tar.gz"),
        ("reproduce table44", "unknown target"),
        ("reproduce table4 --preset slow", "unknown preset"),
        ("train absent.csv --out m", "absent.csv: no such file"),
        ("train sample --out m --model svn", "unknown model"),
        ("train sample --out m --set paths=deep", "no longer trained"),
        ("train sample --out m --precision 0.9 --recall 0.9", "either"),
        ("train sample --out m --precision 0.9999", "out of reach"),
        ("train sample --out m --split odd", "unknown split"),
        ("train sample --out m --set depth=3", "unknown setting"),
        ("train sample --out m --set min_epochs=x", "--set takes"),
        ("train sample --out m --set encoder=./absent", "no such folder"),
        ("train sample --out m --set encoder=lab/absent", "forbids downloads"),
        ("train one.csv --out m", "one.csv: one class only"),
        ("train sample --out one.csv", "is a file"),
        ("train sample --out one.csv/m", "one.csv"),
        ("predict m --text x", "no model here"),
        ("predict m", "give either"),
        ("agreement absent.csv", "absent.csv"),
        ("report", "no results here"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "one.csv").write_text("text,label\n" + "a,1\n" * 20)
    assert message in cli(*arguments.split(), fails=True)
    assert [path.name for path in tmp_path.iterdir()] == ["one.csv"]


def test_help_imports_nothing_heavy():
    log = python("-X", "importtime", "-m", "rumor_keras", "train", "--help")
    assert "--rumor-labels" in log.stdout
    imported = {line.split("|")[-1].strip() for line in log.stderr.splitlines()}
    assert "typer" in imported and not imported & {"tensorflow", "keras", "numpy", "pandas"}
