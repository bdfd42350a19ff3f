"""The scores of `train` and `evaluate`, in words."""

from typing import Any

import numpy as np

from rumor_keras.corpus import Corpus
from rumor_keras.detector.registry import MODELS
from rumor_keras.encoder.files import short_name
from rumor_keras.evaluation.intervals import Estimate
from rumor_keras.evaluation.metrics import THRESHOLD
from rumor_keras.reporting.escaping import for_terminal
from rumor_keras.reporting.table import Table

_INTERVAL = "Brackets: 95% Wilson interval."


def label_name(probability: float, threshold: float = THRESHOLD) -> str:
    return "rumor" if probability > threshold else "non-rumor"


def prediction_rows(
    corpus: Corpus, probabilities: np.ndarray, threshold: float, keep_columns: bool
) -> list[tuple[str, ...]]:
    """`predict`'s header and rows. Posts that came from no table have their text as a column."""
    columns: dict[str, Any] = {
        "event_id": corpus.ids,
        "probability": [f"{p:.6f}" for p in probabilities],
        "label": [label_name(p, threshold) for p in probabilities],
    }
    if keep_columns:
        own: dict[str, Any] = corpus.own_columns
        for name, cells in (own or {"text": corpus.sources.post_texts()}).items():
            while name in columns:
                name = f"input_{name}"
            columns[name] = cells
    return [tuple(columns), *zip(*columns.values(), strict=True)]


def seen_note(scores: dict[str, Any]) -> str:
    if not (seen := scores.get("seen_in_training")):
        return ""
    return (
        f"{seen:,} of these {scores['events']:,} events have a source post that was in the "
        "training data, or a near-copy of one, so the scores are too high."
    )


def unlike_sentence(unlike: int, events: int, rumor_share: float | None) -> str:
    outcome = "Their scores mean nothing."
    if rumor_share is not None:
        outcome = f"Their score is the share of rumors in training, {rumor_share:.3f}."
    return (
        f"Unlike the training posts: {unlike:,} of {events:,} (empty, or in another script or "
        f"language). {outcome}"
    )


def print_training(scores: dict[str, Any]) -> None:
    if "paths" in scores:
        print(for_terminal(_paths_sentence(scores)))
    table = Table(["Model", "Accuracy", "F1"])
    for model, its in {scores["model"]: scores, **scores["baselines"]}.items():
        table.add(MODELS[model].title, accuracy_of(its), its["f1"])
    heading = f"{scores['data']}: {scores['events']:,} held-out events, {scores['split']} split"
    notes = [f"{_details(scores)} {_INTERVAL}"]
    if not scores["beats_majority"]:
        notes.append(
            "This model is no better than the majority class, as far as these held-out events "
            "can tell."
        )
    events = f"{scores['training_events']:,} events"
    if scores["trained_on_held_out"]:
        events = f"all {events}, the held-out ones too"
    saved = f"Saved to {scores['model_dir']} ({scores['language']}, trained on {events})."
    table.print(heading, [*notes, *scores["findings"], saved])


def _paths_sentence(scores: dict[str, Any]) -> str:
    paths, encoder = scores["paths"], f"the encoder {short_name(scores['encoder'] or '')}"
    if not paths:
        tried = f"the n-grams and {encoder}" if scores["encoder"] else "the n-grams alone"
        return f"{scores['model']} found no pattern with {tried}, so every post gets one score."
    names = {"n-grams": "the n-grams", "encoder": encoder, "deep": "the deep path"}
    used = " and ".join(names[path] for path in paths) + " alone" * (len(paths) == 1)
    idle = (
        f", as {encoder} earned no weight" if scores["encoder"] and "encoder" not in paths else ""
    )
    return f"{scores['model']} uses {used}{idle}."


def print_evaluation(scores: dict[str, Any], rumor_share: float | None = None) -> None:
    counts = scores["confusion"]
    table = Table(["Confusion matrix", "Predicted rumor", "Predicted non-rumor"])
    table.add("Rumor", counts["true_positive"], counts["false_negative"])
    table.add("Non-rumor", counts["false_positive"], counts["true_negative"])
    auc = "" if scores["auc"] is None else f", AUC {scores['auc']:.3f}"
    notes = [
        f"Accuracy {accuracy_of(scores)}, majority class {scores['majority_accuracy']:.3f}, F1 "
        f"{scores['f1']:.3f}{auc}. {_details(scores)} {_INTERVAL}",
        *filter(None, [seen_note(scores)]),
    ]
    if unlike := scores["unlike_training"]:
        notes.append(unlike_sentence(unlike, scores["events"], rumor_share))
    table.print(f"{scores['model']} on {scores['data']}: {scores['events']:,} events", notes)


def accuracy_of(scores: dict[str, Any]) -> Estimate:
    return Estimate(scores["accuracy"], *scores["accuracy_interval"])


def _details(scores: dict[str, Any]) -> str:
    return (
        f"Precision {scores['precision']:.3f}, recall {scores['recall']:.3f}, calibration error "
        f"{scores['calibration_error']:.3f}."
    )
