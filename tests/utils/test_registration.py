"""Keras opens our networks after a bare `import rumor_keras`."""

import json
import zipfile

import pytest

from rumor_keras.networks import layers
from rumor_keras.utils.backend import keras
from rumor_keras.utils.registration import LAYERS


def test_every_layer_of_ours_has_a_placeholder():
    ours = [kind for kind in keras.Layer.__subclasses__() if kind.__module__ == layers.__name__]
    assert {kind.__name__ for kind in ours} == set(LAYERS)


@pytest.mark.parametrize("name", ["Adagrad", "RMSprop", "Adam"])
def test_a_checkpoint_that_names_a_former_optimizer_opens(name, tmp_path):
    network = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])
    network.compile(name, "mse")
    network.optimizer.build(network.weights)
    network.save(tmp_path / "new.keras")
    with (
        zipfile.ZipFile(tmp_path / "new.keras") as new,
        zipfile.ZipFile(tmp_path / "old.keras", "w") as old,
    ):
        config = json.loads(new.read("config.json"))
        config["compile_config"]["optimizer"] |= {
            "module": "rumor_keras.training.fast.optimizers",
            "class_name": f"Fast{name}",
            "registered_name": f"rumor_keras>Fast{name}",
        }
        for file in new.namelist():
            old.writestr(file, json.dumps(config) if file == "config.json" else new.read(file))
    loaded = keras.saving.load_model(tmp_path / "old.keras")
    assert type(loaded.optimizer) is type(network.optimizer)
