"""`train` and `export`: the commands that write a model."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from rumor_keras.cli.common import (
    AsJson,
    Data,
    ModelFolder,
    print_json,
    reads_tables,
)
from rumor_keras.detector.registry import MODELS, SAVABLE
from rumor_keras.errors import InputError
from rumor_keras.tables.options import TableOptions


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
    report: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write a page of held-out predictions and curves."),
    ] = None,
    as_json: AsJson = False,
    *,
    table: TableOptions,
) -> None:
    """Train a detector, score it on held-out events, and save it."""
    from rumor_keras.datasets.loading import load_corpus
    from rumor_keras.datasets.summary import data_name
    from rumor_keras.detector.api import Detector, require_savable
    from rumor_keras.detector.folder import require_free
    from rumor_keras.detector.holdout import train_and_score
    from rumor_keras.encoder.choice import no_default_can_be_had
    from rumor_keras.reporting.report_files import require_report_folder
    from rumor_keras.reporting.scores import print_training
    from rumor_keras.utils.console import notice

    require_savable(model)
    require_free(out, overwrite)
    if report:
        require_report_folder(report, data)
    arguments: dict[str, Any] = dict(map(_setting, settings or [])) | {
        "seed": seed,
        "epochs": epochs,
        "language": language,
    }
    ours = model == "auto" or MODELS[model].kind == "ours"
    chooses = ours and arguments.get("encoder", "auto") == "auto"
    if chooses and arguments.get("paths") != "deep" and no_default_can_be_had():
        arguments["encoder"] = "none"
    new_detector = partial(Detector, model, **arguments)
    corpus = load_corpus(data, table)
    detector, scores, held_out = train_and_score(new_detector, corpus, split, seed, bool(report))
    detector.save(out, overwrite)
    scores |= {"data": data_name(corpus.name)}
    (print_json if as_json else print_training)(scores | {"model_dir": str(out)})
    if report:
        from rumor_keras.reporting.model_report import write_old_predictions

        notice(f"Wrote {write_old_predictions(report, held_out, scores)}")


def export(
    model_dir: ModelFolder, out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")]
) -> None:
    """Write a model's network as a TensorFlow SavedModel."""
    from rumor_keras.detector.api import Detector

    Detector.load(model_dir).export(out)
    print(out)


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
