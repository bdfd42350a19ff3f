"""The notebooks, the starter script and the assignment's commands, on the synthetic sample."""

import json
import re
import runpy
import shlex
from collections import Counter
from pathlib import Path

import keras
import numpy as np
import pytest
import typer
from matplotlib import pyplot

import rumor_keras as rk
from rumor_keras.cli import app
from rumor_keras.reproduction.experiment import find_experiment

DOCS = Path(__file__).parent.parent / "docs"


def layer_sizes(model):
    return [layer.count_params() for layer in model.layers if layer.weights]


def kinds(model):
    return Counter(type(layer).__name__ for layer in model.layers)


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    """Runs one with a single epoch and seed. Returns its variables, and its number of plots."""
    monkeypatch.chdir(tmp_path)

    def run(name):
        names, plots = {}, []
        monkeypatch.setattr(pyplot, "show", lambda: plots.append(pyplot.close()))
        for cell in json.loads((DOCS / name).read_bytes())["cells"]:
            assert not cell.get("outputs")  # they would quote real people's posts
            if cell["cell_type"] == "code":
                exec(
                    re.sub(r"(?m)^(EPOCHS|SEEDS) = \d+", r"\1 = 1", "".join(cell["source"])), names
                )
        assert "synthetic" in names["data_name"]
        assert names["gains"].shape == (1, len(names["test"])) and names["low"] <= names["high"]
        return names, len(plots)

    pyplot.switch_backend("agg")
    return run


def test_the_rdnn_notebook_trains_the_papers_network(notebook):
    names, plots = notebook("rdnn.ipynb")
    model, preprocessor = names["model"], names["preprocessor"]
    assert plots == 4 and layer_sizes(keras.saving.load_model("rdnn.keras")) == layer_sizes(model)
    builders = rk.build_rdnn(preprocessor.vocabulary_size)
    builders.set_weights(model.get_weights())
    batch = preprocessor(names["test"])
    np.testing.assert_allclose(builders(batch)[:, 1], names["scores"], atol=1e-5)


def test_the_drnn_notebook_builds_the_papers_network_and_a_dictionary_that_leaks(notebook):
    names, plots = notebook("drnn.ipynb")
    assert plots == 5
    for build, embedding in (("build_model", False), ("build_embedding_model", True)):
        assert layer_sizes(names[build](None)) == layer_sizes(rk.build_drnn(embedding=embedding))
    corpus, leaking = names["corpus"], names["other_preprocessor"]
    in_rumors = np.unique(leaking(corpus.take(np.flatnonzero(corpus.labels))))[1:]  # 0 pads
    assert in_rumors.tolist() == list(range(2, 2 + len(in_rumors)))
    assert in_rumors[-1] < names["largest_indices"](leaking, corpus).max()


@pytest.mark.parametrize(("paper", "data"), [("drnn", "sample"), ("rdnn", "sample-en")])
def test_the_starter_is_the_tables_network_with_one_more_layer(paper, data, tmp_path):
    script = tmp_path / "my_model.py"
    starter = (DOCS / "starter.py").read_text("utf-8")
    script.write_text(starter.replace('\nPAPER = "drnn"', f'\nPAPER = "{paper}"'), "utf-8")
    (run,) = find_experiment(str(script)).own_rows.values()
    if paper == "drnn":
        preprocessor = rk.DRNNPreprocessor().adapt(data)
        unchanged = rk.build_drnn(embedding=True, vocabulary_size=preprocessor.vocabulary_size)
    else:
        preprocessor = rk.RDNNPreprocessor(vectors="glove").adapt(data)
        unchanged = rk.build_rdnn(preprocessor.vocabulary_size)
    changed = run.build(preprocessor)
    assert layer_sizes(changed) == layer_sizes(unchanged)
    assert kinds(changed) - kinds(unchanged) == {"Dropout": 1}
    assert kinds(unchanged) - kinds(changed) == {"Activation": 1}  # the last Dense has its own
    assert runpy.run_path(str(script))["target"] == {"drnn": "table4", "rdnn": "table8"}[paper]


@pytest.mark.parametrize("page", ["assignment.md", "install.md", "../README.zh.md"])
def test_the_commands_of_a_page_have_real_options(page):
    lines = re.findall(r"(?m)^(?:py|python3) run\.py (\w.*)", (DOCS / page).read_text("utf-8"))
    assert lines
    for words in map(shlex.split, lines):
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("rumor-keras", words)


def test_the_first_releases_notebook_still_works(chinese):
    """It used these modules directly, so programs that were written after it do too."""
    from rumor_keras.evaluation.splits import make_folds
    from rumor_keras.pipeline.filters import Interval, until, with_followers
    from rumor_keras.pipeline.grouping import group_posts, join_words
    from rumor_keras.text.tokenizers import raw_words
    from rumor_keras.text.vocabulary import Vocabulary

    (fold,) = make_folds(chinese, "random", seed=0)
    train, event = chinese.take(fold.train), chinese.take([np.argmax(chinese.posts.lengths)])
    filtered = with_followers(until(event, hours=24), Interval(100))
    tokens = raw_words(chinese.texts, "zh")
    vocabulary = Vocabulary.by_frequency(tokens, train.text_ids)
    indices = tokens.codes.with_values(vocabulary.indices(tokens.words)[tokens.codes.values])
    stream = join_words(indices, group_posts(filtered, 32, by_followers=True)).padded(3000)
    preprocessor = rk.DRNNPreprocessor().adapt(train)
    np.testing.assert_array_equal(stream, preprocessor(filtered)[0])
    assert len(Vocabulary.by_first_appearance(tokens, train.text_ids)) == len(vocabulary)
    detector = rk.Detector("majority").fit(chinese.take(fold.known), held_out=fold.held_out)
    assert len(detector.evaluate(chinese.take(fold.test), hours=4)["accuracy_interval"]) == 2
