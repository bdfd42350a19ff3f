import json
import zipfile

import numpy as np
import pyarrow as pa
import pytest
from conftest import python

from rumor_keras import Detector, InputError
from rumor_keras.detector import folder as model_folder
from rumor_keras.detector.registry import SAVABLE
from rumor_keras.text import ngrams
from rumor_keras.utils.backend import tf

POSTS = ["紧急扩散，北港地铁全线停运，马上就删！", "Officials confirm: the brigde is shut", ""]


def test_every_model_scores_the_same_in_a_new_process_under_the_c_locale(trained, tmp_path):
    for name in SAVABLE:
        trained(name).save(tmp_path / name)
    script = f"""
import json
from pathlib import Path
from rumor_keras import Detector
from rumor_keras.utils.backend import keras
folders = list(Path().iterdir())
scores = {{f.name: Detector.load(f).predict({POSTS!a}).tolist() for f in folders}}
layers = {{f.name: len(keras.saving.load_model(next(f.glob("*.keras"))).layers) for f in folders}}
print(json.dumps([scores, layers]))
"""
    done = python("-c", script, cwd=tmp_path, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    scores, layers = json.loads(done.stdout)
    assert done.stderr == ""
    for name in SAVABLE:
        np.testing.assert_allclose(scores[name], trained(name).predict(POSTS), atol=1e-6)
        assert layers[name] == len(trained(name).network.layers)


@pytest.fixture
def saved(trained, tmp_path):
    trained("rdnn").save(tmp_path / "model")
    return tmp_path / "model"


def edit_manifest(folder, **changes):
    path = folder / "detector.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_folder_is_versioned_json_and_one_keras_file(saved):
    assert sorted(path.suffix for path in saved.iterdir()) == [".json", ".json", ".keras"]
    assert json.loads((saved / "detector.json").read_text())["format_version"] == 1
    edit_manifest(saved, format_version=2)
    with pytest.raises(InputError, match=r"format version 2.*upgrade"):
        Detector.load(saved)


def test_a_model_is_replaced_only_when_asked_and_other_files_stay(saved, trained):
    (saved / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="already holds a model"):
        trained("cnn").save(saved)
    trained("cnn").save(saved, overwrite=True)
    assert Detector.load(saved).model == "cnn"
    assert len(list(saved.iterdir())) == 4 and (saved / "notes.txt").read_text() == "mine"


def test_an_interrupted_save_leaves_the_old_model_whole(saved, trained, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(model_folder, "write_json", interrupt)
    with pytest.raises(KeyboardInterrupt):
        trained("cnn").save(saved, overwrite=True)
    np.testing.assert_allclose(Detector.load(saved).predict(POSTS), trained("rdnn").predict(POSTS))


@pytest.mark.parametrize("file", ["detector.json", "network-*", "preprocessing-*"])
@pytest.mark.parametrize("cut", [True, False])
def test_a_damaged_folder_is_named(saved, file, cut):
    (path,) = saved.glob(file)
    path.write_bytes(path.read_bytes()[:-20]) if cut else path.unlink()
    with pytest.raises(InputError, match=r"model: (damaged model|no model here)"):
        Detector.load(saved)


@pytest.mark.parametrize(
    "change",
    [
        {"model": "os.system"},
        {"network": "../other.keras"},
        {"config": {"x": 1}},
        {"language": "xx"},
    ],
)
def test_a_manifest_can_name_only_our_models_and_its_own_files(saved, change):
    edit_manifest(saved, **change)
    with pytest.raises(InputError, match="damaged model"):
        Detector.load(saved)


def test_loading_never_follows_the_keras_files_description_of_its_layers(saved, trained, tmp_path):
    (network,) = saved.glob("*.keras")
    marker = tmp_path / "ran"
    call = {"module": "pathlib", "class_name": "Path.touch", "config": {"self": str(marker)}}
    with zipfile.ZipFile(network) as old, zipfile.ZipFile(tmp_path / "new.zip", "w") as new:
        for name in old.namelist():
            new.writestr(name, json.dumps(call) if name == "config.json" else old.read(name))
    name = model_folder._add(saved, "network-{}.keras", (tmp_path / "new.zip").read_bytes())
    edit_manifest(saved, network=name)
    np.testing.assert_allclose(Detector.load(saved).predict(POSTS), trained("rdnn").predict(POSTS))
    assert not marker.exists()


@pytest.mark.parametrize("name", ["dlstm", "rdnn", "drnn-plus", "rdnn-plus"])
def test_an_exported_savedmodel_gives_the_same_scores(trained, chinese, tmp_path, name):
    detector = trained(name)
    detector.export(tmp_path / "out")
    served = tf.saved_model.load(str(tmp_path / "out"))
    for posts in (POSTS, chinese.take([0, 1])):
        scores = served.serve(detector.inputs(posts))["probability"]
        np.testing.assert_allclose(scores, detector.predict(posts), atol=1e-4)
    with pytest.raises(InputError, match="already exists"):
        detector.export(tmp_path / "out")


def test_the_hashes_in_format_1_never_change():
    text = pa.array(["ab谣"])
    units = ngrams.characters(text)
    keys = [
        ngrams.hash_strings(text),
        ngrams.ngram_keys(units, 3)[0],
        ngrams.pair_keys(units, 1)[0],
    ]
    assert [key[0] for key in keys] == [
        2571484087979520133,
        17630302265264066245,
        11671196298264161272,
    ]
