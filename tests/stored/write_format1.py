"""Writes one tiny model of each savable kind, and its scores, into an archive for the tests.

Run it with release 0.1.0: `python write_format1.py format1.tar.xz`.
The models learn from the synthetic sample. Only their sizes are set, so that the other settings
are that release's defaults.
"""

import itertools
import json
import sys
import tarfile
import tempfile
from pathlib import Path

from rumor_keras import Detector, load_corpus

POSTS = [
    "紧急扩散，北港地铁全线停运，马上就删！",
    "RT @met: Officials confirmed that the brigdes aren't shut!! #storm https://t.co/x",
    "Children were sharing these warnings, and the mice were hiding. " * 30,
    "",
]
STREAM = {"dense_units": (5, 8), "rnn_units": 2}
SHORT_STREAM = STREAM | {"groups": 3, "group_length": 20}
TWEETS = {"embedding_dim": 4, "filters": 3, "lstm_units": 2, "dense_units": 12}
PLUS = {"embedding_dim": 2, "rnn_units": 2}
MODELS = {
    "dsrnn": ("sample-zh", SHORT_STREAM),
    "dgru": ("sample-en", SHORT_STREAM),
    "dlstm": ("sample-zh", STREAM),
    "rdnn": ("sample-en", TWEETS),
    "cnn": ("sample-en", TWEETS | {"vectors": "glove"}),
    "lstm": ("sample-zh", TWEETS),
    "bilstm": ("sample-en", TWEETS | {"skip_rules": ("drop_stop_words",)}),
    "cnn-bilstm": ("sample-en", TWEETS),
    "drnn-plus": ("sample-zh", PLUS),
    "rdnn-plus": ("sample-en", PLUS),
}

with tempfile.TemporaryDirectory() as scratch, tarfile.open(sys.argv[1], "w:xz") as archive:
    expected = {}
    for name, (data, sizes) in MODELS.items():
        corpus = load_corpus(data)
        for seed in itertools.count():  # a model that gives all posts one score would test nothing
            detector = Detector(name, seed=seed, epochs=8, learning_rate=0.03, **sizes)
            if detector.fit(corpus.take(range(40))).predict(corpus).std() > 0.02:
                break
        detector.save(Path(scratch, name))
        expected[name] = {
            "data": data,
            "posts": dict(zip(POSTS, detector.predict(POSTS).tolist(), strict=True)),
            "last_events": detector.predict(corpus.take(range(200, 240))).tolist(),
        }
    Path(scratch, "scores.json").write_text(json.dumps(expected))
    for path in sorted(Path(scratch).iterdir()):
        archive.add(path, path.name)
