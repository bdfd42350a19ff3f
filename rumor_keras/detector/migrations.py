"""Brings the manifest of an older model folder up to the current format.

Version 1 stored only the settings that the user gave. The others were the defaults of release
0.1.0, which therefore stand here, and must never change.
"""

from typing import Any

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
_PLUS = _TRAINING | {
    "optimizer": "adam",
    "learning_rate": 0.002,
    "averaging": 0.6,
    "patience": 2,
    "max_epochs": 20,
    "paths": "both",
    "encoder": "none",
    "emphasis": True,
    "word_pairs": True,
    "shapes": True,
    "caution": False,
    "embedding_dim": 64,
    "rnn_units": 32,
    "dropout": 0.5,
}
_VERSION_1_DEFAULTS: dict[str, dict[str, Any]] = {
    "dsrnn": _DRNN | {"cell": "simple"},
    "dgru": _DRNN | {"cell": "gru"},
    "dlstm": _DRNN | {"cell": "lstm"},
    **dict.fromkeys(("rdnn", "cnn", "lstm", "bilstm", "cnn-bilstm"), _TWEETS),
    "drnn-plus": _PLUS | {"groups": 8, "early_cuts": True, "embedding_dim": 128, "dropout": 0.3},
    "rdnn-plus": _PLUS
    | {"caution": True, "max_words": 100, "filters": 32, "batch_size": 64, "word_dropout": 0.3},
}


def from_version_1(manifest: dict[str, Any]) -> dict[str, Any]:
    config = _VERSION_1_DEFAULTS[manifest["model"]] | manifest["config"]
    config.pop("architecture", None)  # the `.keras` file has the layers
    return manifest | {"format_version": 2, "config": config, "libraries": {}}
