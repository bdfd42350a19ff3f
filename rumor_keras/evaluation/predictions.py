"""What a detector says about some events."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy.special import expit, softmax

from rumor_keras.errors import InputError
from rumor_keras.evaluation.intervals import OverStories
from rumor_keras.evaluation.metrics import THRESHOLD, confusion, decide, score, summarize

UNKNOWN = "unknown"
_COLUMNS = ("ids", "labels", "log_odds", "unknown")


@dataclass(frozen=True, eq=False)
class Predictions:
    """A detector's scores for some events, and the labels that follow from them.

    Args:
        ids: Each event's id.
        classes: The names of the classes.
        labels: Each event's true place in `classes`, or -1 if that is not known.
        log_odds: `(events,)` with two classes, above 0 for the second; else `(events, classes)`.
        threshold: With two classes, an event is of the second if its probability is above this.
            Events from several folds have one each.
        unknown: For each event, why the detector cannot judge it, or "". By default it judges all.

    >>> classes, labels = ("non-rumor", "rumor"), np.array([0, 1])
    >>> Predictions(np.array(["a", "b"]), classes, labels, np.array([-1.0, 2.0])).names.tolist()
    ['non-rumor', 'rumor']
    """

    ids: np.ndarray
    classes: tuple[str, ...]
    labels: np.ndarray
    log_odds: np.ndarray
    threshold: Any = THRESHOLD
    unknown: np.ndarray = field(default_factory=lambda: np.zeros(0, object))

    def __post_init__(self) -> None:
        if not len(self.unknown):
            object.__setattr__(self, "unknown", np.full(len(self.ids), "", object))

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def probabilities(self) -> np.ndarray:
        """In the shape of `log_odds`."""
        return expit(self.log_odds) if self.log_odds.ndim == 1 else softmax(self.log_odds, axis=1)

    @property
    def predicted(self) -> np.ndarray:
        """Each event's place in `classes`. An event that cannot be judged has one too."""
        return decide(self.probabilities, self.threshold)

    @property
    def names(self) -> np.ndarray:
        """The name of each event's predicted class, or `unknown`."""
        names = np.array(self.classes, object)[self.predicted]
        return np.where(self.unlike_training, UNKNOWN, names)

    @property
    def unlike_training(self) -> np.ndarray:
        """True for each event that the detector cannot judge."""
        return self.unknown != ""

    def take(self, events: Sequence[int] | np.ndarray) -> Self:
        """The events at these positions, or where this mask holds."""
        names = [*_COLUMNS, *["threshold"] * np.ndim(self.threshold)]
        return replace(self, **{name: getattr(self, name)[events] for name in names})

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """The events of one or more `parts`, which have the same classes."""
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(p, name) for p in parts]) for name in _COLUMNS
        }
        each = np.concatenate([np.broadcast_to(part.threshold, len(part)) for part in parts])
        columns["threshold"] = each if len(set(each)) > 1 else parts[0].threshold
        return replace(parts[0], **columns)

    def summary(self) -> dict[str, Any]:
        """Accuracy and other scores over all events, and the count of those `unlike_training`."""
        if not len(self) or (self.labels < 0).any():
            raise InputError("scores need events that all have labels")
        scores = summarize(self.labels, self.probabilities, self.threshold, self.classes)
        return scores | {"unlike_training": int(self.unlike_training.sum())}

    def over_stories(self, topics: np.ndarray, metric: str = "accuracy") -> OverStories:
        """The mean and range of a score over the events' `topics`, each left out in its turn."""
        stories = (self.take(topics == topic) for topic in np.unique(topics))
        counts = [confusion(story.labels, story.predicted, len(self.classes)) for story in stories]
        return OverStories.of(score(metric, np.array([counts])))
