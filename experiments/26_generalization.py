"""Not in the papers: the default model on new corpora, new stories and few labels."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rumor_keras.corpus import Corpus
from rumor_keras.datasets.sample import is_sample
from rumor_keras.encoder.choice import default_encoder
from rumor_keras.encoder.encoding import open_encoder
from rumor_keras.encoder.files import EncoderUnavailableError, find_checkpoint, short_name
from rumor_keras.evaluation.splits import possible_splits
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting.comparisons import MAJORITY
from rumor_keras.reporting.output import Output
from rumor_keras.reporting.table import Cell, Table
from rumor_keras.reproduction.other_corpora import (
    SEVERAL,
    SEVERAL_NAME,
    MissingCorpusError,
    public_corpus,
)
from rumor_keras.runs.outcome import best
from rumor_keras.runs.run import Run
from rumor_keras.utils.console import notice

FEW = 200
RAREST_CLASS = 0.05
SINGLE = Run("rdnn-plus", test_share=0.3, sources_only=True, threshold=None)
RUNS = {
    "random": SINGLE,
    "by time": replace(SINGLE, split="time"),
    "unseen topic": replace(SINGLE, split="topic"),
    "published split": replace(SINGLE, split="published"),
    f"{FEW} labels": replace(SINGLE, labelled=FEW),
    "threads, random": Run("drnn-plus", threshold=None),
    "threads, by time": Run("drnn-plus", split="time", threshold=None),
}
SETTINGS = {
    "pheme": ("random", "by time", "unseen topic", f"{FEW} labels"),
    "ced": ("random", "by time", f"{FEW} labels", "threads, random", "threads, by time"),
    "constraint": ("published split", f"{FEW} labels"),
    "liar": ("published split",),
    "mide22-en": ("unseen topic",),
    "mide22-tr": ("unseen topic",),
    "spanish": ("published split",),
    "hindi": ("published split",),
}
POSTS, THREADS = "Source posts alone", "Whole threads"
COLUMNS = [
    "Setting",
    "Encoder",
    "Ours",
    "N-grams alone",
    "SVM",
    "Gain",
    MAJORITY,
    "Calibration error",
]
NOTE = (
    "Macro-F1. Ours is the default model, with one set of defaults for every row. Each model uses "
    "the threshold that it chose within its training events. "
    "The SVM is linear, on TF-IDF, with or without class balance, whichever does better "
    "on the row's test events. Gain is ours less the SVM's. Random and time splits test 30% of "
    f"single posts and 20% of threads. {FEW} labels are a random draw, tested on up to 2,000 "
    "other posts. Rows whose seed draws the test events have at least three seeds."
)


class Row(NamedTuple):
    section: str
    cells: list[Cell]
    scores: list[float]  # of ours, the n-grams and the SVM, if all were run


@experiment(SEVERAL)
def generalization(lab: Lab) -> Output:
    rows, notes = [], [NOTE]
    for name, corpus in corpora(lab, notes):
        encoder = find_encoder(corpus, notes)
        for setting in SETTINGS[name] if lab.corpus.name == SEVERAL_NAME else RUNS:
            if is_possible(RUNS[setting], corpus):
                rows.append(measure(lab, corpus, f"{name}, {setting}", RUNS[setting], encoder))
    table = Table(COLUMNS)
    for row in rows:
        table.add(*row.cells, section=row.section)
    if whole := [row.scores for row in rows if row.section == POSTS and row.scores]:
        ours, ngrams, svm = np.mean(whole, axis=0).tolist()
        cells = f"Mean of {len(whole)} settings", None, ours, ngrams, svm, ours - svm, None, None
        table.add(*cells, section=POSTS)
    return Output("Generalization. New corpora, new stories and few labels", table, notes)


def corpora(lab: Lab, notes: list[str]) -> Iterator[tuple[str, Corpus]]:
    if lab.corpus.name != SEVERAL_NAME:
        yield Path(lab.corpus.name).name, lab.corpus
        return
    for name in SETTINGS:
        try:
            yield name, public_corpus(name)
        except MissingCorpusError as error:
            skip(notes, f"Not run: {error}.")


def find_encoder(corpus: Corpus, notes: list[str]) -> str | None:
    """Also encodes the posts, so that two workers do not both do it."""
    if is_sample(corpus.name):
        skip(notes, "The synthetic sample is run without an encoder.")
        return None
    try:
        checkpoint = find_checkpoint(default_encoder(corpus))
    except EncoderUnavailableError as error:
        skip(notes, f"Not run: ours on {Path(corpus.name).name}, as {error.situation}.")
        return None
    open_encoder(checkpoint).encode(corpus.sources.post_texts(), remember=True)
    return checkpoint.name


def skip(notes: list[str], reason: str) -> None:
    notice(reason)
    notes.append(reason)


def is_possible(run: Run, corpus: Corpus) -> bool:
    if run.labelled:  # it needs a few of each class among the labels, and posts to test on
        rarer = min(corpus.labels.mean(), 1 - corpus.labels.mean())
        return len(corpus) >= 2 * FEW and rarer >= RAREST_CLASS
    return run.split in possible_splits(corpus) and (run.sources_only or corpus.has_replies)


def measure(lab: Lab, corpus: Corpus, name: str, run: Run, encoder: str | None) -> Row:
    grid = {
        "n-grams": run,
        "svm": replace(run, model="tfidf-svm"),
        "balanced": replace(run, model="tfidf-svm", settings={"balanced": True}),
        **({"ours": replace(run, settings={"encoder": encoder})} if encoder else {}),
    }
    outcomes = lab.run(grid, corpus, least_seeds=3 if run.split == "random" else 1)
    svm = best([outcomes["svm"], outcomes["balanced"]], "macro_f1")
    rivals = [outcomes["n-grams"].score("macro_f1"), svm.score("macro_f1")]
    section = POSTS if run.sources_only else THREADS
    majority = svm.majority.score("macro_f1").value
    if not encoder:
        return Row(section, [name, None, "not run", *rivals, None, majority, None], [])
    ours = outcomes["ours"]
    scores = [ours.score("macro_f1"), *rivals]
    cells: list[Cell] = [name, short_name(encoder).rpartition("/")[2], *scores]
    cells += [ours.minus(svm, "macro_f1"), majority, ours.calibration_error]
    return Row(section, cells, [score.value for score in scores])


if __name__ == "__main__":
    generalization.main()
