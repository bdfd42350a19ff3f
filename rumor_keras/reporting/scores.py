"""The scores of `train` and `evaluate`, in words."""

from typing import Any

from rumor_keras.detector.registry import MODELS
from rumor_keras.evaluation.intervals import Estimate
from rumor_keras.reporting.table import Table

_INTERVAL = "Brackets: 95% Wilson interval."


def label_name(probability: float) -> str:
    return "rumor" if probability > 0.5 else "non-rumor"


def print_training(scores: dict[str, Any]) -> None:
    table = Table(["Model", "Accuracy", "F1"])
    for model, its in {scores["model"]: scores, **scores["baselines"]}.items():
        table.add(MODELS[model].title, _accuracy(its), its["f1"])
    heading = f"{scores['data']}: {scores['events']:,} held-out events, {scores['split']} split"
    saved = (
        f"Saved to {scores['model_dir']} ({scores['language']}, trained on "
        f"{scores['training_events']:,} events)."
    )
    table.print(heading, [f"{_details(scores)} {_INTERVAL}", *scores["findings"], saved])


def print_evaluation(scores: dict[str, Any]) -> None:
    counts = scores["confusion"]
    table = Table(["Confusion matrix", "Predicted rumor", "Predicted non-rumor"])
    table.add("Rumor", counts["true_positive"], counts["false_negative"])
    table.add("Non-rumor", counts["false_positive"], counts["true_negative"])
    notes = [f"Accuracy {_accuracy(scores)}, F1 {scores['f1']:.3f}. {_details(scores)} {_INTERVAL}"]
    if seen := scores["seen_in_training"]:
        notes.append(
            f"{seen:,} of these {scores['events']:,} events have a source post that was in the "
            "training data, so the scores are too high."
        )
    table.print(f"{scores['model']} on {scores['data']}: {scores['events']:,} events", notes)


def _accuracy(scores: dict[str, Any]) -> Estimate:
    return Estimate(scores["accuracy"], *scores["accuracy_interval"])


def _details(scores: dict[str, Any]) -> str:
    return (
        f"Precision {scores['precision']:.3f}, recall {scores['recall']:.3f}, calibration error "
        f"{scores['calibration_error']:.3f}."
    )
