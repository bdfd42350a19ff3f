"""`train`, `evaluate`, `predict`, `explain` and `export`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rumor_keras.cli.common import (
    AsJson,
    Data,
    ModelFolder,
    print_json,
    reads_tables,
    require_other_file,
)
from rumor_keras.detector.registry import MODELS, SAVABLE
from rumor_keras.errors import InputError
from rumor_keras.tables.options import TableOptions

if TYPE_CHECKING:
    from rumor_keras.corpus import Corpus
    from rumor_keras.detector.api import Detector

Posts = Annotated[
    str | None, typer.Argument(metavar="[FILE]", help="A table or corpus, or - for standard input.")
]
Texts = Annotated[
    list[str] | None, typer.Option("--text", help="A post; may be given several times.")
]
Hours = Annotated[
    float | None, typer.Option(min=0, help="Use only replies from the first H hours.")
]


@reads_tables
def train(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="MODEL_DIR", help="Where to save the model.")],
    model: Annotated[str, typer.Option(help=f"One of {', '.join(SAVABLE)}.")] = "auto",
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
    epochs: Annotated[int | None, typer.Option(min=1, help="Run exactly this many.")] = None,
    split: Annotated[
        str | None,
        typer.Option(
            help="random, grouped, time, topic, published or cross-validation. Without it, the "
            "score is on a grouped split and the saved model learns from every event."
        ),
    ] = None,
    language: Annotated[
        str | None, typer.Option(help="zh or en [default: from the posts].")
    ] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A model setting.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a model in MODEL_DIR.")
    ] = False,
    as_json: AsJson = False,
    *,
    table: TableOptions,
) -> None:
    """Train a detector, score it on held-out events, and save it."""
    from rumor_keras.datasets.loading import load_corpus
    from rumor_keras.detector.api import Detector, require_savable
    from rumor_keras.detector.folder import require_free
    from rumor_keras.detector.holdout import train_and_score
    from rumor_keras.plus.encoder_choice import no_default_can_be_had
    from rumor_keras.reporting.scores import print_training

    require_savable(model)
    require_free(out, overwrite)
    arguments: dict[str, Any] = dict(map(_setting, settings or [])) | {
        "seed": seed,
        "epochs": epochs,
        "language": language,
    }
    ours = model == "auto" or MODELS[model].kind == "ours"
    chooses = ours and arguments.get("encoder", "auto") == "auto"
    if chooses and arguments.get("paths") != "deep" and no_default_can_be_had():
        arguments["encoder"] = "none"
    first = Detector(model, **arguments)
    unused = [first]

    def new_detector() -> Detector:
        """The model that is scored and the model that is saved get the same encoder."""
        if unused:
            return unused.pop()
        chosen = {"encoder": first.fitted.learner.config.encoder} if ours else {}
        return Detector(model, **arguments | chosen)

    detector, scores = train_and_score(new_detector, load_corpus(data, table), split, seed)
    detector.save(out, overwrite)
    (print_json if as_json else print_training)(_named(scores) | {"model_dir": str(out)})


@reads_tables
def evaluate(
    model_dir: ModelFolder,
    data: Data,
    hours: Hours = None,
    as_json: AsJson = False,
    *,
    table: TableOptions,
) -> None:
    """Score a saved model on labelled events."""
    from rumor_keras.datasets.loading import load_corpus
    from rumor_keras.detector.api import Detector
    from rumor_keras.reporting.scores import print_evaluation

    corpus = load_corpus(data, table)
    detector = Detector.load(model_dir)
    scores = {"data": corpus.name, "model": detector.model, **detector.evaluate(corpus, hours)}
    if as_json:
        print_json(_named(scores))
    else:
        print_evaluation(_named(scores), _rumor_share(detector))


@reads_tables
def predict(
    model_dir: ModelFolder,
    file: Posts = None,
    texts: Texts = None,
    hours: Hours = None,
    *,
    table: TableOptions,
) -> None:
    """Print event_id,probability,label as CSV: one row an event, in input order."""
    from rumor_keras.detector.api import Detector
    from rumor_keras.reporting.escaping import csv_text
    from rumor_keras.reporting.scores import label_name, unlike_sentence
    from rumor_keras.utils.console import notice

    chunks = _events(file, texts, table)
    detector = Detector.load(model_dir)
    rows: list[Any] = [("event_id", "probability", "label")]
    unlike = events = 0
    for corpus in chunks:
        scores = detector.scores(corpus, hours)
        scored = zip(corpus.ids, scores.probabilities, strict=True)
        rows += [(event, f"{p:.6f}", label_name(p)) for event, p in scored]
        sys.stdout.write(csv_text(rows))
        rows = []
        unlike, events = unlike + int(scores.unlike_training.sum()), events + len(corpus)
    if unlike:
        notice(unlike_sentence(unlike, events, _rumor_share(detector)))


@reads_tables
def explain(
    model_dir: ModelFolder,
    file: Posts = None,
    texts: Texts = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a page.")] = None,
    events: Annotated[
        list[str] | None, typer.Option("--event", help="Explain only this event; may be repeated.")
    ] = None,
    *,
    table: TableOptions,
) -> None:
    """Show the words and replies that moved each score."""
    from rumor_keras.detector.api import Detector
    from rumor_keras.reporting.explanations import print_explanations, write_explanations
    from rumor_keras.utils.console import notice

    require_other_file(html, file)
    chunks = _events(file, texts, table)
    detector = Detector.load(model_dir)
    explanations = []
    for corpus in chunks:
        wanted = [place for place, event in enumerate(corpus.ids) if not events or event in events]
        explanations += detector.explain(corpus.take(wanted))
    if absent := set(events or []) - {item.event_id for item in explanations}:
        raise InputError(
            f"{file}: has no event {min(absent)!r}; give an event_id that predict prints"
        )
    print_explanations(explanations)
    if html:
        write_explanations(html, explanations, detector.model)
        notice(f"Wrote {html}")


def export(
    model_dir: ModelFolder, out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")]
) -> None:
    """Write a model's network as a TensorFlow SavedModel."""
    from rumor_keras.detector.api import Detector

    Detector.load(model_dir).export(out)
    print(out)


def _rumor_share(detector: "Detector") -> float | None:
    """What the model gives a post that it cannot judge, if it is one of ours."""
    return getattr(detector.fitted.learner, "rumor_share", None)


def _events(file: str | None, texts: list[str] | None, table: TableOptions) -> "Iterator[Corpus]":
    from rumor_keras.datasets.loading import is_table_file, load_corpus, load_posts
    from rumor_keras.datasets.own_tables import read_in_chunks

    if (file is None) == (not texts):
        raise InputError("give either a FILE, - for standard input, or --text")
    if file is None:
        return iter([load_posts(texts)])
    return read_in_chunks(file, table) if is_table_file(file) else iter([load_corpus(file)])


def _setting(assignment: str) -> tuple[str, Any]:
    name, equals, value = assignment.partition("=")
    name = name.replace("-", "_")
    if not equals or name in ("model", "seed", "epochs", "min_epochs", "language"):
        raise InputError(
            f"--set takes a model setting, such as learning_rate=0.002, not {assignment!r}"
        )
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def _named(scores: dict[str, Any]) -> dict[str, Any]:
    from rumor_keras.datasets.summary import data_name

    return scores | {"data": data_name(scores["data"])}
