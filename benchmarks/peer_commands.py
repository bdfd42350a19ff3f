"""The same jobs with other libraries, as their own guides write them. Each reads a CSV of posts.

    python peer_commands.py scikit-learn|fasttext train POSTS MODEL
    python peer_commands.py scikit-learn|fasttext|sentence-transformers predict POSTS MODEL

It imports nothing from rumor_keras, so that it runs in the peers' own environment.
"""

import csv
import pickle
import sys
from pathlib import Path
from typing import Any


def read(posts: str) -> list[dict[str, str]]:
    with Path(posts).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write(scores: Any) -> None:
    csv.writer(sys.stdout).writerows(enumerate(scores))


def scikit_learn(job: str, rows: list[dict[str, str]], model: Path) -> None:
    texts = [row["text"] for row in rows]
    if job == "predict":
        return write(pickle.loads(model.read_bytes()).decision_function(texts))
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char", ngram_range=(2, 5), sublinear_tf=True)
    pipeline = make_pipeline(make_union(words, characters), LinearSVC())
    model.write_bytes(pickle.dumps(pipeline.fit(texts, [row["label"] for row in rows])))


def fasttext(job: str, rows: list[dict[str, str]], model: Path) -> None:
    import fasttext

    lines = [" ".join(row["text"].lower().split()) for row in rows]
    if job == "predict":
        return write(label for (label,) in fasttext.load_model(str(model)).predict(lines)[0])
    labelled = [f"__label__{row['label']} {line}\n" for row, line in zip(rows, lines, strict=True)]
    (file := model.with_suffix(".txt")).write_text("".join(labelled), encoding="utf-8")
    options = {"epoch": 25, "lr": 0.5, "wordNgrams": 2, "bucket": 200_000, "verbose": 0}
    fasttext.train_supervised(str(file), **options).save_model(str(model))


def sentence_transformers(job: str, rows: list[dict[str, str]], model: Path) -> None:
    """It only encodes. A classifier on its vectors would add next to nothing."""
    from sentence_transformers import SentenceTransformer

    encoder = SentenceTransformer(str(model), device="cpu")
    write(encoder.encode([row["text"] for row in rows])[:, 0])


if __name__ == "__main__":
    peer, job, posts, model = sys.argv[1:]
    peers = (scikit_learn, fasttext, sentence_transformers)
    {each.__name__: each for each in peers}[peer.replace("-", "_")](job, read(posts), Path(model))
