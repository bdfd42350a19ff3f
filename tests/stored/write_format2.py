"""Writes tiny models of format 2, preprocessor files and their outputs into an archive.

Run it with release 0.2.0: `python write_format2.py format2.tar.xz`. The models learn from the
synthetic sample. The encoder is not stored: `tiny_encoder.py` writes the same files again.
"""

import itertools
import json
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np

import rumor_keras as rk

sys.path.insert(0, str(Path(__file__).parents[1]))
from tiny_encoder import write_encoder

POSTS = [
    "紧急扩散，北港地铁全线停运，马上就删！",
    "RT @met: Officials confirmed that the brigdes aren't shut!! #storm https://t.co/x",
    "BREAKING!! the bri\u200bdge at Elmford is shut. Sh\u0430re before it's deleted!",
    "Children were sharing these warnings, and the mice were hiding. " * 30,
    "Der Stadtrat hat heute getagt, und zwar ziemlich ausführlich.",
    "",
]
TRAINING = {"epochs": 8, "learning_rate": 0.03}
STREAM = TRAINING | {"dense_units": (5, 8), "rnn_units": 2, "groups": 3, "group_length": 20}
EMBEDDED = STREAM | {"embedding_dim": 3, "vocabulary_size": 200}
TWEETS = TRAINING | {"embedding_dim": 4, "filters": 3, "lstm_units": 2, "dense_units": 12}
DEEP = TRAINING | {"embedding_dim": 2, "rnn_units": 2}
NO_ENCODER, ENCODER = {"encoder": "none"}, {"encoder": "encoder"}
# The folder's name starts with the model's.
MODELS = {
    "dsrnn": ("sample-zh", STREAM),
    "dgru": ("sample-en", STREAM),
    "dlstm": ("sample-zh", STREAM),
    "dsrnn-embedding": ("sample-en", EMBEDDED),
    "dgru-embedding": ("sample-zh", EMBEDDED),
    "dlstm-embedding": ("sample-zh", EMBEDDED),
    "rdnn": ("sample-en", TWEETS),
    "cnn": ("sample-en", TWEETS | {"vectors": "glove"}),
    "lstm": ("sample-zh", TWEETS),
    "bilstm": ("sample-en", TWEETS | {"skip_rules": ("drop_stop_words",)}),
    "cnn-bilstm": ("sample-en", TWEETS),
    "drnn-plus": ("sample-zh", NO_ENCODER),
    "drnn-plus.both": ("sample-zh", NO_ENCODER | DEEP | {"paths": "both"}),
    "drnn-plus.deep": ("sample-en", DEEP | {"paths": "deep"}),
    "rdnn-plus": ("sample-en", NO_ENCODER),
    "rdnn-plus.one-set": ("sample-zh", NO_ENCODER | {"caution": False}),
    "rdnn-plus.deep": ("sample-zh", DEEP | {"paths": "deep", "filters": 3}),
    "rdnn-plus.encoder": ("sample-en", ENCODER),
    "rdnn-plus.encoder-both": ("sample-en", ENCODER | DEEP | {"paths": "both", "filters": 3}),
}
PREPROCESSORS = {
    "rdnn.json": ("sample-en", rk.RDNNPreprocessor(max_words=12)),
    "drnn.json": ("sample-zh", rk.DRNNPreprocessor(2, 8, hours=24, followers=(100, None))),
}


def fitted(name: str, corpus: rk.Corpus, settings: dict) -> rk.Detector:
    """A model that gives all posts one score, or that dropped its encoder, would test nothing."""
    # The tiny encoder has random weights, and first earns a place in the model at seed 60.
    for seed in itertools.count(0 if settings.get("encoder", "none") == "none" else 60):
        rng = np.random.default_rng(seed)
        train = corpus.take(rng.permutation(200)[:70])
        detector = rk.Detector(name, seed=seed, **settings).fit(train)
        kept = settings.get("encoder", "none") == "none" or detector.fitted.learner.head
        if kept and detector.predict(corpus).std() > 0.02:
            return detector


with tempfile.TemporaryDirectory() as scratch, tarfile.open(sys.argv[1], "w:xz") as archive:
    encoder, out = write_encoder(Path(scratch, "encoder"), words=["breaking"]), Path(scratch, "out")
    expected = {}
    for name, (data, settings) in MODELS.items():
        corpus = rk.load_corpus(data)
        given = settings | ({"encoder": encoder} if settings.get("encoder") == "encoder" else {})
        detector = fitted(name.partition(".")[0], corpus, given)
        detector.save(out / name)
        manifest = out / name / "detector.json"
        manifest.write_text(manifest.read_text().replace(str(encoder.resolve()), "ENCODER"))
        scores = detector.scores(POSTS)
        expected[name] = {
            "data": data,
            "posts": dict(zip(POSTS, scores.probabilities.tolist(), strict=True)),
            "unlike_training": scores.unlike_training.tolist(),
            "last_events": detector.predict(corpus.take(range(200, 240))).tolist(),
            "seen_in_training": int(detector.seen_in_training(corpus).sum()),
            "threshold_for_recall": detector.find_threshold(recall=0.4).value,
        }
    for name, (data, preprocessor) in PREPROCESSORS.items():
        corpus = rk.load_corpus(data)
        preprocessor.adapt(corpus.take(range(70))).save(out / name)
        batch = preprocessor(corpus.take(range(200, 210))).tolist()
        expected[name] = {"data": data, "batch": batch}
    (out / "scores.json").write_text(json.dumps(expected))
    for path in sorted(out.iterdir()):
        archive.add(path, path.name)
