"""Brings the content of an older model folder up to the current format.

Version 1 stored only the settings that the user gave. The others were the defaults of release
0.1.0, which therefore stand here, and must never change. Versions 1 and 2 held their arrays in
JSON, as big-endian hexadecimal.
"""

from typing import Any

import numpy as np
from scipy.special import logit

from rumor_keras.corpus import RUMOR_CLASSES
from rumor_keras.learner import SIMILAR

Tree = dict[str, Any]
_OUR_SETTINGS = ("encoder", "emphasis", "word_pairs", "shapes", "caution", "early_cuts")
_TRAINING = {
    "batch_size": 32,
    "learning_rate": 0.001,
    "patience": 3,
    "max_epochs": 40,
    "averaging": 0.0,
}
_DRNN = _TRAINING | {
    "optimizer": "adagrad",
    "patience": 5,
    "groups": 32,
    "group_length": 3000,
    "vocabulary_size": None,
    "dense_units": [800, 256],
    "rnn_units": 32,
}
_TWEETS = _TRAINING | {
    "optimizer": "rmsprop",
    "batch_size": 128,
    "skip_rules": [],
    "vocabulary_size": 5000,
    "max_words": 100,
    "padding": "longest",
    "vectors": "fasttext",
    "embedding_dim": 300,
    "filters": 128,
    "widths": [3, 4, 5],
    "lstm_units": 32,
    "attention_units": 64,
    "attend_to": ["conv", "bilstm"],
    "pools": ["max", "average"],
    "dense_units": 128,
}
_PLUS = {"encoder": "none", "groups": 8, "max_words": 100}
_VERSION_1_DEFAULTS: dict[str, dict[str, Any]] = {
    "dsrnn": _DRNN | {"cell": "simple"},
    "dgru": _DRNN | {"cell": "gru"},
    "dlstm": _DRNN | {"cell": "lstm"},
    **dict.fromkeys(("rdnn", "cnn", "lstm", "bilstm", "cnn-bilstm"), _TWEETS),
    "drnn-plus": _PLUS | {"caution": False},
    "rdnn-plus": _PLUS,
}


def from_version_1(manifest: Tree) -> Tree:
    config = _VERSION_1_DEFAULTS[manifest["model"]] | manifest["config"]
    config.pop("architecture", None)  # the `.keras` file has the layers
    return manifest | {"format_version": 2, "config": config, "libraries": {}}


def from_version_2(manifest: Tree, stored: Tree) -> tuple[Tree, Tree]:
    """The manifest and the state, from the manifest and the preprocessing file."""
    manifest = manifest | {"format_version": 3, "classes": RUMOR_CLASSES, "threshold": 0.5}
    learner, hashes = stored["state"], np.array(stored["source_hashes"], np.uint64)
    languages = _languages(stored.get("languages") or learner.get("languages"))
    held_out = stored.get("validation")
    if "linear" in learner:
        if scores := learner.get("out_of_fold"):
            held_out = _array(scores[0], ">i1"), _array(scores[1])
        config = manifest["config"]
        learner = _ensemble(learner, manifest) | {"languages": languages}
        manifest["config"] = {name: config[name] for name in _OUR_SETTINGS if name in config}
        manifest["released_ensemble"] = True
    state = {"learner": learner, "source_hashes": hashes, "languages": languages, "held_out": {}}
    if "sketches" in stored:
        state["sketches"] = _array(stored["sketches"], ">u1").reshape(len(hashes), -1)
    if held_out:
        labels, probabilities = held_out
        state["held_out"][SIMILAR] = np.array(labels), logit(np.array(probabilities, float))
    return manifest, state


def _ensemble(old: Tree, manifest: Tree) -> Tree:
    linear, blocks = old["linear"], old["linear"]["blocks"]
    sets = 2 if linear["familiar"] else 1
    state = {
        "reads_replies": manifest["model"] == "drnn-plus",
        "features": {
            "channels": [block["channel"] | {"weight": block["length"]} for block in blocks],
            "tfidfs": [_tfidf(block["tfidf"]) for block in blocks],
            "language": manifest["language"],
            "lemmas": linear.get("lemmas"),
        },
        "familiar": linear["familiar"],
        "prior": float(logit(old.get("rumor_share", 0.5))),
        "weights": _array(old.get("linear_weights", "")).reshape(-1, sets),
        "deep": {name: _tfidf(tfidf) for name, tfidf in old.get("deep", {}).items()},
        "groups": manifest["config"].get("groups"),
        "max_words": manifest["config"].get("max_words"),
        "kernel": None,
    }
    if "encoder" in old:
        head = {name: _array(text) for name, text in old["encoder"]["head"].items()}
        landmarks = head["landmarks"].reshape(-1, len(head["mean"]))
        kernel, ridge, bias = np.split(head["weights"].reshape(-1, sets), [len(landmarks), -1])
        state["kernel"] = head | {"landmarks": landmarks, "weights": np.vstack([kernel, bias])}
        state |= {"ridge": ridge, "checksum": old["encoder"]["checksum"]}
    return state


def _languages(old: Tree | None) -> Tree | None:
    def alphabet(its: Tree) -> tuple[Tree, float]:
        arrays = {"keys": _array(its["keys"], ">u8"), "counts": _array(its["counts"])}
        return arrays | {"letters": its["letters"]}, its["least_gain"]

    return old and old | {"alphabets": {s: alphabet(its) for s, its in old["alphabets"].items()}}


def _tfidf(old: Tree) -> Tree:
    return {"keys": _array(old["keys"], ">u8"), "weights": _array(old["weights"])}


def _array(text: str, dtype: str = ">f4") -> np.ndarray:
    return np.frombuffer(bytes.fromhex(text), dtype).astype(dtype.removeprefix(">"))
