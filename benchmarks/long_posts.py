"""Memory on long articles, and how the work grows with the number of posts."""

import random
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.measure import Line, command, empty_cache
from rumor_keras import load_corpus

ARTICLE_CHARACTERS = 5500
_NGRAMS_ALONE = "--set=encoder=none", "--overwrite"


def write_posts(path: Path, count: int, characters: int) -> Path:
    """Labelled posts, joined from pieces of PHEME's tweets and of Constraint's of one class."""
    constraint, filler = load_corpus("constraint").to_dataframe(), load_corpus("pheme").post_texts()
    by_label = [constraint.text[constraint.label == label].tolist() for label in (0, 1)]
    rng = random.Random(0)

    def post(label: int) -> str:
        text = ""
        while len(text) < characters:
            text += (
                rng.choice(filler if text and rng.random() < 0.9 else by_label[label])[:90] + " "
            )
        return text[:characters]

    labels = [number % 2 for number in range(count)]
    pd.DataFrame({"text": map(post, labels), "label": labels}).to_csv(path, index=False)
    return path


def articles() -> Iterator[Line]:
    with empty_cache() as scratch:
        model, many = scratch / "model", write_posts(scratch / "a.csv", 10_000, ARTICLE_CHARACTERS)
        done = command("train", many, "--out", model, *_NGRAMS_ALONE)
        yield Line("`train` on 10,000 articles", str(done), target="4 GB")
        yield Line("`predict` them", str(command("predict", model, many)), target="2 GB")
        pd.read_csv(many, nrows=100).to_csv(few := scratch / "few.csv", index=False)
        yield Line("`explain` 100 of them", str(command("explain", model, few)), target="2 GB")


def more_posts() -> Iterator[Line]:
    with empty_cache() as scratch:
        model, many = scratch / "model", write_posts(scratch / "many.csv", 50_000, 180)
        pd.read_csv(many, nrows=5000).to_csv(few := scratch / "few.csv", index=False)
        jobs = {
            "train": lambda posts: command("train", posts, "--out", model, *_NGRAMS_ALONE),
            "predict": lambda posts: command("predict", model, posts),
        }
        for name, job in jobs.items():
            small, large = job(few).cpu_seconds, job(many).cpu_seconds
            yield Line(
                f"`{name}`, from 5,000 tweets to 50,000",
                f"{small:.1f} to {large:.1f} CPU seconds",
                ratio=f"{large / small:.1f}x the CPU",
                target="12x",
            )
